"""Assignments with their attempts and tokens, gradebooks, each row's learner, and sets that can be edited."""

import json
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    _create_assignments()
    _create_gradebooks()
    _add_columns()
    _name_learners()
    op.create_table(
        "withdrawn_keys",
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "key", name=op.f("pk_withdrawn_keys")),
    )


def _assignment_id(table: str) -> list[Any]:
    name = op.f(f"fk_{table}_assignment_id")
    return [
        sa.Column("assignment_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["assignment_id"], ["assignments.id"], name=name, ondelete="CASCADE"),
    ]


def _index(table: str, *columns: str) -> None:
    op.create_index(op.f(f"ix_{table}_{'_'.join(columns)}"), table, list(columns))


def _create_assignments() -> None:
    op.create_table(
        "assignments",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("reference_set", sa.Text(), nullable=False),
        sa.Column("sentences", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("course", sa.Text()),
        sa.Column("missing", sa.Text(), nullable=False),
        sa.Column("due_at", sa.Double()),
        sa.Column("max_attempts", sa.Integer()),
        sa.Column("feedback_language", sa.Text()),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["owner"], ["owners.name"], name=op.f("fk_assignments_owner")),
        sa.ForeignKeyConstraint(
            ["reference_set"], ["reference_sets.id"], name=op.f("fk_assignments_reference_set")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_assignments")),
    )
    _index("assignments", "owner", "id")
    _index("assignments", "reference_set")
    op.create_table(
        "attempts",
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        *_assignment_id("attempts"),
        sa.Column("learner", sa.Text()),
        sa.Column("sent_no", sa.Text()),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("pending", sa.Boolean(), nullable=False),
        sa.Column("score", sa.Double()),
        sa.Column("flags", sa.Text(), nullable=False),
        sa.Column("feedback", sa.Text()),
        sa.Column("fingerprint", sa.LargeBinary()),
        sa.Column("document", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("job_id", "position", name=op.f("pk_attempts")),
    )
    _index("attempts", "assignment_id", "learner", "job_id", "position")
    _index("attempts", "assignment_id", "sent_no")
    op.create_table(
        "learner_tokens",
        sa.Column("digest", sa.Text(), nullable=False),
        *_assignment_id("learner_tokens"),
        sa.Column("learner", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_learner_tokens")),
    )
    _index("learner_tokens", "assignment_id", "learner")


def _create_gradebooks() -> None:
    op.create_table(
        "members",
        sa.Column("gradebook_id", sa.Text(), nullable=False),
        sa.Column("learner", sa.Text(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("lms_id", sa.Text()),
        sa.Column("sort_key", sa.Text(), nullable=False),
        sa.Column("grade", sa.Text()),
        sa.PrimaryKeyConstraint("gradebook_id", "learner", name=op.f("pk_members")),
    )
    _index("members", "gradebook_id", "sort_key")
    _index("members", "learner")
    op.create_table(
        "overrides",
        sa.Column("gradebook_id", sa.Text(), nullable=False),
        sa.Column("learner", sa.Text(), nullable=False),
        sa.Column("sent_no", sa.Text(), nullable=False),
        sa.Column("grade", sa.Double()),
        sa.Column("comment", sa.Text()),
        sa.Column("accepted", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("gradebook_id", "learner", "sent_no", name=op.f("pk_overrides")),
    )
    op.create_table(
        "worksheets",
        sa.Column("gradebook_id", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("gradebook_id", name=op.f("pk_worksheets")),
    )


def _add_columns() -> None:
    def counter(name: str) -> sa.Column[int]:
        return sa.Column(name, sa.Integer(), nullable=False, server_default="0")

    def switch(name: str) -> sa.Column[bool]:
        return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())

    with op.batch_alter_table("jobs") as jobs:
        jobs.add_column(sa.Column("assignment", sa.Text()))
        # Batches that were graded before keep their grades.
        jobs.add_column(sa.Column("missing", sa.Text(), nullable=False, server_default="ignore"))
        jobs.add_column(counter("erased"))
        jobs.add_column(counter("revision"))
        jobs.add_column(switch("has_leftovers"))
        jobs.add_column(sa.Column("unused_json", sa.Text(), nullable=False, server_default="[]"))
        jobs.create_foreign_key(op.f("fk_jobs_assignment"), "assignments", ["assignment"], ["id"])
    _index("jobs", "assignment", "finished_at")
    _index("jobs", "has_leftovers")
    op.add_column("job_rows", sa.Column("learner", sa.Text()))
    op.add_column("job_rows", sa.Column("sent_no", sa.Text()))
    op.add_column("job_rows", sa.Column("fingerprint", sa.LargeBinary()))
    _index("job_rows", "learner")
    op.add_column("reference_sets", sa.Column("language", sa.Text()))
    op.add_column("reference_sets", counter("next_position"))
    op.add_column("reference_sets", counter("revision"))
    op.add_column("reference_sets", sa.Column("idempotency_key", sa.Text()))
    op.add_column("reference_sets", sa.Column("fingerprint", sa.Text()))
    op.execute("UPDATE reference_sets SET next_position = takes, revision = 1")
    op.add_column("set_takes", switch("retired"))


def _name_learners() -> None:
    """By the rule of `intona.learners` as it stands at this schema."""
    connection = op.get_bind()
    read = sa.text("SELECT position, document FROM job_rows WHERE job_id = :job ORDER BY position")
    write = sa.text(
        "UPDATE job_rows SET learner = :learner, document = :document WHERE job_id = :job AND position = :at"
    )
    for job in connection.execute(sa.text("SELECT id, lms FROM jobs")).all():
        rows = {at: json.loads(document) for at, document in connection.execute(read, {"job": job.id})}
        lms_ids: dict[str, set[str]] = defaultdict(set)
        for row in rows.values():
            lms_ids[(row["student"] or "").casefold()].update(filter(None, [row["lms_id"]]))
        known: dict[str, str] = {}
        changes = []
        for at, row in rows.items():
            name = row["student"] or ""
            ids = lms_ids[name.casefold()]
            lms_id = row["lms_id"] or (min(ids) if name and len(ids) == 1 else None)
            if lms_id and (job.lms == "canvas" or not name):
                name = lms_id
            elif lms_id and len(ids) > 1:
                name = f"{name} ({lms_id})"
            name = known.setdefault(f"id {lms_id}" if lms_id else f"name {name.casefold()}", name)
            learner = name.replace("\0", "\ufffd") or None
            document = json.dumps(row | {"learner": learner})
            changes.append({"job": job.id, "at": at, "learner": learner, "document": document})
        if changes:
            connection.execute(write, changes)
