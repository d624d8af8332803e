"""`intona serve`: one socket, with the API and the workers as supervised children."""

import os
import socket
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import click

from intona_cli.key_commands import sign_in_link
from intona_shared.logs import configure_logging
from intona_shared.settings import Settings
from intona_shared.store.database import Database
from intona_shared.store.keys import DEFAULT_OWNER, KeyKind, create_key, list_keys
from intona_shared.supervisor import supervise

GRACE_SECONDS = 25  # more than the halves give their own children


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise click.ClickException(f"Cannot listen on {host} port {port}: {reason}.") from None


def _become(*arguments: str) -> None:
    # -P: a file in the current folder must not be imported in place of a library.
    os.execv(sys.executable, [sys.executable, "-P", "-m", "intona_cli", *arguments])


def _greet(settings: Settings, url: str) -> None:
    click.echo(f"Intona is listening on {url}")
    with closing(Database(settings)) as database:
        if not settings.api_key and not any(key.kind == KeyKind.API for key in list_keys(database)):
            click.echo(f"API key, shown only now: {create_key(database, DEFAULT_OWNER)[1]}")
        click.echo(f"Open the page: {sign_in_link(database, settings.public_url or url, DEFAULT_OWNER)}")
    click.echo("Warming up. The first start also compiles the analysis, so it takes longer.")


def serve_both(settings: Settings, host: str, port: int) -> None:
    configure_logging(settings)
    # We hold the socket, so that requests queue on it while the API is being replaced.
    with listen(host, port) as listener, tempfile.TemporaryDirectory(prefix="intona-") as folder:
        ready_file, is_announced = Path(folder, "ready"), False
        name = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        _greet(settings, f"http://{name}:{listener.getsockname()[1]}")
        shared = ("--parent", str(os.getpid()), "--ready-file", str(ready_file))

        def start_api() -> None:
            listener.set_inheritable(True)
            _become("api", "--fd", str(listener.fileno()), *shared)

        def announce() -> None:
            nonlocal is_announced
            if not is_announced and ready_file.exists():
                is_announced = True
                click.echo("Ready.")

        start_worker = partial(_become, "worker", *shared)
        supervise({"worker": start_worker, "api": start_api}, grace_seconds=GRACE_SECONDS, on_tick=announce)
