import csv
import datetime
import io
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intona.errors import InputError
from intona.intake.sheets import read_sheet
from intona.limits import Limits
from tests.intake.files import ods, xls, xlsx, zipped

HEADER = ["Sent_NO", "Sentence", "Audio_File"]
TABLE = [HEADER, [1, "Hi, 친구", "a.wav"], ["1.10", "Bye", "b.wav"]]
EXPECTED = [(2, "1", "Hi, 친구", "a.wav"), (3, "1.10", "Bye", "b.wav")]


def read(data, *, encoding=None, needs_audio_file=True, **limits):
    data = data.encode() if isinstance(data, str) else data
    return read_sheet(data, encoding=encoding, limits=Limits(**limits), needs_audio_file=needs_audio_file)


def values(data, **options):
    return [(row.row, row.sent_no, row.sentence, row.audio_file) for row in read(data, **options).rows]


def refusal(data, **options):
    with pytest.raises(InputError) as caught:
        read(data, **options)
    return caught.value


def delimited(rows, **format):
    text = io.StringIO()
    csv.writer(text, **format).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("build", [xlsx, xls, ods, delimited])
def test_every_format_gives_the_same_rows(build):
    assert values(build(TABLE)) == EXPECTED


def test_the_table_is_found_under_a_title_on_a_later_worksheet():
    table = [[], [None, "Week 3"], [None, "audio file ", "Class", "SENT NO"], [], [None, "a.wav", 3.0, 7]]
    sheet = read(xlsx([["Notes"]], table, []))
    [row] = sheet.rows
    assert (row.row, row.sent_no, row.sentence, row.audio_file) == (5, "7", None, "a.wav")
    assert (row.extra, sheet.encoding) == ({"Class": "3"}, None)


def test_two_worksheets_with_tables_are_refused_unless_one_is_hidden():
    other = [HEADER, [9, "", "z.wav"]]
    assert "“Tab 1” and “Tab 2”" in refusal(xlsx(TABLE, other)).message
    assert values(xlsx(TABLE, other, edit=lambda b: setattr(b["Tab 2"], "sheet_state", "hidden"))) == EXPECTED


def test_a_merged_cell_counts_in_each_of_its_rows():
    table = [HEADER, [1, "Hi", "a.wav"], [None, None, "b.wav"], [None, None, "c.wav"]]
    rows = read(xlsx(table, edit=lambda book: book["Tab 1"].merge_cells("A2:A3"))).rows
    assert [row.sent_no for row in rows] == ["1", "1", None]


def test_an_id_that_became_a_date_spoils_only_its_row():
    first, second = read(xlsx([HEADER, [datetime.date(2026, 1, 2), "", "a.wav"], [2, "", "b.wav"]])).rows
    assert "Format the column as text" in first.fault
    assert second.fault is None


def test_extra_columns_keep_their_values_whatever_their_headings():
    [row] = read("Note,Sent_NO,,Note,Audio_File,Student,Recording\nx,1,y,z,a.wav,Kim,take 2").rows
    assert row.extra == {"Note": "x", "Column C": "y", "Note (D)": "z", "Recording": "take 2"}
    assert (row.audio_file, row.student) == ("a.wav", "Kim")


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("utf-8", "ˈʃiːp 👩‍🔧"),
        ("utf-8-sig", "José"),
        ("utf-16", "김민수"),
        ("cp949", "김민수 이서연"),
        ("cp932", "高橋さくら"),
        ("gb18030", "王伟 李娜 刘洋 陈静"),
        ("cp1251", "Иванова"),
        ("cp1252", "François Müller"),
    ],
)
def test_a_few_names_among_english_sentences_give_the_encoding(encoding, name):
    rows = [HEADER, *([n, "Will we ever forget it?", "a.wav"] for n in range(50)), [1, "Hi", f"{name}.wav"]]
    data = delimited(rows).encode(encoding)
    sheet = read(data)
    assert sheet.rows[-1].audio_file == f"{name}.wav"
    assert name in data.decode(sheet.encoding)


def test_the_encoding_field_overrides_the_guess():
    data = "Sent_NO,Audio_File\n1,é.wav".encode()
    sheet = read(data, encoding="Windows-1252")
    assert (sheet.rows[0].audio_file, sheet.encoding) == ("Ã©.wav", "cp1252")
    for wrong in ("ascii", "klingon", "base64", "utf\0"):
        assert refusal(data, encoding=wrong).field == "encoding"


def test_excels_separator_line_has_no_row_number():
    assert values("sep=;\r\n" + delimited(TABLE, delimiter=";")) == EXPECTED


def test_text_pasted_from_a_page_gives_the_same_rows():
    assert values("```csv\nSent_NO,Audio_File\n1,a\xa0b.wav\n```\n") == [(3, "1", None, "a b.wav")]


def test_an_unquoted_separator_is_not_read_as_another_column():
    first, second = read("Sent_NO,Audio_File,Sentence\n1,a.wav,Hi, you\n2,b.wav,Bye,").rows
    assert "more fields than the header" in first.fault
    assert second.fault is None


