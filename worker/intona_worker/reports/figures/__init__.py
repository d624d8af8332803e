"""PNG figures of one comparison. docs/figures.md says what they show and how they are drawn."""

from intona_worker.reports.figures.caption import Caption
from intona_worker.reports.figures.feedback import feedback_figure
from intona_worker.reports.figures.warp import warp_figure

__all__ = ["Caption", "feedback_figure", "warp_figure"]
