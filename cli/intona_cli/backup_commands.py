"""`backup` and `restore`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from intona_cli.server_side import configured, data_option

if TYPE_CHECKING:
    from intona_shared.backup import Copied


def _report(verb: str, copied: "Copied") -> None:
    click.echo(f"{verb} {copied.jobs:,} jobs and {copied.sets:,} reference sets.")
    if copied.without_audio:
        some = ", ".join(copied.without_audio[:5])
        raise click.ClickException(
            f"The audio of {len(copied.without_audio):,} of them was missing, such as {some}. "
            "Their results were copied without it."
        )


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@data_option
def backup(folder: Path, data: Path) -> None:
    """Copy the database and the audio into a new FOLDER, while Intona runs."""
    from intona_shared.backup import back_up

    with configured(data, "The backup failed, and nothing of it was kept.") as settings:
        _report("Saved", back_up(settings, folder.resolve()))


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@data_option
def restore(folder: Path, data: Path) -> None:
    """Fill a new, empty installation from the backup in FOLDER."""
    from intona_shared.backup import restore as restore_from

    with configured(data, "The restore failed.") as settings:
        _report("Restored", restore_from(settings, folder.resolve()))
