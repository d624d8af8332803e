"""The places where a melody goes wrong, each with a description that both contours bear out.

The faults say where to look. What is said there is read from each speaker's own pitch in the very seconds
that the item gives, and a place that no description fits is passed over.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from intona.alignment.features import PAUSE_FRAMES, Features, runs
from intona.alignment.syllables import find_syllables
from intona.arrays import Float64
from intona.measures import FeedbackKind as Kind
from intona.scoring.faults import Faults, departure
from intona.scoring.findings import Finding, span_of
from intona.scoring.melody import Melodies

Course = Literal["rise", "fall", "level", "turn"]

_SHORTEST_FRAMES, _FEWEST_VOICED_FRAMES = 6, 3  # of a span
_LONGEST_FRAMES = 25  # a longer place is cut down to its worst part
_ENDING_FRAMES = (15, 25, 8, 12)  # of voice: the stretches in which the last movement is looked for
_NOTED_PEAK_SHARE = 0.75  # of the gap that is noted alone; the movement to and from a peak adds the rest
_SPREAD_SHARE = 0.4  # of its height, down to which a peak reaches
_PLACES_TRIED = 6  # for each item that is wanted

_MOVE_SEMITONES = 2  # the least rise or fall
_MOVE_SHARE = 0.55  # of the range of a stretch, that a rise or a fall must cover
_LEVEL_SEMITONES, _LEVEL_RANGE_SEMITONES = 1, 2  # the most from start to end, and from lowest to highest
_WEAK_SHARE, _WEAK_SEMITONES = (
    0.5,
    3,
)  # a weak movement is under this share of the model's, and this far short
_APART_SEMITONES = 2  # for one voice to be higher than the other
_PEAK_SEMITONES = 2  # that a voice climbs to a peak, which lies as far above its usual level
_LEAD_IN_FRAMES = 8  # before a span, in which that climb may start
_OTHER_SHAPE_SEMITONES = 2  # by which the gap between the voices changes

# Each of these alone makes a severity of 1.
_NOTED_SEMITONES, _NOTED_MOVEMENT, _NOTED_ENDING = 2.25, 1.5, 0.1
_NOTED_SEMITONES_IN_WORD = 15  # two syllables share any gap between them, so it does not tell which is wrong

_DIRECTIONS: dict[tuple[Course, Course], Kind] = {  # the model's, then the student's
    ("fall", "rise"): Kind.RISE_FOR_FALL,
    ("rise", "fall"): Kind.FALL_FOR_RISE,
    ("level", "rise"): Kind.EXTRA_RISE,
    ("level", "fall"): Kind.EXTRA_FALL,
    ("rise", "level"): Kind.MISSING_RISE,
    ("fall", "level"): Kind.MISSING_FALL,
}


@dataclass(frozen=True)
class _Place:
    severity: float
    first: int  # the model's frames
    last: int
    is_ending: bool = False


@dataclass(frozen=True)
class _Stretch:
    """What one voice does in a span. Heights are semitones about the speaker's usual level."""

    first: int
    last: int
    pitch: Float64  # of its voiced frames
    height: float
    move: float
    course: Course
    has_peak: bool


def wrong_places(
    faults: Faults, *, most: int, least_severity: float, needs_one: bool, barred: Collection[Kind]
) -> list[Finding]:
    """Up to `most` places that do not overlap, worst first. None is described by a kind in `barred`.

    With `needs_one`, the first is given however slight it is.
    """
    melodies = faults.melodies
    places = sorted(_places(faults), key=lambda place: -place.severity)
    found: list[tuple[_Stretch, _Stretch, Finding]] = []
    for place in places[: _PLACES_TRIED * most + len(_ENDING_FRAMES)]:
        if len(found) == most or (place.severity < least_severity and (found or not needs_one)):
            break
        if any(_overlap(place, ours) for ours, _, _ in found):
            continue
        model = _stretch(melodies.reference, place.first, place.last)
        attempt = model and _stretch(melodies.student, *_students_frames(melodies, place, model))
        if not model or not attempt:
            continue
        if any(_overlap(model, ours) or _overlap(attempt, theirs) for ours, theirs, _ in found):
            continue
        kinds = _true_kinds(melodies, model, attempt, is_ending=place.is_ending)
        if kind := next((kind for kind in kinds if kind not in barred), None):
            student = span_of(melodies.student, attempt.first, attempt.last)
            reference = span_of(melodies.reference, model.first, model.last)
            found.append((model, attempt, Finding(kind, place.severity, student, reference)))
    return [finding for _, _, finding in found]


