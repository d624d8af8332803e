"""Reference sets leave the jobs table, and stored JSON states its format."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

FORMAT = 2
ROWS_AT_ONCE = 1000
SETS = "(SELECT id FROM jobs WHERE kind = 'reference_set')"


def upgrade() -> None:
    _state_formats()
    _move_sets()
    _renew_analyses()


def _state_formats() -> None:
    connection = op.get_bind()
    for job in connection.execute(sa.text("SELECT id, profile, algorithm_version FROM jobs")).all():
        # A row named its algorithm only once a worker had ended it, and never its profile.
        known = {"profile": job.profile, "algorithm_version": job.algorithm_version}
        _add_fields("job_rows", job.id, {"document": known, "source": {}})
        _add_fields("takes", job.id, {"document": {}})


def _add_fields(name: str, job_id: str, defaults: dict[str, dict[str, Any]]) -> None:
    connection = op.get_bind()
    table = sa.table(name, *map(sa.column, ("job_id", "position", *defaults)))
    of_job, last = table.c.job_id == job_id, -1
    page = sa.select(table).where(of_job).order_by(table.c.position).limit(ROWS_AT_ONCE)
    while found := connection.execute(page.where(table.c.position > last)).mappings().all():
        changes = [
            {"at": each["position"]}
            | {
                column: json.dumps({"format": FORMAT} | fields | json.loads(each[column]))
                for column, fields in defaults.items()
            }
            for each in found
        ]
        connection.execute(sa.update(table).where(of_job, table.c.position == sa.bindparam("at")), changes)
        last = found[-1]["position"]


def _move_sets() -> None:
    op.create_table(
        "reference_sets",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("encoding", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("takes", sa.Integer(), nullable=False),
        sa.Column("hidden", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["owner"], ["owners.name"], name=op.f("fk_reference_sets_owner")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_reference_sets")),
    )
    op.create_index(op.f("ix_reference_sets_hidden"), "reference_sets", ["hidden"])
    op.create_index(op.f("ix_reference_sets_owner_id"), "reference_sets", ["owner", "id"])
    op.create_table(
        "set_takes",
        sa.Column("set_id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["set_id"], ["reference_sets.id"], name=op.f("fk_set_takes_set_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("set_id", "position", name=op.f("pk_set_takes")),
    )
    # A set that still had an expiry was refused, or its upload was never answered.
    op.execute(
        "INSERT INTO reference_sets SELECT id, owner, name, encoding, created_at, total, "
        "(withdrawn OR expires_at IS NOT NULL) FROM jobs WHERE kind = 'reference_set'"
    )
    op.execute(f"INSERT INTO set_takes SELECT job_id, position, document FROM takes WHERE job_id IN {SETS}")
    op.drop_index(op.f("ix_jobs_withdrawn"), "jobs")
    with op.batch_alter_table("jobs") as jobs:
        jobs.drop_constraint(op.f("fk_jobs_reference_set"), type_="foreignkey")
        jobs.create_foreign_key(op.f("fk_jobs_reference_set"), "reference_sets", ["reference_set"], ["id"])
        jobs.drop_column("withdrawn")
    for table in (
        "takes",
        "job_rows",
        "tasks",
        "tags",
        "details",
        "analyses",
    ):  # SQLite cascades nothing here
        op.execute(f"DELETE FROM {table} WHERE job_id IN {SETS}")
    op.execute("DELETE FROM jobs WHERE kind = 'reference_set'")


def _renew_analyses() -> None:
    """They are only a cache, which fills again as it is used."""
    op.drop_table("analyses")
    op.create_table(
        "analyses",
        sa.Column("source_id", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("algorithm_version", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("source_id", "key", "algorithm_version", name=op.f("pk_analyses")),
    )
    op.create_index(
        op.f("ix_analyses_owner_key_algorithm_version"), "analyses", ["owner", "key", "algorithm_version"]
    )
    if op.get_bind().dialect.name == "postgresql":
        op.execute("ALTER TABLE analyses ALTER COLUMN data SET STORAGE EXTERNAL")
