"""The row: all that is known of one attempt.

These records are the only list of a row's fields. The JSON, the stored form, the API's schemas and the
CSV's columns are made from them, and the text in `Annotated` is a field's description in OpenAPI.
Stored rows must still load, so a new field needs a default, and a name is never reused.
"""

from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Annotated, Any, Literal

import msgspec

from intona.errors import ErrorCode
from intona.flags import Flag
from intona.measures import Feedback, Measures, Span
from intona.wording.translation import ENGLISH, feedback_language_for
from intona.words.records import Problem

Lms = Literal["moodle", "canvas"]


class Profile(StrEnum):
    SPEECH = "speech"  # a sound contour, with a score and feedback
    CLASSIC = "classic"  # the notebook's distances, exactly


# Raise a profile's version whenever its numbers or its stored analysis change: cached analyses are
# looked up by it.
ALGORITHM_VERSIONS = {Profile.SPEECH: "speech-2", Profile.CLASSIC: "classic-1"}


class RowStatus(StrEnum):
    QUEUED = "queued"  # accepted by the service, and not yet analysed
    SUCCEEDED = "succeeded"
    FAILED = "failed"  # `error` says why
    CANCELED = "canceled"  # its job was stopped first


@dataclass(frozen=True)
class RowError:
    code: ErrorCode
    message: Annotated[str, "Which file is at fault, and what to do."]


@dataclass(frozen=True)
class Distance:
    distance: float
    normalized: Annotated[float, "With K points on the path: DTW / sqrt(K), DDTW / K."]


@dataclass(frozen=True)
class Candidate:
    label: str
    distance: Annotated[float, "0 for the same recording, about 1 for unrelated speech."]


@dataclass(frozen=True)
class ScoredWord:
    """A word, a character of Chinese, or a mora of kana."""

    text: str
    score: Annotated[float | None, "0 to 100, on the scale of the row's score. Null if it was not said."]
    reference: Span
    student: Annotated[Span | None, "Null for a word that was left out."]


@dataclass(frozen=True)
class WordsProblem:
    code: Problem
    message: Annotated[str, "For the teacher: the fault is in the text or the TextGrid, not the attempt."]


@dataclass(frozen=True, kw_only=True)
class Entry:
    """What is known of a row before any analysis."""

    row: Annotated[int, "As the spreadsheet shows it; from 1 without a sheet."] = 1
    sent_no: str | None = None
    sentence: str | None = None
    audio_file: str | None = None
    student: str | None = None
    lms_id: str | None = None
    learner: Annotated[str | None, "Who is graded for it: an id of the owner's choice, or from the name."] = (
        None
    )
    reference_file: Annotated[str | None, "With several takes, the closest."] = None
    extra: Annotated[dict[str, str], "The sheet's other columns."] = field(default_factory=dict)
    error: RowError | None = None
    flags: Annotated[tuple[Flag, ...], "Reasons not to trust the score."] = ()
    pitch_range: Annotated[str | None, "The Hz that the student's pitch was sought in, if given."] = None
    pitch_tier_file: Annotated[str | None, "The PitchTier that replaced the student's pitch."] = None


# The JSON of a row whose sentence was given, and not recognised, leaves these out.
RECOGNITION_FIELDS = ("label", "matched", "candidates")


@dataclass(frozen=True, kw_only=True)
class Row(Entry):
    """One attempt at one sentence."""

    status: RowStatus = RowStatus.QUEUED
    profile: Profile
    algorithm_version: str
    reference_pitch_range: Annotated[str | None, "As `pitch_range`, for the model."] = None
    reference_pitch_tier_file: Annotated[str | None, "As `pitch_tier_file`, for the model."] = None
    score: Annotated[float | None, "0 to 100. Null under `classic`, and for another sentence."] = None
    sentence_match: bool | None = None
    rhythm: Annotated[float | None, "0 to 100, beside the score and no part of it."] = None
    feedback: Annotated[tuple[Feedback, ...], "Worst first."] = ()
    feedback_language: Annotated[str, "Of the feedback, the flags and the figure's labels."] = ENGLISH
    words: Annotated[tuple[ScoredWord, ...] | None, "Null without a text, or without a score."] = None
    words_problem: Annotated[WordsProblem | None, "Why a text or a TextGrid gave no words."] = None
    language: Annotated[str | None, "Of the sentence, as a BCP 47 tag."] = None
    language_guessed: bool = False
    dtw: Distance | None = None
    ddtw: Distance | None = None
    measures: Measures | None = None
    label: Annotated[str | None, "After recognition: the nearest reference."] = None
    matched: Annotated[bool | None, "After recognition: false if even that is far."] = None
    candidates: Annotated[tuple[Candidate, ...], "After recognition: the nearest labels."] = ()

    def to_dict(self) -> dict[str, Any]:
        """The row as the API's JSON has it, without the links."""
        document: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(shown_fields(self)))
        return document


_ROW_FIELDS = [each.name for each in fields(Row)]
_ENTRY_FIELDS = [each.name for each in fields(Entry)]


def shown_fields(row: Row) -> dict[str, Any]:
    """Those that the row's JSON has. Records stay records, for an encoder that takes them."""
    own = {name: getattr(row, name) for name in _ROW_FIELDS}  # a subclass may have more
    if row.label is None:
        for name in RECOGNITION_FIELDS:
            del own[name]
    return own


def entry_fields(entry: Entry) -> dict[str, Any]:
    return {name: getattr(entry, name) for name in _ENTRY_FIELDS}


def new_row(entry: Entry, profile: Profile) -> Row:
    """A row that has no result yet. It has failed already if the entry has an error."""
    status = RowStatus.FAILED if entry.error else RowStatus.QUEUED
    return Row(
        **entry_fields(entry), status=status, profile=profile, algorithm_version=ALGORITHM_VERSIONS[profile]
    )


def in_languages(row: Row, language: str | None, feedback_language: str | None) -> Row:
    """A row that has no result yet, with the language of its sentence and the one that its learner reads."""
    return replace(row, language=language, feedback_language=feedback_language_for(feedback_language))


def failed(row: Row, code: ErrorCode, message: str) -> Row:
    return replace(row, status=RowStatus.FAILED, error=RowError(code, message))
