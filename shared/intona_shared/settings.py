"""The operator's settings. Each field is the environment variable `INTONA_<FIELD>`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from intona.limits import Limits


class SettingError(Exception):
    """A setting that cannot be used. The message names it."""


@dataclass(frozen=True)
class Settings:
    data: Path = Path("intona-data")
    broker_url: str = ""
    database_url: str = ""
    blob_url: str = ""
    api_key: str = field(default="", repr=False)
    metrics_token: str = field(default="", repr=False)
    public_url: str = ""
    cors_origins: tuple[str, ...] = ()
    webhook_private_hosts: tuple[str, ...] = ()
    webhook_retry_seconds: float = 5.0
    api_processes: int = 2
    concurrency: int = 0  # as many as the worker has cores
    link_seconds: int = 3600
    retention_days: float = 30.0
    lease_seconds: float = 15.0
    step_timeout_seconds: int = 180
    silence_seconds: int = 60
    lost_audio_seconds: float = 6 * 3600.0
    log_level: str = "info"
    limits: Limits = field(default_factory=Limits)

    @property
    def scratch(self) -> Path:
        """Files being written. Beside the local blobs, so that storing one is a rename."""
        return self.data / "tmp"


def load_settings(environ: Mapping[str, str] = os.environ) -> Settings:
    settings = Settings(**_given(Settings, environ), limits=Limits(**_given(Limits, environ)))
    if settings.log_level.lower() not in ("debug", "info", "warning", "error"):
        raise SettingError("INTONA_LOG_LEVEL must be debug, info, warning or error.")
    return settings


def _given(record: type, environ: Mapping[str, str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for each in fields(record):
        name = f"INTONA_{each.name.upper()}"
        if text := environ.get(name, "").strip():
            values[each.name] = _parse(name, text, each.type)
    return values


def _parse(name: str, text: str, kind: Any) -> Any:
    if kind == tuple[str, ...]:
        return tuple(text.replace(",", " ").split())
    if kind not in (int, float):
        return kind(text)
    try:
        if (number := kind(text)) > 0:
            return number
    except ValueError:
        pass
    raise SettingError(f"{name} must be a {'whole ' if kind is int else ''}number above 0, not {text!r}.")
