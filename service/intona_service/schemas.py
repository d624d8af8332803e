"""What each route answers."""

from collections.abc import Iterable
from typing import Any

from marshmallow import Schema, fields, validate

from intona.export.grades import Skipped
from intona.intake.patterns import Choice
from intona.intake.students import WithoutAudio
from intona.intake.unused import Unused
from intona.results import RECOGNITION_FIELDS, Entry, Profile, Row
from intona_service.record_schemas import fields_of, schema_of
from intona_shared.files import JOB_FILES, ROW_FILES
from intona_shared.records import JobStatus, WebhookState


def always(kind: Any, *arguments: Any, about: str = "", **options: Any) -> Any:
    return kind(*arguments, required=True, metadata={"description": about} if about else {}, **options)


def or_null(kind: Any, *arguments: Any, about: str = "") -> Any:
    return always(kind, *arguments, about=about, allow_none=True)


def one_of(values: Iterable[str], about: str = "") -> Any:
    return always(fields.String, about=about, validate=validate.OneOf([str(value) for value in values]))


def list_of(schema: type[Schema], about: str = "") -> Any:
    return always(fields.List, fields.Nested(schema), about=about)


def names(about: str = "") -> Any:
    return always(fields.List, fields.String(), about=about)


def next_page() -> Any:
    return or_null(fields.String, about="The URL of the next page.")


class FaultSchema(Schema):
    message = always(fields.String)
    field = fields.String()
    file = fields.String()
    code = fields.String()


class ProblemSchema(Schema):
    type = always(fields.String)
    title = always(fields.String)
    status = always(fields.Integer)
    code = always(fields.String, about="Stable; for programs.")
    detail = always(fields.String, about="For people.")
    field = fields.String(metadata={"description": "The request's field at fault."})
    errors = fields.List(fields.Nested(FaultSchema), metadata={"description": "Each bad field or file."})


class RowLinksSchema(Schema.from_dict({link: fields.String() for link in ROW_FILES})):  # type: ignore[misc]
    """Signed links. A row has those that apply to it, once it has succeeded."""


class RowSchema(Schema.from_dict(fields_of(Row, optional=RECOGNITION_FIELDS))):  # type: ignore[misc]
    position = always(fields.Integer, about="Its place in its job, from 0. Erasure leaves gaps.")
    links = always(fields.Nested, RowLinksSchema)


def _series(about: str = "") -> Any:
    return always(fields.List, fields.Float(allow_none=True), about=about)


def _path() -> Any:
    about = "Pairs of the reference's frame and the student's, counting voiced frames only."
    return always(fields.List, fields.List(fields.Integer()), about=about)


class ContourSchema(Schema):
    duration = always(fields.Float)
    time = _series()
    f0_hz = _series("Null where unvoiced.")


class OverlaySchema(Schema):
    time = _series("Each of the student's frames.")
    reference_time = _series("The matching moment of the model.")
    student_semitones = _series("About the speaker's own level. Null where unvoiced.")
    reference_semitones = _series()


class ContoursSchema(Schema):
    reference = always(fields.Nested, ContourSchema)
    student = always(fields.Nested, ContourSchema)
    dtw_path = _path()
    ddtw_path = _path()
    overlay = or_null(fields.Nested, OverlaySchema, about="Null under `classic`.")


class RowPageSchema(Schema):
    results = list_of(RowSchema)
    next = next_page()


BRIEF_FIELDS = (
    *("row", "sent_no", "audio_file", "student", "learner", "reference_file", "error", "flags"),
    *("status", "profile", "score", "sentence_match", "words_problem", "dtw"),
)


class MessageSchema(Schema):
    message = always(fields.String)


class MarkSchema(Schema.from_dict({name: fields_of(Row)[name] for name in BRIEF_FIELDS})):  # type: ignore[misc]
    feedback = list_of(MessageSchema, "Only the worst item.")
    position = always(fields.Integer)


class MarkPageSchema(Schema):
    results = list_of(MarkSchema)
    next = next_page()


class CountsSchema(Schema):
    total = always(fields.Integer)
    succeeded = always(fields.Integer)
    failed = always(fields.Integer)
    canceled = always(fields.Integer)


class JobLinksSchema(Schema.from_dict({link: fields.String() for link in ("self", "results", *JOB_FILES)})):  # type: ignore[misc]
    """`self` and `results` need the key. The others are signed."""


class WebhookSchema(Schema):
    status = one_of(WebhookState)
    attempts = always(fields.Integer)
    error = or_null(fields.String)


