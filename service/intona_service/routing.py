"""A blueprint whose decorators both parse a request and describe it in OpenAPI."""

from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any, cast

import flask_smorest
from flask import Response, request
from marshmallow import Schema, ValidationError, fields
from webargs.flaskparser import FlaskParser

from intona_service.context import authenticate, backend
from intona_service.responses import PROBLEM_TYPE
from intona_service.schemas import ProblemSchema
from intona_service.uploads import Body, read_body

View = Callable[..., Response]
Decorator = Callable[[View], View]
Form = dict[str, Any]

UPLOAD_PROBLEMS = (400, 413, 415, 422, 507)
LARGEST_KEYLESS_BODY = 4096  # a stranger must not be able to fill the disk


class _QueryParser(FlaskParser):
    def handle_error(self, error: ValidationError, *_: Any, **__: Any) -> Any:
        raise ValidationError(error.messages_dict["query"])


def _load(schema: Schema, body: Body) -> Form:
    given: dict[str, Any] = {}
    for name, values in body.parts.items():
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
    ARGUMENTS_PARSER = _QueryParser()

    def __init__(self, name: str, description: str, *, needs_key: bool = True) -> None:
        super().__init__(name, __name__, description=description)
        self.needs_key = needs_key
        if needs_key:
            self.before_request(authenticate)

    def endpoint_at(
        self,
        method: str,
        path: str,
        answers: dict[int, type[Schema] | None],
        *,
        form: type[Schema] | None = None,
        query: type[Schema] | None = None,
        problems: tuple[int, ...] = (),
        **documentation: Any,
    ) -> Decorator:
        """Register a view. It is called with the loaded `query`, or with the loaded `form` and its Body."""
        statuses = {*problems, 503, *([401] if self.needs_key else []), *([404] if "<" in path else [])}
        statuses.update(UPLOAD_PROBLEMS if form else (), [422] if query else ())
        responses = {
            status: _response(status, "application/json", schema) for status, schema in answers.items()
        } | {status: _response(status, PROBLEM_TYPE, ProblemSchema) for status in sorted(statuses)}
        documentation["responses"] = responses | documentation.get("responses", {})
        if form:
            documentation["requestBody"] = {
                "required": True,
                "content": {"multipart/form-data": {"schema": form}},
            }
        if self.needs_key:
            documentation["security"] = [{"key": []}]

        def register(view: View) -> View:
            if form:
                view = _with_form(view, form(), most_bytes=None if self.needs_key else LARGEST_KEYLESS_BODY)
            if query:
                view = self.arguments(query, location="query")(view)
            view = self.doc(operationId=view.__name__, **documentation)(view)
            return cast("View", self.route(path, methods=[method])(view))

        return register


def _response(status: int, media_type: str, schema: type[Schema] | None) -> dict[str, Any]:
    content = {"content": {media_type: {"schema": schema}}} if schema else {}
    return {"description": HTTPStatus(status).phrase, **content}


def _with_form(view: View, schema: Schema, *, most_bytes: int | None) -> View:
    @wraps(view)
    def with_form(**path_values: str) -> Response:
        request.max_content_length = most_bytes
        with read_body(request, backend().settings) as body:
            return view(_load(schema, body), body, **path_values)

    return with_form
