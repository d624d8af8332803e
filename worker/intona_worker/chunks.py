"""Hands a chunk of rows to the library. Whatever is wrong with one row ends that row alone."""

import functools
from collections.abc import Collection, Set
from contextlib import suppress

from cachetools import LRUCache

from intona.analysis import Analysis
from intona.recordings import AnalysisCache, size_of
from intona.results import ALGORITHM_VERSIONS, Profile, RowStatus
from intona.steps import Steps, together
from intona.stored import analysis_bytes, detail_bytes, load_analysis
from intona.words.records import Placement, load_placement, placement_bytes
from intona.workflow import Outcome, References, after_exception, check_take, evaluating
from intona_shared.records import JobKind, RowOutcome, StoredAnalysis, StoredRow, Task
from intona_shared.store.analyses import find_analyses
from intona_shared.store.database import OUTAGES
from intona_shared.store.reference_sets import find_set
from intona_shared.store.rows import read_rows
from intona_worker.context import TaskContext
from intona_worker.recordings import read_takes, student_recording

# A worker keeps the last few sets ready for recognition, by id and revision.
_whole_sets: LRUCache[tuple[str, int], References] = LRUCache(maxsize=4)
# And the models that it used last, by the job or set that they belong to. Only work on that job or set
# finds them here, so none serves another owner, or is used once it has been deleted.
KEPT_MODELS_BYTES = 64 << 20
KEPT_PLACEMENTS = 1024
_models: LRUCache[tuple[str, Profile, str], Analysis] = LRUCache(KEPT_MODELS_BYTES, size_of)
_words: LRUCache[tuple[str, str], Placement] = LRUCache(KEPT_PLACEMENTS)


def running_chunk(context: TaskContext, task: Task) -> Steps[tuple[list[RowOutcome], list[StoredAnalysis]]]:
    """The outcomes of the rows that are waiting, and the new analyses, to be committed together."""
    backend, job = context.backend, context.job
    stored = read_rows(backend.database, job.id, task.start, task.stop)
    rows = [row for row in stored if row.result.status == RowStatus.QUEUED]
    positions = {position for row in rows for position in row.takes or ()}
    takes = {take.position: take for take in read_takes(backend, job, positions)} if positions else {}
    is_check = job.kind == JobKind.REFERENCE_CHECK
    students = {} if is_check else {row.position: student_recording(backend, job, row) for row in rows}
    model_keys = {take.recording.key for take in takes.values()}
    cache, new = _cache(context, {each.key for each in students.values()} - model_keys)
    whole_set = functools.cache(functools.partial(_whole_set, context))

    def ending(row: StoredRow) -> Steps[Outcome]:
        try:
            if is_check:
                own = [takes[at] for at in row.takes or ()]
                return check_take(row.result, own[0], own[-1], cache)
            references = References([takes[at] for at in row.takes]) if row.takes else whole_set()
            only_recognize = job.kind == JobKind.RECOGNITION
            student = students[row.position]
            return (
                yield from evaluating(row.result, student, references, cache, only_recognize=only_recognize)
            )
        except OUTAGES:
            # Missing audio is an outage too: a volume that is not mounted must not fail rows for good.
            raise
        except Exception:
            return after_exception(row.result)

    yield
    outcomes = yield from together([ending(row) for row in rows])
    return [_for_the_store(row.position, outcome) for row, outcome in zip(rows, outcomes, strict=True)], new


def _for_the_store(position: int, outcome: Outcome) -> RowOutcome:
    detail = detail_bytes(outcome.detail) if outcome.detail else None
    return RowOutcome(position, outcome.row, outcome.closest_take, detail, outcome.fingerprint)


def _whole_set(context: TaskContext) -> References:
    found = find_set(context.backend.database, context.job.references_id)
    assert found is not None, "a set stays while a job uses it"
    if (key := (found.id, found.revision)) not in _whole_sets:
        _whole_sets[key] = References(read_takes(context.backend, context.job))
    return _whole_sets[key]


def _cache(context: TaskContext, student_keys: Set[str]) -> tuple[AnalysisCache, list[StoredAnalysis]]:
    """A cache in front of the owner's stored models, and the list that it adds new ones to.

    A student's recording seldom comes again, so its analysis is not stored.
    """
    job, database, source_id = context.job, context.backend.database, context.job.references_id
    new: list[StoredAnalysis] = []

    def keep(profile: Profile, key: str, analysis: Analysis) -> None:
        with suppress(ValueError):  # it is larger than the whole cache
            _models[source_id, profile, key] = analysis

    def load(profile: Profile, keys: Collection[str]) -> dict[str, Analysis]:
        if job.kind == JobKind.REFERENCE_CHECK:  # a set needs its own, since a job's expire with that job
            return {}
        found = {key: kept for key in keys if (kept := _models.get((source_id, profile, key)))}
        if others := set(keys) - found.keys() - student_keys:
            for key, data in find_analyses(database, job.owner, ALGORITHM_VERSIONS[profile], others).items():
                found[key] = load_analysis(data)
                keep(profile, key, found[key])
        context.require_short(max((each.contour.duration for each in found.values()), default=0))
        return found

    def save(profile: Profile, key: str, analysis: Analysis) -> None:
        if key not in student_keys:
            keep(profile, key, analysis)
            new.append(StoredAnalysis(source_id, key, ALGORITHM_VERSIONS[profile], analysis_bytes(analysis)))

    version = ALGORITHM_VERSIONS[Profile.SPEECH]

    def load_words(key: str) -> Placement | None:
        if (source_id, key) not in _words and (found := find_analyses(database, job.owner, version, [key])):
            _words[source_id, key] = load_placement(found[key])
        return _words.get((source_id, key))

    def save_words(key: str, placement: Placement) -> None:
        _words[source_id, key] = placement
        new.append(StoredAnalysis(source_id, key, version, placement_bytes(placement)))

    cache = AnalysisCache(
        load=load, save=save, load_words=load_words, save_words=save_words, stage=context.stage
    )
    return cache, new
