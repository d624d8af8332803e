"""From a request's form to what is stored: the library plans the rows, and their files go into the pack."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from intona.gradebook import Learner
from intona.intake.archives import open_archive
from intona.intake.files import NamedFile, NameOnly, Source
from intona.intake.gathering import (
    Given,
    Models,
    Options,
    Work,
    gather_attempt,
    gather_batch,
    gather_set,
    require_audio,
)
from intona.intake.names import is_junk, split_path
from intona.intake.patterns import check_pattern
from intona.intake.references import Reference
from intona.intake.refusals import missing_field, over_limit
from intona.intake.sorting import Roles
from intona.intake.worksheets import read_worksheet
from intona.results import Entry, Profile, RowStatus, new_row
from intona_service.access import find_owned_assignment, find_owned_set
from intona_service.context import backend
from intona_service.packing import Extents, put_in_pack
from intona_service.routing import Form
from intona_service.uploads import Pack, Upload
from intona_shared.errors import Problem, unknown_set
from intona_shared.records import FIRST_PACK, Assignment, Extent, StoredRow, StoredTake, job_title
from intona_shared.store.admission import Contents
from intona_shared.store.reference_sets import read_set_takes


@dataclass(frozen=True)
class StoredReference(Reference):
    position: int = 0  # in its set, where edits leave gaps


def find_assignment(form: Form) -> Assignment | None:
    if "assignment" not in form:
        return None
    if found := find_owned_assignment(form["assignment"]):
        return found
    raise Problem(422, "unknown_assignment", "There is no such assignment.", field="assignment")


def plan_batch(form: Form, assignment: Assignment | None) -> Work:
    """Match a batch or a preview by names alone."""
    models = None
    if assignment:
        models = _models(assignment.reference_set)
    elif "reference_set" in form:
        models = _owned_models(form["reference_set"])
    return gather_batch(_given(form), models, _options(form), backend().settings.limits)


def batch_contents(form: Form, pack: Pack) -> Contents:
    assignment = find_assignment(form)
    title = job_title(form.get("name"), assignment)
    worksheet = checked_worksheet(form["worksheet"], title) if "worksheet" in form else None
    work = require_audio(plan_batch(form, assignment))
    contents = job_contents(work, Profile(form["profile"]), pack, form.get("archive"))
    return replace(contents, assignment=assignment, worksheet=worksheet)


def single_contents(form: Form, recording: Upload, pack: Pack) -> Contents:
    """The one row of a comparison or a recognition."""
    assignment, sent_no = find_assignment(form), form.get("sent_no")
    model: Source | Models
    if assignment:
        model, sent_no = assigned_models(assignment), _assigned_sentence(form, assignment)
    elif "reference" in form:
        model = Source(form["reference"], form.get("reference_pitch_tier"), form.get("reference_textgrid"))
    else:
        model = _owned_models(form["reference_set"], needs_takes=sent_no is not None)
    student = Source(recording, form.get("pitch_tier"))
    work = gather_attempt(
        student,
        model,
        _options(form),
        sent_no=sent_no,
        sentence=form.get("sentence"),
        learner=form.get("learner"),
    )
    contents = job_contents(work, Profile(form["profile"]), pack)
    if "learner" in form:
        contents = said_by(contents, Learner(form["learner"]))
    per_minute = backend().settings.limits.max_attempts_a_minute if assignment else None
    return replace(contents, assignment=assignment, posts_a_minute=per_minute)


def said_by(contents: Contents, person: Learner) -> Contents:
    """Where the learner is known, the file's name says nothing of who spoke."""
    (only,) = contents.rows
    row = replace(only.result, learner=person.learner, student=person.name, lms_id=person.lms_id, flags=())
    return replace(contents, rows=[replace(only, result=row)])


def assigned_models(assignment: Assignment) -> Models:
    models = _models(assignment.reference_set)
    return replace(
        models, references=[each for each in models.references if each.label in assignment.sentences]
    )


def _assigned_sentence(form: Form, assignment: Assignment) -> str | None:
    if "learner" not in form:
        raise missing_field("learner", "Say whose attempt this is.")
    if "sent_no" in form or assignment.max_attempts is None:
        return form.get("sent_no")
    if len(assignment.sentences) > 1:
        raise missing_field(
            "sent_no", "This assignment counts the attempts at each sentence, so say which it is."
        )
    return assignment.sentences[0]


