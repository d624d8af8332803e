"""The command line. Each command imports what it needs when it runs, so that `--help` is instant."""

import click

from intona_cli import client_commands, key_commands, server_commands


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="intona")
def main() -> None:
    """Tell how closely a learner's intonation follows a model recording."""


for command in (*server_commands.COMMANDS, *client_commands.COMMANDS, key_commands.keys):
    main.add_command(command)
