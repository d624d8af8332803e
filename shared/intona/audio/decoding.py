"""From the bytes of any ordinary audio or video file to samples, or to the reason why not."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import BinaryIO

import numpy as np
import soxr
from numpy.typing import ArrayLike

from intona.audio.samples import (
    MIN_SECONDS,
    OVERRUN_SECONDS,
    Audio,
    check_rate,
    gather,
    mean_of_channels,
    require_sound,
    too_long,
    unreadable,
)
from intona.audio.wav import FULL_SCALE, SAMPLE_BYTES, SAMPLE_TYPE, PlainWav, joined_wavs, plain_wav
from intona.errors import AudioError, ErrorCode

_PLAIN_BLOCK_SAMPLES = 2**19
_MOST_JOINED_FILES, _MOST_TRACKS = 5_000, 6
_FAR_LIVELIER, _MOMENT_SECONDS = 20, 0.1  # times, in amplitude over moments of that length
_LARGEST_SAMPLE = 2**32  # some programs write floats on the scale of 32-bit integers


def decode(data: BinaryIO, *, max_seconds: float) -> Audio:
    """Read the sound of a seekable file, whatever its name. Raises `AudioError` if it cannot be analysed."""
    data.seek(0)
    if not data.read(1):
        raise AudioError(ErrorCode.UNREADABLE_AUDIO, "is an empty file (0 bytes). Upload it again.")
    audio = _read_parts(data, max_seconds)
    _check_samples(audio)
    return audio


def from_samples(samples: ArrayLike, rate: int, *, max_seconds: float) -> Audio:
    """Samples in memory, under the checks that a file gets. The longer of two axes is time."""
    given = np.asarray(samples)
    if given.ndim not in (1, 2) or given.dtype.kind not in "fi":
        raise AudioError(
            ErrorCode.UNREADABLE_AUDIO, "must be an array of real numbers, with one or two axes."
        )
    check_rate(rate)
    if given.size == 0:
        raise AudioError(ErrorCode.NO_SPEECH, "holds no samples.")
    frames = given.reshape(-1, 1) if given.ndim == 1 else given.T if len(given) < given.shape[1] else given
    if len(frames) > (max_seconds + OVERRUN_SECONDS) * rate:
        raise too_long(max_seconds)
    values = np.array(frames, np.float32, order="C")
    if given.dtype.kind == "i":
        values *= 1 / -float(np.iinfo(given.dtype).min)
    audio = Audio(values.T, int(rate))
    _check_samples(audio)
    return audio


def _read_parts(data: BinaryIO, max_seconds: float) -> Audio:
    parts = joined_wavs(data)
    if (first := next(parts)) is data:
        return _read_sounding_track(data, max_seconds)

    def blocks() -> Iterator[Audio]:
        form = None
        for count, part in enumerate(chain([first], parts)):
            if count == _MOST_JOINED_FILES:
                raise unreadable(f"is more than {_MOST_JOINED_FILES:,} WAV files joined end to end")
            try:
                audio, _ = _read_track(part, 0, max_seconds)
            except AudioError as error:
                if error.code != ErrorCode.NO_SPEECH:  # a recorder's last piece may be only a header
                    raise
                continue
            form = form or (len(audio.samples), audio.rate)
            yield _in_form(audio, *form)

    return require_sound(gather(blocks(), max_seconds))


def _in_form(audio: Audio, channels: int, rate: int) -> Audio:
    """With that many channels, interleaved in memory, at that rate."""
    frames = audio.samples.T
    if len(audio.samples) != channels:
        frames = np.repeat(mean_of_channels(audio.samples)[:, None], channels, axis=1)
    if audio.rate != rate:
        frames = soxr.resample(frames, audio.rate, rate)
    return Audio(np.ascontiguousarray(frames).T, rate)


def _read_sounding_track(data: BinaryIO, max_seconds: float) -> Audio:
    """The track that a player would choose, unless another is far livelier.

    A screen recorder keeps a track for the computer's own sound, which is often silent.
    """
    chosen, tracks = _read_track(data, 0, max_seconds)
    for number in range(1, min(tracks, _MOST_TRACKS)):
        with suppress(AudioError):
            other, _ = _read_track(data, number, max_seconds)
            if _liveliness(other) > _FAR_LIVELIER * _liveliness(chosen):
                chosen = other
    return chosen


def _liveliness(audio: Audio) -> float:
    """How much the amplitude varies from moment to moment. It is near 0 for silence, hiss and hum."""
    moment = round(_MOMENT_SECONDS * audio.rate)
    starts = range(0, max(audio.samples.shape[1] - moment, 1), moment)
    with np.errstate(all="ignore"):  # samples that are no numbers are refused by name later
        amplitudes = [audio.samples[:, start : start + moment].std(axis=1).max() for start in starts]
        return float(np.ptp(amplitudes))


def _read_track(data: BinaryIO, number: int, max_seconds: float) -> tuple[Audio, int]:
    if plain := plain_wav(data):
        return require_sound(gather(_plain_blocks(data, plain), max_seconds)), 1
    from intona.audio.tracks import read_track  # FFmpeg is slow to load

    return read_track(data, number, max_seconds)


def _plain_blocks(data: BinaryIO, wav: PlainWav) -> Iterator[Audio]:
    check_rate(wav.rate)
    data.seek(wav.start)
    while piece := data.read(_PLAIN_BLOCK_SAMPLES * SAMPLE_BYTES):
        values = np.frombuffer(piece, SAMPLE_TYPE).astype(np.float32)
        values *= 1 / FULL_SCALE
        yield Audio(values.reshape(-1, wav.channels).T, wav.rate)


def _check_samples(audio: Audio) -> None:
    if audio.duration < MIN_SECONDS:
        raise AudioError(
            ErrorCode.NO_SPEECH,
            f"lasts only {audio.duration * 1000:.0f} ms, too short to hold speech. Record it again.",
        )
    ranges = [(float(channel.min()), float(channel.max())) for channel in audio.samples]
    if not all(-_LARGEST_SAMPLE <= low <= high <= _LARGEST_SAMPLE for low, high in ranges):
        raise unreadable("holds samples that are not valid numbers (NaN or infinite)")
    if all(low == high for low, high in ranges):
        raise AudioError(ErrorCode.NO_SPEECH, "is silent. Check the microphone and record it again.")
