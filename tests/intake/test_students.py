"""Whose recording is which. A layout is a form with {} for the student and {n} for the sentence."""

import pytest

from intona.errors import InputError
from intona.intake.hints import labels_in_name
from intona.intake.names import split_path
from intona.intake.patterns import match_pattern, pattern_choices
from intona.intake.students import find_students

LABELS = ["1", "2", "3"]
WESTERN = ["Ana Silva", "Ana Costa", "Ben Okafor", "May de la Cruz", "Zoé O'Brien"]
JOINED = ["Kim_Minsu", "Kim_Jisoo", "Lee_Minsu", "Park_Ha_Eun"]
CLASSES = [WESTERN, JOINED, ["김민수", "김지수", "이서연"], ["张伟", "张伟明", "李娜"], ["S01", "S02", "S10"]]
CLASSES += [["asilva", "bokafor"], ["สมศักดิ์", "สมศรี"], ["Kim Min-su", "Kim Min-ji"], ["Ana Silva"]]


def students(names, labels=LABELS, **options):
    return find_students(list(map(split_path, names)), labels=labels, **options)


def named(names, labels=LABELS, **options):
    """With a question mark where it is flagged."""
    return [f"{each.name or ''}{'?' * len(each.flags)}" for each in students(names, labels, **options)]


@pytest.mark.parametrize("people", CLASSES, ids=lambda people: f"{people[0]}+{len(people)}")
@pytest.mark.parametrize(
    "form",
    [
        "{}_{n}.m4a",
        "{} {n}.m4a",
        "{}-Sent0{n}.wav",
        "{n}_{}.wav",
        "0{n}. {}.mp3",
        "sentence{n} - {}.m4a",
        "{} - Recording ({n}).m4a",
        "2026-03-0{n}_{}_take{n}.wav",
        "{}_2026030{n}_10110{n}.m4a",
        "Week 3_{}_sentence {n}.wav",
        "Week 3/{}/{n}.wav",
        "week{n}/{}/Recording.m4a",
        "{n}/{}.wav",
        "Sentence {n}/{}.wav",
        "{}/Revision {n} - On time/New Recording 1{n}.m4a",
        "{}/WhatsApp Audio 2026-03-0{n} at 10.11.0{n}.opus",
        "{}_문장{n}.m4a",
        "{}_第{n}句.mp3",
        "Week 3_{}_attempt_2026-03-02-10-11-0{n}_my file.m4a",
        "Submitted files/{}/Week 3/Version {n}/Recording.m4a",
    ],
)
def test_a_class_with_uneven_numbers_of_files_is_told_apart(form, people):
    files = [(person, n) for place, person in enumerate(people) for n in range(1, 4 - place % 3)]
    found = named([form.format(person, n=n) for person, n in files])
    assert not any(name.endswith("?") for name in found)
    pairs = set(zip(found, (person for person, _ in files), strict=True))
    assert len(pairs) == len(set(found)) == len(people)
    assert all(name in person for name, person in pairs)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("Kim_Minsu_1|Kim_Minsu_2|Kim_Jisoo_1|Kim_Jisoo_2", "Kim_Minsu|Kim_Minsu|Kim_Jisoo|Kim_Jisoo"),
        ("Kim1|Kim2|Lee1|Lee2_take2", "Kim|Kim|Lee|Lee"),
        ("김민수1|김민수2|이서연 1번", "김민수|김민수|이서연"),
        ("Kim_1|Kim_1_retake|kim_2 (1)|Kim_2_oops|Lee_1", "Kim|Kim|Kim|Kim|Lee"),
        ("Ana_Silva_1|ana silva 2|Ben_1", "Ana_Silva|Ana_Silva|Ben"),
        ("Kim_hello|Kim_bye|Lee_hello|Lee_bye", "Kim|Kim|Lee|Lee"),
        ("hello_Kim|bye_Kim|hello_Lee|bye_Lee", "Kim|Kim|Lee|Lee"),
        ("Kim_1_Hello|Kim_2_Bye|Lee_1_Hello|Lee_2_Bye", "Kim|Kim|Lee|Lee"),
        ("Ana Silva - my story|Ana Silva - oops|Ben Okafor - one", "Ana Silva|Ana Silva|Ben Okafor"),
        ("my story - Ana Silva|oops - Ana Silva|1 - Ben Okafor", "Ana Silva|Ana Silva|Ben Okafor"),
        ("Ana Silva - hello|Ana Silva - bye", "Ana Silva|Ana Silva"),
        ("Phonetics - Ana Silva - 1|Phonetics - Ben Okafor - 1", "Ana Silva|Ben Okafor"),
        ("EN101_S01_1|EN101_S02_1", "EN101_S01|EN101_S02"),
        ("jsmith2_1|jsmith2_2|jsmith3_1", "jsmith2|jsmith2|jsmith3"),
        ("student 1_sentence 1|student 2_sentence 1", "student 1|student 2"),
        ("20261234_1|20261234_2|20261301_1", "20261234|20261234|20261301"),
        ("1_17|2_17|1_18", "17|17|18"),
        ("17/1|17/2|18/1", "17|17|18"),
        ("1001_Min Kim_1|1002_Min Kim_1|1003_Lee_1", "Min Kim (1001)|Min Kim (1002)|Lee"),
        ("Class A/Kim_1|Class A/Lee_1|Class B/Cho_1", "Kim|Lee|Cho"),
        ("Class A/Kim/1|Class A/Lee/1|Class B/Kim/1|Class B/Cho/1", "Kim (Class A)|Lee|Kim (Class B)|Cho"),
        ("Kim/1|Kim/extra/2|Lee/My stuff/1", "Kim|Kim|Lee"),
        ("week3/Kim/1|week3/Lee/1|Park/1", "Kim|Lee|Park"),
        ("Kim/1|Kim/2", "Kim|Kim"),
        ("Audio Record/audioAnaSilva11234567890|Audio Record/audioBen21234567890", "AnaSilva|Ben"),
        (
            "2026-03-02 10.11.00 Ana Silva's Zoom Meeting/audio1234|"
            "2026-03-03 09.00.00 Ana Silva's Zoom Meeting/audio2345|Ben/audio3456",
            "Ana Silva|Ana Silva|Ben",
        ),
        # In doubt
        ("recording|Recording (2)|New Recording 3|녹음 4|1", "?|?|?|?|?"),
        ("Kim_1|recording", "Kim|?"),
        ("Kim_Minsu|Kim_Jisoo|Lee_Hana", "Kim_Minsu?|Kim_Jisoo?|Lee_Hana"),
        ("kim_hello|kim_bye|lee_hello|lee_bye", "kim?|kim?|lee?|lee?"),
        ("1_1|1_2|2_1|2_2", "1?|1?|2?|2?"),
        ("Ana Silva 1|Silva Ana 2", "Ana Silva?|Silva Ana?"),
        ("Syntax/Kim_1|Syntax/Lee_1|Speech/Cho_1|Speech/Han_1", "Syntax?|Syntax?|Speech?|Speech?"),
    ],
)
def test_the_whole_set_of_names_decides(names, expected):
    names = [f"{name}.m4a" for name in names.split("|")]
    assert named(names) == expected.split("|")
    assert named(names[::-1]) == expected.split("|")[::-1]


