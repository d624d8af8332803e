"""An owner's list of jobs, filtered and searched."""

import time
import unicodedata
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

import msgspec
from sqlalchemy import Select, select

from intona_shared.records import HIDDEN_KINDS, SINGLE_ROW_KINDS, Job
from intona_shared.store.database import Database
from intona_shared.store.jobs import VISIBLE, tag_digest
from intona_shared.store.tables import jobs, rows, tags

SEARCHED_AT_ONCE = 1000

# Latin, Greek and Cyrillic accents. Other scripts' marks, such as Japanese voicing, make another letter.
_ACCENTS = dict.fromkeys(range(0x300, 0x370))
_PLAIN_LETTERS = _ACCENTS | str.maketrans("đıłø", "dilo")  # these four have no decomposition


class _Names(msgspec.Struct):
    audio_file: str | None = None
    learner: str | None = None


_NAMES = msgspec.json.Decoder(_Names)


def list_jobs(
    database: Database,
    owner: str,
    *,
    limit: int,
    before: str | None = None,
    status: str | None = None,
    kind: str | None = None,
    with_tags: Collection[str] = (),
    search: str | None = None,
) -> list[Job]:
    """Those that pass every filter, newest first."""
    query = VISIBLE.where(jobs.c.owner == owner, jobs.c.kind.not_in(HIDDEN_KINDS)).order_by(jobs.c.id.desc())
    if before is not None:
        query = query.where(jobs.c.id < before)
    if status is not None:
        query = query.where(jobs.c.status == status)
    if kind is not None:
        query = query.where(jobs.c.kind == kind)
    for tag in with_tags:
        query = query.where(jobs.c.id.in_(select(tags.c.job_id).where(tags.c.digest == tag_digest(tag))))
    if search is not None:
        query = query.where(jobs.c.id.in_(list(islice(_matching(database, query, _plain(search)), limit))))
    with database.read() as connection:
        return [Job(*each) for each in connection.execute(query.limit(limit), {"now": time.time()})]


def _plain(text: str) -> str:
    bare = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN_LETTERS)
    return unicodedata.normalize("NFC", bare)


def _matching(database: Database, query: Select[*tuple[Any, ...]], wanted: str) -> Iterator[str]:
    """Compared here, since SQLite folds only ASCII and PostgreSQL needs an extension for accents."""
    its_one_row = (rows.c.job_id == jobs.c.id) & (rows.c.position == 0) & jobs.c.kind.in_(SINGLE_ROW_KINDS)
    texts = query.with_only_columns(jobs.c.id, jobs.c.name, rows.c.document).outerjoin(rows, its_one_row)
    remaining = texts
    while True:
        with database.read() as connection:
            some = connection.execute(remaining.limit(SEARCHED_AT_ONCE), {"now": time.time()}).all()
        for job_id, name, document in some:
            row = _NAMES.decode(document or "{}")
            if any(wanted in _plain(text) for text in (name, row.audio_file, row.learner) if text):
                yield job_id
        if len(some) < SEARCHED_AT_ONCE:
            return
        remaining = texts.where(jobs.c.id < some[-1].id)
