import shutil
import subprocess

import pytest

from intona.alignment.excerpts import match_excerpts
from intona.praat import Interval, IntervalTier, TextGridError, read_textgrid, textgrid_bytes
from intona.words.carrying import carry_words
from intona.words.placing import place_words
from intona.words.records import Problem, Word
from intona.words.textgrids import row_textgrid, textgrid_words
from tests.words.models import example

needs_praat = pytest.mark.skipif(not shutil.which("praat"), reason="Praat is not installed")
WORDS = [(0.25, 0.5, "the"), (0.5, 1.0, "violin")]
PHONES = [(0.25 + step / 16, 0.25 + (step + 1) / 16, "a") for step in range(12)]
SENTENCE = [(0.25, 1.0, "the violin")]


def praat(folder, *lines):
    (folder / "run.praat").write_text("\n".join(lines), encoding="utf-8")
    command = ["praat", "--run", "--no-pref-files", "--utf8", folder / "run.praat"]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def grid(tiers, duration=1.5):
    return textgrid_bytes(
        duration, [IntervalTier(name, [Interval(*item) for item in items]) for name, items in tiers.items()]
    )


@needs_praat
@pytest.mark.parametrize("form", ["text", "short text", "binary", "chronological text"])
@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("UTF-8", '你 "𠮷" ! 2'),
        ("UTF-16", '你 "𠮷" ! 2'),
        ("try ISO Latin-1, then UTF-16", "café"),
        ("UTF-8", "cat"),
    ],
)
def test_every_form_that_praat_saves_is_read(tmp_path, form, encoding, label):
    quoted = label.replace('"', '""')
    praat(
        tmp_path,
        f'Text writing preferences: "{encoding}"',
        'Create TextGrid: 0, 1.5, "tones words", "tones"',
        'Insert point: 1, 0.3, "H*"',
        "Insert boundary: 2, 0.25",
        "Insert boundary: 2, 1",
        f'Set interval text: 2, 2, "{quoted}"',
        f'Save as {form} file: "saved"',
    )
    data = (tmp_path / "saved").read_bytes()
    assert textgrid_words(data, 1.5) == (Word(label, 0.25, 1.0),)
    with pytest.raises(TextGridError):
        textgrid_words(data[: len(data) // 3], 1.5)


@pytest.mark.parametrize(
    "tiers",
    [
        {"phones": PHONES, "words": WORDS},
        {"ana - phones": PHONES, "ana - words": WORDS},
        {"KAN-MAU": [(start, end, "D @") for start, end, _ in WORDS], "ORT-MAU": WORDS, "MAU": PHONES},
        {"Mary": SENTENCE, "John": PHONES, "bell": WORDS},
        {"words": [], "text": WORDS},
        {
            "words": [
                (0, 0.25, "<p:>"),
                *WORDS,
                (1, 1.1, "sp"),
                (1.1, 1.2, " SIL "),
                (1.2, 1.3, "<eps>"),
                (1.3, 1.5, "_"),
            ]
        },
    ],
)
def test_the_word_tier_is_chosen_and_silence_is_no_word(tiers):
    assert textgrid_words(grid(tiers), 1.5) == tuple(Word(text, start, end) for start, end, text in WORDS)


def test_a_textgrid_overrides_the_text_and_needs_no_voice():
    placement = place_words("Exercise 3", example(), language="zu", textgrid=grid({"words": WORDS}))
    assert [(word.start, word.end, word.text) for word in placement.words] == WORDS
    assert (placement.from_textgrid, placement.language, placement.prosody) == (True, "zu", "tone")
    assert all(carry_words(placement.words, match_excerpts(example().features, example().features)))


def test_a_textgrids_script_tells_its_language():
    assert place_words(None, example(), textgrid=grid({"字": [(0.2, 0.5, "你")]})).language == "zh"


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "is damaged"),
        (b"ooBinaryFile\x08TextGrid\x00", "is damaged"),
        (b'"ooTextFile" "PitchTier" 0 1 0', "holds a Praat PitchTier"),
        (b'"ooTextFile" "TextGrid" 0 1 <absent>', "is damaged"),
        (b'"ooTextFile" "TextGrid" 0 1 1 "IntervalTier" "w" 0 1 2 0 0.6 "a" 0.4 1 "b"', "two words at 0.4 s"),
        (grid({"words": []}), "no interval tier with words"),
        (grid({"words": [(1, 30, "long")]}, 30), "made for this recording"),
    ],
    ids=range(7),
)
def test_a_textgrid_that_cannot_be_used_says_why(data, reason):
    placement = place_words("hello", example(), textgrid=data)
    assert (placement.words, placement.problem) == ((), Problem.INVALID_TEXTGRID)
    assert reason in placement.message


def test_overlapping_feedback_goes_on_further_tiers():
    tiers = read_textgrid(row_textgrid(2, WORDS, [(0.5, 9, "worst"), (-1, 0.75, "next"), (1, 1, "nowhere")]))
    assert {tier.name: tier.intervals for tier in tiers} == {
        "words": [(0, 0.25, ""), *WORDS, (1, 2, "")],
        "feedback": [(0, 0.5, ""), (0.5, 2, "worst")],
        "feedback 2": [(0, 0.75, "next"), (0.75, 2, "")],
    }


@needs_praat
def test_praat_opens_a_rows_textgrid(tmp_path):
    message = 'Say "你好" ! now\r\nxmin = 3\x00🎻'
    (tmp_path / "row").write_bytes(row_textgrid(2, WORDS, [(0.5, 1, message), (0.7, 1.2, "also")]))
    asked = [
        f"text$ = Get label of interval: {place}\nappendInfoLine: text$" for place in ("1, 3", "2, 2", "3, 2")
    ]
    assert praat(tmp_path, 'Read from file: "row"', *asked) == 'violin\nSay "你好" ! now\nxmin = 3 🎻\nalso\n'
