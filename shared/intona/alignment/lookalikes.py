"""What recognition cannot settle by sounds: labels with the same words, and files with several sentences."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from intona.alignment.features import STEP, Features, excerpt
from intona.alignment.matching import align
from intona.alignment.recognition import Recognition, Template, recognize
from intona.alignment.sentence_match import clear_words

# Two models of one syllable in other tones lie about 0.5 apart, and those of two syllables about 1.
_SAME_SOUNDS, _SAME_SOUNDS_IF_NAMED_ALIKE = 0.6, 0.8
_CLOSE_BEHIND, _CLOSE_BEHIND_IF_NAMED_ALIKE = (
    0.12,
    0.4,
)  # a label that is farther behind the nearest was told apart
_SENTENCE_GAPS = (0.8, 0.45, 0.25)  # seconds, tried in turn
_MOST_PARTS = 12  # that are recognised


def with_same_words(
    found: Recognition, templates: Sequence[Template], texts: Mapping[str, str | None]
) -> list[str]:
    """The nearest label, and the other candidates that differ from it only in their melody."""
    best, *rivals = found.candidates

    def is_twin(label: str, behind: float) -> bool:
        ours, theirs = (_letters(texts[each] or "", digits=True) for each in (best.label, label))
        if ours and ours == theirs:
            return True
        is_named_alike = _letters(best.label) == _letters(label) != ""  # ban1 and ban4, but also s1 and s4
        if behind > (_CLOSE_BEHIND_IF_NAMED_ALIKE if is_named_alike else _CLOSE_BEHIND):
            return False
        apart = align(_first_take(templates, best.label), _first_take(templates, label)).normalized
        return apart < (_SAME_SOUNDS_IF_NAMED_ALIKE if is_named_alike else _SAME_SOUNDS)

    return [
        best.label,
        *(each.label for each in rivals if is_twin(each.label, each.distance - best.distance)),
    ]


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
    return found.label if found.matched and clear_words(take, part, found.candidates[0].distance) else None


def _first_take(templates: Sequence[Template], label: str) -> Features:
    return next(template.features for template in templates if template.label == label)


def _letters(text: str, *, digits: bool = False) -> str:
    return "".join(filter(str.isalnum if digits else str.isalpha, text.casefold()))
