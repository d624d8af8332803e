import gc
import logging
import os
import pickle
import re
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from io import BytesIO
from unittest.mock import patch
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import findSystemFonts, fontManager
from PIL import Image
from scipy import ndimage

from intona.alignment.warping import CostSurface, Warp, standardize, warp
from intona.detail import Detail, Overlay
from intona.export.figures import draw, feedback, fonts, render
from intona.export.figures.chart import Box
from intona.export.figures.png import _text_pixels
from intona.export.figures.text import Font, text_width, wrap
from intona.export.figures.warp import COLOR_BAR, CONTOURS, COSTS
from intona.export.figures.word_strip import WORD_COLORS
from intona.measures import Feedback, FeedbackKind, Span
from intona.results import Profile, Row, ScoredWord
from intona.tracking.contour import Contour

# matplotlib warns of each glyph that it draws as a box.
pytestmark = pytest.mark.filterwarnings("error")

ROW = Row(
    sentence="Where did you leave it?",
    audio_file="S01_Sent02.wav",
    sent_no="2",
    profile=Profile.SPEECH,
    algorithm_version="speech-1",
    score=78.4,
    sentence_match=True,
)
KINDS = ["dtw", "ddtw", "feedback"]
TITLE = Box(0, 0, 2100, 108)
FONT = Font(13, bold=True)


def warp_inputs(references=60, students=80):
    """Contours, a path that bows towards the student's axis, and a surface that is not symmetric."""
    along = np.linspace(0, 1, references + students)
    path = np.column_stack([along**2 * (references - 1), along * (students - 1)]).round().astype(np.int32)
    rows, columns = (
        np.linspace(0, n - 1, min(n, 400)).round().astype(np.int32) for n in (references, students)
    )
    cost = 3 * rows[:, None] / references + 1 + np.sin(7 * columns / students)
    contours = np.sin(np.linspace(0, 9, references)), np.linspace(-1.7, 1.7, students)
    return *contours, Warp(7.4564, 0.6, path), CostSurface(cost, rows, columns)


def detail(seconds=3.0, contours=None):
    time = np.arange(0, seconds, 0.01)
    reference, student = (Contour(200 + 20 * z, 0.01, len(z) / 100) for z in contours or warp_inputs()[:2])
    return Detail(reference, student, Overlay(time, time, 3 * np.sin(2 * time), 4 * np.cos(time)))


def draw_warp(inputs=None, *, method="dtw", **fields):
    """The figure of a given path and surface."""
    *contours, warped, surface = inputs or warp_inputs()
    with (
        patch("intona.export.figures.warp.warp", return_value=warped),
        patch("intona.export.figures.warp.cost_surface", return_value=surface),
    ):
        return render(method, replace(ROW, **fields), detail(contours=contours))


def draw_feedback(*items, seconds=3.0, score=78.4):
    row = replace(ROW, feedback=items, score=score, sentence_match=score is not None)
    return render("feedback", row, detail(seconds))


def note(start=None, end=None, message="Your voice rises where the model falls."):
    return Feedback(FeedbackKind.RISE_FOR_FALL, start, end, message)


def pixels(png, box=None):
    image = np.asarray(Image.open(BytesIO(png)).convert("RGB")).astype(int)
    return image[box.top : box.bottom, box.left : box.right] if box else image


def has_color(image, color):
    return (image == np.round(255 * np.array(to_rgb(color)))).all(axis=-1)


def count_badges(image):
    """Black discs: nothing else outside the heading is so solid."""
    solid = ndimage.binary_erosion(ndimage.binary_fill_holes(image.max(axis=-1) < 60), np.ones((26, 26)))
    return ndimage.label(solid)[1]


@pytest.fixture
def no_system_fonts(monkeypatch):
    system = set(findSystemFonts())
    monkeypatch.setattr(fonts, "findSystemFonts", list)
    monkeypatch.setattr(
        fontManager, "ttflist", [font for font in fontManager.ttflist if font.fname not in system]
    )
    fonts._installed_weights.cache_clear()
    yield
    fonts._installed_weights.cache_clear()


@pytest.fixture
def cjk_font():
    names = ("NotoSansCJK", "AppleSDGothicNeo")
    if not any(name in path for path in findSystemFonts() for name in names) and not os.environ.get("CI"):
        pytest.skip("no CJK font is installed; on Debian, install fonts-noto-cjk")


