"""Words, rhythm, languages and the corrected voice, through the library and the command."""

import csv
import io
import json
import shutil
import subprocess
import sys

import numpy as np
import openpyxl
import pytest
import soundfile

import intona
from intona.praat import Interval, IntervalTier, read_textgrid, textgrid_bytes
from intona.words import espeak, placing
from tests.classes import RECORDINGS, REFERENCES, zipped
from tests.processes import EXAMPLES, environment, run_command
from tests.words.models import spoken

MODEL, GOOD, RISING = REFERENCES[0], RECORDINGS[0], RECORDINGS[8]
TEXT = "My neighbour is learning the violin."
GRID = textgrid_bytes(2, [IntervalTier("words", [Interval(0.3, 1.4, "before"), Interval(1.4, 2, "fiddle")])])


def said(text, **options):
    return spoken(text, **options)[0], espeak.RATE


def test_feedback_names_the_word_and_the_text_changes_no_score():
    plain, worded = intona.compare(MODEL, RISING), intona.compare(MODEL, RISING, sentence=TEXT)
    assert (plain.words, plain.language, plain.words_problem) == (None, None, None)
    assert (plain.score, plain.rhythm) == (worded.score, worded.rhythm) and 0 < plain.rhythm < 100
    assert [word.text for word in worded.words] == TEXT[:-1].split()
    assert (worded.language, worded.language_guessed) == ("en", True)
    assert worded.feedback[0].message == "Let your voice fall on ‘violin’; yours rises."
    assert (
        worded.feedback[0].words == (5,) and min(worded.words, key=lambda word: word.score).text == "violin"
    )
    tiers = {tier.name: [each.text for each in tier.intervals] for tier in read_textgrid(worded.textgrid())}
    assert "violin" in tiers["words"] and worded.feedback[0].message in tiers["feedback"]


def test_a_text_that_does_not_fit_is_told_to_the_teacher_alone():
    plain, labelled = intona.compare(MODEL, GOOD), intona.compare(MODEL, GOOD, sentence="Exercise 3")
    assert labelled.words is None and labelled.words_problem.code == "text_mismatch"
    assert (labelled.score, labelled.flags, labelled.feedback) == (plain.score, (), plain.feedback)
    assert [item.kind for item in plain.feedback] == ["well_done"]


def test_a_word_that_was_left_out_is_named():
    text = "We are moving to beautiful London in the morning"
    result = intona.compare(said(text), said(text.replace("beautiful ", ""), variant="m3"), sentence=text)
    assert [word.text for word in result.words if word.student is None] == ["beautiful"]
    assert [item.words for item in result.feedback if "‘beautiful’" in item.message] == [(4,)]


def test_a_pause_is_told_of_once():
    samples, rate = soundfile.read(GOOD)
    cut = round(intona.compare(MODEL, GOOD, sentence=TEXT).words[2].student.end * rate)
    halting = np.concatenate([samples[:cut], np.zeros(round(1.2 * rate)), samples[cut:]])
    items = intona.compare(MODEL, (halting, rate), sentence=TEXT).feedback
    assert [(item.kind, item.words) for item in items if item.kind in ("long_pause", "broken_off")] == [
        ("long_pause", (2,))
    ]


def test_a_textgrid_beside_the_model_overrides_the_text_and_a_damaged_one_fails_nothing(tmp_path):
    model = shutil.copy(MODEL, tmp_path)
    (tmp_path / "1.TextGrid").write_bytes(GRID)
    assert "‘fiddle’" in intona.compare(model, RISING, sentence=TEXT).feedback[0].message
    damaged = intona.compare(model, RISING, reference_textgrid=io.BytesIO(b"no"))
    assert damaged.score and damaged.words_problem.code == "invalid_textgrid"


def test_all_that_a_learner_reads_is_in_their_language():
    korean = intona.compare(MODEL, RISING, sentence=TEXT, language="en_gb", feedback_language="ko-KR")
    assert (korean.language, korean.language_guessed, korean.feedback_language) == ("en-GB", False, "ko")
    assert korean.feedback[0].message.startswith("‘violin’에서")
    assert "お手本" in intona.compare(MODEL, MODEL, feedback_language="ja").flags[0].message
    assert intona.compare(MODEL, RISING, feedback_language="de").feedback_language == "en"
    silence = np.zeros(16000), 16000
    with pytest.raises(intona.InputError, match="No se oye"):
        intona.compare(MODEL, silence, feedback_language="es")
    with pytest.raises(intona.InputError, match="The reference"):
        intona.compare(silence, RISING, feedback_language="es")
    with pytest.raises(intona.InputError, match="not a language tag"):
        intona.compare(MODEL, RISING, language="English")


