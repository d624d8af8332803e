"""Bytes to text, for a CSV and for the names in a ZIP."""

import codecs

import charset_normalizer

from intona_shared.errors import Problem


def decode(data: bytes, *, encoding: str | None, what: str, field: str) -> tuple[str, str]:
    """The text, and the encoding that was given or guessed. `what` names the bytes in a refusal."""
    if encoding is None:
        guess = charset_normalizer.from_bytes(data).best()
        if guess is None:
            detail = f"Cannot read {what} as text. If it is text, name its encoding in the `encoding` field."
            raise Problem(422, "unknown_encoding", detail, field=field)
        return str(guess), codecs.lookup(guess.encoding).name
    try:
        return data.decode(encoding), codecs.lookup(encoding).name
    except UnicodeError as error:
        detail = f"Cannot read {what} as {encoding}. Correct the `encoding` field, or leave it out."
        raise Problem(422, "wrong_encoding", detail, field="encoding") from error
    except (LookupError, ValueError) as error:
        detail = f"“{encoding}” is not a text encoding. Try utf-8, cp1252, cp949, cp932 or gb18030."
        raise Problem(422, "unknown_encoding", detail, field="encoding") from error
