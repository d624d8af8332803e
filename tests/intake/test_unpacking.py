"""Recordings that are inflated side by side still come whole, and in order."""

import io
import zipfile

import numpy as np
import pytest

from intona.errors import InputError
from intona.intake.archives import open_archive
from intona.intake.unpacking import GROUP_BYTES, contents_of
from intona.limits import Limits

SIZES = [0, 10, GROUP_BYTES + 1, *[GROUP_BYTES // 3] * 30, 7]
FILES = [
    np.random.default_rng(at).integers(4, size=size, dtype=np.uint8).tobytes()
    for at, size in enumerate(SIZES)
]


def zipped():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for at, data in enumerate(FILES):
            archive.writestr(f"{at}.wav", data)
    return file.getvalue(), archive.infolist()


def read(data):
    entries = open_archive(io.BytesIO(data), encoding=None, limits=Limits()).entries
    return [b"".join(chunks) for chunks in contents_of(entries)]


def test_every_file_comes_whole_and_in_order():
    assert read(zipped()[0]) == FILES


@pytest.mark.parametrize("damaged", [2, 20])
def test_damage_names_its_file(damaged):
    data, infos = zipped()
    at = infos[damaged].header_offset + 1000
    with pytest.raises(InputError, match=f"damaged at “{damaged}.wav”"):
        read(data[:at] + bytes(50) + data[at + 50 :])
