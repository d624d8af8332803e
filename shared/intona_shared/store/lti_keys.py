"""The keys with which we sign what we send to platforms. All processes read them from here."""

import time

from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from sqlalchemy import delete, func, insert, select, update

from intona_shared.store.database import Database
from intona_shared.store.lti_tables import lti_keys

KEY_BITS = 2048
PUBLIC_EXPONENT = 65537
RETIRED_KEY_SECONDS = 3600  # far longer than any message that it signed is valid


def _new_key() -> str:
    key = rsa.generate_private_key(PUBLIC_EXPONENT, KEY_BITS)
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()


def signing_keys(database: Database) -> list[str]:
    """As PEM: the one that signs, which is made on first use, and then those that were just retired."""
    recent = lti_keys.c.retired_at.is_(None) | (lti_keys.c.retired_at > time.time() - RETIRED_KEY_SECONDS)
    query = select(lti_keys.c.private_key).where(recent).order_by(lti_keys.c.number.desc())
    with database.read() as connection:
        if found := list(connection.scalars(query)):
            return found
    first = {"number": 1, "private_key": _new_key()}
    with database.write() as connection:
        # Races with the other processes: the first key to arrive is everyone's.
        connection.execute(database.upsert(lti_keys).on_conflict_do_nothing(), first)
        return list(connection.scalars(query))


def rotate_key(database: Database) -> None:
    key, now = _new_key(), time.time()
    with database.write() as connection:
        last = connection.scalar(select(func.max(lti_keys.c.number))) or 0
        connection.execute(delete(lti_keys).where(lti_keys.c.retired_at < now - RETIRED_KEY_SECONDS))
        connection.execute(update(lti_keys).where(lti_keys.c.retired_at.is_(None)).values(retired_at=now))
        connection.execute(insert(lti_keys), {"number": last + 1, "private_key": key})
