"""The one rule from rows to grades. The report, grades.csv and the API all count this way.

A student's best attempt at a sentence is the one that counts. A sentence without a result is left out
of the mean, and is never a zero. The API process imports this, so it is plain Python.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Annotated, NamedTuple

from intona.results import Row

GRADE_DECIMALS = 2
_SORTED_DIGITS = 20  # numbers in names are padded to this, so that 2 comes before 10


@dataclass(frozen=True)
class BestAttempt:
    """What counts of one student's rows for one sentence."""

    sent_no: str | None
    mark: Annotated[float | None, "The score or, under `classic`, the normalized DTW distance."]
    position: Annotated[int, "The best row's place in the results, from 0; with no mark, the first's."]
    attempts: Annotated[int, "Rows, with or without a mark."]
    rows_not_scored: int


@dataclass(frozen=True)
class Summary:
    mean: Annotated[float | None, "Of the best attempts' marks. Null if there is none."]
    lowest: float | None
    highest: float | None
    scored: Annotated[int, "How many marks the mean is of."]
    rows_not_scored: int


@dataclass(frozen=True)
class LearnerGrade(Summary):
    learner: Annotated[str | None, "The LMS's id, or else the name. Null for the rows that name nobody."]
    name: str | None
    lms_id: str | None
    grade: Annotated[float | None, "The mean score, to two decimals. Null without a score."]
    sentences: Annotated[tuple[BestAttempt, ...], "One for each sentence that the student has a row for."]


@dataclass(frozen=True)
class SentenceSummary(Summary):
    sent_no: Annotated[str | None, "Null for the rows whose sentence is not known."]
    sentence: str | None


@dataclass(frozen=True)
class Gradebook:
    """Both are in natural order. The rows with no student, or no sentence, are gathered in a last entry."""

    learners: tuple[LearnerGrade, ...]
    sentences: tuple[SentenceSummary, ...]


class _Student(NamedTuple):
    name: str
    lms_id: str | None


def mark_of(row: Row, *, by_distance: bool) -> float | None:
    if by_distance:
        return row.dtw.normalized if row.dtw else None
    return row.score


def make_gradebook(rows: Sequence[Row], *, by_distance: bool = False) -> Gradebook:
    """Count scores or, for `classic`, normalized DTW distances, where lower is better and gives no grade."""
    marks = [mark_of(row, by_distance=by_distance) for row in rows]
    positions: dict[_Student, dict[str | None, list[int]]] = defaultdict(lambda: defaultdict(list))
    for position, (student, row) in enumerate(zip(_students(rows), rows, strict=True)):
        positions[student][row.sent_no or None].append(position)
    labels = sorted({row.sent_no or None for row in rows}, key=lambda s: (not s, _natural(s), s))
    place = {sent_no: index for index, sent_no in enumerate(labels)}

    learners = []
    by_sentence: dict[str | None, list[BestAttempt]] = {sent_no: [] for sent_no in labels}
    for student in sorted(positions, key=lambda s: (not any(s), _natural(s.name), _natural(s.lms_id))):
        attempts = tuple(
            _best(sent_no, positions[student][sent_no], marks, by_distance=by_distance)
            for sent_no in sorted(positions[student], key=place.__getitem__)
        )
        for attempt in attempts:
            by_sentence[attempt.sent_no].append(attempt)
        summary = _summary(attempts)
        learners.append(
            LearnerGrade(
                **vars(summary),
                learner=student.lms_id or student.name or None,
                name=student.name or None,
                lms_id=student.lms_id,
                grade=None if by_distance or summary.mean is None else round(summary.mean, GRADE_DECIMALS),
                sentences=attempts,
            )
        )
    texts = {row.sent_no or None: row.sentence for row in reversed(rows) if row.sentence}
    sentences = (
        SentenceSummary(**vars(_summary(attempts)), sent_no=sent_no, sentence=texts.get(sent_no))
        for sent_no, attempts in by_sentence.items()
    )
    return Gradebook(tuple(learners), tuple(sentences))


def _best(
    sent_no: str | None, positions: Sequence[int], marks: Sequence[float | None], *, by_distance: bool
) -> BestAttempt:
    scored = {position: mark for position in positions if (mark := marks[position]) is not None}
    best = (min if by_distance else max)(scored, key=scored.__getitem__, default=positions[0])
    return BestAttempt(sent_no, marks[best], best, len(positions), len(positions) - len(scored))


def _summary(attempts: Sequence[BestAttempt]) -> Summary:
    marks = [attempt.mark for attempt in attempts if attempt.mark is not None]
    return Summary(
        mean=fmean(marks) if marks else None,
        lowest=min(marks, default=None),
        highest=max(marks, default=None),
        scored=len(marks),
        rows_not_scored=sum(attempt.rows_not_scored for attempt in attempts),
    )


def _students(rows: Sequence[Row]) -> list[_Student]:
    """Each row's student. The LMS's id tells students apart; without one, the name in any letter case."""
    ids: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        if row.student and row.lms_id:
            ids[row.student.casefold()].add(row.lms_id)
    known: dict[tuple[str | None, str], _Student] = {}
    students = []
    for row in rows:
        name, lms_id = row.student or "", row.lms_id or None
        # A row whose file is missing has a name but no id.
        if not lms_id and len(candidates := ids[name.casefold()]) == 1:
            (lms_id,) = candidates
        students.append(known.setdefault((lms_id, "" if lms_id else name.casefold()), _Student(name, lms_id)))
    return students


def _natural(text: str | None) -> str:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(_SORTED_DIGITS), (text or "").casefold())
