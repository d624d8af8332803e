"""The corrected voice: its score against the model, level, clicks and speed, beside Praat's PSOLA.

    python -m bench.corrected SPEECH_DIR [--check]

bench/corrected_words.py tells whether its words can still be understood.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import parselmouth
import scipy.ndimage
import scipy.signal
from parselmouth.praat import call

from bench.corpus import (
    Figure,
    analysed,
    audio,
    imitation_pairs,
    learner_pairs,
    least_cpu_ms,
    native_sets,
    percent,
    run,
)
from intona.analysis import analyse_speech, compare
from intona.audio.decoding import decode
from intona.audio.samples import Audio
from intona.audio.signals import SPEECH_RATE, speech_signal
from intona.correction.target import target_pitch
from intona.correction.voice import corrected_audio
from intona.detail import Detail

CLICK_DB = 6
CLICK_FLOOR_DB = -50


@dataclass(frozen=True)
class Outcome:
    score: float
    level_shift: float  # semitones
    clicks: int


def scored(model: Path, attempt: Path) -> tuple[float | None, Detail]:
    reference, student = analysed(model), analysed(attempt)
    assessment = compare(reference, student).assessment
    return assessment.score, Detail(reference.contour, student.contour, assessment.overlay)


def by_us(attempt: Audio, detail: Detail) -> Audio:
    return decode(io.BytesIO(corrected_audio(attempt, detail)), max_seconds=attempt.duration + 1)


def by_praat(attempt: Audio, detail: Detail) -> Audio:
    """The same target melody, from Praat's own pitch and pulses."""
    target_hz = target_pitch(detail.reference, detail.student, detail.overlay)
    level = np.nanmedian(detail.student.f0_hz)
    sound = parselmouth.Sound(speech_signal(attempt).samples.astype(float), SPEECH_RATE)
    manipulation = call(sound, "To Manipulation", 0.01, 0.55 * level, 2.2 * level)
    tier = call("Create PitchTier", "target", 0, sound.duration)
    for frame in np.flatnonzero(~np.isnan(target_hz))[::2]:
        call(tier, "Add point", frame * detail.student.hop, target_hz[frame])
    call([tier, manipulation], "Replace pitch tier")
    return Audio(call(manipulation, "Get resynthesis (overlap-add)").values.astype(np.float32), SPEECH_RATE)


def clicks(original: Audio, changed: Audio) -> int:
    """Moments at which the sound above 4 kHz peaks far over anything in the original within 15 ms."""
    high_pass = scipy.signal.butter(4, 4000, "high", fs=SPEECH_RATE, output="sos")
    signals = (speech_signal(sound).samples for sound in (original, changed))
    old, new = (np.abs(scipy.signal.sosfilt(high_pass, signal / signal.std())) for signal in signals)
    allowed = scipy.ndimage.maximum_filter1d(old, 30 * SPEECH_RATE // 1000) * 10 ** (CLICK_DB / 20)
    count = min(len(old), len(new))
    found = np.flatnonzero(new[:count] > np.maximum(allowed[:count], 10 ** (CLICK_FLOOR_DB / 20)))
    found = found[found > SPEECH_RATE // 1000]  # the filter itself rings as it starts
    return int(np.count_nonzero(np.diff(found, prepend=-SPEECH_RATE) > SPEECH_RATE // 50))


def spliced(attempt: Audio, detail: Detail) -> Audio:
    """With 3 ms cut out at the loudest moment, and no fade: a click that the measure should find."""
    samples = speech_signal(attempt).samples
    cut = int(np.abs(samples).argmax())
    return Audio(np.delete(samples, slice(cut, cut + 3 * SPEECH_RATE // 1000))[None], SPEECH_RATE)


def outcome(model: Path, attempt: Path, detail: Detail, correct) -> Outcome:
    original = audio(attempt)
    changed = correct(original, detail)
    analysis = analyse_speech(changed)
    shift = 12 * np.log2(np.nanmedian(analysis.contour.f0_hz) / np.nanmedian(detail.student.f0_hz))
    score = compare(analysed(model), analysis).assessment.score
    return Outcome(score or 0, abs(shift), clicks(original, changed))


def figures(speech: Path) -> Iterator[Figure]:
    sets = {
        "learners": learner_pairs(speech),
        "contrasts": native_sets(speech)["contrasts"][0],
        "imitations": imitation_pairs(speech)[::3],
    }
    ours, praat, rows = [], [], []
    for name, pairs in sets.items():
        results = [(*pair, *scored(*pair)) for pair in pairs]
        # A row with no score has no corrected voice.
        kept = [(model, attempt, detail) for model, attempt, score, detail in results if score is not None]
        before = np.mean([score for _, _, score, _ in results if score is not None])
        mine, theirs = ([outcome(*row, correct) for row in kept] for correct in (by_us, by_praat))
        yield Figure(f"{name}: mean score before ({len(kept)} of {len(pairs)} scored)", before)
        means = (np.mean([each.score for each in side]) for side in (mine, theirs))
        yield Figure(f"{name}: mean score corrected", *means, "88 or more", at_least=88)
        ours, praat, rows = ours + mine, praat + theirs, rows + kept

    shifts = [[each.level_shift for each in side] for side in (ours, praat)]
    yield Figure("Change of level, mean (semitones)", *map(np.mean, shifts), at_most=0.3)
    within = (percent(shift <= 1.5 for shift in side) for side in shifts)
    yield Figure("Level within 1.5 semitones (%)", *within, "all", at_least=99)
    clicking = (percent(each.clicks for each in side) for side in (ours, praat))
    yield Figure("Recordings with a click (%)", *clicking, "none", at_most=0.6)
    loaded = [(audio(attempt), detail) for _, attempt, detail in rows[::5]]
    found = percent(clicks(sound, spliced(sound, detail)) for sound, detail in loaded)
    yield Figure("  the same, after one bare splice (%)", found, at_least=70)
    spent = (
        np.mean([least_cpu_ms(work, *row, rounds=2) for row in loaded])
        for work in (corrected_audio, by_praat)
    )
    seconds = np.mean([sound.duration for sound, _ in loaded])
    yield Figure(f"CPU ms for a recording ({seconds:.1f} s on average)", *spent, "about 5")


if __name__ == "__main__":
    run(figures, description=__doc__, peer="Praat")
