"""The layout of WAV files: their chunks, files joined end to end, and the plainest kind of all."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import BinaryIO

import numpy as np

_RIFF_HEADER_BYTES, CHUNK_HEADER_BYTES = 12, 8
_MAX_CHUNKS_BEFORE_DATA = 64
SAMPLE_TYPE, SAMPLE_BYTES, FULL_SCALE = "<i2", 2, 2**15  # of a plain file
# 16-bit PCM, with its channels (one or two) and its rate.
_PLAIN_HEAD = re.compile(rb"RIFF....WAVEfmt ....\x01\0([\x01\x02])\0(....).{6}\x10\0", re.DOTALL)
_PLAIN_HEAD_BYTES = 36
_SEARCHED_BYTES, _SPDIF_SYNC = 2**16, b"\x72\xf8\x1f\x4e"  # marks a surround stream in the guise of samples
_SPDIF_SYNC_END = int.from_bytes(_SPDIF_SYNC[-SAMPLE_BYTES:], "little")


@dataclass(frozen=True)
class PlainWav:
    """16-bit samples that run from `start` to the end of the file, exactly as its header says."""

    channels: int
    rate: int
    start: int


def plain_wav(data: BinaryIO) -> PlainWav | None:
    """Most recordings are such files, and FFmpeg takes longer to open one than we take to read it."""
    size = data.seek(0, os.SEEK_END)
    data.seek(0)
    if not (head := _PLAIN_HEAD.match(data.read(_PLAIN_HEAD_BYTES))):
        return None
    channels, rate = (int.from_bytes(field, "little") for field in head.groups())
    start, length = wav_data_chunk(data)
    if not length or start + length != size or length % (channels * SAMPLE_BYTES):
        return None
    data.seek(start)
    return None if _is_surround_stream(data.read(_SEARCHED_BYTES)) else PlainWav(channels, rate, start)


def _is_surround_stream(samples: bytes) -> bool:
    """NumPy rules most files out ten times as fast as the search does."""
    return _SPDIF_SYNC_END in np.frombuffer(samples, SAMPLE_TYPE) and _SPDIF_SYNC in samples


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
    if not is_wav(head := data.read(_RIFF_HEADER_BYTES)):
        return None
    end = start + CHUNK_HEADER_BYTES + riff_size(head)
    for position in end, end + 1:  # an odd size may leave out the padding
        data.seek(position)
        if is_wav(data.read(_RIFF_HEADER_BYTES)):
            return position
    return None


def is_wav(head: bytes) -> bool:
    return head[:4] == b"RIFF" and head[8:12] == b"WAVE"


def wav_data_chunk(data: BinaryIO) -> tuple[int, int]:
    """Where the sound starts and how many bytes the header gives it, which FFmpeg does not pass on."""
    position = _RIFF_HEADER_BYTES
    for _ in range(_MAX_CHUNKS_BEFORE_DATA):
        name, length = chunk_at(data, position)
        if name == b"data":
            return position + CHUNK_HEADER_BYTES, length
        position += CHUNK_HEADER_BYTES + length + length % 2
    return 0, 0


def chunk_at(data: BinaryIO, position: int) -> tuple[bytes, int]:
    data.seek(position)
    return data.read(4), int.from_bytes(data.read(4), "little")


def riff_size(head: bytes) -> int:
    return int.from_bytes(head[4:8], "little")
