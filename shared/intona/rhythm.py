"""How an attempt's syllables and pauses follow the model's, whatever the tempo. See docs/rhythm.md."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from intona.alignment.excerpts import MatchedExcerpts
from intona.alignment.features import STEP, Features
from intona.alignment.syllables import find_syllables
from intona.arrays import Float64, Mask
from intona.measures import Span

# Measuring syllables. Lengths are in frames, at the model's pace.

# Against the loud vowels. Between these a frame is part sound and part silence, so no edge is sharp.
_SILENT_DB, _SOUNDING_DB = -40, -18
_LEAST_SOUND = 0.01  # keeps every length above 0
_EDGE_BLUR = np.array([1, 4, 6, 4, 1]) / 16  # an alignment misses the edge of a syllable by a frame or so
_CONTEXT_SYLLABLES = 12  # on each side, which give the tempo and the level; both wander in a passage
_SLIGHT_FRAMES = 6  # added to both lengths, since a frame more or less is not heard in a short syllable
_FAINT_POWER = 0.04  # added to both powers, likewise
_CLOSURE_FRAMES = 6  # of silence between two vowels, which are only their consonants
_SLIGHT_PAUSE_FRAMES = 10

# The score. Each of these, in every syllable, would halve it. Lengths and pauses are logs of ratios.

_FULL_SCORE = 100
_HALVING_LENGTH, _HALVING_DB, _HALVING_PAUSE = 0.235, 7, 0.4
_MOST_LENGTH = 1.0  # a word that was left out is one fault, and no endless one
_MISSING_PAUSE_SHARE = 0.5  # of an extra pause's weight, since most pauses are optional

# What is worth saying

_DB_PER_LENGTH = 20  # what a syllable e times as long gains in stress
_NOTED_STRESS_DB, _NOTED_WEAKNESS_DB = 9, 10
_LEAST_STRESS_DB = 2  # of that, from loudness alone
_STRONG_DB = -12  # against the loud vowels: a fainter syllable has no stress
_NOTED_LENGTH = 0.38
# These limits hold where the usual syllable is this far from the model's. In a closer imitation a smaller
# fault stands out, and in a looser one, or a worse alignment, only a larger one can be trusted.
_USUAL_STRESS_DB = 2.2
_LIMIT_SHARES = 0.55, 1.15
_NOTED_PAUSE = 0.6  # a quarter of a second in all
_LEAST_SHARE_SAID = 0.3  # of a syllable's length; a shorter one was left out, not weakened


class RhythmFault(StrEnum):
    STRESSED = "stressed"  # louder and longer than the model's
    UNSTRESSED = "unstressed"  # fainter and shorter than a strong syllable of the model's
    DRAWN_OUT = "drawn_out"  # longer, without that stress
    BROKEN_OFF = "broken_off"  # a pause where the model goes on


@dataclass(frozen=True)
class RhythmFinding:
    """For `BROKEN_OFF`, `student` is the pause, and `reference` the model's last sound before it."""

    kind: RhythmFault
    student: Span
    reference: Span
    severity: float  # 1 is only just worth saying


@dataclass(frozen=True)
class Rhythm:
    score: float | None  # 0 to 100; None for one syllable, or for another sentence
    findings: tuple[RhythmFinding, ...]  # worst first


@dataclass(frozen=True)
class _Syllables:
    """One speaker's part of each of the model's syllables."""

    length: Float64
    power: Float64  # against the loud vowels
    pause: Float64  # between its vowel and the next


def assess_rhythm(excerpts: MatchedExcerpts) -> Rhythm:
    """Cut the model into syllables, carry them to the attempt along the path, and compare the two."""
    syllables = find_syllables(excerpts.reference)
    if len(syllables) == 1 or not excerpts.is_same_sentence:
        return Rhythm(None, ())
    edges = np.array([0, *(syllable.end for syllable in syllables)])
    vowels = np.array([syllable.peak for syllable in syllables])
    path = excerpts.warp.path.astype(np.intp)
    own = np.arange(edges[-1])
    model = _measure(excerpts.reference, own, own, edges, vowels)
    attempt = _measure(excerpts.student, path[:, 1], path[:, 0], edges, vowels)

    context = _in_context(model.length)
    pace = _in_context(attempt.length) / context
    length = attempt.length / pace
    longer = np.log((length + _SLIGHT_FRAMES) / (model.length + _SLIGHT_FRAMES))
    louder = 10 * np.log10((attempt.power + _FAINT_POWER) / (model.power + _FAINT_POWER))
    louder -= _in_context(louder * model.length) / context
    model_pause, pause = (
        np.maximum(each - _CLOSURE_FRAMES, 0) for each in (model.pause, attempt.pause / pace)
    )
    extra_pause, missing_pause = _unmatched(pause, model_pause), _unmatched(model_pause, pause)

    faults = (
        np.minimum(longer**2, _MOST_LENGTH**2) / _HALVING_LENGTH**2
        + (louder / _HALVING_DB) ** 2
        + (extra_pause**2 + _MISSING_PAUSE_SHARE * missing_pause**2) / _HALVING_PAUSE**2
    )
    score = _FULL_SCORE / (1 + float(faults @ (length + model.length) / (length + model.length).sum()))

    # Beside a word that was left out, the path shares out what remains by chance.
    is_said = _nearby(1 - length / model.length) < 1 - _LEAST_SHARE_SAID
    severities = _severities(longer, louder, model, attempt, is_said)
    findings = [
        *_in_syllables(excerpts, edges, severities),
        *_in_pauses(excerpts, edges, vowels, extra_pause / _NOTED_PAUSE),
    ]
    return Rhythm(round(score, 1), tuple(sorted(findings, key=lambda finding: -finding.severity)))


