"""A finished or waiting row as JSON holds it, less its links. The API and the reports both read this."""

from typing import Any, NotRequired, TypedDict


class ErrorDocument(TypedDict):
    code: str
    message: str


class DistanceDocument(TypedDict):
    distance: float
    normalized: float


class FeedbackDocument(TypedDict):
    kind: str
    start: float | None
    end: float | None
    message: str


class RowDocument(TypedDict):
    row: int
    status: str
    sent_no: str | None
    sentence: str | None
    audio_file: str | None
    student: str | None
    lms_id: str | None
    reference_file: str | None
    extra: dict[str, str]
    error: ErrorDocument | None
    dtw: DistanceDocument | None
    ddtw: DistanceDocument | None
    sentence_match: bool | None
    score: float | None
    measures: dict[str, Any] | None
    feedback: list[FeedbackDocument]
    algorithm_version: NotRequired[str]  # of the worker that ended the row
