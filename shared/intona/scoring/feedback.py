"""What to tell the student, worst first. `wording` puts it into words."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from intona.alignment.features import STEP, Features, pauses, times
from intona.measures import FeedbackKind as Kind
from intona.measures import Span
from intona.scoring.faults import Faults
from intona.scoring.findings import Finding, span_of
from intona.scoring.melody import Melodies, moments
from intona.scoring.parameters import LEAST_COVERAGE
from intona.scoring.places import wrong_places
from intona.tracking.frames import deviation

GOOD_SCORE = 80  # a lower one always comes with a reason
_REASONED_SCORE = 85  # a lower one is told of its worst place, however slight
_CLOSE_SCORE, _CLOSE_SEVERITY = 90, 1.5  # a close imitation is told only of a place that is so bad
_PERFECT_SCORE = 99.5
_SENTENCE_ITEMS, _SECONDS_PER_EXTRA_ITEM = 2, 5  # places in the melody that are pointed out
_MOST_ITEMS = 12

_SLIGHT_VARIANCE = 0.1  # of a pitch that hardly moves
_FLAT_RATIO, _EXAGGERATED_RATIO = 0.5, 2.2  # of the ranges
_SEEN_RATIO = 1.5  # by which they must differ over all of each voice
_EVEN_RATIO, _BUSY_RATIO = 0.45, 1.5  # of the movement within syllables
_OPPOSITE_CORRELATION = -0.5
_EXTRA_PAUSE_SECONDS = 0.6  # beyond the model's own pause
_PAUSE_REACH_SECONDS = 0.3  # a pause of the model's this near is the same pause
_TEMPO_FACTOR, _TEMPO_FACTOR_FOR_WORD = 1.6, 3  # the length of one word varies far more than a sentence's
_TEMPO_PERCENT_STEP = 5  # to which the message rounds
_SHORTEST_EXTRA_FRAMES = 6

_WHOLE_MELODY_SEVERITY = 4
_SKIP_SEVERITY = 4  # and 1 more for each second

# Each of these may be true of one place, but would read as the opposite of what is said of the whole.
_TOO_MUCH = (Kind.EXTRA_ACCENT, Kind.EXTRA_RISE, Kind.EXTRA_FALL)
_TOO_LITTLE = (Kind.MISSING_ACCENT, Kind.MISSING_RISE, Kind.MISSING_FALL, Kind.WEAK_RISE, Kind.WEAK_FALL)
_CONTRADICTED_BY = {Kind.FLAT: _TOO_MUCH, Kind.TOO_EVEN: _TOO_MUCH, Kind.EXAGGERATED: _TOO_LITTLE}


def advise(faults: Faults, *, reference: Features, student: Features) -> tuple[Finding, ...]:
    """`reference` and `student` are the whole recordings, of which `faults` may cover only a part."""
    melodies = faults.melodies
    room = _SENTENCE_ITEMS + int(len(reference.frames) * STEP / _SECONDS_PER_EXTRA_ITEM)
    missing = [*_incomplete(melodies, reference), *_skips(melodies)]
    melody = _melody(faults, room)
    if faults.score < GOOD_SCORE and not melody and not missing:
        melody = [Finding(Kind.OTHER_MELODY, _WHOLE_MELODY_SEVERITY)]
    # Timing is no part of the score, so it comes after the reasons for that.
    timing = _worst_first([*_worst_first(list(_long_pauses(melodies)))[: room + 1], *_tempo(melodies)])
    findings = [*_worst_first([*missing, *melody]), *timing][:_MOST_ITEMS]
    return (*findings, *_extra_speech(melodies, student))


def _worst_first(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -finding.severity)


def _melody(faults: Faults, room: int) -> list[Finding]:
    lowest = min(sentence.parts.score for sentence in faults.sentences)
    if lowest >= _PERFECT_SCORE:
        return []
    whole = _whole_melody(faults)
    barred = _CONTRADICTED_BY.get(whole, ()) if whole else ()
    # Beside a fault of the whole melody, one example is enough.
    most = min(room - 1 if whole or faults.melodies.is_word else room, _MOST_ITEMS)
    noted = 1 if lowest < _CLOSE_SCORE else _CLOSE_SEVERITY
    needs_one = faults.score < _REASONED_SCORE
    places = wrong_places(faults, most=most, least_severity=noted, needs_one=needs_one, barred=barred)
    if not whole:
        return places
    return [
        Finding(whole, _WHOLE_MELODY_SEVERITY),
        *(replace(place, severity=min(place.severity, _WHOLE_MELODY_SEVERITY)) for place in places),
    ]


def _whole_melody(faults: Faults) -> Kind | None:
    coverage, motion_ratio = faults.shares @ [(each.coverage, each.motion_ratio) for each in faults.sentences]
    if coverage < LEAST_COVERAGE:
        return Kind.LITTLE_VOICE
    if faults.melodies.is_word:
        return None
    model, attempt, shared = moments(faults.melodies)
    model, attempt = model + _SLIGHT_VARIANCE, attempt + _SLIGHT_VARIANCE
    range_ratio = math.sqrt(attempt / model)
    # A reader sees each voice whole, also where the other has no pitch to compare.
    seen_ratio = _spread(faults.melodies.student) / _spread(faults.melodies.reference)
    if range_ratio < _FLAT_RATIO and seen_ratio < 1 / _SEEN_RATIO and motion_ratio < 1:
        return Kind.FLAT
    if shared / math.sqrt(model * attempt) < _OPPOSITE_CORRELATION and _mostly_opposed(faults.melodies):
        return Kind.OPPOSITE_MELODY
    if motion_ratio < _EVEN_RATIO:
        return Kind.TOO_EVEN
    if range_ratio > _EXAGGERATED_RATIO and seen_ratio > _SEEN_RATIO and motion_ratio > _BUSY_RATIO:
        return Kind.EXAGGERATED
    return None


def _spread(features: Features) -> float:
    voiced = features.semitones[features.salience > 0]
    return math.sqrt((deviation(voiced.astype(np.float64)) ** 2 if len(voiced) else 0) + _SLIGHT_VARIANCE)


def _mostly_opposed(melodies: Melodies) -> bool:
    """One wrong ending can turn a correlation, but not the direction of most moments."""
    together = np.sign(np.diff(melodies.model) * np.diff(melodies.attempt))
    return bool(melodies.weight[1:] @ together < 0)


def _incomplete(melodies: Melodies, reference: Features) -> Iterator[Finding]:
    first, last = reference.frames.searchsorted(melodies.reference.frames[[0, -1]]).tolist()
    if first > 0:
        yield Finding(
            Kind.INCOMPLETE, math.inf, None, span_of(reference, 0, first - 1), {"part": "beginning"}
        )
    if last < len(reference.frames) - 1:
        yield Finding(Kind.INCOMPLETE, math.inf, None, span_of(reference, last + 1, -1), {"part": "end"})


def _extra_speech(melodies: Melodies, student: Features) -> Iterator[Finding]:
    first, last = student.frames.searchsorted(melodies.student.frames[[0, -1]]).tolist()
    for start, end in (0, first), (last + 1, len(student.frames)):
        if end - start >= _SHORTEST_EXTRA_FRAMES:
            yield Finding(Kind.EXTRA_SPEECH, 0, span_of(student, start, end - 1))


def _in_model(melodies: Melodies, first: int, last: int) -> Span:
    """The model's seconds that hold what the student says from one frame to another."""
    start = max(int(melodies.matching.searchsorted(first, side="right")) - 1, 0)
    end = min(int(melodies.matching.searchsorted(last)), len(melodies.matching) - 1)
    return span_of(melodies.reference, min(start, end), max(start, end))


