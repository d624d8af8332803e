"""The learner's own reading of the sentence, out of everything that a recording holds.

Whatever is left out, the rest is analysed again from its samples. A stray sound has by then moved the
speaker's level, pitch and colour, so cutting it from the first analysis would not be enough.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from intona.alignment.excerpts import MatchedExcerpts, match_excerpts
from intona.alignment.features import STEP, Features, runs
from intona.alignment.matching import align
from intona.alignment.sentence_match import surely_same_words
from intona.alignment.warping import Warp
from intona.analysis import Analysis, require_melody
from intona.arrays import Float32, Mask
from intona.audio.trace import LEVEL_STEP, Trace
from intona.errors import AudioError
from intona.screening.copies import find_playback, is_reworked
from intona.screening.notes import foreign_notes
from intona.screening.strays import find_strays, like_own_words

Listen = Callable[[Mask], Analysis]  # analyses the kept frames of the recording

_MOST_PLAYBACKS, _MOST_ROUNDS = 5, 3
_TAIL_FRAMES = 20  # after a sound, in which a room may still ring with it
_LEAD_FRAMES = 5
_MARGIN_FRAMES = 25  # the most of a silence that goes with the stray sound beside it
# What remains must be this near after a cut into a sound, or after leaving out this much of what was heard.
_FARTHEST_IF_BOLD, _BOLD_SHARE = 0.8, 0.3
_SHORTEST_CUT_MODEL = 35  # frames; a single word may be drawn out to any length
_SUSPICIOUSLY_NEAR = 0.3  # no other voice comes so near a model
_LUCK = 0.03  # by which the best part of another sentence is nearer than the whole of it
_HIDDEN_DB, _ABOVE_FLOOR_DB = -45, 15  # speech that a loud sound hid is this loud, and this clear of noise
_FLOOR_QUANTILE = 0.1
_HIDDEN_SHARE = 0.3  # of the model's length


@dataclass(frozen=True)
class _Gain:
    """The share of its distance that a reading must come under by leaving something out."""

    plain: float
    if_cut: float  # where no silence parts it from the rest
    if_far: float  # in place of `_FARTHEST_IF_BOLD`, which a strong accent never reaches


_NOTES = _Gain(plain=1, if_cut=1, if_far=0.89)
_SOUNDS = _Gain(plain=0.985, if_cut=0.94, if_far=0.89)
# A slow learner comes a little nearer without any one of their words, and another sentence without many.
_WORDS = _Gain(plain=0.89, if_cut=0.89, if_far=0)


@dataclass(frozen=True)
class LeftOut:
    """Frames of `STEP` seconds."""

    start: int
    end: int
    is_model: bool = False


@dataclass(frozen=True)
class Reading:
    """Some of a recording, heard as an attempt at the sentence of `models`."""

    models: Sequence[Analysis]
    analysis: Analysis
    kept: Mask  # for each `STEP` seconds
    left_out: tuple[LeftOut, ...] = ()
    luck: float = 0.0  # what choosing among parts may have taken off the distance
    is_model: bool = False  # the model's audio could not be left out

    @cached_property
    def warps(self) -> list[Warp]:
        return [align(features_of(model), features_of(self.analysis)) for model in self.models]

    @cached_property
    def excerpts(self) -> list[MatchedExcerpts]:
        """One for each model."""
        return [
            match_excerpts(features_of(model), features_of(self.analysis), warp)
            for model, warp in zip(self.models, self.warps, strict=True)
        ]

    @cached_property
    def nearest(self) -> int:
        return int(np.argmin([warp.normalized for warp in self.warps]))

    @property
    def distance(self) -> float:
        return self.warps[self.nearest].normalized

    @cached_property
    def has_clear_words(self) -> bool:
        return any(
            each.is_same_sentence and surely_same_words(each.reference, each.student, each.warp, self.luck)
            for each in self.excerpts
        )

    @property
    def is_whole_sentence(self) -> bool:
        best = self.excerpts[self.nearest]
        return best.is_same_sentence and best.reference is self.models[self.nearest].features


def isolate(models: Sequence[Analysis], attempt: Analysis, listen: Listen) -> Reading:
    """The part of `attempt` to score against `models`, the takes of one sentence. Usually it is all of it."""
    whole = Reading(models, attempt, np.ones(len(frame_levels(attempt)), bool))
    rest: Reading | None = whole
    for _ in range(_MOST_PLAYBACKS + 1):
        if rest is None:
            break
        if copy := _playback(rest):
            rest = _without(rest, [copy], listen)
            continue
        sentence = _sentence(rest, listen)
        if copy := _reworked(sentence):
            rest = _without(rest, [copy], listen)
        elif rest is whole or sentence.is_whole_sentence:
            return _other_try(rest, sentence, listen) or sentence
        else:
            break
    return replace(_sentence(whole, listen), is_model=True)


def features_of(analysis: Analysis) -> Features:
    assert analysis.features is not None, "only the speech profile is screened"
    return analysis.features


def trace_in(analysis: Analysis) -> Trace:
    assert analysis.trace is not None, "only the speech profile is screened"
    return analysis.trace


def frame_levels(analysis: Analysis) -> Float32:
    """In dB, for each `STEP` seconds."""
    return trace_in(analysis).level_db[:: round(STEP / LEVEL_STEP)]


def _playback(reading: Reading) -> LeftOut | None:
    for model in reading.models:
        frames = features_of(model).frames
        start = find_playback(trace_in(model), trace_in(reading.analysis), spoken_frames=len(frames))
        if start is not None:
            first, last = (int(frame) + round(start / STEP) for frame in frames[[0, -1]])
            return replace(_with_its_echo(reading, first, last), is_model=True)
    return None


def _reworked(reading: Reading) -> LeftOut | None:
    for model, excerpts in zip(reading.models, reading.excerpts, strict=True):
        if is_reworked(model.contour, reading.analysis.contour, excerpts):
            first, last = excerpts.student.frames[[0, -1]].tolist()
            return replace(_with_its_echo(reading, first, last), is_model=True)
    return None


def _other_try(rest: Reading, sentence: Reading, listen: Listen) -> Reading | None:
    """Of two readings, one in the model's very voice is a copy, even if it is too short to prove so."""
    if sentence is rest or sentence.distance > _SUSPICIOUSLY_NEAR:
        return None
    first, last = features_of(sentence.analysis).frames[[0, -1]].tolist()
    others = _without(rest, [replace(_with_its_echo(rest, first, last), is_model=True)], listen)
    other = others and _sentence(others, listen)
    is_learner = other and other.distance > _SUSPICIOUSLY_NEAR and other.has_clear_words
    return other if other and is_learner and other.is_whole_sentence and not _playback(other) else None


