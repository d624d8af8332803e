"""The one door for outgoing HTTP. It follows no redirect and reaches no unlisted private address."""

import os
import re
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from ipaddress import ip_address
from typing import Any, NamedTuple
from urllib.parse import SplitResult, urlsplit

import requests
import urllib3
from requests_hardened import Config, Manager
from requests_hardened.ip_filter import InvalidIPAddress, filter_host

from intona_shared.settings import Settings

TIMEOUT_SECONDS = 10
PRIVATE_ADDRESS = "The address is private. The operator can list its host in INTONA_WEBHOOK_PRIVATE_HOSTS."
LARGEST_ANSWER_BYTES = 16 << 20
_DEFAULT_PORTS = {"http": 80, "https": 443}
_PLAIN_HOST = re.compile(r"[a-z0-9._:-]+")


class NoAnswer(Exception):
    """The message says why, and holds no address."""


@dataclass(frozen=True)
class Answer:
    status: int
    reason: str  # of the status line
    body: bytes
    next_page: str | None


def _split(url: str) -> SplitResult:
    # As requests will read it: two parsers that disagree on the host would open the guard.
    return urlsplit(requests.Request("POST", url).prepare().url or "")


def _host(url: str) -> str:
    return _split(url).hostname or ""


def secure_origin(url: str) -> str | None:
    """The scheme, host and port of an address that uses HTTPS, or HTTP on loopback. Otherwise None."""
    try:
        parts = _split(url)
        host, port = parts.hostname or "", parts.port
        if parts.scheme not in _DEFAULT_PORTS or not _PLAIN_HOST.fullmatch(host) or "\\" in url:
            return None
        if parts.scheme == "http" and host != "localhost" and not ip_address(host).is_loopback:
            return None
    except (requests.RequestException, ValueError):
        return None
    origin = f"{parts.scheme}://[{host}]" if ":" in host else f"{parts.scheme}://{host}"
    return origin if port in (None, _DEFAULT_PORTS[parts.scheme]) else f"{origin}:{port}"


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


@contextmanager
def _request(method: str, url: str, *, may_be_private: bool, **options: Any) -> Iterator[requests.Response]:
    config = Config(
        ip_filter_enable=not may_be_private,
        ip_filter_allow_loopback_ips=False,
        never_redirect=True,
        default_timeout=(TIMEOUT_SECONDS, TIMEOUT_SECONDS),
        user_agent_override="Intona",
    )
    with Manager(config).get_session() as session:
        session.trust_env = False  # a proxy would bypass the guard, and .netrc holds secrets
        trusted = os.environ.get("REQUESTS_CA_BUNDLE") or True
        with session.request(method, url, stream=True, verify=trusted, **options) as answer:
            yield answer


class Failure(NamedTuple):
    reason: str
    is_final: bool = False
    retry_after: float = 0  # seconds for which the receiver asked to be left alone


def _retry_after(answer: requests.Response) -> float:
    try:
        return urllib3.Retry().parse_retry_after(answer.headers.get("Retry-After", "0"))
    except (urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return 0


def post(url: str, body: bytes, headers: Mapping[str, str], settings: Settings) -> Failure | None:
    """Send `body`. Returns None for a 2xx answer."""
    try:
        with _request(
            "POST", url, may_be_private=_is_listed(url, settings), data=body, headers=headers
        ) as answer:
            status, retry_after = answer.status_code, _retry_after(answer)
    except InvalidIPAddress:
        return Failure(PRIVATE_ADDRESS, is_final=True)
    except requests.RequestException as error:
        return Failure(f"The receiver could not be reached ({type(error).__name__}).")
    if 200 <= status < 300:
        return None
    return Failure(f"The receiver answered {status}.", status == HTTPStatus.GONE, retry_after)


def call_trusted(method: str, url: str, headers: Mapping[str, str], body: bytes | None = None) -> Answer:
    """Call a host that the operator vouches for, which may be private, and read its answer."""
    try:
        with _request(method, url, may_be_private=True, data=body, headers=headers) as answer:
            deadline, content = time.monotonic() + TIMEOUT_SECONDS, bytearray()
            while part := answer.raw.read1(LARGEST_ANSWER_BYTES, decode_content=True):
                content += part
                if len(content) > LARGEST_ANSWER_BYTES or time.monotonic() > deadline:
                    raise NoAnswer("its answer did not end")
            next_page = answer.links.get("next", {}).get("url")
            return Answer(answer.status_code, answer.reason or "", bytes(content), next_page)
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise NoAnswer(type(error).__name__) from None
