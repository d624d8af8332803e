"""Who handed a file in, where it is named as an LMS's download names it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from intona.intake.names import Parts, compose
from intona.results import Lms

_MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>[0-9]+)_assignsubmission_[a-z]")
_GROUP = re.compile(
    r"(?:(?:default )?(?:team|group|groupe|gruppe|grupo|gruppo|groep|[eé]quipe|equipo|группа|команда)"
    r"(?:[ _-].*|[0-9]+)?|(?:그룹|모둠|팀|グループ|小组)\s*\w{1,2}|.*[0-9A-Z]\s*[조팀组班])",
    re.IGNORECASE,
)
# Matched against the whole path.
_MARKED = (
    # Blackboard. The text beside a student's files ends after the date.
    re.compile(r"_(?P<name>[^_/]+)_attempt_\d{4}(?:-\d\d){5}"),
    # Brightspace
    re.compile(r"(?:^|/)(?P<id>\d+)-\d+ - (?P<name>[^/]+?) ?- [^/-]*20\d\d"),
    # Sakai
    re.compile(r"(?:^|/)(?P<name>[^/(]+)\((?P<id>[^/()]+)\)/(?:Submission attachment|timestamp\.txt)"),
    # Microsoft Teams
    re.compile(r"(?:^|/)(?:Submitted|Working) files/(?P<name>[^/]+)/"),
    # Canvas gives no user id under anonymous grading.
    re.compile(r"(?:^|/)(?:LATE_)?(?P<name>anon_[A-Za-z0-9]{5})_[0-9]+_."),
    # Zoom, with a file for each participant: the name, a digit or two, and the recording's number.
    re.compile(r"(?:^|/)audio(?P<name>[^\d/_ -][^\d/]*)\d{10,13}\.m4a$"),
)
_BLACKBOARD_TITLE = re.compile(r"(?P<start>[^/]*)_attempt_\d{4}(?:-\d\d){5}")
_LONGEST_PATH = 1_000

# Canvas keeps a name's letters, digits, underscores and combining marks.
_CANVAS_NAME = r"(?:\w|[^\x00-\x7f])+?"
_CANVAS_IDS = r"_(?:LATE_|late_)?(?P<id>[1-9][0-9]*)_(?P<file>[1-9][0-9]*)_."
_CANVAS = re.compile(rf"(?P<name>{_CANVAS_NAME}){_CANVAS_IDS}")
_CANVAS_NUMBERED = re.compile(rf"(?P<name>{_CANVAS_NAME}_[0-9]{{1,2}}){_CANVAS_IDS}")
_CANVAS_PAGE = re.compile(rf"(?P<name>{_CANVAS_NAME})_(?:LATE_|late_)?(?P<id>[0-9]+)_(?:text|link)\.html")
_DATE = re.compile(r"20[0-9]{2}(?:_1?[0-9]|[01][0-9][0-3][0-9]_[0-9]{1,6})")


@dataclass(frozen=True)
class Submitter:
    name: str
    lms: Lms | None  # None for one whose grades go back in the plain form
    lms_id: str | None


def find_submitters(paths: Sequence[Parts]) -> list[Submitter | None]:
    """The LMS's student for each path that is laid out as an LMS's download is."""
    marked = [marked_submitter(path) for path in paths]
    return _whole_user_names(paths, marked) if any(marked) else _canvas_submitters(paths)


def marked_submitter(path: Parts) -> Submitter | None:
    """The layouts that one name is enough to tell."""
    if moodle := next(filter(None, map(_MOODLE.match, path)), None):
        name = compose(moodle["name"])
        # A group's number is its own id, which may well be some student's participant id too.
        return Submitter(name, "moodle", None if _GROUP.fullmatch(name) else moodle["id"])
    text = compose("/".join(path))[:_LONGEST_PATH]
    match = next(filter(None, (layout.search(text) for layout in _MARKED)), None)
    return Submitter(match["name"].strip(), None, match.groupdict().get("id")) if match else None


def _whole_user_names(paths: Sequence[Parts], found: list[Submitter | None]) -> list[Submitter | None]:
    """Blackboard's user names may hold underscores, as its titles may. The title is what all share."""
    starts = {
        index: match["start"].split("_")
        for index, path in enumerate(paths)
        if found[index] and (match := next(filter(None, map(_BLACKBOARD_TITLE.match, path)), None))
    }
    title = 0
    while starts and all(len(s) > title + 1 for s in starts.values()):
        if len({start[title] for start in starts.values()}) > 1:
            break
        title += 1
    if title:
        for index, start in starts.items():
            found[index] = Submitter(compose("_".join(start[title:])), None, None)
    return found


def _canvas_submitters(paths: Sequence[Parts]) -> list[Submitter | None]:
    """Canvas's names have no marker, and kim_2024_11_30.wav looks like one. So the files must agree.

    In a real download, names are in lower case, a user id has one name, and ids are no dates.
    """
    # A ZIP that a student handed in has become a folder.
    names = [next((p for p in map(compose, path) if _CANVAS.match(p)), compose(path[-1])) for path in paths]
    pages = [_CANVAS_PAGE.fullmatch(name) for name in names]
    matches = [m if m and m["name"] == m["name"].lower() else None for m in _canvas_matches(names)]
    matches = [None if page else match for match, page in zip(matches, pages, strict=True)]
    found = list({match.string: match for match in matches if match}.values())
    agree = (
        2 * sum(map(bool, matches)) > pages.count(None)
        and len({m["id"] for m in found}) == len({(m["id"], m["name"]) for m in found})
        and not all(_DATE.fullmatch(f"{m['id']}_{m['file']}") for m in found)
        # With one student there are no others' ids to check against, but each file has its own.
        and (len({m["name"] for m in found}) > 1 or len({m["file"] for m in found}) == len(found))
    )
    either = [match or page for match, page in zip(matches, pages, strict=True)]
    return [Submitter(m["name"], "canvas", m["id"]) if m and agree else None for m in either]


def _canvas_matches(names: Sequence[str]) -> list[re.Match[str] | None]:
    """In kim_2_4021_88310_x the name ends in a number; in kim_21_883_1_x the file's own name starts with one.

    The right reading has ids about as long as the classmates' are.
    """
    readings = [[m for m in (_CANVAS.match(n), _CANVAS_NUMBERED.match(n)) if m] for n in names]
    plain = [each[0] for each in readings if len(each) == 1]
    usual = {part: median(len(m[part]) for m in plain) for part in ("id", "file")} if plain else {}

    def oddness(match: re.Match[str]) -> float:
        if usual:
            return sum(abs(len(match[part]) - length) for part, length in usual.items())
        return -min(len(match["id"]), len(match["file"]))

    return [min(each, key=oddness, default=None) for each in readings]
