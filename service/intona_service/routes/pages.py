"""The web page, its sign-in, and the API's own documentation."""

import hashlib
from collections.abc import Sequence
from functools import cache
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
from intona_shared.store.lti_platforms import list_platforms

PAGE = Path(__file__).parents[1] / "page"
DOCS_PAGE = Path(__file__).parents[1] / "docs_page"
SWAGGER_UI = Path(flask_swagger_ui.__file__).with_name("dist")

_SOURCES = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; media-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'"
)
_TRUSTED_TYPES = "require-trusted-types-for 'script'"
_YEAR_SECONDS = 365 * 86_400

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


def page_policy(*, ancestors: Sequence[str] = (), form_targets: Sequence[str] = ()) -> str:
    """Of our own pages. By default none may be framed, or send a form."""
    framing, posting = (" ".join(origins) or "'none'" for origins in (ancestors, form_targets))
    return f"{_SOURCES}; form-action {posting}; frame-ancestors {framing}; {_TRUSTED_TYPES}"


def lms_origins() -> list[str]:
    return sorted({origin for platform in list_platforms(backend().database) for origin in platform.origins})


def send_page(folder: Path, name: str, policy: str) -> Response:
    answer = send_from_directory(folder, name)
    answer.headers["Content-Security-Policy"] = policy
    return answer


@cache
def _edition() -> str:
    """Changes with any of the page's scripts, styles and pictures."""
    digest = hashlib.sha256()
    for path in sorted(PAGE.rglob("*")):
        if path.suffix in (".js", ".css", ".svg"):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def _send_app(name: str, policy: str) -> Response:
    """It names its files by their edition, so that a browser need not ask for each of them on every visit."""
    markup = (PAGE / name).read_text(encoding="utf-8").replace('="page/', f'="page/@{_edition()}/')
    return Response(markup, headers={"Content-Security-Policy": policy, "Cache-Control": "no-cache"})


@static.get("/")
def show_page() -> Response:
    return _send_app("index.html", page_policy())


@static.get("/teach")
def show_page_in_lms() -> Response:
    """An address of its own, since only here, where it never holds an owner's key, may it be framed."""
    return _send_app("index.html", page_policy(ancestors=lms_origins()))


@static.get("/practice")
def show_practice_page() -> Response:
    return _send_app("practice.html", page_policy(ancestors=lms_origins()))


@static.get("/page/<path:name>")
@static.get("/page/@<edition>/<path:name>")
def read_page_file(name: str, edition: str | None = None) -> Response:
    """During an upgrade another process may have named another edition. Ours must not be kept as that one."""
    return send_from_directory(PAGE, name, max_age=_YEAR_SECONDS if edition == _edition() else None)


@static.get("/docs")
def show_docs() -> Response:
    # Swagger UI sets styles on its elements, and writes markup.
    policy = page_policy().replace("style-src 'self'", "style-src 'self' 'unsafe-inline'")
    return send_page(DOCS_PAGE, "index.html", policy.removesuffix(f"; {_TRUSTED_TYPES}"))


@static.get("/docs/<name>")
def read_docs_file(name: str) -> Response:
    return send_from_directory(DOCS_PAGE if name == "start.js" else SWAGGER_UI, name)
