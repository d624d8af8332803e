"""What recognition cannot settle by sounds: labels with the same words, and files with several sentences."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from intona.alignment.features import STEP, Features, excerpt
from intona.alignment.matching import align
from intona.alignment.recognition import Recognition, Template, recognize
from intona.alignment.sentence_match import clear_words, is_single_word
from intona.results import Candidate


class _Limits(NamedTuple):
    apart: float  # the two models. One syllable's tones lie about 0.5 apart, and two syllables about 1.
    behind: float  # a label that is farther behind the nearest has been told apart from it


_ANY_TWO, _TONES_OF_A_SYLLABLE = _Limits(0.6, 0.12), _Limits(0.8, 0.4)
_TONE_NUMBER = re.compile(r"(?<=[^\W\d])[1-6]\Z")  # as in ban1 and ban4
_LEAST_SHARE = 0.7  # of a model's length; a shorter part is a piece of some other sentence
_SENTENCE_GAPS = (0.8, 0.45, 0.25)  # seconds, tried in turn
_MOST_PARTS = 12  # that are recognised


def with_same_words(
    found: Recognition, templates: Sequence[Template], texts: Mapping[str, str | None]
) -> list[str]:
    """The nearest label, and the other candidates that differ from it only in their melody."""
    best, *rivals = found.candidates

    def is_twin(rival: Candidate) -> bool:
        text = _plain(texts[best.label] or "")
        if text and text == _plain(texts[rival.label] or ""):
            return True
        takes = [_first_take(templates, each.label) for each in (best, rival)]
        is_other_tone = _TONE_NUMBER.sub("", best.label) == _TONE_NUMBER.sub("", rival.label)
        limits = _TONES_OF_A_SYLLABLE if is_other_tone and is_single_word(*takes) else _ANY_TWO
        return rival.distance - best.distance < limits.behind and align(*takes).normalized < limits.apart

    return [best.label, *(rival.label for rival in rivals if is_twin(rival))]


def may_be_the_same(one: str, other: str, templates: Sequence[Template]) -> bool:
    """Whether two labels' models are as near as the same words are in another voice or tone."""
    takes = (_first_take(templates, label) for label in (one, other))
    return align(*takes).normalized < _TONES_OF_A_SYLLABLE.apart


def sentences_in(recording: Features, templates: Sequence[Template]) -> list[str]:
    """The labels that are clearly heard between the recording's pauses, if there are several."""
    gaps, tried = np.diff(recording.frames) * STEP, 0
    for least in _SENTENCE_GAPS:
        cuts = (np.flatnonzero(gaps > least) + 1).tolist()
        if len(cuts) == tried:
            continue
        tried, bounds = len(cuts), list(pairwise([0, *cuts, len(recording.frames)]))
        parts = [excerpt(recording, start, end) for start, end in bounds[:_MOST_PARTS]]
        labels = list(dict.fromkeys(filter(None, (_clearly_heard(part, templates) for part in parts))))
        if len(labels) > 1:
            return labels
    return []


def _clearly_heard(part: Features, templates: Sequence[Template]) -> str | None:
    found = recognize(part, templates)
    take = _first_take(templates, found.label)
    is_whole = found.matched and len(part.frames) >= _LEAST_SHARE * len(take.frames)
    return found.label if is_whole and clear_words(take, part, found.candidates[0].distance) else None


def _first_take(templates: Sequence[Template], label: str) -> Features:
    return next(template.features for template in templates if template.label == label)


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
