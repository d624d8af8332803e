"""Users' text in a path. A learner's id may hold a slash, which WSGI would turn into a separator."""

from collections.abc import Iterable
from urllib.parse import quote, unquote, urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.routing import BaseConverter


class TextConverter(BaseConverter):
    """`<text:name>` in a route."""

    regex = r"[^/\x00-\x1f]{1,1000}"
    part_isolating = True

    def to_python(self, value: str) -> str:
        return unquote(value)

    def to_url(self, value: str) -> str:
        return quote(value, safe="")


def keeping_escaped_slashes(app: WSGIApplication) -> WSGIApplication:
    """Leave %2F and %25 in the path for `TextConverter`, and decode the rest as WSGI does."""

    def call(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if "%" in (sent := urlsplit(environ.get("RAW_URI", "")).path):
            parts = (
                unquote(part, "latin-1").replace("%", "%25").replace("/", "%2F") for part in sent.split("/")
            )
            environ["PATH_INFO"] = "/".join(parts).removeprefix(environ.get("SCRIPT_NAME", ""))
        return app(environ, start_response)

    return call
