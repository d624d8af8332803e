"""Makes any table or any file of a row, by the name of its link."""

from collections.abc import Iterable, Sequence

from intona.detail import Detail
from intona.export import contours, grades, tables
from intona.export.contour_json import contours_json
from intona.gradebook import make_gradebook
from intona.praat import pitch_tier_bytes
from intona.results import Lms, Row

DEFAULT_ASSIGNMENT = "Intonation"


def make_table(
    link: str,
    rows: Sequence[Row],
    details: Iterable[tuple[Row, Detail]],
    *,
    lms: Lms | None,
    name: str | None,
) -> Iterable[bytes]:
    """One of `output.TABLES`, in pieces. Only the contours read `details`."""
    from intona.export import report, workbooks  # openpyxl is slow to import

    match link:
        case "report":
            return [report.report_workbook(rows, make_gradebook(rows))]
        case "dtw_workbook":
            return [workbooks.distance_workbook(rows, method="dtw")]
        case "ddtw_workbook":
            return [workbooks.distance_workbook(rows, method="ddtw")]
        case "csv":
            return [tables.results_csv(rows)]
        case "contours_csv":
            return contours.contours_csv(details)
        case "feedback_csv":
            return [tables.feedback_csv(rows)]
        case "grades":
            return [grades.grades_csv(rows, lms=lms, assignment=name or DEFAULT_ASSIGNMENT)]
    raise ValueError(f"There is no table {link!r}.")


def make_row_file(link: str, row: Row, detail: Detail) -> bytes:
    match link:
        case "contours":
            return contours_json(detail)
        case "pitch_tier":
            return pitch_tier_bytes(detail.student)
        case "reference_pitch_tier":
            return pitch_tier_bytes(detail.reference)

    from intona.export.figures import render  # so is Matplotlib

    match link:
        case "dtw_plot":
            return render("dtw", row, detail)
        case "ddtw_plot":
            return render("ddtw", row, detail)
        case "feedback_plot":
            return render("feedback", row, detail)
    raise ValueError(f"A row has no file {link!r}.")
