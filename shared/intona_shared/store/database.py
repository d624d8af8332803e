"""Connections to SQLite or PostgreSQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from sqlalchemy import URL, Connection, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, InterfaceError, InternalError, OperationalError, TimeoutError

from intona.locks import file_lock
from intona_shared.settings import SettingError, Settings

# What the database or the blobs raise while they are down or full: no fault of the work at hand.
# InternalError is how PostgreSQL says that it ended a stalled transaction.
OUTAGES = (OperationalError, InterfaceError, InternalError, TimeoutError, OSError)


def describe_outage(error: BaseException) -> str:
    """The driver's own words, without the statement."""
    cause = getattr(error, "orig", error)
    return f"{type(cause).__name__}: {str(cause).partition(chr(10))[0]}"


def _url(settings: Settings) -> URL:
    if not settings.database_url:
        return URL.create("sqlite", database=str(settings.data / "intona.sqlite3"))
    try:
        url = make_url(settings.database_url)
        if url.get_backend_name() in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg")
    except (ArgumentError, ValueError):
        pass
    raise SettingError("INTONA_DATABASE_URL must be postgresql://USER:PASSWORD@HOST/DATABASE.")


def _set_up_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None  # `Database.write` begins transactions itself
    for pragma in ("foreign_keys=ON", "synchronous=FULL", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


class Database:
    def __init__(self, settings: Settings) -> None:
        url = _url(settings)
        self.is_sqlite = url.drivername == "sqlite"
        self._lock_path = settings.data / "intona.lock"
        common: dict[str, Any] = {
            "hide_parameters": True,
            "pool_size": 8,
            "max_overflow": 0,
            "pool_use_lifo": True,
        }
        if self.is_sqlite:
            self._engine = create_engine(url, connect_args={"timeout": 30}, **common)
            event.listen(self._engine, "connect", _set_up_sqlite)
            self._reader = self._engine
        else:
            # The timeout frees a job's lock if its holder is paused in mid-transaction.
            options = {"connect_timeout": 5, "options": "-c idle_in_transaction_session_timeout=10s"}
            self._engine = create_engine(url, pool_pre_ping=True, connect_args=options, **common)
            # A read needs no BEGIN, and its ROLLBACK would discard psycopg's prepared statements.
            self._reader = self._engine.execution_options(isolation_level="AUTOCOMMIT")

    def read(self) -> AbstractContextManager[Connection]:
        return self._reader.connect()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction."""
        if not self.is_sqlite:
            with self._engine.begin() as connection:
                yield connection
            return
        # SQLite before 3.51.3 can lose a commit that races with another connection's checkpoint
        # (sqlite.org/wal.html). Checkpoints run inside commits, so one writer at a time rules that
        # out. The lock also wakes the next writer at once, where SQLite's own would sleep.
        with file_lock(self._lock_path), self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def migration(self) -> Iterator[Connection]:
        """One transaction in which tables may be rebuilt."""
        if not self.is_sqlite:
            with self.write() as connection:
                yield connection
            return
        # SQLite alters a table by copying it and dropping the old one, which would cascade to its children.
        with file_lock(self._lock_path), self._engine.connect() as connection:
            try:
                connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
                connection.commit()
            finally:
                connection.invalidate()  # so that no later caller gets it without foreign keys

    def pragma(self, statement: str) -> None:
        """Run an SQLite pragma that may not be inside a transaction. PostgreSQL needs none."""
        if self.is_sqlite:
            with file_lock(self._lock_path), self._engine.connect() as connection:
                connection.exec_driver_sql(f"PRAGMA {statement}")

    def upsert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An INSERT that can take an ON CONFLICT clause."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def close(self) -> None:
        self._engine.dispose()
