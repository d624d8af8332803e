"""Jobs, sets, rows and tasks as the store holds them. Times are seconds since the epoch."""

import re
import secrets
import time
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from intona.gradebook import Missing
from intona.results import Lms, Row


class JobStatus(StrEnum):
    QUEUED = "queued"  # accepted
    RUNNING = "running"  # a worker has begun it
    SUCCEEDED = "succeeded"  # for a batch: every row has ended, though some may have failed
    FAILED = "failed"  # the one row of a comparison or recognition ended with an error
    CANCELED = "canceled"  # stopped by its owner; rows that had ended are kept


class JobKind(StrEnum):
    COMPARISON = "comparison"
    RECOGNITION = "recognition"
    BATCH = "batch"
    # Tries each take of a new set, and is deleted once the upload is answered.
    REFERENCE_CHECK = "reference_check"
    # Has no rows. The files of a set or an assignment are made and kept under it for a while.
    FILES = "files"


SINGLE_ROW_KINDS = (JobKind.COMPARISON, JobKind.RECOGNITION)
HIDDEN_KINDS = (JobKind.REFERENCE_CHECK, JobKind.FILES)


class Queue(StrEnum):
    QUICK = "quick"  # someone is waiting: single jobs, one figure, one workbook
    BATCH = "batch"


class TaskKind(StrEnum):
    ROWS = "rows"  # analyse a chunk of rows
    COPIES = "copies"  # once every row has ended: flag recordings that two learners share, and end the job
    FIGURES = "figures"  # draw a chunk of rows for the output ZIP
    FILE = "file"  # make the one file that the task names


class TaskState(StrEnum):
    """A task that has finished is deleted."""

    HELD = "held"  # waits in SQL, so that one batch never fills the broker
    QUEUED = "queued"  # a message names it, or the sweeper will send one
    RUNNING = "running"  # leased to a worker
    FAILED = "failed"  # a file that could not be made; kept until it is asked for again


class WebhookState(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


ID_PATTERN = "[0-9a-f]{32}"
ATTEMPT_PATTERN = f"({ID_PATTERN})-([0-9]{{1,9}})"
FIRST_PACK = "audio"


def new_id() -> str:
    """Unguessable, and sorted by age, so that an id also serves as a page cursor."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(9)}"


def is_id(text: str) -> bool:
    return re.fullmatch(ID_PATTERN, text) is not None


def attempt_id(job_id: str, position: int) -> str:
    return f"{job_id}-{position}"


class RowKey(NamedTuple):
    """Names a row, and the attempt that it becomes. Later ones sort higher."""

    job_id: str
    position: int

    @property
    def attempt_id(self) -> str:
        return attempt_id(*self)

    @classmethod
    def of_attempt(cls, text: str) -> "RowKey | None":
        match = re.fullmatch(ATTEMPT_PATTERN, text)
        return cls(match[1], int(match[2])) if match else None


@dataclass(frozen=True)
class Extent:
    """One uploaded file inside its pack, the blob that holds all the audio of a job or a set."""

    digest: str  # SHA-256 of the content; may be empty for a student's file, which is looked up nowhere
    offset: int
    size: int


@dataclass(frozen=True)
class StoredTake:
    """One model recording, of a reference set or sent with a job."""

    position: int
    label: str
    name: str
    sentence: str | None
    audio: Extent
    pitch_range: str | None = None
    pitch_tier_file: str | None = None
    pitch_tier: Extent | None = None
    pack: str = FIRST_PACK  # a take that was added to a set later lies in a pack of its own
    textgrid: Extent | None = None


@dataclass(frozen=True)
class StoredRow:
    position: int
    result: Row
    audio: Extent | None = None  # None when the row failed before analysis
    takes: list[int] | None = None  # positions to compare with; None until recognised
    pitch_tier: Extent | None = None
    closest_take: int | None = None  # set once the row has been compared


@dataclass(frozen=True)
class ReferenceSet:
    id: str
    owner: str
    name: str | None
    encoding: str | None
    created_at: float
    takes: int
    # Until its takes have been checked, and again once it is deleted. It then goes when nothing uses it.
    hidden: bool = True
    language: str | None = None
    next_position: int = 0  # a position is never used twice, so earlier results keep their takes
    revision: int = 0
    idempotency_key: str | None = None
    fingerprint: str | None = None


@dataclass(frozen=True)
class Assignment:
    id: str
    owner: str
    title: str
    reference_set: str
    sentences: list[str]
    created_at: float
    course: str | None = None
    missing: str = Missing.ZERO
    due_at: float | None = None
    max_attempts: int | None = None
    feedback_language: str | None = None
    revision: int = 0  # grows with every change to it or its grades


def job_title(name: str | None, assignment: Assignment | None) -> str | None:
    """What an LMS's grade sheet calls the work of a job with this name."""
    return name or (assignment.title if assignment else None)


@dataclass(frozen=True)
class StoredAttempt:
    key: RowKey
    assignment_id: str | None
    created_at: float
    result: Row


@dataclass(frozen=True)
class Job:
    id: str
    owner: str
    kind: str
    profile: str
    algorithm_version: str
    base_url: str  # as the submitter reached us, for the links in a webhook
    created_at: float
    expires_at: float
    total: int
    status: str = JobStatus.QUEUED
    succeeded: int = 0
    failed: int = 0
    canceled: int = 0
    finished_at: float | None = None
    name: str | None = None
    metadata_json: str = "{}"
    encoding: str | None = None
    lms: Lms | None = None
    reference_set: str | None = None
    idempotency_key: str | None = None
    fingerprint: str | None = None
    webhook_url: str | None = None
    webhook_state: str | None = None
    webhook_attempts: int = 0
    webhook_due_at: float | None = None
    webhook_error: str | None = None
    assignment: str | None = None
    missing: str = Missing.HOLD
    erased: int = 0  # rows that are gone with their learner, and have left gaps among the positions
    revision: int = 0  # grows with every change that its made files would show
    has_leftovers: bool = False  # blobs that such a change has outdated, and that are still to be removed
    unused_json: str = "[]"  # the uploads that play no part, each with the reason

    @property
    def positions(self) -> int:
        return self.total + self.erased

    @property
    def references_id(self) -> str:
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
    result: Row
    closest_take: int | None = None
    detail: bytes | None = None  # contours and overlay, from which the row's files are made
    fingerprint: bytes | None = None


@dataclass(frozen=True)
class StoredAnalysis:
    source_id: str  # the job or set whose audio it came from, and with which it is deleted
    key: str
    algorithm_version: str
    data: bytes
