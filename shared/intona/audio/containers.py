"""Opening an upload with FFmpeg: by its content alone, and without reaching anything outside it.

Also finds what the file declares about its length. FFmpeg reports a duration for almost any file and
does not say whether the header gave it or the file's size did. Only the first can show that sound is missing.
"""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from typing import Any, BinaryIO

import av
from av.audio.stream import AudioStream
from av.container import InputContainer

from intona.audio.wav import CHUNK_HEADER_BYTES, chunk_at, is_wav, riff_size, wav_data_chunk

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
# Before version 19, which needs Python 3.12, PyAV by default refuses a file whose tags are not UTF-8.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
# WAV's NMS ADPCM and G.721, which FFmpeg takes for other codecs and decodes to loud noise.
_MISREAD_TAGS = ("\x38\0\0\0", "\x40\0\0\0")

# A program that streams a RIFF file cannot know its size, and writes zero or a number near 2 or 4 GB.
_PLACEHOLDER_BYTES = 0x7F00_0000
_MAX_PADDING_BYTES = 4096
_HEAD_BYTES = 128  # hold every field that is read from the start of a file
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


def open_media(data: BinaryIO) -> Media:
    """Open a seekable file for demuxing. Raises `av.FFmpegError` if it is not one of `FORMATS`."""
    size = data.seek(0, os.SEEK_END)
    data.seek(0)
    head = data.read(_HEAD_BYTES)
    if is_wav(head):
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
    start, length = wav_data_chunk(data)
    end = start + length + length % 2
    name, tag_length = chunk_at(data, end)
    tag_follows = name[:3] in (b"ID3", b"TAG", b"APE") or (name.strip().isalnum() and tag_length < size - end)
    # A recorder that was interrupted leaves the header as it last updated it, with more sound behind.
    is_stale = riff_size(head) + CHUNK_HEADER_BYTES <= end < size - _MAX_PADDING_BYTES and not tag_follows
    is_streamed = not 0 < length < _PLACEHOLDER_BYTES
    container = _open(
        _ContentReader(data, shows_size=False), "wav", ignore_length=str(int(is_stale)), **_WAV_OPTIONS
    )
    share_present = 1.0 if is_streamed else min((size - start) / length, 1.0)
    return Media(container, DeclaredDuration(share_present=share_present))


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
        case "avi" if riff_size(head) >= _PLACEHOLDER_BYTES:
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
