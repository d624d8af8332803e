import io
import struct
import unicodedata
import zipfile
import zlib

import pytest

from intona.errors import InputError
from intona.intake.archives import open_archive
from intona.intake.layout import sort_entries, sort_reference_entries
from intona.limits import Limits
from tests.intake.files import zipped


def opened(data, *, encoding=None, **limits):
    return open_archive(io.BytesIO(data), encoding=encoding, limits=Limits(**limits))


def names(archive):
    return [entry.name for entry in archive.entries]


def refusal(data, **options):
    with pytest.raises(InputError) as caught:
        for entry in opened(data, **options).entries:
            list(entry.chunks())
    return caught.value


def test_junk_is_left_out_and_names_are_cleaned():
    junk = ["c/", "d\\", "__MACOSX/c/._a.wav", "c/.DS_Store", "c/~$list.xlsx", "c/Thumbs.db", "c/._a.wav"]
    files = {"c\\Kim\\a.wav": b"kim", "c/Lee/a.wav": b"lee!", "/../../x.wav": b""}
    archive = opened(zipped(dict.fromkeys(junk, b"") | files))
    assert [(entry.name, entry.size, b"".join(entry.chunks())) for entry in archive.entries] == [
        ("c/Kim/a.wav", 3, b"kim"),
        ("c/Lee/a.wav", 4, b"lee!"),
        ("x.wav", 0, b""),
    ]
    assert archive.encoding is None


def test_a_moodle_student_whose_name_starts_with_a_dot_is_not_junk():
    name = ". Sukarno_11_assignsubmission_file/a.m4a"
    assert names(opened(zipped({name: b"", ".git/HEAD": b""}))) == [name]


@pytest.mark.parametrize(
    ("encoding", "students"),
    [
        ("cp949", ["김민수", "이서연"]),
        ("cp932", ["中村ソラ", "加藤能子"]),  # ソ and 能 end in the byte of a backslash
        ("gb18030", ["王伟", "李娜", "刘洋", "陈静"]),
        ("cp850", ["François", "Müller"]),
        ("utf-8", ["김민수", "Zoë"]),
    ],
)
def test_names_without_the_utf8_flag_are_decoded_together(encoding, students):
    expected = ["NS_wav/1.wav", *(f"Students_wav/{student}_Sent01.wav" for student in students)]
    archive = opened(zipped(dict.fromkeys(expected, b"x"), name_encoding=encoding))
    assert names(archive) == expected
    assert students[0].encode(encoding).decode(archive.encoding) == students[0]
    assert b"".join(archive.entries[1].chunks()) == b"x"


def test_the_encoding_field_overrides_the_guess_but_not_the_flag():
    assert names(opened(zipped({"가.wav": b""}, name_encoding="cp949"), encoding="gbk")) == ["啊.wav"]
    assert names(opened(zipped({unicodedata.normalize("NFD", "가.wav"): b""}), encoding="gbk")) == ["가.wav"]
    assert refusal(zipped({"가.wav": b""}, name_encoding="cp949"), encoding="utf-8").field == "encoding"


def test_a_unicode_path_field_needs_no_guess():
    body = struct.pack("<BL", 1, zlib.crc32("李.wav".encode("gbk"))) + "李.wav".encode()
    extra = struct.pack("<HH", 0x7075, len(body)) + body
    archive = opened(zipped({"李.wav": b""}, name_encoding="gbk", extra=extra))
    assert (names(archive), archive.encoding) == (["李.wav"], None)


def patched(data, offset, value):
    """With bytes changed in the first entry of the central directory."""
    start = data.index(b"PK\x01\x02") + offset
    return data[:start] + value + data[start + len(value) :]


PLAIN = zipped({"a.wav": b"audio" * 99}, compression=zipfile.ZIP_STORED)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"Rar!\x1a\x07", "not a ZIP"),
        (PLAIN[:-30], "cut short"),
        (PLAIN.replace(b"audio", b"radio", 1), "damaged at “a.wav”"),
        (patched(zipped({"a.wav": bytes(10**6)}), 24, struct.pack("<L", 10)), "damaged at “a.wav”"),
        (patched(PLAIN, 8, b"\x01"), "encrypted"),
        (patched(PLAIN, 10, b"\x09"), "deflate64"),
        (zipped({".DS_Store": b""}), "no files"),
    ],
    ids=range(7),
)
def test_an_unusable_archive_is_refused_with_the_cause(data, cause):
    problem = refusal(data)
    assert (problem.code, problem.field) == ("invalid_archive", "archive")
    assert cause in problem.message


