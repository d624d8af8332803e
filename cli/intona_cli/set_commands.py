"""`sets`: reference sets on a running service."""

import json
from pathlib import Path

import click

from intona_cli import printing
from intona_cli.options import (
    FILE,
    FILE_OR_FOLDER,
    connect,
    encoding_option,
    json_option,
    language_option,
    name_option,
    plain_errors,
    range_option,
    route,
    server_option,
)


@click.group()
def sets() -> None:
    """Create, list, edit and delete reference sets on a running service."""


@sets.command()
@click.argument("sources", nargs=-1, required=True, type=FILE_OR_FOLDER)
@click.option("--sheet", type=FILE, help="Sent_NO and Sentence, for the texts.")
@name_option
@language_option
@encoding_option
@range_option
@server_option
@plain_errors()
def create(sources: tuple[Path, ...], sheet: Path | None, url: str, **options: str | None) -> None:
    """Make a set from recordings, a folder or a ZIP, and print its id.

    A file's stem is its label. In a folder or ZIP, a subfolder named for a label holds several takes.
    """
    from intona.intake.disk import named
    from intona_cli import remote

    click.echo(
        remote.create_set(
            connect(url), sources, [("sheet", named(sheet) if sheet else None), *options.items()]
        )
    )


@sets.command()
@click.argument("set_id")
@click.argument("sources", nargs=-1, type=FILE_OR_FOLDER)
@name_option
@language_option
@click.option("--text", "texts", nargs=2, multiple=True, metavar="LABEL TEXT", help="A sentence's new text.")
@click.option("--remove", multiple=True, metavar="LABEL", help="A sentence to take out.")
@server_option
@plain_errors()
def edit(
    set_id: str,
    sources: tuple[Path, ...],
    texts: tuple[tuple[str, str], ...],
    remove: tuple[str, ...],
    url: str,
    **options: str | None,
) -> None:
    """Add recordings to a set, or replace those with the same labels. Earlier results stay as they are."""
    from intona_cli import remote

    client, path = connect(url), route("reference-sets", set_id)
    if sources:
        remote.create_set(client, sources, path=f"{path}/references")
    for label in remove:
        client.call("DELETE", route("reference-sets", set_id, "references", label))
    changes = {name: value for name, value in options.items() if value is not None}
    click.echo(
        printing.reference_set(client.call("PATCH", path, json=changes | {"sentences": dict(texts)}).json())
    )


@sets.command("list")
@server_option
@plain_errors()
def list_(url: str) -> None:
    """List your sets, newest first."""
    for each in connect(url).pages("/v1/reference-sets"):
        click.echo(printing.set_summary(each))


@sets.command()
@click.argument("set_id")
@json_option
@server_option
@plain_errors()
def show(set_id: str, as_json: bool, url: str) -> None:
    """Show a set's labels, sentences and takes."""
    found = connect(url).call("GET", route("reference-sets", set_id)).json()
    click.echo(json.dumps(found, indent=2) if as_json else printing.reference_set(found))


@sets.command()
@click.argument("set_id")
@server_option
@plain_errors()
def delete(set_id: str, url: str) -> None:
    """Delete a set. Jobs and assignments that use it go on working."""
    connect(url).call("DELETE", route("reference-sets", set_id))
    click.echo(f"Deleted {set_id}.")
