"""What a client may do with its own key."""

from flask import Response

from intona_service.access import bearer_token, owner
from intona_service.context import backend
from intona_service.responses import json_response
from intona_service.routing import Routes
from intona_service.schemas import CallerSchema
from intona_shared.store import keys

routes = Routes("Session", "Who is signed in, and signing out.")


@routes.endpoint_at("GET", "/v1/me", {200: CallerSchema})
def read_caller() -> Response:
    """Read whose key this is, and how long a recording may be"""
    is_from_link = keys.kind_of_key(backend().database, bearer_token()) == keys.KeyKind.BROWSER
    longest = backend().settings.limits.max_audio_seconds
    return json_response({"owner": owner(), "from_link": is_from_link, "max_audio_seconds": longest})


@routes.endpoint_at("POST", "/v1/sign-out", {204: None})
def sign_out() -> Response:
    """Revoke this key, if a sign-in link gave it

    An API key stays, since programs may be using it.
    """
    keys.revoke_browser_key(backend().database, bearer_token())
    return Response(status=204)
