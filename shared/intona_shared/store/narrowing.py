"""Reading less: only some learners' records, or only some fields of each."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import MISSING, fields, is_dataclass
from functools import reduce
from operator import or_
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import msgspec
from sqlalchemy import ColumnElement, Connection, LargeBinary, Row, Select, Table, bindparam, cast

Record = TypeVar("Record")

_FEW = 200  # more learners than this are not named one by one in a query


class LearnersQuery:
    """Reads some learners' records in the gradebook that `query` calls "book". It is built only once."""

    def __init__(self, query: Select[*tuple[Any, ...]], table: Table) -> None:
        self._of_all = query
        self._of_one = query.where(table.c.learner == bindparam("learner"))  # quicker than a list of one
        self._of_few = query.where(table.c.learner.in_(bindparam("learners", expanding=True)))

    def read(
        self, connection: Connection, book: str, learners: Collection[str | None] | None
    ) -> Sequence[Row[*tuple[Any, ...]]]:
        """Of these learners, or of all under None. It may give others' too."""
        if learners is None or len(learners) > _FEW:
            return connection.execute(self._of_all, {"book": book}).all()
        if len(learners) == 1:
            return connection.execute(self._of_one, {"book": book, "learner": next(iter(learners))}).all()
        return connection.execute(self._of_few, {"book": book, "learners": list(learners)}).all()


def undecoded(connection: Connection, column: ColumnElement[str]) -> ColumnElement[Any]:
    """JSON for a decoder, which wants UTF-8. SQLite can give that as it is stored."""
    return cast(column, LargeBinary) if connection.dialect.name == "sqlite" else column


def narrow_decoder(record: type[Record], *names: str) -> "msgspec.json.Decoder[Record]":
    """Gives objects that read as `record` does, with only the named fields, or all if none is named.

    `words.text` keeps that field of each of the `words`. The objects are msgspec's Structs, which are
    several times as quick to make as dataclasses, and which the garbage collector does not have to visit.
    """
    return msgspec.json.Decoder(_narrowed(record, names))


def _narrowed(hint: Any, names: Iterable[str]) -> Any:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return reduce(or_, (_narrowed(part, names) for part in parts))
    if origin is tuple:
        return origin[tuple(_narrowed(part, names) for part in parts)]
    return _struct(hint, names) if isinstance(hint, type) and is_dataclass(hint) else hint


def _struct(record: Any, names: Iterable[str]) -> type[msgspec.Struct]:
    known, hints = {each.name: each for each in fields(record)}, get_type_hints(record)
    inner: dict[str, list[str]] = defaultdict(list)
    for name, _, rest in (path.partition(".") for path in names or known):
        inner[name] += [rest] if rest else []

    def default(name: str) -> Any:
        given = {key: getattr(known[name], key) for key in ("default", "default_factory")}
        return msgspec.field(**{key: value for key, value in given.items() if value is not MISSING})

    kept = [(name, _narrowed(hints[name], rest), default(name)) for name, rest in inner.items()]
    return msgspec.defstruct(record.__name__, kept, kw_only=True, gc=False)
