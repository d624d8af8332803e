"""From the bytes of any ordinary audio or video file to samples, or to the reason why not."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from typing import BinaryIO

import av
import numpy as np
import soxr
from av.audio.stream import AudioStream
from numpy.typing import ArrayLike

from intona.arrays import Float32
from intona.audio.containers import (
    DeclaredDuration,
    Media,
    is_decodable,
    open_media,
    sound_tracks,
)
from intona.audio.wav import SAMPLE_BYTES, PlainWav, joined_wavs, plain_wav
from intona.errors import AudioError, ErrorCode

MIN_SECONDS = 0.1
MIN_RATE = 4_000
MAX_RATE = 768_000
MAX_SAMPLES = 2**26  # 256 MB, which is five minutes of one channel at 192 kHz
MAX_UNMIXED_SAMPLES = 2**25  # of all channels together, which is five minutes of stereo at 48 kHz

_BLOCK_SAMPLES, _PLAIN_BLOCK_SAMPLES = 2**15, 2**19
_MOST_JOINED_FILES, _MOST_TRACKS = 5_000, 6
_FAR_LIVELIER, _MOMENT_SECONDS = 20, 0.1  # times, in amplitude over moments of that length
_MAX_OVERSHOOT_SECONDS = 0.6  # of a stopwatch that ran before the microphone did
_OVERRUN_SECONDS = 0.25  # encoders pad a recording that was stopped exactly at the limit
# Sound may be missing for the longer of these, but never for more than a third of the declared length.
_SLACK_SECONDS, _SLACK_SHARE, _MOST_MISSING_SHARE = 0.1, 0.01, 1 / 3
_LARGEST_SAMPLE = 2**32  # some programs write floats on the scale of 32-bit integers
_PAIRWISE_CHANNELS = 8  # from here on NumPy adds in pairs; below, adding whole rows is the same and faster
# By FFmpeg's name for a sample format: its NumPy type, the value of silence, and full scale.
_SAMPLE_FORMATS = {
    "u8": ("u1", 128, 2**7),
    "s16": ("i2", 0, 2**15),
    "s32": ("i4", 0, 2**31),
    "s64": ("i8", 0, 2**63),
    "flt": ("f4", 0, 1),
    "dbl": ("f8", 0, 1),
}


@dataclass(frozen=True)
class Audio:
    """A file's sound as it was recorded."""

    samples: Float32  # (channels, n), full scale at 1
    rate: int

    @property
    def duration(self) -> float:
        return float(self.samples.shape[1] / self.rate)


@dataclass
class _PacketStatistics:
    """What the packets showed besides their sound."""

    good_packets: int = 0
    damaged_packets: int = 0
    picture_end: float = 0.0  # seconds


def decode(data: BinaryIO, *, max_seconds: float) -> Audio:
    """Read the sound of a seekable file, whatever its name. Raises `AudioError` if it cannot be analysed."""
    data.seek(0)
    if not data.read(1):
        raise AudioError(ErrorCode.UNREADABLE_AUDIO, "is an empty file (0 bytes). Upload it again.")
    try:
        audio = _read_parts(data, max_seconds)
    except av.FFmpegError as error:
        raise _unopened(data) from error
    _check_samples(audio)
    return audio


def from_samples(samples: ArrayLike, rate: int, *, max_seconds: float) -> Audio:
    """Samples in memory, under the checks that a file gets. The longer of two axes is time."""
    given = np.asarray(samples)
    if given.ndim not in (1, 2) or given.dtype.kind not in "fi":
        raise AudioError(
            ErrorCode.UNREADABLE_AUDIO, "must be an array of real numbers, with one or two axes."
        )
    _check_rate(rate)
    if given.size == 0:
        raise AudioError(ErrorCode.NO_SPEECH, "holds no samples.")
    frames = given.reshape(-1, 1) if given.ndim == 1 else given.T if len(given) < given.shape[1] else given
    if len(frames) > (max_seconds + _OVERRUN_SECONDS) * rate:
        raise _too_long(max_seconds)
    values = np.array(frames, np.float32, order="C")
    if given.dtype.kind == "i":
        values *= 1 / -float(np.iinfo(given.dtype).min)
    audio = Audio(values.T, int(rate))
    _check_samples(audio)
    return audio


