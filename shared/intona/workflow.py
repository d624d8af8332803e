"""From a row and its recordings to its result. The library's calls and the worker both come through here."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

from intona.alignment.excerpts import match_excerpts
from intona.alignment.features import Features
from intona.alignment.recognition import Recognition, Template, recognize
from intona.alignment.warping import Warp
from intona.analysis import Analysis, compare, require_melody, require_speech
from intona.detail import Detail
from intona.errors import ErrorCode, InputError
from intona.explaining import explained
from intona.recognizing import labelled, refusal, several_sentences
from intona.recordings import AnalysisCache, Recording, blaming, listener
from intona.results import ALGORITHM_VERSIONS, Distance, Profile, Row, RowStatus, failed
from intona.screening.duplicates import fingerprint
from intona.screening.flagging import feedback_of, flags_of
from intona.screening.isolation import Reading, features_of, isolate
from intona.steps import Steps, finished
from intona.wording.messages import RECORDING_ERRORS
from intona.wording.translation import ENGLISH, say

STUDENT, REFERENCE = "student's recording", "reference"
_LABELS_RETRIED = 3

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Take:
    """One model recording. A sentence may have several."""

    position: int  # among the models of its batch or set
    label: str
    sentence: str | None
    recording: Recording


@dataclass(frozen=True)
class References:
    """The takes that a row is compared with or, if it has no `sent_no`, recognised among."""

    takes: Sequence[Take]
    _templates: list[Template] = field(default_factory=list, repr=False)

    def templates(self, cache: AnalysisCache) -> list[Template]:
        """Made once, so keep this object to recognise many rows."""
        if not self._templates:
            cache.prefetch(Profile.SPEECH, [take.recording for take in self.takes])
            self._templates[:] = [
                Template(t.label, _speech(REFERENCE, t.recording, cache)) for t in self.takes
            ]
        return self._templates

    @cached_property
    def texts(self) -> dict[str, str | None]:
        """By label."""
        return {take.label: take.sentence for take in reversed(self.takes)}


@dataclass(frozen=True)
class Outcome:
    row: Row
    detail: Detail | None = None  # all three None unless the row was compared
    closest_take: int | None = None
    fingerprint: bytes | None = None  # for `intona.screening.duplicates`


def evaluating(
    row: Row,
    student: Recording,
    references: References,
    cache: AnalysisCache,
    *,
    only_recognize: bool = False,
) -> Steps[Outcome]:
    """End a waiting row. A bad file fails the row, and raises nothing."""
    # An upgrade may have come between accepting the row and running it.
    row = replace(row, algorithm_version=ALGORITHM_VERSIONS[row.profile])
    takes = references.takes
    try:
        yield from cache.analysing(Profile.SPEECH if row.sent_no is None else row.profile, student)
        yield
        if row.sent_no is None:
            row, several = _recognized(row, student, references, cache)
            if only_recognize:
                return Outcome(replace(row, status=RowStatus.SUCCEEDED))
            if not row.matched:
                raise refusal(row, several)
            takes = [take for take in takes if take.label == row.label]
            yield
        return (yield from _comparing(row, student, takes, cache))
    except InputError as error:
        return Outcome(failed(row, ErrorCode(error.code), error.message))


def evaluate(row: Row, student: Recording, references: References, cache: AnalysisCache) -> Outcome:
    return finished(evaluating(row, student, references, cache))


def check_take(row: Row, take: Take, first: Take, cache: AnalysisCache) -> Outcome:
    """End the row by whether the take can serve in a reference set, beside the `first` of its label."""
    try:
        _require_same_words(take, first, cache)
    except InputError as error:
        return Outcome(failed(row, ErrorCode(error.code), error.message))
    return Outcome(replace(row, status=RowStatus.SUCCEEDED))


def _require_same_words(take: Take, first: Take, cache: AnalysisCache) -> None:
    ours = _speech(REFERENCE, take.recording, cache)
    try:
        theirs = _speech(REFERENCE, first.recording, cache)
    except InputError:
        return  # its own row says so
    if ours is theirs or any(
        match_excerpts(*pair).is_same_sentence for pair in ((theirs, ours), (ours, theirs))
    ):
        return
    message = (
        f"“{take.recording.name}” and “{first.recording.name}” are takes of the label “{take.label}”, "
        "but do not say the same words. Give each sentence a label of its own."
    )
    raise InputError(ErrorCode.AMBIGUOUS_FILE, message)


@contextmanager
def _told_to_the_learner(row: Row) -> Iterator[None]:
    """What is wrong with their own recording, in their own language."""
    try:
        yield
    except InputError as error:
        message = RECORDING_ERRORS.get(ErrorCode(error.code))
        if message is None or row.feedback_language == ENGLISH:
            raise
        raise InputError(error.code, say(message, row.feedback_language, file=row.audio_file)) from None


def after_exception(row: Row) -> Outcome:
    """Call while handling an exception that is our own fault, so that it ends one row and not a batch."""
    log.exception("A row's analysis raised", extra={"fields": {"row": row.row}})
    message = f"The analysis of “{row.audio_file}” failed. The log has the cause."
    return Outcome(failed(row, ErrorCode.ANALYSIS_FAILED, message))


def _melody(role: str, recording: Recording, profile: Profile, cache: AnalysisCache) -> Analysis:
    with blaming(role, recording):
        analysis = cache.analysis(profile, recording)
        require_melody(analysis)
    return analysis


def _speech(role: str, recording: Recording, cache: AnalysisCache) -> Features:
    with blaming(role, recording):
        return require_speech(cache.analysis(Profile.SPEECH, recording))


def _recognized(
    row: Row, student: Recording, references: References, cache: AnalysisCache
) -> tuple[Row, list[str]]:
    """Also its sentences' labels, if it holds several. Recognition always listens as `speech` does."""
    templates = references.templates(cache)
    with _told_to_the_learner(row):
        features = _speech(STUDENT, student, cache)
    with cache.stage("recognize"):
        found = recognize(features, templates)
        several = several_sentences(found, features, templates, references.texts)
    if several:
        return replace(row, label=found.label, matched=False, candidates=found.candidates), several
    if not found.matched:
        found = _recognized_among_strays(found, student, references, cache)
    return labelled(row, found, features, templates, references.texts), []


