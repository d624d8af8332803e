"""Batches built from the example class."""

import io
import zipfile

from tests.processes import EXAMPLES

REFERENCES = sorted((EXAMPLES / "NS_wav").iterdir())
RECORDINGS = sorted((EXAMPLES / "Students_wav").iterdir())


def csv_sheet(rows, header="Sent_NO,Audio_File"):
    return "sheet.csv", "\n".join([header, *(",".join(map(str, row)) for row in rows)]).encode()


def zipped(files, method=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else content.read_bytes())
    return "upload.zip", buffer.getvalue()


def large_class(rows, *, distinct=None):
    """The fields of a batch whose `distinct` recordings differ in their last samples."""
    originals = [path.read_bytes() for path in RECORDINGS]
    recordings = [
        (f"L{n}_take.wav", originals[n % 12][:-4] + bytes([n % 128, 0, n // 128 % 128, 0]))
        for n in range(distinct or rows)
    ]
    used = [n % len(recordings) for n in range(rows)]
    return {
        "sheet": csv_sheet((n % 4 + 1, recordings[n][0]) for n in used),
        "references": REFERENCES,
        "recordings": recordings,
    }


def numbers(rows):
    """Rows without their links, which differ from one read to the next, and their place in a job."""
    return [
        {field: value for field, value in row.items() if field not in ("links", "position")} for row in rows
    ]
