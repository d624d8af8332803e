"""Who made a recording, read from its name: Moodle's or Canvas's layout, a folder, or a prefix."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from intona.intake.names import Parts, compose, stem
from intona.results import Lms

_MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>[0-9]+)_assignsubmission_[a-z]")
_CANVAS = re.compile(r"(?P<name>\w+?)_(?:LATE_|late_)?(?P<id>[1-9][0-9]*)_(?P<file>[1-9][0-9]*)_.")
# Under anonymous grading Canvas gives no user id.
_CANVAS_ANONYMOUS = re.compile(r"(?:LATE_)?(anon_[A-Za-z0-9]{5})_[0-9]+_.")
_CANVAS_PAGES = ("_text.html", "_link.html")  # typed and linked submissions
_DATE = re.compile(r"20[0-9]{2}(?:_1?[0-9]|[01][0-9][0-3][0-9]_[0-9]{4,6})")


@dataclass(frozen=True)
class Submitter:
    name: str
    lms: Lms
    lms_id: str


def find_submitters(paths: Sequence[Parts]) -> list[Submitter | None]:
    """The LMS's student for each path that is laid out as an LMS's download is."""
    moodle = [moodle_submitter(path) for path in paths]
    return moodle if any(moodle) else _canvas_submitters(paths)


def student_from_path(path: Parts) -> str:
    """The folder, or else the file name's prefix. `path` is without wrapping folders."""
    if len(path) > 1:
        return compose("/".join(path[:-1])).strip()
    if anonymous := _CANVAS_ANONYMOUS.match(path[0]):
        return anonymous[1]
    name = compose(stem(path[0])).strip()
    return name.partition("_")[0].strip() or name


def moodle_submitter(path: Parts) -> Submitter | None:
    match = next(filter(None, map(_MOODLE.match, path)), None)
    return Submitter(compose(match["name"]), "moodle", match["id"]) if match else None


def _canvas_submitters(paths: Sequence[Parts]) -> list[Submitter | None]:
    """Canvas's names have no marker, and kim_2024_11_30.wav looks like one. So the files must agree.

    In a real download, names are in lower case, a user id has one name, and ids are no dates.
    """
    matches = [_CANVAS.match(compose(path[-1])) for path in paths]
    matches = [m if m and m["name"] == m["name"].lower() else None for m in matches]
    found = [match for match in matches if match]
    pages = sum(path[-1].endswith(_CANVAS_PAGES) for path in paths)
    agree = (
        2 * len(found) > len(paths) - pages
        and len({m["id"] for m in found}) == len({(m["id"], m["name"]) for m in found})
        and not all(_DATE.fullmatch(f"{m['id']}_{m['file']}") for m in found)
        # With one student there are no others' ids to check against, but each file has its own.
        and (len({m["name"] for m in found}) > 1 or len({m["file"] for m in found}) == len(found))
    )
    return [Submitter(m["name"], "canvas", m["id"]) if m and agree else None for m in matches]