def mean_of_channels(samples: Float32) -> Float32:
    """(channels, n) to (n,), rounded exactly as `numpy.mean` rounds interleaved channels."""
    if len(samples) == 1:
        return samples.reshape(-1)
    if len(samples) >= _PAIRWISE_CHANNELS:
        return np.asarray(samples.mean(axis=0))
    total: Float32 = reduce(np.add, samples)
    total /= len(samples)
    return total


def _read_parts(data: BinaryIO, max_seconds: float) -> Audio:
    parts = joined_wavs(data)
    if (first := next(parts)) is data:
        return _read_sounding_track(data, max_seconds)

    def blocks() -> Iterator[Audio]:
        form = None
        for count, part in enumerate(chain([first], parts)):
            if count == _MOST_JOINED_FILES:
                raise _unreadable(f"is more than {_MOST_JOINED_FILES:,} WAV files joined end to end")
            try:
                audio, _ = _read_track(part, 0, max_seconds)
            except AudioError as error:
                if error.code != ErrorCode.NO_SPEECH:  # a recorder's last piece may be only a header
                    raise
                continue
            form = form or (len(audio.samples), audio.rate)
            yield _in_form(audio, *form)

    return _require_sound(_gather(blocks(), max_seconds))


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
    """The sound of one track, counted in a player's order, and how many tracks there are."""
    if plain := plain_wav(data):
        return _require_sound(_gather(_plain_blocks(data, plain), max_seconds)), 1
    media = open_media(data)
    with media.container as container:
        if not (tracks := sound_tracks(container)):
            raise AudioError(
                ErrorCode.NO_AUDIO_TRACK, "has no sound track. Record it again with the microphone on."
            )
        return _read_whole(media, tracks[number], max_seconds), len(tracks)


def _plain_blocks(data: BinaryIO, wav: PlainWav) -> Iterator[Audio]:
    _check_rate(wav.rate)
    kind, _, full_scale = _SAMPLE_FORMATS["s16"]
    data.seek(wav.start)
    while piece := data.read(_PLAIN_BLOCK_SAMPLES * SAMPLE_BYTES):
        values = np.frombuffer(piece, f"<{kind}").astype(np.float32)
        values *= 1 / full_scale
        yield Audio(values.reshape(-1, wav.channels).T, wav.rate)


def _read_whole(media: Media, track: AudioStream, max_seconds: float) -> Audio:
    if not is_decodable(track):
        raise _unreadable("uses an audio codec that cannot be read")
    if media.declared.seconds > max_seconds + _OVERRUN_SECONDS:
        raise _too_long(max_seconds)

    packets = _PacketStatistics()
    audio = _gather(_blocks(_frames(media, track, packets)), max_seconds)
    _check_complete(audio.duration if audio else 0.0, media.declared, packets)
    return _require_sound(audio)


def _require_sound(audio: Audio | None) -> Audio:
    if audio is None:
        raise AudioError(ErrorCode.NO_SPEECH, "holds a header but no sound. Record it again.")
    return audio


def _check_complete(decoded: float, declared: DeclaredDuration, packets: _PacketStatistics) -> None:
    if packets.damaged_packets and not decoded:
        raise _unreadable("is damaged or copy-protected: none of its sound can be decoded")
    if declared.share_present < 1 and not decoded:
        raise _truncated("it ends after its header")
    expected = decoded / declared.share_present if declared.share_present < 1 else declared.seconds
    packet = decoded / max(packets.good_packets, 1)
    slack = max(_SLACK_SECONDS, _SLACK_SHARE * expected) + packet
    overshoot = _MAX_OVERSHOOT_SECONDS if declared.is_rough else 0.0
    if expected - max(decoded, packets.picture_end) > min(slack + overshoot, expected * _MOST_MISSING_SHARE):
        raise _truncated(f"it should last {expected:.1f} s but holds {decoded:.1f} s")
    if (damaged := packets.damaged_packets * packet) > slack:
        raise _unreadable(f"is damaged: {damaged:.1f} s of its sound cannot be decoded")


def _frames(media: Media, track: AudioStream, packets: _PacketStatistics) -> Iterator[av.AudioFrame]:
    """Every frame that decodes. Ordinary files end in a damaged packet, so damage is only counted."""
    container, decoder = media.container, track.codec_context
    decoder.thread_count = 1
    # Outside MP4 one duration covers all tracks, and the sound may end before the picture does.
    pictures = () if "mp4" in container.format.name else container.streams.video
    # A file that breaks off raises one of these, and the caller judges whether too much is missing.
    with suppress(av.InvalidDataError, av.error.OSError):
        for packet in container.demux(track, *pictures):
            if not packet.size:
                continue
            if packet.stream_index != track.index:
                end = ((packet.pts or 0) + (packet.duration or 0)) * packet.time_base
                packets.picture_end = max(packets.picture_end, float(end))
                continue
            try:
                yield from decoder.decode(packet)
                packets.good_packets += 1
            except av.FFmpegError:
                packets.damaged_packets += 1
    with suppress(av.FFmpegError):
        yield from decoder.decode(None)


