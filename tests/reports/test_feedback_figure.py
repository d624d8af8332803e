"""What the feedback figure shows."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from scipy import ndimage

from intona.export.figures import draw, feedback, render
from intona.export.figures.chart import Box
from intona.export.figures.word_strip import WORD_COLORS
from intona.measures import Span
from intona.results import ScoredWord
from tests.reports.figures import ROW, detail, draw_feedback, has_color, note, pixels

# matplotlib warns of each glyph that it draws as a box.
pytestmark = pytest.mark.filterwarnings("error")


def count_badges(image):
    """Black discs: nothing else outside the heading is so solid."""
    solid = ndimage.binary_erosion(ndimage.binary_fill_holes(image.max(axis=-1) < 60), np.ones((26, 26)))
    return ndimage.label(solid)[1]


def test_words_lie_on_the_time_axis_in_their_scores_colours_and_the_labels_are_translated():
    spans = [Span(0.2, 1), Span(1, 2), Span(2, 2.8)]
    said = map(ScoredWord, ["$a$", "학교", "c"], [20, 60, 90], spans, spans)
    row = replace(
        ROW, words=(*said, ScoredWord("gone", None, spans[0], None)), rhythm=71.2, feedback_language="ko"
    )
    figure = draw("feedback", row, detail())
    (axes,) = figure.axes
    assert [(text.get_text(), round(text.get_position()[0], 1)) for text in axes.texts] == [
        ("$a$", 0.6),
        ("학교", 1.5),
        ("c", 2.4),
    ]
    assert np.allclose(axes.collections[0].get_facecolor()[:, :3], list(map(to_rgb, WORD_COLORS[:3])))
    assert {"71", "리듬"} <= {text.get_text() for text in figure.texts} and "시간" in axes.get_xlabel()
    first = render("feedback", row, detail())
    render("feedback", replace(row, words=row.words[1:]), detail(5))
    assert render("feedback", row, detail()) == first


def test_a_span_is_shaded_at_its_seconds():
    shaded = np.flatnonzero(has_color(pixels(draw_feedback(note(1.0, 1.5))), feedback.SPAN_FILL).any(axis=0))
    seconds = (shaded[[0, -1]] - feedback.LEFT) / (feedback.RIGHT - feedback.LEFT) * 3.06
    assert seconds == pytest.approx([1.0, 1.5], abs=0.01)


def test_spans_at_one_moment_get_separate_numbers_and_the_whole_recording_gets_none():
    image = pixels(draw_feedback(note(2.9, 3.0), note(), note(2.9, 3.0), note(2.95, 2.95)))
    assert count_badges(image[165:235]) == 3
    assert count_badges(image[790:, : feedback.LEFT]) == 3


def test_the_figure_grows_to_hold_its_messages():
    long = "Your voice rises here where the model falls. " * 6
    one, more = pixels(draw_feedback(note())), pixels(draw_feedback(*[note(message=long)] * 5))
    assert len(more) > len(one) + 10 * feedback.LINE_HEIGHT
    assert more[800:-30, feedback.RIGHT + 3 :].min() == 255
    assert draw_feedback(note(message=long + "one")) != draw_feedback(note(message=long + "two"))


def test_endless_feedback_is_counted_and_not_listed():
    eleven, many = (draw_feedback(*[note(1, 2)] * count) for count in (11, 200))
    assert pixels(eleven).shape == pixels(many).shape
    assert eleven != many


def test_the_corner_shows_the_score_or_that_there_is_none():
    corners = {pixels(draw_feedback(score=s), Box(1650, 0, 2100, 160)).tobytes() for s in (0, 78, 78.4, None)}
    assert len(corners) == 4


def test_the_two_melodies_differ_in_weight_and_lightness():
    image = pixels(draw_feedback())
    model, student = (has_color(image, pen.color) for pen in (feedback.MODEL, feedback.STUDENT))
    assert model.sum() > 2 * student.sum() > 0
    assert image[model].mean() > image[student].mean() + 80


@pytest.mark.parametrize("seconds", [0.01, 0.3, 19, 21, 300])
@pytest.mark.parametrize("voiced", [True, False])
def test_feedback_is_drawn_for_any_length_even_where_the_model_is_unvoiced(seconds, voiced):
    row, curves = replace(ROW, feedback=(note(0.9 * seconds, seconds), note(0, seconds))), detail(seconds)
    if not voiced:
        curves.overlay.reference_semitones[:] = np.nan
    image = pixels(render("feedback", row, curves))
    assert image.shape[1] == 2100
    assert count_badges(image[165:235]) == 2


def test_five_minutes_get_a_close_up_of_each_of_the_worst_spans():
    image = pixels(draw_feedback(*(note(start, start + 0.4) for start in (250, 10, 130, 40)), seconds=300))
    close_ups = has_color(image[800:1000], feedback.SPAN_FILL).any(axis=0)
    assert close_ups.sum() > 3 * 40
    assert count_badges(image[670:735]) == 3
