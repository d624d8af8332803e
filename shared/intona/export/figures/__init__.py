"""PNG figures of one comparison. docs/figures.md says what they show and how they are drawn."""

from intona.export.figures.caption import Caption
from intona.export.figures.feedback import feedback_figure
from intona.export.figures.warp import warp_figure

__all__ = ["Caption", "feedback_figure", "warp_figure"]
