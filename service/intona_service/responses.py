"""JSON answers, and every error as an RFC 9457 problem document."""

import logging
from http import HTTPStatus
from typing import Any

import orjson
from flask import Response
from marshmallow import ValidationError
from werkzeug.exceptions import HTTPException

from intona.errors import InputError
from intona_shared.errors import Problem
from intona_shared.store.database import OUTAGES, describe_outage, is_out_of_space

PROBLEM_TYPE = "application/problem+json"

log = logging.getLogger(__name__)


def json_response(document: Any, status: int = 200, *, media_type: str = "application/json") -> Response:
    """Skips marshmallow's dump, which takes longer than all the rest of a page of results.

    The tests check answers against the schemas instead.
    """
    return Response(orjson.dumps(document), status, mimetype=media_type)


def _invalid_fields(error: ValidationError) -> Problem:
    errors = []
    for field, messages in error.messages_dict.items():
        while isinstance(messages, dict):  # a repeated field reports by position
            messages = next(iter(messages.values()))
        errors.append({"field": str(field), "message": messages[0]})
    detail = " ".join(f"`{each['field']}`: {each['message']}" for each in errors)
    return Problem(422, "invalid_field", detail, field=errors[0]["field"], errors=errors)


def _as_problem(error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, InputError):
        status = 413 if error.code == "limit_exceeded" else 422
        return Problem(status, error.code, error.message, field=error.field)
    if isinstance(error, ValidationError):
        return _invalid_fields(error)
    if isinstance(error, HTTPException):
        return Problem(
            error.code or 500, error.name.lower().replace(" ", "_"), error.description or error.name
        )
    if isinstance(error, OUTAGES):
        log.error("Storage failed: %s", describe_outage(error))
        if is_out_of_space(error):
            return Problem(507, "disk_full", "The server's disk is full. Nothing of this request was kept.")
        return Problem(503, "storage_unavailable", "The database or the file storage is away.", retry_after=2)
    log.error("A request failed", exc_info=error)
    return Problem(
        500, "internal_error", "The service failed. Its log has the cause, under this X-Request-Id."
    )


def problem_response(error: Exception) -> Response:
    problem = _as_problem(error)
    document = {
        "type": "about:blank",
        "title": HTTPStatus(problem.status).phrase,
        "status": problem.status,
        "code": problem.code,
        "detail": problem.detail,
        **({"field": problem.field} if problem.field else {}),
        **({"errors": problem.errors} if problem.errors else {}),
    }
    answer = json_response(document, problem.status, media_type=PROBLEM_TYPE)
    if problem.retry_after:
        answer.headers["Retry-After"] = str(problem.retry_after)
    if problem.status == 401:
        answer.headers["WWW-Authenticate"] = "Bearer"
    if methods := getattr(error, "valid_methods", None):
        answer.headers["Allow"] = ", ".join(methods)
    return answer
