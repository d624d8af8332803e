"""The steps that the client commands are made of."""

import tempfile
import time
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from intona_cli.client import CHUNK_BYTES, Client, Fields, NamedFile, Refused, progress_bar
from intona_cli.connection import connect
from intona_cli.sources import files_under, is_zip
from intona_shared.files import OUTPUT_FOLDER, output_tables

DRAWING_POLL_SECONDS = 0.2
_NAME_FIELDS = {"references": "reference_names", "recordings": "recording_names"}


def named(path: Path) -> NamedFile:
    return NamedFile(path.name, path)


def create_set(client: Client, sources: Sequence[Path], fields: Fields = ()) -> str:
    with tempfile.TemporaryDirectory(prefix="intona-") as scratch:
        if len(sources) == 1 and is_zip(sources[0]):
            files: Fields = [("archive", named(sources[0]))]
        elif len(sources) == 1 and sources[0].is_dir():
            # Only an archive's folders name labels.
            with zipfile.ZipFile(
                packed := Path(scratch, "references.zip"), "w", strict_timestamps=False
            ) as archive:
                for each in files_under(sources[0]):
                    archive.write(each.path, f"set/{each.name}")
            files = [("archive", named(packed))]
        elif any(source.is_dir() or is_zip(source) for source in sources):
            raise Refused("Give recordings, or one folder, or one ZIP.")
        else:
            files = [("references", named(source)) for source in sources]
        return str(client.post("/v1/reference-sets", [*files, *fields])["id"])


@contextmanager
def set_for_run(client: Client, given: str | None) -> Iterator[str | None]:
    """The id that `--reference-set` stands for. A set made from a path is deleted afterwards."""
    if given is None or not Path(given).exists():
        yield given
        return
    set_id = create_set(client, [Path(given)])
    try:
        yield set_id
    finally:
        client.call("DELETE", f"/v1/reference-sets/{set_id}")


def single_row(url: str | None, route: str, fields: Fields, reference_set: str | None) -> Any:
    with connect(url) as client, set_for_run(client, reference_set) as set_id:
        job = client.finish(client.post(route, [*fields, ("reference_set", set_id)], wait=1))
    return job["result"] | ({} if url else {"links": {}})  # a private service's links die with it


def preview(client: Client, fields: Fields) -> Any:
    by_name = [
        (_NAME_FIELDS[field], value.name)
        if field in _NAME_FIELDS and isinstance(value, NamedFile)
        else (field, value)
        for field, value in fields
    ]
    return client.post("/v1/batches/preview", by_name)


def save_output(client: Client, job: Any, parent: Path, *, figures: bool) -> Path:
    folder = parent / OUTPUT_FOLDER
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if figures:
            _unpack_output(client, job, parent)
        else:
            for link, name in output_tables(job["profile"]).items():
                (folder / name).write_bytes(_fetch(client, job, link).content)
    except OSError as error:
        raise Refused(f"Cannot write {error.filename or folder}: {error.strerror or error}.") from None
    return folder


def _fetch(client: Client, job: Any, link: str) -> Any:
    # The job is read again because links expire, and drawing a large class can take that long.
    return client.call("GET", client.read_job(job)["links"][link], stream=True, patient=True)


def _unpack_output(client: Client, job: Any, parent: Path) -> None:
    with progress_bar("Drawing", job["counts"]["total"], unit=" rows") as bar:
        while (answer := _fetch(client, job, "output")).status_code == 202:
            bar.update(answer.json()["done"] - bar.n)
            time.sleep(DRAWING_POLL_SECONDS)
    with tempfile.TemporaryFile(dir=parent) as file:
        file.writelines(answer.iter_content(CHUNK_BYTES))
        with zipfile.ZipFile(file) as archive:
            archive.extractall(parent)
