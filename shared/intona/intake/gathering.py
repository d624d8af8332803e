"""Brings a sheet, loose files, an archive or folder, and a reference set together into one plan."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from intona.errors import ErrorCode, InputError
from intona.intake.files import NamedFile, Source, with_companions
from intona.intake.layout import sort_entries, sort_reference_entries
from intona.intake.matching import LabelIndex
from intona.intake.names import split_path
from intona.intake.nested import Unpacker
from intona.intake.planning import Plan, PlannedRow, plan_batch
from intona.intake.references import (
    Reference,
    find_label,
    loose_references,
    plan_reference_set,
    unmatched_rows,
)
from intona.intake.refusals import missing_field, over_limit
from intona.intake.sorting import Given, Roles, SheetFinder, Sorted, sort_files
from intona.intake.students import find_students, without_audio
from intona.intake.unused import Reason, Unused, unsupported, unused
from intona.learners import with_learners
from intona.limits import Limits
from intona.results import RowError

__all__ = [
    "Given",
    "Models",
    "Options",
    "Work",
    "gather_attempt",
    "gather_batch",
    "gather_set",
    "require_audio",
    "sort_folder",
]

_NOT_HANDED_IN = (Reason.REPLACED, Reason.OTHER_MODELS, Reason.OLD_OUTPUT, Reason.LEFT_OUT)
_NO_RECORDING = "Add at least one recording."


@dataclass(frozen=True, kw_only=True)
class Options:
    encoding: str | None = None  # of a CSV; guessed if None
    pitch_range: str | None = None  # for the students, unless the sheet gives a row its own
    reference_pitch_range: str | None = None
    student_pattern: str | None = None  # such as {student}_*
    roles: Roles = field(default_factory=Roles)


@dataclass(frozen=True)
class Models:
    """Labelled model recordings. `sources` runs beside `references`, or is empty for a stored set."""

    references: Sequence[Reference]
    sources: Sequence[Source] = ()
    encoding: str | None = None
    unused: Sequence[Unused] = ()
    sheet_name: str | None = None


@dataclass(frozen=True)
class Work:
    """Rows, matched by name with their recordings and models. No audio has been opened."""

    plan: Plan
    models: Models
    recordings: Sequence[Source]
    encoding: str | None = None  # as given or guessed, if anything had to be decoded
    sheet_name: str | None = None

    def takes_for(self, row: PlannedRow) -> list[int] | None:
        """Positions among the models. None where the sentence is still to be recognised."""
        return None if row.label is None else self._positions[row.label]

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, reference in enumerate(self.models.references):
            positions[reference.label].append(position)
        return positions


def gather_batch(given: Given, reference_set: Models | None, options: Options, limits: Limits) -> Work:
    """Raises InputError where the batch as a whole cannot be planned."""
    if reference_set and given.references:
        raise missing_field("reference_set", "Send either a reference set or references.")
    labels = [each.label for each in loose_references([file.name for file in given.references])]
    sort = partial(
        sort_entries, has_sheet=given.sheet is not None, has_set=bool(reference_set), loose_labels=labels
    )
    finder = SheetFinder(options.encoding, limits, needs_audio_file=True)
    files = sort_files(given, sort, finder, Unpacker(options.encoding, limits), options.roles)
    files = _without_replaced_models(files, given.references)
    if files.sheet is None and not reference_set:
        advice = "Add a sheet, or choose a reference set to recognise the sentences by."
        raise finder.refusal or missing_field("sheet", advice)
    if files.sheet is None and not files.recordings:
        raise _nothing_usable("recordings", files.unused)
    models = reference_set or _loose_models(files.references, options)
    plan = plan_batch(
        files.sheet,
        models.references,
        [source.audio.name for source in files.recordings],
        limits=limits,
        guessed_encoding=None if options.encoding else files.encoding,
        student_pattern=options.student_pattern,
    )
    unlisted = [*(() if reference_set else plan.unused_references), *plan.unused_recordings]
    absent = without_audio(
        [split_path(source.audio.name) for source in files.recordings],
        [split_path(each.name) for each in files.unused if each.reason not in _NOT_HANDED_IN],
        labels=[reference.label for reference in models.references],
        pattern=options.student_pattern,
    )
    left = (*files.unused, *(unused(name, Reason.NOT_IN_SHEET) for name in unlisted))
    plan = replace(plan, unused=left, without_audio=tuple(absent))
    return _completed(Work(plan, models, files.recordings, files.encoding, files.sheet_name), options)


def _without_replaced_models(files: Sorted, loose: Sequence[NamedFile]) -> Sorted:
    """A model that was sent separately takes the place of the archive's for the same sentence."""
    sent = set(map(id, loose))
    labelled = loose_references([source.audio.name for source in files.references])
    pairs = [(source, each.label) for source, each in zip(files.references, labelled, strict=True)]
    newer = LabelIndex(label for source, label in pairs if id(source.audio) in sent)
    old = {
        id(source): source for source, label in pairs if id(source.audio) not in sent and newer.find(label)
    }
    return replace(
        files,
        references=[source for source in files.references if id(source) not in old],
        unused=files.unused + [unused(f.name, Reason.REPLACED) for each in old.values() for f in each.files],
    )


