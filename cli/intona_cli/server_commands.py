"""`serve`, `api` and `worker`."""

from pathlib import Path

import click

from intona_cli.backup_commands import backup, restore
from intona_cli.server_side import data_option, opened
from intona_shared.settings import Settings

host_option = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks one."
)
# How one of our processes starts another.
parent_option = click.option("--parent", type=int, hidden=True)


def _settings(data: Path, parent: int | None) -> Settings:
    from intona_shared.supervisor import stop_with_parent

    if parent:
        stop_with_parent(parent)
    with opened(data) as (settings, _):
        return settings


@click.command()
@host_option
@port_option
@data_option
def serve(host: str, port: int, data: Path) -> None:
    """Run the API and the workers."""
    from intona_cli.serving import serve_both

    serve_both(_settings(data, None), host, port)


@click.command()
@host_option
@port_option
@data_option
@parent_option
@click.option("--ready-file", type=click.Path(path_type=Path), hidden=True)
@click.option("--fd", type=int, hidden=True)
def api(
    host: str, port: int, data: Path, parent: int | None, ready_file: Path | None, fd: int | None
) -> None:
    """Run only the API."""
    from intona_cli.serving import listen
    from intona_service.server import run_api

    settings = _settings(data, parent)
    run_api(settings, listen(host, port).detach() if fd is None else fd, ready_file=ready_file)


@click.command()
@data_option
@parent_option
@click.option("--ready-file", type=click.Path(path_type=Path), help="Made once the workers are warm.")
def worker(data: Path, parent: int | None, ready_file: Path | None) -> None:
    """Run only the workers."""
    settings = _settings(data, parent)
    from intona_worker.pool import run_worker

    run_worker(settings, ready_file=ready_file)


COMMANDS = (serve, api, worker, backup, restore)
