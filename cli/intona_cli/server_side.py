"""The settings and the store, for commands that run on the server's side."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from intona_shared.settings import SettingError, Settings, load_settings

if TYPE_CHECKING:
    from intona_shared.store.database import Database

data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="INTONA_DATA",
    default=Settings.data,
    show_default=True,
    help="The data folder.",
)


@contextmanager
def configured(data: Path, on_outage: str) -> Iterator[Settings]:
    """Checks the settings. Their faults, and the store's, become the command's own message."""
    from intona_shared.store.database import OUTAGES, describe_outage

    os.environ["INTONA_DATA"] = str(data.resolve())  # child processes read it too
    try:
        yield load_settings()
    except SettingError as error:
        raise click.ClickException(str(error)) from None
    except OUTAGES as error:
        raise click.ClickException(f"{on_outage} {describe_outage(error)}") from None


@contextmanager
def opened(data: Path) -> Iterator[tuple[Settings, "Database"]]:
    """Checks the settings and migrates the store."""
    from intona_shared.backend import prepare

    with configured(data, "Cannot open the store.") as settings, closing(prepare(settings)) as database:
        yield settings, database
