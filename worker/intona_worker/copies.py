"""Finds the recordings that a job's learners share with each other, or with others in its assignment."""

from collections import defaultdict
from dataclasses import replace

from intona.flags import Flag, FlagCode
from intona.results import Row
from intona_shared.records import RowKey
from intona_shared.store.fingerprints import read_fingerprints
from intona_worker.context import TaskContext


def find_copies(context: TaskContext) -> set[RowKey]:
    own, others = read_fingerprints(context.backend.database, context.job)
    learners = defaultdict(set)
    for each in (*own, *others):
        learners[each.fingerprint].add(each.learner)
    shared = {each.fingerprint for each in own if len(learners[each.fingerprint] - {None}) > 1}
    return {each.key for each in (*own, *others) if each.fingerprint in shared}


def flag_as_copy(row: Row) -> Row:
    flag = Flag(FlagCode.DUPLICATE, "Another student handed in the same recording.")
    return row if flag in row.flags else replace(row, flags=(*row.flags, flag))
