"""The one rule from attempts to grades. Reports, grade files, assignments and the LMS all count this way.

A learner's best attempt at each assigned sentence counts, unless it is flagged and not yet accepted.
The grade is their mean. The API process imports this, so it is plain Python.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from operator import attrgetter
from statistics import fmean
from typing import Annotated, NamedTuple

from intona.flags import FlagCode
from intona.intake.names import quoted
from intona.results import Profile, Row

GRADE_DECIMALS = 2
# All that `make_gradebook` reads of a row.
GRADED_FIELDS = (
    *("learner", "student", "lms_id", "sent_no", "sentence", "matched"),
    *("profile", "score", "dtw.normalized", "flags.code", "feedback.message"),
)
_MARK = attrgetter("mark")
_SORTED_DIGITS = 20  # numbers in names are padded to this, so that 2 comes before 10


class Missing(StrEnum):
    """How an assigned sentence with no counted attempt is treated."""

    HOLD = "hold"  # the learner has no grade yet
    ZERO = "zero"
    IGNORE = "ignore"  # it is left out of the mean


@dataclass(frozen=True)
class Learner:
    learner: Annotated[str | None, "The id. Null for the rows that name nobody."]
    name: str | None = None
    lms_id: str | None = None


class Attempt(NamedTuple):
    """The little of a row that a grade depends on. An assignment reads these by the thousand."""

    id: str
    sent_no: str | None
    mark: float | None
    flags: Collection[str] = ()
    feedback: str | None = None
    position: int | None = None


@dataclass(frozen=True)
class Override:
    """What a teacher has said of a learner's whole grade, or of one sentence."""

    grade: float | None = None
    comment: str | None = None
    accepted: tuple[str, ...] = ()  # ids of flagged attempts that count all the same


Overrides = Mapping[str | None, Override]  # by sentence; under None, for the whole grade
_NOTHING_SAID = Override()


@dataclass(frozen=True)
class SentenceGrade:
    """What counts of one learner's attempts at one sentence."""

    sent_no: str | None
    assigned: Annotated[bool, "Whether it is part of the grade."]
    mark: Annotated[float | None, "The teacher's, or else ours."]
    our_mark: Annotated[float | None, "The best score that counts or, under `classic`, the least distance."]
    first_mark: Annotated[float | None, "That of the first attempt that counts."]
    overridden: bool
    comment: str | None
    attempt: Annotated[
        str | None, "The best attempt's id; with none that counts, a flagged or the last one's."
    ]
    position: Annotated[int | None, "In a job's gradebook, that attempt's `position`."]
    attempts: Annotated[int, "Rows, with or without a mark."]
    rows_not_scored: int
    flagged: Annotated[int, "Attempts that wait for a teacher to accept them."]
    accepted: Annotated[tuple[str, ...], "The ids of those that a teacher has accepted."] = ()


@dataclass(frozen=True)
class Summary:
    mean: Annotated[float | None, "Of the marks that there are. Null if there is none."]
    lowest: float | None
    highest: float | None
    scored: Annotated[int, "How many marks the mean is of."]
    rows_not_scored: int
    first_mean: Annotated[float | None, "Of the first attempts."]


@dataclass(frozen=True, kw_only=True)
class LearnerGrade(Learner, Summary):
    grade: Annotated[float | None, "0 to 100: the teacher's, or else by the rule. Null while it is held."]
    our_grade: Annotated[float | None, "What it would be if the teacher had overridden nothing."]
    overridden: Annotated[bool, "Whether the teacher gave the whole grade."]
    held: Annotated[str | None, "Why there is no grade."]
    comment: Annotated[str | None, "The teacher's."]
    feedback: Annotated[str | None, "The main feedback on the weakest sentence."]
    sentences: Annotated[
        tuple[SentenceGrade, ...], "Those that are assigned, and any other that was recorded."
    ]

    @property
    def comment_for_lms(self) -> str | None:
        """The teacher's comments, or else our feedback."""
        on_sentences = (f"{each.sent_no}: {each.comment}" for each in self.sentences if each.comment)
        return "\n".join(filter(None, [self.comment, *on_sentences])) or self.feedback


@dataclass(frozen=True)
class SentenceSummary(Summary):
    sent_no: Annotated[str | None, "Null for the rows whose sentence is not known."]
    sentence: str | None


