"""Errors of intonation made with Praat's PSOLA, to try the score on more speakers and kinds of error."""

from collections.abc import Iterator

import numpy as np
import parselmouth
from parselmouth.praat import call

from intona.audio.signals import SPEECH_RATE, SpeechSignal
from intona.tracking.contour import Contour

Span = tuple[float, float] | None


def _melodies(times, semitones, rng) -> Iterator[tuple[str, np.ndarray, Span]]:
    """Each kind's melody in semitones about the speaker's level, and the seconds of a local edit."""
    yield "natural", semitones, None
    yield "flat", 0.1 * semitones, None
    yield "narrow", 0.35 * semitones, None
    yield "invert", -semitones, None
    yield "shift", np.roll(semitones, len(semitones) // 4), None
    yield "backwards", semitones[::-1], None
    yield "singsong", 3 * np.sin(2 * np.pi * (1.3 * times + rng.random())), None

    start = times[-min(35, len(times) // 2)]
    ending = np.interp(start, times, semitones) + 7 * (times - start) / (times[-1] - start)
    yield "rise", np.where(times > start, ending, semitones), (start, times[-1])
    for kind, height in ("accent", 6), ("dip", -6):
        centre = times[round(rng.uniform(0.25, 0.7) * len(times))]
        bump = np.cos(np.clip((times - centre) / 0.5, -0.5, 0.5) * np.pi) ** 2
        yield kind, semitones + height * bump, (centre - 0.25, centre + 0.25)


def _blind_melodies(times, semitones, rng) -> Iterator[tuple[str, np.ndarray, Span]]:
    """Melodies that can be made without hearing the model. They use nothing of `semitones`."""
    progress = (times - times[0]) / (times[-1] - times[0])
    line = 2.5 - 5 * progress
    waves = sum(np.sin(2 * np.pi * (hz * times + rng.random())) for hz in rng.uniform(0.5, 2, 3))
    yield "line", line, None
    yield "waves", line + 1.2 * waves, None
    yield "hat", np.interp(progress, [0, 0.15, 0.8, 1], [-1, 2, 0, -5]), None
    yield "sawtooth", line + 1.5 - 3 * ((2.5 * times + rng.random()) % 1), None
    yield "vibrato", line + 0.7 * np.sin(2 * np.pi * 4 * times), None


def edited(signal: SpeechSignal, contour: Contour, *, seed: int) -> dict[str, tuple[SpeechSignal, Span]]:
    """The reading resynthesised as it was (`natural`) and with each kind of error."""
    return _resynthesised(signal, contour, _melodies, seed)


def blind(signal: SpeechSignal, contour: Contour, *, seed: int) -> dict[str, tuple[SpeechSignal, Span]]:
    """The reading with each blind melody in place of its own."""
    return _resynthesised(signal, contour, _blind_melodies, seed)


def _resynthesised(signal, contour, melodies, seed) -> dict[str, tuple[SpeechSignal, Span]]:
    parselmouth.praat.run(f"random_initializeWithSeedUnsafelyButPredictably: {seed}")
    voiced = ~np.isnan(contour.f0_hz)
    times, level = contour.times[voiced], np.median(contour.f0_hz[voiced])
    semitones = np.clip(12 * np.log2(contour.f0_hz[voiced] / level), -9, 12)
    sound = parselmouth.Sound(signal.samples.astype(float), SPEECH_RATE)
    manipulation = call(sound, "To Manipulation", 0.01, 0.55 * level, 2.2 * level)
    versions = {}
    for kind, melody, span in melodies(times, semitones, np.random.default_rng(seed)):
        tier = call("Create PitchTier", kind, 0, sound.duration)
        for time, value in zip(times[::2], melody[::2], strict=True):
            call(tier, "Add point", time, level * 2 ** (value / 12))
        call([tier, manipulation], "Replace pitch tier")
        samples = call(manipulation, "Get resynthesis (overlap-add)").values[0]
        versions[kind] = SpeechSignal((samples / np.abs(samples).max()).astype(np.float32), 0.0), span
    return versions
