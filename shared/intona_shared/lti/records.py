"""Platforms, their courses and the grades that go to them. A platform is one LMS's registration of us."""

import hashlib
import re
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

import orjson

from intona_shared.outgoing import secure_origin

_PLAIN_USER = re.compile(r"[!-~]{1,128}")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]+")
LONGEST_NAME = 200


def _short_hash(*parts: str) -> str:
    return hashlib.sha256(orjson.dumps(parts)).hexdigest()[:16]


def one_line(text: str | None, longest: int = LONGEST_NAME) -> str | None:
    """A platform's text, within what our own forms accept."""
    return _CONTROL.sub(" ", text or "").strip()[:longest] or None


def learner_prefix(platform_id: str) -> str:
    return f"lti:{platform_id}:"


@dataclass(frozen=True)
class Platform:
    owner: str
    issuer: str
    client_id: str
    auth_url: str
    token_url: str
    jwks_url: str
    deployments: list[str]  # empty until the first launch, if the registration named none
    more_origins: list[str]  # such as a school's own address on a hosted Canvas

    @property
    def id(self) -> str:
        """The same if it is removed and added again, so that its courses and learners are found again."""
        return _short_hash(self.owner, self.issuer, self.client_id)

    @property
    def origins(self) -> list[str]:
        """Where it may be called, and from where it may frame our pages."""
        own = (self.issuer, self.auth_url, self.token_url, self.jwks_url, *self.more_origins)
        return sorted({origin for url in own if (origin := secure_origin(url))})

    def learner_id(self, user_id: str) -> str:
        plain = user_id if _PLAIN_USER.fullmatch(user_id) else f"# {_short_hash(user_id)}"
        return learner_prefix(self.id) + plain

    def course_id(self, deployment: str, context_id: str) -> str:
        """LTI promises only that a context's id is unique within its deployment."""
        return _short_hash(self.id, deployment, context_id)


@dataclass(frozen=True)
class Course:
    id: str
    platform_id: str
    owner: str
    name: str  # the `course` of the assignments that are made in it


@dataclass(frozen=True)
class Activity:
    """A place in a course that opens an assignment. LTI calls it a resource link."""

    course_id: str
    resource_link: str
    assignment_id: str
    title: str | None
    line_item: str | None  # the address of its column in the LMS's gradebook


@dataclass(frozen=True)
class Member:
    """A learner of a course."""

    learner: str
    user_id: str  # the platform's `sub`
    name: str | None


@dataclass(frozen=True)
class DeepLink:
    """What answering a teacher's request for an activity needs."""

    deployment: str
    return_url: str  # may hold the teacher's session key in the LMS
    data: object  # the platform's own, which it wants back


@dataclass(frozen=True)
class Teacher:
    course: Course
    deep_link: DeepLink | None


class Sending(StrEnum):
    """From the least to the most in need of the teacher."""

    NONE = "none"  # the learner has handed in nothing
    SENT = "sent"
    WAITING = "waiting"  # on its way, or being tried again
    HELD = "held"  # there is no grade, or it fell; the LMS keeps what it has
    REFUSED = "refused"  # the LMS will not take it


class Cause(Enum):
    """Why grades are worked out again, which decides whether a lower one goes to the LMS."""

    OTHER = auto()
    TEACHER = auto()  # an override, a comment or an acceptance
    SEND_AGAIN = auto()  # even if nothing has changed
    SEND_LOWER = auto()  # the same, and even if it fell


@dataclass(frozen=True)
class Delivery:
    """One claimed try at posting a grade."""

    activity_id: str
    learner: str
    user_id: str
    grade: float
    comment: str | None
    tries: int
    version: int
    leased_until: float
    platform_id: str
    assignment_id: str
    line_item: str
