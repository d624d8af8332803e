"""The command line. Each command imports what it needs when it runs, so that `--help` is instant."""

import os

import click

from intona_cli import (
    assignment_commands,
    client_commands,
    key_commands,
    lti_commands,
    server_commands,
    set_commands,
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="intona")
def main() -> None:
    """Tell how closely a learner's intonation follows a model recording."""
    # Numeric libraries read these once, on import. Work is spread over processes, with a thread each.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[name] = "1"


for command in (
    *server_commands.COMMANDS,
    *client_commands.COMMANDS,
    set_commands.sets,
    *assignment_commands.COMMANDS,
    key_commands.keys,
    lti_commands.lti,
):
    main.add_command(command)