def test_labels_and_a_sheets_sentences_are_not_people():
    names = ["hello_kim.wav", "bye_kim.wav", "hello_lee.wav"]
    assert named(names, ["hello", "bye"]) == ["kim", "kim", "lee"]
    assert named(["kim_a.wav", "kim_b.wav", "lee_a.wav"], sentences=["1", "2", "1"]) == ["kim", "kim", "lee"]
    assert named(["Kim_Minsu.wav", "Kim_Jisoo.wav"], sentences=["1", "1"]) == ["Kim_Minsu", "Kim_Jisoo"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (
            ["41-7 - Ana Silva - Mar 1, 2026 926 PM/a.m4a", "42-7 - Ana Silva - Mar 2, 2026 926 PM/a.m4a"],
            [("Ana Silva", "41"), ("Ana Silva", "42")],
        ),
        (["W/Silva, Ana(asilva)/Submission attachment(s)/a.m4a"], [("Silva, Ana", "asilva")]),
        (
            ["สมศักดิ์_4021_88310_a.m4a", "शर्माप्रिया_4022_88311_a.m4a"],
            [("สมศักดิ์", "4021"), ("शर्माप्रिया", "4022")],
        ),
        (["kim_2_4021_88310_a.m4a", "lee_4022_88311_1_a.m4a"], [("kim_2", "4021"), ("lee", "4022")]),
        (["kim_2_LATE_4021_88310_a.m4a", "kim_4022_88311_a.m4a"], [("kim_2", "4021"), ("kim", "4022")]),
        (["kim_4021_88310_all/1.m4a", "kim_4021_88310_all/2.m4a"], [("kim", "4021")] * 2),
        (["Team A_1_assignsubmission_file/a.wav"], [("Team A", None)]),
    ],
)
def test_an_lms_gives_the_id(names, expected):
    assert [(each.name, each.lms_id) for each in students(names)] == expected


@pytest.mark.parametrize(
    ("pattern", "student"),
    [
        ("{student}_*", "Kim"),
        ("{student}_*.wav", "Kim"),
        ("{student}_{student}_*", "Kim_Minsu"),
        ("{student}_{number}", "Kim_Minsu"),
        ("kim_{student}_*", "Minsu"),
        ("{student}/*", "take"),
        ("{student}/**", "A"),
        ("{student} - *", "?"),
    ],
)
def test_a_pattern_settles_it(pattern, student):
    assert named(["all/A/take/Kim_Minsu_1.wav", "all/B/x.wav"], pattern=pattern)[0] == student


@pytest.mark.parametrize("pattern", ["(.*)_", "{name}_{student}", "{student}" + "*" * 200])
def test_a_bad_pattern_is_refused(pattern):
    with pytest.raises(InputError, match=r"as in \{student\}_\*"):
        match_pattern(pattern, [])


def test_a_pattern_cannot_backtrack():
    assert match_pattern("{student}" + "*a" * 90 + "b", [("a" * 60_000,)]) == [None]


def test_the_choices_show_their_students():
    choices = pattern_choices([("Kim_Minsu.wav",), ("Kim_Jisoo.wav",)])
    assert {choice.pattern: choice.students for choice in choices} == {
        "{student}_*": ("Kim",),
        "*_{student}": ("Minsu", "Jisoo"),
        "{student}": ("Kim_Minsu", "Kim_Jisoo"),
    }


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("Kim_BAN4_2.wav", ("ban4",)),
        ("ban1/Kim.wav", ("ban1",)),
        ("Kim/02.wav", ("2",)),
        ("Kim_Sent02.wav", ("2",)),
        ("Kim good_morning.wav", ("good morning",)),
        ("Kim_2.wav", ()),
        ("2/take 2.wav", ()),
        ("urban1_ban14.wav", ()),
    ],
)
def test_a_name_suggests_a_label_but_a_bare_number_does_not(name, labels):
    assert labels_in_name(name, ["ban1", "ban4", "2", "good", "good morning"]) == labels
