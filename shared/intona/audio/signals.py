"""A recording in the three forms that the product uses: one for each profile, and one to listen to."""

import io
import math
import wave
from dataclasses import dataclass

import numpy as np
import soxr

from intona.arrays import Float32, Mask
from intona.audio.samples import MIN_SECONDS, Audio, mean_of_channels
from intona.errors import AudioError, ErrorCode

CLASSIC_RATE = 22_050
SPEECH_RATE = 16_000

_PLAYABLE_RATES = (8_000, 11_025, 16_000, 22_050, 24_000)
_PLAYABLE_PEAK = 0.9 * 2**15
_CLIPPED_LEVEL = 0.98  # full scale in µ-law, the lowest of any codec
_MOST_OVERSHOOT = 2  # a higher peak means floats on another scale; codecs overshoot less
_SILENCE = 1e-20
_MAX_LEVEL_PROBES = 2**18


@dataclass(frozen=True)
class SpeechSignal:
    """A recording made ready for the `speech` profile: mono at `SPEECH_RATE`, no DC offset, peak near 1."""

    samples: Float32
    clipped_share: float  # of the file's own samples, before resampling


def classic_signal(audio: Audio) -> Float32:
    """What `librosa.load` gives: (n,) at `CLASSIC_RATE`, channels averaged, nothing repaired."""
    return _resample(mean_of_channels(audio.samples), audio.rate, CLASSIC_RATE)


def speech_signal(audio: Audio) -> SpeechSignal:
    """The voice at `SPEECH_RATE`, whatever the wiring, offset and gain. Raises `AudioError` if silent."""
    voice = _voice(audio.samples)
    samples = _level(voice, audio.rate, SPEECH_RATE, peak=1.0)
    if not samples.any():
        raise AudioError(ErrorCode.NO_SPEECH, "is silent. Check the microphone and record it again.")
    return SpeechSignal(samples, clipped_share=_clipped_share(voice))


def speech_signal_within(audio: Audio, kept: Mask, step: float) -> SpeechSignal:
    """As `speech_signal`, of those stretches of `step` seconds that are `kept`, joined end to end."""
    voice = _voice(audio.samples)
    edges = np.rint(np.arange(len(kept) + 1) * (step * audio.rate)).astype(np.intp)
    wanted = np.repeat(kept, np.diff(edges))[: len(voice)]
    part = voice[: len(wanted)][wanted]
    if len(part) < MIN_SECONDS * audio.rate:
        raise AudioError(ErrorCode.NO_SPEECH, "holds no speech. Record it again.")
    return speech_signal(Audio(part[None], audio.rate))


def playable(audio: Audio) -> bytes:
    """A mono 16-bit WAV file at an even loudness, in which each moment falls where the analysis puts it."""
    rate = audio.rate if audio.rate in _PLAYABLE_RATES else _PLAYABLE_RATES[-1]
    samples = _level(_voice(audio.samples), audio.rate, rate, peak=_PLAYABLE_PEAK)
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setnchannels(1)
        writer.setsampwidth(2)
        writer.setframerate(rate)
        writer.writeframes(np.rint(samples).astype(np.int16).data)
    return file.getvalue()


def _voice(samples: Float32) -> Float32:
    """The loudest channel. A mean would cancel channels in opposite phase, and add a dead one's hiss."""
    if len(samples) == 1:
        return samples.reshape(-1)
    stride = samples.shape[1] // _MAX_LEVEL_PROBES + 1
    return np.ascontiguousarray(max(samples, key=lambda channel: float(channel[::stride].var())))


def _clipped_share(voice: Float32) -> float:
    peak = _peak(voice)
    level = _CLIPPED_LEVEL * (peak if peak > _MOST_OVERSHOOT else 1.0)
    if peak < level:
        return 0.0
    return int(np.count_nonzero(voice >= level) + np.count_nonzero(voice <= -level)) / len(voice)


def _peak(samples: Float32) -> float:
    return max(float(samples.max()), -float(samples.min()))


def _level(voice: Float32, rate: int, new_rate: int, *, peak: float) -> Float32:
    # The offset goes first: resampling would turn it into a click at each end.
    samples = _resample(voice - np.float32(voice.mean(dtype=np.float64)), rate, new_rate)
    loudest = _peak(samples)
    samples *= peak / loudest if loudest > _SILENCE else 0.0
    return samples


def _resample(samples: Float32, rate: int, new_rate: int) -> Float32:
    if rate == new_rate:
        return samples
    length = math.ceil(len(samples) * (new_rate / rate))  # librosa's rounding, which may add a zero
    resampled: Float32 = soxr.resample(samples, rate, new_rate, quality="HQ")[:length]
    if len(resampled) < length:
        return np.concatenate([resampled, np.zeros(length - len(resampled), np.float32)])
    return resampled
