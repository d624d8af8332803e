"""Whether a feedback item is true of the two contours.

It reads only what a user gets: the item's kind and seconds, and the tracked pitch. It shares no code with
the scoring, takes its own measures, and asks what a reader of the figure would: a rise goes up, and a level
voice does not go far.
"""

from itertools import pairwise

import numpy as np

from intona.measures import Feedback
from intona.tracking.contour import Contour

SHORTEST_SECONDS = 0.1
_COURSES = {  # the model's, then the student's
    "rise_for_fall": ("fall", "rise"),
    "fall_for_rise": ("rise", "fall"),
    "extra_rise": ("level", "rise"),
    "extra_fall": ("level", "fall"),
    "missing_rise": ("rise", "level"),
    "missing_fall": ("fall", "level"),
}
_MORE = {"exaggerated", "extra_accent", "extra_rise", "extra_fall"}
_LESS = {"flat", "too_even", "missing_accent", "missing_rise", "missing_fall", "weak_rise", "weak_fall"}


def _pitch(contour: Contour, start: float = 0, end: float = np.inf) -> np.ndarray:
    pitch = contour.semitones[(contour.times >= start - 1e-6) & (contour.times <= end + 1e-6)]
    return pitch[np.isfinite(pitch)]


def _move(pitch: np.ndarray) -> float:
    quarter = max(len(pitch) // 4, 1)
    return np.median(pitch[-quarter:]) - np.median(pitch[:quarter])


def _spread(pitch: np.ndarray) -> float:
    return np.percentile(pitch, 90) - np.percentile(pitch, 10)


def _goes(pitch: np.ndarray, course: str) -> bool:
    if course == "level":
        return abs(_move(pitch)) < 1.5 and _spread(pitch) < 2.5
    return _move(pitch) > 1 if course == "rise" else _move(pitch) < -1


def _peaks_over(contour: Contour, start: float, end: float, other: np.ndarray) -> bool:
    led_in = _pitch(contour, start - 0.2, end)
    top = _pitch(contour, start, end).max()
    climb = top - led_in[: np.flatnonzero(led_in == top)[-1] + 1].min()
    return climb > 1.5 and top > 1 and top > np.percentile(other, 90) + 1


def _restlessness(contour: Contour) -> float:
    """Semitones that the voice travels in 80 ms on average, each time counted up to 2."""
    pitch = contour.semitones
    return (
        np.nansum(np.minimum(np.abs(pitch[8:] - pitch[:-8]), 2)) / np.isfinite(pitch[8:] + pitch[:-8]).sum()
    )


def is_true(item: Feedback, model: Contour, attempt: Contour) -> bool | None:
    """None for a kind that says nothing which the two contours alone could bear out."""
    if item.kind == "flat":
        return _spread(_pitch(attempt)) < 0.75 * _spread(_pitch(model))
    if item.kind == "exaggerated":
        return _spread(_pitch(attempt)) > 1.4 * _spread(_pitch(model))
    if item.kind == "too_even":
        return _restlessness(attempt) < 0.75 * _restlessness(model)
    if item.kind == "long_pause":
        return len(_pitch(attempt, item.start, item.end)) * attempt.hop < 0.25 * (item.end - item.start)
    if item.start is None or item.kind in ("skipped", "extra_speech"):
        return None
    theirs = _pitch(model, item.reference_start, item.reference_end)
    ours = _pitch(attempt, item.start, item.end)
    if item.kind in _COURSES:
        return all(map(_goes, (theirs, ours), _COURSES[item.kind]))
    if item.kind in ("weak_rise", "weak_fall"):
        return _goes(theirs, item.kind.removeprefix("weak_")) and abs(_move(ours)) < 0.7 * abs(_move(theirs))
    if item.kind == "extra_accent":
        return _peaks_over(attempt, item.start, item.end, theirs)
    if item.kind == "missing_accent":
        return _peaks_over(model, item.reference_start, item.reference_end, ours)
    if item.kind == "other_tone":
        stretched = np.interp(np.linspace(0, 1, len(theirs)), np.linspace(0, 1, len(ours)), ours)
        return np.ptp(stretched - theirs) > 1.5
    return {"too_high": 1, "too_low": -1}[item.kind] * (ours.mean() - theirs.mean()) > 0.75


def contradict(items: tuple[Feedback, ...]) -> bool:
    """The whole is called flatter and a place livelier, or the reverse, or one place gets two verdicts."""
    kinds = {item.kind for item in items}
    if (kinds & {"flat", "too_even"} and kinds & _MORE) or ("exaggerated" in kinds and kinds & _LESS):
        return True
    about_pitch = (item for item in items if item.kind not in ("long_pause", "skipped", "extra_speech"))
    spans = sorted((item.start, item.end) for item in about_pitch if item.start is not None)
    return any(start < end for (_, end), (start, _) in pairwise(spans))
