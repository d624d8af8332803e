"""report.xlsx: a batch as a teacher reads it."""

from collections.abc import Iterator, Sequence

from intona.errors import ErrorCode
from intona.export.columns import columns_of
from intona.export.spreadsheet import Cell, ColourScale, Column, Spreadsheet, id_cell
from intona.export.tables import extra_headings, failure
from intona.gradebook import Gradebook, LearnerGrade, Summary, mark_of
from intona.hard_words import best_attempts, hardest_words
from intona.measures import FeedbackKind as Kind
from intona.results import Profile, Row

_RED, _YELLOW, _GREEN = "FFF4A09A", "FFFFF0A8", "FF8FD19E"
# Scores have fixed colours, so two classes compare. Distances have no such scale.
_SCORE_COLOURS = ColourScale((_RED, _YELLOW, _GREEN), at=(40, 65, 90))
_DISTANCE_COLOURS = ColourScale((_GREEN, _YELLOW, _RED))
_MOST_COLUMNS = 16_384  # in a worksheet

_SCORE = Column("Score", 9, decimals=1)
_DISTANCE = Column("DTW normalized", 13, decimals=3)
_SENT_NO = Column("Sent_NO", 11)
_SENTENCE = Column("Sentence", 46, wrap=True)
_RECORDING = Column("Audio_File", 28)
_MEASURES = {
    "rhythm": Column("Rhythm", 9, decimals=1),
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
_REMEDIES: dict[str, str] = {
    ErrorCode.INVALID_ROW: "Correct the sheet",
    ErrorCode.AMBIGUOUS_FILE: "Correct the names",
    ErrorCode.MISSING_REFERENCE: "Add the model",
    ErrorCode.MISSING_RECORDING: "Find or record it",
    ErrorCode.ANALYSIS_FAILED: "Submit it again",
}

# Each kind of feedback that can name a word.
_FAULTS = {
    Kind.RISE_FOR_FALL: "Rises where the model falls",
    Kind.FALL_FOR_RISE: "Falls where the model rises",
    Kind.EXTRA_RISE: "Rises where the model is level",
    Kind.EXTRA_FALL: "Falls where the model is level",
    Kind.MISSING_RISE: "Stays level where the model rises",
    Kind.MISSING_FALL: "Stays level where the model falls",
    Kind.WEAK_RISE: "Rises too little",
    Kind.WEAK_FALL: "Falls too little",
    Kind.EXTRA_ACCENT: "Peaks well above the model",
    Kind.MISSING_ACCENT: "Stays under the model's peak",
    Kind.TOO_HIGH: "Too high",
    Kind.TOO_LOW: "Too low",
    Kind.OTHER_TONE: "Takes another shape of pitch",
    Kind.STRESSED: "Louder and longer than the model",
    Kind.UNSTRESSED: "Fainter and shorter than the model",
    Kind.DRAWN_OUT: "Drawn out",
    **dict.fromkeys((Kind.BROKEN_OFF, Kind.LONG_PAUSE), "A pause in it or after it"),
    **dict.fromkeys((Kind.MISSING_WORD, Kind.INCOMPLETE, Kind.SKIPPED), "Left out"),
}

_COUNTING = (
    "Counting",
    "The best attempt at a sentence counts, unless it is flagged and has not been accepted. A mean is of "
    "the sentences that have a mark. A grade also allows for those that are missing.",
)
_SCORE_NOTE = ("Score", "From 0 to 100: how closely the intonation follows the model's.")
_DISTANCE_NOTE = (
    "Distance",
    "The classic profile gives no score or feedback. The tables show the normalized DTW distance: "
    "lower is closer to the model.",
)


def report_workbook(rows: Sequence[Row], gradebook: Gradebook) -> bytes:
    profile = rows[0].profile if rows else Profile.SPEECH  # an assignment may have no attempt yet
    algorithm_version = ", ".join(sorted({row.algorithm_version for row in rows}))
    scored = profile != Profile.CLASSIC
    report = _Report(rows, gradebook, scored=scored)
    report.add_results()
    if scored:
        report.add_grades()
    report.add_grid()
    report.add_sentences()
    if any(row.words or row.words_problem for row in rows):
        report.add_words(gradebook)
    report.add_students()
    report.add_record_again()
    notes = [_SCORE_NOTE if scored else _DISTANCE_NOTE, _COUNTING]
    return report.book.finish(profile=profile, algorithm_version=algorithm_version, notes=notes)


class _Report:
    """The worksheets. Without scores they show the normalized DTW distance in the score's place."""

    def __init__(self, rows: Sequence[Row], gradebook: Gradebook, *, scored: bool) -> None:
        self.book = Spreadsheet()
        self._rows, self._scored = rows, scored
        self._students = [student for student in gradebook.learners if student.learner]
        self._sentences = [sentence for sentence in gradebook.sentences if sentence.sent_no]
        self._colours = _SCORE_COLOURS if scored else _DISTANCE_COLOURS
        self._value = _SCORE if scored else _DISTANCE
        self._mean = Column("Mean score" if scored else "Mean distance", 11, self._value.decimals)
        self._who = [Column("Student", 22)]
        if any(student.lms_id for student in self._students):
            self._who.append(Column("LMS id", 11))

    def add_results(self) -> None:
        measures = _MEASURES if self._scored else {}
        columns = [
            *(
                Column("Row", 7),
                *self._who,
                _SENT_NO,
                _SENTENCE,
                _RECORDING,
                self._value,
                Column("Flags", 16, wrap=True),
            ),
            Column("Main feedback" if self._scored else "Problem", 60, wrap=True),
            *(Column("Status", 11), Column("Model file", 16), *measures.values()),
            *(Column(f"{method} distance", 11, decimals=3) for method in ("DTW", "DDTW")),
        ]
        extras = extra_headings(self._rows, taken=[column.heading for column in columns])
        flat = {column.name: column for column in columns_of(Row)}
        lines = (
            [
                *(*self._identify(row), mark_of(row)),
                *(flat["flags"].read(row), _main_feedback(row), row.status, row.reference_file),
                *(flat[name].read(row) for name in measures),
                *(result.distance if result else None for result in (row.dtw, row.ddtw)),
                *(row.extra.get(name) for name in extras),
            ]
            for row in self._rows
        )
        columns += [Column(heading, 16) for heading in extras.values()]
        value = columns.index(self._value)
        coloured = self._colours, range(value, value + 1)
        self.book.add_table("Results", columns, lines, frozen_columns=2, coloured=coloured)

    def add_grades(self) -> None:
        columns = [
            *(*self._who, Column("Grade", 9, decimals=1), Column("Before overrides", 11, decimals=1)),
            *(Column("Why there is no grade", 50, wrap=True), Column("Comment", 70, wrap=True)),
        ]
        lines = (
            [
                *self._name(each.name or each.learner, each.lms_id),
                each.grade,
                each.our_grade,
                each.held,
                each.comment_for_lms,
            ]
            for each in self._students
        )
        first = len(self._who)
        self.book.add_table(
            "Grades", columns, lines, frozen_columns=1, coloured=(self._colours, range(first, first + 1))
        )

    def add_grid(self) -> None:
        first = len(self._who)
        labels = [sentence.sent_no or "" for sentence in self._sentences[: _MOST_COLUMNS - first - 1]]
        place: dict[str | None, int] = {label: index for index, label in enumerate(labels)}
        grid = [Column(label, min(20, max(7, len(label) + 2)), self._value.decimals) for label in labels]

        def line(student: LearnerGrade) -> list[Cell]:
            marks: list[Cell] = [None] * len(labels)
            for attempt in student.sentences:
                if attempt.sent_no in place:
                    marks[place[attempt.sent_no]] = attempt.mark
            return [*self._name(student.name or student.learner, student.lms_id), *marks, student.mean]

        columns = [*self._who, *grid, self._mean]
        self.book.add_table(
            "Student by sentence",
            columns,
            map(line, self._students),
            frozen_columns=first,
            filtered=False,
            coloured=(self._colours, range(first, len(columns))),
        )

    def add_sentences(self) -> None:
        named = [([id_cell(each.sent_no), each.sentence], each) for each in self._sentences]
        self._add_summary("By sentence", [_SENT_NO, _SENTENCE], named, counted="Students")

    def add_words(self, gradebook: Gradebook) -> None:
        """Worst first. Then, once each, the sentences whose text gave no words."""
        columns = [
            *(_SENT_NO, Column("Word", 20), self._mean, Column("Students scored", 13, decimals=0)),
            *(Column("Commonest fault", 50, wrap=True), _SENTENCE),
        ]
        texts = {row.sent_no: row.sentence for row in self._rows}
        lines: list[list[Cell]] = [
            [
                *(id_cell(word.sent_no), word.text, word.mean, word.scored),
                *(word.fault and _FAULTS[word.fault], texts[word.sent_no]),
            ]
            for word in hardest_words(best_attempts(self._rows, gradebook))
        ]
        problems = dict.fromkeys((row.sent_no, row.words_problem, row.sentence) for row in self._rows)
        lines += [
            [id_cell(sent_no), None, None, None, problem.message, text]
            for sent_no, problem, text in problems
            if problem
        ]
        mean = columns.index(self._mean)
        coloured = self._colours, range(mean, mean + 1)
        self.book.add_table("Hardest words", columns, lines, frozen_columns=2, coloured=coloured)

    def add_students(self) -> None:
        named = [(self._name(each.name or each.learner, each.lms_id), each) for each in self._students]
        self._add_summary("By student", self._who, named, counted="Sentences")

    def add_record_again(self) -> None:
        columns = [
            *(Column("Row", 7), *self._who, _SENT_NO, _SENTENCE, _RECORDING),
            *(Column("Why", 70, wrap=True), Column("What to do", 20)),
        ]
        lines = ([*self._identify(row), *fault] for row in self._rows for fault in _faults(row))
        self.book.add_table("Record again", columns, lines, frozen_columns=2)

    def _add_summary(
        self,
        title: str,
        naming: Sequence[Column],
        named: Sequence[tuple[list[Cell], Summary]],
        *,
        counted: str,
    ) -> None:
        verb = "scored" if self._scored else "compared"
        columns = [
            *(*naming, self._mean),
            *(Column(heading, 11, self._value.decimals) for heading in ("Lowest", "Highest")),
            *(Column(heading, 13, decimals=0) for heading in (f"{counted} {verb}", f"Rows not {verb}")),
        ]
        lines = (
            [*name, total.mean, total.lowest, total.highest, total.scored, total.rows_not_scored]
            for name, total in named
        )
        coloured = self._colours, range(len(naming), len(naming) + 1)
        self.book.add_table(title, columns, lines, frozen_columns=1, coloured=coloured)

    def _name(self, student: str | None, lms_id: str | None) -> list[Cell]:
        cells: list[Cell] = [student, lms_id]
        return cells[: len(self._who)]

    def _identify(self, row: Row) -> list[Cell]:
        who = self._name(row.student or row.learner, row.lms_id)
        return [row.row, *who, id_cell(row.sent_no), row.sentence, row.audio_file]


def _main_feedback(row: Row) -> str | None:
    if reason := failure(row):
        return reason[1]
    if row.sentence_match is False:
        return _ANOTHER_SENTENCE
    if not row.feedback:
        return None
    worst = row.feedback[0]
    if worst.start is None or worst.end is None:
        return worst.message
    return f"{worst.message} ({worst.start:.1f} to {worst.end:.1f} s)"


def _faults(row: Row) -> Iterator[tuple[str, str]]:
    """Why the row needs attention, and what to do. At most one."""
    if row.error:
        yield row.error.message, _REMEDIES.get(row.error.code, "Record again")
    elif row.sentence_match is False:
        yield _ANOTHER_SENTENCE, "Record again"
    elif row.flags:
        yield " ".join(flag.message for flag in row.flags), "Listen, then accept it or record again"
