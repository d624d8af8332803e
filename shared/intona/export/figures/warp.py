"""The DTW and DDTW figures: both contours on the left, the accumulated cost and the path on the right."""

from dataclasses import replace
from typing import Literal

import numpy as np
from matplotlib import colormaps
from matplotlib.path import Path
from numpy.typing import NDArray

from intona.alignment.warping import CostSurface, Warp
from intona.arrays import Float32, Float64, Indices
from intona.export.figures.canvas import Box, Canvas, Pen
from intona.export.figures.caption import Caption, name_the_pair, sign
from intona.export.figures.lettering import Font, text_width, wrap
from intona.export.figures.palette import make_palette
from intona.export.figures.panel import GRID, Panel, limits_around, round_values

WIDTH, HEIGHT = 2100, 750
CONTOURS = Box(120, 150, 975, 660)
COSTS = Box(1200, 150, 1910, 660)
COLOR_BAR = Box(1945, 150, 1971, 660)

DENSE_POINTS = 780  # one for each pixel of the time axis
LEVELS = 20
LEVEL_COLORS = colormaps["YlOrRd"](
    (np.arange(LEVELS) + 0.5) / LEVELS,
)  # (LEVELS, RGBA)
# A pixel is one 32-bit word, which is much faster to look up than four bytes.
LEVEL_PIXELS = np.round(255 * LEVEL_COLORS).astype(np.uint8).view(np.uint32)
REFERENCE = Pen("steelblue", 2)
STUDENT = Pen("tomato", 2)
PATH = Pen("blue", 2)
TITLE = Font(13, bold=True)
LONG_TITLE = Font(11, bold=True)
PANEL_TITLE = Font(12)
PALETTE = make_palette(
    [*LEVEL_COLORS, GRID.color, REFERENCE.color, STUDENT.color, PATH.color],
    [
        *((color, "white") for color in ("black", REFERENCE.color, STUDENT.color, PATH.color)),
        *((PATH.color, color) for color in LEVEL_COLORS[::7]),
        (REFERENCE.color, STUDENT.color),
    ],
)


def warp_figure(
    reference_z: Float64,
    student_z: Float64,
    warp: Warp,
    surface: CostSurface,
    *,
    method: Literal["dtw", "ddtw"],
    caption: Caption,
) -> bytes:
    """A PNG of 2100 x 750 pixels. The contours are z-scored voiced frames for either method."""
    canvas = Canvas(WIDTH, HEIGHT)
    _draw_title(canvas, method.upper(), caption)
    _draw_contours(canvas, reference_z, student_z, with_slopes=method == "ddtw")
    _draw_costs(canvas, surface, warp.path, title=f"{method.upper()} distance: {warp.distance:.3f}")
    sign(canvas, caption)
    return canvas.png(PALETTE)


def _draw_title(canvas: Canvas, method: str, caption: Caption) -> None:
    heading = f"{method}: {caption.sentence}" if caption.sentence else method
    width = WIDTH - 80
    lines = wrap(heading, LONG_TITLE, width=width, most_lines=2)
    font = TITLE if len(lines) == 1 and text_width(lines[0], TITLE) <= width else LONG_TITLE
    lines.append(name_the_pair(caption, font, width=width))
    for number, line in enumerate(lines):
        canvas.text(WIDTH / 2, 55 + (number - (len(lines) - 1) / 2) * 1.35 * font.pixels, line, font)


def _draw_contours(canvas: Canvas, reference_z: Float64, student_z: Float64, *, with_slopes: bool) -> None:
    limits = limits_around(reference_z, student_z, least_span=1, headroom=0.17)
    panel = Panel(canvas, CONTOURS, (-0.05, 1.05), limits)
    panel.title("Pitch contours and slopes" if with_slopes else "Pitch contours", PANEL_TITLE)
    panel.x_axis("Normalized time", round_values((0, 1), most=5), grid=True)
    panel.y_axis("F0 (z-score)", round_values(limits), grid=True)
    legend = {"Reference": REFERENCE, "Student": STUDENT}
    if with_slopes:
        slopes = np.gradient(reference_z), np.gradient(student_z)
        twin = replace(panel, y_limits=limits_around(*slopes, least_span=0.01, headroom=0.17))
        twin.y_axis("Slope (z-score per frame)", round_values(twin.y_limits), side="right")
        for (name, pen), slope in zip(list(legend.items()), slopes, strict=True):
            legend[f"{name} slope"] = dashed = replace(pen, width=1.2, dashed=True, alpha=0.6)
            _plot_over_time(twin, slope, dashed)
    _plot_over_time(panel, reference_z, REFERENCE)
    _plot_over_time(panel, student_z, STUDENT)
    panel.frame()
    panel.legend(legend, Font(9))


