"""Gets the files that a job or a set needs into its pack, and nothing else of an archive."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

from intona.intake.archives import Entry
from intona.intake.files import NamedFile
from intona.intake.unpacking import contents_of
from intona_service.uploads import Pack, Upload
from intona_shared.blobs import blank_between
from intona_shared.records import Extent

Extents = dict[NamedFile, Extent]

LEAST_SHARE_USED = 0.9  # of an archive that becomes the pack, since what is blanked still takes room


def put_in_pack(pack: Pack, files: Iterable[NamedFile], archive: Upload | None = None) -> Extents:
    """Where each file then lies. An `archive` that is given may be overwritten, and cannot be read again."""
    distinct = list(dict.fromkeys(files))
    if archive and not pack.file.tell() and (in_place := _in_place(distinct, archive)):
        blank_between(archive.pack.file, in_place.values())
        pack.file = archive.pack.file
        return in_place
    zipped = [file for file in distinct if not isinstance(file, Upload)]
    unpacked: Extents = dict(zip(zipped, map(pack.append, contents_of(zipped)), strict=True))
    return unpacked | {file: file.extent for file in distinct if isinstance(file, Upload)}


def _in_place(files: Sequence[NamedFile], archive: Upload) -> Extents | None:
    """An archive that is not compressed holds its files end to end already, so they need no second copy."""
    own = (file for file in files if isinstance(file, Entry) and file.archive is archive.pack.file)
    plain = [entry for entry in own if not entry.is_deflated]
    if len(plain) < len(files) or sum(file.size for file in plain) < LEAST_SHARE_USED * archive.size:
        return None
    with ThreadPoolExecutor(1) as pool:
        # Storing the pack waits for the disk, which can write while the checksums are compared.
        written = pool.submit(os.fsync, archive.pack.file.fileno())
        extents: Extents = {entry: Extent("", *entry.checked_place()) for entry in plain}
    written.result()  # the system reports a failed write only once
    return extents
