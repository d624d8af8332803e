"""Reference sets and their takes."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, insert, select, update

from intona_shared.records import ReferenceSet, StoredTake
from intona_shared.store.database import Database
from intona_shared.store.rows import insert_takes, select_takes
from intona_shared.store.tables import reference_sets, set_takes

_SHOWN = select(reference_sets).where(~reference_sets.c.hidden)


def insert_set(connection: Connection, new: ReferenceSet, takes: Sequence[StoredTake]) -> None:
    connection.execute(insert(reference_sets), vars(new))
    insert_takes(connection, set_takes.c.set_id, new.id, takes)


def hold_set(connection: Connection, set_id: str) -> bool:
    """Whether a new job may use the set. If so, it cannot be deleted until the transaction ends."""
    usable = _SHOWN.where(reference_sets.c.id == set_id).with_for_update(read=True)
    return connection.scalar(usable) is not None


def publish_set(database: Database, set_id: str) -> bool:
    """Show a set whose takes have passed their check. False if it has been removed meanwhile."""
    with database.write() as connection:
        show = update(reference_sets).where(reference_sets.c.id == set_id).values(hidden=False)
        return connection.execute(show).rowcount == 1


def find_set(database: Database, owner: str, set_id: str) -> ReferenceSet | None:
    query = _SHOWN.where(reference_sets.c.id == set_id, reference_sets.c.owner == owner)
    with database.read() as connection:
        found = connection.execute(query).first()
    return ReferenceSet(*found) if found else None


def list_sets(database: Database, owner: str, *, limit: int, before: str | None = None) -> list[ReferenceSet]:
    """Newest first."""
    query = _SHOWN.where(reference_sets.c.owner == owner).order_by(reference_sets.c.id.desc()).limit(limit)
    if before is not None:
        query = query.where(reference_sets.c.id < before)
    with database.read() as connection:
        return [ReferenceSet(*each) for each in connection.execute(query)]


def read_set_takes(
    database: Database, set_id: str, positions: Collection[int] | None = None
) -> list[StoredTake]:
    with database.read() as connection:
        return select_takes(connection, set_takes.c.set_id, set_id, positions)