def _plot_over_time(panel: Panel, values: Float64, pen: Pen) -> None:
    times = np.linspace(0, 1, len(values))
    if len(values) > DENSE_POINTS:
        # Minutes of speech: thin and translucent, or the second contour would bury the first.
        pen = replace(pen, width=0.6, alpha=0.7 * pen.alpha)
        shown = _extremes(values, runs=DENSE_POINTS // 2)
        times, values = times[shown], values[shown]
    panel.plot(times, values, pen)


def _extremes(values: Float64, *, runs: int) -> NDArray[np.intp]:
    """Sorted indices of both ends and of the lowest and highest value in each of about `runs` runs."""
    length = -(-len(values) // runs)
    grid = np.pad(values, (0, -len(values) % length), "edge").reshape(-1, length)
    starts = length * np.arange(len(grid))
    return np.unique(np.r_[0, starts + grid.argmin(axis=1), starts + grid.argmax(axis=1), len(values) - 1])


def _draw_costs(canvas: Canvas, surface: CostSurface, path: Indices, *, title: str) -> None:
    last_reference, last_student = (int(frame) for frame in path[-1])
    panel = Panel(canvas, COSTS, (0, last_student), (0, last_reference))
    # Identical straight contours cost nothing anywhere.
    top = float(surface.cost.max()) if surface.cost.max() > 1e-6 else 1.0
    levels = _at_each_pixel(surface, COSTS) * np.float32(LEVELS / top)
    _fill(canvas, COSTS, levels.astype(np.uint8))
    panel.frame()
    panel.title(title, PANEL_TITLE)
    panel.x_axis("Student frame", round_values(panel.x_limits, most=7, whole=True))
    panel.y_axis("Reference frame", round_values(panel.y_limits, whole=True))
    panel.plot(path[:, 1], path[:, 0], PATH)
    canvas.marker(COSTS.left, COSTS.bottom, Path.unit_regular_polygon(3), PATH, radius=13, fill=PATH.color)
    canvas.marker(COSTS.right, COSTS.top, Path.unit_circle(), PATH, radius=9, fill=PATH.color)

    bar = Panel(canvas, COLOR_BAR, (0, 1), (0, top))
    _fill(canvas, COLOR_BAR, (np.arange(COLOR_BAR.height) * LEVELS // COLOR_BAR.height)[::-1, None])
    bar.frame()
    bar.y_axis("Accumulated cost", round_values(bar.y_limits), side="right")


def _at_each_pixel(surface: CostSurface, box: Box) -> Float32:
    """The cost, interpolated to shape (box.height, box.width), with the first reference frame at the bottom.

    Colouring pixels gives the picture that `contourf` would, at a cost that no ragged surface can raise.
    """
    across = _stretch(surface.cost.T.astype(np.float32), surface.student_frames, box.width)
    return _stretch(np.ascontiguousarray(across.T), surface.reference_frames, box.height)[::-1]


def _stretch(rows: Float32, frames: Indices, count: int) -> Float32:
    """`rows`, which stand at `frames`, interpolated at the centres of `count` pixels."""
    positions = np.interp((np.arange(count) + 0.5) / count * frames[-1], frames, np.arange(len(frames)))
    below = positions.astype(np.intp)
    stretched: Float32 = np.diff(rows, axis=0)[below]
    stretched *= (positions - below).astype(np.float32)[:, None]
    stretched += rows[below]
    return stretched


def _fill(canvas: Canvas, box: Box, levels: NDArray[np.integer]) -> None:
    words = canvas.pixels.view(np.uint32)[box.top : box.bottom, box.left : box.right, 0]
    words[:] = LEVEL_PIXELS.take(levels, mode="clip")