def _with_its_echo(reading: Reading, first: int, last: int) -> LeftOut:
    """From the quietest moment just before a sound to the quietest soon after it."""
    levels = frame_levels(reading.analysis)
    first, last = (min(max(frame, 0), len(levels) - 1) for frame in (first, last))
    early = max(first - _LEAD_FRAMES, 0)
    start, end = (
        early + levels[early : first + 1].argmin(),
        last + levels[last : last + _TAIL_FRAMES].argmin(),
    )
    return LeftOut(int(start), int(end) + 1)


def _without(reading: Reading, parts: Sequence[LeftOut], listen: Listen) -> Reading | None:
    """None if no voice remains."""
    kept = reading.kept.copy()
    for part in parts:
        kept[part.start : part.end] = False
    try:
        analysis = listen(kept)
        require_melody(analysis)
    except AudioError:
        return None
    return Reading(reading.models, analysis, kept, (*reading.left_out, *parts), reading.luck)


def _sentence(reading: Reading, listen: Listen) -> Reading:
    found = _without_strays(reading, listen)
    if found.has_clear_words and found.is_whole_sentence:
        return found
    # Beside a much louder sound, speech is taken for background. Listen again without what was heard.
    loud = _hiding_speech(reading)
    if rest := _without(reading, loud, listen) if loud else None:
        hidden = _without_strays(replace(rest, luck=_LUCK), listen)
        if hidden.has_clear_words and hidden.distance < found.distance:
            return hidden
    return found


