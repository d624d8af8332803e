"""Registered platforms, invitations to register, and the nonces of their launches."""

import secrets
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace

from sqlalchemy import Connection, delete, insert, select, update

from intona_shared.errors import Problem, no_such
from intona_shared.lti.records import Platform, learner_prefix
from intona_shared.outgoing import secure_origin
from intona_shared.store.database import Database
from intona_shared.store.keys import DAY, add_owner, digest
from intona_shared.store.lti_tables import (
    lti_courses,
    lti_invitations,
    lti_nonces,
    lti_platforms,
    lti_teacher_tokens,
)
from intona_shared.store.tables import learner_tokens

INVITATION_SECONDS = 7 * DAY
_PLATFORMS = select(*(lti_platforms.c[each.name] for each in fields(Platform)))


def checked_origin(url: str) -> str:
    if origin := secure_origin(url):
        return origin
    raise Problem(422, "insecure_address", f"“{url}” is not an address that starts with https://.")


def _addresses(platform: Platform) -> tuple[str, ...]:
    return platform.auth_url, platform.token_url, platform.jwks_url


def add_platform(database: Database, new: Platform, *, may_change: bool) -> None:
    """The owner's earlier registration gains any deployments and origins. Only `may_change` moves it."""
    for url in _addresses(new):
        checked_origin(url)
    with database.write() as connection:
        add_owner(database, connection, new.owner)
        adding = database.upsert(lti_platforms).on_conflict_do_nothing()
        bare = replace(new, deployments=[], more_origins=[])
        connection.execute(adding, vars(bare) | {"id": new.id})
        old = _lock(connection, new.id)
        if old is None or not (may_change or _addresses(old) == _addresses(new)):
            detail = "That issuer and client id are registered already. `intona lti list` shows for whom."
            raise Problem(409, "already_registered", detail)
        changed = replace(new, deployments=old.deployments, more_origins=old.more_origins)
        _allow(connection, changed, new.deployments, new.more_origins)


def allow(
    database: Database, platform_id: str, deployments: Collection[str], origins: Collection[str]
) -> None:
    with database.write() as connection:
        if (platform := _lock(connection, platform_id)) is None:
            raise no_such("platform")
        _allow(connection, platform, deployments, origins)


def admits_deployment(database: Database, platform: Platform, deployment: str) -> bool:
    """A platform whose registration named no deployment keeps that of its first launch."""
    if platform.deployments:
        return deployment in platform.deployments
    with database.write() as connection:
        if (now := _lock(connection, platform.id)) and not now.deployments:
            _allow(connection, now, [deployment], [])
            return True
    return now is not None and deployment in now.deployments


def _lock(connection: Connection, platform_id: str) -> Platform | None:
    found = connection.execute(_PLATFORMS.where(lti_platforms.c.id == platform_id).with_for_update()).first()
    return Platform(*found) if found else None


def _allow(
    connection: Connection, platform: Platform, deployments: Collection[str], origins: Collection[str]
) -> None:
    more = {
        "deployments": sorted({*platform.deployments, *deployments}),
        "more_origins": sorted({*platform.more_origins, *map(checked_origin, origins)}),
    }
    connection.execute(update(lti_platforms).where(lti_platforms.c.id == platform.id), vars(platform) | more)


def list_platforms(database: Database, *, issuer: str | None = None) -> list[Platform]:
    query = _PLATFORMS if issuer is None else _PLATFORMS.where(lti_platforms.c.issuer == issuer)
    with database.read() as connection:
        return [Platform(*each) for each in connection.execute(query.order_by(lti_platforms.c.issuer))]


def find_platform(database: Database, platform_id: str) -> Platform | None:
    with database.read() as connection:
        found = connection.execute(_PLATFORMS.where(lti_platforms.c.id == platform_id)).first()
    return Platform(*found) if found else None


def remove_platform(database: Database, platform_id: str) -> None:
    """Its users' tokens stop working. Its courses' assignments and grades stay with their owner."""
    courses = select(lti_courses.c.id).where(lti_courses.c.platform_id == platform_id)
    with database.write() as connection:
        if not connection.execute(delete(lti_platforms).where(lti_platforms.c.id == platform_id)).rowcount:
            raise no_such("platform")
        connection.execute(delete(lti_teacher_tokens).where(lti_teacher_tokens.c.course_id.in_(courses)))
        theirs = learner_tokens.c.learner.startswith(learner_prefix(platform_id))
        connection.execute(delete(learner_tokens).where(theirs))


def create_invitation(database: Database, owner: str) -> str:
    token, now = secrets.token_urlsafe(32), time.time()
    with database.write() as connection:
        connection.execute(delete(lti_invitations).where(lti_invitations.c.expires_at < now))
        values = {"digest": digest(token), "owner": owner, "expires_at": now + INVITATION_SECONDS}
        connection.execute(insert(lti_invitations), values)
    return token


@contextmanager
def spent_invitation(database: Database, token: str) -> Iterator[str]:
    """Gives its owner, to one caller only. A registration that fails gives the invitation back."""
    this = (lti_invitations.c.digest == digest(token), lti_invitations.c.expires_at > time.time())
    with database.write() as connection:
        found = connection.execute(delete(lti_invitations).where(*this).returning(lti_invitations)).first()
    if found is None:
        detail = "This registration address has been used or has expired. `intona lti invite` prints another."
        raise Problem(403, "invalid_invitation", detail)
    try:
        yield found.owner
    except Exception:
        with database.write() as connection:
            connection.execute(insert(lti_invitations).values(tuple(found)))
        raise


def spend_nonce(database: Database, nonce: str, expires_at: float) -> bool:
    """True for the first caller only, in whichever process."""
    spend = database.upsert(lti_nonces).on_conflict_do_nothing().returning(lti_nonces.c.nonce)
    with database.write() as connection:
        connection.execute(delete(lti_nonces).where(lti_nonces.c.expires_at < time.time()))
        return connection.scalar(spend, {"nonce": nonce, "expires_at": expires_at}) is not None
