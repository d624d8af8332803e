"""The figures of one comparison. docs/figures.md says what they show and how they are drawn."""

from typing import Literal

from intona.alignment.warping import cost_surface, standardize
from intona.alignment.warping import warp as find_warp
from intona.detail import Detail
from intona.export.figures.caption import Caption
from intona.export.figures.feedback import feedback_figure
from intona.export.figures.warp import warp_figure
from intona.results import Measures, Row
from intona.scoring.assessment import Assessment

__all__ = ["Caption", "feedback_figure", "render", "warp_figure"]


def render(kind: Literal["dtw", "ddtw", "feedback"], row: Row, detail: Detail) -> bytes:
    """The figure as a PNG."""
    caption = Caption(row.sentence, row.audio_file or "", row.sent_no, row.profile, row.algorithm_version)
    if kind == "feedback":
        assert detail.overlay is not None, "only the speech profile offers this figure"
        assessment = Assessment(bool(row.sentence_match), row.score, Measures(), row.feedback, detail.overlay)
        return feedback_figure(assessment, caption=caption)
    contours = standardize(detail.reference.f0_hz), standardize(detail.student.f0_hz)
    path, surface = find_warp(*contours, method=kind), cost_surface(*contours, method=kind)
    return warp_figure(*contours, path, surface, method=kind, caption=caption)
