"""Drawing and rendering: formats, restyling, and independence of earlier figures."""

import gc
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
from scipy import ndimage

from intona.alignment.warping import standardize, warp
from intona.export.figures import draw, render
from intona.export.figures.png import _text_pixels
from intona.export.figures.warp import COSTS
from tests.reports.figures import ROW, detail, draw_feedback, draw_warp, has_color, note, pixels, warp_inputs

# matplotlib warns of each glyph that it draws as a box.
pytestmark = pytest.mark.filterwarnings("error")

KINDS = ["dtw", "ddtw", "feedback"]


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
