"""From a request's form to what is stored: the library plans the rows, and their files go into the pack."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache

from intona.intake.archives import open_archive
from intona.intake.files import NamedFile, NameOnly, Source
from intona.intake.gathering import Given, Models, Options, Work, gather_attempt, gather_batch, gather_set
from intona.intake.references import Reference
from intona.results import Entry, Lms, Profile, RowStatus, new_row
from intona_service.context import backend, find_owned_set
from intona_service.routing import Form
from intona_service.uploads import Pack, Upload
from intona_shared.errors import Problem
from intona_shared.records import Extent, StoredRow, StoredTake
from intona_shared.store.admission import UNKNOWN_SET
from intona_shared.store.reference_sets import read_set_takes


@dataclass(frozen=True)
class Contents:
    """What a new job holds."""

    rows: list[StoredRow]
    takes: list[StoredTake]
    encoding: str | None = None
    lms: Lms | None = None


def plan_batch(form: Form) -> Work:
    """Match a batch or a preview by names alone."""
    reference_set = _reference_set(form["reference_set"]) if "reference_set" in form else None
    return gather_batch(_given(form), reference_set, _options(form), backend().settings.limits)


def plan_attempt(form: Form, recording: Upload) -> Work:
    """The one row of a comparison or a recognition."""
    model: Source | Models
    if "reference" in form:
        model = Source(form["reference"], form.get("reference_pitch_tier"))
    else:
        model = _reference_set(form["reference_set"], needs_takes="sent_no" in form)
    student = Source(recording, form.get("pitch_tier"))
    return gather_attempt(
        student, model, _options(form), sent_no=form.get("sent_no"), sentence=form.get("sentence")
    )


def job_contents(work: Work, profile: Profile, pack: Pack) -> Contents:
    """Only the files that some row needs are stored."""

    @cache
    def student(index: int) -> tuple[Extent, Extent | None]:
        return _packed(work.recordings[index], pack)

    rows = []
    for position, planned in enumerate(work.plan.rows):
        row = new_row(planned, profile)
        if row.status == RowStatus.FAILED or planned.recording is None:
            rows.append(StoredRow(position, row))
        else:
            audio, pitch_tier = student(planned.recording)
            rows.append(StoredRow(position, row, audio, work.takes_for(planned), pitch_tier))
    used = {position for row in rows for position in row.takes or ()}
    return Contents(rows, _takes(work.models, used, pack), work.encoding, work.plan.lms)


def set_contents(form: Form, pack: Pack) -> Contents:
    """A set's takes, and a row for checking each."""
    options = Options(encoding=form.get("encoding"), reference_pitch_range=form.get("pitch_range"))
    models = gather_set(_given(form), options, backend().settings.limits)
    takes = _takes(models, range(len(models.sources)), pack)
    rows = [
        StoredRow(t.position, new_row(Entry(audio_file=t.name), Profile.SPEECH), t.audio, [t.position])
        for t in takes
    ]
    return Contents(rows, takes, models.encoding)


def _options(form: Form) -> Options:
    return Options(
        encoding=form.get("encoding"),
        pitch_range=form.get("pitch_range"),
        reference_pitch_range=form.get("reference_pitch_range"),
    )


def _given(form: Form) -> Given:
    def loose(files: str, names: str) -> Sequence[NamedFile]:
        return [*form.get(files, []), *map(NameOnly, form.get(names, []))]

    archive = None
    if upload := form.get("archive"):
        archive = open_archive(
            upload.pack.file, encoding=form.get("encoding"), limits=backend().settings.limits
        )
    return Given(
        sheet=form.get("sheet"),
        references=loose("references", "reference_names"),
        recordings=loose("recordings", "recording_names"),
        unsorted=archive.entries if archive else (),
        names_encoding=archive.encoding if archive else None,
    )


def _reference_set(set_id: str, *, needs_takes: bool = True) -> Models:
    if find_owned_set(set_id) is None:
        raise Problem(422, "unknown_reference_set", UNKNOWN_SET, field="reference_set")
    takes = read_set_takes(backend().database, set_id) if needs_takes else []
    return Models([Reference(take.label, take.name, take.sentence) for take in takes])


def _packed(source: Source, pack: Pack) -> tuple[Extent, Extent | None]:
    def extent(file: NamedFile) -> Extent:
        return file.extent if isinstance(file, Upload) else pack.append(file.chunks())

    return extent(source.audio), extent(source.pitch_tier) if source.pitch_tier else None


def _takes(models: Models, positions: Collection[int], pack: Pack) -> list[StoredTake]:
    takes = []
    for position, (model, source) in enumerate(zip(models.references, models.sources, strict=False)):
        if position in positions:
            audio, tier = _packed(source, pack)
            tier_name = source.pitch_tier.name if source.pitch_tier else None
            takes.append(
                StoredTake(
                    position,
                    model.label,
                    model.name,
                    model.sentence,
                    audio,
                    model.pitch_range,
                    tier_name,
                    tier,
                )
            )
    return takes
