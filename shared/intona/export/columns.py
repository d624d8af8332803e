"""A record's fields as flat columns, so that a new field reaches the tables by itself."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from intona.flags import Flag
from intona.results import Candidate

Value = str | float | bool | None

_UNPREFIXED = ("measures",)  # its columns are `correlation`, not `measures_correlation`


@dataclass(frozen=True)
class FlatColumn:
    path: tuple[str, ...]  # the fields that lead from the record to the value
    kind: type  # bool, int, float or str
    convert: Callable[[Any], Value]

    @property
    def name(self) -> str:
        return "_".join(part for part in self.path if part not in _UNPREFIXED)

    def read(self, record: Any) -> Value:
        for part in self.path:
            if (record := getattr(record, part)) is None:
                return None
        return self.convert(record)


@cache
def columns_of(record_type: type, path: tuple[str, ...] = ()) -> tuple[FlatColumn, ...]:
    """A column for each field, and for each field of a nested record. A mapping has no fixed columns."""
    columns: list[FlatColumn] = []
    for name, hint in get_type_hints(record_type).items():
        if get_origin(hint) in (Union, UnionType):
            (hint,) = set(get_args(hint)) - {NoneType}
        if isinstance(hint, type) and is_dataclass(hint):
            columns += columns_of(hint, (*path, name))
        elif get_origin(hint) is tuple:
            columns.append(FlatColumn((*path, name), *_sequence_cell(get_args(hint)[0])))
        elif get_origin(hint) is not dict:
            kind = hint if hint in (bool, int, float) else str
            columns.append(FlatColumn((*path, name), kind, kind))
    return tuple(columns)


def _sequence_cell(item_type: type) -> tuple[type, Callable[[Any], Value]]:
    """Several items in one cell: their messages, labels or values, or else how many there are."""
    if item_type is Candidate:
        return str, lambda items: _joined("; ", (item.label for item in items))
    if item_type is Flag:
        return str, lambda items: _joined(" ", (item.code for item in items))
    if not is_dataclass(item_type):
        return str, lambda items: _joined(" ", map(str, items))
    if "message" in get_type_hints(item_type):
        return str, lambda items: _joined(" ", (item.message for item in items))
    return int, len


def _joined(separator: str, texts: Iterable[str]) -> str | None:
    return separator.join(texts) or None
