"""Any text as pixels: cleaned, fitted to a width, and never read as mathematics."""

# matplotlib has no annotations for its Agg backend.
# mypy: allow-untyped-calls

import unicodedata
from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from math import ceil

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties
from numpy.typing import NDArray

from intona_worker.reports.figures.fonts import find_families

DPI = 150
MARGIN = 3  # pixels each side of a line, for glyphs that overhang
MOST_CHARACTERS = 600  # more than any title or message has room for
JOINERS = "\u200c\u200d"  # invisible, but part of the spelling in Persian and Indic scripts


@dataclass(frozen=True)
class Font:
    size: float  # points
    bold: bool = False

    @property
    def pixels(self) -> float:
        return self.size * DPI / 72


def wrap(text: str, font: Font, *, width: float, most_lines: int) -> list[str]:
    """Lines of at most `width` pixels. The last ends in an ellipsis if some text is left out."""
    rest = _clean(text)
    lines: list[str] = []
    while text_width(rest, font) > width:
        if len(lines) == most_lines - 1:
            return [*lines, rest[: _fitting(rest, font, width - font.pixels)].rstrip() + "…"]
        end = _fitting(rest, font, width)
        # Chinese and Japanese have no spaces, and break anywhere.
        if (space := rest.rfind(" ", end // 2, end + 1)) > 0:
            end = space
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return [*lines, rest]


def shorten(text: str, font: Font, *, width: float) -> str:
    return wrap(text, font, width=width, most_lines=1)[0]


@lru_cache(maxsize=1024)
def text_width(line: str, font: Font) -> float:
    """Pixels from the first glyph to the last."""
    drawable, properties = _prepare(line, font)
    return float(RendererAgg(1, 1, DPI).get_text_width_height_descent(drawable, properties, ismath=False)[0])


@lru_cache(maxsize=256)
def ink(line: str, font: Font) -> NDArray[np.uint8]:
    """Coverage from 0 to 255, shape (rows, columns), with the capitals centred in its height.

    Laying out glyphs is the dearest part of a figure, and labels and tick numbers recur in every one.
    """
    drawable, properties = _prepare(line, font)
    height = 2 * ceil(0.8 * font.pixels)
    renderer = RendererAgg(ceil(text_width(line, font)) + 2 * MARGIN, height, DPI)
    baseline = round(height / 2 + 0.36 * font.pixels)
    renderer.draw_text(renderer.new_gc(), MARGIN, baseline, drawable, properties, 0, ismath=False)
    return np.asarray(renderer.buffer_rgba())[..., 3].copy()


def _clean(text: str) -> str:
    """One line, with spaces for control characters and without marks that reorder or hide text."""
    characters = (
        " " if unicodedata.category(character) in ("Cc", "Cs") else character
        for character in unicodedata.normalize("NFC", text[:MOST_CHARACTERS])
        if unicodedata.category(character) != "Cf" or character in JOINERS
    )
    return " ".join("".join(characters).split()) + "…" * (len(text) > MOST_CHARACTERS)


def _fitting(text: str, font: Font, width: float) -> int:
    """How many leading characters fit in `width` pixels; at least one."""
    return max(1, bisect_right(range(1, len(text)), width, key=lambda end: text_width(text[:end], font)))


def _prepare(line: str, font: Font) -> tuple[str, FontProperties]:
    weight = 700 if font.bold else 400
    families, missing = find_families(line, weight=weight)
    properties = FontProperties(family=list(families), size=font.size, weight=weight)
    return line.translate(dict.fromkeys(map(ord, missing), "\N{REPLACEMENT CHARACTER}")), properties
