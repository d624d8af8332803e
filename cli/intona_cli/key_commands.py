"""`intona keys`. These work on the store itself, so run them where the server's settings are."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from intona_cli.server_side import data_option, opened

if TYPE_CHECKING:
    from intona_shared.store.database import Database

owner_option = click.option("--owner", default="default", show_default=True, help="Whose jobs the key opens.")


def sign_in_link(database: "Database", url: str, owner: str) -> str:
    """The token is no key: it works once, and as a fragment it is never sent in an address."""
    from intona_shared.store.keys import KeyKind, create_key

    return f"{url.rstrip('/')}/#sign-in={create_key(database, owner, KeyKind.SIGN_IN)[1]}"


@click.group()
def keys() -> None:
    """Create, list and revoke API keys."""


@keys.command()
@owner_option
@data_option
def create(owner: str, data: Path) -> None:
    """Print a new key. It is stored hashed, and cannot be shown again."""
    from intona_shared.store.keys import create_key, webhook_secrets

    with opened(data) as (settings, database):
        key_id, key = create_key(database, owner)
        store = "the database" if settings.database_url else settings.data
        click.echo(
            f"Key {key_id} of {owner}, in {store}. Webhook secret: {webhook_secrets(database)[owner]}",
            err=True,
        )
        click.echo(key)


@keys.command("list")
@data_option
def list_(data: Path) -> None:
    """List each owner's webhook secret and keys."""
    from intona_shared.store.keys import list_keys, webhook_secrets

    with opened(data) as (_, database):
        records = list_keys(database)
        for owner, secret in sorted(webhook_secrets(database).items()):
            click.echo(f"{owner}  webhook secret {secret}")
            for key in (record for record in records if record.owner == owner):
                made = f"{datetime.fromtimestamp(key.created_at, UTC):%Y-%m-%d %H:%M} UTC"
                click.echo(f"  {key.id}  {key.kind:8} {made}{'  revoked' if key.revoked else ''}")


@keys.command()
@click.argument("key_id")
@data_option
def revoke(key_id: str, data: Path) -> None:
    """Stop a key from working. Its owner keeps the jobs."""
    from intona_shared.store.keys import revoke_key

    with opened(data) as (_, database):
        if not revoke_key(database, key_id):
            raise click.ClickException("No key has that id. `intona keys list` shows the ids.")
    click.echo(f"Revoked {key_id}.")


@keys.command()
@owner_option
@data_option
@click.option(
    "--url", envvar=["INTONA_PUBLIC_URL", "INTONA_URL"], default="http://127.0.0.1:8000", show_default=True
)
def link(owner: str, data: Path, url: str) -> None:
    """Print a link that opens the page signed in. It works once, within a day."""
    with opened(data) as (_, database):
        click.echo(sign_in_link(database, url, owner))
