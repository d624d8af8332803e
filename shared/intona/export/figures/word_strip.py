"""The words along the foot of a time axis, each on the colour of its score."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from intona.export.figures.chart import Box
from intona.export.figures.text import Font, as_typed, shorten, text_width
from intona.results import ScoredWord

STRIP_HEIGHT = 56  # pixels
# From a poor score to a good one. They also grow lighter, for grey print and colour-blind eyes.
_SCORE_COLORS, _SCORE_STEPS = ("#e8897f", "#f7cf74", "#c9efcf"), (50, 75)
_UNSCORED = "#dcdcdc"
WORD_COLORS = (*_SCORE_COLORS, _UNSCORED)
_FONTS = (Font(14), Font(11), Font(8))
_OVERHANGING_SHARE = 0.2  # of the words, that may be wider than their places in the font that is chosen
_BASELINE = 18  # pixels above the axis
_GAP, _WIDEST = 6, 400  # pixels between two words, and of one


def plot_words(axes: Axes, box: Box, words: Sequence[ScoredWord]) -> None:
    """Those that were said within the axes' limits."""
    low, high = axes.get_xlim()
    shown = [
        (word, max(word.student.start, low), min(word.student.end, high))
        for word in words
        if word.student and word.student.end > low and word.student.start < high
    ]
    top, transform = STRIP_HEIGHT / box.height, axes.get_xaxis_transform()
    corners = [np.array([(start, 0), (start, top), (end, top), (end, 0)]) for _, start, end in shown]
    colors = [_color(word.score) for word, _, _ in shown]
    tiles = PolyCollection(corners, facecolors=colors, edgecolors="white", transform=transform, zorder=2)
    axes.add_collection(tiles, autolim=False)
    scale = box.width / (high - low)
    worst_first = sorted(shown, key=lambda each: each[0].score or 0)
    places = [(word.text, (start - low) * scale, (end - low) * scale) for word, start, end in worst_first]
    for text, middle, font in _labels(places, box.width):
        label = as_typed(text, font)
        axes.text(low + middle / scale, _BASELINE / box.height, **label, transform=transform, ha="center")


def _color(score: float | None) -> str:
    return _UNSCORED if score is None else _SCORE_COLORS[bisect(_SCORE_STEPS, score)]


def _labels(places: Sequence[tuple[str, float, float]], width: float) -> Iterator[tuple[str, float, Font]]:
    """Each text with its middle, in pixels. One that would touch an earlier one or the frame is left out."""
    texts = [_at_most_so_wide(text) for text, _, _ in places]
    rooms = [right - left for _, left, right in places]
    shares = [room / max(size, 1) for (_, size), room in zip(texts, rooms, strict=True)]
    usual = _FONTS[0].size * np.quantile(shares or [1], _OVERHANGING_SHARE)
    font = next((font for font in _FONTS if font.size <= usual), _FONTS[-1])
    taken = [(-np.inf, 0.0), (width, np.inf)]
    for (text, size), (_, left, right) in zip(texts, places, strict=True):
        middle, half = (left + right) / 2, (size * font.size / _FONTS[0].size + _GAP) / 2
        if all(middle + half <= start or middle - half >= end for start, end in taken):
            taken.append((middle - half, middle + half))
            yield text, middle, font


@lru_cache(maxsize=1024)
def _at_most_so_wide(word: str) -> tuple[str, float]:
    """With its width in the largest font."""
    text = shorten(word, _FONTS[0], width=_WIDEST)
    return text, text_width(text, _FONTS[0])