def _measure(
    features: Features,
    own: NDArray[np.intp],
    model: NDArray[np.intp],
    edges: NDArray[np.intp],
    vowels: NDArray[np.intp],
) -> _Syllables:
    """Frame `own[k]` of `features` says what the model's frame `model[k]` does."""
    share = 1 / np.bincount(own)[own]

    def on_model_clock(values: NDArray[np.floating]) -> Float64:
        return np.asarray(np.bincount(model, values[own] * share), np.float64)

    def by_syllable(values: NDArray[np.floating]) -> Float64:
        blurred = np.convolve(on_model_clock(values), _EDGE_BLUR)[len(_EDGE_BLUR) // 2 :]
        return np.add.reduceat(blurred, edges[:-1])

    sound = np.interp(features.level_db, (_SILENT_DB, _SOUNDING_DB), (_LEAST_SOUND, 1))
    silence = 1 - sound
    silence[:-1] += features.frames[1:] - features.frames[:-1] - 1
    pause = np.add.reduceat(on_model_clock(silence), vowels)
    pause[-1] = 0
    length = by_syllable(sound)
    return _Syllables(length, by_syllable(10 ** (features.level_db / 10)) / length, pause)


def _in_context(values: Float64) -> Float64:
    """The sum over the syllables around each one. In a sentence these are all, or nearly all."""
    return np.convolve(values, np.ones(2 * _CONTEXT_SYLLABLES + 1))[_CONTEXT_SYLLABLES:-_CONTEXT_SYLLABLES]


def _nearby(values: Float64) -> Float64:
    """The largest of each syllable's value and its two neighbours'."""
    largest = values.copy()
    largest[1:] = np.maximum(largest[1:], values[:-1])
    largest[:-1] = np.maximum(largest[:-1], values[1:])
    return largest


def _unmatched(pause: Float64, other: Float64) -> Float64:
    """By how much each pause exceeds the other speaker's, which may be aligned a syllable away."""
    return np.maximum(np.log((pause + _SLIGHT_PAUSE_FRAMES) / (_nearby(other) + _SLIGHT_PAUSE_FRAMES)), 0)


def _severities(
    longer: Float64, louder: Float64, model: _Syllables, attempt: _Syllables, is_said: Mask
) -> dict[RhythmFault, Float64]:
    """For each syllable. Loudness alone is no stress: it differs with the vowel, voice and microphone."""
    # One fault moves a mean, and would make every other syllable look a little wrong.
    longer, louder = longer - _middle(longer), louder - _middle(louder)
    stress, strong = louder + _DB_PER_LENGTH * longer, 10 ** (_STRONG_DB / 10)
    usual = _middle(np.abs(stress))
    lowest, highest = _LIMIT_SHARES
    limit = min(lowest + (1 - lowest) * usual / _USUAL_STRESS_DB, highest)
    forced = (louder > _LEAST_STRESS_DB) & (longer > 0) & (attempt.power > strong)
    stressed = forced * stress / (limit * _NOTED_STRESS_DB)
    weakened = (louder < -_LEAST_STRESS_DB) & (longer < 0) & (model.power > strong) & is_said
    return {
        RhythmFault.STRESSED: stressed,
        RhythmFault.UNSTRESSED: weakened * -stress / (limit * _NOTED_WEAKNESS_DB),
        RhythmFault.DRAWN_OUT: (stressed < 1) * longer / (limit * _NOTED_LENGTH),
    }


def _middle(values: Float64) -> float:
    return float(statistics.median(values.tolist()))  # quicker than numpy for so few


def _in_syllables(
    excerpts: MatchedExcerpts, edges: NDArray[np.intp], severities: dict[RhythmFault, Float64]
) -> Iterator[RhythmFinding]:
    """One for each syllable, since its neighbour may be another word."""
    path = excerpts.warp.path
    for kind, severity in severities.items():
        for index in np.flatnonzero(severity >= 1).tolist():
            start, end = edges[index : index + 2]
            first, after = np.searchsorted(path[:, 0], (start, end))
            yield RhythmFinding(
                kind,
                _span(excerpts.student, path[first, 1], path[after - 1, 1]),
                _span(excerpts.reference, start, end - 1),
                round(float(severity[index]), 2),
            )


def _in_pauses(
    excerpts: MatchedExcerpts, edges: NDArray[np.intp], vowels: NDArray[np.intp], severity: Float64
) -> Iterator[RhythmFinding]:
    """Only where the recording falls silent: a long, faint "f" is no pause."""
    path, frames = excerpts.warp.path, excerpts.student.frames
    for index in np.flatnonzero(severity >= 1).tolist():
        steps = path[slice(*np.searchsorted(path[:, 0], vowels[index : index + 2]))]
        steps = steps[steps[:, 1] < len(frames) - 1]
        gaps = frames[steps[:, 1] + 1] - frames[steps[:, 1]]
        if gaps.max(initial=0) > _CLOSURE_FRAMES:
            model_frame, frame = steps[gaps.argmax()]
            yield RhythmFinding(
                RhythmFault.BROKEN_OFF,
                _span(excerpts.student, frame, frame + 1),
                _span(excerpts.reference, edges[index], max(model_frame, edges[index])),
                round(float(severity[index]), 2),
            )


def _span(features: Features, first: int, last: int) -> Span:
    return Span(round(int(features.frames[first]) * STEP, 2), round(int(features.frames[last]) * STEP, 2))
