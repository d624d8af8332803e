"""Bytes to text, for a CSV and for the names in a ZIP."""

import codecs
import re

from intona.errors import InputError

# What spreadsheets and archivers write on Windows and macOS.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp949", "cp932", "euc-jp", "gb18030", "big5hkscs", "cp874"),
    *(f"cp{page}" for page in range(1250, 1259)),
    *("cp850", "cp852", "cp866", "koi8-r", "mac-roman"),
)
_NON_ASCII_WORD = re.compile(rb"[A-Za-z]{0,12}+(?:[\x80-\xff].?)++[A-Za-z]*")


def decode(data: bytes, *, encoding: str | None, what: str, field: str) -> tuple[str, str]:
    """The text, and the encoding that was given or guessed. `what` names the bytes in a refusal."""
    name = encoding or _guess(data)
    if name is None:
        detail = f"Cannot read {what} as text. If it is text, choose its encoding."
        raise InputError("unknown_encoding", detail, field=field)
    try:
        return data.decode(name), codecs.lookup(name).name
    except UnicodeError as error:
        detail = f"Cannot read {what} as {name}. Choose another text encoding."
        raise InputError("wrong_encoding", detail, field="encoding" if encoding else field) from error
    except (LookupError, ValueError) as error:
        detail = f"“{name}” is not a text encoding. Try utf-8, cp1252, cp949, cp932 or gb18030."
        raise InputError("unknown_encoding", detail, field="encoding") from error


def _guess(data: bytes) -> str | None:
    import chardet  # slow to import, and seldom needed

    # English sentences and folder names would outweigh a few Chinese names. UTF-16 cannot be cut into words.
    sample = data if b"\0" in data else b"\n".join(dict.fromkeys(_NON_ASCII_WORD.findall(data)))
    guess = chardet.detect(sample, include_encodings=_ENCODINGS, prefer_superset=True, compat_names=False)
    return guess["encoding"]
