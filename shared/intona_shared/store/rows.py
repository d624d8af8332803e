"""A job's rows and takes.

Both are kept as JSON, in which PostgreSQL accepts any character of a user's text.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
from sqlalchemy import Connection, bindparam, insert, select, update

from intona.results import Row, RowStatus
from intona_shared.records import Extent, RowOutcome, StoredRow, StoredTake
from intona_shared.store.database import Database
from intona_shared.store.narrowing import narrow_decoder, undecoded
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
_DOCUMENTS = select(rows.c.position, rows.c.status, rows.c.document).where(
    rows.c.job_id == bindparam("job"), rows.c.position.in_(bindparam("positions", expanding=True))
)
_REWRITTEN_AT_ONCE = 500
_FINGERPRINTS = select(rows.c.position, rows.c.fingerprint).where(rows.c.job_id == bindparam("job"))
_DETAILS = (
    select(details.c.position, details.c.data)
    .where(details.c.job_id == bindparam("job"), details.c.position >= bindparam("start"))
    .where(details.c.position < bindparam("stop"))
    .order_by(details.c.position)
)
_TAKES = select(takes.c.document).where(takes.c.job_id == bindparam("job")).order_by(takes.c.position)
_TAKES_AT = _TAKES.where(takes.c.position.in_(bindparam("positions", expanding=True)))
_ADD_ROWS, _ADD_DETAILS, _ADD_TAKES = insert(rows), insert(details), insert(takes)


@dataclass(frozen=True)
class _Source:
    audio: Extent | None
    takes: list[int] | None
    pitch_tier: Extent | None = None


WHOLE_ROW = narrow_decoder(Row)
_SOURCE = msgspec.json.Decoder(_Source)
_TAKE = msgspec.json.Decoder(StoredTake)


def stored_json(record: Any) -> str:
    return msgspec.json.encode({"format": FORMAT, **vars(record)}).decode()


def load_row(document: str, status: str | None = None) -> Row:
    # Decoded directly, a record would be encoded again without the newer fields that its document lacked.
    row = msgspec.convert(WHOLE_ROW.decode(document), Row, from_attributes=True)
    # Canceling changes only the column.
    return row if status in (None, row.status) else replace(row, status=RowStatus(status or ""))


def insert_rows(connection: Connection, job_id: str, new_rows: Sequence[StoredRow]) -> None:
    values = [
        {
            "job_id": job_id,
            "position": row.position,
            "status": row.result.status,
            "learner": row.result.learner,
            "document": stored_json(row.result),
            "source": stored_json(_Source(row.audio, row.takes, row.pitch_tier)),
        }
        for row in new_rows
    ]
    connection.execute(_ADD_ROWS, values)


def select_rows(connection: Connection, job_id: str, start: int, stop: int) -> list[StoredRow]:
    found = []
    for position, status, document, given, take in connection.execute(
        _READ, {"job": job_id, "start": start, "stop": stop}
    ).all():
        source = _SOURCE.decode(given)
        found.append(
            StoredRow(
                position, load_row(document, status), source.audio, source.takes, source.pitch_tier, take
            )
        )
    return found


def read_rows(database: Database, job_id: str, start: int, stop: int) -> list[StoredRow]:
    with database.read() as connection:
        return select_rows(connection, job_id, start, stop)


def scan_rows(
    database: Database, job_id: str, start: int, stop: int, decoder: "msgspec.json.Decoder[Row]"
) -> dict[int, Row]:
    """By position, as a `narrow_decoder` that keeps `status` gives them."""
    found: dict[int, Any] = {}
    with database.read() as connection:
        query = _READ.with_only_columns(
            rows.c.position, rows.c.status, undecoded(connection, rows.c.document)
        )
        for position, status, document in connection.execute(
            query, {"job": job_id, "start": start, "stop": stop}
        ):
            found[position] = row = decoder.decode(document)
            if status != row.status:  # canceling changes only the column
                found[position].status = RowStatus(status)
    return found


def end_rows(connection: Connection, job_id: str, outcomes: Sequence[RowOutcome]) -> None:
    values = [
        {
            "job": job_id,
            "at": outcome.position,
            "status": outcome.result.status,
            "document": stored_json(outcome.result),
            "closest_take": outcome.closest_take,
            "sent_no": outcome.result.sent_no,
            "fingerprint": outcome.fingerprint,
        }
        for outcome in outcomes
    ]
    if values:
        connection.execute(_END, values)
    if kept := [{"job_id": job_id, "position": o.position, "data": o.detail} for o in outcomes if o.detail]:
        connection.execute(_ADD_DETAILS, kept)


def rewrite_rows(
    connection: Connection, job_id: str, positions: Sequence[int], change: Callable[[Row], Row]
) -> None:
    """Change what these rows say, if they are still there."""
    for start in range(0, len(positions), _REWRITTEN_AT_ONCE):
        some = {"job": job_id, "positions": positions[start : start + _REWRITTEN_AT_ONCE]}
        changed = {
            at: change(load_row(document, status))
            for at, status, document in connection.execute(_DOCUMENTS, some).all()
        }
        if values := [
            {"job": job_id, "at": at, "document": stored_json(row), "learner": row.learner}
            for at, row in changed.items()
        ]:
            connection.execute(_END, values)


def select_fingerprints(connection: Connection, job_id: str) -> dict[int, bytes | None]:
    return dict(connection.execute(_FINGERPRINTS, {"job": job_id}).all())


def read_details(database: Database, job_id: str, start: int, stop: int) -> dict[int, bytes]:
    """By position, for those of the rows that were compared."""
    with database.read() as connection:
        found = connection.execute(_DETAILS, {"job": job_id, "start": start, "stop": stop})
        return {at: bytes(data) for at, data in found}


def load_take(document: str) -> StoredTake:
    return _TAKE.decode(document)


def insert_job_takes(connection: Connection, job_id: str, new: Sequence[StoredTake]) -> None:
    if values := [
        {"job_id": job_id, "position": take.position, "document": stored_json(take)} for take in new
    ]:
        connection.execute(_ADD_TAKES, values)


def read_job_takes(
    database: Database, job_id: str, positions: Collection[int] | None = None
) -> list[StoredTake]:
    """The models that were sent with the job: all of them, or those at `positions`."""
    query = _TAKES if positions is None else _TAKES_AT
    with database.read() as connection:
        found = connection.scalars(query, {"job": job_id, "positions": list(positions or ())})
        return list(map(load_take, found.all()))
