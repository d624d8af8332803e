"""Frame error and speed of the speech pitch tracker, beside Praat and SwiftF0.

    python -m bench.speech_pitch SPEECH_DIR [--check]

Every tracker is given the same samples, at its default settings and on one thread. Frame error is the
share of laryngograph lines whose nearest frame has the wrong voicing or a pitch more than 20% off.
"""

import argparse
import sys
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

import numpy as np
import parselmouth
from swift_f0 import SwiftF0

from bench.corpus import audio, least_cpu_ms
from intona.arrays import Float32, Float64
from intona.audio.signals import SPEECH_RATE, speech_signal
from intona.tracking.speech import track_speech

# Samples to the frames' times and their pitch in Hz, 0 or NaN where unvoiced.
Tracker = Callable[[Float32], tuple[Float64, Float64]]

OURS = "Intona"
LINE_SECONDS = 0.015
NOISE_DRAWS = 3
TIMING_ROUNDS = 3
CLEAN, NOISE, VOICE, FAR_VOICE = "clean", "noise 10 dB", "2nd voice 15 dB", "2nd voice 20 dB"
HIGHEST_ERROR = {CLEAN: 4.8, NOISE: 4.9, VOICE: 27.0, FAR_VOICE: 14.5}


def trackers() -> dict[str, Tracker]:
    network = SwiftF0(threads=1, spin=False)

    def ours(samples: Float32) -> tuple[Float64, Float64]:
        contour = track_speech(samples)
        return contour.times, contour.f0_hz

    def praat(samples: Float32) -> tuple[Float64, Float64]:
        pitch = parselmouth.Sound(samples.astype(np.float64), SPEECH_RATE).to_pitch()
        return pitch.xs(), pitch.selected_array["frequency"]

    def swift(samples: Float32) -> tuple[Float64, Float64]:
        result = network.detect(samples, SPEECH_RATE)
        return result.timestamps, np.where(result.confidence >= 0.5, result.pitch_hz, 0)

    return {OURS: ours, "Praat": praat, "SwiftF0": swift}


def load(path: Path) -> Float32:
    return speech_signal(audio(path)).samples


def mix(voice: Float32, other: Float32 | Float64, *, under_db: float) -> Float32:
    """`voice` plus `other`, whose mean power over the whole recording is `under_db` lower."""
    fitted = np.resize(other, len(voice)).astype(np.float64)
    mixed = voice + fitted * (voice.std() / fitted.std() * 10 ** (-under_db / 20))
    return np.asarray(mixed / np.abs(mixed).max(), np.float32)


def conditions(voices: list[Float32], others: list[Float32]) -> dict[str, list[Float32]]:
    """Each condition's recordings: `voices` in order, once or several times over."""
    random = np.random.default_rng(1)
    pairs = list(zip(voices, cycle(others)))
    return {
        CLEAN: voices,
        NOISE: [mix(voice, random.normal(size=len(voice)), under_db=10) for voice in voices * NOISE_DRAWS],
        VOICE: [mix(voice, other, under_db=15) for voice, other in pairs],
        FAR_VOICE: [mix(voice, other, under_db=20) for voice, other in pairs],
    }


def wrong_lines(times: Float64, f0_hz: Float64, truth: Float64) -> float:
    """A line halfway between two frames counts half against each, so that rounding favours no tracker."""
    position = (np.arange(len(truth)) * LINE_SECONDS - times[0]) / (times[1] - times[0])
    nearest = np.rint([position - 1e-6, position + 1e-6]).astype(int).clip(0, len(times) - 1)
    return np.count_nonzero(np.abs(np.nan_to_num(f0_hz)[nearest] - truth) > 0.2 * truth) / 2


def frame_error(track: Tracker, recordings: list[Float32], truths: list[Float64]) -> float:
    """In percent."""
    truths = (truths * NOISE_DRAWS)[: len(recordings)]
    wrong = sum(
        wrong_lines(*track(samples), truth) for samples, truth in zip(recordings, truths, strict=True)
    )
    return 100 * wrong / sum(map(len, truths))


def cpu_ms_a_second(track: Tracker, recordings: list[Float32]) -> float:
    """The best of a few rounds."""
    spent = least_cpu_ms(lambda: [track(samples) for samples in recordings], rounds=TIMING_ROUNDS)
    return spent * SPEECH_RATE / sum(map(len, recordings))


def failures(errors: dict[str, dict[str, float]]) -> list[str]:
    """`errors` holds the frame error by tracker, then by condition."""
    limits = dict(HIGHEST_ERROR)
    for condition in (CLEAN, NOISE):
        peers = (row[condition] for name, row in errors.items() if name != OURS)
        limits[condition] = min(limits[condition], *peers)
    return [
        f"{condition}: frame error {errors[OURS][condition]:.2f}% is over {limit:.2f}%"
        for condition, limit in limits.items()
        if errors[OURS][condition] > limit
    ]


def print_table(title: str, table: dict[str, dict[str, float]]) -> None:
    print(f"\n{title:<22}" + "".join(f"{column:>17}" for column in table[OURS]))
    for name, row in table.items():
        print(f"{name:<22}" + "".join(f"{value:>17.2f}" for value in row.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("speech_dir", type=Path)
    parser.add_argument("--check", action="store_true", help="fail if worse than a peer or a fixed limit")
    arguments = parser.parse_args()

    paths = sorted(arguments.speech_dir.glob("pitch/*.wav"))
    others = [load(path) for path in sorted(arguments.speech_dir.glob("class/Students_wav/*.wav"))]
    if not paths or not others:
        parser.error(f"{arguments.speech_dir} needs recordings in pitch/ and in class/Students_wav/")
    voices = [load(path) for path in paths]
    truths = [np.loadtxt(path.with_suffix(".f0ref")) for path in paths]
    tracks = trackers()

    recordings = conditions(voices, others)
    errors = {
        name: {condition: frame_error(track, each, truths) for condition, each in recordings.items()}
        for name, track in tracks.items()
    }
    print_table("Frame error, %", errors)

    whole = np.concatenate(voices)
    lengths = {
        "0.5 s": np.array_split(whole[: 30 * SPEECH_RATE], 60),
        "sentence": voices,
        "5 minutes": [np.resize(whole, 300 * SPEECH_RATE)],
    }
    times = {
        name: {length: cpu_ms_a_second(track, each) for length, each in lengths.items()}
        for name, track in tracks.items()
    }
    print_table("CPU ms for a second", times)

    if arguments.check and (failed := failures(errors)):
        sys.exit("\n".join(failed))


if __name__ == "__main__":
    main()
