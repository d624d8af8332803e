"""The web page, its sign-in, and the API's own documentation."""

from pathlib import Path

import flask_swagger_ui
from flask import Blueprint, Response, send_from_directory

from intona_service.context import backend
from intona_service.forms import SignInForm
from intona_service.responses import json_response
from intona_service.routing import Form, Routes
from intona_service.schemas import KeySchema
from intona_service.uploads import Body
from intona_shared.errors import Problem
from intona_shared.store.keys import redeem_sign_in

PAGE = Path(__file__).parents[1] / "page"
DOCS_PAGE = Path(__file__).parents[1] / "docs_page"
SWAGGER_UI = Path(flask_swagger_ui.__file__).with_name("dist")

PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; media-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

routes = Routes("Sign-in", "How the web page turns a printed link into a key.", needs_key=False)
static = Blueprint("static_pages", __name__)


@routes.endpoint_at("POST", "/sign-in", {201: KeySchema}, form=SignInForm, problems=(401,))
def sign_in(form: Form, _: Body) -> Response:
    """Exchange a sign-in link's token, once, for a key that lasts 30 days"""
    key = redeem_sign_in(backend().database, form["token"])
    if key is None:
        detail = "This sign-in link has been used or has expired. `intona keys link` prints a new one."
        raise Problem(401, "unauthorized", detail)
    return json_response({"key": key}, 201)


@static.get("/")
def show_page() -> Response:
    answer = send_from_directory(PAGE, "index.html")
    answer.headers["Content-Security-Policy"] = f"{PAGE_POLICY}; require-trusted-types-for 'script'"
    return answer


@static.get("/practice")
def show_practice_page() -> Response:
    answer = send_from_directory(PAGE, "practice.html")
    answer.headers["Content-Security-Policy"] = f"{PAGE_POLICY}; require-trusted-types-for 'script'"
    return answer


@static.get("/page/<path:name>")
def read_page_file(name: str) -> Response:
    return send_from_directory(PAGE, name)


@static.get("/docs")
def show_docs() -> Response:
    answer = send_from_directory(DOCS_PAGE, "index.html")
    # Swagger UI sets styles on its elements.
    answer.headers["Content-Security-Policy"] = PAGE_POLICY.replace(
        "style-src 'self'", "style-src 'self' 'unsafe-inline'"
    )
    return answer


@static.get("/docs/<name>")
def read_docs_file(name: str) -> Response:
    return send_from_directory(DOCS_PAGE if name == "start.js" else SWAGGER_UI, name)
