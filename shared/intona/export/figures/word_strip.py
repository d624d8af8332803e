"""The words along the foot of a time axis, each on the colour of its score."""

from bisect import bisect
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from intona.export.figures.chart import Box
from intona.export.figures.text import Font, as_typed, clean, shorten, text_width
from intona.results import ScoredWord

STRIP_HEIGHT = 56  # pixels
# From a poor score to a good one. They also grow lighter, for grey print and colour-blind eyes.
_SCORE_COLORS, _SCORE_STEPS = ("#e8897f", "#f7cf74", "#c9efcf"), (50, 75)
_UNSCORED = "#dcdcdc"
WORD_COLORS = (*_SCORE_COLORS, _UNSCORED)
_FONTS = (Font(14), Font(10), Font(8))  # the first in which a word fits is used
_BASELINE = 18  # pixels above the axis
_OVERHANG = 4  # pixels by which a word may be wider than its place
_NARROWEST = 14  # pixels that can hold a letter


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
    for word, start, end in shown:
        room = (end - start) / (high - low) * box.width + _OVERHANG
        if room >= _NARROWEST:
            label = as_typed(*_fitted(word.text, room))
            axes.text((start + end) / 2, _BASELINE / box.height, **label, transform=transform, ha="center")


def _color(score: float | None) -> str:
    return _UNSCORED if score is None else _SCORE_COLORS[bisect(_SCORE_STEPS, score)]


def _fitted(text: str, room: float) -> tuple[str, Font]:
    text = clean(text)
    for font in _FONTS:
        if text_width(text, font) <= room:
            return text, font
    return shorten(text, _FONTS[-1], width=room), _FONTS[-1]
