"""What in an archive is the sheet, what is a reference, and what is a recording."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

from intona.errors import InputError
from intona.intake.downloads import find_submitters
from intona.intake.matching import LabelIndex
from intona.intake.names import (
    NUMBERED,
    RECORDING_FOLDERS,
    REFERENCE_FOLDERS,
    Parts,
    extension,
    keyword,
    quoted,
    shared_folders,
    split_path,
    stem,
)

_SHEETS = frozenset({"xlsx", "xlsm", "xlsb", "xls", "ods", "csv", "tsv"})
# Audio is known by its content, so every file that is not plainly something else is tried as audio.
_DOCUMENTS = _SHEETS.union(
    ("pdf", "doc", "docx", "odt", "rtf", "txt", "md", "hwp", "hwpx", "pages", "numbers", "ppt", "pptx"),
    ("html", "htm", "xml", "json", "ipynb", "py", "log", "m3u", "url", "lnk", "srt", "vtt"),
    ("png", "jpg", "jpeg", "gif", "heic", "bmp", "svg", "webp", "tif", "tiff"),
    ("textgrid", "pitch", "pitchtier", "praat", "eaf", "lab", "pk", "pkf", "asd"),
)
_USUAL_SHEET = "dtwaudiolist"
_MOST_TABLES = 10  # that are opened in search of the sheet

IsSheet = Callable[[int], bool]


@dataclass(frozen=True)
class Layout:
    """Indices into the archive's names."""

    sheet: int | None
    references: tuple[int, ...]
    recordings: tuple[int, ...]
    is_set: bool = False


def may_be_audio(path: Parts) -> bool:
    kind = extension(path[-1])
    # An old Audacity project keeps its sound in pieces, under NAME_data.
    is_piece = kind == "au" and any(folder.endswith("_data") for folder in path[:-1])
    return kind not in _DOCUMENTS and not is_piece


def is_table(path: Parts) -> bool:
    return extension(path[-1]) in _SHEETS


def sort_entries(
    names: Sequence[str],
    is_sheet: IsSheet = lambda _: True,
    *,
    has_sheet: bool,
    has_set: bool,
    loose_labels: Collection[str] = (),
) -> Layout:
    """Sort a batch's archive. Models that came beside it, with `loose_labels`, add to its own."""
    paths, audio = _paths_and_audio(names)
    submitters = find_submitters(list(paths.values()))
    submitted = {index for index, submitter in zip(paths, submitters, strict=True) if submitter}
    roles = {i: "recording" if i in submitted else _role(paths[i][:-1]) for i in audio}
    references = [index for index in audio if roles[index] == "reference"]
    if len(references) == len(audio) and not any(keyword(f) == "nswav" for i in audio for f in paths[i]):
        references = []  # only a wrapping folder that happens to be called "Models"
    if not references and not has_set:
        references = _unmarked_references(paths, roles)
        if loose_labels and not _adds_sentences([paths[index] for index in references], loose_labels):
            references = []
    recordings = sorted(set(audio) - set(references))

    sheet = None
    if not has_sheet:
        # With a set a batch needs no sheet, and one in a student's folder is homework.
        own = {index: path for index, path in paths.items() if index not in submitted}
        top = shared_folders(list(paths.values())) if has_set or loose_labels else None
        sheet = _find_sheet(own, is_sheet, deepest=top)
    return Layout(sheet, () if has_set else tuple(references), tuple(recordings))


def _adds_sentences(paths: Sequence[Parts], labels: Collection[str]) -> bool:
    """Where models were sent, files that only look like models must be needed, or they are a student's."""
    stems, index = [stem(path[-1]).strip() for path in paths], LabelIndex(labels)
    return all(map(NUMBERED.fullmatch, stems)) and not all(map(index.find, stems))


def sort_reference_entries(
    names: Sequence[str], is_sheet: IsSheet = lambda _: True, *, has_sheet: bool
) -> Layout:
    """Sort a reference set's archive. It has no recordings, unless it is a whole class's folder."""
    paths, audio = _paths_and_audio(names)
    roles = {index: _role(paths[index][:-1]) for index in audio}
    if {"reference", "recording"} <= set(roles.values()):
        audio = [index for index in audio if roles[index] == "reference"]
    return Layout(
        None if has_sheet else _find_sheet(paths, is_sheet, deepest=None), tuple(audio), (), is_set=True
    )


def _paths_and_audio(names: Sequence[str]) -> tuple[dict[int, Parts], list[int]]:
    paths = {index: split_path(name) for index, name in enumerate(names)}
    paths = {index: path for index, path in paths.items() if not is_old_output(path)}
    return paths, [index for index, path in paths.items() if may_be_audio(path)]


def is_old_output(path: Parts) -> bool:
    return any(keyword(folder).startswith("dtwoutput") for folder in path[:-1])


@lru_cache(maxsize=256)
def _role(folders: Parts) -> str | None:
    """The innermost folder with a telling name decides."""
    for word in map(keyword, reversed(folders)):
        if word in REFERENCE_FOLDERS:
            return "reference"
        if word in RECORDING_FOLDERS:
            return "recording"
    return None


def _unmarked_references(paths: dict[int, Parts], roles: dict[int, str | None]) -> list[int]:
    """The references of an archive that has no folder named for them. Never all of the audio."""
    outside = [index for index, role in roles.items() if role != "recording"]
    if 0 < len(outside) < len(roles):
        return outside
    stems = {index: stem(paths[index][-1]).strip() for index in roles}
    numbered = [index for index in roles if NUMBERED.fullmatch(stems[index])]
    unprefixed = [index for index in roles if "_" not in stems[index]]
    for candidates in (numbered, unprefixed):
        depth = min((len(paths[index]) for index in candidates), default=0)
        topmost = [index for index in candidates if len(paths[index]) == depth]
        if len({paths[index][:-1] for index in topmost}) == 1 and len(topmost) < len(roles):
            return topmost
    return []


def _find_sheet(paths: dict[int, Parts], is_sheet: IsSheet, *, deepest: int | None) -> int | None:
    """The sheet with the usual name, or else the topmost one, at most `deepest` folders down."""
    candidates = [
        index
        for index, path in paths.items()
        if keyword(stem(path[-1])) == _USUAL_SHEET and extension(path[-1]) in _SHEETS | {"txt"}
    ]
    if not candidates:
        tables = [
            i for i, path in paths.items() if is_table(path) and (deepest is None or len(path) - 1 <= deepest)
        ]
        candidates = list(
            filter(is_sheet, sorted(tables, key=lambda index: len(paths[index]))[:_MOST_TABLES])
        )
    depth = min((len(paths[index]) for index in candidates), default=0)
    topmost = [index for index in candidates if len(paths[index]) == depth]
    if len(topmost) > 1:
        detail = (
            f"There are several sheets: {quoted(['/'.join(paths[index]) for index in topmost])}. "
            "Keep one of them."
        )
        raise InputError("ambiguous_sheet", detail, field="archive")
    return topmost[0] if topmost else None
