"""report.xlsx: a batch as a teacher reads it."""

from collections.abc import Iterator, Sequence

from xlsxwriter.worksheet import Worksheet

from intona.errors import ErrorCode
from intona.export.spreadsheet import Cell, Column, Spreadsheet, id_cell, write_cell
from intona.export.tables import extra_headings, failure, measure
from intona.gradebook import Marks, collect_marks
from intona_shared.documents import RowDocument

_RED, _YELLOW, _GREEN = "#F4A09A", "#FFF0A8", "#8FD19E"
_MOST_COLUMNS = 16_384  # in a worksheet

_SCORE = Column("Score", 9, decimals=1)
_DISTANCE = Column("DTW normalized", 13, decimals=3)
_SENT_NO = Column("Sent_NO", 11)
_SENTENCE = Column("Sentence", 46, wrap=True)
_RECORDING = Column("Audio_File", 28)
_MEASURES = {
    "correlation": Column("Contour correlation", 13, decimals=2),
    "error_semitones": Column("Error (semitones)", 14, decimals=2),
    "pitch_range_ratio": Column("Pitch range ratio", 13, decimals=2),
    "tempo_ratio": Column("Tempo ratio", 10, decimals=2),
    "reference_pauses": Column("Model's pauses", 11, decimals=0),
    "student_pauses": Column("Student's pauses", 12, decimals=0),
    "reference_final_semitones": Column("Model's ending (semitones)", 17, decimals=1),
    "student_final_semitones": Column("Student's ending (semitones)", 18, decimals=1),
}

_ANOTHER_SENTENCE = "The recording holds another sentence than the model's."
_POOR_RECORDING_KINDS = ("clipped", "noisy")
_REMEDIES: dict[str, str] = {
    ErrorCode.INVALID_ROW: "Correct the sheet",
    ErrorCode.AMBIGUOUS_FILE: "Correct the names",
    ErrorCode.MISSING_REFERENCE: "Add the model",
    ErrorCode.MISSING_RECORDING: "Find or record it",
    ErrorCode.ANALYSIS_FAILED: "Submit it again",
}

_COUNTING = (
    "Counting",
    "The best attempt at a sentence counts. Sentences without a result are left out, never counted as 0.",
)
_SCORE_NOTE = ("Score", "From 0 to 100: how closely the intonation follows the model's.")
_DISTANCE_NOTE = (
    "Distance",
    "The classic profile gives no score or feedback. The tables show the normalized DTW distance: "
    "lower is closer to the model.",
)


def report_workbook(rows: Sequence[RowDocument], *, profile: str, algorithm_version: str) -> bytes:
    scored = profile != "classic"
    marks = collect_marks(rows, by_distance=not scored)
    report = _Report(rows, marks, scored=scored)
    report.add_results()
    report.add_grid()
    report.add_sentences()
    report.add_students()
    report.add_record_again()
    notes = [_SCORE_NOTE if scored else _DISTANCE_NOTE, _COUNTING]
    return report.book.finish(profile=profile, algorithm_version=algorithm_version, notes=notes)


