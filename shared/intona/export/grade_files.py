"""Which form grades.csv takes."""

from dataclasses import dataclass
from datetime import datetime

from intona.export.grades import GradeFile, fill_worksheet, grade_file
from intona.gradebook import Gradebook
from intona.intake.worksheets import read_worksheet
from intona.results import Lms

DEFAULT_TITLE = "Intonation"


@dataclass(frozen=True)
class Handed:
    """A worksheet as the teacher handed it over."""

    data: bytes
    received: datetime


def make_grade_file(
    gradebook: Gradebook, worksheet: Handed | None, *, lms: Lms | None, title: str | None
) -> GradeFile:
    if worksheet is None:
        return grade_file(gradebook, lms=lms, assignment=title or DEFAULT_TITLE)
    return fill_worksheet(
        read_worksheet(worksheet.data, assignment=title), gradebook, received=worksheet.received
    )
