"""What each route accepts."""

from collections.abc import Callable
from typing import Any

import orjson
from flask_smorest.fields import Upload as UploadField
from marshmallow import Schema, ValidationError, fields, validate, validates_schema

from intona.errors import InputError
from intona.gradebook import Missing
from intona.pitch_range import parse_pitch_range
from intona.results import Profile
from intona.words.tags import parse_language
from intona_service.context import backend
from intona_service.uploads import Upload
from intona_shared.outgoing import refusal
from intona_shared.records import ID_PATTERN

LONGEST_METADATA = 16_384
PRINTABLE = validate.Regexp(r"^[^\x00-\x1f]*\Z", error="Must not hold control characters.")


class File(UploadField):  # type: ignore[misc]
    def __init__(self, description: str = "", **options: Any) -> None:
        super().__init__(metadata={"description": description} if description else {}, **options)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> Upload:
        if not isinstance(value, Upload):
            raise ValidationError("Must be a file, sent with a file name.")
        return value


def text_field(
    description: str, *, longest: int = 200, checks: tuple[Any, ...] = (), **options: Any
) -> fields.String:
    return fields.String(
        validate=[validate.Length(max=longest), *checks],
        error_messages={"invalid": "Must be text."},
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
    return text_field("The id of a reference set.", **options)


def learner_field(**options: Any) -> fields.String:
    return text_field(
        "The learner's id: any text that you choose.", checks=(PRINTABLE, validate.Length(min=1)), **options
    )


class _ParsedText(fields.String):
    """Text that the library checks, and puts in its usual spelling."""

    def __init__(self, parse: Callable[[str], object], description: str, **options: Any) -> None:
        super().__init__(metadata={"description": description}, **options)
        self._parse = parse

    def _deserialize(self, *arguments: Any, **options: Any) -> str:
        try:
            return str(self._parse(super()._deserialize(*arguments, **options)))
        except InputError as error:
            raise ValidationError(error.message) from None


def language_field(description: str, **options: Any) -> fields.String:
    return _ParsedText(parse_language, description, **options)


def missing_field(default: str) -> fields.String:
    about = f"How an assigned sentence with no counted attempt is treated. {default}"
    return fields.String(
        validate=validate.OneOf([each.value for each in Missing]), metadata={"description": about}
    )


def _student_pattern() -> fields.String:
    return text_field("Which part of a recording's name is the student, such as `{student}_*`.", longest=500)


def _encoding() -> fields.String:
    return text_field(
        "The encoding of a CSV or of the names in a ZIP, such as cp949. Guessed if absent.", longest=40
    )


def _pitch_range(whose: str) -> fields.String:
    return _ParsedText(parse_pitch_range, f"The Hz in which to seek {whose} pitch, such as 75-300.")


def _names(description: str) -> fields.List[str]:
    return _repeated(fields.String(validate=validate.Length(max=1000)), description)


class SortingForm(Schema):
    """For an upload whose files have their roles from their names."""

    encoding = _encoding()
    other_names = _names("The rest of a folder, which is listed as unused and tells who handed in no audio.")
    as_sheet = text_field("The archive's entry that is the sheet.", longest=1000)
    as_reference = _names("Entries of the archive that are models.")
    as_recording = _names("Entries of the archive that are learners' recordings.")
    leave_out = _names("Entries of the archive to ignore.")


class JobForm(Schema):
    profile = fields.String(
        load_default=Profile.SPEECH.value,
        validate=validate.OneOf([profile.value for profile in Profile]),
        metadata={"description": "`classic` gives the notebook's numbers, and no score."},
    )
    name = text_field(
        "A title for people. It heads the grade column of a Canvas import.", checks=(PRINTABLE,)
    )
    metadata = text_field(
        "A JSON object, echoed in the job.", longest=LONGEST_METADATA, checks=(_is_json_object,)
    )
    webhook_url = text_field(
        "Gets a signed POST when the job ends.", longest=2000, checks=(PRINTABLE, _may_be_called)
    )
    feedback_language = language_field(
        "The learner's: en, es, ja, ko or zh. Any other gives English. By default, the assignment's."
    )


class ComparingForm(JobForm):
    language = language_field("Of the sentences, such as en-GB or zh. By default the set's, or a guess.")
    pitch_range = _pitch_range("a student's")
    reference_pitch_range = _pitch_range("a model's")
    assignment = text_field("The id of an assignment, in place of references. The results count in it.")

    @validates_schema
    def leaves_a_set_alone(self, form: dict[str, Any], **_: Any) -> None:
        for name in ("reference_pitch_range", "reference_pitch_tier", "reference_textgrid"):
            if name in form and form.keys() & {"reference_set", "assignment"}:
                raise ValidationError("A reference set takes this when it is made.", name)

    @validates_schema
    def leaves_an_assignment_alone(self, form: dict[str, Any], **_: Any) -> None:
        if "assignment" not in form:
            return
        if form.get("profile") == Profile.CLASSIC:
            raise ValidationError("An assignment needs scores, which classic does not give.", "profile")
        for name in ("reference", "references", "reference_set", "missing"):
            if form.get(name):
                raise ValidationError("An assignment has its own. Leave this out.", name)


class ComparisonForm(ComparingForm):
    student = File("The learner's recording.", required=True)
    reference = File("The model recording. Or give `reference_set` and `sent_no`.")
    reference_set = _reference_set()
    sent_no = text_field("The label of the sentence in the reference set. Recognised if absent.")
    sentence = text_field("The text, whose words the feedback names.", longest=10_000)
    learner = learner_field()
    pitch_tier = File("A Praat PitchTier that replaces the student's tracked pitch.")
    reference_pitch_tier = File("The same for `reference`.")
    reference_textgrid = File("A Praat TextGrid that gives the words of `reference`, and their times.")

    @validates_schema
    def has_one_reference(self, form: dict[str, Any], **_: Any) -> None:
        if "assignment" not in form and ("reference" in form) == ("reference_set" in form):
            raise ValidationError("Send either this file, `reference_set` or `assignment`.", "reference")


class BatchForm(ComparingForm, SortingForm):
    sheet = File("xlsx, xls, ods, CSV or TSV with Sent_NO and Audio_File. Optional with a reference set.")
    references = _repeated(
        File(), "Model recordings, each named for its Sent_NO, and any PitchTiers and TextGrids."
    )
    recordings = _repeated(File(), "Learners' recordings, and any PitchTiers with their stems.")
    archive = File("A ZIP that holds any of the three, or an LMS's download.")
    reference_set = _reference_set()
    missing = missing_field("`hold` by default.")
    student_pattern = _student_pattern()
    worksheet = File(
        "Moodle's offline grading worksheet or Canvas's gradebook export, for `grades` to fill in."
    )


class PreviewForm(SortingForm):
    sheet = File("As for a batch.")
    reference_names = _names("The names that `references` would have.")
    recording_names = _names("The names that `recordings` would have.")
    references = _repeated(File(), "ZIPs among the models, whose names do not say what they hold.")
    recordings = _repeated(File(), "The same among the recordings.")
    archive = File("A ZIP. Only its names and its sheet are read.")
    reference_set = _reference_set()
    assignment = text_field("The id of an assignment, in place of references.")
    student_pattern = _student_pattern()


class LayoutForm(Schema):
    names = _names("The paths of the files in a folder.")
    reference_set = _reference_set()


class RecognitionForm(JobForm):
    recording = File("One word or sentence.", required=True)
    reference_set = _reference_set(required=True)


class TakesForm(SortingForm):
    references = _repeated(File(), "Model recordings. The stem of a name is its label.")
    archive = File("A ZIP of model recordings. A folder named for a label holds several takes.")
    sheet = File("Sent_NO and Sentence, for the texts.")
    pitch_range = _pitch_range("the models'")


class ReferenceSetForm(TakesForm):
    name = text_field("A title for people.", checks=(PRINTABLE,))
    language = language_field("Of the sentences. Guessed if absent.")


class SetPreviewForm(SortingForm):
    sheet = File("As for a set.")
    references = _repeated(File(), "ZIPs among the models, whose names do not say what they hold.")
    reference_names = _names("The names that `references` would have.")
    archive = File("A ZIP. Only its names and its sheet are read.")


class ReferenceSetChangeForm(Schema):
    name = text_field("A title for people.", checks=(PRINTABLE,), allow_none=True)
    language = language_field("Of the sentences.", allow_none=True)
    sentences = fields.Dict(
        fields.String(),
        text_field("", longest=10_000, allow_none=True),
        metadata={"description": "New texts, by label."},
    )


class SignInForm(Schema):
    token = text_field("From the link that `intona serve` or `intona keys link` printed.", required=True)


def limit_field() -> fields.Integer:
    return fields.Integer(load_default=100, validate=validate.Range(1, 1000))


class ResultsQuery(Schema):
    limit = limit_field()
    cursor = fields.Integer(
        load_default=0, validate=validate.Range(0, 10**9), metadata={"description": "From `next`."}
    )


class ListQuery(Schema):
    limit = limit_field()
    cursor = fields.String(
        validate=validate.Regexp(f"^{ID_PATTERN}$"), metadata={"description": "From `next`."}
    )


class LinkQuery(Schema):
    expires = fields.Integer(load_default=0)
    signature = fields.String(load_default="")
