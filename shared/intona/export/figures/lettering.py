"""Any text as pixels: cleaned, fitted to a width, and never read as mathematics."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from math import ceil

import numpy as np
from matplotlib.font_manager import get_font
from matplotlib.ft2font import FT2Font, LoadFlags
from numpy.typing import NDArray

from intona.export.figures.fonts import find_fonts

DPI = 150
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
    room = width - font.pixels  # an ellipsis is one em wide
    while (end := _fitting(rest, font, room)) < len(rest):
        if len(lines) == most_lines - 1:
            return [*lines, rest[:end].rstrip() + "…"]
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
    return _set_line(line, font).get_width_height()[0] / 64


@lru_cache(maxsize=256)
def ink(line: str, font: Font) -> NDArray[np.uint8]:
    """Coverage from 0 to 255, shape (rows, columns), with the capitals centred in its height.

    Laying out glyphs is the dearest part of a figure, and labels and tick numbers recur in every one.
    """
    face = _set_line(line, font)
    face.draw_glyphs_to_bitmap()
    glyphs = face.get_image()
    # Every line of one font gets the same height and baseline. Piles of accents are cut off.
    height = 2 * ceil(0.8 * font.pixels)
    baseline = round(height / 2 + 0.36 * font.pixels)
    top = (face.get_width_height()[1] - face.get_descent()) // 64 + 1 - baseline
    return np.pad(glyphs, ((height, height), (0, 0)))[max(top + height, 0) :][:height].copy()


def _clean(text: str) -> str:
    """One line, with spaces for control characters and without marks that reorder or hide text."""
    characters = (
        " " if unicodedata.category(character) in ("Cc", "Cs") else character
        for character in unicodedata.normalize("NFC", text[:MOST_CHARACTERS])
        if unicodedata.category(character) != "Cf" or character in JOINERS
    )
    return " ".join("".join(characters).split()) + "…" * (len(text) > MOST_CHARACTERS)


def _fitting(text: str, font: Font, width: float) -> int:
    """About as many leading characters as fit in `width` pixels: never more, unless not even one does."""

    def in_proportion(end: int) -> int:
        return min(max(int(end * width / max(text_width(text[:end], font), 1)), 1), len(text))

    # Measuring is slow, so guess from a sample, and then from the guess.
    end = in_proportion(in_proportion(min(len(text), 40)))
    while end > 1 and text_width(text[:end], font) > width:
        end = min(in_proportion(end), end - 1)
    return end


def _set_line(line: str, font: Font) -> FT2Font:
    """matplotlib's shared FreeType face, with `line` laid out in it until the next call."""
    files, missing = find_fonts(line, weight=700 if font.bold else 400)
    face = get_font(files)
    face.clear()
    face.set_size(font.size, DPI)
    drawable = line.translate(dict.fromkeys(map(ord, missing), "\N{REPLACEMENT CHARACTER}"))
    face.set_text(drawable, flags=LoadFlags.TARGET_LIGHT)
    return face
