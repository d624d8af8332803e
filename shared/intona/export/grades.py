"""grades.csv: the teacher's own worksheet filled in, or else a line for each student."""

import html
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum

from intona.export.tables import write_csv
from intona.gradebook import GRADE_DECIMALS, Gradebook, LearnerGrade
from intona.intake.worksheets import Line, Worksheet, name_key, worksheet_bytes
from intona.results import Lms

_FULL_MARKS = 100
# Canvas makes an assignment of every column it does not know, except those whose heading contains
# the name of one of its own totals, such as "Current Score".
_CANVAS_COUNT = "Sentences scored for Current Score"


class Skip(StrEnum):
    NO_GRADE = "no_grade"
    NOT_IN_WORKSHEET = "not_in_worksheet"
    AMBIGUOUS = "ambiguous"
    ALREADY_GRADED = "already_graded"
    LOCKED = "locked"
    NO_RECORDINGS = "no_recordings"


_MESSAGES = {
    Skip.NO_GRADE: "There is no grade yet.",
    Skip.NOT_IN_WORKSHEET: "No line of the worksheet matches. Check that it is this assignment's.",
    Skip.AMBIGUOUS: "Several lines or several students match. Enter this grade by hand.",
    Skip.ALREADY_GRADED: "The worksheet has a grade already, which is left alone.",
    Skip.LOCKED: "The worksheet says that this grade cannot be changed.",
    Skip.NO_RECORDINGS: "No recordings belong to this line of the worksheet.",
}


@dataclass(frozen=True)
class Skipped:
    """Someone to whom the file gives no grade."""

    learner: str | None
    name: str | None
    reason: Skip
    message: str


@dataclass(frozen=True)
class GradeFile:
    content: bytes
    filled: int
    skipped: tuple[Skipped, ...]


def grade_file(gradebook: Gradebook, *, lms: Lms | None, assignment: str) -> GradeFile:
    """Without a worksheet: Canvas's form, or the plain one."""
    students = [student for student in gradebook.learners if student.learner]
    graded = [student for student in students if student.grade is not None]
    if lms == "canvas":  # where an empty cell would erase a grade
        header = ["Student", "ID", "Section", assignment, _CANVAS_COUNT]
        content = write_csv(
            header, ([s.name, s.lms_id, None, s.grade, s.scored] for s in graded), for_excel=False
        )
    else:
        content = write_csv(
            ["Student", "ID", "Mean score", "Sentences scored", "Rows not scored", "Held", "Comment"],
            (
                [
                    s.name or s.learner,
                    s.lms_id,
                    s.grade,
                    s.scored,
                    s.rows_not_scored,
                    s.held,
                    s.comment_for_lms,
                ]
                for s in students
            ),
        )
    return GradeFile(
        content, len(graded), tuple(_skipped(s, Skip.NO_GRADE) for s in students if s.grade is None)
    )


def fill_worksheet(sheet: Worksheet, gradebook: Gradebook, *, received: datetime) -> GradeFile:
    """`received` is when the teacher handed the worksheet over. Moodle keeps any grade given after that."""
    owners, skipped = _match(sheet, gradebook)
    lines, filled = [], 0
    for index, line in enumerate(sheet.lines):
        student = owners[index][0] if owners[index] else None
        if reason := _obstacle(sheet, line, owners[index]):
            skipped.append(_skipped(student, reason, sheet.name(line)))
            # Canvas takes every cell that it is given for the newest word.
            lines += [line] if sheet.lms == "moodle" else []
        elif student:
            lines.append(_filled(sheet, line, student, received))
            filled += 1
    table = [*sheet.top, *lines]
    if sheet.lms == "canvas":
        table = [[*line[: sheet.about_student], line[sheet.grade]] for line in table]
    return GradeFile(worksheet_bytes(table), filled, tuple(skipped))


def _match(sheet: Worksheet, gradebook: Gradebook) -> tuple[dict[int, list[LearnerGrade]], list[Skipped]]:
    """The students of each line, and those who have no line."""
    by_id = {sheet.lms_id(line): index for index, line in enumerate(sheet.lines)}
    names, others = defaultdict(list), defaultdict(list)
    for index, line in enumerate(sheet.lines):
        names[name_key(sheet.name(line))].append(index)
        # A group, an address or a login
        for key in set(map(name_key, line[sheet.identifier + 1 : sheet.about_student])):
            others[key].append(index)
    owners: dict[int, list[LearnerGrade]] = defaultdict(list)
    skipped = []
    for student in gradebook.learners:
        key = name_key(student.name or student.learner or "")
        own, named = by_id.get(student.lms_id or ""), names.get(key, [])
        # A Moodle group's id may be a stranger's participant id, so there the name must agree too.
        hidden = own is not None and name_key(sheet.lines[own][0]).startswith(f"{student.lms_id} {key}")
        if own is not None and (sheet.lms == "canvas" or own in named or hidden):
            found = [own]
        elif named:
            found = named if len(named) == 1 and not student.lms_id else []
        else:
            found = next((others[k] for k in (key, name_key(student.learner or "")) if k and k in others), [])
        for index in found:
            owners[index].append(student)
        if not found:
            namesakes = len(named) > 1 and not student.lms_id
            skipped.append(_skipped(student, Skip.AMBIGUOUS if namesakes else Skip.NOT_IN_WORKSHEET))
    return owners, skipped


def _obstacle(sheet: Worksheet, line: Line, students: Sequence[LearnerGrade]) -> Skip | None:
    if len(students) != 1:
        return Skip.AMBIGUOUS if students else Skip.NO_RECORDINGS
    if line[sheet.grade].strip():
        return Skip.ALREADY_GRADED
    if sheet.is_locked(line):
        return Skip.LOCKED
    return Skip.NO_GRADE if students[0].grade is None else None


def _filled(sheet: Worksheet, line: Line, student: LearnerGrade, received: datetime) -> Line:
    assert student.grade is not None
    line = list(line)
    points = f"{student.grade * float(sheet.maximum.replace(',', '.')) / _FULL_MARKS:.{GRADE_DECIMALS}f}"
    line[sheet.grade] = points.replace(".", ",") if "," in sheet.maximum else points
    if sheet.modified is not None:
        # Moodle reads only English dates, and silently skips a line that it takes for stale.
        line[sheet.modified] = received.astimezone(UTC).isoformat(timespec="seconds")
    if sheet.comment is not None and not line[sheet.comment] and (comment := student.comment_for_lms):
        # Moodle stores it as HTML, which also gives a way to keep a spreadsheet from seeing a formula.
        text = html.escape(comment.strip(), quote=False).replace("\n", "<br>")
        line[sheet.comment] = f"<p>{text}</p>" if text.startswith(tuple("=+-@")) else text
    return line


def _skipped(student: LearnerGrade | None, reason: Skip, name: str | None = None) -> Skipped:
    held = student.held if student and reason == Skip.NO_GRADE else None
    learner, own_name = (student.learner, student.name) if student else (None, None)
    return Skipped(learner, name or own_name, reason, held or _MESSAGES[reason])
