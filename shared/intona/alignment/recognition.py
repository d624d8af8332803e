"""Which word or sentence of a reference set a recording holds, by template matching."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from intona.alignment.features import Features
from intona.alignment.matching import align, rough_distance
from intona.alignment.sentence_match import allowing_for_pace, same_words, word_likeness_of
from intona.results import Candidate

SHORTLIST = 20  # labels that get a full alignment
_RIVALS = 4  # the next labels, whose mean distance gives the nearest one's lead
_CHANCE_DISTANCE = 1.0  # stands in for the rivals that a small set lacks
_DISTANCE_DECIMALS = 4
_SURE, _SURE_OF_A_WORD = 0.72, 0.55  # limits of the distance less the lead
_TAKE_SOFTNESS = 0.15  # a take this much farther than a label's nearest has a third of its say


@dataclass(frozen=True)
class Template:
    label: str  # several takes may share one
    features: Features


@dataclass(frozen=True)
class Recognition:
    label: str  # the nearest, even where it is far
    matched: bool
    candidates: tuple[Candidate, ...]  # one for each label, nearest first


def recognize(recording: Features, templates: Sequence[Template], *, limit: int = 5) -> Recognition:
    """Rank the labels of `templates`, and keep the nearest `limit`. Equal distances keep the set's order."""
    if not templates or limit < 1:
        raise ValueError(
            f"Recognition needs a template and a limit of 1 or more, not {len(templates)} and {limit}."
        )
    takes: dict[str, list[Features]] = defaultdict(list)
    for template in templates:
        takes[template.label].append(template.features)

    labels = list(takes)
    if len(labels) > (room := max(SHORTLIST, limit)):
        labels.sort(key=lambda label: min(rough_distance(take, recording) for take in takes[label]))
        del labels[room:]

    distances = {label: [align(take, recording).normalized for take in takes[label]] for label in labels}
    candidates = [Candidate(label, round(_pooled(distances[label]), _DISTANCE_DECIMALS)) for label in labels]
    candidates.sort(key=lambda candidate: candidate.distance)
    best = candidates[0]
    distance, nearest = min(
        zip(distances[best.label], takes[best.label], strict=True), key=lambda pair: pair[0]
    )
    matched = same_words(nearest, recording, distance) and _stands_out(nearest, recording, candidates)
    return Recognition(best.label, bool(matched), tuple(candidates[:limit]))


def _stands_out(nearest: Features, recording: Features, candidates: list[Candidate]) -> bool:
    """The nearest of many wrong labels is fairly near by luck, but then the next ones are close behind."""
    best, *rivals = (candidate.distance for candidate in candidates)
    lead = sum((rivals + [_CHANCE_DISTANCE] * _RIVALS)[:_RIVALS]) / _RIVALS - best
    limit = _SURE + word_likeness_of(nearest, recording) * (_SURE_OF_A_WORD - _SURE)
    return allowing_for_pace(nearest, recording, best) - lead < limit


def _pooled(distances: list[float]) -> float:
    """A soft minimum: the nearest take counts most, but one lucky take does not outvote the others."""
    votes = sum(math.exp(-distance / _TAKE_SOFTNESS) for distance in distances) / len(distances)
    return max(-_TAKE_SOFTNESS * math.log(votes), 0.0)
