"""What the analysis benchmarks share: the recordings, a stopwatch, and a table of figures with floors."""

import argparse
import csv
import functools
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from bench.voices import VOICES, reading
from intona.analysis import Analysis, analyse_speech
from intona.audio.decoding import decode
from intona.audio.samples import Audio
from intona.limits import Limits
from intona.recordings import Recording

Pair = tuple[Path, Path]  # a model, and a reading of the same sentence


@dataclass(frozen=True)
class Figure:
    name: str
    ours: float
    peer: float | None = None
    target: str = ""
    at_least: float = float("-inf")
    at_most: float = float("inf")
    parts: tuple[float, ...] = ()  # the same figure on parts of the recordings


def audio(path: Path) -> Audio:
    with path.open("rb") as file:
        return decode(file, max_seconds=Limits().max_audio_seconds)


@functools.cache
def analysed(path: Path) -> Analysis:
    return analyse_speech(audio(path))


def recording(path: Path) -> Recording:
    return Recording(path.name, str(path), functools.partial(audio, path))


def table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def native_sets(speech: Path) -> dict[str, list[list[Pair]]]:
    """For each folder, lists of pairs in which every sentence occurs once."""
    contrasts = sorted(speech.glob("contrasts/*/reference.flac"))
    men = sorted(speech.glob("pitch/rl*.wav"))
    pitch = [(man, man.with_name(man.name.replace("rl", "sb"))) for man in men]
    by_student: dict[str, list[Pair]] = {}
    for path in sorted(speech.glob("class/Students_wav/*.wav")):
        student, number = path.stem.split("_Sent")
        by_student.setdefault(student, []).append((speech / f"class/NS_wav/{int(number)}.wav", path))
    return {
        "contrasts": [[(model, model.with_name("natural.flac")) for model in contrasts]],
        "class": list(by_student.values()),
        "pitch": [pitch, [(woman, man) for man, woman in pitch]],
    }


def learner_sets(speech: Path) -> list[list[Pair]]:
    """The learners' sentences in sets of 25, against each synthetic voice."""
    rows = table(speech / "learners/texts.csv")
    sets = max(len(rows) // 25, 1)
    return [
        [(reading(row["text"], voice=voice), speech / "learners" / row["file"]) for row in rows[first::sets]]
        for voice in VOICES
        for first in range(sets)
    ]


def learner_pairs(speech: Path) -> list[Pair]:
    """Each learner once, with the synthetic voices taking turns as the model."""
    voices = list(VOICES)
    return [
        (reading(row["text"], voice=voices[number % len(voices)]), speech / "learners" / row["file"])
        for number, row in enumerate(table(speech / "learners/texts.csv"))
    ]


def imitation_pairs(speech: Path) -> list[Pair]:
    """By people, not by the synthesizer."""
    folder = speech / "imitations"
    rows = [row for row in table(folder / "imitations.csv") if row["method"] != "M6"]
    return [(folder / row["model"], folder / row["attempt"]) for row in rows]


@functools.cache
def word_labels(speech: Path) -> dict[Path, list[tuple[float, float]]]:
    """The start and end of each word, for the recordings of `words/`."""
    found = defaultdict(list)
    for row in table(speech / "words/words.csv"):
        found[speech / "words" / row["file"]].append((float(row["start"]), float(row["end"])))
    return found


def least_cpu_ms(work: Callable[..., object], *arguments: object, rounds: int) -> float:
    """The CPU time of `work(*arguments)` in the best of several rounds."""
    spent = []
    for _ in range(rounds):
        start = time.process_time()
        work(*arguments)
        spent.append(time.process_time() - start)
    return 1000 * min(spent)


def percent(outcomes: Iterable[object]) -> float:
    hits = [bool(outcome) for outcome in outcomes]
    return 100 * sum(hits) / len(hits)


def _cells(texts: Iterable[str], count: int) -> str:
    return "".join(f"{text:>10}" for text in texts).ljust(10 * count)


def run(
    figures: Callable[[Path], Iterable[Figure]],
    *,
    description: str | None,
    peer: str,
    parts: tuple[str, ...] = (),
) -> None:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("speech_dir", type=Path)
    parser.add_argument("--check", action="store_true", help="fail if a figure passes its fixed limit")
    arguments = parser.parse_args()
    if not (arguments.speech_dir / "contrasts/contrasts.csv").is_file():
        parser.error(f"{arguments.speech_dir} is not the folder of evaluation recordings")

    print(f"{'':<58}{'Intona':>9}{_cells(parts, len(parts))}{peer:>13}  Target")
    failed = []
    for figure in figures(arguments.speech_dir):
        theirs = "" if figure.peer is None else f"{figure.peer:.3g}"
        cells = _cells((f"{part:.3g}" for part in figure.parts), len(parts))
        print(f"{figure.name:<58}{figure.ours:>9.3g}{cells}{theirs:>13}  {figure.target}", flush=True)
        if not figure.at_least <= figure.ours <= figure.at_most:
            failed.append(f"{figure.name}: {figure.ours:.4g} is not in {figure.at_least}..{figure.at_most}")
    if arguments.check and failed:
        sys.exit("\n".join(failed))
