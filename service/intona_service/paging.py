"""Lists as pages: `{"results": [...], "next": URL or null}`."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from flask import Response, request

from intona_service.context import base_url
from intona_service.responses import json_response
from intona_service.routing import Form

Item = TypeVar("Item")


def page_response(
    results: Sequence[object], query: Form, next_cursor: object | None, **more: Any
) -> Response:
    next_query = urlencode(query | {"cursor": next_cursor}, doseq=True)
    next_url = f"{base_url()}{quote(request.path, safe='/%')}?{next_query}"
    return json_response({"results": results, **more, "next": None if next_cursor is None else next_url})


def newest_first(
    found: Sequence[Item], query: Form, present: Callable[[Sequence[Item]], list[Any]], **more: Any
) -> Response:
    """`found` holds one more than the query's limit if there is a next page. The last `id` is its cursor."""
    results = present(found[: query["limit"]])
    return page_response(results, query, results[-1]["id"] if len(found) > len(results) else None, **more)


def counted_page(found: Sequence[object], query: Form, **more: Any) -> Response:
    """`found` starts at the query's cursor, which is a count, and goes beyond its limit if there is more."""
    limit = query["limit"]
    return page_response(
        found[:limit], query, query["cursor"] + limit if len(found) > limit else None, **more
    )
