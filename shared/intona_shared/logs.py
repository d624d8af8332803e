"""One JSON object a line on standard error, with no keys, signed links or users' text."""

import logging
import re
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import orjson

from intona_shared.settings import Settings

# Ids that every line of the current request or task carries.
log_context: ContextVar[dict[str, Any]] = ContextVar("log_context")

# gunicorn quotes the request line or a header when it cannot parse one.
_SECRETS = re.compile(r"\?\S*=\S*|bearer\s+\S+|intona_[\w-]{40,}", re.IGNORECASE)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": _SECRETS.sub("[hidden]", record.getMessage()).encode(errors="replace").decode(),
            **log_context.get({}),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[0]:
            # An exception's own text may quote a file name or a cell, so only its place is kept.
            line["exception"] = record.exc_info[0].__name__
            frames = traceback.extract_tb(record.exc_info[2])
            line["traceback"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return orjson.dumps(line).decode()


def configure_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    # Libraries stay at warning whatever the setting: below it they log names and addresses.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in ("intona_cli", "intona_service", "intona_shared", "intona_worker"):
        logging.getLogger(package).setLevel(settings.log_level.upper())