def checked_worksheet(upload: Upload, title: str | None) -> bytes:
    limits = backend().settings.limits
    if upload.size > limits.max_sheet_bytes:
        raise over_limit("The worksheet has", "max_sheet_bytes", limits, unit="bytes", field="worksheet")
    data = b"".join(upload.chunks())
    read_worksheet(data, assignment=title)
    return data


def job_contents(work: Work, profile: Profile, pack: Pack, archive: Upload | None = None) -> Contents:
    """Only the files that some row needs are stored."""
    rows = [StoredRow(position, new_row(planned, profile)) for position, planned in enumerate(work.plan.rows)]
    waiting = {
        row.position: (work.recordings[planned.recording], work.takes_for(planned))
        for row, planned in zip(rows, work.plan.rows, strict=True)
        if row.result.status != RowStatus.FAILED and planned.recording is not None
    }
    used = {index for _, takes in waiting.values() for index in takes or ()}
    models = {index: source for index, source in enumerate(work.models.sources) if index in used}
    files = [file for student, _ in waiting.values() for file in (student.audio, student.pitch_tier) if file]
    files += [file for model in models.values() for file in model.files]
    extents = put_in_pack(pack, files, archive)
    stored_at = [
        each.position if isinstance(each, StoredReference) else index
        for index, each in enumerate(work.models.references)
    ]
    for position, (student, takes) in waiting.items():
        rows[position] = StoredRow(
            position,
            rows[position].result,
            extents[student.audio],
            takes and [stored_at[index] for index in takes],
            extents[student.pitch_tier] if student.pitch_tier else None,
        )
    return Contents(
        rows,
        _takes(models, work.models, pack, extents),
        work.encoding,
        work.plan.lms,
        without_audio=work.plan.absent,
        unused=work.plan.unused,
    )


def plan_set(form: Form) -> Models:
    options = replace(_options(form), pitch_range=None, reference_pitch_range=form.get("pitch_range"))
    return gather_set(_given(form), options, backend().settings.limits)


def set_contents(models: Models, pack: Pack, *, first: int = 0, pack_name: str = FIRST_PACK) -> Contents:
    """Takes for a set, from the position `first` on, and a row for checking each by its label's first."""
    extents = put_in_pack(pack, (file for source in models.sources for file in source.files))
    takes = _takes(dict(enumerate(models.sources)), models, pack, extents)
    takes = [replace(take, position=first + take.position, pack=pack_name) for take in takes]
    firsts = {take.label: take.position for take in reversed(takes)}
    rows = [
        StoredRow(
            index,
            new_row(Entry(audio_file=take.name), Profile.SPEECH),
            take.audio,
            [take.position, firsts[take.label]],
        )
        for index, take in enumerate(takes)
    ]
    return Contents(rows, takes, models.encoding, unused=models.unused)


def _options(form: Form) -> Options:
    return Options(
        encoding=form.get("encoding"),
        pitch_range=form.get("pitch_range"),
        reference_pitch_range=form.get("reference_pitch_range"),
        student_pattern=check_pattern(form["student_pattern"]) if "student_pattern" in form else None,
        roles=Roles(
            form.get("as_sheet"),
            *(form.get(name, ()) for name in ("as_reference", "as_recording", "leave_out")),
        ),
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
        others=[NameOnly(name) for name in form.get("other_names", []) if not is_junk(split_path(name))],
        names_encoding=archive.encoding if archive else None,
    )


def _owned_models(set_id: str, *, needs_takes: bool = True) -> Models:
    if find_owned_set(set_id) is None:
        raise unknown_set()
    return _models(set_id) if needs_takes else Models([])


def _models(set_id: str) -> Models:
    takes = read_set_takes(backend().database, set_id)
    return Models(
        [StoredReference(take.label, take.name, take.sentence, position=take.position) for take in takes]
    )


def _takes(sources: Mapping[int, Source], models: Models, pack: Pack, extents: Extents) -> list[StoredTake]:
    """`sources` are by position among `models`."""

    def hashed(file: NamedFile) -> Extent:  # a model's analysis is found again by its content
        return pack.hashed(extents[file])

    takes = []
    for position, source in sources.items():
        model, tier = models.references[position], source.pitch_tier
        takes.append(
            StoredTake(
                position,
                model.label,
                model.name,
                model.sentence,
                hashed(source.audio),
                model.pitch_range,
                tier.name if tier else None,
                hashed(tier) if tier else None,
                textgrid=hashed(source.textgrid) if source.textgrid else None,
            )
        )
    return takes
