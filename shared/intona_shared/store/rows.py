"""A job's rows and takes.

Both are kept as JSON, in which PostgreSQL accepts any character of a user's text.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
from sqlalchemy import Column, Connection, bindparam, insert, select, update

from intona.results import Row, RowStatus
from intona_shared.records import Extent, RowOutcome, StoredRow, StoredTake
from intona_shared.store.database import Database
from intona_shared.store.tables import details, rows, takes

# Of the JSON in rows and takes. A field with a default may be added freely. Any other change needs the
# next number, and a migration that rewrites what is stored.
FORMAT = 2

_READ = (
    select(rows.c.position, rows.c.status, rows.c.document, rows.c.source, rows.c.closest_take)
    .where(rows.c.job_id == bindparam("job"), rows.c.position >= bindparam("start"))
    .where(rows.c.position < bindparam("stop"))
    .order_by(rows.c.position)
)
_END = update(rows).where(rows.c.job_id == bindparam("job"), rows.c.position == bindparam("at"))


@dataclass(frozen=True)
class _Source:
    audio: Extent | None
    takes: list[int] | None
    pitch_tier: Extent | None = None


_ROW = msgspec.json.Decoder(Row)
_SOURCE = msgspec.json.Decoder(_Source)
_TAKE = msgspec.json.Decoder(StoredTake)


def _json(record: Any) -> str:
    return msgspec.json.encode({"format": FORMAT, **vars(record)}).decode()


def insert_rows(connection: Connection, job_id: str, new_rows: Sequence[StoredRow]) -> None:
    values = [
        {
            "job_id": job_id,
            "position": row.position,
            "status": row.result.status,
            "document": _json(row.result),
            "source": _json(_Source(row.audio, row.takes, row.pitch_tier)),
        }
        for row in new_rows
    ]
    connection.execute(insert(rows), values)


def select_rows(connection: Connection, job_id: str, start: int, stop: int) -> list[StoredRow]:
    found = []
    for position, status, document, given, take in connection.execute(
        _READ, {"job": job_id, "start": start, "stop": stop}
    ).all():
        result, source = _ROW.decode(document), _SOURCE.decode(given)
        if status != result.status:  # canceling changes only the column
            result = replace(result, status=RowStatus(status))
        found.append(StoredRow(position, result, source.audio, source.takes, source.pitch_tier, take))
    return found


def read_rows(database: Database, job_id: str, start: int, stop: int) -> list[StoredRow]:
    with database.read() as connection:
        return select_rows(connection, job_id, start, stop)


def end_rows(connection: Connection, job_id: str, outcomes: Sequence[RowOutcome]) -> None:
    values = [
        {
            "job": job_id,
            "at": outcome.position,
            "status": outcome.result.status,
            "document": _json(outcome.result),
            "closest_take": outcome.closest_take,
        }
        for outcome in outcomes
    ]
    connection.execute(_END, values)
    if kept := [{"job_id": job_id, "position": o.position, "data": o.detail} for o in outcomes if o.detail]:
        connection.execute(insert(details), kept)


def read_details(database: Database, job_id: str, start: int, stop: int) -> dict[int, bytes]:
    """By position, for those of the rows that were compared."""
    query = select(details.c.position, details.c.data).where(
        details.c.job_id == job_id, details.c.position >= start, details.c.position < stop
    )
    with database.read() as connection:
        return {at: bytes(data) for at, data in connection.execute(query.order_by(details.c.position))}


def insert_takes(
    connection: Connection, parent: Column[str], parent_id: str, new: Sequence[StoredTake]
) -> None:
    """`parent` is the column that names the job or the set."""
    if values := [
        {parent.name: parent_id, "position": take.position, "document": _json(take)} for take in new
    ]:
        connection.execute(insert(parent.table), values)


def select_takes(
    connection: Connection, parent: Column[str], parent_id: str, positions: Collection[int] | None
) -> list[StoredTake]:
    columns = parent.table.c
    query = select(columns.document).where(parent == parent_id).order_by(columns.position)
    if positions is not None:
        query = query.where(columns.position.in_(positions))
    return [_TAKE.decode(document) for document in connection.scalars(query)]


def read_job_takes(
    database: Database, job_id: str, positions: Collection[int] | None = None
) -> list[StoredTake]:
    """The models that were sent with the job."""
    with database.read() as connection:
        return select_takes(connection, takes.c.job_id, job_id, positions)
