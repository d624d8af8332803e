"""Finds the files of a batch or a reference set on the user's disk."""

from pathlib import Path

from intona.errors import InputError
from intona.intake.files import DiskFile, files_under
from intona.intake.gathering import Given
from intona.intake.unused import unsupported


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def named(path: Path) -> DiskFile:
    return DiskFile(path.name, path)


def with_neighbours(*recordings: Path) -> list[DiskFile]:
    """Each recording, then any PitchTier and TextGrid that lie beside it."""
    paths = []
    for path in recordings:
        stems = dict.fromkeys([path.stem, path.stem.replace(" ", "_")])
        paths.append(path)
        for kind in ("PitchTier", "TextGrid"):
            beside = (path.parent / f"{stem}.{end}" for stem in stems for end in (kind, kind.lower()))
            paths += [each for each in beside if each.is_file()][:1]
    return [named(path) for path in dict.fromkeys(paths)]


def set_folder(folder: Path) -> list[DiskFile]:
    """A reference set's files inside a wrapping folder, so that a sole subfolder is still a label."""
    return [DiskFile(f"set/{file.name}", file.path) for file in files_under(folder)]


def beside_sheet(sheet: Path, *, has_set: bool) -> Given:
    """A sheet, with the notebook's two folders."""
    if advice := unsupported(named(sheet)):
        raise InputError("invalid_archive", advice, "path")

    def folder(name: str) -> list[DiskFile]:
        for path in sorted(sheet.parent.iterdir()):
            if path.name.lower() == name.lower() and path.is_dir():
                return files_under(path)
        raise InputError("missing_folder", f"There is no folder {name} beside {sheet}.", "path")

    return Given(named(sheet), [] if has_set else folder("NS_wav"), folder("Students_wav"))