@pytest.mark.parametrize("method", ["dtw", "ddtw"])
@pytest.mark.parametrize("lengths", [(3, 3), (3, 900), (60, 80), (25_000, 21_000)])
def test_a_warp_figure_is_14_by_5_inches_on_white_with_both_contours(method, lengths):
    png = draw_warp(warp_inputs(*lengths), method=method)
    image = Image.open(BytesIO(png))
    assert (image.format, image.size, round(image.info["dpi"][0])) == ("PNG", (2100, 750), 150)
    assert pixels(png)[0, 0].tolist() == [255, 255, 255]
    red, _, blue = pixels(png, replace(CONTOURS, top=CONTOURS.top + 50)).T
    assert (blue - red > 30).sum() > 500
    assert (red - blue > 30).sum() > 500


def test_the_reference_is_steel_blue_and_the_student_tomato():
    below_legend = pixels(draw_warp(), replace(CONTOURS, top=CONTOURS.top + 50))
    # Only the student's contour is a straight climb.
    assert np.corrcoef(np.nonzero(has_color(below_legend, "tomato")))[0, 1] < -0.99
    assert abs(np.corrcoef(np.nonzero(has_color(below_legend, "steelblue")))[0, 1]) < 0.5


def test_a_lone_peak_in_a_long_contour_is_drawn():
    reference, student, *rest = warp_inputs(25_000, 25_000)
    student[12_345] = 20
    upper_half = pixels(draw_warp((reference, student, *rest)), CONTOURS)[100:250]
    assert (upper_half[..., 0] - upper_half[..., 2] > 30).any(axis=1).all()


def test_only_the_ddtw_figure_has_a_second_axis():
    beside = Box(CONTOURS.right + 3, CONTOURS.top, CONTOURS.right + 90, CONTOURS.bottom)
    assert pixels(draw_warp(method="dtw"), beside).min() == 255
    assert pixels(draw_warp(method="ddtw"), beside).min() == 0


@pytest.mark.parametrize("lengths", [(60, 80), (2_000, 700)])
def test_the_levels_match_matplotlibs_filled_contours(lengths):
    *_, surface = inputs = warp_inputs(*lengths)
    figure = Figure(figsize=(COSTS.width, COSTS.height), dpi=3)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.axis("off")
    levels = np.linspace(0, surface.cost.max(), 21)
    axes.contourf(surface.student_frames, surface.reference_frames, surface.cost, levels, cmap="YlOrRd")
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    # contourf paints every pixel that a level touches, so draw it finer and read the centres.
    expected = np.asarray(canvas.buffer_rgba())[1::3, 1::3, :3]
    difference = np.abs(pixels(draw_warp(inputs), COSTS) - expected)
    # Neighbours in the colour map's table differ by up to 3, and our levels by 10 or more.
    assert (difference.max(axis=-1) <= 3).mean() > 0.97  # the rest is path, frame and the levels' edges


