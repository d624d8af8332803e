"""Marshmallow schemas, and so OpenAPI, from the library's typed records."""

import dataclasses
import functools
from collections.abc import Collection
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from marshmallow import Schema, fields, validate

_SCALARS: dict[Any, type[fields.Field[Any]]] = {
    str: fields.String,
    int: fields.Integer,
    float: fields.Float,
    bool: fields.Boolean,
}


@functools.cache
def schema_of(record: type) -> type[Schema]:
    """Every field is required, as every one is always sent."""
    return type(f"{record.__name__}Schema", (Schema,), dict(fields_of(record)))


def fields_of(record: type, *, optional: Collection[str] = ()) -> dict[str, fields.Field[Any]]:
    hints = get_type_hints(record, include_extras=True)
    return {
        each.name: _field(hints[each.name], required=each.name not in optional)
        for each in dataclasses.fields(record)
    }


def _field(hint: Any, **options: Any) -> fields.Field[Any]:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _field(arguments[0], metadata={"description": arguments[1]}, **options)
    if origin in (Union, UnionType):
        (inner,) = (each for each in arguments if each is not NoneType)
        return _field(inner, allow_none=True, **options)
    if origin in (tuple, list):
        return fields.List(_field(arguments[0]), **options)
    if origin is dict:
        return fields.Dict(_field(arguments[0]), _field(arguments[1]), **options)
    if origin is Literal:
        return fields.String(validate=validate.OneOf(list(arguments)), **options)
    if issubclass(hint, Enum):
        return fields.String(validate=validate.OneOf([member.value for member in hint]), **options)
    return _SCALARS[hint](**options) if hint in _SCALARS else fields.Nested(schema_of(hint), **options)
