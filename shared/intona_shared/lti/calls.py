"""Calls to a platform: only on its own origins, and with an access token for its services."""

import secrets
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from http import HTTPStatus
from typing import TypeVar
from urllib.parse import urlencode, urlsplit

import msgspec
import orjson

from intona_shared.lti.records import Delivery, Platform, one_line
from intona_shared.lti.signing import sign
from intona_shared.outgoing import Answer, NoAnswer, call_trusted, secure_origin
from intona_shared.store.database import Database

SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
ROSTER_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
HIGHEST_GRADE = 100
TOKEN_MARGIN_SECONDS = 60
# A 401 may be a token that the platform has forgotten, and Moodle's 409 is a clock that is ahead of ours.
_PASSING = (
    HTTPStatus.UNAUTHORIZED,
    HTTPStatus.REQUEST_TIMEOUT,
    HTTPStatus.CONFLICT,
    HTTPStatus.TOO_MANY_REQUESTS,
)

Document = TypeVar("Document")


class PlatformError(Exception):
    """The message is for a teacher or an administrator."""

    def __init__(self, message: str, *, may_pass: bool = True, status: int | None = None) -> None:
        super().__init__(message)
        self.may_pass = may_pass
        self.status = status


class _Grant(msgspec.Struct):
    access_token: str
    expires_in: float = 3600


def _stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def require_own(platform: Platform, url: str) -> None:
    origin = secure_origin(url)
    if origin is None:
        raise PlatformError("The LMS gave an address that does not start with https://.", may_pass=False)
    if origin not in platform.origins:
        raise PlatformError(
            f"{origin} is not among this LMS's registered addresses. If it is the LMS's own, Intona's "
            f"operator can run `intona lti allow {platform.id} --origin {origin}`.",
            may_pass=False,
        )


def call(what: str, url: str, headers: Mapping[str, str], body: bytes | None = None) -> Answer:
    """A GET, or a POST of `body`. `what` names the request in an error."""
    try:
        answer = call_trusted("GET" if body is None else "POST", url, headers, body)
    except NoAnswer as error:
        raise PlatformError(f"The LMS did not answer {what} ({error}).") from None
    if HTTPStatus.OK <= answer.status < HTTPStatus.MULTIPLE_CHOICES:
        return answer
    # Moodle gives its reason in the status line, and Canvas as JSON. A page of HTML says nothing useful.
    said = answer.body.decode(errors="replace") if answer.body.startswith(b"{") else ""
    raise PlatformError(
        f"The LMS answered {what} with {one_line(f'{answer.status} {answer.reason} {said}', 300)}.",
        may_pass=answer.status in _PASSING or answer.status >= HTTPStatus.INTERNAL_SERVER_ERROR,
        status=answer.status,
    )


def parsed(what: str, answer: Answer, kind: type[Document]) -> Document:
    """Whatever its media type: Moodle labels some JSON as HTML."""
    try:
        return msgspec.json.decode(answer.body, type=kind, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise PlatformError(f"The LMS's answer to {what} is not what LTI describes: {error}.") from None


class Services:
    """One process's calls to the platforms' services, with the access tokens that it holds."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._tokens: dict[tuple[str, str], tuple[str, float]] = {}

    def call(
        self, what: str, platform: Platform, scope: str, url: str, media_type: str, body: bytes | None = None
    ) -> Answer:
        require_own(platform, url)
        headers = {
            "Authorization": f"Bearer {self.token(platform, scope)}",
            "Accept" if body is None else "Content-Type": media_type,
        }
        try:
            return call(what, url, headers, body)
        except PlatformError as error:
            if error.status == HTTPStatus.UNAUTHORIZED:
                self._tokens.pop((platform.id, scope), None)
            raise

    def token(self, platform: Platform, scope: str) -> str:
        token, good_until = self._tokens.get((platform.id, scope), ("", 0))
        if time.monotonic() < good_until:
            return token
        client = platform.client_id
        claims = {"iss": client, "sub": client, "aud": platform.token_url, "jti": secrets.token_hex(16)}
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": sign(self._database, claims),
            "scope": scope,
        }
        what, headers = (
            "the request for an access token",
            {"Content-Type": "application/x-www-form-urlencoded"},
        )
        try:
            grant = parsed(what, call(what, platform.token_url, headers, urlencode(form).encode()), _Grant)
        except PlatformError as error:
            # Worth trying again whatever the status: an administrator can mend it for all grades at once.
            hint = " Check that the tool is active there, and that the LMS can reach Intona's /lti/jwks."
            raise PlatformError(f"{error}{hint if error.status else ''}") from None
        good_until = time.monotonic() + grant.expires_in - TOKEN_MARGIN_SECONDS
        self._tokens[platform.id, scope] = grant.access_token, good_until
        return grant.access_token

    def post_score(self, platform: Platform, delivery: Delivery, handed_in: float | None) -> None:
        """Always a whole, final grade: Moodle erases what a post leaves out."""
        require_own(platform, delivery.line_item)
        self.token(platform, SCORE_SCOPE)
        # The platform orders posts by their stamps. Ours must be older than that of whoever leases it next.
        if (now := time.time()) >= delivery.leased_until:
            raise PlatformError("The LMS was too slow to give an access token.")
        score = {
            "userId": delivery.user_id,
            "scoreGiven": delivery.grade,
            "scoreMaximum": HIGHEST_GRADE,
            "activityProgress": "Completed",
            "gradingProgress": "FullyGraded",
            "timestamp": _stamp(now),
            **({"comment": delivery.comment} if delivery.comment else {}),
            # Or Canvas would date the work by this post, and a comment after the due date would make it late.
            **({"submission": {"submittedAt": _stamp(handed_in)}} if handed_in else {}),
        }
        column = urlsplit(delivery.line_item)
        url = column._replace(path=f"{column.path.rstrip('/')}/scores").geturl()
        self.call(
            "the grade",
            platform,
            SCORE_SCOPE,
            url,
            "application/vnd.ims.lis.v1.score+json",
            orjson.dumps(score),
        )
