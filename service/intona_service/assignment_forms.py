"""What the routes of assignments, gradebooks and learners accept."""

from datetime import UTC
from typing import Any

from marshmallow import Schema, fields, validate

from intona_service.forms import (
    PRINTABLE,
    File,
    ListQuery,
    ResultsQuery,
    language_field,
    learner_field,
    limit_field,
    missing_field,
    text_field,
)
from intona_shared.records import ATTEMPT_PATTERN

LONGEST_COMMENT = 5000
MOST_ATTEMPTS = 1000
_NO_NUL = validate.Regexp(r"^[^\x00]*$", error="Must not hold a NUL character.")


class Moment(fields.AwareDateTime):
    """Seconds since the epoch, from a time that states its zone."""

    def _deserialize(self, *arguments: Any, **options: Any) -> Any:
        moment = super()._deserialize(*arguments, **options)
        try:
            return moment.astimezone(UTC).timestamp()
        except OverflowError:
            raise self.make_error("invalid", obj_type="datetime") from None


def _title(**options: Any) -> fields.String:
    return text_field("For people.", checks=(PRINTABLE, validate.Length(min=1)), **options)


def _course(**options: Any) -> fields.String:
    return text_field(
        "Any name that its course's assignments share.", checks=(PRINTABLE, validate.Length(min=1)), **options
    )


class AssignmentChangeForm(Schema):
    title = _title()
    sentences = fields.List(
        fields.String(validate=validate.Length(max=1000)),
        validate=validate.Length(min=1, max=20_000),
        metadata={"description": "Labels of the set, in order. By default all that it has now."},
    )
    course = _course(allow_none=True)
    missing = missing_field("`zero` by default.")
    due_at = Moment(allow_none=True, metadata={"description": "After this, single attempts are refused."})
    max_attempts = fields.Integer(
        strict=True,
        allow_none=True,
        validate=validate.Range(1, MOST_ATTEMPTS),
        metadata={"description": "Scored attempts for each learner and sentence."},
    )
    feedback_language = language_field(
        "Of the feedback, unless an attempt asks for another.", allow_none=True
    )


class AssignmentForm(AssignmentChangeForm):
    title = _title(required=True)
    reference_set = text_field("The id of a reference set.", required=True)


class AssignmentsQuery(ListQuery):
    course = _course()


class TokenForm(Schema):
    learner = learner_field(required=True)
    name = text_field("Shown in the gradebook.", checks=(PRINTABLE,))
    expires_at = Moment(metadata={"description": "In 180 days by default."})


class OverrideForm(Schema):
    grade = fields.Float(
        allow_none=True,
        validate=validate.Range(0, 100),
        metadata={"description": "In place of ours. Null gives ours back; absent leaves it as it is."},
    )
    comment = text_field("For the learner.", longest=LONGEST_COMMENT, checks=(_NO_NUL,), allow_none=True)


class SentenceOverrideForm(OverrideForm):
    accept = fields.Boolean(
        metadata={
            "description": "Whether the attempts that are flagged now count. An empty body accepts them."
        }
    )
    attempt = text_field("With `accept`: only the attempt with this id.")


class WorksheetForm(Schema):
    worksheet = File("Moodle's offline grading worksheet, or Canvas's gradebook export.", required=True)


class HistoryQuery(Schema):
    limit = limit_field()
    cursor = fields.String(
        validate=validate.Regexp(rf"^{ATTEMPT_PATTERN}\Z"), metadata={"description": "From `next`."}
    )


class AttemptsQuery(HistoryQuery):
    learner = learner_field()
    sent_no = text_field("A label.", longest=1000)
    to_check = fields.Boolean(
        metadata={
            "description": "Only those that are flagged and not accepted, or lack a score or a learner."
        }
    )


class MoveForm(Schema):
    learner = learner_field()
    sent_no = text_field(
        "The label of the sentence that it really is. It is then scored again.", longest=1000
    )


class SendAgainForm(Schema):
    learner = learner_field()
    lowered = fields.Boolean(
        metadata={"description": "Whether a grade that fell goes too. By default only if `learner` is given."}
    )


class GradebookQuery(ResultsQuery):
    learner = learner_field()
