"""Which word or sentence of a reference set a recording holds, by template matching."""

from collections.abc import Sequence
from dataclasses import dataclass

from .alignment import align
from .features import Features


@dataclass(frozen=True)
class Template:
    label: str  # several takes may share one
    features: Features


@dataclass(frozen=True)
class Candidate:
    label: str
    distance: float


@dataclass(frozen=True)
class Recognition:
    label: str  # the nearest, even where it is far
    matched: bool
    candidates: tuple[Candidate, ...]  # one for each label, nearest first


def recognize(recording: Features, templates: Sequence[Template], *, limit: int = 5) -> Recognition:
    nearest: dict[str, float] = {}
    for template in templates:
        distance = align(template.features, recording).normalized
        nearest[template.label] = min(distance, nearest.get(template.label, distance))
    ranked = sorted((Candidate(*item) for item in nearest.items()), key=lambda candidate: candidate.distance)
    return Recognition(ranked[0].label, ranked[0].distance < 0.95, tuple(ranked[:limit]))
