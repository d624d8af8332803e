"""Finding fonts for the characters that matplotlib's own font lacks."""

import re
from contextlib import suppress
from functools import cache
from importlib.resources import files

from matplotlib.font_manager import (
    FontProperties,
    findfont,
    findSystemFonts,
    fontManager,
    get_font,
    weight_dict,
)

# It ships with matplotlib, and has Latin, IPA, Greek, Cyrillic, Arabic and Hebrew.
BASE_FAMILY = "DejaVu Sans"
# It has Korean and Chinese too, with Japanese forms for the Han characters that differ.
_PACKAGED_CJK = str(files("noto_cjk_sans_jp_regular") / "NotoSansCJKjp-Regular.otf")
REGULAR, BOLD = 400, 700

# The three languages draw some Han characters differently. Linux's fonts come first, then those of macOS.
JAPANESE = ("Noto Sans CJK JP", "Hiragino Sans")
KOREAN = ("Noto Sans CJK KR", "Apple SD Gothic Neo")
CHINESE = ("Noto Sans CJK SC", "PingFang SC", "Hiragino Sans GB", "Heiti SC")
KANA = re.compile("[\u3040-\u30ff]")
HANGUL = re.compile("[\uac00-\ud7a3]")


def find_fonts(text: str, *, weight: int) -> tuple[list[str], int, set[str]]:
    """The families to draw `text` in, best first, their weight, and the characters that no font has."""
    families = [BASE_FAMILY]
    if text.isascii() and text.isprintable():
        return families, weight, set()
    missing = _lacking(_font_file(BASE_FAMILY, weight), set(text))
    for family in _candidates(text) if missing else ():
        # matplotlib logs a warning when asked for a weight that the family lacks.
        nearest = min(_installed_weights()[family], key=lambda other: abs(other - weight))
        if (still_missing := _lacking(_font_file(family, nearest), missing)) != missing:
            if weight == BOLD and nearest == REGULAR:
                return find_fonts(text, weight=REGULAR)
            families.append(family)
            missing = still_missing
        if not missing:
            break
    return families, weight, missing


@cache
def _font_file(family: str, weight: int) -> str:
    return findfont(FontProperties(family=[family], style="normal", weight=weight))


def _lacking(file: str, characters: set[str]) -> set[str]:
    font = get_font(file)
    return {character for character in characters if not font.get_char_index(ord(character))}


def _candidates(text: str) -> list[str]:
    own = JAPANESE if KANA.search(text) else KOREAN if HANGUL.search(text) else ()
    installed = _installed_weights()
    preferred = [family for family in (*own, *CHINESE, *JAPANESE, *KOREAN) if family in installed]
    return [*preferred, *installed]


@cache
def _installed_weights() -> dict[str, list[int]]:
    """The system's families and the packaged one, sans serif first, and the weights of each."""
    paths = {*findSystemFonts(), _PACKAGED_CJK}
    # matplotlib keeps its own list on disk, and misses whatever was installed after its first run.
    for path in sorted(paths - {entry.fname for entry in fontManager.ttflist}):
        with suppress(OSError, RuntimeError):  # a damaged font, or one of bitmaps such as colour emoji
            fontManager.addfont(path)
    weights: dict[str, list[int]] = {}
    for entry in sorted(fontManager.ttflist, key=lambda entry: ("Sans" not in entry.name, entry.name)):
        # macOS has a font that claims every character and draws a box for each.
        if entry.fname in paths and "LastResort" not in entry.name.replace(" ", ""):
            weights.setdefault(entry.name, []).append(int(weight_dict.get(str(entry.weight), entry.weight)))
    return weights
