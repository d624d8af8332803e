"""What the commands that do analysis or call a service share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from intona.errors import InputError
from intona_cli import printing
from intona_cli.arguments import Refused
from intona_shared.settings import SettingError

if TYPE_CHECKING:
    from intona_cli.client import Client

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FILE_OR_FOLDER = click.Path(exists=True, path_type=Path)

server_option = click.option("--url", envvar="INTONA_URL", default="http://127.0.0.1:8000", show_default=True)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
encoding_option = click.option("--encoding", help="Of a CSV or a ZIP's names, if the guess is wrong.")
name_option = click.option("--name", help="A title for people.")
range_option = click.option("--pitch-range", metavar="LOW-HIGH", help="The Hz in which to seek the pitch.")
language_option = click.option("--language", help="Of the sentences, such as en-GB or zh. Guessed if absent.")
missing_option = click.option(
    "--missing",
    type=click.Choice(["hold", "zero", "ignore"]),
    help="What a sentence with no score does to a grade.",
)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Ctrl-C ends the command with the shell's usual code, after the cleaning up."""
    try:
        yield
    except (InputError, SettingError) as error:
        raise Refused(printing.lines(str(error))) from None
    except OSError as error:
        cause = f"Cannot use {error.filename or 'a file'}: {error.strerror or error}."
        raise Refused(printing.lines(cause)) from None
    except KeyboardInterrupt:
        click.echo("Stopped.", err=True)
        sys.exit(130)


def connect(url: str) -> "Client":
    from intona_cli.client import Client  # requests is slow to import

    return Client(url)


def route(*parts: str) -> str:
    """A path under /v1, in which an id may hold any character."""
    from urllib.parse import quote

    return "/".join(["/v1", *(quote(part, safe="") for part in parts)])
