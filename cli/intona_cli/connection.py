"""Reaches the service at `--url`, or starts a private one for the run."""

import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager

import click

from intona_cli.client import Client, Refused

# A private service keeps nothing, so it must not touch an installation's storage or address.
NOT_INHERITED = ("INTONA_DATABASE_URL", "INTONA_BLOB_URL", "INTONA_PUBLIC_URL")


@contextmanager
def connect(url: str | None) -> Iterator[Client]:
    """Ctrl-C ends the command with the shell's usual code, after the cleaning up."""
    try:
        if url is None:
            with _private_service() as client:
                yield client
        elif key := os.environ.get("INTONA_API_KEY", "").strip():
            yield Client(url, key)
        else:
            raise Refused("Set INTONA_API_KEY to a key of that service.")
    except KeyboardInterrupt:
        click.echo("Stopped.", err=True)
        sys.exit(130)


@contextmanager
def _private_service() -> Iterator[Client]:
    key = secrets.token_urlsafe(32)
    environment = {name: value for name, value in os.environ.items() if name not in NOT_INHERITED}
    environment |= {"INTONA_API_KEY": key, "INTONA_API_PROCESSES": "1", "INTONA_LOG_LEVEL": "error"}
    with tempfile.TemporaryDirectory(prefix="intona-") as data:
        command = [sys.executable, "-P", "-m", "intona_cli", "serve", "--port", "0", "--data", data]
        command += ["--parent", str(os.getpid())]
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, text=True, process_group=0
        ) as service:
            try:
                assert service.stdout is not None
                greeting = service.stdout.readline()
                if not greeting:
                    raise Refused("The private service did not start.")
                # The socket is open already, so the upload can run while the workers warm up.
                with closing(Client(greeting.split()[-1], key)) as client:
                    yield client
            finally:
                service.terminate()
                service.wait()  # after Ctrl-C, leaving the block would not
