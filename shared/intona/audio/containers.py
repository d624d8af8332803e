"""Opening an upload with FFmpeg: by its content alone, and without reaching anything outside it.

Also finds what the file declares about its length. FFmpeg reports a duration for almost any file and
does not say whether the header gave it or the file's size did. Only the first can show that sound is missing.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import Any, BinaryIO

import av
from av.audio.stream import AudioStream
from av.container import InputContainer

# Formats that hold their own media. Playlists, concat scripts and image sequences name other files.
FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,nistsphere,ogg,w64,wav,wv"
)

_OPTIONS = {
    "format_whitelist": FORMATS,
    "protocol_whitelist": "none",
    # Left to itself FFmpeg decodes a little of every track on opening, pictures of any size included.
    "codec_whitelist": "none",
}
# FFmpeg searches 16-bit WAV data for a disguised surround stream, which takes longer than the decoding.
_WAV_OPTIONS = {"max_probe_packets": "1", "probesize": "32", "analyzeduration": "1"}
# It still searches the start. So of a plain WAV it sees little but the header, and the packets are cut here.
_SHOWN_BYTES, _SEARCHED_BYTES, _SPDIF_SYNC = 512, 2**16, b"\x72\xf8\x1f\x4e"
_PLAIN_FORMAT = re.compile(rb"fmt ....\x01\0[\x01\x02]\0.{10}\x10\0", re.DOTALL)  # 16 bits, mono or stereo
_CHANNELS_BYTE, _SAMPLE_BYTES, _PLAIN_PACKET_BYTES = 22, 2, 2**16
# Before version 19, which needs Python 3.12, PyAV by default refuses a file whose tags are not UTF-8.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
# WAV's NMS ADPCM and G.721, which FFmpeg takes for other codecs and decodes to loud noise.
_MISREAD_TAGS = ("\x38\0\0\0", "\x40\0\0\0")

# A program that streams a RIFF file cannot know its size, and writes zero or a number near 2 or 4 GB.
_PLACEHOLDER_BYTES = 0x7F00_0000
_MAX_CHUNKS_BEFORE_DATA = 64
_MAX_PADDING_BYTES = 4096
_HEAD_BYTES = 128  # hold every field that is read from the start of a file
_RIFF_HEADER_BYTES, _CHUNK_HEADER_BYTES = 12, 8
_W64_SIZE_FIELD = slice(16, 24)
_ID3_HEADER_BYTES, _ID3_SIZE_FIELD, _ID3_DIGIT_SHIFTS = 10, slice(6, 10), (21, 14, 7, 0)  # 7 bits a digit
_MPEG1_LOWEST_RATE, _MPEG1_FRAME_SAMPLES, _MPEG2_FRAME_SAMPLES = 32_000, 1152, 576
_XING_COUNT = re.compile(rb"(?:Xing|Info)\0\0\0[\x01\x03\x05\x07\x09\x0b\x0d\x0f](....)", re.DOTALL)
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67\x01"  # its id, and the mark of a size in seven bytes
_MATROSKA_SIZE_BYTES, _MATROSKA_UNKNOWN_SIZE = 7, 2**56 - 1


@dataclass(frozen=True)
class DeclaredDuration:
    """What a file's header says of its length. A streamed file declares nothing."""

    seconds: float = 0.0
    is_rough: bool = False  # the seconds may come from a stopwatch, and overshoot in a whole file
    share_present: float = 1.0  # of the sound, where the header counts bytes and not seconds


@dataclass(frozen=True)
class Media:
    container: InputContainer
    declared: DeclaredDuration
    plain_packets: Iterator[av.Packet[Any]] | None = None  # to be decoded in place of the container's


def open_media(data: BinaryIO) -> Media:
    """Open a seekable file for demuxing. Raises `av.FFmpegError` if it is not one of `FORMATS`."""
    size = data.seek(0, os.SEEK_END)
    data.seek(0)
    head = data.read(_HEAD_BYTES)
    if _is_wav(head):
        return _open_wav(data, head, size)

    container = _open(_ContentReader(data, shows_size=False))
    kind = container.format.name.split(",")[0]
    if kind in ("mp3", "ogg"):  # FFmpeg reads their length only when it knows the size
        container.close()
        container = _open(_ContentReader(data, shows_size=True), kind)
    return Media(container, _declared_duration(container, kind, data, head, size))


