"""From a sheet and some file names to the rows of a batch. No file is opened, so a preview is the same."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from intona.errors import ErrorCode
from intona.gradebook import Learner
from intona.intake.downloads import find_submitters, marked_submitter
from intona.intake.matching import FileIndex, LabelIndex, Suggestions
from intona.intake.name_words import read_name
from intona.intake.names import (
    RECORDING_FOLDERS,
    Parts,
    below_root,
    fold,
    keyword,
    quoted,
    split_path,
    stem,
)
from intona.intake.references import Reference
from intona.intake.refusals import over_limit
from intona.intake.sheets import Sheet, SheetRow
from intona.intake.students import Student, WithoutAudio, find_students
from intona.intake.unused import Unused
from intona.limits import Limits
from intona.results import Entry, Lms, RowError


@dataclass(frozen=True, kw_only=True)
class PlannedRow(Entry):
    recording: int | None = None  # index into the recording names
    label: str | None = None  # None with no error: the sentence is to be recognised


@dataclass(frozen=True)
class Plan:
    rows: tuple[PlannedRow, ...]
    lms: Lms | None
    unused_references: tuple[str, ...]
    unused_recordings: tuple[str, ...]
    unused: tuple[Unused, ...] = ()  # every file that plays no part, those two kinds too
    without_audio: tuple[WithoutAudio, ...] = ()

    @property
    def absent(self) -> tuple[Learner, ...]:
        """Those without audio, as a gradebook lists them."""
        return tuple(Learner(each.learner, each.student, each.lms_id) for each in self.without_audio)


def plan_batch(
    sheet: Sheet | None,
    references: Sequence[Reference],
    recording_names: Sequence[str],
    *,
    limits: Limits,
    guessed_encoding: str | None = None,
    student_pattern: str | None = None,
) -> Plan:
    """One row for each row of the sheet or, with no sheet, for each recording.

    `guessed_encoding` is the encoding of the sheet or of the archive's names, if the user did not give it.
    """
    if len(sheet.rows if sheet else recording_names) > limits.max_batch_rows:
        source = "sheet" if sheet else "recordings"
        raise over_limit("The batch has", "max_batch_rows", limits, unit="rows", field=source)
    recordings = _Recordings(recording_names)
    lms = next((submitter.lms for submitter in recordings.submitters if submitter), None)
    if sheet is None:
        known = [reference.label for reference in references]
        students = find_students(recordings.paths, labels=known, pattern=student_pattern)
        rows = [
            _with_student(PlannedRow(row=index + 1, audio_file=name, recording=index), student)
            for index, (name, student) in enumerate(zip(recording_names, students, strict=True))
        ]
        return Plan(tuple(rows), lms, (), ())

    planner = _SheetPlanner(sheet.rows, references, recordings, guessed_encoding)
    rows = planner.plan(student_pattern)
    labels, used = {row.label for row in rows}, {row.recording for row in rows}
    return Plan(
        tuple(rows),
        lms,
        tuple(reference.name for reference in references if reference.label not in labels),
        tuple(name for index, name in enumerate(recording_names) if index not in used),
    )


def _with_student(row: PlannedRow, student: Student) -> PlannedRow:
    """The sheet's own word on who spoke leaves no doubt."""
    flags = () if row.student or row.learner else student.flags
    return replace(row, student=row.student or student.name, lms_id=student.lms_id, flags=flags)


class _Recordings:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.paths = [split_path(name) for name in names]
        self.own_paths = below_root(self.paths)
        self.submitters = find_submitters(self.paths)

    def find_all(self, rows: Sequence[SheetRow], contested: Sequence[bool]) -> list[Sequence[int]]:
        """The best matches for each row's Audio_File."""
        index = FileIndex(self.paths, self.own_paths)
        students = {fold(row.student) for row in rows if row.student}
        found: list[Sequence[int]] = []
        for row, needs_folder in zip(rows, contested, strict=True):
            if row.fault or not row.audio_file:
                found.append([])
                continue
            files = index.find(row.audio_file, needs_folder=needs_folder)
            # The Student column may name the folder. One student never gets another's file of that name.
            if row.student and files and len(split_path(row.audio_file)) == 1:
                folders = {fold(folder) for folder in self.paths[files[0]][-2:-1]}
                if len(files) > 1 or folders & students:
                    own = index.find(f"{row.student}/{row.audio_file}", needs_folder=True)
                    files = own or ([] if folders & students else files)
            found.append(files)
        return found


def _contested(paths: Sequence[Parts]) -> list[bool]:
    """Where a sheet lists S01/a.wav and S02/a.wav, the folder is part of the name and cannot be dropped."""
    places = [(path[:-2], fold(path[-1])) if len(path) > 1 else None for path in paths]
    folders: dict[object, set[str]] = defaultdict(set)
    for path, place in zip(paths, places, strict=True):
        if place and keyword(path[-2]) not in RECORDING_FOLDERS:
            folders[place].add(fold(path[-2]))
    return [len(folders.get(place, ())) > 1 for place in places]


