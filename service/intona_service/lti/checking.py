"""Whether a launch is the platform's own, fresh, and for the browser that began its login.

A login stores nothing, so strangers cannot fill the database. Its state names the platform and the time,
and its nonce and its cookie are signatures of that state.
"""

import hmac
import re
import secrets
import shlex
import threading
import time
from collections.abc import MutableMapping
from typing import Any

import jwt
import msgspec
from cachetools import TTLCache

from intona_service.access import is_secret
from intona_service.context import backend
from intona_service.lti.messages import Launch
from intona_service.waiting import place_to_wait
from intona_shared.errors import Problem
from intona_shared.lti.calls import call, parsed
from intona_shared.lti.records import Platform
from intona_shared.lti.signing import ALGORITHM, CLOCK_LEEWAY_SECONDS
from intona_shared.store.lti_platforms import admits_deployment, find_platform, spend_nonce

LOGIN_SECONDS = 600
KEYS_KEPT_SECONDS = 300
AGAIN = "Open the activity from your course again."
_STATE = re.compile(r"([0-9a-f]{16})-([0-9]{1,12})-[0-9a-f]{32}")
_CLOCKS = "Check the clocks of the LMS's server and of Intona's."
_FAULTS: dict[type[jwt.PyJWTError], str] = {
    jwt.ExpiredSignatureError: f"The launch has expired. {AGAIN} If this recurs: {_CLOCKS}",
    jwt.ImmatureSignatureError: f"The launch is dated in the future. {_CLOCKS}",
    jwt.InvalidSignatureError: "The launch's signature is wrong. Check the LMS's registered JWKS address.",
    jwt.InvalidIssuerError: "The launch's issuer is not the one that is registered. See `intona lti list`.",
    jwt.InvalidAudienceError: "The launch is not for the registered client id. See `intona lti list`.",
}

_key_sets: MutableMapping[str, list[dict[str, Any]]] = TTLCache(maxsize=1000, ttl=KEYS_KEPT_SECONDS)
_key_sets_lock = threading.Lock()


class _KeySet(msgspec.Struct):
    keys: list[dict[str, Any]]


def new_state(platform: Platform) -> str:
    return f"{platform.id}-{int(time.time())}-{secrets.token_hex(16)}"


def _signature(purpose: str, state: str) -> str:
    return hmac.new(backend().link_secret, f"lti {purpose} {state}".encode(), "sha256").hexdigest()


def nonce_for(state: str) -> str:
    return _signature("nonce", state)


def cookie_for(state: str) -> str:
    return _signature("cookie", state)


def _refused(code: str, detail: str) -> Problem:
    return Problem(400, code, detail)


def checked_launch(state: str, cookie: str, id_token: str) -> tuple[Platform, Launch]:
    database = backend().database
    if not (login := _STATE.fullmatch(state)) or not is_secret(cookie, cookie_for(state)):
        raise _refused(
            "wrong_state",
            f"This launch was used already, is too old, or did not begin in this browser. {AGAIN} If this "
            "recurs, allow cookies for Intona, or have the activity open in a new window.",
        )
    if (expires_at := int(login[2]) + LOGIN_SECONDS) < time.time():
        raise _refused("expired_login", f"Signing in took too long. {AGAIN}")
    if (platform := find_platform(database, login[1])) is None:
        raise _refused("unknown_platform", "This LMS is no longer registered with Intona.")
    launch = _verified(platform, id_token)
    if not is_secret(launch.nonce, nonce_for(state)):
        raise _refused("wrong_nonce", f"The launch answers another login than this one. {AGAIN}")
    if not admits_deployment(database, platform, launch.deployment):
        command = f"intona lti allow {platform.id} --deployment-id {shlex.quote(launch.deployment)}"
        detail = f"This deployment of the tool is not registered. Intona's operator can run `{command}`."
        raise _refused("unknown_deployment", detail)
    # Kept a little longer, for a process whose clock is behind.
    if not spend_nonce(database, launch.nonce, expires_at + CLOCK_LEEWAY_SECONDS):
        raise _refused("used_nonce", f"This launch has been used already. {AGAIN}")
    return platform, launch


def _verified(platform: Platform, id_token: str) -> Launch:
    try:
        header = jwt.get_unverified_header(id_token)
        if header.get("alg") != ALGORITHM:
            raise jwt.InvalidAlgorithmError(f"It must be signed with {ALGORITHM}")
        claims = jwt.decode(
            id_token,
            _public_key(platform, header.get("kid")),
            [ALGORITHM],
            audience=platform.client_id,
            issuer=platform.issuer,
            leeway=CLOCK_LEEWAY_SECONDS,
            options={"require": ["exp", "iat", "sub"]},
        )
        has_other_audiences = claims["aud"] not in (platform.client_id, [platform.client_id])
        if claims.get("azp", None if has_other_audiences else platform.client_id) != platform.client_id:
            raise jwt.InvalidAudienceError
        if not claims["sub"]:
            raise jwt.MissingRequiredClaimError("sub")
        return msgspec.convert(claims, Launch)
    except (jwt.PyJWTError, msgspec.ValidationError) as error:
        told = next((text for kind, text in _FAULTS.items() if isinstance(error, kind)), None)
        raise _refused("invalid_launch", told or f"The launch is not valid LTI 1.3. {error}.") from None


def _public_key(platform: Platform, key_id: str | None) -> jwt.PyJWK:
    def named(keys: list[dict[str, Any]]) -> dict[str, Any] | None:
        is_only = key_id is None and len(keys) == 1
        return next((key for key in keys if is_only or key.get("kid") == key_id), None)

    with _key_sets_lock:
        key = named(_key_sets.get(platform.jwks_url, []))
    if key is None:  # the platform may have a new one
        what = "the request for its public keys"
        with place_to_wait():
            keys = parsed(what, call(what, platform.jwks_url, {"Accept": "application/json"}), _KeySet).keys
        with _key_sets_lock:
            _key_sets[platform.jwks_url] = keys
        if (key := named(keys)) is None:
            detail = "The launch is signed with a key that is not at the LMS's registered JWKS address."
            raise _refused("unknown_key", detail)
    return jwt.PyJWK(key, ALGORITHM)
