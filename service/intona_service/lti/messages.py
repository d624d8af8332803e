"""What a platform's launch says, as far as we read it. Never log one: it can hold a session key."""

from enum import Enum, auto
from typing import Any, Literal

from msgspec import Struct, field

from intona_shared.lti.records import one_line

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINK_CLAIM = "https://purl.imsglobal.org/spec/lti-dl/claim/"
VERSION = "1.3.0"
_IN_COURSE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
_TEACHING = {"Instructor", "TeachingAssistant", "ContentDeveloper", "Administrator"}


class Role(Enum):
    TEACHER = auto()
    LEARNER = auto()


class Person(Struct, kw_only=True):
    roles: list[str] = []
    name: str | None = None
    given_name: str | None = None
    family_name: str | None = None

    @property
    def full_name(self) -> str | None:
        return one_line(self.name or f"{self.given_name or ''} {self.family_name or ''}")

    @property
    def role(self) -> Role | None:
        """In this course. Canvas also sends `institution/person#Instructor` for one who teaches another.

        A role is a URI, perhaps with a sub-role, as in `membership/Instructor#Grader`, or a short name.
        """
        names = {role.removeprefix(_IN_COURSE).lstrip("#/").partition("#")[0] for role in self.roles}
        return Role.TEACHER if names & _TEACHING else Role.LEARNER if "Learner" in names else None


class Place(Struct):
    """A course, or an activity in it."""

    id: str
    title: str | None = None


class GradeService(Struct):
    lineitem: str | None = None


class RosterService(Struct):
    context_memberships_url: str | None = None


class DeepLinking(Struct):
    deep_link_return_url: str
    data: Any = None


class Launch(Person, kw_only=True):
    sub: str
    nonce: str
    kind: Literal["LtiResourceLinkRequest", "LtiDeepLinkingRequest"] = field(name=f"{CLAIM}message_type")
    version: Literal["1.3.0"] = field(name=f"{CLAIM}version")
    deployment: str = field(name=f"{CLAIM}deployment_id")
    roles: list[str] = field(name=f"{CLAIM}roles")
    context: Place | None = field(name=f"{CLAIM}context", default=None)
    activity: Place | None = field(name=f"{CLAIM}resource_link", default=None)
    # PHP writes an empty mapping as a list.
    custom: dict[str, Any] | list[Any] | None = field(name=f"{CLAIM}custom", default=None)
    grades: GradeService | None = field(
        name="https://purl.imsglobal.org/spec/lti-ags/claim/endpoint", default=None
    )
    roster: RosterService | None = field(
        name="https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice", default=None
    )
    deep_linking: DeepLinking | None = field(name=f"{DEEP_LINK_CLAIM}deep_linking_settings", default=None)

    @property
    def assignment(self) -> str:
        return str(self.custom.get("assignment") or "").strip() if isinstance(self.custom, dict) else ""
