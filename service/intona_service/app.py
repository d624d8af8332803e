"""The Flask application."""

import logging
import secrets
import time
from importlib.metadata import version

from flask import Flask, Response, g, request
from flask_cors import CORS
from flask_smorest import Api
from werkzeug.exceptions import HTTPException

from intona_service.context import Service, base_url
from intona_service.lti import deep_linking, launching, registration, sending, tool_pages
from intona_service.path_text import TextConverter, keeping_escaped_slashes
from intona_service.responses import json_response, problem_response
from intona_service.routes import (
    assignments,
    attempts,
    files,
    gradebook,
    health,
    jobs,
    pages,
    progress,
    reference_sets,
    session,
    submissions,
    worksheets,
)
from intona_shared.logs import log_context
from intona_shared.lti.calls import Services

log = logging.getLogger(__name__)


class _Api(Api):  # type: ignore[misc]
    DEFAULT_ERROR_RESPONSE_NAME = None  # each route lists its own problems


def create_app(service: Service) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.extensions["intona"] = service
    app.extensions["intona.lti"] = Services(service.backend.database)
    app.url_map.merge_slashes = False  # its redirect would ignore the public address
    app.url_map.converters["text"] = TextConverter
    app.wsgi_app = keeping_escaped_slashes(app.wsgi_app)  # type: ignore[assignment]
    app.before_request(_begin)
    app.after_request(_end)
    about = {"description": "Tells how closely a learner's intonation follows a model recording."}
    api = _Api(
        app,
        spec_kwargs={
            "title": "Intona",
            "version": version("intona"),
            "openapi_version": "3.1.0",
            "info": about,
        },
    )
    for kind in (Exception, HTTPException):  # the second replaces flask-smorest's handler
        app.register_error_handler(kind, problem_response)
    api.spec.components.security_scheme("key", {"type": "http", "scheme": "bearer"})
    for module in (
        submissions,
        jobs,
        reference_sets,
        assignments,
        attempts,
        gradebook,
        sending,
        progress,
        worksheets,
        session,
        files,
        health,
        pages,
    ):
        api.register_blueprint(module.routes)
    for blueprint in (
        pages.static,
        tool_pages.static,
        launching.routes,
        registration.routes,
        deep_linking.routes,
    ):
        app.register_blueprint(blueprint)

    @app.get("/openapi.json")
    def describe() -> Response:
        return json_response(api.spec.to_dict() | {"servers": [{"url": base_url()}]})

    if origins := service.backend.settings.cors_origins:
        CORS(
            app,
            resources=["/v1/.*", "/files/.*"],
            origins=[origin.rstrip("/") for origin in origins],
            expose_headers=["Location", "Retry-After", "X-Request-Id"],
            always_send=False,
            max_age=600,
        )
    return app


def _begin() -> None:
    g.started = time.perf_counter()
    log_context.set({"request_id": secrets.token_hex(8)})


def _end(answer: Response) -> Response:
    answer.headers["X-Request-Id"] = log_context.get()["request_id"]
    answer.headers["X-Content-Type-Options"] = "nosniff"
    answer.headers["Referrer-Policy"] = "no-referrer"
    answer.headers.setdefault("Cache-Control", "no-store")
    is_routine = request.method == "GET" and (answer.status_code < 400 or request.path == "/readyz")
    level = logging.DEBUG if is_routine else logging.INFO
    if log.isEnabledFor(level):
        # The route's pattern, never its address: a query can hold a signature or a name.
        fields = {
            "method": request.method,
            "route": request.url_rule.rule if request.url_rule else None,
            "status": answer.status_code,
            "milliseconds": round(1000 * (time.perf_counter() - g.started), 1),
        }
        log.log(level, "Request", extra={"fields": fields})
    return answer
