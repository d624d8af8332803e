"""PitchTiers, in each form in which Praat saves them."""

import struct
from dataclasses import dataclass

import numpy as np

from intona.arrays import Float64
from intona.errors import AudioError, ErrorCode
from intona.pitch_range import HIGHEST_HZ, LOWEST_HZ
from intona.praat.syntax import (
    BINARY_FILE_TYPE,
    TEXT_FILE_TYPES,
    class_name,
    decode_text,
    parse_number,
    text_file,
    text_values,
)
from intona.tracking.contour import Contour

MAX_PITCH_TIER_BYTES = 2**24  # five minutes with a point every 5 ms, in the longest form and in UTF-16

_BINARY_TIER_HEADER = struct.Struct(">ddi")  # start, end, and the count of points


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
        header, numbers = _binary_tier(data) if data.startswith(BINARY_FILE_TYPE) else _text_tier(data)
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
    return text_file("PitchTier", lines)


def tier_error(reason: str) -> AudioError:
    return AudioError(ErrorCode.INVALID_PITCH_TIER, reason)


def _text_tier(data: bytes) -> tuple[tuple[float, ...], Float64]:
    """The start, end and count, where the file has them, and then time and pitch in turn."""
    text = decode_text(data)
    values = text_values(text)
    if next(values, None) not in TEXT_FILE_TYPES:
        rows = (line.split() for line in text.splitlines() if line.strip())
        return (), np.array([(parse_number(time), parse_number(hz)) for time, hz in rows])
    _require_pitch_tier(next(values, None))
    start, end, count, *numbers = map(float, values)
    return (start, end, count), np.array(numbers)


def _binary_tier(data: bytes) -> tuple[tuple[float, ...], Float64]:
    (name_length,) = struct.unpack_from("B", data, len(BINARY_FILE_TYPE))
    body = data[len(BINARY_FILE_TYPE) + 1 :]
    _require_pitch_tier(body[:name_length].decode("ascii"))
    numbers = np.frombuffer(body[name_length + _BINARY_TIER_HEADER.size :], ">f8")
    return _BINARY_TIER_HEADER.unpack_from(body, name_length), numbers.astype(np.float64)


def _require_pitch_tier(object_class: str | float | None) -> None:
    name = class_name(object_class)
    if name != "PitchTier":
        advice = "choose “Down to PitchTier” and save that" if name == "Pitch" else "save a PitchTier"
        raise tier_error(f"holds a Praat {name} instead. In Praat, {advice}.")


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
