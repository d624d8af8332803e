"""The one door for outgoing HTTP. It follows no redirect and reaches no unlisted private address."""

import os
import socket
from collections.abc import Mapping
from urllib.parse import urlsplit

import requests
from requests_hardened import Config, Manager
from requests_hardened.ip_filter import InvalidIPAddress, filter_host

from intona_shared.settings import Settings

TIMEOUT_SECONDS = 10
PRIVATE_ADDRESS = "The address is private. The operator can list its host in INTONA_WEBHOOK_PRIVATE_HOSTS."


def _host(url: str) -> str:
    # As requests will read it: two parsers that disagree on the host would open the guard.
    prepared = requests.Request("POST", url).prepare().url or ""
    return urlsplit(prepared).hostname or ""


def _is_listed(url: str, settings: Settings) -> bool:
    return _host(url) in (host.lower().strip("[]") for host in settings.webhook_private_hosts)


def refusal(url: str, settings: Settings) -> str | None:
    """Why `url` will never be called, as far as is known without a name lookup or a connection."""
    try:
        if _is_listed(url, settings):
            return None
        host = _host(url)
        if host == "localhost":
            return PRIVATE_ADDRESS
        socket.getaddrinfo(host, None, flags=socket.AI_NUMERICHOST)
        filter_host(host, 80, allow_loopback=False)
    except InvalidIPAddress:
        return PRIVATE_ADDRESS
    except socket.gaierror:
        pass  # a name; `post` checks the address that it has at the time
    except (requests.RequestException, ValueError):
        return "Not a valid URL."
    return None


def post(url: str, body: bytes, headers: Mapping[str, str], settings: Settings) -> str | None:
    """Send `body`. Returns None for a 2xx answer, otherwise what went wrong."""
    config = Config(
        ip_filter_enable=not _is_listed(url, settings),
        ip_filter_allow_loopback_ips=False,
        never_redirect=True,
        default_timeout=(TIMEOUT_SECONDS, TIMEOUT_SECONDS),
        user_agent_override="Intona",
    )
    try:
        with Manager(config).get_session() as session:
            session.trust_env = False  # a proxy would bypass the guard, and .netrc holds secrets
            trusted = os.environ.get("REQUESTS_CA_BUNDLE") or True
            with session.post(url, data=body, headers=headers, stream=True, verify=trusted) as answer:
                status = answer.status_code
    except InvalidIPAddress:
        return PRIVATE_ADDRESS
    except requests.RequestException as error:
        return f"The receiver could not be reached ({type(error).__name__})."
    return None if 200 <= status < 300 else f"The receiver answered {status}."
