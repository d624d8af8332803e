"""A recording's samples, and the limits within which they are gathered."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from intona.arrays import Float32
from intona.errors import AudioError, ErrorCode

MIN_SECONDS = 0.1
MIN_RATE = 4_000
MAX_RATE = 768_000
MAX_SAMPLES = 2**26  # 256 MB, which is five minutes of one channel at 192 kHz
MAX_UNMIXED_SAMPLES = 2**25  # of all channels together, which is five minutes of stereo at 48 kHz
OVERRUN_SECONDS = 0.25  # encoders pad a recording that was stopped exactly at the limit

_PAIRWISE_CHANNELS = 8  # from here on NumPy adds in pairs; below, adding whole rows is the same and faster


@dataclass(frozen=True)
class Audio:
    """A file's sound as it was recorded."""

    samples: Float32  # (channels, n), full scale at 1
    rate: int

    @property
    def duration(self) -> float:
        return float(self.samples.shape[1] / self.rate)


def mean_of_channels(samples: Float32) -> Float32:
    """(channels, n) to (n,), rounded exactly as `numpy.mean` rounds interleaved channels."""
    if len(samples) == 1:
        return samples.reshape(-1)
    if len(samples) >= _PAIRWISE_CHANNELS:
        return np.asarray(samples.mean(axis=0))
    total: Float32 = reduce(np.add, samples)
    total /= len(samples)
    return total


def gather(blocks: Iterator[Audio], max_seconds: float) -> Audio | None:
    """Join blocks within the limits of time and memory. Channels that do not fit are averaged."""
    store = bytearray()  # grows in place, where joining a list of arrays would double the memory
    channels = length = rate = 0
    for block in blocks:
        channels, rate = channels or len(block.samples), block.rate
        length += block.samples.shape[1]
        if length > (max_seconds + OVERRUN_SECONDS) * rate:
            raise too_long(max_seconds)
        if length > MAX_SAMPLES:
            raise AudioError(
                ErrorCode.TOO_LONG,
                f"is too long for its sample rate of {rate:,} Hz. Trim it, or save it at a lower rate.",
            )
        if channels > 1 and length * channels > MAX_UNMIXED_SAMPLES:
            store = bytearray(mean_of_channels(_unpack(store, channels)).data)
            channels = 1
        kept = mean_of_channels(block.samples) if channels == 1 else block.samples.T
        store += kept.data
    return Audio(_unpack(store, channels), rate) if length else None


def _unpack(store: bytearray, channels: int) -> Float32:
    return np.frombuffer(store, np.float32).reshape(-1, channels).T


def require_sound(audio: Audio | None) -> Audio:
    if audio is None:
        raise AudioError(ErrorCode.NO_SPEECH, "holds a header but no sound. Record it again.")
    return audio


def check_rate(rate: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise unreadable(f"has a sample rate of {rate:,} Hz, which cannot be analysed")


def unreadable(cause: str) -> AudioError:
    return AudioError(ErrorCode.UNREADABLE_AUDIO, f"{cause}. Save it again as WAV, MP3 or M4A.")


def too_long(max_seconds: float) -> AudioError:
    return AudioError(
        ErrorCode.TOO_LONG, f"is longer than the limit of {max_seconds:g} s. Trim it or split it."
    )
