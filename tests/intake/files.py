"""Workbooks and archives, built in memory."""

import io
import struct
import zipfile
from xml.sax.saxutils import escape

import openpyxl


def xlsx(*worksheets, edit=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for number, rows in enumerate(worksheets, start=1):
        sheet = book.create_sheet(f"Tab {number}")
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def ods(rows, *, more_xml=""):
    def cell(value):
        if isinstance(value, str):
            text = f"<text:p>{escape(value)}</text:p>"
            return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    content = (
        '<office:document-content><office:body><office:spreadsheet><table:table table:name="Tab">'
        f"{body}{more_xml}</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    mimetype = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": mimetype, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def xls(rows):
    """BIFF8 records in a compound file of one stream."""

    def record(kind, body=b""):
        return struct.pack("<HH", kind, len(body)) + body

    def begin(kind):
        return record(0x809, struct.pack("<HH12x", 0x600, kind))

    def cell(row, column, value):
        if isinstance(value, str):
            text = struct.pack("<HB", len(value), 1) + value.encode("utf-16-le")
            return record(0x204, struct.pack("<HHH", row, column, 0) + text)
        return record(0x203, struct.pack("<HHHd", row, column, 0, value))

    def workbook(sheet_offset):
        return begin(0x5) + record(0x85, struct.pack("<IHBB", sheet_offset, 0, 3, 0) + b"Tab") + record(0xA)

    def entry(name, kind, child, start, size):
        encoded = (name + "\0").encode("utf-16-le")
        return struct.pack("<64sHBBiii36xiQ", encoded, len(encoded), kind, 1, -1, -1, child, start, size)

    cells = b"".join(cell(r, c, value) for r, row in enumerate(rows) for c, value in enumerate(row))
    stream = (workbook(len(workbook(0))) + begin(0x10) + cells + record(0xA)).ljust(4096, b"\0")
    end, sectors = -2, len(stream) // 512
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H10xii4xiiiiii", 0x3E, 3, 0xFFFE, 9, 6, 1, 1, 4096, end, 0, end, 0, 0
    )
    chain = struct.pack(f"<{sectors + 2}i", -3, end, *range(3, sectors + 2), end)
    directory = entry("Root Entry", 5, 1, end, 0) + entry("Workbook", 2, -1, 2, len(stream))
    return header.ljust(512, b"\xff") + chain.ljust(512, b"\xff") + directory.ljust(512, b"\0") + stream


class _LocalName(zipfile.ZipInfo):
    """An entry named in a code page and without the UTF-8 flag, as Windows writes it."""

    def _encodeFilenameFlags(self):
        return self.filename.encode("latin-1"), self.flag_bits


def zipped(files, *, name_encoding=None, compression=zipfile.ZIP_DEFLATED, extra=b""):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            if name_encoding:
                info = _LocalName(name.encode(name_encoding).decode("latin-1"))
            else:
                info = zipfile.ZipInfo(name)
            info.extra = extra
            archive.writestr(info, content, compression)
    return file.getvalue()
