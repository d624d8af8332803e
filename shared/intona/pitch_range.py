"""The band in which to seek a speaker's pitch, for a voice that the tracker gets wrong."""

import re
from dataclasses import dataclass

from intona.errors import InputError

LOWEST_HZ, HIGHEST_HZ = 20, 2100  # a little beyond what either tracker can follow

_NUMBER = r"([0-9]{1,4}(?:\.[0-9]+)?)"
# A word processor turns the hyphen into a dash, and East Asian keyboards type a tilde.
_RANGE = re.compile(rf"\s*{_NUMBER}\s*(?:hz)?\s*(?:[-‐–—−~〜～]|to)\s*{_NUMBER}\s*(?:hz)?\s*", re.IGNORECASE)


@dataclass(frozen=True)
class PitchRange:
    low_hz: float
    high_hz: float

    def __str__(self) -> str:
        return f"{self.low_hz:g}-{self.high_hz:g}"


def parse_pitch_range(text: str) -> PitchRange:
    """From text such as "75-300". Raises InputError."""
    match = _RANGE.fullmatch(text)
    if match and LOWEST_HZ <= float(match[1]) < float(match[2]) <= HIGHEST_HZ:
        return PitchRange(float(match[1]), float(match[2]))
    message = (
        f"“{text[:40]}” is not a pitch range. Give the lowest and the highest pitch, "
        f"between {LOWEST_HZ} and {HIGHEST_HZ} Hz, as in 75-300."
    )
    raise InputError("invalid_field", message, "pitch_range")
