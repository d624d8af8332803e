"""Jobs, rows and tasks as the store holds them. Times are seconds since the epoch."""

import re
import secrets
import time
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, cast

from intona.errors import ErrorCode
from intona.results import Lms
from intona_shared.documents import RowDocument


class Status(StrEnum):
    QUEUED = "queued"  # accepted; a row stays so until it ends
    RUNNING = "running"  # a worker has begun the job
    SUCCEEDED = "succeeded"  # for a batch: every row has ended, though some may have failed
    FAILED = "failed"  # a row, or the job of one comparison or recognition, ended with an error
    CANCELED = "canceled"  # stopped by its owner; rows that had ended are kept


class JobKind(StrEnum):
    COMPARISON = "comparison"
    RECOGNITION = "recognition"
    BATCH = "batch"
    # A set is kept as a job with a row for each take, so that its analysis is shared out and
    # survives crashes like any other. The job routes never show it.
    REFERENCE_SET = "reference_set"


SINGLE_ROW_KINDS = (JobKind.COMPARISON, JobKind.RECOGNITION)


class Queue(StrEnum):
    QUICK = "quick"  # someone is waiting: single jobs, one figure, one workbook
    BATCH = "batch"


class TaskKind(StrEnum):
    ROWS = "rows"  # analyse a chunk of rows
    FIGURES = "figures"  # draw a chunk of rows for the output ZIP
    FILE = "file"  # make the one file that the task names


class TaskState(StrEnum):
    """A task that has finished is deleted."""

    HELD = "held"  # waits in SQL, so that one batch never fills the broker
    QUEUED = "queued"  # a message names it, or the sweeper will send one
    RUNNING = "running"  # leased to a worker
    FAILED = "failed"  # a file that could not be made; kept until its caller has been told


class WebhookState(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


ID_PATTERN = "[0-9a-f]{32}"


def new_id() -> str:
    """Unguessable, and sorted by age, so that an id also serves as a page cursor."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(9)}"


def is_id(text: str) -> bool:
    return re.fullmatch(ID_PATTERN, text) is not None


@dataclass(frozen=True)
class Extent:
    """One uploaded file inside its job's pack, the blob that holds all of the job's audio."""

    digest: str  # SHA-256 of the content
    offset: int
    size: int


@dataclass(frozen=True)
class Take:
    """One model recording, of a reference set or sent with a job."""

    position: int
    label: str
    name: str
    sentence: str | None
    audio: Extent


@dataclass(frozen=True)
class Row:
    position: int
    document: RowDocument
    audio: Extent | None = None  # None when the row failed before analysis
    takes: list[int] | None = None  # positions to compare with; None until recognised
    closest_take: int | None = None  # set once the row has been compared


@dataclass(frozen=True)
class Job:
    id: str
    owner: str
    kind: str
    profile: str
    algorithm_version: str
    base_url: str  # as the submitter reached us, for the links in a webhook
    created_at: float
    expires_at: float | None  # None for a finished reference set
    total: int
    status: str = Status.QUEUED
    succeeded: int = 0
    failed: int = 0
    canceled: int = 0
    finished_at: float | None = None
    name: str | None = None
    metadata_json: str = "{}"
    encoding: str | None = None
    lms: Lms | None = None
    reference_set: str | None = None
    withdrawn: bool = False  # a deleted set that accepted jobs still use
    idempotency_key: str | None = None
    fingerprint: str | None = None
    webhook_url: str | None = None
    webhook_state: str | None = None
    webhook_attempts: int = 0
    webhook_due_at: float | None = None
    webhook_error: str | None = None

    @property
    def takes_holder(self) -> str:
        """The id of the job or set whose pack holds this job's references."""
        return self.reference_set or self.id


@dataclass(frozen=True)
class Task:
    id: int
    job_id: str
    kind: str
    name: str  # unique in the job: a file's name, or a chunk's first position
    queue: str
    start: int  # the chunk's positions, as in a slice
    stop: int
    attempt: int  # grows with every claim; only the current one may commit
    crashes: int  # claims whose worker was never heard from again


@dataclass(frozen=True)
class RowOutcome:
    position: int
    document: RowDocument
    closest_take: int | None = None
    detail: bytes | None = None  # contours and overlay, from which the row's files are made


@dataclass(frozen=True)
class KeptAnalysis:
    job_id: str  # whose audio it came from; it is deleted with that job or set
    digest: str
    algorithm_version: str
    data: bytes


def blank_document(number: int, **known: Any) -> RowDocument:
    """A row that has no result yet. It has failed already if `known` holds an error."""
    document: RowDocument = {
        "row": number,
        "status": Status.FAILED if known.get("error") else Status.QUEUED,
        "sent_no": None,
        "sentence": None,
        "audio_file": None,
        "student": None,
        "lms_id": None,
        "reference_file": None,
        "extra": {},
        "error": None,
        "dtw": None,
        "ddtw": None,
        "sentence_match": None,
        "score": None,
        "measures": None,
        "feedback": [],
    }
    return amended(document, **known)


def amended(document: RowDocument, **changes: Any) -> RowDocument:
    return cast("RowDocument", {**document, **changes})


def failed(document: RowDocument, code: ErrorCode, message: str) -> RowDocument:
    return amended(document, status=Status.FAILED, error={"code": code, "message": message})