def _places(faults: Faults) -> Iterator[_Place]:
    """Of equally bad places, the one that comes first here is tried first."""
    melodies = faults.melodies
    noted = _NOTED_SEMITONES_IN_WORD if melodies.is_word else _NOTED_SEMITONES
    apart = departure(melodies.attempt - melodies.model, melodies.weight) / noted
    movement = np.concatenate([sentence.movement for sentence in faults.sentences])
    severity = (apart**2 + departure(movement, melodies.weight) / _NOTED_MOVEMENT) * melodies.said

    for sentence in () if melodies.is_word else faults.sentences:
        voiced = sentence.frames.start + np.flatnonzero(melodies.reference.salience[sentence.frames])
        if len(voiced) and sentence.parts.ending:
            worst = max(sentence.parts.ending / _NOTED_ENDING, severity[voiced[-_ENDING_FRAMES[0] :]].max())
            for length in _ENDING_FRAMES:
                yield _Place(float(worst), voiced[-length:].item(0), sentence.frames.stop - 1, is_ending=True)

    # A peak or a dip may spread over several syllables, and is then one place.
    for side in () if melodies.is_word else (apart, -apart):
        for start, end in runs(side > _SPREAD_SHARE).tolist():
            peak = start + int(side[start:end].argmax())
            if side[peak] > _NOTED_PEAK_SHARE:
                high = start + np.flatnonzero(side[start:end] > _SPREAD_SHARE * side[peak])
                yield _around(severity[start:end].max(), peak, high.item(0), high.item(-1) + 1)
    for syllable in find_syllables(melodies.reference):
        peak = syllable.start + int(severity[syllable.start : syllable.end].argmax())
        yield _around(severity.item(peak), peak, syllable.start, syllable.end)