class _SheetPlanner:
    def __init__(
        self,
        rows: Sequence[SheetRow],
        references: Sequence[Reference],
        recordings: _Recordings,
        guessed_encoding: str | None,
    ) -> None:
        self._recordings = recordings
        self._takes: dict[str, list[Reference]] = defaultdict(list)
        for reference in references:
            self._takes[reference.label].append(reference)
        self._labels = LabelIndex(self._takes)
        ids = {row.sent_no for row in rows}
        self._nearest_label = cache(Suggestions(list(self._takes), lookups=len(ids)).nearest)
        self._rows = rows
        self._contested = _contested([split_path(row.audio_file or "") for row in rows])
        self._files = recordings.find_all(rows, self._contested)
        self._has_folders = any(len(path) > 1 for path in recordings.own_paths)
        # A file that no row uses is the likelier one to have been meant.
        used = {files[0] for files in self._files if len(files) == 1}
        order = sorted(range(len(recordings.names)), key=used.__contains__)
        self._near_files = Suggestions(
            ["/".join(recordings.own_paths[index]) for index in order],
            lookups=sum(not files for files in self._files),
        )
        self._guessed_encoding = guessed_encoding
        self._ascii_names = all(map(str.isascii, [*recordings.names, *self._takes]))

    def plan(self, student_pattern: str | None) -> list[PlannedRow]:
        rows = list(map(self._plan_row, self._rows, self._files))
        paths = {
            index: self._telling_path(row, contested=self._contested[index], whole=bool(student_pattern))
            for index, row in enumerate(rows)
            if row.audio_file
        }
        sentences = [rows[index].sent_no for index in paths]
        students = find_students(
            list(paths.values()), labels=self._takes, sentences=sentences, pattern=student_pattern
        )
        for index, student in zip(paths, students, strict=True):
            rows[index] = _with_student(rows[index], student)
        return rows

    def _plan_row(self, row: SheetRow, files: Sequence[int]) -> PlannedRow:
        label, label_error = self._reference(row)
        recording = files[0] if len(files) == 1 else None
        errors = [_row_error(row), label_error, self._recording_error(row, files)]
        return PlannedRow(
            row=row.row,
            # 1, 01 and 1.0 are one sentence, so they take the reference's spelling.
            sent_no=row.sent_no if label is None else label,
            sentence=row.sentence or (None if label is None else self._takes[label][0].sentence),
            audio_file=row.audio_file,
            student=row.student,
            learner=row.learner,
            extra=row.extra,
            pitch_range=row.pitch_range,
            recording=recording,
            label=label,
            error=_combine([error for error in errors if error]),
        )

    def _telling_path(self, row: PlannedRow, *, contested: bool, whole: bool) -> Parts:
        """The path, or the part of it, that the row's student is read from."""
        typed = split_path((row.audio_file or "").strip('"'))
        if row.recording is None:
            in_folder = contested or (self._has_folders and len(typed) > 1)
            return typed if whole or marked_submitter(typed) else typed[-2:] if in_folder else typed[-1:]
        path = self._recordings.paths[row.recording]
        if whole or self._recordings.submitters[row.recording]:
            return path
        if contested and not self._has_folders:
            return typed[-2:]
        # A sheet that names no folder does not depend on how the files happen to be filed.
        if len(typed) == 1 and "_" in typed[0] and read_name(stem(typed[0]), ()).runs:
            return path[-1:]
        return self._recordings.own_paths[row.recording]

    def _reference(self, row: SheetRow) -> tuple[str | None, RowError | None]:
        if row.fault or not row.sent_no:
            return None, None
        labels = self._labels.find(row.sent_no, is_number=row.sent_no_is_number)
        if len(labels) == 1 and (len(takes := self._takes[labels[0]]) == 1 or not takes[0].loose):
            return labels[0], None
        sent_no = f"Sent_NO {quoted([row.sent_no])}"
        if not labels:
            nearest = self._nearest_label(row.sent_no)
            advice = self._advice(row.sent_no, None if nearest is None else self._takes[nearest][0].name)
            return None, RowError(ErrorCode.MISSING_REFERENCE, f"No reference matches {sent_no}.{advice}")
        names = quoted([take.name for label in labels[:5] for take in self._takes[label][:5]])
        fix = "Format the column as text and type one exactly." if len(labels) > 1 else "Keep one of them."
        message = f"{sent_no} matches the references {names} equally well. {fix}"
        return None, RowError(ErrorCode.AMBIGUOUS_FILE, message)

    def _recording_error(self, row: SheetRow, files: Sequence[int]) -> RowError | None:
        if len(files) == 1 or row.fault or not row.audio_file:
            return None
        typed = quoted([row.audio_file])
        if files:
            names = quoted([self._recordings.names[index] for index in files[:4]])
            others = f", and {len(files) - 4:,} more," if len(files) > 4 else ""
            message = f"{typed} matches the recordings {names}{others} equally well. Name one in full."
            return RowError(ErrorCode.AMBIGUOUS_FILE, message)
        nearest = self._near_files.nearest("/".join(split_path(row.audio_file)[-2:]))
        message = f"The recording {typed} is not among the files.{self._advice(row.audio_file, nearest)}"
        return RowError(ErrorCode.MISSING_RECORDING, message)

    def _advice(self, typed: str, nearest: str | None) -> str:
        advice = f" The nearest name is {quoted([nearest])}." if nearest else ""
        if self._guessed_encoding and not (typed.isascii() and self._ascii_names):
            advice += (
                f" Names were read as {self._guessed_encoding}, which is a guess: "
                "if they look garbled, choose another text encoding."
            )
        return advice


def _row_error(row: SheetRow) -> RowError | None:
    blank = [name for name, cell in (("Sent_NO", row.sent_no), ("Audio_File", row.audio_file)) if not cell]
    message = row.fault or (f"The row has no {' and no '.join(blank)}." if blank else None)
    return RowError(ErrorCode.INVALID_ROW, message) if message else None


def _combine(errors: Sequence[RowError]) -> RowError | None:
    """The first fault gives the code, and the message tells them all, so one correction is enough."""
    return RowError(errors[0].code, " ".join(each.message for each in errors)) if errors else None
