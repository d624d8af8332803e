import io
import subprocess
import sys
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd
import pytest

from intona.detail import Detail, Overlay
from intona.export.columns import columns_of
from intona.export.contours import contours_csv, contours_frame
from intona.export.frames import results_frame
from intona.export.tables import feedback_csv, results_csv
from intona.measures import Measures
from intona.results import Candidate, Row
from intona.tracking.contour import Contour
from tests.reports.rows import classic, failed, lines, note, records, row

NAN = float("nan")
RELEASED_COLUMNS = [
    *("row", "sent_no", "sentence", "audio_file", "student", "lms_id", "reference_file", "status"),
    *("error_code", "error_message", "score", "sentence_match", "feedback"),
    *("dtw_distance", "dtw_normalized", "ddtw_distance", "ddtw_normalized"),
    *("correlation", "error_semitones", "pitch_range_ratio", "tempo_ratio", "completeness"),
    *("reference_final_semitones", "student_final_semitones", "reference_pauses", "student_pauses"),
    *("sentence_distance", "profile", "algorithm_version"),
]


def test_results_keep_the_released_columns_in_order_under_both_profiles():
    rows = [row(extra={"Label": "A"})]
    header = lines(results_csv(rows))[0]
    assert [name for name in header if name in RELEASED_COLUMNS] == RELEASED_COLUMNS
    assert header[-1] == "Label"
    assert lines(results_csv(classic(rows)))[0] == header


def test_every_field_has_a_column_of_its_own():
    names = [column.name for column in columns_of(Row)]
    assert len(set(names)) == len(names)
    assert {column.path[0] for column in columns_of(Row)} == {field.name for field in fields(Row)} - {"extra"}

    @dataclass(frozen=True)
    class Later(Measures):
        rhythm: float | None = 71.5
        words: tuple[int, ...] = (4, 5)

    assert [(c.name, c.read(Later())) for c in columns_of(Later)[-2:]] == [("rhythm", 71.5), ("words", "4 5")]


def test_recognised_rows_add_the_labels():
    candidates = (Candidate("7", 0.1), Candidate("3", 0.9))
    [line] = records(lines(results_csv([row(label="7", matched=True, candidates=candidates)])))
    assert (line["label"], line["matched"], line["candidates"]) == ("7", "true", "7; 3")


def test_the_frame_has_the_columns_of_the_file_with_types_and_plain_text():
    rows = [row(sent_no="07", sentence="=1+1", extra={"Group": "1"}), failed()]
    frame = results_frame(rows)
    assert list(frame) == lines(results_csv(rows))[0]
    good, bad = frame.to_dict("records")
    assert (good["sent_no"], good["sentence"], good["Group"], good["student_pauses"]) == (
        "07",
        "=1+1",
        "1",
        2,
    )
    assert (good["dtw_distance"], type(bad["status"]), bad["error_code"]) == (0.1 + 0.2, str, "no_speech")
    for table in (frame, results_frame([failed()])):
        kinds = [str(table[name].dtype) for name in ("row", "score", "sentence_match", "lms_id")]
        assert kinds == ["Int64", "float64", "boolean", "string"]
    assert frame["score"].isna().tolist() == frame["student_pauses"].isna().tolist() == [False, True]


def test_feedback_has_a_line_for_each_item():
    rows = [row("=A", feedback=(note("missing_rise", "Rise.", 1.04, 2.0), note("flat", "Flat."))), failed()]
    assert lines(feedback_csv(rows))[0][9:11] == ["reference_start", "reference_end"]
    assert [line[:9] for line in lines(feedback_csv(rows))] == [
        ["row", "sent_no", "audio_file", "student", "rank", "kind", "start", "end", "message"],
        ["2", "1", "'=A_1.wav", "'=A", "1", "missing_rise", "1.04", "2.0", "Rise."],
        ["2", "1", "'=A_1.wav", "'=A", "2", "flat", "", "", "Flat."],
    ]


def contour(*f0_hz):
    return Contour(np.array(f0_hz), 0.01, len(f0_hz) * 0.01)


def test_contours_under_speech_follow_the_overlay():
    reference, student = contour(NAN, 100, 200, 400), contour(110, NAN, 440)
    overlay = Overlay(student.times, np.array([0.01, 0.02, 0.03]), student.semitones, np.array([-12, 6, NAN]))
    awkward = row(audio_file='=null],[a,"b".wav')
    data = b"".join(contours_csv([(awkward, Detail(reference, student, overlay))] * 2))
    header, *body = lines(data)
    assert header == [
        *("row", "file", "time", "f0_hz", "semitones"),
        *("reference_time", "reference_f0_hz", "reference_semitones"),
    ]
    keys = ["2", "'" + awkward.audio_file]
    assert body == 2 * [
        [*keys, "0.0", "110.0", "-12.0", "0.01", "100.0", "-12.0"],
        [*keys, "0.01", "", "", "0.02", "282.8427", "6.0"],
        [*keys, "0.02", "440.0", "12.0", "0.03", "", ""],
    ]


def test_contours_under_classic_follow_the_dtw_path_between_voiced_frames():
    # The same tune an octave up. The model holds its top note, and the student holds the last.
    reference, student = contour(NAN, 100, 200, 200, 200, NAN, 100), contour(200, NAN, 400, 200, 200)
    detail = Detail(reference, student, None)
    frame = contours_frame(row(), detail)
    assert frame["reference_time"].tolist() == pytest.approx([0.01, NAN, 0.03, 0.06, 0.06], nan_ok=True)
    assert frame["reference_f0_hz"].tolist() == pytest.approx([100, NAN, 200, 100, 100], nan_ok=True)
    written = pd.read_csv(io.BytesIO(b"".join(contours_csv([(row(), detail)]))))
    pd.testing.assert_frame_equal(frame, written, check_dtype=False)


def test_the_files_need_no_pandas_and_the_gradebook_no_numpy():
    script = (
        "import sys, intona.gradebook; assert 'numpy' not in sys.modules;"
        "from intona.export import contours, grades, report, workbooks; assert 'pandas' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
