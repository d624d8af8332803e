"""How an LMS learns of us: dynamic registration, Canvas's JSON configuration, and our public keys."""

from typing import Any
from urllib.parse import urlsplit

import orjson
from flask import Blueprint, Response, request
from msgspec import Struct, field

from intona_service.context import backend, base_url
from intona_service.lti.tool_pages import failure_page, message_page
from intona_service.responses import json_response
from intona_shared.errors import Problem
from intona_shared.lti.calls import ROSTER_SCOPE, SCORE_SCOPE, call, parsed
from intona_shared.lti.records import Platform, one_line
from intona_shared.lti.signing import public_keys
from intona_shared.outgoing import secure_origin
from intona_shared.store.lti_platforms import add_platform, checked_origin, spent_invitation

NAME = "Intona"
DESCRIPTION = "Practise the intonation of model sentences, with feedback and a grade."
# The LMS makes an activity's column from the deep link, so we need no right to make or change columns.
SCOPES = (SCORE_SCOPE, "https://purl.imsglobal.org/spec/lti-ags/scope/lineitem.readonly", ROSTER_SCOPE)
TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
CANVAS = "https://canvas.instructure.com/lti"
CANVAS_PLACEMENTS = ("assignment_selection", "link_selection")
CANVAS_DIALOG = {"selection_width": 800, "selection_height": 640}

routes = Blueprint("lti_registration", __name__)
routes.register_error_handler(Exception, failure_page)


class _Product(Struct):
    product_family_code: str = ""


class _Configuration(Struct):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    registration_endpoint: str
    product: _Product = field(
        name="https://purl.imsglobal.org/spec/lti-platform-configuration", default_factory=_Product
    )


class _Deployed(Struct):
    deployment_id: str | int | None = None


class _Registered(_Deployed, kw_only=True):
    client_id: str | int
    tool: _Deployed = field(name=TOOL, default_factory=_Deployed)


@routes.get("/lti/jwks")
def read_keys() -> Response:
    return json_response(public_keys(backend().database))


@routes.get("/lti/register")
def register() -> Response:
    if "openid_configuration" not in request.args:
        detail = (
            "Paste the whole address from `intona lti invite` into the LMS: under “Manage tools” in Moodle, "
            "or as an LTI registration in Canvas. Opening it here has not used it up."
        )
        raise Problem(400, "no_configuration", detail)
    if secure_origin(base_url()) is None:
        detail = f"Intona knows itself as {base_url()}, but an LMS needs HTTPS. Set `INTONA_PUBLIC_URL`."
        raise Problem(400, "insecure_address", detail)
    with spent_invitation(backend().database, request.args.get("invitation", "")) as owner:
        platform = _register_at(
            request.args["openid_configuration"], request.args.get("registration_token"), owner
        )
        add_platform(backend().database, platform, may_change=False)
    text = "Close this page, and activate the tool in the LMS."
    return message_page("Intona is registered", text, is_registered=True)


def _register_at(url: str, token: str | None, owner: str) -> Platform:
    origin = checked_origin(url)
    headers = {"Accept": "application/json", **({"Authorization": f"Bearer {token}"} if token else {})}
    what = "the request for its configuration"
    lms = parsed(what, call(what, url, headers), _Configuration)
    if secure_origin(lms.issuer) != origin:  # or one LMS could register under another's name
        detail = f"The configuration at {origin} names another issuer, “{one_line(lms.issuer)}”."
        raise Problem(400, "wrong_issuer", f"{detail} Register this LMS with `intona lti add`.")
    for endpoint in (lms.registration_endpoint, lms.authorization_endpoint, lms.token_endpoint, lms.jwks_uri):
        checked_origin(endpoint)
    what, body = "the registration", orjson.dumps(_description(lms.product.product_family_code == "canvas"))
    answer = call(what, lms.registration_endpoint, headers | {"Content-Type": "application/json"}, body)
    registered = parsed(what, answer, _Registered)
    deployment = registered.tool.deployment_id or registered.deployment_id
    # A hosted Canvas names only addresses that all schools share. Its administrator comes from the school's.
    school = secure_origin(request.referrer or "")
    return Platform(
        owner=owner,
        issuer=lms.issuer,
        client_id=str(registered.client_id),
        auth_url=lms.authorization_endpoint,
        token_url=lms.token_endpoint,
        jwks_url=lms.jwks_uri,
        deployments=[str(deployment)] if deployment else [],
        more_origins=[school] if school and lms.product.product_family_code == "canvas" else [],
    )


def _description(is_canvas: bool) -> dict[str, Any]:
    base = base_url()
    choosing: dict[str, Any] = {
        "type": "LtiDeepLinkingRequest",
        "target_link_uri": f"{base}/lti/launch",
        "label": NAME,
    }
    tool = {
        "domain": urlsplit(base).netloc,
        "target_link_uri": f"{base}/lti/launch",
        "description": DESCRIPTION,
        "claims": ["iss", "sub", "name", "given_name", "family_name"],
        "messages": [choosing],
    }
    if is_canvas:
        choosing["placements"] = CANVAS_PLACEMENTS
        tool[f"{CANVAS}/privacy_level"] = "name_only"
    return {
        "application_type": "web",
        "response_types": ["id_token"],
        "grant_types": ["client_credentials", "implicit"],
        "token_endpoint_auth_method": "private_key_jwt",
        "client_name": NAME,
        "logo_uri": f"{base}/page/icon.svg",
        "initiate_login_uri": f"{base}/lti/login",
        "redirect_uris": [f"{base}/lti/launch"],
        "jwks_uri": f"{base}/lti/jwks",
        "scope": " ".join(SCOPES),
        TOOL: tool,
    }


@routes.get("/lti/canvas.json")
def read_canvas_configuration() -> Response:
    """For a developer key that is made by hand."""
    base = base_url()
    choosing = {
        "message_type": "LtiDeepLinkingRequest",
        "target_link_uri": f"{base}/lti/launch",
        **CANVAS_DIALOG,
    }
    settings = {
        "text": NAME,
        "icon_url": f"{base}/page/icon.svg",
        "placements": [{"placement": placement, **choosing} for placement in CANVAS_PLACEMENTS],
    }
    extension = {"platform": "canvas.instructure.com", "domain": urlsplit(base).netloc, "tool_id": "intona"}
    return json_response(
        {
            "title": NAME,
            "description": DESCRIPTION,
            "oidc_initiation_url": f"{base}/lti/login",
            "target_link_uri": f"{base}/lti/launch",
            "public_jwk_url": f"{base}/lti/jwks",
            "scopes": SCOPES,
            "extensions": [extension | {"privacy_level": "name_only", "settings": settings}],
        }
    )
