import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intona.errors import InputError
from intona.intake.planning import plan_batch
from intona.intake.references import Reference, find_label, loose_references, plan_reference_set
from intona.intake.sheets import Sheet, SheetRow
from intona.limits import Limits


def nfd(text):
    return unicodedata.normalize("NFD", text)


def line(audio_file="a.wav", sent_no="1", **fields):
    return SheetRow(2, sent_no, audio_file=audio_file, **fields)


def plan(lines, recordings=("a.wav",), references=("1.wav",), **options):
    return plan_batch(
        Sheet(tuple(lines)), loose_references(references), recordings, limits=Limits(), **options
    )


def without_sheet(names):
    result = plan_batch(None, [Reference("1", "1.wav")], names, limits=Limits())
    return result.lms, [(row.student, row.lms_id) for row in result.rows]


@pytest.mark.parametrize("typed", ["1", "1.0", "01", "1 ", "1,0", "１", "1.wav"])
def test_a_whole_number_finds_its_reference_however_it_is_typed(typed):
    [row] = plan([line(sent_no=typed)], references=["NS_wav/1.mp3", "NS_wav/10.wav"]).rows
    assert (row.sent_no, row.label, row.error) == ("1", "1", None)


def test_other_ids_stay_as_typed():
    ids = ["3a", "1.10", "1.1", "01", "1", "0"]
    rows = plan([line(sent_no=typed) for typed in ids], references=[f"{typed}.wav" for typed in ids]).rows
    assert [row.label for row in rows] == ids
    assert plan([line(sent_no="1.10")], references=["1.1.wav"]).rows[0].error.code == "missing_reference"


def test_a_number_cell_cannot_tell_1_1_from_1_10():
    number = [line(sent_no="1.1", sent_no_is_number=True)]
    assert plan(number, references=["1.10.wav"]).rows[0].label == "1.10"
    error = plan(number, references=["1.1.wav", "1.10.wav"]).rows[0].error
    assert error.code == "ambiguous_file"
    assert "“1.1.wav” and “1.10.wav”" in error.message


def test_two_files_with_one_stem_are_ambiguous_but_takes_are_not():
    error = plan([line()], references=["1.wav", "1.mp3"]).rows[0].error
    assert error.code == "ambiguous_file"
    assert "“1.wav” and “1.mp3”" in error.message
    takes = [Reference("1", "1/a.wav", "Hello"), Reference("1", "1/b.wav", "Hello")]
    rows = plan_batch(Sheet((line(), line(sentence="Hi"))), takes, ["a.wav"], limits=Limits()).rows
    assert [(row.label, row.sentence, row.error) for row in rows] == [("1", "Hello", None), ("1", "Hi", None)]


def test_a_blank_cell_spoils_only_its_row_and_unused_files_are_listed():
    result = plan([line(sent_no=None), line(None), line()], ["a.wav", "b.wav"], ["1.wav", "2.wav"])
    assert [row.error and row.error.code for row in result.rows] == ["invalid_row", "invalid_row", None]
    assert (result.unused_references, result.unused_recordings) == (("2.wav",), ("b.wav",))


@pytest.mark.parametrize(
    ("typed", "right", "others"),
    [
        ("a.wav", "a.wav", ["A.wav", "a.wav.wav"]),
        ("é.wav", nfd("é.wav"), ["É.wav"]),
        ("S01_ Sent01 .WAV", "s01_sent01.wav", []),
        ("a", "a.m4a", ["A.wav"]),
        ("a.wav", "a.wav.wav", []),
        ("take 1.10", "take 1.10.wav", ["take 1.wav"]),
        ('"C:\\Users\\me\\rec\\a.wav"', "class/Students_wav/a.wav", ["class/Students_wav/b.wav"]),
        ("C:\\rec\\Lee\\a.wav", "c/Lee/a.wav", ["c/Kim/a.wav"]),
        ("a.wav", "Students_wav/a.wav", ["Students_wav/old/a.wav"]),
        ("a.wav", "c/Kim/a.wav", ["c/Lee/b.wav"]),
    ],
)
def test_the_best_match_wins(typed, right, others):
    [row] = plan([line(typed)], [*others, right]).rows
    assert (row.recording, row.error) == (len(others), None)


