"""What each route accepts."""

from typing import Any

import orjson
from flask_smorest.fields import Upload as UploadField
from marshmallow import Schema, ValidationError, fields, validate, validates_schema

from intona.errors import InputError
from intona.pitch_range import parse_pitch_range
from intona.results import Profile
from intona_service.context import backend
from intona_service.uploads import Upload
from intona_shared.outgoing import refusal
from intona_shared.records import ID_PATTERN, JobStatus

LONGEST_METADATA = 16_384
_PRINTABLE = validate.Regexp(r"^[^\x00-\x1f]*$", error="Must not hold control characters.")


class File(UploadField):  # type: ignore[misc]
    def __init__(self, description: str = "", **options: Any) -> None:
        super().__init__(metadata={"description": description} if description else {}, **options)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> Upload:
        if not isinstance(value, Upload):
            raise ValidationError("Must be a file, sent with a file name.")
        return value


def _text(
    description: str, *, longest: int = 200, checks: tuple[Any, ...] = (), **options: Any
) -> fields.String:
    return fields.String(
        validate=[validate.Length(max=longest), *checks],
        error_messages={"invalid": "Must be text, not a file."},
        metadata={"description": description},
        **options,
    )


def _repeated(inner: fields.Field[Any], description: str) -> fields.List[Any]:
    return fields.List(inner, load_default=list, metadata={"description": description})


def _is_json_object(text: str) -> None:
    try:
        if isinstance(orjson.loads(text), dict):
            return
    except orjson.JSONDecodeError:
        pass
    raise ValidationError('Must be a JSON object, such as {"course": "EN101"}.')


def _may_be_called(url: str) -> None:
    validate.URL(schemes={"http", "https"}, require_tld=False)(url)
    if reason := refusal(url, backend().settings):
        raise ValidationError(reason)


def _reference_set(**options: Any) -> fields.String:
    return _text("The id of a reference set.", **options)


def _encoding() -> fields.String:
    return _text(
        "The encoding of a CSV or of the names in a ZIP, such as cp949. Guessed if absent.", longest=40
    )


class PitchRangeField(fields.String):
    def __init__(self, whose: str) -> None:
        super().__init__(metadata={"description": f"The Hz in which to seek {whose} pitch, such as 75-300."})

    def _deserialize(self, *arguments: Any, **options: Any) -> str:
        try:
            return str(parse_pitch_range(super()._deserialize(*arguments, **options)))
        except InputError as error:
            raise ValidationError(error.message) from None


def _names(description: str) -> fields.List[str]:
    return _repeated(fields.String(validate=validate.Length(max=1000)), description)


class JobForm(Schema):
    profile = fields.String(
        load_default=Profile.SPEECH.value,
        validate=validate.OneOf([profile.value for profile in Profile]),
        metadata={"description": "`classic` gives the notebook's numbers, and no score."},
    )
    name = _text("A title for people. It heads the grade column of a Canvas import.", checks=(_PRINTABLE,))
    metadata = _text("A JSON object, echoed in the job.", longest=LONGEST_METADATA, checks=(_is_json_object,))
    webhook_url = _text(
        "Gets a signed POST when the job ends.", longest=2000, checks=(_PRINTABLE, _may_be_called)
    )


class ComparingForm(JobForm):
    pitch_range = PitchRangeField("a student's")
    reference_pitch_range = PitchRangeField("a model's")

    @validates_schema
    def leaves_a_set_alone(self, form: dict[str, Any], **_: Any) -> None:
        for name in ("reference_pitch_range", "reference_pitch_tier"):
            if name in form and "reference_set" in form:
                raise ValidationError("A reference set takes this when it is made.", name)


class ComparisonForm(ComparingForm):
    student = File("The learner's recording.", required=True)
    reference = File("The model recording. Or give `reference_set` and `sent_no`.")
    reference_set = _reference_set()
    sent_no = _text("The label of the sentence in the reference set. Recognised if absent.")
    sentence = _text("The text, for titles and reports.", longest=10_000)
    pitch_tier = File("A Praat PitchTier that replaces the student's tracked pitch.")
    reference_pitch_tier = File("The same for `reference`.")

    @validates_schema
    def has_one_reference(self, form: dict[str, Any], **_: Any) -> None:
        if ("reference" in form) == ("reference_set" in form):
            raise ValidationError("Send either this file or `reference_set`.", "reference")


class BatchForm(ComparingForm):
    sheet = File("xlsx, xls, ods, CSV or TSV with Sent_NO and Audio_File. Optional with a reference set.")
    references = _repeated(File(), "Model recordings, each named for its Sent_NO, and any PitchTiers.")
    recordings = _repeated(File(), "Learners' recordings, and any PitchTiers with their stems.")
    archive = File("A ZIP that holds any of the three, or an LMS's download.")
    reference_set = _reference_set()
    encoding = _encoding()


class PreviewForm(Schema):
    sheet = File("As for a batch.")
    reference_names = _names("The names that `references` would have.")
    recording_names = _names("The names that `recordings` would have.")
    archive = File("A ZIP. Only its names and its sheet are read.")
    reference_set = _reference_set()
    encoding = _encoding()


class LayoutForm(Schema):
    names = _names("The paths of the files in a folder.")
    reference_set = _reference_set()


class RecognitionForm(JobForm):
    recording = File("One word or sentence.", required=True)
    reference_set = _reference_set(required=True)


class ReferenceSetForm(Schema):
    references = _repeated(File(), "Model recordings. The stem of a name is its label.")
    archive = File("A ZIP of model recordings. A folder named for a label holds several takes.")
    sheet = File("Sent_NO and Sentence, for the texts.")
    pitch_range = PitchRangeField("the models'")
    name = _text("A title for people.", checks=(_PRINTABLE,))
    encoding = _encoding()


class SignInForm(Schema):
    token = _text("From the link that `intona serve` or `intona keys link` printed.", required=True)


def _limit() -> fields.Integer:
    return fields.Integer(load_default=100, validate=validate.Range(1, 1000))


class ResultsQuery(Schema):
    limit = _limit()
    cursor = fields.Integer(
        load_default=0, validate=validate.Range(0, 10**9), metadata={"description": "From `next`."}
    )


class ListQuery(Schema):
    limit = _limit()
    cursor = fields.String(
        validate=validate.Regexp(f"^{ID_PATTERN}$"), metadata={"description": "From `next`."}
    )


class JobsQuery(ListQuery):
    status = fields.String(validate=validate.OneOf([status.value for status in JobStatus]))
    metadata = _text("`KEY:VALUE`, or a `VALUE` under any key, at the top of the metadata.", longest=300)


class LinkQuery(Schema):
    expires = fields.Integer(load_default=0)
    signature = fields.String(load_default="")
