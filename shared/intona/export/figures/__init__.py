"""The figures of one comparison. docs/figures.md says what they show and how they are drawn."""

import re
from collections.abc import Hashable
from io import BytesIO
from typing import Any, Literal

from matplotlib.figure import Figure

from intona.detail import Detail
from intona.export.figures.chart import Chart
from intona.export.figures.feedback import FeedbackChart, layout_of
from intona.export.figures.png import render_png
from intona.export.figures.text import DPI
from intona.export.figures.warp import WarpChart
from intona.results import Row

__all__ = ["Format", "Kind", "draw", "render"]

Kind = Literal["dtw", "ddtw", "feedback"]
Format = Literal["png", "svg", "pdf"]

# matplotlib salts these ids at random, unless a setting of the whole process says otherwise.
SVG_ID = re.compile(rb'(?:(?<= id=")|(?<=href="#)|(?<=url\(#))(?:[mp]|image)[0-9a-f]{10}(?=[")])')


def draw(kind: Kind, row: Row, detail: Detail) -> Figure:
    """A new Matplotlib figure of one comparison, to show, restyle or save. pyplot does not know of it.

    Raises ValueError for an unknown kind, and for "feedback" under the `classic` profile.
    """
    chart_type, layout = _choose_chart(kind, row, detail)
    chart = chart_type(layout)
    chart.plot(row, detail)
    return chart.figure


def render(kind: Kind, row: Row, detail: Detail, *, format: Format = "png") -> bytes:
    """The figure that `draw` gives, as a file. The same row always gives the same bytes."""
    if format == "png":
        return render_png(*_choose_chart(kind, row, detail), row, detail)
    if format not in ("svg", "pdf"):
        raise ValueError(f"A figure's format is 'png', 'svg' or 'pdf', not {format!r}.")
    file = BytesIO()
    undated = {"Date" if format == "svg" else "CreationDate": None}
    draw(kind, row, detail).savefig(file, format=format, dpi=DPI, metadata=undated)
    return _number_ids(file.getvalue()) if format == "svg" else file.getvalue()


def _choose_chart(kind: Kind, row: Row, detail: Detail) -> tuple[type[Chart[Any]], Hashable]:
    if kind == "feedback":
        return FeedbackChart, layout_of(row, detail)
    if kind in ("dtw", "ddtw"):
        return WarpChart, kind
    raise ValueError(f"A figure's kind is 'feedback', 'dtw' or 'ddtw', not {kind!r}.")


def _number_ids(svg: bytes) -> bytes:
    numbers: dict[bytes, int] = {}
    return SVG_ID.sub(lambda found: b"id%d" % numbers.setdefault(found[0], len(numbers)), svg)