@dataclass(frozen=True)
class Gradebook:
    """Both are in natural order. The rows with no learner, or no sentence, are gathered in a last entry."""

    learners: tuple[LearnerGrade, ...]
    sentences: tuple[SentenceSummary, ...]


def mark_of(row: Row) -> float | None:
    if row.profile == Profile.CLASSIC:
        return row.dtw.normalized if row.dtw else None
    return row.score


def attempt_of(row: Row, attempt_id: str, position: int | None = None) -> Attempt:
    feedback = row.feedback[0].message if row.feedback else None
    return Attempt(
        attempt_id, row.sent_no or None, mark_of(row), [f.code for f in row.flags], feedback, position
    )


def make_gradebook(
    rows: Sequence[Row],
    *,
    missing: Missing = Missing.HOLD,
    without_audio: Iterable[Learner] = (),
    overrides: Mapping[str, Overrides] | None = None,
    positions: Sequence[int] | None = None,
    only: str | None = None,
) -> Gradebook:
    """A plain batch's. `positions` are the rows' places in their job, where these have gaps.

    With `only`, the gradebook holds that one learner, who is graded as among all the others.

    A learner is assigned the sentences that the sheet lists for them or, where sentences were
    recognised, those that at least half of the class recorded.
    """
    names: dict[str | None, tuple[str | None, str | None]] = {}
    attempts: dict[str | None, list[Attempt]] = defaultdict(list)
    for position, row in zip(positions or range(len(rows)), rows, strict=True):
        if only in (None, row.learner):
            name, lms_id = names.get(row.learner, (None, None))
            names[row.learner] = name or row.student, lms_id or row.lms_id
            attempts[row.learner].append(attempt_of(row, str(position), position))
    class_size = len({row.learner for row in rows} - {None})
    recorded = Counter(
        label for _, label in {(r.learner, r.sent_no) for r in rows if r.matched and r.learner}
    )
    common = {label for label, count in recorded.items() if label and 2 * count >= class_size}
    by_distance = rows[0].profile == Profile.CLASSIC

    def graded(person: Learner) -> LearnerGrade:
        own = {attempt.sent_no for attempt in attempts[person.learner] if attempt.sent_no}
        assigned = common | own if missing == Missing.IGNORE else common or own
        theirs = (overrides or {}).get(person.learner or "", {})
        labels = sorted(assigned, key=_label_order)
        return grade_learner(
            person, attempts[person.learner], labels, missing, theirs, by_distance=by_distance
        )

    everyone = [Learner(learner, *known) for learner, known in names.items()]
    everyone += [each for each in without_audio if each.learner not in names and only in (None, each.learner)]
    learners = tuple(map(graded, sorted(everyone, key=lambda person: (not person.learner, sort_key(person)))))
    texts = {row.sent_no: row.sentence for row in reversed(rows) if row.sentence and row.sent_no}
    return Gradebook(learners, summarize_sentences(learners, texts))


def grade_learner(
    person: Learner,
    attempts: Sequence[Attempt],
    assigned: Sequence[str],
    missing: Missing,
    overrides: Overrides,
    *,
    by_distance: bool = False,
) -> LearnerGrade:
    """`attempts` are oldest first. Distances, where lower is better, give no grade."""
    by_sentence: dict[str | None, list[Attempt]] = {label: [] for label in assigned}
    for attempt in attempts:
        by_sentence.setdefault(attempt.sent_no, []).append(attempt)
    accepted = {attempt_id for override in overrides.values() for attempt_id in override.accepted}
    wanted = set(assigned)
    sentences = tuple(
        _grade_sentence(
            label, label in wanted, own, accepted, overrides.get(label or "", _NOTHING_SAID), by_distance
        )
        for label, own in by_sentence.items()
    )
    counted = [sentence for sentence in sentences if sentence.assigned]
    is_unclear = any(FlagCode.STUDENT_UNCLEAR in a.flags and a.id not in accepted for a in attempts)
    held = _why_held(person, counted, has_attempts=bool(attempts), is_unclear=is_unclear)
    by_rule, ours = (
        None if by_distance or is_unclear or not person.learner else _grade(marks, missing)
        for marks in ([each.mark for each in counted], [each.our_mark for each in counted])
    )
    whole = overrides.get(None, _NOTHING_SAID)
    grade = by_rule if whole.grade is None else whole.grade
    return LearnerGrade(
        **vars(person),
        **vars(_summary(sentences)),
        grade=grade,
        our_grade=ours,
        overridden=whole.grade is not None,
        held=held if grade is None and not by_distance else None,
        comment=whole.comment,
        feedback=_main_feedback(counted, attempts),
        sentences=sentences,
    )