def test_a_stray_quote_swallows_no_rows():
    assert "Row 2" in refusal('Sent_NO,Sentence,Audio_File\n1,"Hi,a.wav\n2,"Bye",b.wav\n').message
    tabs = 'Sent_NO\tSentence\tAudio_File\n1\t"Hi," she said\ta.wav\n2\t"Bye\tb.wav\n3\tOh\tc.wav'
    assert [row[2] for row in values(tabs)] == ['"Hi," she said', '"Bye', "Oh"]


def test_a_reference_sets_sheet_needs_no_audio_file():
    assert values("sent no;sentence\n1;Hi", needs_audio_file=False) == [(2, "1", "Hi", None)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        ("Sent_NO,Audio_File\n,\n", "no rows"),
        ("Title\nSent_NO;Sentence;Wav\n1;Hi;a.wav", "no Audio_File column"),
        ("Sent_NO,Audio_File,Audio file\n1,a,b", "Columns B and C"),
        (xlsx([["Name", "Mark"]]), "“Name” and “Mark”"),
        (xlsx(TABLE)[:-40], "damaged"),
        (xls(TABLE)[:600], "damaged"),
        (zipped({"word/document.xml": "<a/>"}), "not a workbook"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "as text"),
    ],
    ids=range(9),
)
def test_an_unusable_sheet_is_refused_with_the_cause(data, cause):
    problem = refusal(data)
    assert problem.code != "limit_exceeded" and problem.field == "sheet"
    assert cause in problem.message


REPEATS = (
    '<table:table-row table:number-rows-repeated="1000000"><table:table-cell office:value-type="float" '
    'office:value="1" table:number-columns-repeated="90"/></table:table-row>'
)


@pytest.mark.parametrize(
    ("data", "limits", "setting"),
    [
        (xlsx(TABLE), {"max_batch_rows": 1}, "INTONA_MAX_BATCH_ROWS"),
        (delimited(TABLE), {"max_batch_rows": 1}, "INTONA_MAX_BATCH_ROWS"),
        (delimited(TABLE), {"max_sheet_bytes": 20}, "INTONA_MAX_SHEET_BYTES"),
        (xlsx(TABLE), {"max_sheet_bytes": 10_000}, "INTONA_MAX_SHEET_BYTES"),
        (xlsx(TABLE), {"max_sheet_entries": 3}, "INTONA_MAX_SHEET_ENTRIES"),
        (xlsx(TABLE, edit=lambda b: b["Tab 1"].cell(2**20, 2**14, "x")), {}, "INTONA_MAX_SHEET_BYTES"),
        (xlsx(TABLE, edit=lambda b: b["Tab 1"].cell(2**20, 40, "x")), {}, "INTONA_MAX_SHEET_BYTES"),
        (ods(TABLE, more_xml=REPEATS), {}, "INTONA_MAX_SHEET_BYTES"),
        (
            "Sent_NO,Audio_File" + "," * 500 + "\n1,a" * 50,
            {"max_sheet_bytes": 10_000},
            "INTONA_MAX_SHEET_BYTES",
        ),
    ],
    ids=range(9),
)
def test_a_limit_is_refused_by_name(data, limits, setting):
    problem = refusal(data, **limits)
    assert problem.code == "limit_exceeded"
    assert setting in problem.message


def test_a_sheet_at_the_row_limit_is_read():
    assert values(delimited(TABLE), max_batch_rows=2) == EXPECTED


def test_intake_imports_no_numerics():
    modules = ", ".join(f"intona.intake.{name}" for name in ("archives", "layout", "planning"))
    script = f"import sys, {modules}; print(sorted({{'numpy', 'pandas', 'openpyxl'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


CELLS = st.text(st.sampled_from('ab1 ,;|\t"\n=é한中'), min_size=1, max_size=12).filter(str.strip)


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(
    rows=st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=4),
    order=st.permutations(range(3)),
    above=st.lists(st.sampled_from([[], ["Week 3"], ["Class", "3B"]]), max_size=3),
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\r\n", "\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    form=st.sampled_from(["NFC", "NFD"]),
)
def test_any_way_of_saving_a_csv_gives_its_rows(
    rows, order, above, separator, line_end, quoting, encoding, form
):
    table = above + [[row[column] for column in order] for row in [HEADER, *rows]]
    text = delimited(table, delimiter=separator, lineterminator=line_end, quoting=quoting)
    expected = [(n, *(cell.strip() for cell in row)) for n, row in enumerate(rows, start=len(above) + 2)]
    assert values(unicodedata.normalize(form, text).encode(encoding)) == expected


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.sampled_from([b"", b"Sent_NO,Audio_File\n", b"PK\x03\x04"]), st.binary(max_size=80))
def test_any_bytes_give_rows_or_a_refusal(start, rest):
    try:
        rows = read(start + rest).rows
    except InputError as problem:
        assert problem.code != "limit_exceeded" and problem.field == "sheet"
    else:
        assert all(row.row > 1 and "\0" not in (row.sent_no or "") for row in rows)
