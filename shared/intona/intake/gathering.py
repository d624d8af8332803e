"""Brings a sheet, loose files, an archive or folder, and a reference set together into one plan."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from intona.intake.files import NamedFile, Source, with_companions
from intona.intake.layout import Layout, may_be_audio, sort_entries, sort_reference_entries
from intona.intake.names import is_junk, split_path
from intona.intake.planning import Plan, PlannedRow, plan_batch
from intona.intake.references import Reference, find_label, loose_references, plan_reference_set
from intona.intake.refusals import missing_field, over_limit
from intona.intake.sheets import Sheet, read_sheet
from intona.intake.students import student_from_path
from intona.limits import Limits

_NO_RECORDING = "Send at least one recording, loose or in an `archive`."


@dataclass(frozen=True)
class Given:
    """The files of a batch or a reference set, as the user handed them over."""

    sheet: NamedFile | None = None
    references: Sequence[NamedFile] = ()
    recordings: Sequence[NamedFile] = ()
    unsorted: Sequence[NamedFile] = ()  # an archive's or a folder's, whose names must tell their roles
    names_encoding: str | None = None  # in which the archive's names were read


@dataclass(frozen=True, kw_only=True)
class Options:
    encoding: str | None = None  # of a CSV; guessed if None
    pitch_range: str | None = None  # for the students, unless the sheet gives a row its own
    reference_pitch_range: str | None = None


@dataclass(frozen=True)
class Models:
    """Labelled model recordings. `sources` runs beside `references`, or is empty for a stored set."""

    references: Sequence[Reference]
    sources: Sequence[Source] = ()
    encoding: str | None = None


@dataclass(frozen=True)
class Work:
    """Rows, matched by name with their recordings and models. No audio has been opened."""

    plan: Plan
    models: Models
    recordings: Sequence[Source]
    encoding: str | None = None  # as given or guessed, if anything had to be decoded

    def takes_for(self, row: PlannedRow) -> list[int] | None:
        """Positions among the models. None where the sentence is still to be recognised."""
        return None if row.label is None else self._positions[row.label]

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, reference in enumerate(self.models.references):
            positions[reference.label].append(position)
        return positions


@dataclass(frozen=True)
class _Sorted:
    sheet: Sheet | None
    references: list[Source]
    recordings: list[Source]
    encoding: str | None


def gather_batch(given: Given, reference_set: Models | None, options: Options, limits: Limits) -> Work:
    """Raises InputError where the batch as a whole cannot be planned."""
    if reference_set and given.references:
        raise missing_field("reference_set", "Send either a reference set or references.")
    has_references = bool(reference_set or given.references)
    sort = partial(sort_entries, has_sheet=given.sheet is not None, has_references=has_references)
    files = _sort(given, sort, options, limits, needs_audio_file=True)
    if files.sheet is None and not reference_set:
        raise missing_field("sheet", "Send a sheet, or a `reference_set` to recognise the sentences by.")
    if files.sheet is None and not files.recordings:
        raise missing_field("recordings", _NO_RECORDING)
    models = reference_set or _loose_models(files.references, options)
    plan = plan_batch(
        files.sheet,
        models.references,
        [source.audio.name for source in files.recordings],
        limits=limits,
        guessed_encoding=None if options.encoding else files.encoding,
    )
    return _completed(Work(plan, models, files.recordings, files.encoding), options)


def require_audio(work: Work) -> Work:
    """A preview can do without models or recordings. A batch cannot."""
    if not work.models.references:
        advice = "Send the model recordings, loose or in an `archive`, or a `reference_set`."
        raise missing_field("references", advice)
    if not work.recordings:
        raise missing_field("recordings", _NO_RECORDING)
    return work


def gather_attempt(
    student: Source,
    model: Source | Models,
    options: Options,
    *,
    sent_no: str | None = None,
    sentence: str | None = None,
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
    name = student.audio.name
    row = PlannedRow(
        sent_no=label,
        sentence=sentence,
        audio_file=name,
        student=student_from_path(split_path(name)[-1:]),
        recording=0,
        label=label,
    )
    return _completed(Work(Plan((row,), None, (), ()), models, [student]), options)


def gather_set(given: Given, options: Options, limits: Limits) -> Models:
    sort = partial(sort_reference_entries, has_sheet=given.sheet is not None)
    files = _sort(given, sort, options, limits, needs_audio_file=False)
    names = [source.audio.name for source in files.references]
    if not names:
        raise missing_field("references", _NO_RECORDING)
    if len(names) > limits.max_batch_rows:
        raise over_limit("The set has", "max_batch_rows", limits, unit="recordings", field="references")
    references = plan_reference_set(names, files.sheet, from_archive=bool(given.unsorted))
    return Models(_with_range(references, options), files.references, files.encoding)


def sort_folder(files: Sequence[NamedFile], *, has_set: bool) -> Given:
    """A batch's folder, sorted by the rules for a ZIP, for a client that sends it without zipping it."""
    layout = sort_entries([file.name for file in files], has_sheet=False, has_references=has_set)

    def with_their_files(indices: Sequence[int]) -> list[NamedFile]:
        sources = with_companions([files[index] for index in indices], files)
        return list(dict.fromkeys(file for source in sources for file in source.files))

    sheet = None if layout.sheet is None else files[layout.sheet]
    return Given(sheet, with_their_files(layout.references), with_their_files(layout.recordings))


def _loose_models(sources: Sequence[Source], options: Options) -> Models:
    return Models(_with_range(loose_references([each.audio.name for each in sources]), options), sources)


def _with_range(references: Sequence[Reference], options: Options) -> list[Reference]:
    return [replace(r, pitch_range=r.pitch_range or options.reference_pitch_range) for r in references]


def _sort(
    given: Given,
    sort: Callable[[list[str]], Layout],
    options: Options,
    limits: Limits,
    *,
    needs_audio_file: bool,
) -> _Sorted:
    unsorted = given.unsorted
    layout = sort([file.name for file in unsorted]) if unsorted else Layout(None, (), ())

    def sources(loose: Sequence[NamedFile], indices: Sequence[int]) -> list[Source]:
        wanted = [file for file in loose if not is_junk(split_path(file.name)[-1:])]
        audio = [file for file in wanted if may_be_audio(split_path(file.name))]
        return with_companions(audio, wanted) + with_companions([unsorted[i] for i in indices], unsorted)

    sheet = None
    if file := given.sheet if layout.sheet is None else unsorted[layout.sheet]:
        if file.size > limits.max_sheet_bytes:
            raise over_limit("The sheet has", "max_sheet_bytes", limits, unit="bytes", field="sheet")
        data = b"".join(file.chunks())
        sheet = read_sheet(data, encoding=options.encoding, limits=limits, needs_audio_file=needs_audio_file)
    encodings = dict.fromkeys(filter(None, [sheet.encoding if sheet else None, given.names_encoding]))
    return _Sorted(
        sheet,
        sources(given.references, layout.references),
        sources(given.recordings, layout.recordings),
        ", ".join(encodings) or None,
    )


def _completed(work: Work, options: Options) -> Work:
    """Add to each row what the options and its files say of it."""

    def completed(row: PlannedRow) -> PlannedRow:
        takes = work.takes_for(row) or []
        tier = None if row.recording is None else work.recordings[row.recording].pitch_tier
        return replace(
            row,
            reference_file=work.models.references[takes[0]].name if len(takes) == 1 else None,
            pitch_range=row.pitch_range or options.pitch_range,
            pitch_tier_file=tier.name if tier else None,
        )

    return replace(work, plan=replace(work.plan, rows=tuple(map(completed, work.plan.rows))))
