"""Makes a job's files and stores them: one on request, a chunk of figures, or the output ZIP."""

import time
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from intona.audio.signals import playable
from intona.detail import Detail
from intona.export.files import make_row_file, make_table
from intona.export.output import FIGURE_PLACES, OUTPUT_FOLDER, output_tables, row_places
from intona.results import Row
from intona.stored import load_detail
from intona_shared.blobs import scratch_file
from intona_shared.files import LINK_OF_FILE, OUTPUT, file_key, row_file, row_files
from intona_shared.records import StoredRow, Task
from intona_shared.store.rows import read_details, read_rows
from intona_worker.context import TaskContext
from intona_worker.recordings import read_takes, student_recording

DETAILS_AT_ONCE = 50


def ensure_file(context: TaskContext, name: str) -> int:
    """Make and store the file unless it is there. Returns its size."""
    backend, key = context.backend, file_key(context.job.id, name)
    if (size := backend.blobs.size(key)) is not None:
        return size
    with scratch_file(backend.settings) as file:
        position, _, own_name = name.rpartition("/")
        if position:
            (row,) = read_rows(backend.database, context.job.id, int(position), int(position) + 1)
            file.write(_row_file(context, row, LINK_OF_FILE[own_name]))
        elif name == OUTPUT:
            _write_output(context, file)
        else:
            _write_table(context, LINK_OF_FILE[name], file)
        file.flush()
        backend.blobs.put(key, Path(file.name))
        return file.tell()


def draw_figures(context: TaskContext, task: Task) -> None:
    for row in read_rows(context.backend.database, task.job_id, task.start, task.stop):
        for link, name in row_files(context.job, row).items():
            if link in FIGURE_PLACES:
                ensure_file(context, name)


def _row_file(context: TaskContext, row: StoredRow, link: str) -> bytes:
    backend, job = context.backend, context.job
    if link in ("student_audio", "reference_audio"):
        if link == "student_audio":
            recording = student_recording(backend, job, row)
        else:
            assert row.closest_take is not None
            recording = read_takes(backend, job, [row.closest_take])[0].recording
        with context.stage("decode"):
            return playable(recording.decode())
    stored = read_details(backend.database, job.id, row.position, row.position + 1)
    with context.stage("figure" if link in FIGURE_PLACES else "contours"):
        return make_row_file(link, row.result, load_detail(stored[row.position]))


def _all_rows(context: TaskContext) -> list[StoredRow]:
    return read_rows(context.backend.database, context.job.id, 0, context.job.total)


def _details(context: TaskContext, rows: Sequence[Row]) -> Iterator[tuple[Row, Detail]]:
    for start in range(0, len(rows), DETAILS_AT_ONCE):
        stored = read_details(context.backend.database, context.job.id, start, start + DETAILS_AT_ONCE)
        yield from ((rows[position], load_detail(data)) for position, data in stored.items())


def _write_table(context: TaskContext, link: str, file: BinaryIO) -> None:
    job, rows = context.job, [row.result for row in _all_rows(context)]
    with context.stage("table"):
        file.writelines(make_table(link, rows, _details(context, rows), lms=job.lms, name=job.name))


def _output_entries(context: TaskContext) -> Iterator[tuple[str, Iterable[bytes]]]:
    """Each file's place under DTW_Output, and its content."""

    def stored(name: str) -> Iterator[bytes]:
        return context.backend.blobs.read(file_key(context.job.id, name), 0, ensure_file(context, name))

    for name in output_tables(context.job.profile).values():
        yield name, stored(name)
    rows = _all_rows(context)
    for place in row_places([row.result for row in rows]):
        if place.link in FIGURE_PLACES:
            yield place.path, stored(row_file(place.position, place.link))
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
