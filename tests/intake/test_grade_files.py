from datetime import UTC, datetime

import pytest

from intona.errors import InputError
from intona.export.grades import fill_worksheet, grade_file
from intona.intake.worksheets import read_worksheet, without_learner
from intona.results import Profile, Row
from tests.reports import rows

WHEN = datetime(2026, 3, 2, tzinfo=UTC)
MOODLE = """Kennung,Name,Status,Gruppe,Bewertung,Bestwertung,Änderbar,Abgabe,Bewertet,Kommentar
Teilnehmer/in1,Zoé O'Neil,Abgegeben,Adler,,"10,00",Ja,"2. März 2026, 14:28",-,
Teilnehmer/in2,Min Kim,Abgegeben,Biber,,"10,00",Ja,-,-,
Teilnehmer/in3,Min Kim,Abgegeben,Biber,"3,00","10,00",Ja,-,"2. März 2026, 14:28",
Teilnehmer/in4,Ben Lee,Abgegeben,Biber,,"10,00",Nein,-,-,
Teilnehmer/in5,Ana Cho,Abgegeben,Biber,,"10,00",Ja,-,-,
""".encode()
CANVAS = b'Student,ID,Section,A (7),B (8)\n  Points Possible,,,5,20\n"Kim, Min",11,S,1,\n"Lee, Ben",12,S,,\n'


def book(*students):
    fixed = {"profile": Profile.SPEECH, "algorithm_version": "x", "sent_no": "1"}
    return rows.gradebook([Row(student=n, lms_id=i, score=s, **fixed) for n, i, s in students])


def table(file):
    return rows.lines(file.content)


def test_a_groups_grade_goes_to_its_members_and_not_to_the_participant_with_its_id():
    file = fill_worksheet(read_worksheet(MOODLE), book(("Biber", "1", 82.0)), received=WHEN)
    assert [line[4] for line in table(file)[1:]] == ["", "8,20", "3,00", "", "8,20"]
    assert table(file)[2][8] == "2026-03-02T00:00:00+00:00"
    assert [each.reason for each in file.skipped] == ["no_recordings", "already_graded", "locked"]


def test_a_student_needs_the_id_and_the_name_or_a_name_that_is_unique():
    students = book(("Zoé ONeil", "1", 50.0), ("Min Kim", None, 60.0), ("Ana Cho", "99", 70.0))
    file = fill_worksheet(read_worksheet(MOODLE), students, received=WHEN)
    assert [line[4] for line in table(file)[1:]] == ["5,00", "", "3,00", "", ""]
    assert [each.reason for each in file.skipped if each.learner] == ["not_in_worksheet", "ambiguous"]


def test_canvas_gets_no_empty_cell_and_no_other_assignment():
    students = book(("kimmin", "11", 80.0), ("leeben", "12", None))
    file = fill_worksheet(read_worksheet(CANVAS, assignment="b"), students, received=WHEN)
    assert table(file)[1:] == [["  Points Possible", "", "", "20"], ["Kim, Min", "11", "S", "16.00"]]
    assert table(grade_file(students, lms="canvas", assignment="B"))[1:] == [
        ["kimmin", "11", "", "80.0", "1"]
    ]
    assert table(grade_file(students, lms="moodle", assignment="B"))[0][:2] == ["Student", "ID"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (MOODLE.replace(b"10,00", b"Gut\nSchlecht"), "scale “Gut” and “Schlecht”"),
        (CANVAS, "name of one of them"),
        (b"a,b\n1,2\n", "neither"),
        pytest.param(b"a,b\n" * (2**22 + 1), "over 16 MiB", id="large"),
    ],
)
def test_an_unusable_worksheet_is_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        read_worksheet(data)


def test_erasure_spares_a_namesake():
    sheet = read_worksheet(without_learner(MOODLE, "Min Kim", "2"))
    assert [sheet.lms_id(line) for line in sheet.lines] == ["1", "3", "4", "5"]
