"""One process's handles on the database, the blobs and the broker."""

import os
from dataclasses import dataclass
from time import time

from intona_shared.blobs import Blobs, open_blobs
from intona_shared.broker import Broker
from intona_shared.files import file_key, is_of_whole_job
from intona_shared.links import Linker
from intona_shared.records import Job
from intona_shared.redis_url import redis_settings
from intona_shared.scratch import clear_abandoned
from intona_shared.settings import Settings
from intona_shared.store.assignments import find_assignment
from intona_shared.store.database import Database
from intona_shared.store.installation import migrate, read_installation


@dataclass(frozen=True)
class Backend:
    settings: Settings
    database: Database
    blobs: Blobs
    broker: Broker
    link_secret: bytes

    def linker(self, base_url: str, *, steady: bool = False) -> Linker:
        """Steady links last longer, and stay the same meanwhile, so browsers can cache them."""
        now, lifetime = int(time()), self.settings.link_seconds
        return Linker(
            base_url, self.link_secret, (now // lifetime + 2) * lifetime if steady else now + lifetime
        )

    def file_key(self, job: Job, name: str) -> str:
        """Of the file as it would be made now."""
        shows_grades = job.assignment and is_of_whole_job(name)
        assignment = find_assignment(self.database, job.assignment or "") if shows_grades else None
        return file_key(job, name, assignment.revision if assignment else 0)


def make_data_folder(settings: Settings) -> None:
    os.umask(0o077)
    settings.data.mkdir(parents=True, exist_ok=True)
    # A folder that holds other things is not ours to close; what we put in it is private anyway.
    if not any(settings.data.iterdir()) and settings.data.stat().st_uid == os.getuid():
        settings.data.chmod(0o700)
    settings.scratch.mkdir(exist_ok=True)


def prepare(settings: Settings) -> Database:
    """Make the data folder and bring the schema up to date. Close the result before forking."""
    if settings.broker_url:
        redis_settings(settings.broker_url)  # to refuse it now, and not in every child
    make_data_folder(settings)
    database = Database(settings)
    database.make_room()  # even to open SQLite takes some
    migrate(database)
    return database


def open_backend(settings: Settings, *, connections: int = 1) -> Backend:
    """Call this after `prepare`, and after forking: connections do not survive a fork."""
    database = Database(settings, connections=connections)
    installation = read_installation(database)
    clear_abandoned(settings.scratch)
    broker = Broker(settings, installation.id)
    return Backend(settings, database, open_blobs(settings), broker, installation.link_secret)