def _without_strays(reading: Reading, listen: Listen) -> Reading:
    first = reading
    for _ in range(_MOST_ROUNDS):
        if (rest := _nearer_without_strays(reading, listen)) is None:
            break
        reading = replace(rest, luck=max(first.luck, min(first.distance - rest.distance, _LUCK)))
    return reading


def _nearer_without_strays(reading: Reading, listen: Listen) -> Reading | None:
    features, contour = features_of(reading.analysis), reading.analysis.contour
    notes = foreign_notes(contour, [each.contour for each in reading.models])
    foreign = notes.take(features.frames * round(STEP / contour.hop), mode="clip")
    model = features_of(reading.models[reading.nearest])
    strays = find_strays(model, features, foreign, distance=reading.distance)
    if not strays.any():
        return None
    words = like_own_words(features, strays, foreign)
    if words.any() and (rest := _if_nearer(reading, strays, _WORDS, listen)):
        return rest
    sure = strays & ~words
    return (
        _if_nearer(reading, sure, _NOTES if foreign[sure].any() else _SOUNDS, listen) if sure.any() else None
    )


def _if_nearer(reading: Reading, strays: Mask, needed: _Gain, listen: Listen) -> Reading | None:
    """The reading without `strays`, if that is near enough to the model."""
    parts, cuts_into_sound = _stray_parts(features_of(reading.analysis), strays, len(reading.kept))
    if cuts_into_sound and len(features_of(reading.models[reading.nearest]).frames) < _SHORTEST_CUT_MODEL:
        return None
    limit = needed.plain * reading.distance
    if cuts_into_sound:
        limit = min(needed.if_cut * reading.distance, _FARTHEST_IF_BOLD)
    elif strays.mean() > _BOLD_SHARE:
        limit = min(limit, max(_FARTHEST_IF_BOLD, needed.if_far * reading.distance))
    rest = _without(reading, parts, listen)
    return rest if rest and rest.distance < limit else None


def _stray_parts(features: Features, strays: Mask, length: int) -> tuple[list[LeftOut], bool]:
    """The strays with their share of the silence around them, and whether any has no silence to part it."""
    frames, parts, cuts_into_sound = features.frames.tolist(), [], False
    for first, after in runs(strays).tolist():
        start, end = 0, length
        if first > 0:
            silence = frames[first] - frames[first - 1] - 1
            start = frames[first] - min(silence // 2, _MARGIN_FRAMES)
            cuts_into_sound |= silence == 0
        if after < len(frames):
            silence = frames[after] - frames[after - 1] - 1
            end = frames[after - 1] + 1 + min(silence // 2, _MARGIN_FRAMES)
            cuts_into_sound |= silence == 0
        parts.append(LeftOut(start, end))
    return parts, cuts_into_sound


def _hiding_speech(reading: Reading) -> list[LeftOut]:
    """What was heard as speech, if enough other sound stands clear of the noise to be the sentence."""
    levels, heard = frame_levels(reading.analysis), np.zeros(len(reading.kept) + 1, bool)
    heard[features_of(reading.analysis).frames] = True
    floor = float(np.quantile(levels[reading.kept], _FLOOR_QUANTILE))
    sounding = levels > max(floor + _ABOVE_FLOOR_DB, float(levels.max()) + _HIDDEN_DB)
    shortest = min(len(features_of(model).frames) for model in reading.models)
    if np.count_nonzero(sounding & ~heard[:-1]) < _HIDDEN_SHARE * shortest:
        return []
    return [_with_its_echo(reading, first, after - 1) for first, after in runs(heard).tolist()]
