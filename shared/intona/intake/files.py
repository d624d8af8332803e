"""A user's file, wherever it lies: on disk, in an archive, or in an upload."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Protocol

from intona.errors import InputError
from intona.intake.names import Parts, extension, fold, is_junk, quoted, split_path, stem

CHUNK_BYTES = 1 << 20
_COMPANIONS = ("pitchtier", "textgrid")  # in the order of Source's fields


class NamedFile(Protocol):
    @property
    def name(self) -> str:
        """As the user knows it, with any folders."""

    @property
    def size(self) -> int: ...

    def chunks(self) -> Iterator[bytes]: ...


@dataclass(frozen=True)
class DiskFile:
    name: str
    path: Path

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    def chunks(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            while chunk := file.read(CHUNK_BYTES):
                yield chunk


@dataclass(frozen=True)
class NameOnly:
    """Enough of a file to plan with."""

    name: str
    size: int = 0

    def chunks(self) -> Iterator[bytes]:
        return iter(())


@dataclass(frozen=True)
class Source:
    """A recording, with the files that belong to it."""

    audio: NamedFile
    pitch_tier: NamedFile | None = None
    textgrid: NamedFile | None = None

    @property
    def files(self) -> list[NamedFile]:
        return [file for file in (self.audio, self.pitch_tier, self.textgrid) if file]


def files_under(folder: Path) -> list[DiskFile]:
    """Each named by its path from `folder`, without what operating systems leave behind."""
    depth = len(folder.parts)
    paths = sorted(folder.rglob("*"), key=attrgetter("parts"))
    found = (DiskFile("/".join(path.parts[depth:]), path) for path in paths)
    return [each for each in found if not is_junk(split_path(each.name)) and each.path.is_file()]


def with_companions(audio: Sequence[NamedFile], beside: Sequence[NamedFile]) -> list[Source]:
    """Give each recording the PitchTier and the TextGrid in `beside` that have its folder and its stem."""
    found: dict[tuple[str, Parts], list[NamedFile]] = defaultdict(list)
    for file in beside:
        if (kind := extension(split_path(file.name)[-1])) in _COMPANIONS:
            found[kind, _place(file)].append(file)
    if not found:
        return [Source(file) for file in audio]
    return [Source(file, *(_only(found.get((k, _place(file)), [])) for k in _COMPANIONS)) for file in audio]


def _place(file: NamedFile) -> Parts:
    *folders, name = split_path(file.name)
    # Praat names a file after its object, in which it has turned spaces into underscores.
    return (*folders, fold(stem(name).replace(" ", "_")))


def _only(files: Sequence[NamedFile]) -> NamedFile | None:
    if len(files) > 1:
        names = quoted([file.name for file in files])
        raise InputError("ambiguous_file", f"{names} belong to the same recording. Keep one of them.")
    return files[0] if files else None
