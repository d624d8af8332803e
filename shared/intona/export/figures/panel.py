"""A box on the canvas with a scale along each side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from intona.arrays import Float64
from intona.export.figures.canvas import Box, Canvas, Pen
from intona.export.figures.lettering import Font, text_width

Limits = tuple[float, float]

# A whole number of pixels wide, which keeps them crisp.
FRAME = Pen("black", 0.96)
GRID = Pen("#ebebeb", 0.96)
TICK = 7  # pixels
PLAIN = Font(10)


def round_values(limits: Limits, *, most: int = 9, whole: bool = False) -> list[float]:
    """Round numbers within the limits, at most `most` steps apart from first to last."""
    low, high = limits
    slack = 1e-9 * (high - low)
    values = MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high)
    return [float(value) for value in values if low - slack <= value <= high + slack]


def decimal_labels(values: Sequence[float]) -> list[str]:
    """Evenly spaced round numbers, each with as many decimals as the step has."""
    step = values[1] - values[0] if len(values) > 1 else 1
    decimals = max(0, int(np.ceil(-np.log10(step) - 1e-6)))
    return [f"{value:z.{decimals}f}".replace("-", "\N{MINUS SIGN}") for value in values]


def limits_around(*series: Float64, least_span: float, headroom: float = 0.05) -> Limits:
    """Limits that hold every value. `headroom` is the share of their span to leave free above them."""
    values = np.concatenate(series)
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    middle, span = (low + high) / 2, max(high - low, least_span)
    return middle - 0.55 * span, middle + (0.5 + headroom) * span


@dataclass(frozen=True)
class Panel:
    canvas: Canvas
    box: Box
    x_limits: Limits
    y_limits: Limits
    font: Font = PLAIN

    def x(self, values: ArrayLike) -> Float64:
        low, high = self.x_limits
        return self.box.left + (np.asarray(values, np.float64) - low) / (high - low) * self.box.width

    def y(self, values: ArrayLike) -> Float64:
        low, high = self.y_limits
        return self.box.bottom - (np.asarray(values, np.float64) - low) / (high - low) * self.box.height

    def plot(self, x: ArrayLike, y: ArrayLike, pen: Pen) -> None:
        self.canvas.line(self.x(x), self.y(y), pen)

    def frame(self) -> None:
        self.canvas.rectangle(self.box, FRAME)

    def title(self, text: str, font: Font) -> None:
        self.canvas.text(self.box.center_x, self.box.top - font.pixels, text, font)

    def x_axis(
        self,
        label: str,
        values: Sequence[float],
        *,
        grid: bool = False,
        name: Callable[[float], str] | None = None,
    ) -> None:
        box, em = self.box, self.font.pixels
        texts = [name(value) for value in values] if name else decimal_labels(values)
        for x, text in zip(self.x(values), texts, strict=True):
            if grid:
                self.canvas.line([x, x], [box.top, box.bottom], GRID)
            self.canvas.line([x, x], [box.bottom, box.bottom + TICK], FRAME)
            self.canvas.text(x, box.bottom + TICK + 0.75 * em, text, self.font)
        self.canvas.text(box.center_x, box.bottom + TICK + 2.1 * em, label, self.font)

    def y_axis(
        self,
        label: str,
        values: Sequence[float],
        *,
        grid: bool = False,
        side: Literal["left", "right"] = "left",
    ) -> None:
        box, texts = self.box, decimal_labels(values)
        edge, outward = (box.left, -1) if side == "left" else (box.right, 1)
        for y, text in zip(self.y(values), texts, strict=True):
            if grid:
                self.canvas.line([box.left, box.right], [y, y], GRID)
            self.canvas.line([edge, edge + outward * TICK], [y, y], FRAME)
            self.canvas.text(
                edge + outward * 2 * TICK, y, text, self.font, align="right" if side == "left" else "left"
            )
        reach = 2 * TICK + max(text_width(text, self.font) for text in texts) + self.font.pixels
        self.canvas.text(edge + outward * reach, box.center_y, label, self.font, upward=True)

    def legend(self, entries: dict[str, Pen], font: Font) -> None:
        """One row in the top right corner. Leave headroom in `y_limits`, and it hides no data."""
        em = font.pixels
        widths = [3.4 * em + text_width(label, font) for label in entries]
        right, top = self.box.right - 10, self.box.top + 10
        box = Box(round(right - sum(widths) - 0.4 * em), top, right, round(top + 1.8 * em))
        self.canvas.rectangle(box, Pen("#cccccc", 0.96), fill="white")
        x = box.left + 0.6 * em
        for (label, pen), width in zip(entries.items(), widths, strict=True):
            self.canvas.line([x, x + 1.9 * em], [box.center_y] * 2, pen)
            self.canvas.text(x + 2.5 * em, box.center_y, label, font, align="left")
            x += width