def test_the_colour_bar_has_20_levels():
    column = pixels(draw_warp(), COLOR_BAR)[3:-3, COLOR_BAR.width // 2]
    assert len(np.unique(column, axis=0)) == 20


def test_the_path_lies_on_its_cells_with_the_student_along_x():
    _, _, warped, _ = warp_inputs()
    x = COSTS.left + warped.path[:, 1] / 79 * COSTS.width
    y = COSTS.bottom - warped.path[:, 0] / 59 * COSTS.height
    assert has_color(pixels(draw_warp())[y.astype(int), x.astype(int)], "blue").all()


def test_a_surface_of_zeros_is_drawn_in_the_lowest_level():
    *rest, surface = warp_inputs()
    png = draw_warp((*rest, replace(surface, cost=np.zeros_like(surface.cost))))
    assert (pixels(png, COSTS)[10:100, 10:100] == pixels(png, COLOR_BAR)[-5, 10]).all()


def test_the_distance_is_shown_to_three_decimals():
    reference, student, warped, surface = warp_inputs()
    same, other = (
        draw_warp((reference, student, replace(warped, distance=d), surface)) for d in (7.4561, 7.457)
    )
    assert same == draw_warp() != other


@pytest.mark.parametrize("field", ["sentence", "audio_file", "sent_no", "profile", "algorithm_version"])
def test_each_part_of_the_caption_shows_even_when_the_others_are_very_long(field):
    crowded = replace(ROW, sentence="word " * 5_000, audio_file="n" * 900, sent_no="9" * 900)
    for kind in ("dtw", "feedback"):
        assert (
            len({render(kind, replace(crowded, **{field: text}), detail()) for text in ("one", "two")}) == 2
        )


@pytest.mark.parametrize(
    "text",
    [
        None,
        "",
        "$x^{",
        "a\x00b\x1b\r\n\u202e\ud800",
        "word " * 5_000,
        "W" * 5_000,
        "e" + "\u0301" * 900,
        "\U0010fffd",
    ],
    ids=["none", "empty", "dollar", "controls", "long", "unbroken", "stacked accents", "in no font"],
)
def test_any_title_stays_inside_its_place(text):
    odd = pixels(draw_warp(sentence=text, sent_no=text, audio_file=text or "x"))
    assert (odd[TITLE.bottom + 8 :] == pixels(draw_warp())[TITLE.bottom + 8 :]).all()
    assert odd[:, :20].min() == odd[: TITLE.bottom, -20:].min() == 255
    assert odd[: TITLE.bottom].min() == 0


def test_dollar_signs_are_drawn_and_not_read_as_mathematics():
    assert text_width("$x^2$", FONT) > text_width("x^2", FONT) + FONT.pixels
    # As mathematics, the space would vanish.
    assert draw_warp(sentence="$a b$") != draw_warp(sentence="$ab$")


def test_control_characters_become_spaces_and_decomposed_letters_are_joined():
    assert wrap("a\x00b\r\n\tc\u202e e\u0301", FONT, width=900, most_lines=2) == ["a b c é"]


def test_wrapping_keeps_every_word_or_ends_in_an_ellipsis():
    text = "we are moving to London in the morning"
    lines = wrap(text, FONT, width=250, most_lines=9)
    assert " ".join(lines) == text
    cut = wrap(text, FONT, width=250, most_lines=2)
    assert len(cut) == 2
    assert cut[-1].endswith("…")
    assert max(text_width(line, FONT) for line in lines + cut) <= 250


def assert_has_own_glyphs(text):
    glyphs = {draw_warp(sentence=character) for character in text + "\N{REPLACEMENT CHARACTER}"}
    assert len(glyphs) == len(text) + 1


def test_a_line_that_runs_from_the_right_keeps_its_order():
    row, file = replace(ROW, sentence="שלום לכולם מה שלומכם היום ו"), BytesIO()
    draw("dtw", row, detail()).savefig(file)
    difference = pixels(render("dtw", row, detail()), TITLE) - pixels(file.getvalue(), TITLE)
    assert np.abs(ndimage.uniform_filter(difference, (9, 9, 1))).max() < 40


def test_ipa_has_real_glyphs():
    assert_has_own_glyphs("ðəˈʃʒŋɹɾʔʰː˥˩")


@pytest.mark.parametrize("text", ["안녕하세요", "这是汉语聲調", "こんにちはカタ峠"])
def test_korean_chinese_and_japanese_have_real_glyphs_with_no_system_font(no_system_fonts, text):
    assert_has_own_glyphs(text)
    assert draw_warp(sentence=text) != draw_warp(sentence=text[::-1])


def test_a_font_installed_after_matplotlib_listed_the_fonts_is_found(cjk_font, monkeypatch):
    system = set(findSystemFonts())
    monkeypatch.setattr(
        fontManager, "ttflist", [font for font in fontManager.ttflist if font.fname not in system]
    )
    fonts._installed_weights.cache_clear()
    assert fonts.find_fonts("한글", weight=700)[-1] == set()


def test_looking_for_a_glyph_logs_no_warnings(caplog):
    with caplog.at_level(logging.WARNING):
        assert fonts.find_fonts("\U0010fffc", weight=700)[-1] == {"\U0010fffc"}
    assert not caplog.records


@pytest.mark.parametrize("kind", KINDS)
def test_the_fast_png_is_the_picture_that_savefig_gives(kind):
    row, file = replace(ROW, feedback=(note(1, 2),)), BytesIO()
    draw(kind, row, detail()).savefig(file)
    fast, saved = pixels(render(kind, row, detail())), pixels(file.getvalue())
    assert (fast == saved).all(axis=-1).mean() > 0.95
    # Text lands on whole pixels in the fast one.
    assert np.abs(ndimage.uniform_filter(fast - saved, (9, 9, 1))).max() < 40


@pytest.mark.parametrize("method", ["dtw", "ddtw"])
def test_a_drawn_figure_holds_the_contours_and_their_warp(method):
    curves = detail()
    contours = standardize(curves.reference.f0_hz), standardize(curves.student.f0_hz)
    warped = warp(*contours, method=method)
    axes = {axes.get_label(): axes for axes in draw(method, ROW, curves).axes}
    for line, z in zip(axes["contours"].lines, contours, strict=True):
        assert np.array_equal(line.get_ydata(), z)
    assert np.array_equal(axes["costs"].lines[0].get_xydata(), warped.path[:, ::-1])
    assert axes["costs"].get_title() == f"{method.upper()} distance: {warped.distance:.3f}"


def test_a_drawn_figure_can_be_restyled_and_shown_without_touching_any_other():
    before = render("dtw", ROW, detail())
    figure = draw("dtw", ROW, detail())
    figure.axes[0].lines[0].set_color("lime")
    figure.axes[1].images[0].set_cmap("gray")
    shown = figure._repr_png_()
    assert has_color(pixels(shown), "lime").any()
    assert np.ptp(pixels(shown, COSTS)[20, 20]) == 0
    assert render("dtw", ROW, detail()) == before


def test_a_png_follows_the_settings_of_the_moment():
    before = render("dtw", ROW, detail())
    with rc_context({"axes.edgecolor": "blue"}):
        assert has_color(pixels(render("dtw", ROW, detail()))[:, :1000], "blue").any()
    assert render("dtw", ROW, detail()) == before


@pytest.mark.parametrize("kind", KINDS)
def test_svg_and_pdf_are_whole_and_the_same_each_time(kind):
    row = replace(ROW, sentence="<b> -- $x^{ & 你好", feedback=(note(1, 2),))
    svg, pdf = (render(kind, row, detail(), format=name) for name in ("svg", "pdf"))
    assert ElementTree.fromstring(svg).get("width") == "1008pt"
    assert set(re.findall(rb'(?:href="|url\()#([^")]+)', svg)) <= set(re.findall(rb' id="([^"]+)', svg))
    assert pdf.startswith(b"%PDF")
    assert b"CreationDate" not in pdf
    assert [svg, pdf] == [render(kind, row, detail(), format=name) for name in ("svg", "pdf")]


def test_a_figure_that_does_not_exist_is_refused_with_the_reason():
    with pytest.raises(ValueError, match="Only the speech profile"):
        draw("feedback", ROW, replace(detail(), overlay=None))
    with pytest.raises(ValueError, match="not 'pitch'"):
        draw("pitch", ROW, detail())
    with pytest.raises(ValueError, match="not 'gif'"):
        render("dtw", ROW, detail(), format="gif")


def test_the_bytes_do_not_depend_on_what_was_drawn_before_and_pyplot_stays_out():
    script = """
import pickle, sys
from matplotlib import rcParams
settings = repr(rcParams.copy().find_all("^(?!backend$)"))
from intona.export.figures import render
pickle.dump([render(*case) for case in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
assert "matplotlib.pyplot" not in sys.modules
assert settings == repr(rcParams.copy().find_all("^(?!backend$)"))
"""
    row = replace(ROW, sentence="Ça va? 你好 안녕", feedback=(note(1, 2),))
    cases = [*((kind, row, detail()) for kind in KINDS), ("feedback", row, detail(40))]
    sent = pickle.dumps(cases)
    fresh = subprocess.run([sys.executable, "-c", script], input=sent, capture_output=True, check=True).stdout
    for method in ("dtw", "ddtw"):
        draw_warp(warp_inputs(900, 3), method=method, sentence="こんにちは " * 90)
    draw_feedback(note(), seconds=90, score=None)
    draw_feedback(note(), note(7, 8), note(9, 10), seconds=15)
    assert [render(*case) for case in cases] == pickle.loads(fresh)


def test_a_figure_that_fails_half_way_leaves_no_trace():
    before = render("dtw", ROW, detail())
    with patch("intona.export.figures.warp.warp", side_effect=TimeoutError), pytest.raises(TimeoutError):
        render("dtw", replace(ROW, sentence="Another"), detail())
    assert render("dtw", ROW, detail()) == before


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


def test_threads_do_not_draw_on_each_other():
    cases = [
        (kind, replace(ROW, sentence=str(n)), detail(n, warp_inputs(20 * n)[:2]))
        for kind in ("dtw", "feedback")
        for n in range(1, 7)
    ]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda case: render(*case), cases))
    assert together == [render(*case) for case in cases]


@pytest.mark.parametrize("kind", ["dtw", "feedback"])
def test_memory_stays_flat(kind):
    def held_after(figures):
        for _ in range(figures):
            render(kind, replace(ROW, feedback=(note(1, 2),)), detail())
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    held_after(1)
    tracemalloc.start()
    first, later = held_after(2), held_after(6)
    tracemalloc.stop()
    assert later - first < 50_000


def test_the_pixels_of_text_are_kept_for_a_bounded_number_of_lines():
    for number in range(12):
        draw_feedback(
            *(note(message=" ".join(f"{number}-{line}-{n}" for n in range(6))) for line in range(10))
        )
    assert _text_pixels.cache_info().currsize < 700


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
