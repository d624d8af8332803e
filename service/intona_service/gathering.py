"""Brings a request's sheet, loose files, archive and reference set together into rows and takes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from intona.intake.archives import open_archive
from intona.intake.layout import Layout, sort_entries, sort_reference_entries
from intona.intake.names import is_junk, split_path
from intona.intake.planning import Plan, PlannedRow, plan_batch
from intona.intake.references import Reference, loose_references, plan_reference_set
from intona.intake.refusals import over_limit
from intona.intake.sheets import Sheet, read_sheet
from intona.results import Lms
from intona_service.context import backend, find_owned
from intona_service.routing import Form
from intona_service.uploads import Pack, Upload
from intona_shared.errors import Problem
from intona_shared.records import Extent, Row, Take, blank_document
from intona_shared.store.admission import UNKNOWN_SET
from intona_shared.store.rows import read_takes


@dataclass(frozen=True)
class Source:
    """A named file that goes into the pack only if a row needs it."""

    name: str
    packed: Callable[[], Extent]


@dataclass(frozen=True)
class Material:
    sheet: Sheet | None
    references: list[Source]
    recordings: list[Source]
    encoding: str | None  # as given or guessed, if anything had to be decoded


@dataclass(frozen=True)
class Contents:
    """What a new job holds."""

    rows: list[Row]
    takes: list[Take]
    encoding: str | None = None
    lms: Lms | None = None


def _needed(field: str, detail: str) -> Problem:
    return Problem(422, "invalid_field", f"`{field}`: {detail}", field=field)


def require_set(set_id: str) -> None:
    if find_owned(set_id, is_set=True) is None:
        raise Problem(422, "unknown_reference_set", UNKNOWN_SET, field="reference_set")


def takes_of_set(set_id: str) -> list[Take]:
    require_set(set_id)
    return read_takes(backend().database, set_id)


def _loose(uploads: Sequence[Upload]) -> list[Source]:
    wanted = [each for each in uploads if not is_junk(split_path(each.name)[-1:])]
    return [Source(each.name, partial(getattr, each, "extent")) for each in wanted]


def _gather(
    form: Form, pack: Pack, sort: Callable[[list[str]], Layout], *, for_set: bool = False
) -> Material:
    limits, encoding = backend().settings.limits, form.get("encoding")
    references, recordings = _loose(form.get("references", [])), _loose(form.get("recordings", []))
    sheet_size, sheet_bytes, names_encoding = 0, None, None
    if upload := form.get("sheet"):
        sheet_size, sheet_bytes = upload.extent.size, partial(pack.read, upload.extent)
    if upload := form.get("archive"):
        archive = open_archive(upload.pack.file, encoding=encoding, limits=limits)
        layout, names_encoding = sort([entry.name for entry in archive.entries]), archive.encoding
        sources = [
            Source(entry.name, cache(partial(pack.append, entry.chunks()))) for entry in archive.entries
        ]
        references += [sources[index] for index in layout.references]
        recordings += [sources[index] for index in layout.recordings]
        if layout.sheet is not None:
            entry = archive.entries[layout.sheet]
            sheet_size, sheet_bytes = entry.size, partial(b"".join, entry.chunks())
    if sheet_size > limits.max_sheet_bytes:
        raise over_limit("The sheet has", "max_sheet_bytes", limits, unit="bytes", field="sheet")
    sheet = None
    if sheet_bytes:
        sheet = read_sheet(sheet_bytes(), encoding=encoding, limits=limits, needs_audio_file=not for_set)
    encodings = dict.fromkeys(filter(None, [sheet.encoding if sheet else None, names_encoding]))
    return Material(sheet, references, recordings, ", ".join(encodings) or None)


@dataclass(frozen=True)
class PlannedBatch:
    material: Material
    references: list[Reference]  # the set's takes, or `material.references`, in order
    recording_names: list[str]
    plan: Plan

    def takes_by_label(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, reference in enumerate(self.references):
            positions[reference.label].append(position)
        return positions


def plan_request(form: Form, pack: Pack) -> PlannedBatch:
    """Match a batch or a preview by names alone."""
    has_set = "reference_set" in form
    has_loose = bool(form.get("references") or form.get("reference_names"))
    if has_set and has_loose:
        raise _needed("reference_set", "Send either a reference set or references.")
    references = (
        [Reference(t.label, t.name, t.sentence) for t in takes_of_set(form["reference_set"])]
        if has_set
        else []
    )
    sort = partial(sort_entries, has_sheet="sheet" in form, has_references=has_set or has_loose)
    material = _gather(form, pack, sort)
    references += loose_references(
        [each.name for each in material.references] + form.get("reference_names", [])
    )
    names = [each.name for each in material.recordings] + form.get("recording_names", [])
    if material.sheet is None and not has_set:
        raise _needed("sheet", "Send a sheet, or a `reference_set` to recognise the sentences by.")
    if material.sheet is None and not names:
        raise _needed("recordings", "Send at least one recording, loose or in an `archive`.")
    guessed = None if "encoding" in form else material.encoding
    plan = plan_batch(
        material.sheet, references, names, limits=backend().settings.limits, guessed_encoding=guessed
    )
    return PlannedBatch(material, references, names, plan)


def describe_row(
    row: PlannedRow, references: Sequence[Reference], takes: Sequence[int] | None
) -> dict[str, Any]:
    """What is known of a row before its analysis."""
    return {
        "sent_no": row.sent_no,
        "sentence": row.sentence,
        "audio_file": row.audio_file,
        "student": row.student,
        "lms_id": row.lms_id,
        "reference_file": references[takes[0]].name if takes and len(takes) == 1 else None,
        "extra": row.extra,
        "error": row.error,
    }


def batch_contents(form: Form, pack: Pack) -> Contents:
    batch = plan_request(form, pack)
    material, by_label = batch.material, batch.takes_by_label()
    if not batch.references:
        raise _needed(
            "references", "Send the model recordings, loose or in an `archive`, or a `reference_set`."
        )
    if not material.recordings:
        raise _needed("recordings", "Send at least one recording, loose or in an `archive`.")
    rows: list[Row] = []
    used: set[int] = set()
    for position, planned in enumerate(batch.plan.rows):
        takes = None if planned.label is None else by_label[planned.label]
        document = blank_document(planned.row, **describe_row(planned, batch.references, takes))
        if planned.error or planned.recording is None:
            rows.append(Row(position, document))
        else:
            rows.append(Row(position, document, material.recordings[planned.recording].packed(), takes))
            used.update(takes or ())
    own_takes = [
        Take(position, batch.references[position].label, source.name, None, source.packed())
        for position, source in enumerate(material.references)
        if position in used
    ]
    return Contents(rows, own_takes, material.encoding, batch.plan.lms)


def reference_set_contents(form: Form, pack: Pack) -> Contents:
    material = _gather(form, pack, partial(sort_reference_entries, has_sheet="sheet" in form), for_set=True)
    limits, names = backend().settings.limits, [source.name for source in material.references]
    if not names:
        raise _needed("references", "Send at least one recording, loose or in an `archive`.")
    if len(names) > limits.max_batch_rows:
        raise over_limit("The set has", "max_batch_rows", limits, unit="recordings", field="references")
    planned = plan_reference_set(names, material.sheet, from_archive="archive" in form)
    takes = [
        Take(position, reference.label, reference.name, reference.sentence, source.packed())
        for position, (reference, source) in enumerate(zip(planned, material.references, strict=True))
    ]
    rows = [Row(t.position, blank_document(t.position + 1, audio_file=t.name), t.audio) for t in takes]
    return Contents(rows, takes, material.encoding)
