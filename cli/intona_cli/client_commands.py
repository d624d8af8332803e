"""`compare`, `batch` and `recognize`, which call the library or a service."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from intona_cli import printing
from intona_cli.arguments import AttemptArguments, BatchArguments
from intona_cli.options import (
    FILE,
    FILE_OR_FOLDER,
    connect,
    encoding_option,
    json_option,
    language_option,
    missing_option,
    name_option,
    plain_errors,
    range_option,
)

url_option = click.option(
    "--url", envvar="INTONA_URL", help="A running service. Without one, the work is done here."
)
profile_option = click.option(
    "--profile", type=click.Choice(["speech", "classic"]), default="speech", show_default=True
)
reference_range_option = click.option(
    "--reference-pitch-range", metavar="LOW-HIGH", help="The same for models."
)
assignment_option = click.option("--assignment", help="The id of one at the service, in place of references.")
feedback_language_option = click.option(
    "--feedback-language", help="The learner's: en, es, ja, ko or zh.  [default: en, or the assignment's]"
)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
SET_HELP = "A folder or ZIP of references or, with --url, a set's id."


def _one_row(url: str | None, given: AttemptArguments, *, only_recognize: bool = False) -> Any:
    if url:
        from intona_cli import remote

        return remote.compare(connect(url), given, only_recognize=only_recognize)
    from intona_cli import in_process

    return in_process.compare(given, only_recognize=only_recognize)


@click.command()
@click.argument("files", nargs=-1, required=True, type=FILE, metavar="[REFERENCE] STUDENT")
@click.option("--reference-set", help=f"In place of REFERENCE. {SET_HELP}")
@click.option("--sent-no", help="The sentence's label in the set. Recognised if absent.")
@click.option("--sentence", help="The text, whose words the feedback names.")
@language_option
@feedback_language_option
@click.option("--save-corrected", type=NEW_FILE, help="Write the learner's voice with the model's melody.")
@click.option("--save-textgrid", type=NEW_FILE, help="Write the words and the feedback, for Praat.")
@assignment_option
@click.option("--learner", help="Whose attempt it is.")
@profile_option
@range_option
@reference_range_option
@json_option
@url_option
@plain_errors()
def compare(files: tuple[Path, ...], as_json: bool, url: str | None, **options: Any) -> None:
    """Compare one recording with a model. Exits with 1 if it could not be analysed.

    A PitchTier beside either file replaces its tracked pitch. A TextGrid beside REFERENCE gives its words.
    """
    if options["profile"] == "classic" and (options["save_corrected"] or options["save_textgrid"]):
        raise click.UsageError("--save-corrected and --save-textgrid need the speech profile.")
    if len(files) != (1 if options["reference_set"] or options["assignment"] else 2):
        raise click.UsageError("Give REFERENCE and STUDENT, or STUDENT with --reference-set or --assignment.")
    reference = files[0] if len(files) == 2 else None
    row = _one_row(url, AttemptArguments(student=files[-1], reference=reference, **options))
    click.echo(json.dumps(row, indent=2) if as_json else printing.comparison(row))
    sys.exit(row["status"] != "succeeded")


@click.command()
@click.argument("recording", type=FILE)
@click.option("--reference-set", required=True, help=SET_HELP)
@json_option
@url_option
@plain_errors()
def recognize(recording: Path, reference_set: str, as_json: bool, url: str | None) -> None:
    """Say which sentence of a set a recording holds. Exits with 1 if it is none."""
    row = _one_row(url, AttemptArguments(student=recording, reference_set=reference_set), only_recognize=True)
    click.echo(json.dumps(row, indent=2) if as_json else printing.recognition(row))
    sys.exit(not row.get("matched"))


@click.command()
@click.argument("source", type=FILE_OR_FOLDER, metavar="SHEET")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where DTW_Output/ goes.  [default: beside SHEET]",
)
@click.option("--reference-set", help=f"In place of NS_wav/. {SET_HELP}")
@assignment_option
@missing_option
@click.option("--student-pattern", help="Which part of a file's name is the student, such as '{student}_*'.")
@click.option("--worksheet", type=FILE, help="Moodle's grading worksheet or Canvas's export, for grades.csv.")
@click.option("--dry-run", is_flag=True, help="Only show what would be matched, missing and unused.")
@click.option("--figures/--no-figures", default=True, show_default=True)
@language_option
@feedback_language_option
@profile_option
@range_option
@reference_range_option
@encoding_option
@name_option
@url_option
@plain_errors()
def batch(source: Path, out: Path | None, dry_run: bool, url: str | None, **options: Any) -> None:
    """Compare a class and write DTW_Output/. Exits with 1 if any row failed.

    SHEET has NS_wav/ and Students_wav/ beside it. It may also be a folder or a ZIP that holds all
    three or, with --reference-set, only recordings, such as an LMS's download.
    """
    given = BatchArguments(
        source=source, out=out or (source if source.is_dir() else source.parent), **options
    )
    if url:
        from intona_cli import remote

        preview, run = (
            partial(remote.preview, connect(url), given),
            partial(remote.batch, connect(url), given),
        )
    else:
        from intona_cli import in_process

        preview, run = partial(in_process.preview, given), partial(in_process.batch, given)
    if dry_run:
        click.echo(printing.preview(planned := preview()))
        sys.exit(planned["counts"]["failed"] > 0)
    done = run()
    for row in done.failures:
        click.echo(printing.failure(row), err=True)
    for note in done.notes:
        click.echo(note, err=True)
    click.echo(
        f"{done.total - len(done.failures)} of {done.total} rows succeeded. Results are in {done.folder}"
    )
    click.echo(f"Profile {given.profile} ({done.algorithm_version})")
    sys.exit(bool(done.failures))


COMMANDS = (compare, recognize, batch)
