"""One sound track of a media file, decoded by FFmpeg and checked against what the file declares."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO

import av
import numpy as np
from av.audio.stream import AudioStream

from intona.audio.containers import DeclaredDuration, Media, is_decodable, open_media, sound_tracks
from intona.audio.samples import (
    OVERRUN_SECONDS,
    Audio,
    check_rate,
    gather,
    require_sound,
    too_long,
    unreadable,
)
from intona.errors import AudioError, ErrorCode

_BLOCK_SAMPLES = 2**15
_MAX_OVERSHOOT_SECONDS = 0.6  # of a stopwatch that ran before the microphone did
# Sound may be missing for the longer of these, but never for more than a third of the declared length.
_SLACK_SECONDS, _SLACK_SHARE, _MOST_MISSING_SHARE = 0.1, 0.01, 1 / 3
# By FFmpeg's name for a sample format: its NumPy type, the value of silence, and full scale.
_SAMPLE_FORMATS = {
    "u8": ("u1", 128, 2**7),
    "s16": ("i2", 0, 2**15),
    "s32": ("i4", 0, 2**31),
    "s64": ("i8", 0, 2**63),
    "flt": ("f4", 0, 1),
    "dbl": ("f8", 0, 1),
}


@dataclass
class _PacketStatistics:
    """What the packets showed besides their sound."""

    good_packets: int = 0
    damaged_packets: int = 0
    picture_end: float = 0.0  # seconds


def read_track(data: BinaryIO, number: int, max_seconds: float) -> tuple[Audio, int]:
    """The sound of one track, counted in a player's order, and how many tracks there are."""
    try:
        media = open_media(data)
        with media.container as container:
            if not (tracks := sound_tracks(container)):
                raise AudioError(
                    ErrorCode.NO_AUDIO_TRACK, "has no sound track. Record it again with the microphone on."
                )
            return _read_whole(media, tracks[number], max_seconds), len(tracks)
    except av.FFmpegError as error:
        raise _unopened(data) from error


def _read_whole(media: Media, track: AudioStream, max_seconds: float) -> Audio:
    if not is_decodable(track):
        raise unreadable("uses an audio codec that cannot be read")
    if media.declared.seconds > max_seconds + OVERRUN_SECONDS:
        raise too_long(max_seconds)

    packets = _PacketStatistics()
    audio = gather(_blocks(_frames(media, track, packets)), max_seconds)
    _check_complete(audio.duration if audio else 0.0, media.declared, packets)
    return require_sound(audio)


def _check_complete(decoded: float, declared: DeclaredDuration, packets: _PacketStatistics) -> None:
    if packets.damaged_packets and not decoded:
        raise unreadable("is damaged or copy-protected: none of its sound can be decoded")
    if declared.share_present < 1 and not decoded:
        raise _truncated("it ends after its header")
    expected = decoded / declared.share_present if declared.share_present < 1 else declared.seconds
    packet = decoded / max(packets.good_packets, 1)
    slack = max(_SLACK_SECONDS, _SLACK_SHARE * expected) + packet
    overshoot = _MAX_OVERSHOOT_SECONDS if declared.is_rough else 0.0
    if expected - max(decoded, packets.picture_end) > min(slack + overshoot, expected * _MOST_MISSING_SHARE):
        raise _truncated(f"it should last {expected:.1f} s but holds {decoded:.1f} s")
    if (damaged := packets.damaged_packets * packet) > slack:
        raise unreadable(f"is damaged: {damaged:.1f} s of its sound cannot be decoded")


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
    check_rate(frame.rate)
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


def _unopened(data: BinaryIO) -> AudioError:
    data.seek(4)
    if data.read(4) == b"ftyp":  # MP4 usually keeps its index last, so a partial upload does not even open
        return _truncated("the index of its MP4 container is missing or damaged")
    return unreadable("is not an audio or video file that can be read")


def _truncated(sign: str) -> AudioError:
    return AudioError(ErrorCode.TRUNCATED_AUDIO, f"is incomplete: {sign}. Upload it again.")
