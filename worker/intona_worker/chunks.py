"""Works through a chunk of rows. Whatever is wrong with one row ends that row alone."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace

from cachetools import LRUCache

from intona.alignment.features import Features
from intona.alignment.recognition import Recognition, Template, recognize
from intona.alignment.warping import Warp
from intona.analysis import Analysis, Comparison, compare, require_melody, require_speech
from intona.detail import Detail
from intona.errors import AudioError, ErrorCode
from intona.results import ALGORITHM_VERSIONS, Profile
from intona.stored import to_bytes
from intona_shared.documents import RowDocument
from intona_shared.records import (
    Extent,
    JobKind,
    KeptAnalysis,
    Row,
    RowOutcome,
    Status,
    Take,
    Task,
    amended,
    failed,
)
from intona_shared.store.database import OUTAGES
from intona_shared.store.rows import read_rows, read_takes
from intona_worker.context import TaskContext
from intona_worker.library import Library

log = logging.getLogger(__name__)


class _RowFailed(Exception):
    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.code, self.message = code, message


@dataclass(frozen=True)
class _LoadedSet:
    takes: list[Take]
    templates: list[Template]


# A set never changes, so a worker keeps the last few ready for recognition.
_loaded_sets: LRUCache[str, _LoadedSet] = LRUCache(maxsize=4)


def run_chunk(bench: TaskContext, task: Task) -> tuple[list[RowOutcome], list[KeptAnalysis]]:
    rows = read_rows(bench.backend.database, task.job_id, task.start, task.stop)
    waiting = [row for row in rows if row.document["status"] == Status.QUEUED]
    chunk = _Chunk(bench, waiting)
    return [chunk.outcome(row) for row in waiting], chunk.library.new


@contextmanager
def _blaming(role: str, name: str | None) -> Iterator[None]:
    try:
        yield
    except AudioError as fault:
        raise _RowFailed(fault.code, f"The {role} “{name}” {fault.reason}") from None


def _audio(row: Row) -> Extent:
    assert row.audio is not None, "a row without audio fails when its job is made"
    return row.audio


class _Chunk:
    def __init__(self, bench: TaskContext, rows: Sequence[Row]) -> None:
        self.bench, self.job, self.profile = bench, bench.job, Profile(bench.job.profile)
        self.library = Library(bench)
        positions = {position for row in rows for position in row.takes or ()}
        takes = read_takes(bench.backend.database, self.job.takes_holder, positions) if positions else []
        self.takes = {take.position: take for take in takes}
        # A set keeps analyses of its own, since another job's would expire with that job.
        if self.job.kind != JobKind.REFERENCE_SET:
            self.library.fetch(self.profile, [*map(_audio, rows), *(take.audio for take in takes)])
        if self.profile != Profile.SPEECH:  # recognition uses `speech` under any profile
            self.library.fetch(Profile.SPEECH, [_audio(row) for row in rows if row.takes is None])

    def outcome(self, row: Row) -> RowOutcome:
        # The worker's own version: an upgrade may have come between accepting and running.
        row = replace(row, document=amended(row.document, algorithm_version=ALGORITHM_VERSIONS[self.profile]))
        try:
            if self.job.kind == JobKind.REFERENCE_SET:
                self._speech("reference", row.document["audio_file"], self.job.id, _audio(row))
            elif row.takes is not None:
                return self._compared(row, [self.takes[position] for position in row.takes])
            else:
                recognition, takes = self._recognized(row)
                row = replace(row, document=_with_recognition(row.document, recognition, takes[0]))
                if self.job.kind != JobKind.RECOGNITION:
                    _require_match(row.document, recognition)
                    self.library.fetch(self.profile, [take.audio for take in takes])
                    return self._compared(row, takes)
            return RowOutcome(row.position, amended(row.document, status=Status.SUCCEEDED))
        except _RowFailed as failure:
            return RowOutcome(row.position, failed(row.document, failure.code, failure.message))
        except OUTAGES:
            # Missing audio is an outage too: a volume that is not mounted must not fail rows for good.
            raise
        except Exception:
            log.exception("A row's analysis raised", extra={"fields": {"position": row.position}})
            message = (
                f"The analysis of “{row.document['audio_file']}” failed. The workers' log has the cause."
            )
            return RowOutcome(row.position, failed(row.document, ErrorCode.ANALYSIS_FAILED, message))

    def _melody(self, role: str, name: str | None, holder: str, extent: Extent) -> Analysis:
        with _blaming(role, name):
            analysis = self.library.analysis(self.profile, holder, extent)
            require_melody(analysis)
        return analysis

    def _speech(self, role: str, name: str | None, holder: str, extent: Extent) -> Features:
        with _blaming(role, name):
            return require_speech(self.library.analysis(Profile.SPEECH, holder, extent))

    def _compared(self, row: Row, takes: Sequence[Take]) -> RowOutcome:
        usable, failures = [], []
        for take in takes:
            try:
                usable.append((take, self._melody("reference", take.name, self.job.takes_holder, take.audio)))
            except _RowFailed as failure:
                failures.append(failure)
        if not usable:
            raise failures[0]
        student = self._melody("student's recording", row.document["audio_file"], self.job.id, _audio(row))
        with self.bench.stage("compare"):
            compared = [(compare(reference, student), take, reference) for take, reference in usable]
        comparison, take, reference = max(compared, key=lambda each: each[0].closeness)
        overlay = comparison.assessment.overlay if comparison.assessment else None
        detail = to_bytes(Detail(reference.contour, student.contour, overlay))
        return RowOutcome(
            row.position, _with_comparison(row.document, comparison, take), take.position, detail
        )

    def _recognized(self, row: Row) -> tuple[Recognition, list[Take]]:
        loaded = self._loaded_set()
        features = self._speech("student's recording", row.document["audio_file"], self.job.id, _audio(row))
        with self.bench.stage("recognize"):
            recognition = recognize(features, loaded.templates)
        return recognition, [take for take in loaded.takes if take.label == recognition.label]

    def _loaded_set(self) -> _LoadedSet:
        holder = self.job.takes_holder
        if holder not in _loaded_sets:
            takes = read_takes(self.bench.backend.database, holder)
            self.library.fetch(Profile.SPEECH, [take.audio for take in takes])
            templates = [Template(t.label, self._speech("reference", t.name, holder, t.audio)) for t in takes]
            _loaded_sets[holder] = _LoadedSet(takes, templates)
        return _loaded_sets[holder]


def _with_recognition(document: RowDocument, recognition: Recognition, take: Take) -> RowDocument:
    found = (
        {"sent_no": take.label, "sentence": document["sentence"] or take.sentence}
        if recognition.matched
        else {}
    )
    candidates = [{"label": each.label, "distance": float(each.distance)} for each in recognition.candidates]
    return amended(
        document, label=recognition.label, matched=bool(recognition.matched), candidates=candidates, **found
    )


def _require_match(document: RowDocument, recognition: Recognition) -> None:
    if not recognition.matched:
        message = (
            f"The student's recording “{document['audio_file']}” is none of the reference set's sentences; "
            f"the nearest is “{recognition.label}”. Check that it holds one whole sentence of the set."
        )
        raise _RowFailed(ErrorCode.UNRECOGNIZED, message)


def _distance(warp: Warp) -> dict[str, float]:
    return {"distance": warp.distance, "normalized": warp.normalized}


def _with_comparison(document: RowDocument, comparison: Comparison, take: Take) -> RowDocument:
    document = amended(
        document,
        status=Status.SUCCEEDED,
        reference_file=take.name,
        dtw=_distance(comparison.dtw),
        ddtw=_distance(comparison.ddtw),
    )
    if assessment := comparison.assessment:
        return amended(
            document,
            sentence_match=assessment.sentence_match,
            score=assessment.score,
            measures=asdict(assessment.measures),
            feedback=[vars(item) for item in assessment.feedback],
        )
    return document