def sound_tracks(container: InputContainer) -> list[AudioStream]:
    """In the order that a player would choose them: those that can be decoded, and first the default."""
    return sorted(
        container.streams.audio,
        key=lambda track: (not is_decodable(track), av.stream.Disposition.default not in track.disposition),
    )


def joined_wavs(data: BinaryIO) -> Iterator[BinaryIO]:
    """Each of the WAV files that were joined end to end. Any other file is its own only part."""
    start = 0
    while (end := _next_wav(data, start)) is not None:
        yield _section(data, start, end - start)
        start = end
    yield _section(data, start, -1) if start else data


def _section(data: BinaryIO, start: int, length: int) -> BinaryIO:
    data.seek(start)
    return BytesIO(data.read(length))


def _next_wav(data: BinaryIO, start: int) -> int | None:
    """Where another WAV follows the one at `start`."""
    data.seek(start)
    if not _is_wav(head := data.read(_RIFF_HEADER_BYTES)):
        return None
    end = start + _CHUNK_HEADER_BYTES + _riff_size(head)
    for position in end, end + 1:  # an odd size may leave out the padding
        data.seek(position)
        if _is_wav(data.read(_RIFF_HEADER_BYTES)):
            return position
    return None


def _is_wav(head: bytes) -> bool:
    return head[:4] == b"RIFF" and head[8:12] == b"WAVE"


def is_decodable(track: AudioStream) -> bool:
    return track.codec_context is not None and track.codec_context.codec_tag not in _MISREAD_TAGS


class _ContentReader:
    """A file without its name, so that FFmpeg judges the format by content.

    Without the size as well, FFmpeg can neither estimate a duration from the bit rate nor shorten one to
    fit a file that was cut, so any duration that it reports is the header's own.
    """

    def __init__(self, file: BinaryIO, *, shows_size: bool) -> None:
        file.seek(0)
        self.read = file.read
        self.tell = file.tell
        self._seek = file.seek
        self._shows_size = shows_size

    def seek(self, offset: int, whence: int) -> int:
        if whence == os.SEEK_END and not self._shows_size:
            return -1
        try:
            return self._seek(offset, whence)
        except (OSError, OverflowError, ValueError):  # a damaged header can point anywhere
            return -1


def _open(file: _ContentReader, kind: str | None = None, **options: str) -> InputContainer:
    container: InputContainer = av.open(
        file, "r", format=kind, container_options=_OPTIONS | options, **_ANY_TAGS
    )
    return container


def _open_wav(data: BinaryIO, head: bytes, size: int) -> Media:
    start, length = _wav_data_chunk(data)
    end = start + length + length % 2
    name, tag_length = _chunk_at(data, end)
    tag_follows = name[:3] in (b"ID3", b"TAG", b"APE") or (name.strip().isalnum() and tag_length < size - end)
    # A recorder that was interrupted leaves the header as it last updated it, with more sound behind.
    is_stale = _riff_size(head) + _CHUNK_HEADER_BYTES <= end < size - _MAX_PADDING_BYTES and not tag_follows
    is_streamed = not 0 < length < _PLACEHOLDER_BYTES
    if not is_streamed and start + length == size and _is_plain(data, head, start, length):
        header = _ContentReader(_section(data, 0, start + _SHOWN_BYTES), shows_size=False)
        container = _open(header, "wav", **_WAV_OPTIONS)
        if _holds_pcm(container):
            return Media(container, DeclaredDuration(), _packets_from(data, start))
        container.close()
    container = _open(
        _ContentReader(data, shows_size=False), "wav", ignore_length=str(int(is_stale)), **_WAV_OPTIONS
    )
    share_present = 1.0 if is_streamed else min((size - start) / length, 1.0)
    return Media(container, DeclaredDuration(share_present=share_present))


