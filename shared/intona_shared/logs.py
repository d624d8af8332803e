"""One JSON object a line on standard error, with no keys, signed links or users' text."""

import logging
import re
import traceback
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import orjson

from intona_shared.settings import Settings

# Ids that every line of the current request or task carries.
log_context: ContextVar[dict[str, Any]] = ContextVar("log_context")

HIDDEN = "[hidden]"
LONGEST_MESSAGE = 500
MOST_CAUSES = 5

_SECRETS = re.compile(
    r"\?\S*=\S*|bearer\s+\S+|(?:intona|learner|teacher)_[\w-]{40,}|(?<=://)[^\s/]*@", re.IGNORECASE
)
# How a message carries a name, a cell or a file. A quote reaches to the last of its kind, or to the end.
_USERS_TEXT = re.compile(
    r"""(?<!\w)b?(?:'.*'|".*"|['"].*)|“.*”|“.*"""
    r"|[^\s\[(]*(?:[/\\@]|[^\x00-\x7f]|\w\.[A-Za-z])\S*",  # a path, an address, another script, a file name
    re.DOTALL,
)
# Python words these itself, and what they quote are names in the code.
_ABOUT_CODE = (AttributeError, ImportError, NameError, TypeError)
_NAMES_CODE = re.compile(r"has no attribute|not defined|module named|import name|operand|object is not|\(\) ")


def _texts_at_hand(error: BaseException) -> set[str]:
    """The text in the variables of the frames that the error passed through, and in their records."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    values = [value for frame in frames for value in list(frame.f_locals.values())]
    # By type, since to ask a proxy for its class would run its code.
    records = [value for value in values if is_dataclass(type(value))]
    values += [getattr(record, field.name, None) for record in records for field in fields(record)]
    return {value for value in values if type(value) is str and value.strip()}


def describe(error: BaseException) -> str:
    """The error's type and the first line of its message, less whatever may be a user's."""
    cause = getattr(error, "orig", None) or error  # SQLAlchemy adds the statement
    message = str(cause).partition("\n")[0]
    if not (isinstance(cause, _ABOUT_CODE) and _NAMES_CODE.search(message)):
        for text in sorted(_texts_at_hand(error), key=len, reverse=True):
            if text in message and not text.startswith(message):  # a variable may hold the message itself
                message = re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", HIDDEN, message)
        message = _USERS_TEXT.sub(HIDDEN, message[:LONGEST_MESSAGE])
    return _printable(f"{type(cause).__name__}: {message}".removesuffix(": "))


def _printable(text: str) -> str:
    return _SECRETS.sub(HIDDEN, text).encode(errors="replace").decode()


def _causes(error: BaseException | None) -> Iterator[dict[str, Any]]:
    """The error, then what it was raised from."""
    while error:
        frames = traceback.extract_tb(error.__traceback__)
        yield {
            "exception": describe(error),
            "traceback": [f"{frame.filename}:{frame.lineno} {frame.name}: {frame.line}" for frame in frames],
        }
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        if record.name.startswith("gunicorn"):  # it quotes a request's path, or a header that it cannot parse
            message = _USERS_TEXT.sub(HIDDEN, message[:LONGEST_MESSAGE])
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": _printable(message),
            **log_context.get({}),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[1]:
            raised, *causes = islice(_causes(record.exc_info[1]), MOST_CAUSES)
            line |= raised | ({"causes": causes} if causes else {})
        return orjson.dumps(line).decode()


def configure_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    # Libraries stay at warning whatever the setting: below it they log names and addresses.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in ("intona_cli", "intona_service", "intona_shared", "intona_worker"):
        logging.getLogger(package).setLevel(settings.log_level.upper())
