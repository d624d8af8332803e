"""Makes a job's files and stores them: one on request, a chunk of figures, or the output ZIP."""

import time
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from intona.audio.signals import playable
from intona.correction.voice import corrected_audio
from intona.detail import Detail
from intona.export.files import TableSource, make_row_file, make_table
from intona.export.output import FIGURE_PLACES, OUTPUT_FOLDER, output_tables, row_places
from intona.recordings import Recording
from intona.results import Row
from intona.stored import load_detail
from intona.warmup import warm_up_correction
from intona_shared.blobs import scratch_file
from intona_shared.files import LINK_OF_FILE, OUTPUT, TAKES, row_file, row_files
from intona_shared.records import JobKind, StoredRow, Task, job_title
from intona_shared.store.assignments import find_assignment
from intona_shared.store.attempts import list_attempts
from intona_shared.store.gradebooks import job_gradebook
from intona_shared.store.rows import read_details, read_rows
from intona_shared.store.worksheets import find_worksheet
from intona_worker.context import TaskContext
from intona_worker.recordings import read_takes, student_recording

DETAILS_AT_ONCE = 50


def ensure_file(context: TaskContext, name: str) -> tuple[str, int]:
    """Make and store the file unless it is there. Returns its key and its size."""
    backend, job = context.backend, context.job
    key = backend.file_key(job, name)
    if (size := backend.blobs.size(key)) is not None:
        return key, size
    with scratch_file(backend.settings) as file:
        folder, _, own_name = name.rpartition("/")
        if folder == TAKES:
            file.write(
                _playable(context, read_takes(backend, job, [int(PurePosixPath(name).stem)])[0].recording)
            )
        elif folder:
            (row,) = read_rows(backend.database, job.id, int(folder), int(folder) + 1)
            file.write(_row_file(context, row, LINK_OF_FILE[own_name]))
        elif name == OUTPUT:
            _write_output(context, file)
        else:
            _write_table(context, LINK_OF_FILE[name], file)
        file.flush()
        backend.blobs.put(key, Path(file.name))
        return key, file.tell()


def draw_figures(context: TaskContext, task: Task) -> None:
    for row in read_rows(context.backend.database, task.job_id, task.start, task.stop):
        for link, name in row_files(context.job, row).items():
            if link in FIGURE_PLACES:
                ensure_file(context, name)


def _playable(context: TaskContext, recording: Recording) -> bytes:
    with context.stage("decode"):
        return playable(recording.decode())


def _row_file(context: TaskContext, row: StoredRow, link: str) -> bytes:
    backend, job = context.backend, context.job
    if link == "student_audio":
        return _playable(context, student_recording(backend, job, row))
    if link == "reference_audio":
        assert row.closest_take is not None
        return _playable(context, read_takes(backend, job, [row.closest_take])[0].recording)
    stored = read_details(backend.database, job.id, row.position, row.position + 1)
    detail = load_detail(stored[row.position])
    if link == "corrected_audio":
        with context.stage("decode"):
            attempt = student_recording(backend, job, row).decode()
        warm_up_correction()
        with context.stage("correct"):
            return corrected_audio(attempt, detail)
    with context.stage("figure" if link in FIGURE_PLACES else "contours"):
        return make_row_file(link, row.result, detail)


def _all_rows(context: TaskContext) -> list[StoredRow]:
    return read_rows(context.backend.database, context.job.id, 0, context.job.positions)


def _details(context: TaskContext, rows: Sequence[StoredRow]) -> Iterator[tuple[Row, Detail]]:
    by_position = {row.position: row.result for row in rows}
    for start in range(0, context.job.positions, DETAILS_AT_ONCE):
        stored = read_details(context.backend.database, context.job.id, start, start + DETAILS_AT_ONCE)
        yield from ((by_position[position], load_detail(data)) for position, data in stored.items())


def _write_table(context: TaskContext, link: str, file: BinaryIO) -> None:
    job, database, stored = context.job, context.backend.database, _all_rows(context)
    rows = [row.result for row in stored]
    assignment = find_assignment(database, job.assignment) if job.assignment else None
    if assignment and job.kind == JobKind.FILES and link != "grades":
        rows = [attempt.result for attempt in reversed(list_attempts(database, [assignment.id]))]
    source = TableSource(
        rows=rows,
        details=_details(context, stored),
        gradebook=partial(job_gradebook, database, job, {row.position: row.result for row in stored}),
        lms=job.lms,
        title=job_title(job.name, assignment),
        worksheet=find_worksheet(database, job.id, job.assignment),
    )
    with context.stage("table"):
        file.writelines(make_table(link, source))


def _output_entries(context: TaskContext) -> Iterator[tuple[str, Iterable[bytes]]]:
    """Each file's place under DTW_Output, and its content."""

    def stored(name: str) -> Iterator[bytes]:
        key, size = ensure_file(context, name)
        return context.backend.blobs.read(key, 0, size)

    for name in output_tables(context.job.profile).values():
        yield name, stored(name)
    rows = _all_rows(context)
    for place in row_places([row.result for row in rows]):
        if place.link in FIGURE_PLACES:
            yield place.path, stored(row_file(rows[place.position].position, place.link))
        else:  # quicker to make than to store
            yield place.path, [_row_file(context, rows[place.position], place.link)]


def _write_output(context: TaskContext, file: BinaryIO) -> None:
    now = time.localtime()[:6]
    with zipfile.ZipFile(file, "w") as archive:  # stored: most of it is PNG and xlsx, compressed already
        for place, content in _output_entries(context):
            entry = zipfile.ZipInfo(f"{OUTPUT_FOLDER}/{place}", now)
            entry.external_attr = 0o100644 << 16
            with archive.open(entry, "w", force_zip64=place.endswith(".csv")) as target:
                target.writelines(content)
