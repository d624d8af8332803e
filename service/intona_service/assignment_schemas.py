"""What the routes of assignments, gradebooks and learners answer."""

from marshmallow import Schema, fields

from intona.gradebook import LearnerGrade, Missing, SentenceSummary
from intona.hard_words import HardWord
from intona_service.record_schemas import schema_of
from intona_service.schemas import RowSchema, always, list_of, names, next_page, one_of, or_null
from intona_shared.lti.records import Sending


class AssignedSentenceSchema(Schema):
    label = always(fields.String)
    sentence = or_null(fields.String)
    audio = names("A signed link for each take, as WAV.")


class AssignmentSummarySchema(Schema):
    id = always(fields.String)
    title = always(fields.String)
    reference_set = always(fields.String)
    sentences = names("The labels that are assigned.")
    course = or_null(fields.String)
    missing = one_of(Missing)
    due_at = or_null(fields.DateTime)
    max_attempts = or_null(fields.Integer)
    feedback_language = or_null(fields.String)
    created_at = always(fields.DateTime)


class AssignmentSchema(AssignmentSummarySchema):
    references = list_of(AssignedSentenceSchema, "The assigned sentences, in order.")
    audio_days = always(fields.Float, about="How long an attempt's audio and figures are kept.")
    max_audio_seconds = always(fields.Integer)
    learner = or_null(fields.String, about="Whose token is reading.")
    lms = always(fields.Boolean, about="Whether it belongs to a course in an LMS.")
    links = always(
        fields.Dict, fields.String(), fields.String(), about="Signed: `report`, `csv` and `grades`."
    )


class AssignmentPageSchema(Schema):
    results = list_of(AssignmentSummarySchema)
    next = next_page()


class TokenSummarySchema(Schema):
    learner = always(fields.String)
    expires_at = always(fields.DateTime)


class TokenSchema(TokenSummarySchema):
    token = always(fields.String, about="A bearer token. It is shown only now.")
    url = always(fields.String, about="The learner's practice page.")


class TokenPageSchema(Schema):
    results = list_of(TokenSummarySchema)
    next = next_page()


LearnerGradeSchema = schema_of(LearnerGrade)


class GradebookPageSchema(Schema):
    results = list_of(LearnerGradeSchema)
    next = next_page()


class SendingSchema(Schema):
    learner = always(fields.String)
    state = one_of(Sending)
    reason = or_null(fields.String, about="Why the grade waits, is held or was refused.")
    sent_grade = or_null(fields.Float, about="The last that the LMS took.")
    sent_at = or_null(fields.DateTime)


class SendingPageSchema(Schema):
    results = list_of(SendingSchema)
    roster_error = or_null(fields.String, about="Why learners who have not begun may be missing.")
    next = next_page()


class JobGradebookPageSchema(GradebookPageSchema):
    sentences = list_of(schema_of(SentenceSummary), "The whole class's figures, on every page.")


class SummarySchema(Schema):
    learners = always(fields.Integer)
    sentences = list_of(schema_of(SentenceSummary), "The whole class's figures.")
    words = list_of(schema_of(HardWord), "The words that the class finds hardest, worst first.")


class AttemptSchema(RowSchema):
    id = always(fields.String)
    job = always(fields.String, about="The job that it came with, which may have expired.")
    assignment = or_null(fields.String)
    accepted = always(fields.Boolean, about="Whether a teacher has let it count despite its flags.")
    created_at = always(fields.DateTime)
    audio_expires_at = or_null(fields.DateTime, about="Null once the audio and the links are gone.")


class AttemptPageSchema(Schema):
    results = list_of(AttemptSchema)
    next = next_page()


class ProgressInAssignmentSchema(Schema):
    assignment = always(fields.String)
    grade = or_null(fields.Float)
    first_mean = or_null(fields.Float, about="Of the first attempts.")
    mean = or_null(fields.Float, about="Of the best attempts.")
    scored = always(fields.Integer, about="Sentences with a mark.")
    attempts = always(fields.Integer)


class CourseLearnerSchema(Schema):
    learner = always(fields.String)
    name = or_null(fields.String)
    assignments = list_of(ProgressInAssignmentSchema, "Those that the learner is in, oldest first.")


class CourseAssignmentSchema(AssignmentSummarySchema):
    summary = always(fields.Nested, SummarySchema)


class CoursePageSchema(Schema):
    assignments = list_of(CourseAssignmentSchema, "By due date, or else by when they were made.")
    results = list_of(CourseLearnerSchema)
    next = next_page()


class LearnerAssignmentSchema(AssignmentSummarySchema):
    gradebook = always(fields.Nested, LearnerGradeSchema)


class HistorySchema(AttemptPageSchema):
    learner = always(fields.String)
    assignments = list_of(LearnerAssignmentSchema)