@pytest.mark.parametrize(("limit", "enough"), [("max_archive_entries", 2), ("max_archive_bytes", 2000)])
def test_a_limit_is_refused_by_name(limit, enough):
    data = zipped({"a.wav": bytes(1000), "b.wav": bytes(1000)})
    assert names(opened(data, **{limit: enough})) == ["a.wav", "b.wav"]
    problem = refusal(data, **{limit: enough - 1})
    assert problem.code == "limit_exceeded"
    assert f"INTONA_{limit.upper()}" in problem.message


KIM = "Kim_11_assignsubmission_file/"


@pytest.mark.parametrize(
    ("sheet", "references", "recordings", "left_out"),
    [
        (
            "c/DTW_audio_list.xlsx",
            ["c/NS_wav/1.wav"],
            ["c/Students_wav/1.wav", "c/Students_wav/no extension"],
            ["c/marks.csv", "c/DTW_Output/02_DDTW_z.xlsx", "c/DTW_Output/x.wav", "c/NS_wav/1.TextGrid"],
        ),
        ("Recordings/a.csv", ["Recordings/Models/hi.mp3"], ["Recordings/Students/Kim/hi.wav"], []),
        ("sheets/a.ods", ["teacher/hi.wav"], ["Students_wav/a.wav"], []),
        ("a.csv", ["1.wav", "3a.wav", "1.10.mp3"], ["S01_1.wav", "kim.wav", "20261234.wav"], ["read me.txt"]),
        ("a.csv", ["hello.wav"], ["S01_hello.wav"], []),
        ("a.csv", ["1.wav"], ["Kim/1.wav", "Lee/1.wav"], ["Kim/b.csv"]),
        ("a.csv", ["원어민/1.wav"], ["학생/김_1.wav"], []),
        ("a.csv", [], ["1.wav", "2.wav"], []),  # never compared with themselves
        ("a.csv", [], ["Kim/1.wav", "Lee/1.wav"], []),
    ],
)
def test_an_archive_with_everything_is_sorted(sheet, references, recordings, left_out):
    everything = [*left_out, *recordings, sheet, *references]
    layout = sort_entries(everything, has_sheet=False, has_set=False)
    assert everything[layout.sheet] == sheet
    assert [everything[index] for index in layout.references] == references
    assert [everything[index] for index in layout.recordings] == recordings


@pytest.mark.parametrize(
    ("recordings", "left_out"),
    [
        ([KIM + "a.m4a", KIM + "models/b.m4a"], [KIM + "DTW_audio_list.xlsx", KIM + "essay.pdf"]),
        (["kim_11_901_a.m4a", "lee_LATE_12_902_a.m4a"], ["kim_11_903_marks.xlsx", "cho_13_text.html"]),
        (["kim_11_901_a.m4a"], ["kim_11_903_marks.xlsx", "cho_13_text.html", "lee_14_link.html"]),
        (["Kim/1.wav", "Lee/1.wav"], ["Kim/homework.xlsx"]),
        (["1.wav", "S01_1.wav"], []),
        (["Students_wav/a.wav"], ["NS_wav/1.wav"]),
    ],
)
def test_with_references_at_hand_an_archive_gives_only_recordings(recordings, left_out):
    layout = sort_entries([*recordings, *left_out], has_sheet=False, has_set=True)
    assert (layout.sheet, layout.references, layout.recordings) == (None, (), tuple(range(len(recordings))))


def test_two_equally_likely_sheets_are_refused_unless_one_was_sent():
    everything = ["a.xlsx", "b.csv", "NS_wav/1.wav", "Students_wav/a.wav"]
    with pytest.raises(InputError, match=r"“a\.xlsx” and “b\.csv”"):
        sort_entries(everything, has_sheet=False, has_set=False)
    assert sort_entries(everything, has_sheet=True, has_set=False).sheet is None


def test_a_reference_sets_archive_holds_no_recordings():
    layout = sort_reference_entries(["texts.csv", "1/a.wav", "2.wav", "notes.txt"], has_sheet=False)
    assert (layout.sheet, layout.references) == (0, (1, 2))
    assert sort_reference_entries(["Students_wav/a.wav", "NS_wav/1.wav"], has_sheet=True).references == (1,)
