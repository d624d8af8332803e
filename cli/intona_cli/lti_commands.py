"""`intona lti`. These work on the store itself, so run them where the server's settings are."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from intona_cli.server_side import data_option, opened

if TYPE_CHECKING:
    from intona_shared.store.database import Database

owner_option = click.option(
    "--owner", default="default", show_default=True, help="Who owns the platform's assignments."
)
origin_option = click.option(
    "--origin",
    "origins",
    multiple=True,
    help="Another address of the LMS, such as https://canvas.example.edu.",
)


@contextmanager
def _store(data: Path) -> Iterator["Database"]:
    from intona_shared.errors import Problem

    with opened(data) as (_, database):
        try:
            yield database
        except Problem as problem:
            raise click.ClickException(problem.detail) from None


@click.group()
def lti() -> None:
    """Connect an LMS, such as Moodle or Canvas, by LTI 1.3."""


@lti.command()
@owner_option
@data_option
@click.option(
    "--url", envvar=["INTONA_PUBLIC_URL", "INTONA_URL"], default="http://127.0.0.1:8000", show_default=True
)
def invite(owner: str, data: Path, url: str) -> None:
    """Print an address for the LMS's dynamic registration. It works once, within a week."""
    from intona_shared.store.lti_platforms import create_invitation

    with _store(data) as database:
        click.echo(f"{url.rstrip('/')}/lti/register?invitation={create_invitation(database, owner)}")


@lti.command()
@click.option("--issuer", required=True, help="Moodle calls it the platform ID.")
@click.option("--client-id", required=True)
@click.option("--deployment-id", "deployments", required=True, multiple=True)
@click.option("--auth-url", required=True, help="Where browsers are sent to authenticate.")
@click.option("--token-url", required=True, help="Where access tokens are given.")
@click.option("--jwks-url", required=True, help="The LMS's public keys.")
@origin_option
@owner_option
@data_option
def add(data: Path, deployments: tuple[str, ...], origins: tuple[str, ...], **named: str) -> None:
    """Register a platform by hand, or change its addresses. Prints its id."""
    from intona_shared.lti.records import Platform
    from intona_shared.store.lti_platforms import add_platform

    platform = Platform(**named, deployments=list(deployments), more_origins=list(origins))
    with _store(data) as database:
        add_platform(database, platform, may_change=True)
    click.echo(platform.id)


@lti.command()
@click.argument("platform_id")
@click.option("--deployment-id", "deployments", multiple=True)
@origin_option
@data_option
def allow(platform_id: str, deployments: tuple[str, ...], origins: tuple[str, ...], data: Path) -> None:
    """Add a deployment or an address to a platform."""
    from intona_shared.store import lti_platforms

    if not deployments and not origins:
        raise click.UsageError("Give --deployment-id or --origin.")
    with _store(data) as database:
        lti_platforms.allow(database, platform_id, deployments, origins)
    click.echo(f"Changed {platform_id}.")


@lti.command("list")
@data_option
def list_(data: Path) -> None:
    """List the platforms, and the courses that have opened Intona."""
    from intona_shared.store.lti_courses import list_courses
    from intona_shared.store.lti_platforms import list_platforms

    with _store(data) as database:
        for platform in list_platforms(database):
            click.echo(
                f"{platform.id}  {platform.issuer}  client {platform.client_id}  owner {platform.owner}"
            )
            click.echo(f"  deployments  {' '.join(platform.deployments) or 'that of the first launch'}")
            click.echo(f"  origins      {' '.join(platform.origins)}")
            for course in list_courses(database, platform.id):
                click.echo(f"  course       {course.id}  {course.name}")


@lti.command()
@click.argument("platform_id")
@data_option
def remove(platform_id: str, data: Path) -> None:
    """Stop a platform's launches, tokens and grades. Its owner keeps the assignments."""
    from intona_shared.store.lti_platforms import remove_platform

    with _store(data) as database:
        remove_platform(database, platform_id)
    click.echo(f"Removed {platform_id}.")


@lti.command()
@click.argument("set_id")
@click.argument("course_id")
@data_option
def give(set_id: str, course_id: str, data: Path) -> None:
    """Let a course's teachers pick sentences from a reference set."""
    from intona_shared.store.lti_courses import find_course, give_set
    from intona_shared.store.reference_sets import find_set

    with _store(data) as database:
        if (course := find_course(database, course_id)) is None:
            raise click.ClickException("No course has that id. `intona lti list` shows the ids.")
        if (found := find_set(database, set_id)) is None or found.owner != course.owner:
            raise click.ClickException(f"{course.owner}, who owns the course, has no such reference set.")
        give_set(database, course.id, set_id)
    click.echo(f"Gave the set to {course.name}.")


@lti.command("rotate-key")
@data_option
def rotate_key(data: Path) -> None:
    """Sign with a new key from now on. Platforms fetch it by themselves."""
    from intona_shared.store import lti_keys

    with _store(data) as database:
        lti_keys.rotate_key(database)
    click.echo("The new key signs from now on. The old one is published for one more hour.")