def _recognized_among_strays(
    found: Recognition, student: Recording, references: References, cache: AnalysisCache
) -> Recognition:
    """Other sounds make every label far, but usually leave the right one among the nearest."""
    for candidate in found.candidates[:_LABELS_RETRIED]:
        takes = [take.recording for take in references.takes if take.label == candidate.label]
        reading = _reading(student, [cache.analysis(Profile.SPEECH, take) for take in takes], cache)
        if reading.left_out and reading.has_clear_words:
            again = recognize(features_of(reading.analysis), references.templates(cache))
            if again.matched and again.label == candidate.label:
                return again
    return found


def _comparing(row: Row, student: Recording, takes: Sequence[Take], cache: AnalysisCache) -> Steps[Outcome]:
    cache.prefetch(row.profile, [student, *(take.recording for take in takes)])
    usable, errors = [], []
    for take in takes:
        try:
            usable.append((take, _melody(REFERENCE, take.recording, row.profile, cache)))
        except InputError as error:
            errors.append(error)
    if not usable:
        raise errors[0]
    with _told_to_the_learner(row), blaming(STUDENT, student):
        whole = cache.analysis(row.profile, student)
        reading = _reading(student, [model for _, model in usable], cache) if whole.features else None
        attempt = reading.analysis if reading else whole
        require_melody(attempt)
    yield
    with cache.stage("compare"):
        compared = [
            (compare(model, attempt, reading.excerpts[at] if reading else None), take, model)
            for at, (take, model) in enumerate(usable)
        ]
    comparison, take, model = max(compared, key=lambda each: each[0].closeness)
    yield
    mark = fingerprint(attempt)

    reference, assessment = take.recording, comparison.assessment
    row = replace(
        row,
        status=RowStatus.SUCCEEDED,
        reference_file=reference.name,
        reference_pitch_range=reference.pitch_range,
        reference_pitch_tier_file=reference.pitch_tier.name if reference.pitch_tier else None,
        dtw=_distance(comparison.dtw),
        ddtw=_distance(comparison.ddtw),
    )
    if assessment and reading:
        flags = flags_of(reading, whole, is_scored=assessment.sentence_match)
        notes = feedback_of(reading, whole, flags) if assessment.sentence_match else ()
        yield
        placement = cache.placement(reference, row.sentence or take.sentence, row.language)
        excerpts = reading.excerpts[[each for each, _ in usable].index(take)]
        with cache.stage("explain"):
            row = explained(replace(row, flags=(*row.flags, *flags)), assessment, excerpts, placement, notes)
    overlay = assessment.overlay if assessment else None
    return Outcome(row, Detail(model.contour, attempt.contour, overlay), take.position, mark)


def _reading(student: Recording, models: Sequence[Analysis], cache: AnalysisCache) -> Reading:
    whole = cache.analysis(Profile.SPEECH, student)
    with cache.stage("screen"):
        return isolate(models, whole, listener(student))


def _distance(warp: Warp) -> Distance:
    return Distance(warp.distance, warp.normalized)
