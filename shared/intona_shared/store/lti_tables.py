"""The part of the schema that LTI needs. Every change needs a migration in `migrations/versions`."""

from sqlalchemy import JSON, Column, Double, ForeignKey, Integer, Table, Text, UniqueConstraint

from intona_shared.store.tables import UserText, metadata


def _part_of(name: str, target: str, *, primary_key: bool = False, index: bool = False) -> Column[str]:
    parent = ForeignKey(target, ondelete="CASCADE")
    return Column(name, Text, parent, primary_key=primary_key, nullable=False, index=index)


lti_keys = Table(
    "lti_keys",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),  # the highest signs
    Column("private_key", Text, nullable=False),
    Column("retired_at", Double),
)

lti_invitations = Table(
    "lti_invitations",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
)

lti_platforms = Table(
    "lti_platforms",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, ForeignKey("owners.name"), nullable=False),
    Column("issuer", UserText, nullable=False),
    Column("client_id", UserText, nullable=False),
    Column("auth_url", UserText, nullable=False),
    Column("token_url", UserText, nullable=False),
    Column("jwks_url", UserText, nullable=False),
    Column("deployments", JSON, nullable=False),
    Column("more_origins", JSON, nullable=False),
    UniqueConstraint("issuer", "client_id"),
)

# Those of launches that were accepted, for as long as their logins last.
lti_nonces = Table(
    "lti_nonces",
    metadata,
    Column("nonce", Text, primary_key=True),
    Column("expires_at", Double, nullable=False, index=True),
)

lti_courses = Table(
    "lti_courses",
    metadata,
    Column("id", Text, primary_key=True),
    Column("platform_id", Text, nullable=False),  # of a platform that may have been removed
    Column("owner", Text, ForeignKey("owners.name"), nullable=False),
    Column("name", Text, nullable=False),
    Column("roster_error", Text),
)

lti_teacher_tokens = Table(
    "lti_teacher_tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    _part_of("course_id", "lti_courses.id"),
    Column("expires_at", Double, nullable=False, index=True),
    Column("deep_link", JSON),
)

# The sets that were recorded in a course or given to it. It may also use those of its assignments.
lti_sets = Table(
    "lti_sets",
    metadata,
    _part_of("course_id", "lti_courses.id", primary_key=True),
    _part_of("set_id", "reference_sets.id", primary_key=True),
)

lti_assignments = Table(
    "lti_assignments",
    metadata,
    _part_of("assignment_id", "assignments.id", primary_key=True),
    _part_of("course_id", "lti_courses.id"),
    Column("copy_of", Text),  # the id that the course's activities name
    UniqueConstraint("course_id", "copy_of"),
)

lti_activities = Table(
    "lti_activities",
    metadata,
    Column("id", Text, primary_key=True),
    _part_of("course_id", "lti_courses.id"),
    Column("resource_link", UserText, nullable=False),
    _part_of("assignment_id", "assignments.id", index=True),
    Column("title", Text),
    Column("line_item", UserText),
    UniqueConstraint("course_id", "resource_link"),
)

lti_grades = Table(
    "lti_grades",
    metadata,
    _part_of("activity_id", "lti_activities.id", primary_key=True),
    Column("learner", UserText, primary_key=True),
    Column("user_id", UserText, nullable=False),
    Column("state", Text, nullable=False),
    Column("reason", Text),
    Column("grade", Double),  # these two are what was last queued
    Column("comment", UserText),
    Column("floor", Double),  # what the LMS may have: a post can arrive though its answer is lost
    Column("sent_grade", Double),
    Column("sent_at", Double),
    Column("version", Integer, nullable=False, server_default="0"),  # grows with every change of plan
    Column("tries", Integer, nullable=False, server_default="0"),
    Column("due_at", Double, index=True),
    Column("leased_until", Double, nullable=False, server_default="0"),
)