class _Report:
    """The worksheets. Without scores they show the normalized DTW distance in the score's place."""

    def __init__(self, rows: Sequence[RowDocument], marks: Marks, *, scored: bool) -> None:
        self.book = Spreadsheet()
        self._rows, self._marks, self._scored = rows, marks, scored
        self._value = _SCORE if scored else _DISTANCE
        self._mean = Column("Mean score" if scored else "Mean distance", 11, self._value.decimals)
        self._who = [Column("Student", 22)]
        if any(student.lms_id for student in marks.students):
            self._who.append(Column("LMS id", 11))

    def add_results(self) -> None:
        measures = _MEASURES if self._scored else {}
        columns = [
            *(Column("Row", 7), *self._who, _SENT_NO, _SENTENCE, _RECORDING, self._value),
            Column("Main feedback" if self._scored else "Problem", 60, wrap=True),
            *(Column("Status", 11), Column("Model file", 16), *measures.values()),
            *(Column(f"{method} distance", 11, decimals=3) for method in ("DTW", "DDTW")),
        ]
        extras = extra_headings(self._rows, taken=[column.heading for column in columns])
        lines = (
            [
                *(*self._identify(row), value, _main_feedback(row), row["status"], row["reference_file"]),
                *(measure(row, name) for name in measures),
                *(result["distance"] if result else None for result in (row["dtw"], row["ddtw"])),
                *(row["extra"].get(name) for name in extras),
            ]
            for row, value in zip(self._rows, self._marks.attempts["value"].tolist(), strict=True)
        )
        columns += [Column(heading, 16) for heading in extras.values()]
        sheet = self.book.add_table("Results", columns, lines, frozen_columns=2)
        self._colour(sheet, len(self._rows), columns.index(self._value))

    def add_grid(self) -> None:
        marks, first = self._marks, len(self._who)
        sentences = marks.sentences[: _MOST_COLUMNS - first - 1]
        columns = [
            Column(sent_no, min(20, max(7, len(sent_no) + 2)), self._value.decimals) for sent_no in sentences
        ]
        lines = [self._name(student.name, student.lms_id) for student in marks.students]
        sheet = self.book.add_table("Student by sentence", [*self._who, *columns, self._mean], lines)
        sheet.freeze_panes(1, first)
        # Cell by cell, since a large class's table is mostly empty.
        for student, sentence, value in marks.best.itertuples(index=False):
            if student >= 0 and 0 <= sentence < len(sentences):
                write_cell(sheet, student + 1, first + sentence, value)
        for number, total in enumerate(marks.summary("student"), start=1):
            write_cell(sheet, number, first + len(sentences), total["mean"])
        self._colour(sheet, len(lines), first, first + len(sentences))

    def add_sentences(self) -> None:
        texts = {row["sent_no"]: row["sentence"] for row in reversed(self._rows) if row["sentence"]}
        names = [[id_cell(sent_no), texts.get(sent_no)] for sent_no in self._marks.sentences]
        self._add_summary("By sentence", "sentence", [_SENT_NO, _SENTENCE], names, counted="Students")

    def add_students(self) -> None:
        names = [self._name(student.name, student.lms_id) for student in self._marks.students]
        self._add_summary("By student", "student", self._who, names, counted="Sentences")

    def add_record_again(self) -> None:
        columns = [
            *(Column("Row", 7), *self._who, _SENT_NO, _SENTENCE, _RECORDING),
            *(Column("Why", 70, wrap=True), Column("What to do", 20)),
        ]
        lines = ([*self._identify(row), *fault] for row in self._rows for fault in _faults(row))
        self.book.add_table("Record again", columns, lines, frozen_columns=2)

    def _add_summary(
        self, title: str, by: str, naming: Sequence[Column], names: Sequence[list[Cell]], *, counted: str
    ) -> None:
        verb = "scored" if self._scored else "compared"
        columns = [
            *(*naming, self._mean),
            *(Column(heading, 11, self._value.decimals) for heading in ("Lowest", "Highest")),
            *(Column(heading, 13, decimals=0) for heading in (f"{counted} {verb}", f"Rows not {verb}")),
        ]
        lines = (
            [*name, *(total[key] for key in ("mean", "min", "max", "count", "without"))]
            for name, total in zip(names, self._marks.summary(by), strict=True)
        )
        self._colour(self.book.add_table(title, columns, lines, frozen_columns=1), len(names), len(naming))

    def _name(self, student: str | None, lms_id: str | None) -> list[Cell]:
        cells: list[Cell] = [student, lms_id]
        return cells[: len(self._who)]

    def _identify(self, row: RowDocument) -> list[Cell]:
        who = self._name(row["student"], row["lms_id"])
        return [row["row"], *who, id_cell(row["sent_no"]), row["sentence"], row["audio_file"]]

    def _colour(self, sheet: Worksheet, rows: int, first: int, last: int | None = None) -> None:
        """Scores have fixed colours, so two classes compare. Distances have no such scale."""
        scale: dict[str, object] = {"min_color": _GREEN, "mid_color": _YELLOW, "max_color": _RED}
        if self._scored:
            scale |= {
                "min_color": _RED,
                "max_color": _GREEN,
                "min_value": 40,
                "mid_value": 65,
                "max_value": 90,
            }
            scale |= {"min_type": "num", "mid_type": "num", "max_type": "num"}
        if rows:
            sheet.conditional_format(1, first, rows, last or first, {"type": "3_color_scale", **scale})


def _main_feedback(row: RowDocument) -> str | None:
    if reason := failure(row):
        return reason[1]
    if row["sentence_match"] is False:
        return _ANOTHER_SENTENCE
    if not row["feedback"]:
        return None
    worst = row["feedback"][0]
    if worst["start"] is None or worst["end"] is None:
        return worst["message"]
    return f"{worst['message']} ({worst['start']:.1f} to {worst['end']:.1f} s)"


def _faults(row: RowDocument) -> Iterator[tuple[str, str]]:
    """Why the row needs attention, and what to do. At most one."""
    if row["error"]:
        yield row["error"]["message"], _REMEDIES.get(row["error"]["code"], "Record again")
    elif row["sentence_match"] is False:
        yield _ANOTHER_SENTENCE, "Record again"
    elif poor := [item["message"] for item in row["feedback"] if item["kind"] in _POOR_RECORDING_KINDS]:
        yield " ".join(poor), "Record again if you can"
