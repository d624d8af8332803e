"""Finds the recordings that a job's learners share with each other, or with others in its assignment."""

from intona.screening.duplicates import find_copies_of, find_duplicates
from intona_shared.records import RowKey
from intona_shared.store.fingerprints import read_fingerprints
from intona_worker.context import TaskContext


def find_copies(context: TaskContext) -> set[RowKey]:
    own, others = read_fingerprints(context.backend.database, context.job)
    with context.stage("copies"):
        if len(own) > 1:
            every = [*own, *others]
            found = find_duplicates([each.fingerprint for each in every], [each.learner for each in every])
            return {every[at].key for at in found}
        # One attempt needs no search among the earlier ones themselves.
        rivals = [
            each for new in own for each in others if new.learner and each.learner not in (None, new.learner)
        ]
        found = find_copies_of(own[0].fingerprint, [each.fingerprint for each in rivals]) if rivals else []
        return {own[0].key, *(rivals[at].key for at in found)} if found else set()
