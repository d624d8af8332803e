"""What `INTONA_BROKER_URL` may say."""

from typing import Any
from urllib.parse import parse_qsl, urlencode

from intona_shared.settings import SettingError

TIMEOUT_SECONDS = 3  # must exceed the consumer's 1 s BRPOP


def redis_settings(broker_url: str) -> dict[str, Any]:
    """Celery's settings for a Redis, or for the Sentinels that name one. Raises SettingError."""
    address, _, query = broker_url.partition("?")
    scheme, given = address.partition("://")[0], dict(parse_qsl(query))
    if scheme not in ("redis", "rediss", "redis+socket", "sentinel"):
        raise SettingError("INTONA_BROKER_URL must start with redis://, rediss:// or sentinel://.")
    options: dict[str, Any] = {"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS}
    if scheme == "rediss":  # kombu would accept any certificate
        given = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"} | given
    if scheme == "sentinel":
        name, password = given.pop("master_name", None), given.pop("sentinel_password", None)
        if not name or given:
            raise SettingError(
                "For Sentinel, INTONA_BROKER_URL is sentinel://HOST;sentinel://HOST?master_name=NAME. "
                "It may add sentinel_password, and nothing else: TLS is not supported there."
            )
        options |= {"master_name": name, "sentinel_kwargs": options | {"password": password}}
    # A worker whose acknowledgement cannot reach Redis would never take another message, so it stays local.
    return {
        "broker_url": f"{address}?{urlencode(given)}" if given else address,
        "broker_transport_options": options | {"max_retries": 0, "ack_emulation": False},
    }
