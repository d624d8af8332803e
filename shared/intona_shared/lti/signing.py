"""Our signatures, and the public keys that platforms check them with."""

import hashlib
import time
from functools import lru_cache
from typing import Any, cast

import jwt
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from jwt.algorithms import RSAAlgorithm

from intona_shared.store.database import Database
from intona_shared.store.lti_keys import signing_keys

ALGORITHM = "RS256"
CLOCK_LEEWAY_SECONDS = 60
MESSAGE_SECONDS = 240  # with the leeway, the five minutes that the strictest platforms allow


@lru_cache(maxsize=8)  # loading a key checks it, which is slow
def _loaded(pem: str) -> tuple[RSAPrivateKey, dict[str, Any]]:
    key = cast("RSAPrivateKey", load_pem_private_key(pem.encode(), None))
    public = RSAAlgorithm.to_jwk(key.public_key(), as_dict=True)
    name = hashlib.sha256(public["n"].encode()).hexdigest()[:32]
    return key, {
        "kty": "RSA",
        "use": "sig",
        "alg": ALGORITHM,
        "kid": name,
        "n": public["n"],
        "e": public["e"],
    }


def public_keys(database: Database) -> dict[str, Any]:
    return {"keys": [_loaded(pem)[1] for pem in signing_keys(database)]}


def sign(database: Database, claims: dict[str, Any]) -> str:
    """Backdated, since Moodle refuses a message from even a few seconds in its future."""
    (key, public), now = _loaded(signing_keys(database)[0]), int(time.time())
    times = {"iat": now - CLOCK_LEEWAY_SECONDS, "exp": now + MESSAGE_SECONDS}
    return jwt.encode(claims | times, key, ALGORITHM, headers={"kid": public["kid"]})
