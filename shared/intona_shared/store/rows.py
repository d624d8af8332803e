"""A job's rows and takes, and the analyses kept from its audio."""

from collections.abc import Collection, Sequence
from itertools import islice

import orjson
from sqlalchemy import Connection, bindparam, insert, select, update

from intona_shared.records import Extent, KeptAnalysis, Row, RowOutcome, Take
from intona_shared.store import tables
from intona_shared.store.database import Database
from intona_shared.store.tables import analyses, details, rows

_READ = (
    select(rows.c.position, rows.c.status, rows.c.document, rows.c.source, rows.c.closest_take)
    .where(rows.c.job_id == bindparam("job"), rows.c.position >= bindparam("start"))
    .where(rows.c.position < bindparam("stop"))
    .order_by(rows.c.position)
)
_END = update(rows).where(rows.c.job_id == bindparam("job"), rows.c.position == bindparam("at"))
_FIND_ANALYSES = (
    select(analyses.c.digest, analyses.c.data)
    .where(analyses.c.owner == bindparam("owner"), analyses.c.algorithm_version == bindparam("version"))
    .where(analyses.c.digest.in_(bindparam("digests", expanding=True)))
)
_PARAMETERS_AT_ONCE = 500


def _json(value: object) -> str:
    return orjson.dumps(value).decode()


def insert_rows(connection: Connection, job_id: str, new_rows: Sequence[Row], takes: Sequence[Take]) -> None:
    values = [
        {
            "job_id": job_id,
            "position": row.position,
            "status": row.document["status"],
            "document": _json(row.document),
            "source": _json({"audio": row.audio, "takes": row.takes}),
        }
        for row in new_rows
    ]
    connection.execute(insert(rows), values)
    if takes:
        values = [{"job_id": job_id, "position": take.position, "document": _json(take)} for take in takes]
        connection.execute(insert(tables.takes), values)


def select_rows(connection: Connection, job_id: str, start: int, stop: int) -> list[Row]:
    found = []
    for position, status, text, source, take in connection.execute(
        _READ, {"job": job_id, "start": start, "stop": stop}
    ).all():
        document, given = orjson.loads(text), orjson.loads(source)
        document["status"] = status  # canceling changes only the column
        audio = Extent(**given["audio"]) if given["audio"] else None
        found.append(Row(position, document, audio, given["takes"], take))
    return found


def read_rows(database: Database, job_id: str, start: int, stop: int) -> list[Row]:
    with database.read() as connection:
        return select_rows(connection, job_id, start, stop)


def end_rows(connection: Connection, job_id: str, outcomes: Sequence[RowOutcome]) -> None:
    values = [
        {
            "job": job_id,
            "at": outcome.position,
            "status": outcome.document["status"],
            "document": _json(outcome.document),
            "closest_take": outcome.closest_take,
        }
        for outcome in outcomes
    ]
    connection.execute(_END, values)
    if kept := [{"job_id": job_id, "position": o.position, "data": o.detail} for o in outcomes if o.detail]:
        connection.execute(insert(details), kept)


def read_detail(database: Database, job_id: str, position: int) -> bytes:
    query = select(details.c.data).where(details.c.job_id == job_id, details.c.position == position)
    with database.read() as connection:
        return bytes(connection.execute(query).scalar_one())


def read_takes(database: Database, holder: str, positions: Collection[int] | None = None) -> list[Take]:
    """The takes of a job or set: all of them, or those at `positions`."""
    takes = tables.takes
    query = select(takes.c.document).where(takes.c.job_id == holder).order_by(takes.c.position)
    if positions is not None:
        query = query.where(takes.c.position.in_(positions))
    with database.read() as connection:
        documents = [orjson.loads(text) for text in connection.scalars(query)]
    return [Take(**document | {"audio": Extent(**document["audio"])}) for document in documents]


def find_analyses(database: Database, owner: str, version: str, digests: Collection[str]) -> dict[str, bytes]:
    found: dict[str, bytes] = {}
    remaining = iter(digests)
    with database.read() as connection:
        while some := list(islice(remaining, _PARAMETERS_AT_ONCE)):
            query = {"owner": owner, "version": version, "digests": some}
            found.update((digest, data) for digest, data in connection.execute(_FIND_ANALYSES, query))
    return found


def keep_analyses(
    database: Database, connection: Connection, owner: str, new: Sequence[KeptAnalysis]
) -> None:
    # In one order everywhere, or two jobs on one set could deadlock on each other's inserts.
    ordered = sorted(new, key=lambda each: (each.job_id, each.digest, each.algorithm_version))
    if ordered:
        values = [vars(each) | {"owner": owner} for each in ordered]
        connection.execute(database.upsert(analyses).on_conflict_do_nothing(), values)
