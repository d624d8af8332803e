"""Backups of a running installation.

A backup is a folder with one moment of the database as an SQLite file, and the audio that it names. It is
the same whatever servers it came from, and can be restored to any. Made files are left out, as they are
made again on request.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from sqlalchemy import Connection, MetaData, func, insert, select

from intona_shared.backend import make_data_folder
from intona_shared.blobs import Blobs, FolderBlobs, open_blobs, scratch_file
from intona_shared.records import HIDDEN_KINDS
from intona_shared.settings import SettingError, Settings
from intona_shared.store import removal, tables
from intona_shared.store.assignments import find_assignment
from intona_shared.store.database import SQLITE_FILE, Database
from intona_shared.store.installation import known_schemas, schema_of, upgrade
from intona_shared.store.jobs import find_job
from intona_shared.store.reference_sets import find_set

ROWS_AT_ONCE = 100


@dataclass(frozen=True)
class Copied:
    jobs: int
    sets: int
    without_audio: list[str]  # ids of the jobs and sets whose audio the source had lost


def back_up(settings: Settings, target: Path) -> Copied:
    """`target` appears whole or not at all. Raises SettingError, or one of OUTAGES."""
    if target.exists() and any(target.iterdir()):
        raise SettingError(f"{target} is not empty. Name a new folder.")
    if not settings.database_url and not (settings.data / SQLITE_FILE).exists():
        raise SettingError(f"{settings.data} holds no database. Name the data folder with --data.")
    with (
        closing(Database(settings)) as live,
        _appearing_whole(target) as saved,
        closing(Database(saved)) as copy,
    ):
        with live.snapshot() as source, copy.migration() as destination:
            # An older release may be running on it, so it must not be migrated.
            if schema_of(source) != known_schemas()[-1]:
                raise SettingError(
                    "The database is empty, or an older release's. Stop that, and copy its data."
                )
            _copy_database(source, destination)
        blobs = open_blobs(saved)
        missing = _copy_audio(copy, open_blobs(settings), blobs, saved)
        deleted = _gone_from(live, missing)
        _delete(copy, blobs, deleted)
        return _counted(copy, sorted(set(missing) - deleted))


def restore(settings: Settings, backup: Path) -> Copied:
    """Into an empty database, which stays empty if this fails. Raises SettingError, or one of OUTAGES."""
    if not (backup / SQLITE_FILE).is_file():
        raise SettingError(f"{backup} is not a backup: it has no {SQLITE_FILE}.")
    make_data_folder(settings)
    with closing(Database(Settings(data=backup))) as saved, closing(Database(settings)) as live:
        _require_empty(live)
        live.set_up_file()
        missing = _copy_audio(saved, FolderBlobs(backup / "blobs"), open_blobs(settings), settings)
        with saved.snapshot() as source, live.migration() as destination:
            _copy_database(source, destination)
            if not live.is_sqlite:  # whose numbering follows by itself
                numbering = func.pg_get_serial_sequence(tables.tasks.name, tables.tasks.c.id.name)
                destination.execute(select(func.setval(numbering, func.max(tables.tasks.c.id))))
        live.empty_log()
        return _counted(saved, missing)


def _require_empty(database: Database) -> None:
    with database.read() as connection:
        if schema_of(connection) is not None:
            raise SettingError("This installation already has a database. Restore into a new, empty one.")


@contextmanager
def _appearing_whole(target: Path) -> Iterator[Settings]:
    """A private data folder, which takes the name of `target` once it is complete."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = Settings(data=Path(mkdtemp(prefix=f"{target.name}.partial-", dir=target.parent)))
    try:
        make_data_folder(partial)
        yield partial
        partial.scratch.rmdir()
        partial.data.replace(target)
        os.sync()
    finally:
        shutil.rmtree(partial.data, ignore_errors=True)


def _copy_database(source: Connection, destination: Connection) -> None:
    """At the source's own schema, which the next start brings up to date."""
    if (schema := schema_of(source)) is None:
        raise SettingError("The database is empty.")
    upgrade(destination, schema)
    found, made = MetaData(), MetaData()
    found.reflect(source)
    made.reflect(destination)
    for table in made.sorted_tables:
        if table.name != "alembic_version":
            every = select(found.tables[table.name]).execution_options(yield_per=ROWS_AT_ONCE)
            for some in source.execute(every).mappings().partitions():
                destination.execute(insert(table), [dict(each) for each in some])


def _holders(database: Database) -> tuple[list[str], list[str]]:
    """The ids of the jobs, and of the sets, that have audio."""
    jobs = select(tables.jobs.c.id).where(tables.jobs.c.kind.not_in(HIDDEN_KINDS))
    with database.read() as connection:
        return list(connection.scalars(jobs)), list(connection.scalars(select(tables.reference_sets.c.id)))


def _counted(database: Database, without_audio: list[str]) -> Copied:
    jobs, sets = _holders(database)
    return Copied(len(jobs), len(sets), without_audio)


def _copy_audio(database: Database, source: Blobs, destination: Blobs, settings: Settings) -> list[str]:
    """Returns the ids of the jobs and sets whose audio is not there."""
    jobs, sets = _holders(database)
    return [holder for holder in (*sets, *jobs) if not _has_copied(holder, source, destination, settings)]


def _has_copied(holder: str, source: Blobs, destination: Blobs, settings: Settings) -> bool:
    keys = source.keys(holder)
    for key in keys:
        if (size := source.size(key)) is None:
            return False
        with scratch_file(settings) as file:
            try:
                file.writelines(source.read(key, 0, size))
            except FileNotFoundError:
                return False
            file.flush()
            destination.put(key, Path(file.name))
    return bool(keys)


def _gone_from(live: Database, holders: list[str]) -> set[str]:
    """Those that have been deleted, or are being deleted, since the database was copied."""
    return {each for each in holders if not (find_job(live, each) or find_set(live, each))}


def _delete(database: Database, blobs: Blobs, holders: set[str]) -> None:
    """A set goes only after all that used it, so they have been deleted too."""
    for holder in holders:
        with database.read() as connection:
            jobs, assignments = (
                connection.scalars(select(table.c.id).where(table.c.reference_set == holder)).all()
                for table in (tables.jobs, tables.assignments)
            )
        for job_id in (holder, *jobs):
            removal.delete_job(database, blobs, job_id)
        for assignment_id in assignments:
            if assignment := find_assignment(database, assignment_id):
                removal.delete_assignment(database, blobs, assignment)
        removal.delete_set(database, blobs, holder)
