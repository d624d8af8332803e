"""File names as text: splitting them, and telling when two spellings are one name."""

import re
import unicodedata
from collections.abc import Sequence

Parts = tuple[str, ...]

# The dot in an id such as 1.10 or 2.3a starts no extension.
_EXTENSION = re.compile(r"(?<=.)\.(?:[a-z][a-z0-9]{1,8}|3g[a-z0-9]{1,2}|7z)\s*$", re.IGNORECASE)
# Spaces go, except between digits: "S1 1" is not "S11".
_STRAY_SPACE = re.compile(r"(?<!\d) | (?!\d)")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
_SEPARATORS = re.compile(r"[\W_]+")

# What looks like a Sent_NO: 7, 3a or 1.10, but not a student number.
NUMBERED = re.compile(r"\d{1,4}(?:\.\d+)?[a-z]?", re.IGNORECASE)

REFERENCE_FOLDERS = frozenset(
    {"nswav", "native", "natives", "reference", "references", "ref", "refs", "model", "models"}
)
RECORDING_FOLDERS = frozenset(
    {"studentswav", "studentwav", "student", "students", "learners", "recordings", "submissions"}
)


def split_path(name: str) -> Parts:
    """The folders and the file of a POSIX or Windows path. Never empty."""
    parts = name.replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", ".", "..")) or ("",)


def is_junk(path: Parts) -> bool:
    """Whether an operating system or an office program left this file behind."""
    name = path[-1]
    return (
        not name
        or name.startswith(("~$", "._"))
        or name.lower() in ("thumbs.db", "desktop.ini", "icon\r")
        # Moodle users with a single name often have "." for the other.
        or any(part == "__MACOSX" or (part[0] == "." and "_assignsubmission_" not in part) for part in path)
    )


def stem(file_name: str) -> str:
    return _EXTENSION.sub("", file_name)


def extension(file_name: str) -> str:
    """In lower case, without the dot."""
    return file_name[len(stem(file_name)) + 1 :].strip().lower()


def compose(text: str) -> str:
    """macOS stores accents and Hangul decomposed; keyboards type them composed."""
    return unicodedata.normalize("NFC", text)


def fold(text: str) -> str:
    """What is left of a name without letter case, stray spaces and Unicode form."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))
    text = " ".join(text.casefold().split())
    return _STRAY_SPACE.sub("", text) if " " in text else text


def keyword(text: str) -> str:
    """A heading or folder name reduced to its letters and digits: "Audio file " is "audiofile"."""
    return _SEPARATORS.sub("", fold(text))


def shared_folders(paths: Sequence[Parts]) -> int:
    """How many leading folders all the paths have in common."""
    folders = {path[:-1] for path in paths}
    if not folders:
        return 0
    first, last = min(folders), max(folders)
    return next((i for i, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), len(first))


def below_root(paths: Sequence[Parts]) -> list[Parts]:
    """Each path without the wrapping folders, and without anything up to a folder like Students_wav."""
    shared = shared_folders(paths)
    starts = {
        folders: max([shared, *(i + 1 for i, f in enumerate(folders) if keyword(f) in RECORDING_FOLDERS)])
        for folders in {path[:-1] for path in paths}
    }
    return [path[starts[path[:-1]] :] for path in paths]


def quoted(names: Sequence[str], *, most: int = 4) -> str:
    """Names for a message: “a”, “b” and “c”."""
    shown = [f"“{name if len(name) <= 200 else name[:200] + '…'}”" for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
