"""The commands without `--url`: they call the library."""

import atexit
import gc
import sys
from pathlib import Path
from typing import Any

from intona.collector import loading
from intona_cli import printing
from intona_cli.arguments import AttemptArguments, BatchArguments, BatchSummary, Choices, Refused

atexit.register(gc.freeze)  # or the collector would search the libraries several times on exit
with loading():
    from intona.intake.gathering import Options, gather_attempt
    from intona.intake.preview import preview as describe
    from intona.local import Session, as_languages, as_options, as_profile, as_source
    from intona.single import Comparison
    from intona_shared.settings import load_settings


def compare(given: AttemptArguments, *, only_recognize: bool = False) -> Any:
    options, folder = _options(given), _set_path(given)
    with Session(load_settings().limits) as session:
        model = (
            session.reference_set(folder, options)
            if folder
            else as_source(given.reference or "", "reference")
        )
        student = as_source(given.student, "student")
        work = gather_attempt(
            student, model, options, sent_no=given.sent_no, sentence=given.sentence, learner=given.learner
        )
        languages = as_languages(given.language, given.feedback_language)
        runner = session.runner(work, as_profile(given.profile), languages)
        result = Comparison.of(runner.outcome(0, only_recognize=only_recognize), runner.student(0))
    row: Any = result.to_dict() | {"links": {}}
    for link, path in given.files_wanted(row).items():
        path.write_bytes(result.textgrid() if link == "textgrid" else result.corrected_audio())
    return row


def preview(given: BatchArguments) -> Any:
    with Session(load_settings().limits) as session:
        return describe(
            session.plan(
                given.source, _set_path(given), _options(given, given.encoding, given.student_pattern)
            )
        )


def batch(given: BatchArguments) -> BatchSummary:
    import intona
    from intona.batches import handed_over
    from intona.export.grade_files import make_grade_file

    worksheet = handed_over(given.worksheet, given.name)  # first, so that a wrong file costs no wait
    settings, progress = load_settings(), sys.stderr.isatty()
    results = intona.batch(
        given.source,
        reference_set=_set_path(given),
        language=given.language,
        feedback_language=given.feedback_language,
        profile=given.profile,
        pitch_range=given.pitch_range,
        reference_pitch_range=given.reference_pitch_range,
        encoding=given.encoding,
        missing=given.missing or "hold",
        student_pattern=given.student_pattern,
        processes=settings.concurrency,
        progress=progress,
        limits=settings.limits,
    )
    folder = results.save(
        given.out,
        figures=given.figures,
        name=given.name,
        worksheet=given.worksheet,
        processes=settings.concurrency,
        progress=progress,
    )
    rows = results.comparisons
    skipped: tuple[Any, ...] = ()
    if given.profile == "speech":
        skipped = make_grade_file(results.gradebook, worksheet, lms=results.lms, title=given.name).skipped
    notes = printing.notes(map(vars, results.unused), map(vars, skipped))
    notes += printing.texts_without_words(row.to_dict() for row in rows if row.words_problem)
    failures = [row.to_dict() for row in rows if row.error]
    return BatchSummary(len(rows), failures, rows[0].algorithm_version, folder, notes)


def _options(given: Choices, encoding: str | None = None, pattern: str | None = None) -> Options:
    return as_options(given.pitch_range, given.reference_pitch_range, encoding, pattern)


def _set_path(given: Choices) -> Path | None:
    if given.assignment:
        raise Refused("An assignment is kept by a service. Give its --url.")
    if given.reference_set and not Path(given.reference_set).exists():
        raise Refused(
            f"There is no folder or ZIP {given.reference_set}. A set's id needs the service's --url."
        )
    return Path(given.reference_set) if given.reference_set else None
