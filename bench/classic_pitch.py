"""Agreement and speed of the classic pitch tracker, beside librosa and Praat.

    python -m bench.classic_pitch SPEECH_DIR [--sample N] [--check] [--cache DIR]

Every tracker is given the same samples. Times are CPU milliseconds for a second of audio.
"""

import argparse
import csv
import hashlib
import inspect
import random
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import librosa
import numpy as np
import parselmouth
from tqdm import tqdm

from bench.corpus import audio, least_cpu_ms
from intona.alignment.warping import standardize, warp
from intona.arrays import Float32, Float64
from intona.audio.signals import classic_signal
from intona.errors import AudioError
from intona.tracking.pyin import HIGHEST_HZ, HOP, LOWEST_HZ, RATE, track_classic

REQUIRED_AGREEMENT = 0.99
REQUIRED_PRECISION = 1e-9
TIMED_RECORDINGS = 12
SEED = 0

librosa_default = partial(librosa.pyin, fmin=librosa.note_to_hz("C2"), fmax=librosa.note_to_hz("C7"))


def librosa_exact(samples: Float32) -> Float64:
    """The recipe's contour. librosa 1.x decodes approximately unless told not to; 0.11 has no such option."""
    can_prune = "transition_min_prob" in inspect.signature(librosa.pyin).parameters
    return (librosa_default(samples, transition_min_prob=None) if can_prune else librosa_default(samples))[0]


def praat(samples: Float32) -> None:
    sound = parselmouth.Sound(samples.astype(np.float64), RATE)
    sound.to_pitch_ac(time_step=HOP / RATE, pitch_floor=LOWEST_HZ, pitch_ceiling=HIGHEST_HZ)


def load(path: Path) -> Float32:
    return classic_signal(audio(path))


def choose_recordings(folder: Path, sample: int | None) -> dict[Path, Float32]:
    """A seeded sample of the folder's recordings. A larger sample includes every smaller one."""
    paths = sorted(path for path in folder.glob("*/**/*") if path.is_file())
    random.Random(SEED).shuffle(paths)
    recordings: dict[Path, Float32] = {}
    for path in paths:
        if len(recordings) == sample:
            break
        try:
            recordings[path.relative_to(folder)] = load(path)
        except AudioError:
            continue  # tables, labels, and the containers that hold no sound
    return recordings


def expected_contour(samples: Float32, kept_in: Path | None) -> Float64:
    if kept_in is None:
        return librosa_exact(samples)
    path = kept_in / librosa.__version__ / f"{hashlib.sha256(samples.data).hexdigest()}.npy"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, librosa_exact(samples))
    return np.asarray(np.load(path))


def contour_agreement(recordings: dict[Path, Float32], kept_in: Path | None) -> float:
    """The share of recordings with librosa's voicing and pitch on every frame."""
    same = 0
    for path, samples in tqdm(recordings.items(), desc="librosa", leave=False, disable=None):
        ours, theirs = track_classic(samples).f0_hz, expected_contour(samples, kept_in)
        differing = np.count_nonzero(~np.isclose(ours, theirs, rtol=1e-12, atol=0, equal_nan=True))
        same += differing == 0
        if differing:
            tqdm.write(f"  {path}: {differing} of {len(ours)} frames differ")
    print(f"Same contour as exact librosa {librosa.__version__}: {same} of {len(recordings)} recordings")
    return same / len(recordings)


def class_error(folder: Path) -> float:
    """The largest relative error among the distances of `expected_classic.csv`."""
    contour = cache(lambda path: standardize(track_classic(load(folder / path)).f0_hz))
    with (folder / "expected_classic.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    errors = []
    for row in rows:
        pair = contour(f"NS_wav/{row['sent_no']}.wav"), contour(f"Students_wav/{row['audio_file']}")
        for method in ("dtw", "ddtw"):
            errors.append(abs(warp(*pair, method=method).distance / float(row[method]) - 1))
    worst = float(np.max(errors))
    print(f"Largest relative error of the class's {len(errors)} distances: {worst:.1e}")
    return worst


def cpu_cost(tracker: Callable[[Float32], object], signals: list[Float32], *, rounds: int) -> float:
    """Milliseconds for a second of audio in the best round, after a first call that may compile."""
    tracker(signals[0])
    spent = least_cpu_ms(lambda: [tracker(samples) for samples in signals], rounds=rounds)
    return spent / (sum(map(len, signals)) / RATE)


def print_speeds(signals: list[Float32]) -> None:
    ours = cpu_cost(track_classic, signals, rounds=5)
    peers = {
        f"Praat {parselmouth.PRAAT_VERSION}, same range and hop": cpu_cost(praat, signals, rounds=5),
        f"librosa {librosa.__version__}, its defaults": cpu_cost(librosa_default, signals, rounds=1),
    }
    print(f"CPU for a second of audio, over {sum(map(len, signals)) / RATE:.0f} s:")
    print(f"  {'Intona':36}{ours:8.2f} ms")
    for name, cost in peers.items():
        print(f"  {name:36}{cost:8.2f} ms  {cost / ours:6.1f} times ours")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("speech_dir", type=Path)
    parser.add_argument("--sample", type=int, metavar="N", help="compare N recordings (default: all)")
    parser.add_argument("--check", action="store_true", help="fail below the required agreement")
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep librosa's contours between runs")
    arguments = parser.parse_args()

    recordings = choose_recordings(arguments.speech_dir, arguments.sample)
    if not recordings:
        parser.error(f"no recordings to compare in the folders of {arguments.speech_dir}")
    agrees = contour_agreement(recordings, arguments.cache) >= REQUIRED_AGREEMENT
    precise = class_error(arguments.speech_dir / "class") <= REQUIRED_PRECISION
    print_speeds(list(recordings.values())[:TIMED_RECORDINGS])
    return int(arguments.check and not (agrees and precise))


if __name__ == "__main__":
    sys.exit(main())
