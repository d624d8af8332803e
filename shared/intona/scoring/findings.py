"""What a feedback item says and where, before it is put into words."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from intona.alignment.features import STEP, Features
from intona.measures import FeedbackKind, Span


@dataclass(frozen=True)
class Finding:
    kind: FeedbackKind
    severity: float  # orders the items; 1 is only just worth saying
    student: Span | None = None  # None for the whole recording
    reference: Span | None = None  # None also where the model has no such place
    values: Mapping[str, float | str] = field(default_factory=dict)  # that the message names


def span_of(features: Features, first: int, last: int) -> Span:
    """The seconds from the start of one spoken frame to the centre of another, which is inside the file."""
    start, end = features.frames.item(first) * STEP - STEP / 2, features.frames.item(last) * STEP
    return Span(round(max(start, 0.0), 2), round(end, 2))