@pytest.mark.parametrize(
    ("typed", "names"),
    [("a.WAV", ["a.wav", "A.wav"]), ("a", ["a.wav", "a.mp3"]), ("a.wav", ["Kim/a.wav", "Lee/a.wav"])],
)
def test_equally_good_matches_are_both_named(typed, names):
    [row] = plan([line(typed)], names).rows
    assert (row.recording, row.error.code) == (None, "ambiguous_file")
    assert f"“{names[0]}” and “{names[1]}”" in row.error.message


@pytest.mark.parametrize("names", [["Kim/a.wav"], ["Kim/a.wav", "Cho/b.wav"]])
@pytest.mark.parametrize(
    "lines", [[line("Kim/a.wav"), line("Lee/a.wav")], [line(student="Kim"), line(student="Lee")]]
)
def test_a_student_is_never_given_anothers_file(lines, names):
    kim, lee = plan(lines, names).rows
    assert (kim.student, kim.recording) == ("Kim", 0)
    assert (lee.student, lee.recording, lee.error.code) == ("Lee", None, "missing_recording")


def test_the_student_column_chooses_among_folders():
    rows = plan([line(student="lee"), line(student="Kim")], ["Kim/a.wav", "Lee/a.wav"]).rows
    assert [row.recording for row in rows] == [1, 0]


def test_spaces_between_digits_count():
    assert plan([line("S1 1.wav")], ["S11.wav"]).rows[0].error.code == "missing_recording"


@pytest.mark.parametrize("count", [3, 1500])
def test_a_missing_file_suggests_the_nearest_name(count):
    names = [f"S{n:04}_Sent01.wav" for n in range(count)]
    slips = [name.replace("Sent", "Snet") if n % 2 else "x" + name for n, name in enumerate(names)]
    for name, row in zip(names, plan(map(line, slips), names).rows, strict=True):
        assert row.error.message.endswith(f"The nearest name is “{name}”.")


def test_a_guessed_encoding_is_mentioned_only_where_it_can_matter():
    garbled, plain = plan([line("±è.wav"), line("b.wav")], guessed_encoding="cp1252").rows
    assert "cp1252" in garbled.error.message
    assert "choose another text encoding" in garbled.error.message
    assert "encoding" not in plain.error.message


def test_the_student_is_the_column_or_else_the_prefix():
    lines = [line("S01_a.wav", student="Kim"), line("S01_a.wav"), line("S02_gone.wav")]
    rows = plan(lines, ["week1/S01_a.wav", "week2/S01_b.wav"]).rows
    assert [row.student for row in rows] == ["Kim", "S01", "S02"]


def test_moodles_three_layouts_give_the_participant():
    names = [
        "Kim Min_11_assignsubmission_file/x.m4a",
        "all/Kim Min_12_assignsubmission_file_/sub/x.m4a",
        "Zoë O'Neil_13_assignsubmission_file_x_1_2_y.m4a",
    ]
    assert without_sheet(names) == ("moodle", [("Kim Min", "11"), ("Kim Min", "12"), ("Zoë O'Neil", "13")])


def test_canvas_names_give_the_user():
    names = ["kimmin_11_901_x_1_2_y.m4a", "kimmin_LATE_12_902_x.m4a", "김민수_13_903_1.m4a"]
    assert without_sheet(names) == ("canvas", [("kimmin", "11"), ("kimmin", "12"), ("김민수", "13")])


@pytest.mark.parametrize(
    ("names", "students"),
    [
        (["w/Kim/take_1.wav", "w/Lee/take_1.wav"], ["Kim", "Lee"]),
        (["Students_wav/S01_1.wav", "Students_wav/lee.wav"], ["S01", "lee"]),
        (["kim_2026_11_30.wav", "lee_2026_12_1.wav"], ["kim", "lee"]),
        (["kim_20261130_101500_a.wav"], ["kim"]),
        (["s1_1_2_a.wav", "s2_1_3_a.wav"], ["s1", "s2"]),
        (["s1_1_2_a.wav", "s1_2_2_a.wav"], ["s1", "s1"]),
        (["S01_11_901_a.wav"], ["S01"]),
        (["anon_aB3dE_901_x.m4a", "LATE_anon_Zz9Yy_902_x.m4a"], ["anon_aB3dE", "anon_Zz9Yy"]),
    ],
)
def test_other_layouts_give_the_folder_or_the_prefix(names, students):
    assert without_sheet(names) == (None, [(student, None) for student in students])


