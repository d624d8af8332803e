"""Praat's files, in each form in which Praat saves them."""

import codecs
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from intona.arrays import Float64
from intona.errors import AudioError, ErrorCode
from intona.pitch_range import HIGHEST_HZ, LOWEST_HZ
from intona.tracking.contour import Contour

MAX_PITCH_TIER_BYTES = 2**24  # five minutes with a point every 5 ms, in the longest form and in UTF-16

_TEXT_FILE_TYPES = ("ooTextFile", "ooTextFile short")
_BINARY_FILE_TYPE = b"ooBinaryFile"
_BINARY_TIER_HEADER = struct.Struct(">ddi")  # start, end, and the count of points
_UNDEFINED = "--undefined--"
_TOKEN = re.compile(r'"(?P<string>(?:[^"]|"")*+)"|![^\r\n]*|(?P<word>\S+)')
_NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")


@dataclass(frozen=True)
class PitchTier:
    """Points of pitch, in order of time. A tier does not say where the voice is."""

    times: Float64  # seconds
    f0_hz: Float64
    domain: tuple[float, float] | None = None  # its start and end in seconds, if the file gives them


def read_pitch_tier(data: bytes) -> PitchTier:
    """Read a PitchTier saved as text, short text, binary, or a spreadsheet with or without a header.

    Raises `AudioError`, whose reason completes "The PitchTier “x” ...".
    """
    if len(data) > MAX_PITCH_TIER_BYTES:
        raise tier_error(f"is larger than the limit of {MAX_PITCH_TIER_BYTES:,} bytes.")
    try:
        header, numbers = _binary_tier(data) if data.startswith(_BINARY_FILE_TYPE) else _text_tier(data)
        times, f0_hz = numbers.reshape(-1, 2).T
    except (ValueError, struct.error) as error:
        reason = "is damaged, or is not a PitchTier file. Save it again from Praat as a text file."
        raise tier_error(reason) from error
    domain = None
    if header:
        start, end, count = header
        if count != len(times):
            raise tier_error(
                f"should hold {count:g} points but holds {len(times)}. Save it again from Praat."
            )
        domain = start, end
    order = np.argsort(times)
    tier = PitchTier(times[order], f0_hz[order], domain)
    _check_points(tier)
    return tier


def pitch_tier_bytes(contour: Contour) -> bytes:
    """A PitchTier text file with a point for each voiced frame, in enough digits to read back exactly."""
    voiced = ~np.isnan(contour.f0_hz)
    points = zip(contour.times[voiced].tolist(), contour.f0_hz[voiced].tolist(), strict=True)
    lines = [
        "xmin = 0",
        f"xmax = {float(contour.duration)!r}",
        f"points: size = {np.count_nonzero(voiced)}",
        *(
            f"points [{place}]:\n    number = {time!r}\n    value = {hz!r}"
            for place, (time, hz) in enumerate(points, start=1)
        ),
    ]
    return _text_file("PitchTier", lines)


def tier_error(reason: str) -> AudioError:
    return AudioError(ErrorCode.INVALID_PITCH_TIER, reason)


def _text_tier(data: bytes) -> tuple[tuple[float, ...], Float64]:
    """The start, end and count, where the file has them, and then time and pitch in turn."""
    text = _decode(data)
    values = _values(text)
    if next(values, None) not in _TEXT_FILE_TYPES:
        rows = (line.split() for line in text.splitlines() if line.strip())
        return (), np.array([(_number(time), _number(hz)) for time, hz in rows])
    _require_pitch_tier(next(values, None))
    start, end, count, *numbers = map(float, values)
    return (start, end, count), np.array(numbers)


def _binary_tier(data: bytes) -> tuple[tuple[float, ...], Float64]:
    (name_length,) = struct.unpack_from("B", data, len(_BINARY_FILE_TYPE))
    body = data[len(_BINARY_FILE_TYPE) + 1 :]
    _require_pitch_tier(body[:name_length].decode("ascii"))
    numbers = np.frombuffer(body[name_length + _BINARY_TIER_HEADER.size :], ">f8")
    return _BINARY_TIER_HEADER.unpack_from(body, name_length), numbers.astype(np.float64)


def _require_pitch_tier(object_class: str | float | None) -> None:
    named = re.fullmatch(r"([A-Za-z]{1,40})(?: [0-9]+)?", str(object_class or ""))  # a version may follow
    if not named:
        raise ValueError("The file names no class.")
    if named[1] != "PitchTier":
        advice = "choose “Down to PitchTier” and save that" if named[1] == "Pitch" else "save a PitchTier"
        raise tier_error(f"holds a Praat {named[1]} instead. In Praat, {advice}.")


def _check_points(tier: PitchTier) -> None:
    if not len(tier.times):
        raise tier_error("holds no points. Add some in Praat, or leave the file out.")
    if not np.isfinite(tier.times).all() or not np.isfinite(tier.domain or ()).all():
        raise tier_error("holds a time that is not a number. Save it again from Praat.")
    if len(repeated := tier.times[1:][tier.times[1:] == tier.times[:-1]]):
        raise tier_error(f"has two points at {repeated[0]:g} s. Remove one.")
    if len(absurd := np.flatnonzero(~((tier.f0_hz >= LOWEST_HZ) & (tier.f0_hz <= HIGHEST_HZ)))):
        raise tier_error(
            f"has a pitch of {tier.f0_hz[absurd[0]]:g} at {tier.times[absurd[0]]:g} s. "
            f"Give each pitch in Hz, between {LOWEST_HZ} and {HIGHEST_HZ}, and no point where there is none."
        )


# The text syntax, which all of Praat's classes share.


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)):
        return data.decode("utf-16")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("latin-1")  # one of Praat's text writing preferences


def _values(text: str) -> Iterator[str | float]:
    """The strings and numbers of a text file. The long form adds only labels, which Praat skips too."""
    for token in _TOKEN.finditer(text):
        if (string := token["string"]) is not None:
            yield string.replace('""', '"')
        elif (word := token["word"]) and word[0] in "+-.0123456789":
            yield _number(word)


def _number(word: str) -> float:
    if word == _UNDEFINED:
        return np.nan
    if not _NUMBER.fullmatch(word):
        raise ValueError("A value is not a number.")
    return float(word)


def _text_file(object_class: str, lines: list[str]) -> bytes:
    header = [f'File type = "{_TEXT_FILE_TYPES[0]}"', f'Object class = "{object_class}"', ""]
    return "\n".join([*header, *lines, ""]).encode()
