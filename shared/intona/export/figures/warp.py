"""The DTW and DDTW figures: both contours on the left, the accumulated cost and the path on the right."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from intona.alignment.warping import CostSurface, Method, Warp, cost_surface, slopes, standardize, warp
from intona.arrays import Float64
from intona.detail import Detail
from intona.export.figures.chart import (
    GRID,
    MARGIN,
    WIDTH,
    Box,
    Chart,
    limits_around,
    name_the_pair,
    round_ticks,
)
from intona.export.figures.cost_image import CostImage
from intona.export.figures.text import Font, text_width, wrap
from intona.results import Row

HEIGHT = 750
CONTOURS = Box(110, 150, 945, 660)
COSTS = Box(1200, 150, 1910, 660)
COLOR_BAR = Box(1945, 150, 1971, 660)

TITLE, LONG_TITLE = Font(13, bold=True), Font(11, bold=True)
TITLE_WIDTH, TITLE_BASELINE = WIDTH - 80, 64  # of its middle line
LINE_SPACING = 1.35

REFERENCE, STUDENT, PATH = "steelblue", "tomato", "blue"
SPEAKERS = {"Reference": REFERENCE, "Student": STUDENT}
CONTOUR_STYLE: dict[str, Any] = {"linewidth": 2, "alpha": 1, "solid_capstyle": "round"}
SLOPE_STYLE: dict[str, Any] = {"linewidth": 1.2, "alpha": 0.6, "linestyle": "--"}
LEGEND_HEADROOM = 0.17
DENSE_POINTS = 760  # one for each pixel of the time axis
DENSE_WIDTH, DENSE_ALPHA = 0.6, 0.7

LEVELS = 20
LEVEL_COLORS = [tuple(color) for color in colormaps["YlOrRd"]((np.arange(LEVELS) + 0.5) / LEVELS)]
NO_COST = 1e-6  # identical straight contours cost nothing anywhere


class WarpChart(Chart[Method]):
    fills = (*LEVEL_COLORS, GRID, REFERENCE, STUDENT, PATH)
    edges = (
        *((color, "white") for color in ("black", REFERENCE, STUDENT, PATH)),
        *((PATH, color) for color in LEVEL_COLORS[::7]),
        (REFERENCE, STUDENT),
    )

    def __init__(self, method: Method) -> None:
        super().__init__(method)
        self._add_contour_axes(with_slopes=method == "ddtw")
        self._add_cost_axes()
        self.set_height(HEIGHT)

    def _add_contour_axes(self, *, with_slopes: bool) -> None:
        self.contours = axes = self.add_axes(CONTOURS, "contours", xlim=(-MARGIN, 1 + MARGIN))
        axes.set_title("Pitch contours and slopes" if with_slopes else "Pitch contours", y=1)
        self.label(axes.xaxis, "Normalized time", ticks=6, distance=42)
        self.label(axes.yaxis, "F0 (z-score)", ticks=9, distance=68)
        axes.grid(color=GRID)
        keys = [Line2D([], [], color=color, label=name, **CONTOUR_STYLE) for name, color in SPEAKERS.items()]
        self.slopes = None
        if with_slopes:
            self.slopes = self.add_axes(CONTOURS, "slopes", sharex=axes, frame_on=False)
            self.slopes.xaxis.set_visible(False)
            self.slopes.yaxis.tick_right()
            self.slopes.yaxis.set_label_position("right")
            self.label(self.slopes.yaxis, "Slope (z-score per frame)", ticks=7, distance=88)
            for name, color in SPEAKERS.items():
                keys.append(Line2D([], [], color=color, label=f"{name} slope", **SLOPE_STYLE))
        axes.legend(handles=keys, loc="upper right", ncols=len(keys), fontsize=9, framealpha=1)

    def _add_cost_axes(self) -> None:
        self.costs = axes = self.add_axes(COSTS, "costs")
        self.label(axes.xaxis, "Student frame", ticks=7, distance=42, whole=True)
        self.label(axes.yaxis, "Reference frame", ticks=7, distance=84, whole=True)
        self.image = CostImage(axes, cmap=ListedColormap(LEVEL_COLORS))
        self.image.set_clim(0, 1)
        axes.add_image(self.image)
        self.color_bar = bar = self.add_axes(COLOR_BAR, "color bar")
        self.figure.colorbar(self.image, cax=bar, ticks=round_ticks(7))
        self.label(bar.yaxis, "Accumulated cost", ticks=7, distance=88)

    def artists(self) -> set[Artist]:
        return super().artists() - set(self.color_bar.get_children())  # it replaces its own

    def plot(self, row: Row, detail: Detail) -> None:
        # Paths are found again, not stored: they follow from the contours, and are larger.
        contours = standardize(detail.reference.f0_hz), standardize(detail.student.f0_hz)
        self._plot_title(row)
        _plot_over_time(self.contours, contours, CONTOUR_STYLE, least_span=1)
        if self.slopes:
            _plot_over_time(self.slopes, tuple(map(slopes, contours)), SLOPE_STYLE, least_span=0.01)
        self._plot_costs(warp(*contours, method=self.layout), cost_surface(*contours, method=self.layout))
        self.sign(row)

    def _plot_title(self, row: Row) -> None:
        method = self.layout.upper()
        heading = f"{method}: {row.sentence}" if row.sentence else method
        lines = wrap(heading, LONG_TITLE, width=TITLE_WIDTH, most_lines=2)
        fits = len(lines) == 1 and text_width(lines[0], TITLE) <= TITLE_WIDTH
        font = TITLE if fits else LONG_TITLE
        lines.append(name_the_pair(row, font, width=TITLE_WIDTH))
        for number, line in enumerate(lines):
            from_middle = (number - (len(lines) - 1) / 2) * LINE_SPACING * font.pixels
            self.write(WIDTH / 2, TITLE_BASELINE + from_middle, line, font, ha="center")

    def _plot_costs(self, warped: Warp, surface: CostSurface) -> None:
        axes, (references, students) = self.costs, warped.path.T
        highest = float(surface.cost.max())
        self.image.set_surface(surface)
        self.image.set_clim(0, highest if highest > NO_COST else 1)
        axes.set_xlim(0, students[-1])
        axes.set_ylim(0, references[-1])
        axes.title.set_text(f"{self.layout.upper()} distance: {warped.distance:.3f}")
        style: dict[str, Any] = {"color": PATH, "clip_on": False, "zorder": 3}
        axes.plot(students, references, linewidth=2, label="Path", **style)
        axes.plot(students[0], references[0], marker="^", markersize=11, **style)
        axes.plot(students[-1], references[-1], marker="o", markersize=9, **style)


def _plot_over_time(
    axes: Axes, series: tuple[Float64, ...], style: dict[str, Any], *, least_span: float
) -> None:
    axes.set_ylim(limits_around(*series, least_span=least_span, headroom=LEGEND_HEADROOM))
    for (name, color), values in zip(SPEAKERS.items(), series, strict=True):
        is_dense = len(values) > DENSE_POINTS
        shown = _extremes(values, runs=DENSE_POINTS // 2) if is_dense else np.arange(len(values))
        (line,) = axes.plot(shown / (len(values) - 1), values[shown], color=color, label=name, **style)
        if is_dense:  # thin and translucent, or the second contour would bury the first
            line.set(linewidth=DENSE_WIDTH, alpha=DENSE_ALPHA * style["alpha"])


def _extremes(values: Float64, *, runs: int) -> NDArray[np.intp]:
    """Sorted indices of both ends and of the lowest and highest value in each of about `runs` runs."""
    length = -(-len(values) // runs)
    grid = np.pad(values, (0, -len(values) % length), "edge").reshape(-1, length)
    starts = length * np.arange(len(grid))
    return np.unique(np.r_[0, starts + grid.argmin(axis=1), starts + grid.argmax(axis=1), len(values) - 1])
