"""Classes for the benchmarks, in which no two recordings have the same content."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import openpyxl
import soundfile
import soxr

from tests.sounds import encoded, wav_bytes

WORD_SECONDS = 0.6
PASSAGE_RATE = 16_000


@dataclass(frozen=True)
class Source:
    """A class in the usual layout, whose recordings are varied to make new ones."""

    folder: Path

    @property
    def pairs(self) -> list[tuple[Path, Path]]:
        return [(reference, student) for reference, student, _ in _rows(self.folder)]

    @property
    def texts(self) -> list[str]:
        return [text for _, _, text in _rows(self.folder)]


@cache
def _rows(folder: Path) -> list[tuple[Path, Path, str]]:
    header, *lines = openpyxl.load_workbook(folder / "DTW_audio_list.xlsx").worksheets[0].values
    rows = [dict(zip(header, line, strict=True)) for line in lines]
    return [
        (
            folder / f"NS_wav/{row['Sent_NO']}.wav",
            folder / "Students_wav" / row["Audio_File"],
            row["Sentence"],
        )
        for row in rows
    ]


@cache
def _read(path: Path) -> tuple[np.ndarray, int]:
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return samples.mean(axis=1), rate


def varied(samples: np.ndarray, rate: int, seed: int, *, new_rate: int | None = None) -> np.ndarray:
    """A little faster or slower, at another level, with its own faint noise."""
    random = np.random.default_rng(seed)
    changed = soxr.resample(samples, rate * random.uniform(0.95, 1.05), new_rate or rate, quality="LQ")
    return (
        changed * random.uniform(0.5, 0.9) + 3e-4 * random.standard_normal(len(changed), np.float32)
    ).astype(np.float32)


def _file(samples: np.ndarray, rate: int, container: str) -> bytes:
    if container == "wav":
        return wav_bytes(samples, rate=rate)
    return encoded(samples, "webm", "libopus", rate=rate, codec_rate=48_000, bit_rate=64_000, streamed=True)


def write_class(source: Source, folder: Path, rows: int, *, container: str = "wav", seed: int = 0) -> Path:
    """Returns the sheet."""
    for name in ("NS_wav", "Students_wav"):
        (folder / name).mkdir(parents=True)
    with (folder / "sheet.csv").open("w", newline="") as file:
        sheet = csv.writer(file)
        sheet.writerow(["Sent_NO", "Audio_File", "Sentence"])
        for row in range(rows):
            reference, student = source.pairs[row % len(source.pairs)]
            if not (copy := folder / "NS_wav" / reference.name).exists():
                copy.write_bytes(reference.read_bytes())
            samples, rate = _read(student)
            name = f"L{row // 20}_{row}.{container}"
            (folder / "Students_wav" / name).write_bytes(
                _file(varied(samples, rate, seed + row), rate, container)
            )
            sheet.writerow([reference.stem, name, source.texts[row % len(source.pairs)]])
    return folder / "sheet.csv"


def write_pair(source: Source, folder: Path, seconds: float | None, container: str, seed: int) -> Path:
    """A class of one row: a sentence, or a word or passage of about `seconds`. Returns the sheet."""
    sides: list[list[np.ndarray]] = [[], []]
    texts = []
    while not sides[0] or (seconds and max(sum(map(len, side)) for side in sides) < seconds * PASSAGE_RATE):
        index = len(sides[0])
        texts.append(source.texts[(seed + 3 * index) % len(source.pairs)])
        for side, path in zip(sides, source.pairs[(seed + 3 * index) % len(source.pairs)], strict=True):
            side.append(varied(*_read(path), 1000 * seed + index, new_rate=PASSAGE_RATE))
    for side, name in zip(sides, ("NS_wav/1", "Students_wav/L"), strict=True):
        samples = np.concatenate(side[:-1] or side)  # the last sentence would pass the length
        if seconds and len(side) == 1:
            loudest = max(0, int(np.abs(samples).argmax()) - PASSAGE_RATE // 5)
            samples = samples[loudest : loudest + int(seconds * PASSAGE_RATE)]
        (path := folder / f"{name}.{container}").parent.mkdir(parents=True)
        path.write_bytes(_file(samples, PASSAGE_RATE, container))
    text = "" if seconds and len(texts) == 1 else " ".join(texts[:-1] or texts)  # a cut-out word has none
    if text:  # a reading of it is kept, so no two are quite the same
        text += ("." if container == "wav" else "!") * (seed + 1)
    with (folder / "sheet.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["Sent_NO", "Audio_File", "Sentence"], [1, f"L.{container}", text]])
    return folder / "sheet.csv"
