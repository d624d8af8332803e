import io

import openpyxl
import pytest
from python_calamine import CalamineWorkbook

from intona.export import report as reports
from intona.export.tables import results_csv
from intona.export.workbooks import distance_workbook
from intona.flags import Flag, FlagCode
from intona.results import Distance
from tests.reports.rows import canceled, classic, failed, gradebook, lines, note, records, row


def report_workbook(rows):
    return reports.report_workbook(rows, gradebook(rows))


def cells(data):
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    return {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names
    }


@pytest.mark.parametrize(
    ("method", "heading", "distance"),
    [
        ("dtw", "DTW_Original_Distance_z", 0.30000000000000004),
        ("ddtw", "DDTW_Distance_z", 17.818181818181817),
    ],
)
def test_a_distance_workbook_keeps_every_row_and_every_digit(method, heading, distance):
    rows = [row(), failed(sent_no="1.10", row=3), canceled(sent_no="07")]
    first, failures, profile = cells(distance_workbook(classic(rows), method=method)).values()
    assert first == [
        ["Sent_NO", "Test File", heading, "Sentence"],
        [1, "S01_1.wav", distance, "Sentence 1"],
        ["1.10", "S01_1.10.wav", "", "Sentence 1.10"],
        ["07", "S01_07.wav", "", "Sentence 07"],
    ]
    assert failures[1] == [3, "1.10", "S01_1.10.wav", "no_speech", "It is silent."]
    assert [line[3] for line in failures[2:]] == ["canceled"]
    assert profile[1:] == [["Profile", "classic"], ["Algorithm version", "v7"]]


@pytest.mark.parametrize(
    "text",
    [
        "=1+1",
        "{=1+1}",
        "bell\x07",
        "<r><t>&</r>",
        "https://example.org",
        "_x0041_",
        "#N/A",
        " a\r\nb ",
        "007",
        "안녕 ˈʃiː 👩‍🔧",
    ],
)
def test_text_stays_text_in_workbooks(text):
    rows = [row(text, text, sentence=text, audio_file=text, extra={text: text})]
    distances, report = distance_workbook(rows, method="dtw"), report_workbook(rows)
    assert [cells(distances)["DTW"][1][column] for column in (0, 1, 3)] == [text] * 3
    [result] = records(cells(report)["Results"])
    assert result["Student"] == result["Sentence"] == result[text] == text
    assert cells(report)["Student by sentence"][0][1] == text
    for data in (distances, report):
        every = [c for sheet in openpyxl.load_workbook(io.BytesIO(data)) for line in sheet.rows for c in line]
        assert not any(cell.data_type == "f" or cell.hyperlink for cell in every)


def test_the_report_counts_the_best_attempt_and_no_zeros():
    rows = [
        row("S10", "10", 50.0),
        row("S2", "2", 60.0),
        row("s2", "2", 90.0),
        row("S2", "10", 70.0),
        failed("S10", "2"),
        failed("S11", "2"),
    ]
    data = report_workbook(rows)
    report = cells(data)
    assert report["Student by sentence"] == [
        ["Student", "2", "10", "Mean score"],
        ["S2", 90, 70, 80],
        ["S10", "", 50, 50],
        ["S11", "", "", ""],
    ]
    assert report["By student"][1:] == [
        ["S2", 80, 70, 90, 2, 0],
        ["S10", 50, 50, 50, 1, 1],
        ["S11", "", "", "", 0, 1],
    ]
    assert report["By sentence"][1:] == [
        [2, "Sentence 2", 90, 90, 90, 1, 2],
        [10, "Sentence 10", 60, 50, 70, 2, 0],
    ]
    grid = openpyxl.load_workbook(io.BytesIO(data))["Student by sentence"]
    [coloured] = grid.conditional_formatting
    assert (str(coloured.sqref), coloured.rules[0].type, grid.freeze_panes) == ("B2:D4", "colorScale", "B2")


def test_results_give_the_worst_feedback_the_measures_and_the_extra_columns():
    feedback = [note("missing_rise", "Rise here.", 1.04, 2.0), note("flat", "Flat.")]
    rows = [row(feedback=feedback, extra={"Class": "3B", "Score": "A+"})]
    [result] = records(cells(report_workbook(rows))["Results"])
    assert result["Main feedback"] == "Rise here. (1.0 to 2.0 s)"
    assert (result["Contour correlation"], result["Student's pauses"]) == (-0.5, 2)
    assert (result["Score"], result["Class"], result["Score (sheet)"]) == (80, "3B", "A+")


def test_the_report_lists_what_must_be_recorded_again():
    rows = [
        row("fine"),
        failed("silent"),
        row("other", score=None, sentence_match=False),
        row("loud", flags=(Flag(FlagCode.CLIPPED, "Too loud."),)),
        failed("lost", code="missing_reference"),
        canceled("later"),
    ]
    listed = records(cells(report_workbook(rows))["Record again"])
    assert [(line["Student"], line["What to do"]) for line in listed] == [
        ("silent", "Record again"),
        ("other", "Record again"),
        ("loud", "Listen, then accept it or record again"),
        ("lost", "Add the model"),
    ]
    assert [listed[0]["Why"], listed[2]["Why"]] == ["It is silent.", "Too loud."]


def test_under_classic_the_report_shows_the_smallest_distance():
    rows = [row(dtw=Distance(9.0, n)) for n in (0.75, 0.0)]
    report = cells(report_workbook(classic(rows)))
    assert report["Student by sentence"] == [["Student", "1", "Mean distance"], ["S01", 0, 0]]
    assert [result["DTW normalized"] for result in records(report["Results"])] == [0.75, 0]
    assert "Score" not in report["Results"][0]


def test_a_batch_with_no_result_at_all_still_has_its_reports():
    rows = [failed(None, None, code="invalid_row")]
    assert len(cells(report_workbook(rows))["Record again"]) == 2


def test_the_csv_has_full_numbers_and_no_formulas():
    extra = {"@cmd": "-2.5", "score": "+A1", "Note": 'a,"b"\nc\x00'}
    data = results_csv([row(sentence="=1+1", extra=extra), failed()])
    good, bad = records(lines(data))
    assert data.startswith(b"\xef\xbb\xbf")
    assert (good["dtw_distance"], good["correlation"], good["score"]) == (
        "0.30000000000000004",
        "-0.5",
        "80.0",
    )
    assert (good["sentence"], good["'@cmd"], good["score (sheet)"]) == ("'=1+1", "-2.5", "'+A1")
    assert (good["Note"], good["sentence_match"], good["profile"]) == ('a,"b"\nc ', "true", "speech")
    assert (bad["error_code"], bad["score"], bad["dtw_distance"]) == ("no_speech", "", "")
