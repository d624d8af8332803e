"""The teacher's own grade file: Moodle's grading worksheet, or Canvas's gradebook export.

Moodle's headings follow the teacher's language, so its columns are found by their order and content.
"""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from intona.errors import InputError
from intona.intake.name_words import label_key
from intona.intake.names import fold, quoted
from intona.intake.text import decode
from intona.results import Lms

Line = list[str]

_MOST_BYTES = 16 * 2**20
_PARTICIPANT = re.compile(r"\D+([0-9]+)")
_NUMBER = re.compile(r"[0-9]{1,9}(?:[.,][0-9]{1,9})?")
_DATE = re.compile(r"-|(?=.*\d{4}).{0,80}\d[:.h ]+\d\d.{0,40}")
_CANVAS_ASSIGNMENT = re.compile(r"(.*) \([0-9]+\)", re.DOTALL)
_FIRST_MAXIMUM = 3  # after the identifier, the status and the grade
_NO = (
    "no|non|nein|não|nee|nie|ne|nej|nei|ei|nem|nu|hayır|tidak|không"
    "|нет|ні|не|όχι|لا|לא|ไม่|否|いいえ|아니[오요]"
)


@dataclass(frozen=True)
class Worksheet:
    """The numbers are columns' indices."""

    lms: Lms
    top: list[Line]  # the header, and Canvas's lines about the assignments
    lines: list[Line]  # one for each student
    maximum: str  # as written
    grade: int
    identifier: int
    about_student: int  # how many columns, from the left
    changeable: int | None = None
    modified: int | None = None
    comment: int | None = None

    def lms_id(self, line: Line) -> str:
        return re.sub(r"^\D+", "", line[self.identifier])

    def name(self, line: Line) -> str:
        return line[1] if self.lms == "moodle" else ", ".join(line[: self.identifier])

    def is_locked(self, line: Line) -> bool:
        return self.changeable is not None and bool(re.fullmatch(_NO, fold(line[self.changeable])))


def name_key(name: str) -> str:
    """Moodle drops apostrophes from file names, and Canvas puts the family name first."""
    return " ".join(sorted(label_key(re.sub("['’`\"]", "", name)).split()))


def read_worksheet(data: bytes, *, assignment: str | None = None, encoding: str | None = None) -> Worksheet:
    """Raises InputError. `assignment` is the title that chooses among a Canvas export's columns."""
    header, *lines = _table(data, encoding)
    if column := _canvas_id_column(header):
        return _canvas(header, lines, column, assignment)
    if all(_PARTICIPANT.fullmatch(line[0]) for line in lines):
        return _moodle(header, lines)
    raise _not_a_worksheet()


def without_learner(data: bytes, name: str | None, lms_id: str | None) -> bytes:
    """The file without one person's line. A name alone counts only where no classmate shares it."""
    header, *lines = _table(data, None, least_lines=1)
    column = _canvas_id_column(header)

    def is_theirs(line: Line) -> bool:
        if lms_id:
            return re.sub(r"^\D+", "", line[column]) == lms_id
        cells = [" ".join(line[:column])] if column else line[1:2]
        return bool(name) and name_key(name or "") in map(name_key, cells)

    kept = [line for line in lines if not is_theirs(line)]
    return worksheet_bytes([header, *kept]) if len(kept) == len(lines) - 1 else data


def worksheet_bytes(lines: Sequence[Line]) -> bytes:
    """With commas and in UTF-8, which both importers expect."""
    text = io.StringIO()
    csv.writer(text).writerows(lines)
    return text.getvalue().encode(errors="replace")


def _table(data: bytes, encoding: str | None, *, least_lines: int = 2) -> list[Line]:
    if len(data) > _MOST_BYTES:
        raise _refusal(f"The worksheet is over {_MOST_BYTES >> 20} MiB. Export it with fewer columns.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf")):
        raise _not_a_worksheet()
    text = decode(data, encoding=encoding, what="the worksheet", field="worksheet")[0].removeprefix("\ufeff")
    separator = max(",;\t", key=text.partition("\n")[0].count)
    try:
        lines = [line for line in csv.reader(io.StringIO(text, newline=""), delimiter=separator) if any(line)]
    except csv.Error as error:
        raise _not_a_worksheet() from error
    if len(lines) < least_lines or any(len(line) != len(lines[0]) for line in lines):
        raise _not_a_worksheet()
    return lines


def _moodle(header: Line, lines: list[Line]) -> Worksheet:
    columns = list(zip(*lines, strict=True))
    dates = [i for i, cells in enumerate(columns) if all(map(_DATE.fullmatch, cells))]
    if not dates:
        raise _not_a_worksheet()
    constant = {i: columns[i][0] for i in range(_FIRST_MAXIMUM, dates[-1]) if len(set(columns[i])) == 1}
    maxima = [
        index
        for index, cell in constant.items()
        if _NUMBER.fullmatch(cell) and all(not c or _NUMBER.fullmatch(c) for c in columns[index - 1])
    ]
    if not maxima:
        scale = next((cell.splitlines() for cell in constant.values() if "\n" in cell), None)
        cause = f"is graded on the scale {quoted(scale)}" if scale else "has no maximum grade"
        raise _refusal(
            f"The assignment {cause}. Set its grade type to Point, and download the worksheet again."
        )
    maximum = maxima[-1]
    return Worksheet(
        "moodle",
        [header],
        lines,
        constant[maximum],
        grade=maximum - 1,
        identifier=0,
        about_student=maximum - 1,
        changeable=next(index for index in dates if index > maximum) - 1,
        modified=dates[-1],
        comment=dates[-1] + 1 if dates[-1] + 1 < len(header) else None,
    )


def _canvas_id_column(header: Line) -> int:
    """0 for a file that is not Canvas's."""
    return (
        header.index("ID") if header[0] in ("Student", "LastName") and {"ID", "Section"} <= {*header} else 0
    )


def _canvas(header: Line, lines: list[Line], identifier: int, assignment: str | None) -> Worksheet:
    points = next((line for line in lines if "Points Possible" in line[0]), None)
    titles = {i: m[1] for i, cell in enumerate(header) if (m := _CANVAS_ASSIGNMENT.fullmatch(cell))}
    if points is None or not titles:
        raise _not_a_worksheet()
    chosen = [i for i in titles if fold(assignment or "") in (fold(titles[i]), fold(header[i]))] or [*titles]
    if len(chosen) > 1:
        names = quoted([header[index] for index in chosen], most=10)
        raise _refusal(f"The gradebook has the assignments {names}. Give this work the name of one of them.")
    (grade,) = chosen
    if not _NUMBER.fullmatch(points[grade]) or not float(points[grade].replace(",", ".")):
        raise _refusal(f"{quoted([titles[grade]])} is worth no points. Give it some, and export again.")
    students = [line for line in lines if line[identifier]]
    about = header.index("Section") + 1
    return Worksheet("canvas", [header, points], students, points[grade], grade, identifier, about)


def _not_a_worksheet() -> InputError:
    return _refusal(
        "This is neither Moodle's grading worksheet nor Canvas's gradebook export. "
        "Download it again, and send the CSV file unchanged."
    )


def _refusal(message: str) -> InputError:
    return InputError("invalid_worksheet", message, "worksheet")