def summarize_sentences(
    learners: Iterable[LearnerGrade], texts: Mapping[str, str | None]
) -> tuple[SentenceSummary, ...]:
    by_sentence: dict[str | None, list[SentenceGrade]] = defaultdict(list)
    for learner in learners:
        for sentence in learner.sentences:
            by_sentence[sentence.sent_no].append(sentence)
    return tuple(
        SentenceSummary(**vars(_summary(by_sentence[label])), sent_no=label, sentence=texts.get(label or ""))
        for label in sorted(by_sentence, key=lambda label: (not label, natural_order(label), label))
    )


@lru_cache(maxsize=1024)  # every learner has the same few labels
def _label_order(label: str) -> str:
    return natural_order(label)


def natural_order(text: str | None) -> str:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(_SORTED_DIGITS), (text or "").casefold())


def sort_key(person: Learner) -> str:
    """By name, and by id among namesakes."""
    return f"{natural_order(person.name or person.learner)} {natural_order(person.learner)}"


def _grade_sentence(
    label: str | None,
    is_assigned: bool,
    attempts: Sequence[Attempt],
    accepted: Collection[str],
    said: Override,
    by_distance: bool,
) -> SentenceGrade:
    counted: list[Attempt] = []
    waiting: list[Attempt] = []
    for each in attempts:
        if each.mark is not None:
            (waiting if each.flags and each.id not in accepted else counted).append(each)
    best = attempts[-1] if attempts else None
    if marked := counted or waiting:
        best = (min if by_distance else max)(marked, key=_MARK)
    ours = best.mark if best and counted else None
    return SentenceGrade(
        sent_no=label,
        assigned=is_assigned,
        mark=ours if said.grade is None else said.grade,
        our_mark=ours,
        first_mark=counted[0].mark if counted else None,
        overridden=said.grade is not None,
        comment=said.comment,
        attempt=best.id if best else None,
        position=best.position if best else None,
        attempts=len(attempts),
        rows_not_scored=len(attempts) - len(counted) - len(waiting),
        flagged=len(waiting),
        accepted=tuple(each.id for each in attempts if each.id in accepted) if accepted else (),
    )


def _grade(marks: Sequence[float | None], missing: Missing) -> float | None:
    if missing == Missing.HOLD and None in marks:
        return None
    counted = [mark or 0.0 for mark in marks if mark is not None or missing == Missing.ZERO]
    return round(fmean(counted), GRADE_DECIMALS) if counted else 0.0 if missing == Missing.ZERO else None


def _why_held(
    person: Learner, assigned: Sequence[SentenceGrade], *, has_attempts: bool, is_unclear: bool
) -> str:
    if is_unclear or not person.learner:
        return "The file names do not settle whose recordings these are."
    if not has_attempts:
        return "No recording was handed in."
    lacking = [each for each in assigned if each.mark is None]
    reasons = {
        "No score for": [each.sent_no or "" for each in lacking if not each.flagged],
        "A flagged attempt waits to be accepted for": [
            each.sent_no or "" for each in lacking if each.flagged
        ],
    }
    told = (f"{words} sentence {quoted(labels, most=10)}." for words, labels in reasons.items() if labels)
    return " ".join(told) or "No recording has a score."


def _main_feedback(assigned: Sequence[SentenceGrade], attempts: Sequence[Attempt]) -> str | None:
    said = {attempt.id: attempt.feedback for attempt in attempts if attempt.feedback}
    advised = [each for each in assigned if each.our_mark is not None and each.attempt in said]
    weakest = min(advised, key=lambda each: each.our_mark or 0, default=None)
    return f"{weakest.sent_no}: {said[weakest.attempt or '']}" if weakest else None


def _summary(sentences: Sequence[SentenceGrade]) -> Summary:
    marks = [each.mark for each in sentences if each.mark is not None]
    firsts = [each.first_mark for each in sentences if each.first_mark is not None]
    return Summary(
        mean=fmean(marks) if marks else None,
        lowest=min(marks, default=None),
        highest=max(marks, default=None),
        scored=len(marks),
        rows_not_scored=sum(each.rows_not_scored for each in sentences),
        first_mean=fmean(firsts) if firsts else None,
    )
