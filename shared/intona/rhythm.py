"""How an attempt's syllables and pauses follow the model's, whatever the tempo. See docs/rhythm.md."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from intona.alignment.excerpts import MatchedExcerpts
from intona.alignment.features import STEP, Features
from intona.alignment.syllables import find_syllables
from intona.arrays import Float32, Float64, Indices, Mask
from intona.jit import kernel
from intona.measures import FeedbackKind as Kind
from intona.measures import Span
from intona.scoring.findings import Finding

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


@dataclass(frozen=True)
class Rhythm:
    score: float | None  # 0 to 100; None for one syllable, or for another sentence
    findings: tuple[Finding, ...]  # worst first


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
    steps = np.ascontiguousarray(excerpts.warp.path.T, np.intp)
    own = np.arange(edges[-1])
    model = _measure(excerpts.reference, own, own, edges, vowels)
    attempt = _measure(excerpts.student, steps[1], steps[0], edges, vowels)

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
    return _Syllables(*_sums(features.level_db, features.frames, own, model, edges, vowels))


@kernel()
def _sums(
    level_db: Float32,
    frames: Indices,
    own: NDArray[np.intp],
    model: NDArray[np.intp],
    edges: NDArray[np.intp],
    vowels: NDArray[np.intp],
) -> tuple[Float64, Float64, Float64]:
    uses, syllable, last_vowel = np.zeros(len(frames)), np.zeros(edges[-1], np.intp), np.full(edges[-1], -1)
    for frame in own:
        uses[frame] += 1
    for index in range(len(vowels)):
        syllable[edges[index] : edges[index + 1]] = index
        if index:
            last_vowel[vowels[index - 1] : vowels[index]] = index - 1
    length, energy, pause = np.zeros(len(vowels)), np.zeros(len(vowels)), np.zeros(len(vowels))
    for k in range(len(own)):
        frame, share = own[k], 1 / uses[own[k]]
        sounding = min(max((level_db[frame] - _SILENT_DB) / (_SOUNDING_DB - _SILENT_DB), 0), 1)
        sound, power = _LEAST_SOUND + (1 - _LEAST_SOUND) * sounding, 10 ** (level_db[frame] / 10)
        if last_vowel[model[k]] >= 0:
            left_out = frames[frame + 1] - frames[frame] - 1 if frame + 1 < len(frames) else 0
            pause[last_vowel[model[k]]] += share * (1 - sound + left_out)
        for tap in range(len(_EDGE_BLUR)):
            near = model[k] + tap - len(_EDGE_BLUR) // 2
            if near >= 0:
                index = syllable[min(near, len(syllable) - 1)]
                length[index] += _EDGE_BLUR[tap] * share * sound
                energy[index] += _EDGE_BLUR[tap] * share * power
    return length, energy / length, pause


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
) -> dict[Kind, Float64]:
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
        Kind.STRESSED: stressed,
        Kind.UNSTRESSED: weakened * -stress / (limit * _NOTED_WEAKNESS_DB),
        Kind.DRAWN_OUT: (stressed < 1) * longer / (limit * _NOTED_LENGTH),
    }


def _middle(values: Float64) -> float:
    return float(statistics.median(values.tolist()))  # quicker than numpy for so few


def _in_syllables(
    excerpts: MatchedExcerpts, edges: NDArray[np.intp], severities: dict[Kind, Float64]
) -> Iterator[Finding]:
    """One for each syllable, since its neighbour may be another word."""
    path = excerpts.warp.path
    for kind, severity in severities.items():
        for index in np.flatnonzero(severity >= 1).tolist():
            start, end = edges[index : index + 2]
            first, after = np.searchsorted(path[:, 0], (start, end))
            yield Finding(
                kind,
                round(float(severity[index]), 2),
                _span(excerpts.student, path[first, 1], path[after - 1, 1]),
                _span(excerpts.reference, start, end - 1),
            )


def _in_pauses(
    excerpts: MatchedExcerpts, edges: NDArray[np.intp], vowels: NDArray[np.intp], severity: Float64
) -> Iterator[Finding]:
    """Only where the recording falls silent: a long, faint "f" is no pause.

    The student's span is the pause, and the model's is its last sound before it.
    """
    path, frames = excerpts.warp.path, excerpts.student.frames
    for index in np.flatnonzero(severity >= 1).tolist():
        steps = path[slice(*np.searchsorted(path[:, 0], vowels[index : index + 2]))]
        steps = steps[steps[:, 1] < len(frames) - 1]
        gaps = frames[steps[:, 1] + 1] - frames[steps[:, 1]]
        if gaps.max(initial=0) > _CLOSURE_FRAMES:
            model_frame, frame = steps[gaps.argmax()]
            yield Finding(
                Kind.BROKEN_OFF,
                round(float(severity[index]), 2),
                _span(excerpts.student, frame, frame + 1),
                _span(excerpts.reference, edges[index], max(model_frame, edges[index])),
            )


def _span(features: Features, first: int, last: int) -> Span:
    return Span(round(int(features.frames[first]) * STEP, 2), round(int(features.frames[last]) * STEP, 2))