class JobSchema(Schema):
    id = always(fields.String)
    kind = one_of(["comparison", "batch", "recognition"])
    name = or_null(fields.String)
    status = one_of(JobStatus, "Failed rows do not fail a batch.")
    profile = one_of(Profile)
    algorithm_version = always(fields.String)
    counts = always(fields.Nested, CountsSchema)
    created_at = always(fields.DateTime)
    finished_at = or_null(fields.DateTime)
    expires_at = always(fields.DateTime)
    metadata = always(fields.Dict)
    encoding = or_null(fields.String, about="How a CSV or a ZIP's names were read.")
    lms = or_null(fields.String, about="`moodle` or `canvas`, when the file names are theirs.")
    reference_set = or_null(fields.String)
    unused = list_of(schema_of(Unused), "Up to 200 of the uploads that play no part.")
    assignment = or_null(fields.String)
    missing = or_null(
        fields.String, about="How its gradebook treats a missing sentence; null in an assignment."
    )
    webhook = or_null(fields.Nested, WebhookSchema)
    result = or_null(fields.Nested, RowSchema, about="The one row of a comparison or recognition.")
    links = always(fields.Nested, JobLinksSchema)


class WebhookEventSchema(Schema):
    type = one_of(f"job.{status}" for status in (JobStatus.SUCCEEDED, JobStatus.FAILED, JobStatus.CANCELED))
    timestamp = always(fields.DateTime, about="When the job ended.")
    data = always(fields.Nested, JobSchema)


class JobPageSchema(Schema):
    results = list_of(JobSchema)
    next = next_page()


class PreviewRowSchema(Schema.from_dict(fields_of(Entry))):  # type: ignore[misc]
    recording_file = or_null(fields.String, about="The file that Audio_File matched.")


class PreviewCountsSchema(Schema):
    total = always(fields.Integer)
    matched = always(fields.Integer)
    failed = always(fields.Integer)


class PreviewStudentSchema(Schema):
    student = or_null(fields.String)
    lms_id = or_null(fields.String)
    learner = or_null(fields.String)
    recordings = always(fields.Integer)
    unclear = always(fields.Boolean, about="Whether the names leave in doubt whose these are.")


class FileRoleSchema(Schema):
    name = always(fields.String)
    role = one_of(["sheet", "reference", "recording", "pitch_tier", "textgrid", "unused"])


class SortedFilesSchema(Schema):
    files = list_of(FileRoleSchema)
    unused = list_of(schema_of(Unused))
    encoding = or_null(fields.String)


class PreviewSchema(SortedFilesSchema):
    students = list_of(PreviewStudentSchema)
    student_patterns = list_of(
        schema_of(Choice), "Values for `student_pattern`, with the students that each gives."
    )
    without_audio = list_of(schema_of(WithoutAudio), "Those who handed in only documents or text.")
    counts = always(fields.Nested, PreviewCountsSchema)
    rows = list_of(PreviewRowSchema)
    missing_references = names("Each Sent_NO that has no reference.")
    missing_recordings = names("Each Audio_File that has no recording.")
    unused_references = names()
    unused_recordings = names()
    lms = or_null(fields.String)


class LayoutSchema(Schema):
    sheet = or_null(fields.String)
    references = names()
    recordings = names()
    others = names("The rest. Send them as `other_names`, so that the job lists them.")


class LabelSchema(Schema):
    label = always(fields.String)
    sentence = or_null(fields.String)
    files = names("Its takes.")


class SetPreviewSchema(SortedFilesSchema):
    references = list_of(LabelSchema)


class ReferenceSchema(LabelSchema):
    audio = names("A signed link for each take, as WAV.")


class ReferenceSetSummarySchema(Schema):
    id = always(fields.String)
    name = or_null(fields.String)
    created_at = always(fields.DateTime)
    takes = always(fields.Integer, about="How many recordings it holds.")
    language = or_null(fields.String)
    encoding = or_null(fields.String)


class ReferenceSetSchema(ReferenceSetSummarySchema):
    references = list_of(ReferenceSchema)
    unused = fields.List(
        fields.Nested(schema_of(Unused)),
        metadata={"description": "After an upload, if any of it plays no part."},
    )


class ReferenceSetPageSchema(Schema):
    results = list_of(ReferenceSetSummarySchema)
    next = next_page()


class ProgressSchema(Schema):
    stage = one_of(["analysing", "drawing", "packing"])
    done = always(fields.Integer, about="Rows that have been through this stage.")
    total = always(fields.Integer)


class GradeFileSchema(Schema):
    has_worksheet = always(fields.Boolean)
    filled = always(fields.Integer, about="Grades that the file gives.")
    skipped = list_of(schema_of(Skipped))


class CallerSchema(Schema):
    owner = always(fields.String)
    from_link = always(fields.Boolean, about="Whether a sign-in link gave this key.")
    max_audio_seconds = always(fields.Float, about="The longest recording that is analysed.")


class KeySchema(Schema):
    key = always(fields.String)


class HealthSchema(Schema):
    status = always(fields.String)
