"""Praat's files, in each form in which Praat saves them."""

from intona.praat.pitch_tier import (
    MAX_PITCH_TIER_BYTES,
    PitchTier,
    pitch_tier_bytes,
    read_pitch_tier,
    tier_error,
)
from intona.praat.textgrid import (
    MAX_TEXTGRID_BYTES,
    Interval,
    IntervalTier,
    TextGridError,
    read_textgrid,
    textgrid_bytes,
)

__all__ = [
    "MAX_PITCH_TIER_BYTES",
    "MAX_TEXTGRID_BYTES",
    "Interval",
    "IntervalTier",
    "PitchTier",
    "TextGridError",
    "pitch_tier_bytes",
    "read_pitch_tier",
    "read_textgrid",
    "textgrid_bytes",
    "tier_error",
]
