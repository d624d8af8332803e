"""A researcher's PitchTier in place of the tracked pitch."""

from dataclasses import replace

import numpy as np

from intona.arrays import Float64
from intona.praat import PitchTier, tier_error
from intona.tracking.contour import Contour

_LENGTH_TOLERANCE = 0.25  # seconds; decoders differ in how much of an MP3's padding they keep
# A tier is dense if this share of its gaps is one even time step, as from a tracker. Short gaps alone
# do not tell: a stylised tier has many after Praat's "Interpolate quadratically".
_DENSE_SHARE, _LONGEST_STEP, _STEP_TOLERANCE = 0.75, 0.026, 0.1
_UNVOICED_GAP = 1.9  # time steps: one deleted point leaves such a gap, and a dragged one does not


def apply_pitch_tier(tracked: Contour, tier: PitchTier) -> Contour:
    """The tier's pitch on the frames of `tracked`. Raises `AudioError` if it is another recording's.

    A dense tier is unvoiced in its gaps. A stylised one is voiced where `tracked` is.
    """
    _check_times(tier, tracked.duration)
    if step := _time_step(tier):
        f0_hz = _sample_dense(tier, tracked.times, step=max(step, tracked.hop))
    else:
        f0_hz = np.where(np.isnan(tracked.f0_hz), np.nan, np.interp(tracked.times, tier.times, tier.f0_hz))
    return replace(tracked, f0_hz=f0_hz)


def _time_step(tier: PitchTier) -> float | None:
    """The seconds between the points of a dense tier. None for a stylised one."""
    gaps = np.diff(tier.times)
    if not len(gaps) or (step := float(np.median(gaps))) > _LONGEST_STEP:
        return None
    return step if np.mean(np.abs(gaps - step) <= _STEP_TOLERANCE * step) >= _DENSE_SHARE else None


def _sample_dense(tier: PitchTier, times: Float64, *, step: float) -> Float64:
    """Straight lines between neighbours, as in Praat. A stretch's outer points hold for half a step."""
    following = np.searchsorted(tier.times, times)
    before, after = np.maximum(following - 1, 0), np.minimum(following, len(tier.times) - 1)
    joined = (before < after) & (tier.times[after] - tier.times[before] < _UNVOICED_GAP * step)
    nearest = np.where(times - tier.times[before] < tier.times[after] - times, before, after)
    held = np.where(np.abs(tier.times[nearest] - times) <= step / 2, tier.f0_hz[nearest], np.nan)
    return np.where(joined, np.interp(times, tier.times, tier.f0_hz), held)


def _check_times(tier: PitchTier, duration: float) -> None:
    first, last = tier.times[0], tier.times[-1]
    if tier.domain and max(abs(tier.domain[0]), abs(tier.domain[1] - duration)) > _LENGTH_TOLERANCE:
        extent = f"runs from {tier.domain[0]:.4g} to {tier.domain[1]:.4g} s"
    elif first < -_LENGTH_TOLERANCE or last > duration + _LENGTH_TOLERANCE:
        extent = f"has points from {first:.4g} to {last:.4g} s"
    else:
        return
    raise tier_error(
        f"{extent}, but the recording lasts {duration:.4g} s. Make it from the whole of this recording."
    )
