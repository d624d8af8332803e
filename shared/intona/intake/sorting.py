"""Gives every file that was handed over a role, or a reason why it has none."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from intona.errors import InputError
from intona.intake.files import NamedFile, NameOnly, Source, with_companions
from intona.intake.layout import IsSheet, Layout, is_old_output, is_table, may_be_audio
from intona.intake.names import extension, is_junk, keyword, split_path, stem
from intona.intake.nested import Unpacker
from intona.intake.refusals import over_limit
from intona.intake.sheets import Sheet, read_sheet
from intona.intake.table import lacks_every_column, required_columns
from intona.intake.unused import Reason, Unused, unused
from intona.limits import Limits

# What Intona and the LMSs call the tables that they make.
_MADE_NAME = re.compile(r"(?:results|feedback|contours|report|0\dd?dtw\w*)\d*|\w*grade(?:s|book)\w*")
_MADE_COLUMNS = frozenset({"algorithmversion", "dtwdistance", "referencestart", "f0hz"})


@dataclass(frozen=True)
class Given:
    """The files of a batch or a reference set, as the user handed them over."""

    sheet: NamedFile | None = None
    references: Sequence[NamedFile] = ()
    recordings: Sequence[NamedFile] = ()
    unsorted: Sequence[NamedFile] = ()  # an archive's or a folder's, whose names must tell their roles
    names_encoding: str | None = None  # in which the archive's names were read
    others: Sequence[NamedFile] = ()  # the rest of a folder that was sorted already; only names are read


@dataclass(frozen=True)
class Roles:
    """The user's own word on files inside a ZIP or a folder, by their names as the preview gives them."""

    as_sheet: str | None = None
    as_reference: Collection[str] = ()
    as_recording: Collection[str] = ()
    leave_out: Collection[str] = ()


@dataclass(frozen=True)
class Sorted:
    sheet: Sheet | None
    sheet_name: str | None
    references: list[Source]
    recordings: list[Source]
    encoding: str | None
    unused: list[Unused]


class SheetFinder:
    """Reads tables, and tells a sheet from earlier results and from an LMS's own files."""

    def __init__(self, encoding: str | None, limits: Limits, *, needs_audio_file: bool) -> None:
        self._encoding, self._limits, self._needs_audio_file = encoding, limits, needs_audio_file
        self._read: dict[int, Sheet] = {}
        self.refusal: InputError | None = None  # of the first table that may have been meant as the sheet

    def read(self, file: NamedFile) -> Sheet:
        limits = self._limits
        if file.size > limits.max_sheet_bytes:
            raise over_limit("The sheet has", "max_sheet_bytes", limits, unit="bytes", field="sheet")
        if id(file) not in self._read:
            data = b"".join(file.chunks())
            self._read[id(file)] = read_sheet(
                data, encoding=self._encoding, limits=limits, needs_audio_file=self._needs_audio_file
            )
        return self._read[id(file)]

    def is_sheet(self, file: NamedFile) -> bool:
        """A sheet with a fault is still the sheet, and is refused when it is read."""
        made = _MADE_NAME.fullmatch(keyword(stem(split_path(file.name)[-1])))
        if isinstance(file, NameOnly):
            return not made
        try:
            sheet = self.read(file)
        except InputError as error:
            if not made:
                self.refusal = self.refusal or error
            return not made and not lacks_every_column(error, required_columns(self._needs_audio_file))
        return not _MADE_COLUMNS.intersection(map(keyword, sheet.rows[0].extra))


def sort_files(
    given: Given,
    sort: Callable[[list[str], IsSheet], Layout],
    finder: SheetFinder,
    unpacker: Unpacker,
    roles: Roles,
) -> Sorted:
    inside = unpacker.opened(given.unsorted)
    loose_names = {file.name for file in (*given.references, *given.recordings)}
    gone = {name: unused(name, Reason.LEFT_OUT) for name in roles.leave_out}
    gone |= {name: unused(name, Reason.REPLACED) for name in loose_names}
    unsorted = [file for file in inside if file.name not in gone]
    layout = _layout(unsorted, sort, finder, roles, has_sheet=given.sheet is not None)
    everything = [*unsorted, *(file for file in given.others if not is_junk(split_path(file.name)))]

    def sources(loose: Sequence[NamedFile], indices: Sequence[int]) -> list[Source]:
        wanted = unpacker.opened([file for file in loose if not is_junk(split_path(file.name)[-1:])])
        everything.extend(wanted)
        audio = [file for file in wanted if may_be_audio(split_path(file.name))]
        return with_companions(audio, wanted) + with_companions([unsorted[i] for i in indices], unsorted)

    references = sources(given.references, layout.references)
    recordings = sources(given.recordings, layout.recordings)
    file = given.sheet if layout.sheet is None else unsorted[layout.sheet]
    sheet = finder.read(file) if file else None
    used = {id(file), *(id(each) for source in references + recordings for each in source.files)}
    left = [unused(each.name, _reason(each.name, layout)) for each in everything if id(each) not in used]
    encodings = [sheet.encoding if sheet else None, given.names_encoding, *unpacker.encodings]
    return Sorted(
        sheet,
        file.name if file else None,
        references,
        recordings,
        ", ".join(dict.fromkeys(filter(None, encodings))) or None,
        unpacker.unused + [gone[file.name] for file in inside if file.name in gone] + left,
    )


def _layout(
    files: Sequence[NamedFile],
    sort: Callable[[list[str], IsSheet], Layout],
    finder: SheetFinder,
    roles: Roles,
    *,
    has_sheet: bool,
) -> Layout:
    def called(names: Collection[str | None]) -> set[int]:
        wanted = set(names)
        return {index for index, file in enumerate(files) if file.name in wanted}

    sheet = None if has_sheet else min(called([roles.as_sheet]), default=None)
    layout = sort(
        [file.name for file in files], lambda index: sheet is None and finder.is_sheet(files[index])
    )
    references, recordings = called(roles.as_reference), called(roles.as_recording)
    return replace(
        layout,
        sheet=layout.sheet if sheet is None else sheet,
        references=tuple(sorted({*layout.references, *references} - recordings)),
        recordings=tuple(sorted({*layout.recordings, *recordings} - references)),
    )


def _reason(name: str, layout: Layout) -> Reason:
    path = split_path(name)
    if is_old_output(path):
        return Reason.OLD_OUTPUT
    if may_be_audio(path):
        return Reason.NOT_A_MODEL if layout.is_set else Reason.OTHER_MODELS
    if is_table(path):
        return Reason.NOT_THE_SHEET
    return Reason.TEXTS if extension(path[-1]) == "txt" else Reason.NOT_AUDIO
