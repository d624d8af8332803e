"""The stored cache of analyses, by owner, content and algorithm version."""

from collections.abc import Collection, Sequence
from itertools import islice

from sqlalchemy import Connection, bindparam, select

from intona_shared.records import StoredAnalysis
from intona_shared.store.database import Database
from intona_shared.store.tables import analyses

_FIND = (
    select(analyses.c.key, analyses.c.data)
    .where(analyses.c.owner == bindparam("owner"), analyses.c.algorithm_version == bindparam("version"))
    .where(analyses.c.key.in_(bindparam("keys", expanding=True)))
)
_PARAMETERS_AT_ONCE = 500


def find_analyses(database: Database, owner: str, version: str, keys: Collection[str]) -> dict[str, bytes]:
    found: dict[str, bytes] = {}
    remaining = iter(keys)
    with database.read() as connection:
        while some := list(islice(remaining, _PARAMETERS_AT_ONCE)):
            query = {"owner": owner, "version": version, "keys": some}
            found.update((key, data) for key, data in connection.execute(_FIND, query))
    return found


def insert_analyses(
    database: Database, connection: Connection, owner: str, new: Sequence[StoredAnalysis]
) -> None:
    # In one order everywhere, or two jobs on one set could deadlock on each other's inserts.
    ordered = sorted(new, key=lambda each: (each.source_id, each.key, each.algorithm_version))
    if ordered:
        values = [vars(each) | {"owner": owner} for each in ordered]
        connection.execute(database.upsert(analyses).on_conflict_do_nothing(), values)
