"""Migrations, and the identity that all processes of one installation share."""

import secrets
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, func, insert, inspect, select, text

from intona_shared.settings import SettingError
from intona_shared.store import tables
from intona_shared.store.database import Database
from intona_shared.store.keys import DEFAULT_OWNER, add_owner

MIGRATIONS = Path(__file__).with_name("migrations")
MIGRATION_LOCK = 0x1A70_4A  # any number that nothing else in the database locks


@dataclass(frozen=True)
class Installation:
    id: str
    link_secret: bytes


def known_schemas() -> list[str]:
    """Oldest first. Read from the file names, so that a current database needs no Alembic."""
    return sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/*.py"))


def upgrade(connection: Connection, schema: str) -> None:
    from alembic import command, config  # slow to import, and seldom needed

    alembic = config.Config(attributes={"connection": connection})
    alembic.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(alembic, schema)


def schema_of(connection: Connection) -> str | None:
    """None for an empty database. One from a newer release is refused."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    schema: str = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if schema not in known_schemas():
        raise SettingError(f"The database has schema {schema}, from a newer Intona. Upgrade this one.")
    return schema


def migrate(database: Database) -> None:
    """Safe to call from many processes at once."""
    known = known_schemas()
    database.set_up_file()
    with database.migration() as connection:
        if not database.is_sqlite:
            connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        current = schema_of(connection)
        if current == known[-1]:
            return
        upgrade(connection, known[-1])
        if current is None:
            identity = {"id": secrets.token_hex(6), "link_secret": secrets.token_bytes(32)}
            connection.execute(insert(tables.installation), identity)
            add_owner(database, connection, DEFAULT_OWNER)


def read_installation(database: Database) -> Installation:
    with database.read() as connection:
        return Installation(*connection.execute(select(tables.installation)).one())