def _blocks(frames: Iterator[av.AudioFrame]) -> Iterator[Audio]:
    """Join the codec's short frames, since converting each alone would cost more than decoding it."""
    queue = av.AudioFifo()
    resampler = None
    for frame in frames:
        frame.pts = None
        try:
            queue.write(frame)
        except ValueError:
            # Files joined end to end change rate or channels midway. All parts take the form of the first.
            form = (frame.format.name, frame.layout.name, frame.rate)
            if resampler is None or resampler[0] != form:
                resampler = form, av.AudioResampler(queue.format, queue.layout, queue.sample_rate)
            for converted in resampler[1].resample(frame):
                converted.pts, converted.time_base = None, frame.time_base
                queue.write(converted)
        if queue.samples >= _BLOCK_SAMPLES and (block := queue.read()):
            yield _as_floats(block)
    if queue.samples and (block := queue.read()):
        yield _as_floats(block)


def _as_floats(frame: av.AudioFrame) -> Audio:
    """The frame's samples, scaled as libsndfile scales them, and interleaved in memory."""
    _check_rate(frame.rate)
    kind, silence, full_scale = _SAMPLE_FORMATS[frame.format.packed.name]
    channels = frame.layout.nb_channels
    values = np.empty((frame.samples, channels), np.float32)
    targets = values.T if frame.format.is_planar else values.reshape(1, -1)
    with np.errstate(over="ignore", invalid="ignore"):  # such samples are refused by name later
        for target, plane in zip(targets, frame.planes, strict=True):
            target[:] = np.frombuffer(memoryview(plane), kind, count=len(target))
    if silence:
        values -= silence
    if full_scale != 1:
        values *= 1 / full_scale
    return Audio(values.T, frame.rate)


def _gather(blocks: Iterator[Audio], max_seconds: float) -> Audio | None:
    """Join blocks within the limits of time and memory. Channels that do not fit are averaged."""
    store = bytearray()  # grows in place, where joining a list of arrays would double the memory
    channels = length = rate = 0
    for block in blocks:
        channels, rate = channels or len(block.samples), block.rate
        length += block.samples.shape[1]
        if length > (max_seconds + _OVERRUN_SECONDS) * rate:
            raise _too_long(max_seconds)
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


def _check_rate(rate: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise _unreadable(f"has a sample rate of {rate:,} Hz, which cannot be analysed")


def _check_samples(audio: Audio) -> None:
    if audio.duration < MIN_SECONDS:
        raise AudioError(
            ErrorCode.NO_SPEECH,
            f"lasts only {audio.duration * 1000:.0f} ms, too short to hold speech. Record it again.",
        )
    ranges = [(float(channel.min()), float(channel.max())) for channel in audio.samples]
    if not all(-_LARGEST_SAMPLE <= low <= high <= _LARGEST_SAMPLE for low, high in ranges):
        raise _unreadable("holds samples that are not valid numbers (NaN or infinite)")
    if all(low == high for low, high in ranges):
        raise AudioError(ErrorCode.NO_SPEECH, "is silent. Check the microphone and record it again.")


def _unopened(data: BinaryIO) -> AudioError:
    data.seek(4)
    if data.read(4) == b"ftyp":  # MP4 usually keeps its index last, so a partial upload does not even open
        return _truncated("the index of its MP4 container is missing or damaged")
    return _unreadable("is not an audio or video file that can be read")


def _unreadable(cause: str) -> AudioError:
    return AudioError(ErrorCode.UNREADABLE_AUDIO, f"{cause}. Save it again as WAV, MP3 or M4A.")


def _truncated(sign: str) -> AudioError:
    return AudioError(ErrorCode.TRUNCATED_AUDIO, f"is incomplete: {sign}. Upload it again.")


def _too_long(max_seconds: float) -> AudioError:
    return AudioError(
        ErrorCode.TOO_LONG, f"is longer than the limit of {max_seconds:g} s. Trim it or split it."
    )
