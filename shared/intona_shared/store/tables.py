"""The schema. Every change needs a migration in `migrations/versions`."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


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
    Index(None, "owner", "id"),
)

set_takes = Table(
    "set_takes",
    metadata,
    Column("set_id", Text, ForeignKey("reference_sets.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("document", Text, nullable=False),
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