def test_with_no_sheet_each_recording_is_a_row_up_to_the_limit():
    rows = plan_batch(None, [], ["a.wav", "b.wav"], limits=Limits(max_batch_rows=2)).rows
    assert [(row.row, row.audio_file, row.recording, row.label, row.error) for row in rows] == [
        (1, "a.wav", 0, None, None),
        (2, "b.wav", 1, None, None),
    ]
    with pytest.raises(InputError, match="INTONA_MAX_BATCH_ROWS"):
        plan_batch(None, [], ["a.wav", "b.wav"], limits=Limits(max_batch_rows=1))


def test_a_single_comparison_finds_its_label_by_the_same_rules():
    assert find_label("01", ["1", "1", "2"]) == "1"
    for labels in (["2"], ["01", "001"]):
        with pytest.raises(InputError, match=f"“{labels[-1]}”") as caught:
            find_label("1", labels)
        assert (
            caught.value.code in ("missing_reference", "ambiguous_file") and caught.value.field == "sent_no"
        )


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["set/1.wav", "set/2.wav"], ["1", "2"]),
        (["1/a.wav", "1/b.wav", "2.wav"], ["1", "1", "2"]),
        (["set/yes/a.wav", "set/model/a.wav", "set/3.wav"], ["yes", "model", "3"]),
        (["set/yes/a.wav", "set/yes/b.wav"], ["yes", "yes"]),
        (["class/NS_wav/1.wav", "class/NS_wav/2.wav"], ["1", "2"]),
        (["set/audio/1.wav", "set/audio/2.wav"], ["1", "2"]),
    ],
)
def test_in_a_sets_archive_a_folder_holds_takes(names, labels):
    assert [reference.label for reference in plan_reference_set(names, None, from_archive=True)] == labels


def test_a_sets_sheet_gives_the_sentences_or_is_refused():
    def sentences(*pairs):
        sheet = Sheet(tuple(SheetRow(n, *pair) for n, pair in enumerate(pairs, start=2)))
        return [r.sentence for r in plan_reference_set(["x/1.wav", "y/2.wav"], sheet, from_archive=False)]

    assert sentences(("01", "Hi."), ("1", "hi"), ("9", "Unused")) == ["Hi.", None]
    with pytest.raises(InputError, match="Rows 2 and 3"):
        sentences(("1", "Hi"), ("1", "Bye"))
    with pytest.raises(InputError, match="No Sent_NO"):
        sentences(("9", "Hi"))


SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=150)
DISGUISES = [str.upper, nfd, " {} ".format, "C:\\rec\\{}".format, lambda name: name.replace(".wav", "")]


@SEEDED
@given(
    stems=st.lists(st.text("ab01_é한", min_size=1, max_size=5), min_size=1, max_size=6, unique=True),
    disguises=st.lists(st.sampled_from(DISGUISES), unique=True),
    folder=st.sampled_from(["", "Students_wav/", "class\\Students_wav\\"]),
)
def test_a_disguised_name_finds_its_own_file(stems, disguises, folder):
    typed = [f"{stem}.wav" for stem in stems]
    names = [folder + name for name in typed]
    for disguise in disguises:
        typed = [disguise(name) for name in typed]
    assert [row.recording for row in plan(map(line, typed), names).rows] == list(range(len(stems)))


NAMES = st.text("aA1 ./\\_", min_size=1, max_size=6)


@SEEDED
@given(typed=NAMES, names=st.lists(NAMES, max_size=6))
def test_the_order_of_the_files_never_decides_a_match(typed, names):
    def outcome(names):
        [row] = plan([line(typed, student="a")], names).rows
        return row.error.code if row.error else names[row.recording]

    assert outcome(names) == outcome(names[::-1])
