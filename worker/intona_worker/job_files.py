"""Makes a job's files and stores them: one on request, a chunk of figures, or the output ZIP."""

import re
import time
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from intona_shared.blobs import scratch_file
from intona_shared.files import JOB_FILES, OUTPUT, OUTPUT_FOLDER, file_key, output_tables, row_files
from intona_shared.records import Row, Task
from intona_shared.store.rows import read_rows
from intona_worker.context import TaskContext
from intona_worker.row_files import make_row_file

FIGURE_PLACES = {
    "dtw_plot": "Contours/DTW_",
    "ddtw_plot": "Contours/DDTW_",
    "feedback_plot": "Feedback/Feedback_",
}
_UNFIT_FOR_A_FILE_NAME = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]')
_LONGEST_STEM_BYTES = 180


def ensure_file(bench: TaskContext, name: str) -> int:
    """Make and store the file unless it is there. Returns its size."""
    blobs, key = bench.backend.blobs, file_key(bench.job.id, name)
    if (size := blobs.size(key)) is not None:
        return size
    with scratch_file(bench.backend.settings) as file:
        position, _, row_file = name.partition("/")
        if row_file:
            (row,) = read_rows(bench.backend.database, bench.job.id, int(position), int(position) + 1)
            file.write(make_row_file(bench, row, row_file))
        elif name == OUTPUT:
            _write_output(bench, file)
        else:
            file.write(_table(bench, name))
        file.flush()
        blobs.put(key, Path(file.name))
        return file.tell()


def draw_figures(bench: TaskContext, task: Task) -> None:
    for row in read_rows(bench.backend.database, task.job_id, task.start, task.stop):
        for link, name in row_files(bench.job, row).items():
            if link in FIGURE_PLACES:
                ensure_file(bench, name)


def _all_rows(bench: TaskContext) -> list[Row]:
    return read_rows(bench.backend.database, bench.job.id, 0, bench.job.total)


def _table(bench: TaskContext, name: str) -> bytes:
    # pandas is slow to import, and many workers never make a table.
    from intona.export import grades, tables, workbooks
    from intona.export import report as summary

    job, rows = bench.job, [row.document for row in _all_rows(bench)]
    versions = sorted({row["algorithm_version"] for row in rows if "algorithm_version" in row})
    stamp = {"profile": job.profile, "algorithm_version": ", ".join(versions) or job.algorithm_version}
    with bench.stage("table"):
        if name == JOB_FILES["report"]:
            return summary.report_workbook(rows, **stamp)
        if name == JOB_FILES["csv"]:
            return tables.rows_csv(rows, **stamp)
        if name == JOB_FILES["grades"]:
            return grades.grades_csv(rows, lms=job.lms, assignment=job.name or "Intonation")
        return workbooks.distance_workbook(
            rows, method="dtw" if name == JOB_FILES["dtw_workbook"] else "ddtw", **stamp
        )


def _fit(text: str) -> str:
    return _UNFIT_FOR_A_FILE_NAME.sub("_", text).encode()[:_LONGEST_STEM_BYTES].decode(errors="ignore")


def figure_stems(rows: Sequence[Row]) -> list[str]:
    """Each recording's stem, made safe, and distinct even on a file system that ignores case."""
    stems = [_fit(PurePosixPath((row.document["audio_file"] or "").replace("\\", "/")).stem) for row in rows]
    taken = Counter(stem.casefold() for stem in stems)
    for index, (row, stem) in enumerate(zip(rows, stems, strict=True)):
        if taken[stem.casefold()] > 1:
            student = row.document["student"] or ""
            distinct = f"{_fit(stem if student in stem else f'{stem}_{student}')}_row{row.document['row']}"
            while distinct.casefold() in taken:
                distinct += "_"
            taken[distinct.casefold()] = 1
            stems[index] = distinct
    return stems


def _output_entries(bench: TaskContext) -> Iterator[tuple[str, str]]:
    """Each file's place under DTW_Output, and its name in the job."""
    job = bench.job
    for name in output_tables(job.profile).values():
        yield name, name
    rows = [row for row in _all_rows(bench) if row_files(job, row)]
    for row, stem in zip(rows, figure_stems(rows), strict=True):
        for link, name in row_files(job, row).items():
            if link in FIGURE_PLACES:
                yield f"{FIGURE_PLACES[link]}{stem}.png", name


def _write_output(bench: TaskContext, file: BinaryIO) -> None:
    now = time.localtime()[:6]
    with zipfile.ZipFile(file, "w") as archive:  # stored: PNG and xlsx are compressed already
        for place, name in _output_entries(bench):
            content = bench.backend.blobs.read(file_key(bench.job.id, name), 0, ensure_file(bench, name))
            entry = zipfile.ZipInfo(f"{OUTPUT_FOLDER}/{place}", now)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, b"".join(content))
