"""What the DTW and DDTW figures show."""

from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from intona.export.figures.chart import Box
from intona.export.figures.warp import COLOR_BAR, CONTOURS, COSTS
from tests.reports.figures import draw_warp, has_color, pixels, warp_inputs

# matplotlib warns of each glyph that it draws as a box.
pytestmark = pytest.mark.filterwarnings("error")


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