def _nothing_usable(field: str, left: Sequence[Unused]) -> InputError:
    causes = [each.message for each in left if each.reason == Reason.UNSUPPORTED]
    return missing_field(field, " ".join([*causes[:1], _NO_RECORDING]))


def require_audio(work: Work) -> Work:
    """A preview can do without models or recordings. A batch cannot."""
    if not work.models.references:
        advice = "Add the model recordings, or choose a reference set."
        raise missing_field("references", advice)
    if not work.recordings:
        raise _nothing_usable("recordings", work.plan.unused)
    return work


def gather_attempt(
    student: Source,
    model: Source | Models,
    options: Options,
    *,
    sent_no: str | None = None,
    sentence: str | None = None,
    learner: str | None = None,
) -> Work:
    """One row: against one model, or against a set's sentence, which is recognised unless it is given."""
    if isinstance(model, Source):
        (reference,) = _loose_models([model], options).references
        label: str | None = sent_no or reference.label
        models = Models([replace(reference, label=sent_no or reference.label, sentence=sentence)], [model])
    else:
        models = model
        label = sent_no and find_label(sent_no, [each.label for each in models.references])
        sentence = sentence or next(
            (each.sentence for each in models.references if each.label == label), None
        )
    name, labels = student.audio.name, [each.label for each in models.references]
    row = PlannedRow(
        sent_no=label,
        sentence=sentence,
        audio_file=name,
        student=None if learner else find_students([split_path(name)[-1:]], labels=labels)[0].name,
        learner=learner,
        recording=0,
        label=label,
    )
    return _completed(Work(Plan((row,), None, (), ()), models, [student]), options)


def gather_set(given: Given, options: Options, limits: Limits) -> Models:
    sort = partial(sort_reference_entries, has_sheet=given.sheet is not None)
    finder = SheetFinder(options.encoding, limits, needs_audio_file=False)
    files = sort_files(given, sort, finder, Unpacker(options.encoding, limits), options.roles)
    sources, left = [], list(files.unused)
    for source in files.references:
        if advice := unsupported(source.audio):
            left.append(Unused(source.audio.name, Reason.UNSUPPORTED, advice))
        else:
            sources.append(source)
    names = [source.audio.name for source in sources]
    if not names:
        raise _nothing_usable("references", left)
    if len(names) > limits.max_batch_rows:
        raise over_limit("The set has", "max_batch_rows", limits, unit="recordings", field="references")
    references = plan_reference_set(names, files.sheet, from_archive=bool(given.unsorted))
    if files.sheet and files.sheet_name:
        left += unmatched_rows(files.sheet, files.sheet_name, references)
    return Models(_with_range(references, options), sources, files.encoding, left, files.sheet_name)


def sort_folder(files: Sequence[NamedFile], *, has_set: bool) -> Given:
    """A batch's folder, sorted by the rules for a ZIP, for a client that sends it without zipping it."""
    finder = SheetFinder(None, Limits(), needs_audio_file=True)
    layout = sort_entries(
        [file.name for file in files],
        lambda index: finder.is_sheet(files[index]),
        has_sheet=False,
        has_set=has_set,
    )

    def with_their_files(indices: Sequence[int]) -> list[NamedFile]:
        sources = with_companions([files[index] for index in indices], files)
        return list(dict.fromkeys(file for source in sources for file in source.files))

    sheet = None if layout.sheet is None else files[layout.sheet]
    references, recordings = with_their_files(layout.references), with_their_files(layout.recordings)
    used = {sheet, *references, *recordings}
    return Given(sheet, references, recordings, others=[file for file in files if file not in used])


def _loose_models(sources: Sequence[Source], options: Options) -> Models:
    return Models(_with_range(loose_references([each.audio.name for each in sources]), options), sources)


def _with_range(references: Sequence[Reference], options: Options) -> list[Reference]:
    return [replace(r, pitch_range=r.pitch_range or options.reference_pitch_range) for r in references]


def _completed(work: Work, options: Options) -> Work:
    """Add to each row what the options and its files say of it."""

    def completed(row: PlannedRow) -> PlannedRow:
        takes = work.takes_for(row) or []
        source = None if row.recording is None else work.recordings[row.recording]
        tier = source.pitch_tier if source else None
        if source and not row.error and (advice := unsupported(source.audio)):
            row = replace(row, error=RowError(ErrorCode.UNREADABLE_AUDIO, advice))
        return replace(
            row,
            reference_file=work.models.references[takes[0]].name if len(takes) == 1 else None,
            pitch_range=row.pitch_range or options.pitch_range,
            pitch_tier_file=tier.name if tier else None,
        )

    plan = work.plan
    absent = [PlannedRow(student=each.student, lms_id=each.lms_id) for each in plan.without_audio]
    everyone = with_learners([*map(completed, plan.rows), *absent], plan.lms)
    rows, absent = everyone[: len(plan.rows)], everyone[len(plan.rows) :]
    heard = {row.learner for row in rows}
    silent = tuple(
        replace(each, learner=entry.learner)
        for each, entry in zip(plan.without_audio, absent, strict=True)
        if entry.learner not in heard
    )
    return replace(work, plan=replace(plan, rows=tuple(rows), without_audio=silent))
