"""Attempts that hold more or less than the sentence: a false start, a second try, a recording cut short."""

from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import cached

from intona.alignment.features import Features, excerpt, pauses, times
from intona.alignment.matching import align, rough_distance
from intona.alignment.sentence_match import clear_words, same_words
from intona.alignment.warping import Warp

# Among many excerpts one fits a little better by luck, so it must fit well, and much better than the whole.
_GOOD_DISTANCE = 0.74
_MUCH_BETTER = 0.89
# A brief attempt fits some part of a drawn-out model by luck, so it needs more proof to be called partial.
_BRIEF_FRAMES, _MUCH_BETTER_IF_BRIEF = (55, 75), 0.75
_LEAST_VOICE_LEFT_OUT = 0.1  # of the model's; a long final "s" or a breath is no missing word
_CLOSE_DISTANCE = 0.2  # needs no second look
_MODEL_SHARES = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8)  # that an attempt which was cut short may hold
_PHRASES_AT_EACH_END = 3
_SHORTEST_SENTENCE = 60  # frames
_LONGEST_PARTIAL_ATTEMPT = 1.2  # times the model's length; a slow learner's half can outlast the model
_FLUENT_DISTANCE, _LONGEST_IF_FLUENT = 0.52, 0.9  # an attempt so near and so long has left nothing out
_SHORTEST_EXCERPT, _SHORTEST_EXCERPT_SHARE = 30, 0.7  # frames, or this share of a short model
_EXCERPTS_ALIGNED = 3  # the best by their rough distance


@dataclass(frozen=True)
class MatchedExcerpts:
    """The parts of two recordings that say the same thing. Usually these are the whole recordings."""

    reference: Features
    student: Features
    warp: Warp

    @property
    def is_same_sentence(self) -> bool:
        pair = self.reference, self.student, self.warp.normalized
        return same_words(*pair) or clear_words(*pair)


def match_excerpts(reference: Features, student: Features, warp: Warp | None = None) -> MatchedExcerpts:
    """`warp` is the alignment of the whole recordings, if it is known already."""
    whole = MatchedExcerpts(reference, student, warp or align(reference, student))
    if whole.warp.normalized < _CLOSE_DISTANCE:
        return whole
    options = [(reference, part) for part in _without_outer_phrases(student)]
    longest = _LONGEST_PARTIAL_ATTEMPT if whole.warp.normalized > _FLUENT_DISTANCE else _LONGEST_IF_FLUENT
    may_be_partial = len(student.frames) < longest * len(reference.frames)
    if may_be_partial and len(reference.frames) > _SHORTEST_SENTENCE:
        options += [(part, student) for part in _beginnings_and_endings(reference)]
    # A short excerpt of anything sounds like a short excerpt of anything else.
    shortest = min(_SHORTEST_EXCERPT, _SHORTEST_EXCERPT_SHARE * len(reference.frames))
    options = [pair for pair in options if min(len(side.frames) for side in pair) >= shortest]
    if not options:
        return whole
    options.sort(key=lambda pair: rough_distance(*pair))
    if_partial = float(np.interp(len(student.frames), _BRIEF_FRAMES, (_MUCH_BETTER_IF_BRIEF, _MUCH_BETTER)))
    best = whole
    for pair in options[:_EXCERPTS_ALIGNED]:
        warp = align(*pair)
        better = _MUCH_BETTER if pair[0] is reference else if_partial
        if warp.normalized < min(_GOOD_DISTANCE, better * whole.warp.normalized, best.warp.normalized):
            best = MatchedExcerpts(*pair, warp)
        elif best is whole:
            break
    return best


def _without_outer_phrases(features: Features) -> Iterator[Features]:
    count = len(features.frames)
    cuts = times(features).searchsorted(pauses(features)[:, 1]).tolist()
    for start in 0, *cuts[:_PHRASES_AT_EACH_END]:
        for end in count, *cuts[-_PHRASES_AT_EACH_END:]:
            if 0 < end - start < count:
                yield excerpt(features, start, end)


@cached(WeakKeyDictionary(), key=lambda features: features)  # a model serves many rows
def _beginnings_and_endings(features: Features) -> list[Features]:
    count, most_voice = len(features.frames), (1 - _LEAST_VOICE_LEFT_OUT) * features.salience.sum()
    return [
        excerpt(features, start, end)
        for share in _MODEL_SHARES
        for start, end in ((0, round(share * count)), (count - round(share * count), count))
        if features.salience[start:end].sum() <= most_voice
    ]
