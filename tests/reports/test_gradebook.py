from itertools import permutations

from intona.gradebook import BestAttempt, make_gradebook
from intona.results import Distance
from tests.reports.rows import classic, failed, row


def test_a_cell_names_its_best_row_and_counts_the_attempts():
    rows = [failed("a", "10"), row("A", "10", 0.0), failed("a", "2"), failed("a", "2"), row("a", "10", 0.0)]
    [student] = make_gradebook(rows).learners
    assert student.sentences == (BestAttempt("2", None, 2, 2, 2), BestAttempt("10", 0.0, 1, 3, 1))
    assert (student.learner, student.grade, student.scored, student.rows_not_scored) == ("a", 0.0, 1, 3)


def test_rows_with_no_student_or_no_sentence_come_last():
    book = make_gradebook([row(None, "1", 50.0), failed("Kim", None), row("Kim", "1", 70.0, lms_id="11")])
    assert [(each.learner, each.name) for each in book.learners] == [("11", "Kim"), (None, None)]
    assert [(each.sent_no, each.mean) for each in book.sentences] == [("1", 60.0), (None, None)]


def test_the_lowest_distance_is_the_best_and_gives_no_grade():
    rows = classic([row(dtw=Distance(9.0, normalized)) for normalized in (0.75, 0.25)])
    [student] = make_gradebook(rows, by_distance=True).learners
    assert (student.mean, student.grade, student.sentences[0].position) == (0.25, None, 1)


def test_a_grade_on_a_rounding_tie_does_not_depend_on_the_order_of_the_sentences():
    orders = list(permutations([31.3, 69.3, 84.9, 37.2]))
    rows = [row(f"S{n}", str(s), score) for n, order in enumerate(orders) for s, score in enumerate(order)]
    assert len({round(sum(order) / 4, 2) for order in orders}) == 2
    assert len({each.grade for each in make_gradebook(rows).learners}) == 1
