"""`compare`, `batch`, `recognize` and `sets`: clients of the HTTP API."""

import json
import sys
from pathlib import Path

import click

from intona_cli import printing

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FILE_OR_FOLDER = click.Path(exists=True, path_type=Path)

url_option = click.option(
    "--url", envvar="INTONA_URL", help="The service. Without one, a private one is started."
)
server_option = click.option("--url", envvar="INTONA_URL", default="http://127.0.0.1:8000", show_default=True)
profile_option = click.option(
    "--profile", type=click.Choice(["speech", "classic"]), default="speech", show_default=True
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
encoding_option = click.option("--encoding", help="Of a CSV or a ZIP's names, if the guess is wrong.")
name_option = click.option("--name", help="A title for people.")
SET_HELP = "A set's id, or a folder or ZIP of references to use for this run."


@click.command()
@click.argument("files", nargs=-1, required=True, type=FILE, metavar="[REFERENCE] STUDENT")
@click.option("--reference-set", help=f"In place of REFERENCE. {SET_HELP}")
@click.option("--sent-no", help="The sentence's label in the set. Recognised if absent.")
@click.option("--sentence", help="The text.")
@profile_option
@json_option
@url_option
def compare(
    files: tuple[Path, ...],
    reference_set: str | None,
    sent_no: str | None,
    sentence: str | None,
    profile: str,
    as_json: bool,
    url: str | None,
) -> None:
    """Compare one recording with a model. Exits with 1 if it could not be analysed."""
    from intona_cli import runs

    if len(files) != (1 if reference_set else 2):
        raise click.UsageError("Give REFERENCE and STUDENT, or --reference-set and STUDENT.")
    fields = [
        ("student", runs.named(files[-1])),
        ("reference", None if reference_set else runs.named(files[0])),
        ("sent_no", sent_no),
        ("sentence", sentence),
        ("profile", profile),
    ]
    row = runs.single_row(url, "/v1/comparisons", fields, reference_set)
    click.echo(json.dumps(row, indent=2) if as_json else printing.comparison(row))
    sys.exit(row["status"] != "succeeded")


@click.command()
@click.argument("recording", type=FILE)
@click.option("--reference-set", required=True, help=SET_HELP)
@json_option
@url_option
def recognize(recording: Path, reference_set: str, as_json: bool, url: str | None) -> None:
    """Say which sentence of a set a recording holds. Exits with 1 if it is none."""
    from intona_cli import runs

    row = runs.single_row(url, "/v1/recognitions", [("recording", runs.named(recording))], reference_set)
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
@encoding_option
@name_option
@url_option
def batch(
    source: Path,
    out: Path | None,
    reference_set: str | None,
    dry_run: bool,
    figures: bool,
    profile: str,
    encoding: str | None,
    name: str | None,
    url: str | None,
) -> None:
    """Compare a class and write DTW_Output/. Exits with 1 if any row failed.

    SHEET has NS_wav/ and Students_wav/ beside it. It may also be a folder or a ZIP that holds all
    three or, with --reference-set, only recordings, such as an LMS's download.
    """
    from intona_cli import runs
    from intona_cli.connection import connect
    from intona_cli.sources import batch_files

    with connect(url) as client, runs.set_for_run(client, reference_set) as set_id:
        fields = [*batch_files(client, source, set_id), ("reference_set", set_id), ("encoding", encoding)]
        if dry_run:
            preview = runs.preview(client, fields)
            click.echo(printing.preview(preview))
            sys.exit(preview["counts"]["failed"] > 0)
        job = client.finish(client.post("/v1/batches", [*fields, ("profile", profile), ("name", name)]))
        for row in (
            client.pages(f"/v1/jobs/{job['id']}/results?limit=1000") if job["counts"]["failed"] else ()
        ):
            if row["error"]:
                click.echo(printing.failure(row), err=True)
        folder = runs.save_output(
            client, job, out or (source if source.is_dir() else source.parent), figures=figures
        )
    succeeded, total = job["counts"]["succeeded"], job["counts"]["total"]
    click.echo(f"{succeeded} of {total} rows succeeded. Results are in {folder}")
    sys.exit(succeeded < total)


@click.group()
def sets() -> None:
    """Create, list, show and delete reference sets on a running service."""


@sets.command()
@click.argument("sources", nargs=-1, required=True, type=FILE_OR_FOLDER)
@click.option("--sheet", type=FILE, help="Sent_NO and Sentence, for the texts.")
@name_option
@encoding_option
@server_option
def create(
    sources: tuple[Path, ...], sheet: Path | None, name: str | None, encoding: str | None, url: str
) -> None:
    """Make a set from recordings, a folder or a ZIP, and print its id.

    A file's stem is its label. In a folder or ZIP, a subfolder named for a label holds several takes.
    """
    from intona_cli import runs
    from intona_cli.connection import connect

    with connect(url) as client:
        fields = [("sheet", runs.named(sheet) if sheet else None), ("name", name), ("encoding", encoding)]
        click.echo(runs.create_set(client, sources, fields))


@sets.command("list")
@server_option
def list_(url: str) -> None:
    """List your sets, newest first."""
    from intona_cli.connection import connect

    with connect(url) as client:
        for each in client.pages("/v1/reference-sets"):
            click.echo(printing.set_summary(each))


@sets.command()
@click.argument("set_id")
@json_option
@server_option
def show(set_id: str, as_json: bool, url: str) -> None:
    """Show a set's labels, sentences and takes."""
    from intona_cli.connection import connect

    with connect(url) as client:
        found = client.call("GET", f"/v1/reference-sets/{set_id}").json()
    click.echo(json.dumps(found, indent=2) if as_json else printing.reference_set(found))


@sets.command()
@click.argument("set_id")
@server_option
def delete(set_id: str, url: str) -> None:
    """Delete a set. Jobs that use it go on working."""
    from intona_cli.connection import connect

    with connect(url) as client:
        client.call("DELETE", f"/v1/reference-sets/{set_id}")
    click.echo(f"Deleted {set_id}.")


COMMANDS = (compare, recognize, batch, sets)
