"""A fixed set of colours for one kind of figure. A PNG of them is half the size, and far faster to write."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.typing import ColorType
from PIL import Image

SHADES = 16  # along the smoothed edge of a line or a letter
LEAST_DIFFERENCE = 8  # Pillow ignores the two low bits of a channel, so nearer colours could be confused


def make_palette(fills: Sequence[ColorType], edges: Sequence[tuple[ColorType, ColorType]]) -> Image.Image:
    """White, `fills`, the shades between each pair in `edges`, and a coarse cube for other mixtures."""
    shades = [shade for pair in edges for shade in np.linspace(to_rgb(pair[0]), to_rgb(pair[1]), SHADES)]
    cube = product(np.linspace(0, 1, 4), repeat=3)
    wanted = np.round(255 * np.array([*map(to_rgb, ["white", *fills]), *shades, *cube]))
    colors = wanted[:1]
    for color in wanted:
        if np.abs(colors - color).max(axis=1).min() >= LEAST_DIFFERENCE:
            colors = np.vstack([colors, color])
    palette = Image.new("P", (1, 1))
    palette.putpalette(colors.astype(np.uint8).tobytes())
    return palette
