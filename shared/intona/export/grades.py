"""grades.csv: a line for each student, in the form that the LMS imports."""

from collections.abc import Sequence

from intona.export.tables import write_csv
from intona.gradebook import make_gradebook
from intona.results import Lms, Row

# Canvas makes an assignment of every column it does not know, except those whose heading contains
# the name of one of its own totals, such as "Current Score".
_CANVAS_COUNT = "Sentences scored for Current Score"


def grades_csv(rows: Sequence[Row], *, lms: Lms | None, assignment: str) -> bytes:
    """The mean of each student's best score for each sentence. With no score the grade is empty, not 0."""
    grades = [
        (student, student.grade, student.scored, student.rows_not_scored)
        for student in make_gradebook(rows).learners
        if student.learner
    ]
    if lms == "canvas":
        return write_csv(
            ["Student", "ID", "Section", assignment, _CANVAS_COUNT],
            ([student.name, student.lms_id, None, grade, count] for student, grade, count, _ in grades),
            for_excel=False,
        )
    if lms == "moodle":
        # Moodle refuses a worksheet without the date column. Left empty, it protects existing grades.
        return write_csv(
            [
                "Identifier",
                "Full name",
                "Grade",
                "Sentences scored",
                "Rows not scored",
                "Last modified (grade)",
            ],
            (
                [student.lms_id and f"Participant {student.lms_id}", student.name, *numbers, None]
                for student, *numbers in grades
            ),
            for_excel=False,
        )
    return write_csv(
        ["Student", "ID", "Mean score", "Sentences scored", "Rows not scored"],
        ([student.name, student.lms_id, *numbers] for student, *numbers in grades),
    )
