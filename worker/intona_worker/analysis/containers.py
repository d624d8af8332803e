"""Opening an upload with FFmpeg: by its content alone, and without reaching anything outside it."""

import os
import struct
from dataclasses import dataclass
from typing import BinaryIO

import av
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
_WAV_OPTIONS = _OPTIONS | {"max_probe_packets": "1", "probesize": "32", "analyzeduration": "1"}

# A program that streams a WAV cannot know its size, and writes zero or a number near 2 or 4 GB.
_PLACEHOLDER_BYTES = 0x7F00_0000
_MAX_CHUNKS_BEFORE_DATA = 64
_MAX_TRAILING_JUNK_BYTES = 4096


@dataclass(frozen=True)
class Media:
    container: InputContainer
    promised_seconds: float | None  # what the header says of the sound track, never an estimate


@dataclass(frozen=True)
class _WavHeader:
    seconds: float | None
    is_stale: bool  # the recorder went on writing sound after it last updated the header


class _Nameless:
    """A file that tells FFmpeg neither its name nor its size.

    With no name the format is judged by content. With no size FFmpeg cannot estimate a duration from the
    bit rate, nor fit one to a file that was cut short, so any duration it reports is the header's own.
    """

    def __init__(self, file: BinaryIO) -> None:
        self.read = file.read
        self.tell = file.tell
        self._seek = file.seek

    def seek(self, offset: int, whence: int) -> int:
        if whence == os.SEEK_END:
            return -1
        try:
            return self._seek(offset, whence)
        except (OSError, OverflowError, ValueError):  # a damaged header can point anywhere
            return -1


def open_media(data: BinaryIO) -> Media:
    """Open a seekable file for demuxing. Raises `av.FFmpegError` if it is not one of `FORMATS`."""
    wav = _read_wav_header(data)
    options = _WAV_OPTIONS | {"ignore_length": str(int(wav.is_stale))} if wav else _OPTIONS
    data.seek(0)
    container = av.open(
        _Nameless(data),
        "r",
        format="wav" if wav else None,
        container_options=options,
        metadata_errors="replace",
    )
    return Media(container, wav.seconds if wav else _promised_seconds(container))


def _promised_seconds(container: InputContainer) -> float | None:
    track = container.streams.best("audio")
    if track is None or track.time_base is None:
        return None
    if track.duration:
        return float(track.duration * track.time_base)
    if container.duration:
        return container.duration / av.time_base - float((track.start_time or 0) * track.time_base)
    return None


def _read_wav_header(data: BinaryIO) -> _WavHeader | None:
    """What a WAV file says of its own length, which FFmpeg does not pass on. None for any other file."""
    size = data.seek(0, os.SEEK_END)
    data.seek(0)
    riff = data.read(12)
    if riff[:4] != b"RIFF" or riff[8:] != b"WAVE":
        return None
    bytes_per_second = 0
    position = 12
    for _ in range(_MAX_CHUNKS_BEFORE_DATA):
        data.seek(position)
        name, length, byte_rate = struct.unpack("<4sI8xI", data.read(20).ljust(20, b"\0"))
        position += 8 + length + length % 2
        if name == b"fmt ":
            bytes_per_second = byte_rate
        elif name == b"data" and bytes_per_second and 0 < length < _PLACEHOLDER_BYTES:
            data.seek(position)
            tag = data.read(3)
            riff_end = 8 + int.from_bytes(riff[4:8], "little")
            sound_follows = size - position > _MAX_TRAILING_JUNK_BYTES and not tag.isalnum()
            return _WavHeader(length / bytes_per_second, is_stale=sound_follows and riff_end <= position)
        elif name == b"data":
            break
    return _WavHeader(None, is_stale=False)
