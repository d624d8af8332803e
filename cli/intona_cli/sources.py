"""Finds the files of a batch on the user's disk."""

from pathlib import Path

from intona_cli.client import Client, Fields, NamedFile, Refused


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def files_under(folder: Path) -> list[NamedFile]:
    """Each named by its path from `folder`. Hidden files are left out."""
    found = (NamedFile(path.relative_to(folder).as_posix(), path) for path in sorted(folder.rglob("*")))
    return [each for each in found if "/." not in f"/{each.name}" and each.path.is_file()]


def _beside(sheet: Path, name: str) -> list[NamedFile]:
    folders = [path for path in sheet.parent.iterdir() if path.name.lower() == name.lower() and path.is_dir()]
    if not folders:
        raise Refused(f"There is no folder {name} beside {sheet}.")
    return files_under(folders[0])


def batch_files(client: Client, source: Path, set_id: str | None) -> Fields:
    if source.is_dir():
        files = {each.name: each for each in files_under(source)}
        layout = client.post(
            "/v1/batches/layout", [*(("names", name) for name in files), ("reference_set", set_id)]
        )
        sheet = files.get(layout["sheet"])
        references, recordings = (
            [files[name] for name in layout[role]] for role in ("references", "recordings")
        )
    elif is_zip(source):
        return [("archive", NamedFile(source.name, source))]
    else:
        sheet = NamedFile(source.name, source)
        references, recordings = [] if set_id else _beside(source, "NS_wav"), _beside(source, "Students_wav")
    return [
        ("sheet", sheet),
        *(("references", each) for each in references),
        *(("recordings", each) for each in recordings),
    ]
