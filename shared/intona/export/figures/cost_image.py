"""The accumulated cost in filled levels."""

from typing import Any

import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.image import AxesImage
from matplotlib.transforms import IdentityTransform

from intona.alignment.warping import CostSurface
from intona.arrays import Float32, Float64, Indices


class CostImage(AxesImage):
    """Interpolates the cost at each pixel of the output, and then colours it.

    That is the picture that `contourf` gives, several times sooner, and no ragged surface slows it down.
    """

    def set_surface(self, surface: CostSurface) -> None:
        self._surface = surface
        self.set_data(surface.cost)
        self.set_extent((0, surface.student_frames[-1], 0, surface.reference_frames[-1]))

    def make_image(self, renderer: RendererBase, magnification: float = 1, unsampled: bool = False) -> Any:
        box, surface, colors = self.axes.bbox, self._surface, self.get_cmap()
        students = _centers(self.axes.get_xlim(), round(box.width * magnification))
        references = _centers(self.axes.get_ylim(), round(box.height * magnification))
        levels = np.asarray(self.norm(surface.cost), np.float32) * np.float32(colors.N)
        across = _interpolate(levels.T, surface.student_frames, students)
        levels = _interpolate(np.ascontiguousarray(across.T), surface.reference_frames, references)
        # A pixel is one 32-bit word, which is much faster to look up than four bytes.
        words = np.round(255 * colors(np.arange(colors.N))).astype(np.uint8).view(np.uint32)
        pixels = words.take(levels.astype(np.intp), mode="clip")[..., None].view(np.uint8)
        return pixels, round(box.x0, 3), round(box.y0, 3), IdentityTransform()


def _centers(limits: tuple[float, float], pixels: int) -> Float64:
    return np.asarray(np.interp(np.arange(pixels) + 0.5, (0, pixels), limits))


def _interpolate(rows: Float32, frames: Indices, wanted: Float64) -> Float32:
    """`rows`, which stand at `frames`, at the `wanted` frames."""
    positions = np.interp(wanted, frames, np.arange(len(frames)))
    below = np.minimum(positions.astype(np.intp), len(frames) - 2)
    between: Float32 = np.diff(rows, axis=0)[below]
    between *= (positions - below).astype(np.float32)[:, None]
    between += rows[below]
    return between
