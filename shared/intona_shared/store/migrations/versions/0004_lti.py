"""LTI platforms, with their courses, activities and grades, and our signing keys."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    _create_platforms()
    _create_courses()
    _create_activities()


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text(), nullable=False) for name in names]


def _key(table: str, *columns: str) -> sa.PrimaryKeyConstraint:
    return sa.PrimaryKeyConstraint(*columns, name=op.f(f"pk_{table}"))


def _unique(table: str, *columns: str) -> sa.UniqueConstraint:
    return sa.UniqueConstraint(*columns, name=op.f(f"uq_{table}_{'_'.join(columns)}"))


def _owned(table: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["owner"], ["owners.name"], name=op.f(f"fk_{table}_owner"))


def _part_of(table: str, column: str, parent: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_{column}")
    return sa.ForeignKeyConstraint([column], [f"{parent}.id"], name=name, ondelete="CASCADE")


def _index(table: str, column: str) -> None:
    op.create_index(op.f(f"ix_{table}_{column}"), table, [column])


def _create_platforms() -> None:
    op.create_table(
        table := "lti_keys",
        sa.Column("number", sa.Integer(), nullable=False, autoincrement=False),
        *_texts("private_key"),
        sa.Column("retired_at", sa.Double()),
        _key(table, "number"),
    )
    op.create_table(
        table := "lti_invitations",
        *_texts("digest", "owner"),
        sa.Column("expires_at", sa.Double(), nullable=False),
        _key(table, "digest"),
    )
    op.create_table(
        table := "lti_platforms",
        *_texts("id", "owner", "issuer", "client_id", "auth_url", "token_url", "jwks_url"),
        sa.Column("deployments", sa.JSON(), nullable=False),
        sa.Column("more_origins", sa.JSON(), nullable=False),
        _key(table, "id"),
        _owned(table),
        _unique(table, "issuer", "client_id"),
    )
    op.create_table(
        table := "lti_nonces",
        *_texts("nonce"),
        sa.Column("expires_at", sa.Double(), nullable=False),
        _key(table, "nonce"),
    )
    _index(table, "expires_at")


def _create_courses() -> None:
    op.create_table(
        table := "lti_courses",
        *_texts("id", "platform_id", "owner", "name"),
        sa.Column("roster_error", sa.Text()),
        _key(table, "id"),
        _owned(table),
    )
    op.create_table(
        table := "lti_teacher_tokens",
        *_texts("digest", "course_id"),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("deep_link", sa.JSON()),
        _key(table, "digest"),
        _part_of(table, "course_id", "lti_courses"),
    )
    _index(table, "expires_at")
    op.create_table(
        table := "lti_sets",
        *_texts("course_id", "set_id"),
        _key(table, "course_id", "set_id"),
        _part_of(table, "course_id", "lti_courses"),
        _part_of(table, "set_id", "reference_sets"),
    )
    op.create_table(
        table := "lti_assignments",
        *_texts("assignment_id", "course_id"),
        sa.Column("copy_of", sa.Text()),
        _key(table, "assignment_id"),
        _part_of(table, "assignment_id", "assignments"),
        _part_of(table, "course_id", "lti_courses"),
        _unique(table, "course_id", "copy_of"),
    )


def _create_activities() -> None:
    op.create_table(
        table := "lti_activities",
        *_texts("id", "course_id", "resource_link", "assignment_id"),
        sa.Column("title", sa.Text()),
        sa.Column("line_item", sa.Text()),
        _key(table, "id"),
        _part_of(table, "course_id", "lti_courses"),
        _part_of(table, "assignment_id", "assignments"),
        _unique(table, "course_id", "resource_link"),
    )
    _index(table, "assignment_id")
    op.create_table(
        table := "lti_grades",
        *_texts("activity_id", "learner", "user_id", "state"),
        *(sa.Column(name, sa.Text()) for name in ("reason", "comment")),
        *(sa.Column(name, sa.Double()) for name in ("grade", "floor", "sent_grade", "sent_at", "due_at")),
        *(sa.Column(name, sa.Integer(), nullable=False, server_default="0") for name in ("version", "tries")),
        sa.Column("leased_until", sa.Double(), nullable=False, server_default="0"),
        _key(table, "activity_id", "learner"),
        _part_of(table, "activity_id", "lti_activities"),
    )
    _index(table, "due_at")