def _is_plain(data: BinaryIO, head: bytes, start: int, length: int) -> bool:
    """Whether the sound is whole frames of 16-bit samples, and no surround stream in their guise."""
    if not _PLAIN_FORMAT.match(head, _RIFF_HEADER_BYTES) or length % (head[_CHANNELS_BYTE] * _SAMPLE_BYTES):
        return False
    data.seek(start)
    return _SPDIF_SYNC not in data.read(_SEARCHED_BYTES)


def _holds_pcm(container: InputContainer) -> bool:
    return any(
        is_decodable(each) and each.codec_context.name == "pcm_s16le" for each in container.streams.audio
    )


def _packets_from(data: BinaryIO, start: int) -> Iterator[av.Packet[Any]]:
    """The rest of the file. FFmpeg's own packets are so short that passing them on outweighs decoding."""
    data.seek(start)
    while piece := data.read(_PLAIN_PACKET_BYTES):
        yield av.Packet(piece)


def _wav_data_chunk(data: BinaryIO) -> tuple[int, int]:
    """Where the sound starts and how many bytes the header gives it, which FFmpeg does not pass on."""
    position = _RIFF_HEADER_BYTES
    for _ in range(_MAX_CHUNKS_BEFORE_DATA):
        name, length = _chunk_at(data, position)
        if name == b"data":
            return position + _CHUNK_HEADER_BYTES, length
        position += _CHUNK_HEADER_BYTES + length + length % 2
    return 0, 0


def _chunk_at(data: BinaryIO, position: int) -> tuple[bytes, int]:
    data.seek(position)
    return data.read(4), int.from_bytes(data.read(4), "little")


def _riff_size(head: bytes) -> int:
    return int.from_bytes(head[4:8], "little")


def _declared_duration(
    container: InputContainer, kind: str, data: BinaryIO, head: bytes, size: int
) -> DeclaredDuration:
    seconds = _reported_seconds(container)
    match kind:
        case "mp3":
            # FFmpeg's figure allows for the encoder's padding, but without a count it is an estimate.
            return DeclaredDuration(
                min(seconds, _counted_mp3_seconds(data, head, container.streams.audio[0]))
            )
        case "matroska":
            # Browsers write no duration, and web pages add one afterwards from their own clock.
            segment_size = int.from_bytes(head.partition(_MATROSKA_SEGMENT)[2][:_MATROSKA_SIZE_BYTES])
            return DeclaredDuration(seconds, is_rough=not size < segment_size < _MATROSKA_UNKNOWN_SIZE)
        case "ogg":
            return DeclaredDuration(seconds, is_rough=True)  # the last timestamp, which counts any dropouts
        case "w64":
            return DeclaredDuration(
                share_present=size / max(int.from_bytes(head[_W64_SIZE_FIELD], "little"), size)
            )
        case "avi" if _riff_size(head) >= _PLACEHOLDER_BYTES:
            return DeclaredDuration()
    return DeclaredDuration(seconds)


def _reported_seconds(container: InputContainer) -> float:
    track = next(iter(sound_tracks(container)), None)
    if track is None or track.time_base is None:
        return 0.0
    if track.duration:
        return float(track.duration * track.time_base)
    if container.format.name == "caf":
        return float(track.frames * track.time_base)
    if container.duration:
        return container.duration / av.time_base - float((track.start_time or 0) * track.time_base)
    return 0.0


def _counted_mp3_seconds(data: BinaryIO, head: bytes, track: AudioStream) -> float:
    """The length by the count of frames in a Xing header, which follows any ID3 tag. 0 without one."""
    start = 0
    if head.startswith(b"ID3"):
        digits = zip(head[_ID3_SIZE_FIELD], _ID3_DIGIT_SHIFTS, strict=False)
        start = _ID3_HEADER_BYTES + sum(digit << shift for digit, shift in digits)
    resume = data.tell()
    data.seek(start)
    count = _XING_COUNT.search(data.read(_MAX_PADDING_BYTES))
    data.seek(resume)
    rate = track.codec_context.sample_rate
    if not count or not rate:
        return 0.0
    frame_samples = _MPEG1_FRAME_SAMPLES if rate >= _MPEG1_LOWEST_RATE else _MPEG2_FRAME_SAMPLES
    return int.from_bytes(count[1]) * frame_samples / rate
