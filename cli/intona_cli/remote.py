"""The commands with `--url`: clients of a running service."""

import tempfile
import time
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from intona.export.output import OUTPUT_FOLDER, output_tables, replacing_output
from intona.intake.disk import beside_sheet, is_zip, named, set_folder, with_neighbours
from intona.intake.files import CHUNK_BYTES, Source, files_under, with_companions
from intona.intake.gathering import sort_folder
from intona_cli import printing
from intona_cli.arguments import AttemptArguments, BatchArguments, BatchSummary, Choices, Refused
from intona_cli.client import Client, Fields, progress_bar

DRAWING_POLL_SECONDS = 0.2
_COMPARING_FIELDS = ("assignment", "profile", "pitch_range", "language", "feedback_language")
_NAME_FIELDS = {"references": "reference_names", "recordings": "recording_names"}


def create_set(
    client: Client, sources: Sequence[Path], fields: Fields = (), *, path: str = "/v1/reference-sets"
) -> str:
    with tempfile.TemporaryDirectory(prefix="intona-") as scratch:
        if len(sources) == 1 and is_zip(sources[0]):
            files: Fields = [("archive", named(sources[0]))]
        elif len(sources) == 1 and sources[0].is_dir():
            # Only an archive's folders name labels.
            with zipfile.ZipFile(
                packed := Path(scratch, "references.zip"), "w", strict_timestamps=False
            ) as archive:
                for each in set_folder(sources[0]):
                    archive.write(each.path, each.name)
            files = [("archive", named(packed))]
        elif any(source.is_dir() or is_zip(source) for source in sources):
            raise Refused("Give recordings, or one folder, or one ZIP.")
        else:
            files = [("references", file) for file in with_neighbours(*sources)]
        made = client.post(path, [*files, *fields])
    for note in printing.notes(made.get("unused", []), []):
        click.echo(note, err=True)
    return str(made["id"])


@contextmanager
def _model_fields(client: Client, given: Choices) -> Iterator[Fields]:
    """A set that is made from a path is deleted afterwards."""
    if given.reference_set is None or not Path(given.reference_set).exists():
        yield [("reference_set", given.reference_set), ("reference_pitch_range", given.reference_pitch_range)]
        return
    set_id = create_set(client, [Path(given.reference_set)], [("pitch_range", given.reference_pitch_range)])
    try:
        yield [("reference_set", set_id)]
    finally:
        client.call("DELETE", f"/v1/reference-sets/{set_id}")


def compare(client: Client, given: AttemptArguments, *, only_recognize: bool = False) -> Any:
    route = "/v1/recognitions" if only_recognize else "/v1/comparisons"
    fields: Fields = [("recording", named(given.student))]
    if not only_recognize:
        student = _source(given.student)
        fields = [
            ("student", student.audio),
            ("pitch_tier", student.pitch_tier),
            *_named(given, "sent_no", "sentence", "learner", *_COMPARING_FIELDS),
        ]
    if given.reference:
        reference = _source(given.reference)
        fields = [
            *fields,
            ("reference", reference.audio),
            ("reference_pitch_tier", reference.pitch_tier),
            ("reference_textgrid", reference.textgrid),
        ]
    with _model_fields(client, given) as model:
        row = client.finish(client.post(route, [*fields, *model], wait=1))["result"]
    for link, path in given.files_wanted(row).items():
        path.write_bytes(client.call("GET", row["links"][link], patient=True).content)
    return row


def _source(path: Path) -> Source:
    audio, *beside = with_neighbours(path)
    return with_companions([audio], beside)[0]


def _named(given: Choices, *names: str) -> Fields:
    return [(name, getattr(given, name)) for name in names]


def _batch_files(given: BatchArguments) -> Fields:
    source, has_set = given.source, bool(given.reference_set or given.assignment)
    if not source.is_dir() and is_zip(source):
        return [("archive", named(source))]
    files = (
        sort_folder(files_under(source), has_set=has_set)
        if source.is_dir()
        else beside_sheet(source, has_set=has_set)
    )
    return [
        ("sheet", files.sheet),
        *(("references", each) for each in files.references),
        *(("recordings", each) for each in files.recordings),
        *(("other_names", each.name) for each in files.others),
    ]


def preview(client: Client, given: BatchArguments) -> Any:
    by_name = [
        (_NAME_FIELDS[field], value.name)
        if field in _NAME_FIELDS and value and not isinstance(value, str)
        else (field, value)
        for field, value in _batch_files(given)
    ]
    with _model_fields(client, given) as model:
        return client.post(
            "/v1/batches/preview",
            [*by_name, model[0], *_named(given, "assignment", "encoding", "student_pattern")],
        )


def batch(client: Client, given: BatchArguments) -> BatchSummary:
    options = _named(given, *_COMPARING_FIELDS, "encoding", "name", "missing", "student_pattern")
    options = [*options, ("worksheet", named(given.worksheet) if given.worksheet else None)]
    with _model_fields(client, given) as model:
        job = client.finish(client.post("/v1/batches", [*_batch_files(given), *model, *options]))
        counts = job["counts"]
        rows = list(client.pages(f"/v1/jobs/{job['id']}/results?limit=1000"))
        failures = [row for row in rows if row["status"] != "succeeded"]
        with replacing_output(given.out) as (staging, folder):
            if given.figures:
                _unpack_output(client, job, staging)
            else:
                for link, name in output_tables(job["profile"]).items():
                    with (staging / name).open("wb") as file:
                        file.writelines(_fetch(client, job, link).iter_content(CHUNK_BYTES))
    skipped = (
        client.call("GET", f"/v1/jobs/{job['id']}/worksheet").json()["skipped"]
        if "grades" in job["links"]
        else []
    )
    notes = printing.notes(job["unused"], skipped) + printing.texts_without_words(rows)
    return BatchSummary(counts["total"], failures, job["algorithm_version"], folder, notes)


def _fetch(client: Client, job: Any, link: str) -> Any:
    # The job is read again because links expire, and drawing a large class can take that long.
    return client.call("GET", client.read_job(job)["links"][link], stream=True, patient=True)


def _unpack_output(client: Client, job: Any, folder: Path) -> None:
    with progress_bar("Drawing", job["counts"]["total"], unit=" rows") as bar:
        while (answer := _fetch(client, job, "output")).status_code == 202:
            bar.update(answer.json()["done"] - bar.n)
            time.sleep(DRAWING_POLL_SECONDS)
    with tempfile.TemporaryFile(dir=folder) as file:
        file.writelines(answer.iter_content(CHUNK_BYTES))
        with zipfile.ZipFile(file) as archive:
            for entry in archive.infolist():
                entry.filename = entry.filename.removeprefix(f"{OUTPUT_FOLDER}/")
                archive.extract(entry, folder)
