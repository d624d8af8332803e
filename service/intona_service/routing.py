"""A blueprint whose decorators both parse a request and describe it in OpenAPI."""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from http import HTTPStatus
from typing import Any, cast

import flask_smorest
import orjson
from flask import Response, request
from marshmallow import Schema, ValidationError, fields
from werkzeug.exceptions import ClientDisconnected

from intona_service.access import authenticate, caller
from intona_service.context import backend
from intona_service.responses import PROBLEM_TYPE
from intona_service.schemas import ProblemSchema
from intona_service.uploads import read_body, refuse_if_silent
from intona_shared.errors import Problem

View = Callable[..., Response]
Decorator = Callable[[View], View]
Form = dict[str, Any]

UPLOAD_PROBLEMS = (400, 408, 413, 415, 422, 507)
JSON_PROBLEMS = (400, 408, 413, 415, 422)
LARGEST_JSON_BODY = 1 << 20
LARGEST_KEYLESS_BODY = 4096  # a stranger must not be able to fill the disk


def _load(schema: Schema, sent: Mapping[str, Sequence[object]]) -> Form:
    """Refuses an unknown or repeated field, since to ignore a filter would be to answer with too much."""
    given: dict[str, Any] = {}
    for name, values in sent.items():
        if isinstance(schema.fields.get(name), fields.List):
            given[name] = values
        elif len(values) == 1 or name not in schema.fields:
            given[name] = values[0]
        else:
            raise ValidationError({name: ["Send this field only once."]})
    return cast("Form", schema.load(given))


def header(name: str, description: str) -> dict[str, Any]:
    return {"in": "header", "name": name, "description": description, "schema": {"type": "string"}}


class Routes(flask_smorest.Blueprint):  # type: ignore[misc]
    def __init__(self, name: str, description: str, *, needs_key: bool = True) -> None:
        super().__init__(name, __name__, description=description)
        self.needs_key = needs_key

    def endpoint_at(
        self,
        method: str,
        path: str,
        answers: Mapping[int, type[Schema] | None],
        *,
        form: type[Schema] | None = None,
        json: type[Schema] | None = None,
        query: type[Schema] | None = None,
        admits_learners: bool = False,
        name: str | None = None,
        problems: tuple[int, ...] = (),
        **documentation: Any,
    ) -> Decorator:
        """Register a view. It is called with the loaded `query` or `json`, or the loaded `form` and its Body.

        A learner's token is refused unless `admits_learners`. The view must then keep to what is theirs.
        """
        statuses = {*problems, 503, *([401, 403] if self.needs_key else []), *([404] if "<" in path else [])}
        statuses.update(UPLOAD_PROBLEMS if form else JSON_PROBLEMS if json else (), [422])
        responses = {
            status: _response(status, "application/json", schema) for status, schema in answers.items()
        } | {status: _response(status, PROBLEM_TYPE, ProblemSchema) for status in sorted(statuses)}
        # The web server refuses this one itself, so it is no problem document.
        responses[414] = {"description": HTTPStatus(414).phrase, "content": {"text/html": {}}}
        documentation["responses"] = responses | documentation.get("responses", {})
        if form or json:
            content = {"multipart/form-data" if form else "application/json": {"schema": form or json}}
            documentation["requestBody"] = {"required": True, "content": content}
        if query:
            documentation["parameters"] = [
                *documentation.get("parameters", []),
                {"in": "query", "schema": query},
            ]
        if self.needs_key:
            documentation["security"] = [{"key": []}]

        def register(view: View) -> View:
            operation = name or view.__name__
            if form:
                view = _with_form(view, form(), needs_key=self.needs_key)
            if json:
                view = _with_json(view, json())
            if method == "DELETE":
                view = _with_room(view)
            view = _with_query(view, query() if query else None)
            if self.needs_key:
                view = _with_caller(view, admits_learners=admits_learners)
            view = self.doc(operationId=operation, **documentation)(view)
            return cast("View", self.route(path, methods=[method], endpoint=operation)(view))

        return register


def _response(status: int, media_type: str, schema: type[Schema] | None) -> dict[str, Any]:
    content = {"content": {media_type: {"schema": schema}}} if schema else {}
    return {"description": HTTPStatus(status).phrase, **content}


def _with_caller(view: View, *, admits_learners: bool) -> View:
    @wraps(view)
    def with_caller(**path_values: str) -> Response:
        authenticate(admits_learners=admits_learners)
        return view(**path_values)

    return with_caller


def _with_room(view: View) -> View:
    @wraps(view)
    def with_room(*loaded: Any, **path_values: str) -> Response:
        backend().database.make_room()
        return view(*loaded, **path_values)

    return with_room


def _with_query(view: View, schema: Schema | None) -> View:
    checker = schema or Schema()

    @wraps(view)
    def with_query(**path_values: str) -> Response:
        query = _load(checker, request.args.to_dict(flat=False))
        return view(query, **path_values) if schema else view(**path_values)

    return with_query


def _with_form(view: View, schema: Schema, *, needs_key: bool) -> View:
    @wraps(view)
    def with_form(**path_values: str) -> Response:
        request.max_content_length = None if needs_key else LARGEST_KEYLESS_BODY
        limit = "max_attempt_bytes" if needs_key and caller().learner is not None else "max_upload_bytes"
        with read_body(request, backend().settings, limit) as body:
            return view(_load(schema, body.parts), body, **path_values)

    return with_form


def _with_json(view: View, schema: Schema) -> View:
    @wraps(view)
    def with_json(**path_values: str) -> Response:
        request.max_content_length = LARGEST_JSON_BODY
        try:
            data = request.get_data()
        except ClientDisconnected as error:
            refuse_if_silent(error, request, backend().settings)
            raise
        if data and not request.is_json:
            raise Problem(415, "unsupported_media_type", "Send the fields as application/json.")
        try:
            given = orjson.loads(data or b"{}")
        except orjson.JSONDecodeError as error:
            raise Problem(400, "malformed_body", f"The body is not JSON: {error}") from None
        if not isinstance(given, dict):
            raise Problem(400, "malformed_body", "The body must be a JSON object.")
        return view(schema.load(given), **path_values)

    return with_json
