"""Connections to SQLite or PostgreSQL."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from sqlalchemy import URL, Connection, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, InterfaceError, InternalError, OperationalError, TimeoutError

from intona.locks import file_lock
from intona_shared import disk
from intona_shared.settings import SettingError, Settings

# What the database or the blobs raise while they are down or full: no fault of the work at hand.
# InternalError is how PostgreSQL says that it ended a stalled transaction.
OUTAGES = (OperationalError, InterfaceError, InternalError, TimeoutError, OSError)
SQLITE_FILE = "intona.sqlite3"
OLDEST_SQLITE = (3, 35)  # the first with RETURNING
MOST_CONNECTIONS = 8  # of one process
BUSY_MILLISECONDS = 30_000
READERS_GRACE_MILLISECONDS = 50  # for which emptying the log may hold up writers
EMPTYING_PAUSE_SECONDS = 0.05


def is_out_of_space(error: BaseException) -> bool:
    cause = getattr(error, "orig", error)
    return (
        getattr(cause, "errno", None) in disk.NO_SPACE
        or getattr(cause, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(cause, "sqlstate", None) == "53100"  # PostgreSQL's disk_full
    )


def describe_outage(error: BaseException) -> str:
    """The driver's own words, without the statement."""
    cause = getattr(error, "orig", error)
    return f"{type(cause).__name__}: {str(cause).partition(chr(10))[0]}"


def _url(settings: Settings) -> URL:
    if not settings.database_url:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise SettingError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and Intona needs "
                f"{'.'.join(map(str, OLDEST_SQLITE))} or newer. Use a newer Python, or PostgreSQL."
            )
        return URL.create("sqlite", database=str(settings.data / SQLITE_FILE))
    try:
        url = make_url(settings.database_url)
        if url.get_backend_name() in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg", query={"connect_timeout": "5", **url.query})
    except (ArgumentError, ValueError):
        pass
    raise SettingError("INTONA_DATABASE_URL must be postgresql://USER:PASSWORD@HOST/DATABASE.")


def _set_up_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None  # `Database.write` begins transactions itself
    for pragma in (
        f"busy_timeout={BUSY_MILLISECONDS}",
        "foreign_keys=ON",
        "synchronous=FULL",
        "secure_delete=ON",
    ):
        connection.execute(f"PRAGMA {pragma}")


class Database:
    def __init__(self, settings: Settings, *, connections: int = 1) -> None:
        """`connections` stay open. More are opened only while they are needed."""
        url = _url(settings)
        self.is_sqlite = url.drivername == "sqlite"
        self._folder = settings.data
        self._spare = settings.data / "intona.spare"
        self._log_is_due = settings.data / "intona.erase"  # exists while the log holds deleted data
        self._writers = threading.Lock()
        common: dict[str, Any] = {
            "hide_parameters": True,
            "pool_size": connections,
            "max_overflow": MOST_CONNECTIONS - connections,
            "pool_use_lifo": True,
        }
        if self.is_sqlite:
            self._engine = create_engine(url, **common)
            event.listen(self._engine, "connect", _set_up_sqlite)
            self._reader = self._engine
        else:
            # Nothing outlasts a transaction, since a pooler may run the next on another connection.
            options = {"prepare_threshold": None}
            self._engine = create_engine(url, pool_pre_ping=True, connect_args=options, **common)
            self._reader = self._engine.execution_options(isolation_level="AUTOCOMMIT")  # no BEGIN

    def read(self) -> AbstractContextManager[Connection]:
        return self._reader.connect()

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Connection]:
        """One transaction.

        Unless it is `durable`, its commit does not wait for the disk. A power cut may then undo it, whole,
        until a durable one has followed. That suits a change which the sweeper or a client would repeat.
        """
        if not self.is_sqlite:
            with self._engine.begin() as connection:
                # This frees a job's lock if its holder is paused in mid-transaction.
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '10s'")
                if not durable:
                    connection.exec_driver_sql("SET LOCAL synchronous_commit = off")
                yield connection
            return
        with self._as_only_writer() as connection, connection.begin():
            connection.exec_driver_sql(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def _as_only_writer(self) -> Iterator[Connection]:
        # SQLite before 3.51.3 can lose a commit that races with another connection's checkpoint
        # (sqlite.org/wal.html). Checkpoints run inside commits, so one writer at a time rules that
        # out. The lock also wakes the next writer at once, where SQLite's own would sleep.
        # Threads queue among themselves first, so that a crowd of requests leaves the workers their turn.
        # The connection comes before the lock, or every process would wait while this one's pool is busy.
        with self._writers, self._engine.connect() as connection, file_lock(self._folder / "intona.lock"):
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Reads that all see one moment, and hold up no writer."""
        with self._engine.connect() as connection:
            connection.exec_driver_sql(
                "BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
            )
            yield connection

    @contextmanager
    def migration(self) -> Iterator[Connection]:
        """One transaction in which tables may be rebuilt."""
        if not self.is_sqlite:
            with self._engine.begin() as connection:
                yield connection
            return
        # SQLite alters a table by copying it and dropping the old one, which would cascade to its children.
        with self._as_only_writer() as connection:
            try:
                connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
                connection.commit()
            finally:
                connection.invalidate()  # so that no later caller gets it without foreign keys

    def set_up_file(self) -> None:
        """Give SQLite a write-ahead log, and a file that shrinks as rows are deleted."""
        if not self.is_sqlite:
            return
        with self._as_only_writer() as connection:
            shrinks = connection.exec_driver_sql("PRAGMA auto_vacuum").scalar()
            # An older file has to be written anew once, by way of a copy and the log.
            if not shrinks and disk.has_room(self._folder, 2 * (self._folder / SQLITE_FILE).stat().st_size):
                connection.exec_driver_sql("PRAGMA auto_vacuum=FULL")
                try:
                    connection.exec_driver_sql("VACUUM")
                except OperationalError as error:
                    if not is_out_of_space(error):  # for the copy, in the system's temporary folder
                        raise
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")

    def empty_log(self, *, patience: float = 0) -> None:
        """Deleted rows stay readable in SQLite's write-ahead log, and take room, until it is emptied.

        A long reader, such as a backup, prevents that. `tidy` then does it once the reader has gone.
        """
        deadline = time.monotonic() + patience
        while self.is_sqlite and not self._has_emptied_log() and time.monotonic() < deadline:
            time.sleep(EMPTYING_PAUSE_SECONDS)

    def _has_emptied_log(self) -> bool:
        with self._as_only_writer() as connection:
            with suppress(OSError):
                self._log_is_due.touch()
            connection.exec_driver_sql(f"PRAGMA busy_timeout={READERS_GRACE_MILLISECONDS}")
            try:
                is_held_up = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout={BUSY_MILLISECONDS}")
            if not is_held_up:
                self._log_is_due.unlink(missing_ok=True)
            return not is_held_up

    def has_room_for_rows(self) -> bool:
        return not self.is_sqlite or disk.has_room(self._folder, share=disk.SHARE_LEFT_BY_ROWS)

    def make_room(self) -> None:
        """Call before deleting, which SQLite cannot do on a disk that is quite full."""
        if self.is_sqlite:
            disk.spend_spare(self._spare)

    def tidy(self) -> None:
        """Catch up on what a reader or a full disk has put off."""
        if self.is_sqlite:
            if self._log_is_due.exists():
                self.empty_log()
            disk.keep_spare(self._spare)

    def upsert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An INSERT that can take an ON CONFLICT clause."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def close(self) -> None:
        self._engine.dispose()
