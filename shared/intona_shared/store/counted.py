"""What is read of the attempts that an assignment's grades count."""

import threading
from collections.abc import Iterable, Iterator
from typing import Any

from cachetools import LRUCache, cached
from sqlalchemy import ColumnElement, Connection, Text, bindparam, cast, select

from intona.gradebook import LearnerGrade
from intona.hard_words import TALLIED_FIELDS, HardWord, hardest_words
from intona.results import Row
from intona_shared.records import Assignment
from intona_shared.store.database import Database
from intona_shared.store.gradebooks import read_grades
from intona_shared.store.narrowing import narrow_decoder, undecoded
from intona_shared.store.tables import attempts

_AT_ONCE = 1000
_TALLIED = narrow_decoder(Row, *TALLIED_FIELDS)
# The index finds the jobs. PostgreSQL is slow with a long list of (job, position) pairs.
_NAMED = (
    attempts.c.job_id.in_(bindparam("jobs", expanding=True)),
    (attempts.c.job_id + "-" + cast(attempts.c.position, Text)).in_(bindparam("ids", expanding=True)),
)


def _read(connection: Connection, column: ColumnElement[Any], attempt_ids: Iterable[str]) -> Iterator[Any]:
    ordered = sorted(attempt_ids)
    for start in range(0, len(ordered), _AT_ONCE):
        ids = ordered[start : start + _AT_ONCE]
        named = {"ids": ids, "jobs": list({each.partition("-")[0] for each in ids})}
        yield from connection.scalars(select(column).where(*_NAMED), named).all()


@cached(
    LRUCache(256), key=lambda _, assignment, __: (assignment.id, assignment.revision), lock=threading.Lock()
)
def class_hardest_words(
    database: Database, assignment: Assignment, grades: Iterable[LearnerGrade]
) -> list[HardWord]:
    """`grades` were read after `assignment`. Each page of a course asks again, so the answer is kept."""
    best = [
        each.attempt
        for grade in grades
        for each in grade.sentences
        if each.attempt and each.our_mark is not None
    ]
    with database.read() as connection:
        documents = _read(connection, undecoded(connection, attempts.c.document), best)
        return hardest_words(map(_TALLIED.decode, documents))


def handed_in_at(database: Database, assignment_id: str, learner: str) -> float | None:
    """When the last of the attempts that the learner's grade counts was made."""
    counted = [
        each.attempt
        for grade in read_grades(database, assignment_id, learner=learner)
        for each in grade.sentences
        if each.attempt and each.assigned and each.mark is not None
    ]
    with database.read() as connection:
        return max(_read(connection, attempts.c.created_at, counted), default=None)