def test_a_comparison_of_plain_wav_files_without_a_text_loads_neither_espeak_nor_ffmpeg():
    script = f"import intona, sys; intona.compare({str(MODEL)!r}, {str(RISING)!r}); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True, env=environment()).split()
    assert "intona.rhythm" in modules and not {"espeakng_loader", "polib", "av"} & set(modules)


def test_the_corrected_voice_scores_well_and_needs_the_recording_that_was_compared():
    result = intona.compare(MODEL, RISING)
    assert intona.compare(MODEL, io.BytesIO(result.corrected_audio())).score > 80 > result.score
    with pytest.raises(intona.InputError, match="not the recording"):
        result.corrected_audio(RECORDINGS[1])
    with pytest.raises(ValueError, match="has a score"):
        intona.compare(MODEL, RISING, profile="classic").corrected_audio()


def test_a_batch_places_each_model_once_and_reports_its_hardest_words(tmp_path, monkeypatch):
    placed, place = [], placing.place_words
    monkeypatch.setattr(
        placing, "place_words", lambda text, *a, **k: placed.append(text) or place(text, *a, **k)
    )
    shutil.copytree(EXAMPLES, tmp_path / "class")
    lines = [
        f"{n},S0{s}_Sent0{n}.wav,{text}" for n, text in ((1, TEXT), (2, "Exercise 2")) for s in (1, 2, 3)
    ]
    (tmp_path / "class/sheet.csv").write_text("\n".join(["Sent_NO,Audio_File,Sentence", *lines]))
    output = intona.batch(tmp_path / "class/sheet.csv", processes=1).save(tmp_path, processes=1)
    assert placed == [TEXT, "Exercise 2"]
    _, worst, *_, last = table = list(openpyxl.load_workbook(output / "report.xlsx")["Hardest words"].values)
    assert (worst[1], worst[3]) == ("violin", 3) and "the model falls" in worst[4]
    assert len(table) == 8 and last[0] == 2 and "not what the model says" in last[4]
    words = list(csv.DictReader((output / "words.csv").read_text("utf-8-sig").splitlines()))
    assert len(words) == 18 and (words[5]["word"], words[5]["text"]) == ("5", "violin")
    assert len(list((output / "TextGrids").iterdir())) == 6


@pytest.mark.parametrize("is_remote", [False, True])
def test_the_command_saves_the_corrected_voice_and_the_textgrid(tmp_path, request, is_remote):
    api = request.getfixturevalue("api") if is_remote else None
    model = shutil.copy(MODEL, tmp_path)
    (tmp_path / "1.TextGrid").write_bytes(GRID)
    done = run_command(
        *("compare", model, RISING, "--feedback-language", "zh", "--json"),
        *("--save-corrected", tmp_path / "better.wav", "--save-textgrid", tmp_path / "row.TextGrid"),
        **({"url": api.url, "api_key": api.key} if api else {}),
    )
    expected = intona.compare(model, RISING, feedback_language="zh")
    assert json.loads(done.stdout)["feedback"] == expected.to_dict()["feedback"], done.stderr
    assert (tmp_path / "better.wav").read_bytes() == expected.corrected_audio()
    assert (tmp_path / "row.TextGrid").read_bytes() == expected.textgrid()


def test_of_labels_with_the_same_words_the_files_name_decides_or_else_a_flag_asks(tmp_path):
    references = {"statement": said("You are leaving today."), "question": said("You are leaving today?")}
    soundfile.write(attempt := tmp_path / "take.wav", *said("You are leaving today.", variant="m3"))
    names = ["Kim/question.wav", "Lee/statement.wav", "Park/take.wav"]
    (tmp_path / "all.zip").write_bytes(zipped(dict.fromkeys(names, attempt))[1])
    kim, lee, park = intona.batch(tmp_path / "all.zip", reference_set=references, processes=1).comparisons
    assert (kim.sent_no, lee.sent_no) == ("question", "statement")
    assert ["sentence_unclear" in [flag.code for flag in row.flags] for row in (kim, lee, park)] == [
        False,
        False,
        True,
    ]


def test_a_file_with_several_sentences_is_told_so(tmp_path):
    (first, rate), (second, _) = (soundfile.read(path) for path in RECORDINGS[:2])
    soundfile.write(tmp_path / "Kim.wav", np.concatenate([first, second]), rate)
    (row,) = intona.batch(tmp_path, reference_set=REFERENCES).comparisons
    assert row.error.code == "unrecognized" and "several of the set's sentences: 1, 2." in row.error.message


def test_the_takes_of_a_label_must_say_the_same_words():
    assert intona.recognize(RISING, {"1": [MODEL, GOOD], "2": REFERENCES[1]}).label == "1"
    with pytest.raises(intona.InputError, match=r"“2\.wav” and “1\.wav” are takes of the label “1”"):
        intona.recognize(RISING, {"1": [MODEL, REFERENCES[1]]})
