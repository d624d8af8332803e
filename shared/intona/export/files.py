"""Makes any table or any file of a row, by the name of its link."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from intona.detail import Detail
from intona.export import contours, tables
from intona.export.contour_json import contours_json
from intona.export.grade_files import Handed, make_grade_file
from intona.gradebook import Gradebook
from intona.praat import pitch_tier_bytes
from intona.results import Lms, Row
from intona.words.textgrids import row_textgrid


@dataclass(frozen=True, kw_only=True)
class TableSource:
    """What the tables of a batch or an assignment are made from. Each table reads only what it needs."""

    rows: Sequence[Row]
    details: Iterable[tuple[Row, Detail]]
    gradebook: Callable[[], Gradebook]
    lms: Lms | None = None
    title: str | None = None
    worksheet: Handed | None = None


def make_table(link: str, source: TableSource) -> Iterable[bytes]:
    """One of `output.TABLES`, in pieces."""
    rows = source.rows
    from intona.export import report, workbooks  # openpyxl is slow to import

    match link:
        case "report":
            return [report.report_workbook(rows, source.gradebook())]
        case "dtw_workbook":
            return [workbooks.distance_workbook(rows, method="dtw")]
        case "ddtw_workbook":
            return [workbooks.distance_workbook(rows, method="ddtw")]
        case "csv":
            return [tables.results_csv(rows)]
        case "contours_csv":
            return contours.contours_csv(source.details)
        case "feedback_csv":
            return [tables.feedback_csv(rows)]
        case "words_csv":
            return [tables.words_csv(rows)]
        case "grades":
            return [
                make_grade_file(
                    source.gradebook(), source.worksheet, lms=source.lms, title=source.title
                ).content
            ]
    raise ValueError(f"There is no table {link!r}.")


def make_row_file(link: str, row: Row, detail: Detail) -> bytes:
    match link:
        case "contours":
            return contours_json(detail)
        case "pitch_tier":
            return pitch_tier_bytes(detail.student)
        case "reference_pitch_tier":
            return pitch_tier_bytes(detail.reference)
        case "textgrid":
            return _textgrid(row, detail)

    from intona.export.figures import render  # so is Matplotlib

    match link:
        case "dtw_plot":
            return render("dtw", row, detail)
        case "ddtw_plot":
            return render("ddtw", row, detail)
        case "feedback_plot":
            return render("feedback", row, detail)
    raise ValueError(f"A row has no file {link!r}.")


def _textgrid(row: Row, detail: Detail) -> bytes:
    words = [(word.student.start, word.student.end, word.text) for word in row.words or () if word.student]
    feedback = [
        (item.start, item.end, item.message)
        for item in row.feedback
        if item.start is not None and item.end is not None
    ]
    return row_textgrid(detail.student.duration, words, feedback)
