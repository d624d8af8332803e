from itertools import permutations

import pytest

from intona.flags import Flag, FlagCode
from intona.gradebook import Learner, Missing, Override
from intona.learners import with_learners
from intona.results import Distance
from tests.reports.rows import classic, failed, gradebook, row


def test_a_cell_names_its_best_row_and_counts_the_attempts():
    rows = [failed("a", "10"), row("A", "10", 0.0), failed("a", "2"), failed("a", "2"), row("a", "10", 0.0)]
    [student] = gradebook(rows, missing=Missing.IGNORE).learners
    cells = [(s.sent_no, s.mark, s.position, s.attempts, s.rows_not_scored) for s in student.sentences]
    assert cells == [("2", None, 3, 2, 2), ("10", 0.0, 1, 3, 1)]
    assert (student.learner, student.grade, student.scored, student.rows_not_scored) == ("a", 0.0, 1, 3)


def test_rows_with_no_student_or_no_sentence_come_last():
    book = gradebook([row(None, "1", 50.0), failed("Kim", None), row("Kim", "1", 70.0, lms_id="11")])
    assert [(each.learner, each.name) for each in book.learners] == [("Kim", "Kim"), (None, None)]
    assert [(each.sent_no, each.mean) for each in book.sentences] == [("1", 60.0), (None, None)]


def test_the_lowest_distance_is_the_best_and_gives_no_grade():
    rows = classic([row(dtw=Distance(9.0, normalized)) for normalized in (0.75, 0.25)])
    [student] = gradebook(rows).learners
    assert (student.mean, student.grade, student.sentences[0].position) == (0.25, None, 1)


def test_a_grade_on_a_rounding_tie_does_not_depend_on_the_order_of_the_sentences():
    orders = list(permutations([31.3, 69.3, 84.9, 37.2]))
    rows = [row(f"S{n}", str(s), score) for n, order in enumerate(orders) for s, score in enumerate(order)]
    assert len({round(sum(order) / 4, 2) for order in orders}) == 2
    assert len({each.grade for each in gradebook(rows).learners}) == 1


def heard(student, sent_no, score=80.0, **changes):
    return row(student, sent_no, score, label=sent_no, matched=True, **changes)


def grades(rows, **options):
    return {each.learner: each.grade for each in gradebook(rows, **options).learners}


@pytest.mark.parametrize(("missing", "grade"), [("hold", None), ("zero", 9.5), ("ignore", 95.0)])
def test_one_sentence_of_ten_does_not_earn_its_score(missing, grade):
    rows = [row("A", "0", 95.0), *(failed("A", str(n), "missing_recording") for n in range(1, 10))]
    [student] = gradebook(rows, missing=Missing(missing)).learners
    assert (student.grade, student.mean) == (grade, 95.0)
    assert ("No score for sentence “1”, “2”" in student.held) if grade is None else student.held is None


def test_a_sheet_assigns_each_student_their_own_sentences():
    assert grades([row("A", "1"), row("A", "2", 60.0), row("B", "3", 50.0)]) == {"A": 70.0, "B": 50.0}


def test_without_a_sheet_the_sentences_of_half_the_class_are_assigned():
    rows = [
        *(heard(name, "1") for name in "ABCD"),
        heard("A", "2", 60.0),
        heard("B", "2"),
        heard("A", "9", 0.0),
    ]
    assert grades(rows) == {"A": 70.0, "B": 80.0, "C": None, "D": None}
    assert grades(rows, missing=Missing.ZERO)["C"] == 40.0


def test_one_learner_is_graded_alone_as_among_the_others():
    rows = [
        heard("A", "1"),
        heard("A", "2"),
        heard("B", "1"),
        heard("B", "2"),
        heard("C", "3"),
        heard(None, "1"),
    ]
    options = {"missing": Missing.ZERO, "without_audio": [Learner("D", "Di"), Learner("A", "Another name")]}
    everyone = gradebook(rows, **options).learners
    assert [each.learner for each in everyone] == ["A", "B", "C", "D", None]
    for each in everyone[:-1]:
        assert gradebook(rows, only=each.learner, **options).learners == (each,)
    assert gradebook(rows, only="E", **options).learners == ()


def test_a_flagged_row_counts_only_once_it_is_accepted():
    rows = [row(score=60.0), row(score=99.0, flags=(Flag(FlagCode.MODEL_AUDIO, "It is the model."),))]
    assert grades(rows) == {"S01": 60.0}
    assert grades(rows, overrides={"S01": {"1": Override(accepted=("1",))}}) == {"S01": 99.0}
    [student] = gradebook(rows[1:]).learners
    assert (student.grade, student.sentences[0].flagged) == (None, 1) and "flagged" in student.held


@pytest.mark.parametrize("missing", list(Missing))
def test_an_unclear_student_has_no_grade_under_any_rule(missing):
    rows = [row(), row(sent_no="2", flags=(Flag(FlagCode.STUDENT_UNCLEAR, "Whose?"),))]
    assert grades(rows, missing=missing) == {"S01": None}


def test_ours_stays_beside_an_override():
    rows = [row(score=60.0), row(sent_no="2", score=70.0)]
    said = {"2": Override(grade=90.0, comment="Good.")}
    [student] = gradebook(rows, overrides={"S01": said}).learners
    assert (student.grade, student.our_grade, student.sentences[1].our_mark) == (75.0, 65.0, 70.0)
    [student] = gradebook(rows, overrides={"S01": said | {None: Override(0.0, "Late.")}}).learners
    assert (student.grade, student.overridden, student.comment_for_lms) == (0.0, True, "Late.\n2: Good.")


def test_someone_who_handed_in_no_audio_is_listed():
    _, lee = gradebook([heard("Kim", "1")], without_audio=[Learner("Lee", "Lee")]).learners
    assert (lee.learner, lee.grade, lee.held) == ("Lee", None, "No recording was handed in.")


def test_a_learners_id_is_one_that_lasts():
    rows = [
        row("Kim", lms_id="1"),
        row("KIM", lms_id="2"),
        row("Lee", lms_id="3"),
        row("lee"),
        row("Bo", learner="b7"),
    ]
    assert [each.learner for each in with_learners(rows, "moodle")] == [
        "Kim (1)",
        "KIM (2)",
        "Lee",
        "Lee",
        "b7",
    ]
    assert [each.learner for each in with_learners(rows, "canvas")] == ["1", "2", "3", "3", "b7"]
