"""What tells one recording from every other, even from a second take in the same voice."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from intona.arrays import Float32
from intona.audio.signals import SPEECH_RATE
from intona.jit import kernel

WAVE_RATE = 4_000  # the band below 2 kHz survives any codec, telephone and loudspeaker
LEVEL_STEP = 0.01  # seconds
WAVE_HOP = round(LEVEL_STEP * WAVE_RATE)
SILENT_DB = -100.0
DIGEST_BYTES = 16

_DECIMATION = SPEECH_RATE // WAVE_RATE
_LOW_PASS = np.hanning(3 * _DECIMATION + 2)[1:-1].astype(np.float32) / np.float32(1.5 * _DECIMATION)
_SILENT_POWER = 10 ** (SILENT_DB / 10)
_EMPHASIS = 0.9  # of the sample before, taken from each so that the lowest harmonic does not prevail
_FAINT_POWER = 1e-5  # a fainter sound is raised no further
_WAVE_SCALE, _WAVE_PEAK = 64, 127
_SMOOTHING = np.array([0.25, 0.5, 0.25], np.float32)  # over three steps, so that no single pulse shows
_DIGEST_STRIDE = 31


@dataclass(frozen=True, eq=False)
class Trace:
    wave: NDArray[np.int8]  # at `WAVE_RATE`, with its range of loudness halved
    level_db: Float32  # of that band, for each `LEVEL_STEP`, against the recording's peak


def trace_of(samples: Float32) -> Trace:
    """`samples` are at `SPEECH_RATE`, with a peak near 1."""
    return Trace(*_trace(samples, _LOW_PASS, _SMOOTHING))


def digest_of(samples: Float32) -> NDArray[np.uint8]:
    """Equal for equal samples, shaped (channels, n)."""
    some = np.ascontiguousarray(samples[:, ::_DIGEST_STRIDE])
    return np.frombuffer(hashlib.sha256(some.data).digest()[:DIGEST_BYTES], np.uint8)


@kernel(fastmath=True)
def _trace(samples: Float32, low_pass: Float32, smoothing: Float32) -> tuple[NDArray[np.int8], Float32]:
    steps = len(samples) // (_DECIMATION * WAVE_HOP) + 1
    low = np.zeros(steps * WAVE_HOP + 1, np.float32)
    for i in range((len(samples) - len(low_pass)) // _DECIMATION):
        total, window = np.float32(0), samples[i * _DECIMATION :]
        for k in range(3 * _DECIMATION):
            total += window[k] * low_pass[k]
        low[i + 1] = total
    sharp = low[1:] - np.float32(_EMPHASIS) * low[:-1]
    power = np.zeros(steps + 2, np.float32)
    for step in range(steps):
        total, window = np.float32(0), sharp[step * WAVE_HOP :]
        for k in range(WAVE_HOP):
            total += window[k] * window[k]
        power[step + 1] = total / WAVE_HOP
    wave, level_db = np.empty(steps * WAVE_HOP, np.int8), np.empty(steps, np.float32)
    for step in range(steps):
        smooth = power[step] * smoothing[0] + power[step + 1] * smoothing[1] + power[step + 2] * smoothing[2]
        level_db[step] = 10 * np.log10(smooth + _SILENT_POWER)
        gain = np.float32(_WAVE_SCALE / np.sqrt(np.sqrt(smooth + _FAINT_POWER)))
        window, target = sharp[step * WAVE_HOP :], wave[step * WAVE_HOP :]
        for k in range(WAVE_HOP):
            target[k] = min(max(window[k] * gain, np.float32(-_WAVE_PEAK)), np.float32(_WAVE_PEAK))
    return wave, level_db
