"""Reference sets and their takes. Audio never changes: an edit adds takes and retires old ones."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, bindparam, func, insert, select, update

from intona.intake.names import quoted
from intona_shared.errors import Problem, no_such, unknown_set
from intona_shared.records import ReferenceSet, StoredTake
from intona_shared.store.database import Database
from intona_shared.store.keys import refuse_if_withdrawn
from intona_shared.store.rows import load_take, stored_json
from intona_shared.store.tables import assignments, reference_sets, set_takes

_SHOWN = select(reference_sets).where(~reference_sets.c.hidden)
_FIND = select(reference_sets).where(reference_sets.c.id == bindparam("id"))
_HOLD = _FIND.where(~reference_sets.c.hidden).with_for_update(read=True)
_TAKES = (
    select(set_takes.c.document).where(set_takes.c.set_id == bindparam("id")).order_by(set_takes.c.position)
)
_TAKES_IN_USE = _TAKES.where(~set_takes.c.retired)
_TAKES_AT = _TAKES.where(set_takes.c.position.in_(bindparam("positions", expanding=True)))


def insert_set(connection: Connection, new: ReferenceSet) -> None:
    connection.execute(insert(reference_sets), vars(new))


def insert_unchecked_takes(connection: Connection, set_id: str, takes: Sequence[StoredTake]) -> None:
    values = [
        {"set_id": set_id, "position": t.position, "document": stored_json(t), "retired": True} for t in takes
    ]
    connection.execute(insert(set_takes), values)


def hold_set(connection: Connection, set_id: str) -> None:
    """Keep the set from being deleted until the transaction ends, or raise if it has been.

    Races with deleting it: either we see it hidden, or the deletion sees what we add.
    """
    if connection.scalar(_HOLD, {"id": set_id}) is None:
        raise unknown_set()


def reserve_positions(database: Database, set_id: str, count: int) -> int:
    """The first of `count` positions that no other upload will get."""
    with database.write() as connection:
        first = _lock(connection, set_id).next_position
        _change(connection, set_id, next_position=first + count)
    return first


def publish_takes(
    database: Database, owner: str, set_id: str, new: Sequence[StoredTake], key: str | None = None
) -> ReferenceSet:
    """Put checked takes in place of any with their labels. A new set is shown from now on.

    `key` is the request's idempotency key. If a repeat of it has made its set first, that one is returned.
    """
    with database.write() as connection:
        refuse_if_withdrawn(connection, owner, key, shared=False)
        found, labels = _lock(connection, set_id), {take.label for take in new}
        if found.hidden and key and (earlier := _with_key(connection, found.owner, key)):
            return earlier
        replaced = [take for take in _select_takes(connection, set_id) if take.label in labels]
        texts = {take.label: take.sentence for take in replaced}
        for take in replaced:
            _change_take(connection, set_id, take, retired=True)
        for take in new:
            _change_take(
                connection,
                set_id,
                replace(take, sentence=take.sentence or texts.get(take.label)),
                retired=False,
            )
        return _edited(connection, found, hidden=found.hidden and found.revision > 0)


def change_set(
    database: Database, set_id: str, changes: Mapping[str, Any], texts: Mapping[str, str | None]
) -> ReferenceSet:
    with database.write() as connection:
        found = _lock(connection, set_id)
        for take in _select_takes(connection, set_id):
            if take.label in texts:
                _change_take(connection, set_id, replace(take, sentence=texts[take.label]), retired=False)
        return _edited(connection, found, **changes)


def remove_label(database: Database, set_id: str, label: str) -> None:
    with database.write() as connection:
        found, takes = _lock(connection, set_id), _select_takes(connection, set_id)
        if not (unwanted := [take for take in takes if take.label == label]):
            raise no_such("sentence in this set")
        users = connection.execute(select(assignments).where(assignments.c.reference_set == set_id))
        if titles := [each.title for each in users if label in each.sentences]:
            raise Problem(
                409, "sentence_in_use", f"Take the sentence out of the assignment {quoted(titles)} first."
            )
        if len(unwanted) == len(takes):
            raise Problem(409, "sentence_in_use", "That is the set's only sentence. Delete the set instead.")
        for take in unwanted:
            _change_take(connection, set_id, take, retired=True)
        _edited(connection, found)


def _lock(connection: Connection, set_id: str) -> ReferenceSet:
    query = select(reference_sets).where(reference_sets.c.id == set_id).with_for_update(key_share=True)
    if (found := connection.execute(query).first()) is None:
        raise no_such("reference set")
    return ReferenceSet(*found)


def _change(connection: Connection, set_id: str, **changes: Any) -> None:
    connection.execute(update(reference_sets).where(reference_sets.c.id == set_id), changes)


def _edited(connection: Connection, found: ReferenceSet, **changes: Any) -> ReferenceSet:
    in_use = select(func.count()).where(set_takes.c.set_id == found.id, ~set_takes.c.retired)
    changes |= {"takes": connection.scalar(in_use), "revision": found.revision + 1}
    _change(connection, found.id, **changes)
    return replace(found, **changes)


def _change_take(connection: Connection, set_id: str, take: StoredTake, *, retired: bool) -> None:
    this = update(set_takes).where(set_takes.c.set_id == set_id, set_takes.c.position == take.position)
    connection.execute(this, {"document": stored_json(take), "retired": retired})


def find_set(database: Database, set_id: str) -> ReferenceSet | None:
    """Any owner's, and even a hidden one."""
    with database.read() as connection:
        found = connection.execute(_FIND, {"id": set_id}).first()
    return ReferenceSet(*found) if found else None


def _with_key(connection: Connection, owner: str, key: str) -> ReferenceSet | None:
    found = connection.execute(_SHOWN.filter_by(owner=owner, idempotency_key=key)).first()
    return ReferenceSet(*found) if found else None


def find_set_by_key(database: Database, owner: str, key: str) -> ReferenceSet | None:
    with database.read() as connection:
        return _with_key(connection, owner, key)


def list_sets(database: Database, owner: str, *, limit: int, before: str | None = None) -> list[ReferenceSet]:
    """Newest first."""
    query = _SHOWN.where(reference_sets.c.owner == owner).order_by(reference_sets.c.id.desc()).limit(limit)
    if before is not None:
        query = query.where(reference_sets.c.id < before)
    with database.read() as connection:
        return [ReferenceSet(*each) for each in connection.execute(query)]


def _select_takes(
    connection: Connection, set_id: str, positions: Collection[int] | None = None
) -> list[StoredTake]:
    query = _TAKES_IN_USE if positions is None else _TAKES_AT
    found = connection.scalars(query, {"id": set_id, "positions": list(positions or ())})
    return list(map(load_take, found.all()))


def read_set_takes(
    database: Database, set_id: str, positions: Collection[int] | None = None
) -> list[StoredTake]:
    """Those in use, or those at `positions` even if they are retired."""
    with database.read() as connection:
        return _select_takes(connection, set_id, positions)


def sentence_texts(database: Database, set_id: str) -> dict[str, str | None]:
    """By label."""
    return {take.label: take.sentence for take in reversed(read_set_takes(database, set_id))}
