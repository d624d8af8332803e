"""PNG files, made fast by reusing a chart's axes and the pixels of text that recurs."""

# matplotlib has no annotations for its Agg backend.
# mypy: allow-untyped-calls

from collections.abc import Hashable
from functools import cache, lru_cache
from io import BytesIO
from itertools import product
from math import ceil
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgb
from matplotlib.font_manager import FontProperties
from numpy.typing import NDArray
from PIL import Image

from intona.detail import Detail
from intona.export.figures.chart import Chart
from intona.export.figures.text import (
    DPI,
    Face,
    face_of,
    forget_sizes,
    measure,
    measure_word,
    spell,
    split_words,
)
from intona.results import Row

SHADES = 16  # along the smoothed edge of a line or a letter
LEAST_DIFFERENCE = 8  # Pillow ignores the two low bits of a channel, so nearer colours could be confused

_idle_charts: dict[Hashable, Chart[Any]] = {}
_settings: list[object] = []  # the rcParams under which all that is kept here was made


def render_png(chart_type: type[Chart[Any]], layout: Hashable, row: Row, detail: Detail) -> bytes:
    _forget_if_restyled()
    # A chart in use is off the shelf, so no other thread gets it, and an error discards it.
    chart = _idle_charts.pop((chart_type, layout), None) or chart_type(layout)
    lasting = chart.artists()
    chart.plot(row, detail)
    width, height = map(round, chart.figure.bbox.size)
    renderer = _Renderer(width, height, DPI)
    pixels = np.asarray(renderer.buffer_rgba())
    pixels.fill(255)  # far sooner than Agg paints the figure's white ground
    chart.figure.set_frameon(False)
    chart.figure.draw(renderer)
    for artist in chart.artists() - lasting:
        artist.remove()
    _idle_charts[chart_type, layout] = chart
    return _encoded(pixels, _palette(chart_type))


def _encoded(pixels: NDArray[np.uint8], palette: Image.Image) -> bytes:
    image = Image.frombytes("RGB", pixels.shape[1::-1], pixels.data, "raw", "RGBX")
    image = image.quantize(palette=palette, dither=Image.Dither.NONE)
    file = BytesIO()
    image.save(file, "PNG", dpi=(DPI, DPI), compress_level=2)
    return file.getvalue()


def _forget_if_restyled() -> None:
    # Reading the backend's name would load pyplot.
    settings = [rcParams[name] for name in rcParams if name != "backend"]
    if settings != _settings:
        _idle_charts.clear()
        forget_sizes()
        for cached in (_text_pixels, _set_whole):
            cached.cache_clear()
        _settings[:] = settings


class _Renderer(RendererAgg):
    """Setting glyphs is the dearest part of a figure, and words and tick numbers recur."""

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> Any:
        return super().get_text_width_height_descent(s, prop, ismath) if ismath else measure(s, face_of(prop))

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        if ismath or angle not in (0, 90):
            super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)
            return
        face, color = face_of(prop), bytes(round(255 * channel) for channel in gc.get_rgb())
        for word in split_words(s) if angle == 0 else [s]:
            coverage, left, below = _text_pixels(word, face)
            if angle:
                coverage, left, below = np.rot90(coverage, -1), len(coverage) - below, left
            pixels = np.frombuffer(bytearray(color * coverage.size), np.uint8).reshape(*coverage.shape, 4)
            pixels[..., 3] = coverage
            self.draw_image(gc, round(x) - left, round(self.height - y) - below, pixels)
            if word != s:
                x += measure_word(word, face).width


@lru_cache(maxsize=512)
def _text_pixels(text: str, face: Face) -> tuple[NDArray[np.uint8], int, int]:
    """Coverage with the bottom row first, and how far that reaches left of the text's origin and below it."""
    if (starts := spell(text, face)) is None:
        return _set_whole(text, face)
    letters = [_set_whole(letter, face) for letter in text]
    lefts = [round(start) - left for start, (_, left, _) in zip(starts, letters, strict=False)]
    first, lowest = min(lefts), max(below for _, _, below in letters)
    width = max(left + ink.shape[1] for left, (ink, _, _) in zip(lefts, letters, strict=True)) - first
    word = np.zeros((max(len(ink) - below for ink, _, below in letters) + lowest, width), np.uint8)
    for left, (ink, _, below) in zip(lefts, letters, strict=True):
        place = word[lowest - below :, left - first :][: len(ink), : ink.shape[1]]
        np.maximum(place, ink, out=place)
    return word, -first, lowest


@lru_cache(maxsize=512)
def _set_whole(text: str, face: Face) -> tuple[NDArray[np.uint8], int, int]:
    width, height, descent = map(ceil, measure_word(text, face))
    margin = ceil(face.properties.get_size_in_points())  # about half an em, for glyphs that overhang
    baseline = margin + height - descent
    renderer = RendererAgg(width + 2 * margin, height + 2 * margin, DPI)
    renderer.draw_text(renderer.new_gc(), margin, baseline, text, face.properties, 0)
    coverage = np.asarray(renderer.buffer_rgba())[..., 3]
    left, top, right, bottom = Image.fromarray(coverage).getbbox() or (0, 0, 1, 1)
    return coverage[top:bottom, left:right][::-1].copy(), margin - left, bottom - baseline


@cache
def _palette(chart_type: type[Chart[Any]]) -> Image.Image:
    """White, the chart's fills, the shades along its edges, and a coarse cube for other mixtures.

    A PNG of a fixed set of colours is half the size, and far faster to write.
    """
    edges = [np.linspace(to_rgb(one), to_rgb(other), SHADES) for one, other in chart_type.edges]
    cube = product(np.linspace(0, 1, 4), repeat=3)
    wanted = np.round(255 * np.vstack([*map(to_rgb, ["white", *chart_type.fills]), *edges, *cube]))
    colors = wanted[:1]
    for color in wanted:
        if np.abs(colors - color).max(axis=1).min() >= LEAST_DIFFERENCE:
            colors = np.vstack([colors, color])
    palette = Image.new("P", (1, 1))
    palette.putpalette(colors.astype(np.uint8).tobytes())
    return palette
