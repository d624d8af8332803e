"""The schema. Every change needs a migration in `migrations/versions`."""

import time

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    false,
)

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


class UserText(TypeDecorator[str]):
    """Text from a user's file, which may hold the one character that PostgreSQL refuses."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd")


def _counter(name: str) -> Column[int]:
    return Column(name, Integer, nullable=False, server_default="0")


def _assignment_id() -> Column[str]:
    return Column("assignment_id", Text, ForeignKey("assignments.id", ondelete="CASCADE"), nullable=False)


def _job_id(*, primary_key: bool = True) -> Column[str]:
    job = ForeignKey("jobs.id", ondelete="CASCADE")
    return Column("job_id", Text, job, primary_key=primary_key, nullable=False)


installation = Table(
    "installation",
    metadata,
    Column("id", Text, primary_key=True),
    Column("link_secret", LargeBinary, nullable=False),
)

owners = Table(
    "owners",
    metadata,
    Column("name", Text, primary_key=True),
    Column("webhook_secret", Text, nullable=False),
)

keys = Table(
    "keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, ForeignKey("owners.name"), nullable=False),
    Column("kind", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("created_at", Double, nullable=False),
    Column("expires_at", Double),
    Column("revoked", Boolean, nullable=False),
)

reference_sets = Table(
    "reference_sets",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, ForeignKey("owners.name"), nullable=False),
    Column("name", Text),
    Column("encoding", Text),
    Column("created_at", Double, nullable=False),
    Column("takes", Integer, nullable=False),
    Column("hidden", Boolean, nullable=False, index=True),
    Column("language", Text),
    _counter("next_position"),
    _counter("revision"),
    Column("idempotency_key", Text),
    Column("fingerprint", Text),
    Index(None, "owner", "id"),
)

set_takes = Table(
    "set_takes",
    metadata,
    Column("set_id", Text, ForeignKey("reference_sets.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("document", Text, nullable=False),
    # Replaced, removed, or not yet checked. Rows that were compared with it can still play it.
    Column("retired", Boolean, nullable=False, server_default=false()),
)

assignments = Table(
    "assignments",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, ForeignKey("owners.name"), nullable=False),
    Column("title", Text, nullable=False),
    Column("reference_set", Text, ForeignKey("reference_sets.id"), nullable=False, index=True),
    Column("sentences", JSON, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("course", Text),
    Column("missing", Text, nullable=False),
    Column("due_at", Double),
    Column("max_attempts", Integer),
    Column("feedback_language", Text),
    Column("revision", Integer, nullable=False),
    Index(None, "owner", "id"),
)

# The columns before `fingerprint` repeat what a grade needs of the row in `document`.
attempts = Table(
    "attempts",
    metadata,
    Column("job_id", Text, primary_key=True),  # of a job that may have expired
    Column("position", Integer, primary_key=True),
    _assignment_id(),
    Column("learner", UserText),
    Column("sent_no", UserText),
    Column("created_at", Double, nullable=False),
    Column("pending", Boolean, nullable=False),
    Column("score", Double),
    Column("flags", Text, nullable=False),
    Column("feedback", UserText),
    Column("fingerprint", LargeBinary),
    Column("document", Text, nullable=False),
    Index(None, "assignment_id", "learner", "job_id", "position"),
    Index(None, "assignment_id", "sent_no"),
)

learner_tokens = Table(
    "learner_tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    _assignment_id(),
    Column("learner", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
    Index(None, "assignment_id", "learner"),
)

# A gradebook has the id of its assignment or its job, so `gradebooks` deletes from the next three itself.
# An assignment lists all its learners here, and a job only those who handed in no audio.
members = Table(
    "members",
    metadata,
    Column("gradebook_id", Text, primary_key=True),
    Column("learner", UserText, primary_key=True, index=True),
    Column("name", UserText),
    Column("lms_id", UserText),
    Column("sort_key", UserText, nullable=False),
    Column("grade", Text),  # a LearnerGrade as JSON; it follows from the attempts and the overrides
    Index(None, "gradebook_id", "sort_key"),
)

overrides = Table(
    "overrides",
    metadata,
    Column("gradebook_id", Text, primary_key=True),
    Column("learner", UserText, primary_key=True),
    Column("sent_no", UserText, primary_key=True),  # empty for the whole grade
    Column("grade", Double),
    Column("comment", Text),
    Column("accepted", JSON, nullable=False),
)

worksheets = Table(
    "worksheets",
    metadata,
    Column("gradebook_id", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
    Column("received_at", Double, nullable=False, default=time.time),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, ForeignKey("owners.name"), nullable=False),
    Column("kind", Text, nullable=False),
    Column("profile", Text, nullable=False),
    Column("algorithm_version", Text, nullable=False),
    Column("base_url", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("expires_at", Double, index=True),
    Column("total", Integer, nullable=False),
    Column("status", Text, nullable=False),
    Column("succeeded", Integer, nullable=False),
    Column("failed", Integer, nullable=False),
    Column("canceled", Integer, nullable=False),
    Column("finished_at", Double),
    Column("name", Text),
    Column("metadata_json", Text, nullable=False),
    Column("encoding", Text),
    Column("lms", Text),
    Column("reference_set", Text, ForeignKey("reference_sets.id"), index=True),
    Column("idempotency_key", Text),
    Column("fingerprint", Text),
    Column("webhook_url", Text),
    Column("webhook_state", Text),
    Column("webhook_attempts", Integer, nullable=False),
    Column("webhook_due_at", Double, index=True),
    Column("webhook_error", Text),
    Column("assignment", Text, ForeignKey("assignments.id")),
    Column("missing", Text, nullable=False, server_default="ignore"),
    _counter("erased"),
    _counter("revision"),
    Column("has_leftovers", Boolean, nullable=False, server_default=false(), index=True),
    Column("unused_json", Text, nullable=False, server_default="[]"),
    Index(None, "assignment", "finished_at"),
    UniqueConstraint("owner", "idempotency_key"),
    Index(None, "owner", "id"),
    Index(None, "owner", "finished_at"),
)

# Hashes of a job's metadata values, to filter by.
tags = Table("tags", metadata, _job_id(), Column("digest", Text, primary_key=True, index=True))

# The models that were sent with a job.
takes = Table(
    "takes",
    metadata,
    _job_id(),
    Column("position", Integer, primary_key=True),
    Column("document", Text, nullable=False),
)

rows = Table(
    "job_rows",
    metadata,
    _job_id(),
    Column("position", Integer, primary_key=True),
    Column("status", Text, nullable=False),
    Column("document", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("closest_take", Integer),
    Column("learner", UserText, index=True),
    Column("sent_no", UserText),  # these two are set when the row is compared
    Column("fingerprint", LargeBinary),
)

details = Table(
    "details",
    metadata,
    _job_id(),
    Column("position", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

analyses = Table(
    "analyses",
    metadata,
    Column("source_id", Text, primary_key=True),  # a job or a set, so `removal` deletes these itself
    Column("key", Text, primary_key=True),
    Column("algorithm_version", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Index(None, "owner", "key", "algorithm_version"),
)

tasks = Table(
    "tasks",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    _job_id(primary_key=False),
    Column("kind", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("queue", Text, nullable=False),
    Column("start", Integer, nullable=False),
    Column("stop", Integer, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("crashes", Integer, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("queued_at", Double, nullable=False),
    Column("published_at", Double, nullable=False),
    Column("leased_until", Double),
    Column("worker", Text),
    UniqueConstraint("job_id", "kind", "name"),
    Index(None, "job_id", "kind", "state", "id"),
    sqlite_autoincrement=True,  # an old message must never name a new task
)

# Idempotency keys whose requests the client has given up, in case they are still under way.
withdrawn_keys = Table(
    "withdrawn_keys",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("created_at", Double, nullable=False),
)

# Ids whose blobs are to be removed unless a job claims them first.
trash = Table(
    "trash",
    metadata,
    Column("job_id", Text, primary_key=True),
    Column("due_at", Double, nullable=False, index=True),
)

counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Double, nullable=False),
)
