"""Owners and their keys. Only a key's hash is stored."""

import base64
import hashlib
import secrets
import time
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection, bindparam, delete, insert, or_, select, update

from intona_shared.errors import Problem
from intona_shared.store.database import Database
from intona_shared.store.tables import keys, owners, withdrawn_keys

DEFAULT_OWNER = "default"
DAY = 86_400


class KeyKind(StrEnum):
    API = "api"  # lasts until it is revoked
    SIGN_IN = "sign-in"  # part of a printed link; good only for one exchange for a browser key
    BROWSER = "browser"  # what the page holds after that exchange


LIFETIMES = {KeyKind.API: None, KeyKind.SIGN_IN: DAY, KeyKind.BROWSER: 30 * DAY}


@dataclass(frozen=True)
class KeyRecord:
    id: str
    owner: str
    kind: str
    created_at: float
    revoked: bool


def digest(key: str) -> str:
    # Keys are 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(key.encode()).hexdigest()


_USABLE = (
    keys.c.digest == bindparam("given"),
    ~keys.c.revoked,
    or_(keys.c.expires_at.is_(None), keys.c.expires_at > bindparam("now")),
)
_OWNER_OF_KEY = select(keys.c.owner).where(*_USABLE, keys.c.kind != KeyKind.SIGN_IN)
_OWNER = select(owners.c.name).where(owners.c.name == bindparam("owner"))
_HOLD_OWNER, _LOCK_OWNER = _OWNER.with_for_update(read=True), _OWNER.with_for_update(key_share=True)
_WITHDRAWN = select(withdrawn_keys.c.key).filter_by(owner=bindparam("owner"), key=bindparam("key"))


def add_owner(database: Database, connection: Connection, name: str) -> None:
    secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    connection.execute(
        database.upsert(owners).on_conflict_do_nothing(), {"name": name, "webhook_secret": secret}
    )


def lock_owner(connection: Connection, owner: str, *, shared: bool = False) -> None:
    """Take this before any other lock."""
    connection.execute(_HOLD_OWNER if shared else _LOCK_OWNER, {"owner": owner})


def refuse_if_withdrawn(connection: Connection, owner: str, key: str | None, *, shared: bool = True) -> None:
    """Takes the owner's lock, so that a withdrawal comes wholly before the caller's commit or after it."""
    if key is not None:
        lock_owner(connection, owner, shared=shared)
        if connection.scalar(_WITHDRAWN, {"owner": owner, "key": key}):
            raise Problem(409, "withdrawn", "This submission was withdrawn. Nothing of it was kept.")


def create_key(database: Database, owner: str, kind: KeyKind = KeyKind.API) -> tuple[str, str]:
    """Returns the key's id, and the key, which cannot be read again."""
    key_id, key, now = secrets.token_hex(6), f"intona_{secrets.token_urlsafe(32)}", time.time()
    lifetime = LIFETIMES[kind]
    with database.write() as connection:
        add_owner(database, connection, owner)
        connection.execute(delete(keys).where(keys.c.expires_at < now))
        connection.execute(
            insert(keys).values(
                id=key_id,
                owner=owner,
                kind=kind,
                digest=digest(key),
                created_at=now,
                expires_at=now + lifetime if lifetime else None,
                revoked=False,
            )
        )
    return key_id, key


def owner_of_key(database: Database, key: str) -> str | None:
    with database.read() as connection:
        owner: str | None = connection.scalar(_OWNER_OF_KEY, {"given": digest(key), "now": time.time()})
    return owner


def kind_of_key(database: Database, key: str) -> str | None:
    with database.read() as connection:
        kind: str | None = connection.scalar(select(keys.c.kind).where(keys.c.digest == digest(key)))
    return kind


def revoke_browser_key(database: Database, key: str) -> None:
    with database.write() as connection:
        connection.execute(delete(keys).where(keys.c.digest == digest(key), keys.c.kind == KeyKind.BROWSER))


def redeem_sign_in(database: Database, token: str) -> str | None:
    """A browser key, for the first caller only."""
    spend = delete(keys).where(*_USABLE, keys.c.kind == KeyKind.SIGN_IN).returning(keys.c.owner)
    with database.write() as connection:
        owner = connection.scalar(spend, {"given": digest(token), "now": time.time()})
    return create_key(database, owner, KeyKind.BROWSER)[1] if owner else None


def list_keys(database: Database) -> list[KeyRecord]:
    query = select(keys.c.id, keys.c.owner, keys.c.kind, keys.c.created_at, keys.c.revoked)
    with database.read() as connection:
        return [KeyRecord(*found) for found in connection.execute(query.order_by(keys.c.created_at))]


def revoke_key(database: Database, key_id: str) -> bool:
    with database.write() as connection:
        return connection.execute(update(keys).where(keys.c.id == key_id).values(revoked=True)).rowcount > 0


def webhook_secrets(database: Database) -> dict[str, str]:
    with database.read() as connection:
        return {owner.name: owner.webhook_secret for owner in connection.execute(select(owners))}
