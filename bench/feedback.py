"""Whether feedback names the right word, and recognition admits what it cannot tell.

python -m bench.feedback SPEECH_DIR [--check]
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from bench.corpus import Figure, audio, native_sets, percent, recording, run, table
from intona.audio.samples import Audio
from intona.audio.signals import SPEECH_RATE, speech_signal
from intona.flags import FlagCode
from intona.measures import FeedbackKind
from intona.recordings import AnalysisCache, Recording
from intona.results import Entry, Profile, Row, in_languages, new_row
from intona.warmup import warm_up
from intona.workflow import References, Take, check_take, evaluate

CACHE = AnalysisCache()
BLANK = new_row(Entry(), Profile.SPEECH)
SYLLABLES_IN_A_SET = 5


def compared(model: Path, attempt: Path, text: str, language: str) -> Row:
    row = in_languages(new_row(Entry(sent_no="1"), Profile.SPEECH), language, None)
    return evaluate(row, recording(attempt), References([Take(0, "1", text, recording(model))]), CACHE).row


def a_set(models: Sequence[Path], labels: Sequence[str]) -> References:
    pairs = enumerate(zip(labels, models, strict=True))
    return References([Take(at, label, None, recording(model)) for at, (label, model) in pairs])


def recognized(attempt: Recording, references: References, name: str = "recording.wav") -> Row:
    return evaluate(new_row(Entry(audio_file=name), Profile.SPEECH), attempt, references, CACHE).row


def is_unclear(row: Row) -> bool:
    return any(flag.code == FlagCode.SENTENCE_UNCLEAR for flag in row.flags)


def is_told_several(row: Row) -> bool:
    return row.error is not None and "several" in row.error.message


def tone_pairs(speech: Path) -> Iterator[Figure]:
    folder, pairs = speech / "tone_pairs", table(speech / "tone_pairs/tone_pairs.csv")
    right, wrong = (
        [compared(folder / pair["model"], folder / pair[key], pair["text"], "zh") for pair in pairs]
        for key in ("right", "wrong")
    )
    named = [
        bool(row.feedback) and row.feedback[0].words == (int(pair["wrong_syllable"]),)
        for pair, row in zip(pairs, wrong, strict=True)
    ]
    yield Figure("Tone pairs: first item names the wrong syllable alone, %", percent(named), None, "85", 85)
    for name, rows, limits in ("right", right, (75, 100)), ("wrong", wrong, (0, 4)):
        praised = percent(any(item.kind == FeedbackKind.WELL_DONE for item in row.feedback) for row in rows)
        yield Figure(f"  the {name} word is praised, %", praised, None, "", *limits)
    missing = percent(
        any(item.kind == FeedbackKind.MISSING_WORD for item in r.feedback) for r in right + wrong
    )
    yield Figure("  a syllable is wrongly called missing, %", missing, at_most=4)


def tones(speech: Path) -> Iterator[Figure]:
    """Sets of five syllables in four tones each, by one speaker, and attempts by the other."""
    models, size = sorted(speech.glob("tones/chenwang/*.mp3")), 4 * SYLLABLES_IN_A_SET
    with_name, without = [], []
    for first in range(0, len(models), size):
        some = models[first : first + size]
        references = a_set(some, [model.stem for model in some])
        for model in some:
            attempt = recording(speech / "tones/fifield" / model.name)
            with_name.append((model.stem, recognized(attempt, references, f"Kim_{model.name}")))
            without.append((model.stem, recognized(attempt, references)))
    is_right = [row.sent_no == label and not is_unclear(row) for label, row in with_name]
    yield Figure("Tones, label in the file's name: taken for that label, %", percent(is_right), at_least=85)
    for name, rows in (
        ("  graded against another, with no flag, %", with_name),
        ("  the same, with no label in the name, %", without),
    ):
        misled = percent(row.sent_no not in (label, None) and not is_unclear(row) for label, row in rows)
        yield Figure(name, misled, at_most=5)


def joined(paths: Sequence[Path], pause: float) -> Recording:
    quiet = np.zeros(round(pause * SPEECH_RATE), np.float32)
    samples = np.concatenate([part for path in paths for part in (speech_signal(audio(path)).samples, quiet)])
    return Recording("joined.wav", f"{paths}", lambda: Audio(samples[None].astype(np.float32), SPEECH_RATE))


def sentences(speech: Path) -> Iterator[Figure]:
    alone, several, twice, same, other = [], [], [], [], []
    for pairs in (pairs for sets in native_sets(speech).values() for pairs in sets):
        models, attempts = zip(*pairs, strict=True)
        references = a_set(models, [f"s{number}" for number in range(len(models))])
        alone += [recognized(recording(attempt), references) for attempt in attempts]
        for first in range(0, len(attempts) - 3, 6):
            several.append(recognized(joined(attempts[first : first + 2 + first % 4 // 2], 0.3), references))
            twice.append(recognized(joined([attempts[first]] * 2, 0.3), references))
        for take, attempt, next_one in zip(references.takes, attempts, attempts[1:], strict=False):
            for rows, path in (same, attempt), (other, next_one):
                rows.append(check_take(BLANK, Take(0, take.label, None, recording(path)), take, CACHE).row)
    yield Figure(
        "Two or three sentences in a file: told so, %", percent(map(is_told_several, several)), at_least=85
    )
    yield Figure(
        "  one sentence, once or twice: told so, %", percent(map(is_told_several, alone + twice)), at_most=1
    )
    yield Figure("  one sentence: flagged sentence_unclear, %", percent(map(is_unclear, alone)), at_most=1)
    yield Figure(
        "A set's takes: another sentence refused, %", percent(row.error for row in other), at_least=90
    )
    yield Figure("  another voice refused, %", percent(row.error for row in same), at_most=1)


def digits(speech: Path) -> Iterator[Figure]:
    rows = []
    for speaker in sorted({path.stem.split("_")[1] for path in speech.glob("digits/*.wav")}):
        models = sorted(speech.glob(f"digits/*_{speaker}_0.wav"))
        references = a_set(models, [model.stem[0] for model in models])
        rows += [recognized(recording(path), references) for path in sorted(speech.glob("digits/*_1.wav"))]
    yield Figure("Digits: flagged sentence_unclear, %", percent(map(is_unclear, rows)), at_most=8)


def figures(speech: Path) -> Iterator[Figure]:
    warm_up(Profile.SPEECH)
    for measure in tone_pairs, tones, sentences, digits:
        yield from measure(speech)


if __name__ == "__main__":
    run(figures, description=__doc__, peer="")