def _around(severity: float, peak: int, start: int, end: int) -> _Place:
    first = max(min(peak - _LONGEST_FRAMES // 2, end - _LONGEST_FRAMES), start)
    return _Place(float(severity), first, min(first + _LONGEST_FRAMES, end) - 1)


def _students_frames(melodies: Melodies, place: _Place, model: _Stretch) -> tuple[int, int]:
    """A voice may go on after the model's has stopped, and at an ending that is part of the movement."""
    last = place.last if place.is_ending else model.last
    return round(melodies.matching[model.first]), round(melodies.matching[last])


def _overlap(one: _Place | _Stretch, other: _Stretch) -> bool:
    return one.first <= other.last and other.first <= one.last


def _stretch(features: Features, first: int, last: int) -> _Stretch | None:
    """The voice between two frames, on the longer side of any pause. None if it is too short to judge."""
    voiced = first + np.flatnonzero(features.salience[first : last + 1])
    if len(voiced) and features.frames[voiced[-1]] - features.frames[voiced[0]] >= len(voiced) + PAUSE_FRAMES:
        pauses = np.flatnonzero(np.diff(features.frames[voiced]) > PAUSE_FRAMES)
        voiced = max(np.split(voiced, pauses + 1), key=len)
    if len(voiced) < _FEWEST_VOICED_FRAMES:
        return None
    first, last = voiced.item(0), voiced.item(-1)
    if (short := _SHORTEST_FRAMES - (last - first + 1)) > 0:
        # A short vowel is given with the consonants beside it, so that the span can be heard.
        first, last = max(first - short // 2, 0), min(last + short - short // 2, len(features.frames) - 1)
        if not _SHORTEST_FRAMES - 1 == last - first == features.frames[last] - features.frames[first]:
            return None
        voiced = first + np.flatnonzero(features.salience[first : last + 1])
    pitch = features.semitones[voiced].astype(np.float64)
    values = pitch.tolist()
    # The first and last frames are bent by the consonants beside them.
    move = (sum(values[-2:]) - sum(values[:2])) / 2
    top = max(values)
    extent = top - min(values)
    course: Course = "turn"
    if abs(move) >= max(_MOVE_SEMITONES, _MOVE_SHARE * extent):
        course = "rise" if move > 0 else "fall"
    elif abs(move) <= _LEVEL_SEMITONES and extent <= _LEVEL_RANGE_SEMITONES:
        course = "level"
    before = slice(max(first - _LEAD_IN_FRAMES, 0), voiced.item(values.index(top)) + 1)
    foot = features.semitones[before][features.salience[before] > 0].min()
    has_peak = course != "fall" and min(top, top - float(foot)) >= _PEAK_SEMITONES
    return _Stretch(first, last, pitch, sum(values) / len(values), move, course, has_peak)


def _true_kinds(melodies: Melodies, model: _Stretch, attempt: _Stretch, *, is_ending: bool) -> Iterator[Kind]:
    """The descriptions that hold, the most useful first."""
    direction = _DIRECTIONS.get((model.course, attempt.course))
    heights = _heights(melodies, model, attempt)
    if direction in (Kind.RISE_FOR_FALL, Kind.FALL_FOR_RISE):
        yield direction
    if not is_ending and not melodies.is_word:
        yield from (kind for kind in heights if kind in (Kind.EXTRA_ACCENT, Kind.MISSING_ACCENT))
    if direction:
        yield direction
    share = attempt.move / model.move if model.course in ("rise", "fall") else 1
    is_weak = -_WEAK_SHARE / 2 < share < _WEAK_SHARE and abs(model.move - attempt.move) >= _WEAK_SEMITONES
    if is_weak and np.ptp(attempt.pitch) < _WEAK_SHARE * np.ptp(model.pitch):
        yield Kind.WEAK_RISE if model.move > 0 else Kind.WEAK_FALL
    if is_ending:
        return
    if not melodies.is_word:
        yield from heights
    along = np.linspace(0, len(attempt.pitch) - 1, len(model.pitch)).round().astype(int)
    is_same_way = model.course == attempt.course != "turn"
    if not is_same_way and np.ptp(attempt.pitch[along] - model.pitch) >= _OTHER_SHAPE_SEMITONES:
        yield Kind.OTHER_TONE
    if melodies.is_word:
        yield from (kind for kind in heights if kind in (Kind.TOO_HIGH, Kind.TOO_LOW))


def _heights(melodies: Melodies, model: _Stretch, attempt: _Stretch) -> list[Kind]:
    """A voice is higher only if it is so both in the figure and about the sentence's own level."""
    frames = slice(model.first, model.last + 1)
    weight = melodies.weight[frames]
    in_sentence = weight @ (melodies.attempt[frames] - melodies.model[frames]) / weight.sum()
    in_figure = attempt.height - model.height
    if (
        min(in_sentence, in_figure) >= _APART_SEMITONES / 2
        and max(in_sentence, in_figure) >= _APART_SEMITONES
    ):
        stands_out = attempt.has_peak and attempt.pitch.max() - model.pitch.max() >= _APART_SEMITONES
        return [Kind.EXTRA_ACCENT, Kind.TOO_HIGH] if stands_out else [Kind.TOO_HIGH]
    if (
        max(in_sentence, in_figure) <= -_APART_SEMITONES / 2
        and min(in_sentence, in_figure) <= -_APART_SEMITONES
    ):
        stands_out = model.has_peak and model.pitch.max() - attempt.pitch.max() >= _APART_SEMITONES
        return [Kind.MISSING_ACCENT, Kind.TOO_LOW] if stands_out else [Kind.TOO_LOW]
    return []
