"""`compare`, `batch` and `recognize`, which call the library or a service, and `sets`."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from intona.errors import InputError
from intona_cli import printing
from intona_cli.arguments import AttemptArguments, BatchArguments, Refused
from intona_shared.settings import SettingError

if TYPE_CHECKING:
    from intona_cli.client import Client

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FILE_OR_FOLDER = click.Path(exists=True, path_type=Path)

url_option = click.option(
    "--url", envvar="INTONA_URL", help="A running service. Without one, the work is done here."
)
server_option = click.option("--url", envvar="INTONA_URL", default="http://127.0.0.1:8000", show_default=True)
profile_option = click.option(
    "--profile", type=click.Choice(["speech", "classic"]), default="speech", show_default=True
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
encoding_option = click.option("--encoding", help="Of a CSV or a ZIP's names, if the guess is wrong.")
name_option = click.option("--name", help="A title for people.")
range_option = click.option("--pitch-range", metavar="LOW-HIGH", help="The Hz in which to seek the pitch.")
reference_range_option = click.option(
    "--reference-pitch-range", metavar="LOW-HIGH", help="The same for models."
)
SET_HELP = "A folder or ZIP of references or, with --url, a set's id."


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Ctrl-C ends the command with the shell's usual code, after the cleaning up."""
    try:
        yield
    except (InputError, SettingError) as error:
        raise Refused(printing.lines(str(error))) from None
    except OSError as error:
        raise Refused(
            printing.lines(f"Cannot use {error.filename or 'a file'}: {error.strerror or error}.")
        ) from None
    except KeyboardInterrupt:
        click.echo("Stopped.", err=True)
        sys.exit(130)


def _client(url: str) -> "Client":
    from intona_cli.client import Client

    return Client(url)


def _one_row(url: str | None, given: AttemptArguments, *, only_recognize: bool = False) -> Any:
    if url:
        from intona_cli import remote

        return remote.compare(_client(url), given, only_recognize=only_recognize)
    from intona_cli import in_process

    return in_process.compare(given, only_recognize=only_recognize)


@click.command()
@click.argument("files", nargs=-1, required=True, type=FILE, metavar="[REFERENCE] STUDENT")
@click.option("--reference-set", help=f"In place of REFERENCE. {SET_HELP}")
@click.option("--sent-no", help="The sentence's label in the set. Recognised if absent.")
@click.option("--sentence", help="The text.")
@profile_option
@range_option
@reference_range_option
@json_option
@url_option
@_plain_errors()
def compare(files: tuple[Path, ...], as_json: bool, url: str | None, **options: Any) -> None:
    """Compare one recording with a model. Exits with 1 if it could not be analysed.

    A PitchTier beside either file replaces its tracked pitch.
    """
    if len(files) != (1 if options["reference_set"] else 2):
        raise click.UsageError("Give REFERENCE and STUDENT, or --reference-set and STUDENT.")
    reference = files[0] if len(files) == 2 else None
    row = _one_row(url, AttemptArguments(student=files[-1], reference=reference, **options))
    click.echo(json.dumps(row, indent=2) if as_json else printing.comparison(row))
    sys.exit(row["status"] != "succeeded")


@click.command()
@click.argument("recording", type=FILE)
@click.option("--reference-set", required=True, help=SET_HELP)
@json_option
@url_option
@_plain_errors()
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
@click.option("--dry-run", is_flag=True, help="Only show what would be matched, missing and unused.")
@click.option("--figures/--no-figures", default=True, show_default=True)
@profile_option
@range_option
@reference_range_option
@encoding_option
@name_option
@url_option
@_plain_errors()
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
            partial(remote.preview, _client(url), given),
            partial(remote.batch, _client(url), given),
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
    click.echo(
        f"{done.total - len(done.failures)} of {done.total} rows succeeded. Results are in {done.folder}"
    )
    click.echo(f"Profile {given.profile} ({done.algorithm_version})")
    sys.exit(bool(done.failures))


@click.group()
def sets() -> None:
    """Create, list, show and delete reference sets on a running service."""


@sets.command()
@click.argument("sources", nargs=-1, required=True, type=FILE_OR_FOLDER)
@click.option("--sheet", type=FILE, help="Sent_NO and Sentence, for the texts.")
@name_option
@encoding_option
@range_option
@server_option
@_plain_errors()
def create(sources: tuple[Path, ...], sheet: Path | None, url: str, **options: str | None) -> None:
    """Make a set from recordings, a folder or a ZIP, and print its id.

    A file's stem is its label. In a folder or ZIP, a subfolder named for a label holds several takes.
    """
    from intona.intake.disk import named
    from intona_cli import remote

    click.echo(
        remote.create_set(
            _client(url), sources, [("sheet", named(sheet) if sheet else None), *options.items()]
        )
    )


@sets.command("list")
@server_option
@_plain_errors()
def list_(url: str) -> None:
    """List your sets, newest first."""
    for each in _client(url).pages("/v1/reference-sets"):
        click.echo(printing.set_summary(each))


@sets.command()
@click.argument("set_id")
@json_option
@server_option
@_plain_errors()
def show(set_id: str, as_json: bool, url: str) -> None:
    """Show a set's labels, sentences and takes."""
    found = _client(url).call("GET", f"/v1/reference-sets/{set_id}").json()
    click.echo(json.dumps(found, indent=2) if as_json else printing.reference_set(found))


@sets.command()
@click.argument("set_id")
@server_option
@_plain_errors()
def delete(set_id: str, url: str) -> None:
    """Delete a set. Jobs that use it go on working."""
    _client(url).call("DELETE", f"/v1/reference-sets/{set_id}")
    click.echo(f"Deleted {set_id}.")


COMMANDS = (compare, recognize, batch, sets)
