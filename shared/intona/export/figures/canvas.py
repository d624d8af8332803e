"""A sheet of pixels on matplotlib's Agg renderer.

`Figure` and `Axes` spend far longer building and laying out their artists than Agg spends drawing them.
Our layouts are fixed, so we draw on the renderer itself, and on a new one for each figure.
"""

# matplotlib has no annotations for its Agg backend.
# mypy: allow-untyped-calls

from dataclasses import dataclass
from io import BytesIO
from typing import Literal

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike
from PIL import Image

from intona.export.figures.lettering import DPI, Font, ink

Align = Literal["left", "center", "right"]


@dataclass(frozen=True)
class Box:
    """Pixels from the top left corner."""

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

    @property
    def center_x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def center_y(self) -> float:
        return (self.top + self.bottom) / 2


@dataclass(frozen=True)
class Pen:
    color: str
    width: float  # points
    dashed: bool = False
    alpha: float = 1.0


class Canvas:
    """White to begin with. Positions are pixels from the top left corner."""

    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        self._renderer = RendererAgg(width, height, DPI)
        self._flip = Affine2D().scale(1, -1).translate(0, height)
        self.pixels = np.asarray(self._renderer.buffer_rgba())  # (height, width, RGBA), writable
        self.pixels.fill(255)

    def line(self, x: ArrayLike, y: ArrayLike, pen: Pen) -> None:
        """A line through the points, with a gap at each NaN."""
        self.shape(Path(np.column_stack([x, y])), pen)

    def rectangle(self, box: Box, pen: Pen, *, fill: str | None = None) -> None:
        place = Affine2D().scale(box.width, box.height).translate(box.left, box.top)
        self.shape(Path.unit_rectangle().transformed(place), pen, fill=fill)

    def marker(self, x: float, y: float, outline: Path, pen: Pen, *, radius: float, fill: str) -> None:
        """`outline` has a radius of 1 and its y axis points up, as matplotlib's unit shapes do."""
        self.shape(outline.transformed(Affine2D().scale(radius, -radius).translate(x, y)), pen, fill=fill)

    def shape(self, path: Path, pen: Pen, *, fill: str | None = None) -> None:
        context = self._renderer.new_gc()
        context.set_foreground(to_rgba(pen.color, pen.alpha))
        context.set_linewidth(pen.width)
        context.set_capstyle("butt" if pen.dashed else "round")
        if pen.dashed:
            context.set_dashes(0, [3.7 * pen.width, 1.6 * pen.width])
        self._renderer.draw_path(context, path, self._flip, to_rgba(fill) if fill else None)

    def text(
        self,
        x: float,
        y: float,
        line: str,
        font: Font,
        *,
        align: Align = "center",
        color: str = "black",
        upward: bool = False,
    ) -> None:
        """One line, its middle at the height `y`. Users' text goes through `wrap` or `shorten` first."""
        coverage = np.rot90(ink(line, font)) if upward else ink(line, font)
        rows, columns = coverage.shape
        stamp = np.empty((rows, columns, 4), np.uint8)
        stamp.view(np.uint32)[:] = np.round(255 * np.array(to_rgba(color))).astype(np.uint8).view(np.uint32)
        stamp[..., 3] = coverage[::-1]
        left = x - {"left": 0, "center": columns / 2, "right": columns}[align]
        self._renderer.draw_image(
            self._renderer.new_gc(), round(left), round(self.height - y - rows / 2), stamp
        )

    def png(self, palette: Image.Image) -> bytes:
        """The picture in the nearest colours of `palette`, which `make_palette` makes."""
        image = (
            Image.fromarray(self.pixels).convert("RGB").quantize(palette=palette, dither=Image.Dither.NONE)
        )
        file = BytesIO()
        image.save(file, "PNG", dpi=(DPI, DPI), compress_level=4)
        return file.getvalue()
