"""Users' text in a figure: cleaned, fitted to a width, and never read as mathematics."""

# matplotlib has no annotations for its Agg backend.
# mypy: allow-untyped-calls

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, groupby, islice, zip_longest
from typing import Any, NamedTuple

from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import Kerning

from intona.export.figures.fonts import BOLD, REGULAR, find_fonts

POINTS_PER_INCH = 72
DPI = 150
MOST_CHARACTERS = 600  # more than any title or message has room for
MOST_ACCENTS = 4  # on one letter; a taller pile would run into the line above
LETTERS_PER_EM = 2
LEFT_TO_RIGHT = re.compile("[ -\u052f\u2010-\u2027]*")  # Latin, IPA, Greek, Cyrillic and punctuation
SEPARATE_LETTERS = re.compile("(?!.*f[fil])[!-~‘’“”«»]{2,}")  # none joins its neighbour, as f does
SUBPIXELS = 64  # FreeType's unit
JOINERS = "\u200c\u200d"  # invisible, but part of the spelling in Persian and Indic scripts


@dataclass(frozen=True)
class Font:
    size: float  # points
    bold: bool = False

    @property
    def pixels(self) -> float:
        return self.size * DPI / POINTS_PER_INCH


class Face:
    """A font as a key for the caches of text. Matplotlib's properties are slow to hash, and can change."""

    def __init__(self, properties: FontProperties) -> None:
        self.properties = properties


_faces: dict[FontProperties, Face] = {}


def face_of(properties: FontProperties) -> Face:
    if (face := _faces.get(properties)) is None:
        own = properties.copy()
        face = _faces[own] = Face(own)
    return face


class Size(NamedTuple):
    """Pixels."""

    width: float
    height: float
    descent: float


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


def as_typed(line: str, font: Font) -> dict[str, Any]:
    """The arguments of `Figure.text` or `Axes.text` that draw `line` in fonts that have its characters."""
    families, weight, missing = find_fonts(line, weight=BOLD if font.bold else REGULAR)
    return {
        "s": line.translate(dict.fromkeys(map(ord, missing), "\N{REPLACEMENT CHARACTER}")),
        "fontproperties": FontProperties(family=families, weight=weight, size=font.size),
        "parse_math": False,
        "usetex": False,
    }


def text_width(line: str, font: Font) -> float:
    text = as_typed(line, font)
    return measure(text["s"], face_of(text["fontproperties"])).width


@lru_cache(maxsize=512)
def measure(line: str, face: Face) -> Size:
    """Words recur far more often than lines do, so a line is measured from its words where it can be."""
    if len(words := split_words(line)) == 1:
        return measure_whole(line, face)
    parts = [measure_word(word, face) for word in words]
    return _in_a_line(parts, sum(part.width for part in parts) - measure_word("", face).width)


def split_words(line: str) -> list[str]:
    """The parts that can be set one by one from the left. Other scripts may run the other way."""
    return line.split(" ") if LEFT_TO_RIGHT.fullmatch(line) else [line]


def spell(word: str, face: Face) -> list[float] | None:
    """Where each letter begins and where the word ends, if it can be set letter by letter."""
    if not SEPARATE_LETTERS.fullmatch(word):
        return None
    return [0, *accumulate(_advance(*pair, face) for pair in zip_longest(word, word[1:]))]


@lru_cache(maxsize=4096)
def _advance(letter: str, following: str | None, face: Face) -> float:
    width = measure_word(letter, face).width - measure_word("", face).width
    if following is None:
        return width
    font = get_font(findfont(face.properties))
    font.set_size(face.properties.get_size_in_points(), DPI)
    pair = font.get_char_index(ord(letter)), font.get_char_index(ord(following))
    return width + font.get_kerning(*pair, Kerning.UNFITTED) / SUBPIXELS


@lru_cache(maxsize=2048)
def measure_word(word: str, face: Face) -> Size:
    """The word with the space after it. Sizes are those of the ink, so dots mark where the spaces end."""
    if starts := spell(word, face):
        return _in_a_line(
            [measure_word(letter, face) for letter in word], starts[-1] + measure_word("", face).width
        )
    width, height, descent = measure_whole(f". {word} .", face)
    return Size(width - measure_whole(". .", face).width, height, descent)


def _in_a_line(parts: Sequence[Size], width: float) -> Size:
    descent = max(part.descent for part in parts)
    return Size(width, max(part.height - part.descent for part in parts) + descent, descent)


@lru_cache(maxsize=2048)
def measure_whole(line: str, face: Face) -> Size:
    return Size(*RendererAgg(1, 1, DPI).get_text_width_height_descent(line, face.properties, ismath=False))


def forget_sizes() -> None:
    for cached in (measure, measure_word, measure_whole, _advance):
        cached.cache_clear()


def _clean(text: str) -> str:
    """One line, with spaces for control characters and without marks that reorder or hide text."""
    characters = (
        " " if unicodedata.category(character) in ("Cc", "Cs") else character
        for character in unicodedata.normalize("NFC", text[:MOST_CHARACTERS])
        if unicodedata.category(character) != "Cf" or character in JOINERS
    )
    runs = groupby(characters, lambda character: unicodedata.category(character) in ("Mn", "Me"))
    kept = "".join("".join(islice(run, MOST_ACCENTS if are_accents else None)) for are_accents, run in runs)
    return " ".join(kept.split()) + "…" * (len(text) > MOST_CHARACTERS)


def _fitting(text: str, font: Font, width: float) -> int:
    """About as many leading characters as fit in `width` pixels: never more, unless not even one does."""

    def in_proportion(end: int) -> int:
        return min(max(int(end * width / max(text_width(text[:end], font), 1)), 1), len(text))

    # Measuring is slow, so guess from about a line of it.
    end = in_proportion(min(len(text), int(LETTERS_PER_EM * width / font.pixels)))
    while end > 1 and text_width(text[:end], font) > width:
        end = min(in_proportion(end), end - 1)
    return end