def _skips(melodies: Melodies) -> Iterator[Finding]:
    for skip in melodies.skips:
        yield Finding(
            Kind.SKIPPED,
            _SKIP_SEVERITY + skip.seconds,
            span_of(melodies.student, skip.first, skip.last),
            _in_model(melodies, skip.first, skip.last),
            {"seconds": skip.seconds},
        )


def _long_pauses(melodies: Melodies) -> Iterator[Finding]:
    model_starts, model_ends = pauses(melodies.reference).T
    spoken = times(melodies.student)
    for start, end in pauses(melodies.student).tolist():
        before = int(spoken.searchsorted(start))
        place = _in_model(melodies, before, before + 1)
        nearby = (model_starts < place.end + _PAUSE_REACH_SECONDS) & (
            model_ends > place.start - _PAUSE_REACH_SECONDS
        )
        allowed = (model_ends - model_starts)[nearby].sum() * max(melodies.pace, 1)
        if (extra := end - start - allowed) > _EXTRA_PAUSE_SECONDS:
            severity, span = math.sqrt(extra / _EXTRA_PAUSE_SECONDS), Span(round(start, 2), round(end, 2))
            yield Finding(Kind.LONG_PAUSE, severity, span, place, {"seconds": end - start})


def _tempo(melodies: Melodies) -> Iterator[Finding]:
    limit = _TEMPO_FACTOR + (_TEMPO_FACTOR_FOR_WORD - _TEMPO_FACTOR) * melodies.word_likeness
    if (factor := max(melodies.pace, 1 / melodies.pace)) > limit:
        percent = round(100 / melodies.pace / _TEMPO_PERCENT_STEP) * _TEMPO_PERCENT_STEP
        yield Finding(
            Kind.SLOW if melodies.pace > 1 else Kind.FAST, factor / limit, values={"percent": percent}
        )
