"""What each route answers."""

from collections.abc import Iterable
from typing import Any

from marshmallow import Schema, fields, validate

from intona.gradebook import LearnerGrade, SentenceSummary
from intona.results import RECOGNITION_FIELDS, Entry, Profile, Row
from intona_service.record_schemas import fields_of, schema_of
from intona_shared.files import JOB_FILES, ROW_FILES
from intona_shared.records import JobStatus, WebhookState


def _always(kind: Any, *arguments: Any, about: str = "", **options: Any) -> Any:
    return kind(*arguments, required=True, metadata={"description": about} if about else {}, **options)


def _or_null(kind: Any, *arguments: Any, about: str = "") -> Any:
    return _always(kind, *arguments, about=about, allow_none=True)


def _one_of(values: Iterable[str], about: str = "") -> Any:
    return _always(fields.String, about=about, validate=validate.OneOf([str(value) for value in values]))


def _list_of(schema: type[Schema], about: str = "") -> Any:
    return _always(fields.List, fields.Nested(schema), about=about)


def _names(about: str = "") -> Any:
    return _always(fields.List, fields.String(), about=about)


def _next() -> Any:
    return _or_null(fields.String, about="The URL of the next page.")


class FaultSchema(Schema):
    message = _always(fields.String)
    field = fields.String()
    file = fields.String()
    code = fields.String()


class ProblemSchema(Schema):
    type = _always(fields.String)
    title = _always(fields.String)
    status = _always(fields.Integer)
    code = _always(fields.String, about="Stable; for programs.")
    detail = _always(fields.String, about="For people.")
    field = fields.String(metadata={"description": "The request's field at fault."})
    errors = fields.List(fields.Nested(FaultSchema), metadata={"description": "Each bad field or file."})


class RowLinksSchema(Schema.from_dict({link: fields.String() for link in ROW_FILES})):  # type: ignore[misc]
    """Signed links. A row has those that apply to it, once it has succeeded."""


class RowSchema(Schema.from_dict(fields_of(Row, optional=RECOGNITION_FIELDS))):  # type: ignore[misc]
    links = _always(fields.Nested, RowLinksSchema)


def _series(about: str = "") -> Any:
    return _always(fields.List, fields.Float(allow_none=True), about=about)


def _path() -> Any:
    about = "Pairs of the reference's frame and the student's, counting voiced frames only."
    return _always(fields.List, fields.List(fields.Integer()), about=about)


class ContourSchema(Schema):
    duration = _always(fields.Float)
    time = _series()
    f0_hz = _series("Null where unvoiced.")


class OverlaySchema(Schema):
    time = _series("Each of the student's frames.")
    reference_time = _series("The matching moment of the model.")
    student_semitones = _series("About the speaker's own level. Null where unvoiced.")
    reference_semitones = _series()


class ContoursSchema(Schema):
    reference = _always(fields.Nested, ContourSchema)
    student = _always(fields.Nested, ContourSchema)
    dtw_path = _path()
    ddtw_path = _path()
    overlay = _or_null(fields.Nested, OverlaySchema, about="Null under `classic`.")


class RowPageSchema(Schema):
    results = _list_of(RowSchema)
    next = _next()


class GradebookPageSchema(Schema):
    results = _list_of(schema_of(LearnerGrade))
    sentences = _list_of(schema_of(SentenceSummary), "The whole class's figures, on every page.")
    next = _next()


class CountsSchema(Schema):
    total = _always(fields.Integer)
    succeeded = _always(fields.Integer)
    failed = _always(fields.Integer)
    canceled = _always(fields.Integer)


class JobLinksSchema(Schema.from_dict({link: fields.String() for link in ("self", "results", *JOB_FILES)})):  # type: ignore[misc]
    """`self` and `results` need the key. The others are signed."""


class WebhookSchema(Schema):
    status = _one_of(WebhookState)
    attempts = _always(fields.Integer)
    error = _or_null(fields.String)


class JobSchema(Schema):
    id = _always(fields.String)
    kind = _one_of(["comparison", "batch", "recognition"])
    name = _or_null(fields.String)
    status = _one_of(JobStatus, "Failed rows do not fail a batch.")
    profile = _one_of(Profile)
    algorithm_version = _always(fields.String)
    counts = _always(fields.Nested, CountsSchema)
    created_at = _always(fields.DateTime)
    finished_at = _or_null(fields.DateTime)
    expires_at = _always(fields.DateTime)
    metadata = _always(fields.Dict)
    encoding = _or_null(fields.String, about="How a CSV or a ZIP's names were read.")
    lms = _or_null(fields.String, about="`moodle` or `canvas`, when the file names are theirs.")
    reference_set = _or_null(fields.String)
    webhook = _or_null(fields.Nested, WebhookSchema)
    result = _or_null(fields.Nested, RowSchema, about="The one row of a comparison or recognition.")
    links = _always(fields.Nested, JobLinksSchema)


class WebhookEventSchema(Schema):
    type = _one_of(f"job.{status}" for status in (JobStatus.SUCCEEDED, JobStatus.FAILED, JobStatus.CANCELED))
    timestamp = _always(fields.DateTime, about="When the job ended.")
    data = _always(fields.Nested, JobSchema)


class JobPageSchema(Schema):
    results = _list_of(JobSchema)
    next = _next()


class PreviewRowSchema(Schema.from_dict(fields_of(Entry))):  # type: ignore[misc]
    recording_file = _or_null(fields.String, about="The file that Audio_File matched.")


class PreviewCountsSchema(Schema):
    total = _always(fields.Integer)
    matched = _always(fields.Integer)
    failed = _always(fields.Integer)


class PreviewSchema(Schema):
    counts = _always(fields.Nested, PreviewCountsSchema)
    rows = _list_of(PreviewRowSchema)
    missing_references = _names("Each Sent_NO that has no reference.")
    missing_recordings = _names("Each Audio_File that has no recording.")
    unused_references = _names()
    unused_recordings = _names()
    encoding = _or_null(fields.String)
    lms = _or_null(fields.String)


class LayoutSchema(Schema):
    sheet = _or_null(fields.String)
    references = _names()
    recordings = _names()


class ReferenceSchema(Schema):
    label = _always(fields.String)
    sentence = _or_null(fields.String)
    files = _names("Its takes.")


class ReferenceSetSummarySchema(Schema):
    id = _always(fields.String)
    name = _or_null(fields.String)
    created_at = _always(fields.DateTime)
    takes = _always(fields.Integer, about="How many recordings it holds.")
    encoding = _or_null(fields.String)


class ReferenceSetSchema(ReferenceSetSummarySchema):
    references = _list_of(ReferenceSchema)


class ReferenceSetPageSchema(Schema):
    results = _list_of(ReferenceSetSummarySchema)
    next = _next()


class ProgressSchema(Schema):
    stage = _one_of(["analysing", "drawing", "packing"])
    done = _always(fields.Integer, about="Rows that have been through this stage.")
    total = _always(fields.Integer)


class KeySchema(Schema):
    key = _always(fields.String)


class HealthSchema(Schema):
    status = _always(fields.String)
