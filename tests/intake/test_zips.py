import io
import struct
import tracemalloc
import zipfile

import pytest

from intona.errors import InputError
from intona.intake.zips import open_zip
from intona.limits import Limits


def directory_of(entries):
    """An archive that lists one file many times, and declares that it holds one."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a", b"")
    data = file.getvalue()
    start, end = data.index(b"PK\x01\x02"), data.index(b"PK\x05\x06")
    directory = data[start:end] * entries
    ending = struct.pack("<4s4H2LH", b"PK\x05\x06", 0, 0, 1, 1, len(directory), start, 0)
    return io.BytesIO(data[:start] + directory + ending)


@pytest.mark.parametrize("entries", [20_000, 200_000], ids=["too many", "too large to read"])
def test_a_huge_directory_is_refused_before_it_fills_memory(entries):
    file = directory_of(entries)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="INTONA_MAX_ARCHIVE_ENTRIES"):
            open_zip(file, field="archive", limits=Limits(max_archive_entries=5000))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 2_000_000


def test_a_directory_at_the_limit_opens():
    opened = open_zip(directory_of(5000), field="archive", limits=Limits(max_archive_entries=5000))
    assert len(opened.infolist()) == 5000


def test_the_guard_does_not_mistake_a_large_entry_for_a_directory():
    file, content = io.BytesIO(), b"PK\x01\x02" * 100_000
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a", content)
        archive.comment = b"makes zipfile search the tail"
    assert open_zip(file, field="archive", limits=Limits(max_archive_entries=1)).read("a") == content
