"""What the figures share. Their layouts are fixed, in pixels from the top left corner at 150 dpi."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from io import BytesIO
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import XAxis, YAxis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from matplotlib.typing import ColorType

from intona.arrays import Float64
from intona.detail import Detail
from intona.export.figures.text import DPI, Font, as_typed, shorten
from intona.results import Row
from intona.wording.translation import ENGLISH, say, translatable

Limits = tuple[float, float]
Layout = TypeVar("Layout")

WIDTH = 2100
GRID = "#ebebeb"
MARGIN = 0.05  # of the data's span, between the data and the frame
SIGNATURE = Font(8)
SIGNATURE_INSET = 12
NAME_SHARE, REFERENCE_SHARE = 0.6, 0.35  # of the line that names both


@dataclass(frozen=True)
class Box:
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top


class NotebookFigure(Figure):
    """A notebook shows a plain `Figure` only after pyplot has been used."""

    def _repr_png_(self) -> bytes:
        file = BytesIO()
        self.savefig(file, format="png")
        return file.getvalue()


class Chart(ABC, Generic[Layout]):
    """`__init__` makes the axes and all else that no row changes, and `plot` draws one row on them.

    A chart that makes PNG files serves many rows, and the artists that `plot` added are removed after each.
    Whatever else `plot` sets, such as limits, it must set for every row.
    """

    # For the PNG's palette: the colours to keep exactly, and the pairs that meet at a smoothed edge.
    fills: ClassVar[tuple[ColorType, ...]]
    edges: ClassVar[tuple[tuple[ColorType, ColorType], ...]]

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.figure = NotebookFigure(dpi=DPI, facecolor="white")
        self.figure.set_layout_engine("none")
        self.boxes: dict[Axes, Box] = {}
        self._height = 1

    @abstractmethod
    def plot(self, row: Row, detail: Detail) -> None: ...

    def artists(self) -> set[Artist]:
        """All that stands directly in the figure or in its axes."""
        return {child for parent in (self.figure, *self.figure.axes) for child in parent.get_children()}

    def add_axes(self, box: Box, name: str, **properties: Any) -> Axes:
        axes = self.figure.add_axes((0, 0, 1, 1), label=name, facecolor="none", axisbelow=True, **properties)
        # A title with a given height is not placed by measuring every tick label.
        axes.set_title("", y=1)
        self.boxes[axes] = box
        return axes

    def label(
        self, axis: XAxis | YAxis, text: str, *, ticks: int, distance: int, whole: bool = False
    ) -> None:
        """Give an axis round ticks, and a label `distance` pixels out, which saves measuring the ticks."""
        axis.set_major_locator(round_ticks(ticks, whole=whole))
        axis.set_label_text(text)
        box = self.boxes[axis.axes]
        if isinstance(axis, XAxis):
            axis.set_label_coords(0.5, -distance / box.height)
        else:
            outward = distance / box.width
            axis.set_label_coords(1 + outward if axis.get_ticks_position() == "right" else -outward, 0.5)

    def set_height(self, height: int) -> None:
        self._height = height
        self.figure.set_size_inches(WIDTH / DPI, height / DPI)
        for axes, box in self.boxes.items():
            axes.set_position((*self.at(box.left, box.bottom), box.width / WIDTH, box.height / height))

    def at(self, x: float, y: float) -> tuple[float, float]:
        """A pixel in figure coordinates."""
        return x / WIDTH, 1 - y / self._height

    def write(self, x: float, baseline: float, line: str, font: Font, **style: Any) -> Text:
        """One line, drawn as typed. Users' text goes through `wrap` or `shorten` first."""
        x, y = self.at(x, baseline)
        return self.figure.text(x, y, **as_typed(line, font), **style)

    def sign(self, row: Row) -> None:
        """Name the profile in the bottom right corner, since the two profiles' distances do not compare."""
        line = f"profile: {row.profile} · algorithm: {row.algorithm_version}"
        corner = WIDTH - SIGNATURE_INSET, self._height - SIGNATURE_INSET
        self.write(*corner, line, SIGNATURE, ha="right", color="dimgray")


def name_the_pair(row: Row, font: Font, *, width: float, language: str = ENGLISH) -> str:
    """The recording and its reference in `width` pixels. Each is cut alone, so neither hides the other."""
    recording = shorten(row.audio_file or "", font, width=NAME_SHARE * width)
    if row.sent_no is None:
        return recording
    against = say(translatable("against reference {label}"), language, label=row.sent_no)
    reference = shorten(against, font, width=REFERENCE_SHARE * width)
    return f"{recording} {reference}".lstrip()


def round_ticks(most: int, *, whole: bool = False) -> MaxNLocator:
    return MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole)


def limits_around(*series: Float64, least_span: float, headroom: float = MARGIN) -> Limits:
    """Limits that hold every value. `headroom` is the share of their span to leave free above them."""
    values = np.concatenate(series)
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    middle, span = (low + high) / 2, max(high - low, least_span)
    return middle - span / 2 - MARGIN * span, middle + span / 2 + headroom * span
