"""Gives each row the id of the learner whose grade it counts for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from intona.results import Entry, Lms

AnEntry = TypeVar("AnEntry", bound=Entry)


def with_learners(entries: Sequence[AnEntry], lms: Lms | None = None) -> list[AnEntry]:
    """An id that was given stays. Otherwise it is the name, as first spelled, in any letter case.

    Canvas's own id is used instead, since it lasts. Moodle's changes with each assignment, so it only
    tells namesakes apart.
    """
    lms_ids: dict[str, set[str]] = defaultdict(set)
    given: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        if entry.student and entry.lms_id:
            lms_ids[entry.student.casefold()].add(entry.lms_id)
        if entry.student and entry.learner:
            given[entry.student.casefold()].add(entry.learner)
    known: dict[tuple[str | None, str], str] = {}

    def learner_of(entry: Entry) -> str | None:
        name = entry.student or ""
        ids = lms_ids[name.casefold()]
        if learner := entry.learner or _only(given[name.casefold()]):  # a sheet may give it only once
            return learner
        if not (lms_id := entry.lms_id or _only(ids)):  # a row whose file is missing has a name but no id
            return known.setdefault((None, name.casefold()), name) or None
        usual = lms_id if lms == "canvas" or not name else name if len(ids) == 1 else f"{name} ({lms_id})"
        return known.setdefault((lms_id, ""), usual)

    return [replace(entry, learner=learner_of(entry)) for entry in entries]


def _only(values: set[str]) -> str | None:
    return next(iter(values)) if len(values) == 1 else None
