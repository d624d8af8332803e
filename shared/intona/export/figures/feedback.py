"""The figure for a learner: their melody on the model's, the score, and what to work on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import ceil

import numpy as np
from matplotlib.path import Path

from intona.arrays import Float64
from intona.detail import Overlay
from intona.export.figures.canvas import Box, Canvas, Pen
from intona.export.figures.caption import Caption, name_the_pair, sign
from intona.export.figures.lettering import Font, wrap
from intona.export.figures.palette import make_palette
from intona.export.figures.panel import GRID, Limits, Panel, limits_around, round_values
from intona.results import Feedback
from intona.scoring.assessment import Assessment

WIDTH = 2100
LEFT, RIGHT = 130, 2050
MARGIN = 50

# The two lines differ in weight and lightness, so they stay apart in grey print and for colour-blind eyes.
MODEL = Pen("#a3c1da", 8)
STUDENT = Pen("#b8321a", 2.5)
SPAN_FILL = "#fff1c9"
SPAN_EDGE = Pen("#8a6d1a", 1, dashed=True)
BADGE_RADIUS = 21
PALETTE = make_palette(
    [SPAN_FILL, GRID.color, MODEL.color, STUDENT.color, SPAN_EDGE.color],
    [
        ("black", "white"),
        *product((MODEL.color, STUDENT.color, SPAN_EDGE.color), ("white", SPAN_FILL)),
        (MODEL.color, STUDENT.color),
    ],
)

TITLE = Font(19, bold=True)
SCORE = Font(40, bold=True)
BODY = Font(15)
SMALL = Font(13)
LINE_HEIGHT = 44

MOST_NOTES = 10
LEAST_SEMITONES = 12  # the scale never magnifies a flat voice into a lively one
CONSONANT_SECONDS = 0.25
LONG_SECONDS = 20  # beyond this, single syllables are too narrow to read
CLOSE_UP_SCALE = 240  # pixels for each second
MOST_CLOSE_UPS = 3
OVERVIEW_POINTS = 250


@dataclass(frozen=True)
class Span:
    number: int
    start: float
    end: float


@dataclass(frozen=True)
class Note:
    lines: list[str]
    span: Span | None = None


def feedback_figure(assessment: Assessment, *, caption: Caption) -> bytes:
    """A PNG 2100 pixels wide, as tall as its feedback needs."""
    overlay = assessment.overlay
    window = _spoken_window(overlay, assessment.feedback)
    is_long = window[1] - window[0] > LONG_SECONDS
    notes = _write_notes(assessment, clock=_minutes if is_long else _seconds)
    spans = [note.span for note in notes if note.span]
    notes_top = 1210 if is_long else 830
    notes_height = sum(len(note.lines) * LINE_HEIGHT + 12 for note in notes)

    canvas = Canvas(WIDTH, notes_top + notes_height + 20)
    _draw_heading(canvas, assessment, caption)
    if is_long:
        _draw_overview(canvas, Box(LEFT, 240, RIGHT, 560), overlay, spans, window)
        _draw_close_ups(canvas, Box(LEFT, 740, RIGHT, 1080), overlay, spans, window)
    else:
        box = Box(LEFT, 240, RIGHT, 700)
        _draw_melodies(canvas, box, overlay, spans, window, label="Time in your recording", clock=_seconds)
    _draw_notes(canvas, notes, top=notes_top)
    sign(canvas, caption)
    return canvas.png(PALETTE)


def _write_notes(assessment: Assessment, *, clock: Callable[[float], str]) -> list[Note]:
    """The feedback, worst first. Items with a place in the recording are numbered."""
    notes: list[Note] = []
    for item in assessment.feedback[:MOST_NOTES]:
        span = _span(item, number=1 + sum(note.span is not None for note in notes))
        where = f"{clock(span.start)} to {clock(span.end)}" if span else "Whole recording"
        notes.append(Note(wrap(f"{where}: {item.message}", BODY, width=RIGHT - LEFT, most_lines=4), span))
    if (left_out := len(assessment.feedback) - MOST_NOTES) > 0:
        notes.append(Note([f"And {left_out} more, listed with the result."]))
    if not assessment.sentence_match:
        return notes or [Note(["This sounds like another sentence, so it has no score."])]
    return notes or [Note(["No single place stands out."])]


def _span(item: Feedback, *, number: int) -> Span | None:
    return None if item.start is None or item.end is None else Span(number, item.start, item.end)


def _seconds(seconds: float) -> str:
    return f"{round(seconds, 2):zg} s"


def _minutes(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes}:{tenths / 10:04.1f}".removesuffix(".0")


def _spoken_window(overlay: Overlay, feedback: Sequence[Feedback]) -> Limits:
    """The seconds to show: the voice and every span, without the silence before and after."""
    voiced = np.isfinite(overlay.student_semitones) | np.isfinite(overlay.reference_semitones)
    times = overlay.time[voiced] if voiced.any() else overlay.time
    marked = [time for item in feedback for time in (item.start, item.end) if time is not None]
    start, end = min([float(times[0]), *marked]), max([float(times[-1]), *marked])
    margin = max(0.02 * (end - start), 0.07)
    return max(start - margin, 0), end + margin


def _draw_heading(canvas: Canvas, assessment: Assessment, caption: Caption) -> None:
    width = 1560
    lines = wrap(caption.sentence or "Your melody and the model’s", TITLE, width=width, most_lines=2)
    top = 70 - 25 * (len(lines) - 1)
    for number, line in enumerate(lines):
        canvas.text(MARGIN, top + 52 * number, line, TITLE, align="left")
    pair = name_the_pair(caption, SMALL, width=width)
    canvas.text(MARGIN, top + 52 * len(lines), pair, SMALL, align="left", color="dimgray")
    if assessment.score is None:
        canvas.text(RIGHT, 70, "Another sentence", TITLE, align="right")
        canvas.text(RIGHT, 122, "no score", SMALL, align="right", color="dimgray")
    else:
        canvas.text(RIGHT, 70, f"{round(assessment.score, 1):g}", SCORE, align="right")
        canvas.text(RIGHT, 135, "score out of 100", SMALL, align="right", color="dimgray")


def _draw_overview(canvas: Canvas, box: Box, overlay: Overlay, spans: Sequence[Span], window: Limits) -> None:
    hop = float(overlay.time[1] - overlay.time[0])
    frames = ceil((window[1] - window[0]) / hop / OVERVIEW_POINTS)
    averaged = Overlay(*(_average(values, frames) for values in vars(overlay).values()))
    label = f"Time in your recording (pitch averaged over {frames * hop:.1f} s)"
    _draw_melodies(canvas, box, averaged, spans, window, label=label)


def _average(values: Float64, frames: int) -> Float64:
    """The mean of the known values in each run of `frames`; NaN where there are none."""
    starts = np.arange(0, len(values), frames)
    counts = np.add.reduceat(np.isfinite(values), starts)
    means: Float64 = np.add.reduceat(np.nan_to_num(values), starts) / np.where(counts, counts, np.nan)
    return means


def _draw_close_ups(
    canvas: Canvas, row: Box, overlay: Overlay, spans: Sequence[Span], window: Limits
) -> None:
    """The worst spans side by side, or the opening if there are none."""
    shown = spans[:MOST_CLOSE_UPS]
    gap = 120
    pitch = (row.width + gap) // max(len(shown), 1)
    if not shown:
        opening = (window[0], window[0] + row.width / CLOSE_UP_SCALE)
        _draw_melodies(canvas, row, overlay, (), opening, label="Close-up of the opening", key=False)
    for column, span in enumerate(shown):
        box = replace(row, left=row.left + column * pitch, right=row.left + (column + 1) * pitch - gap)
        seconds = max(box.width / CLOSE_UP_SCALE, 1.2 * (span.end - span.start))
        start = max((span.start + span.end - seconds) / 2, 0)
        label = f"Close-up of {span.number}"
        _draw_melodies(canvas, box, overlay, [span], (start, start + seconds), label=label, key=False)


def _draw_melodies(
    canvas: Canvas,
    box: Box,
    overlay: Overlay,
    spans: Sequence[Span],
    window: Limits,
    *,
    label: str,
    clock: Callable[[float], str] = _minutes,
    key: bool = True,
) -> None:
    shown = (overlay.time >= window[0]) & (overlay.time <= window[1])
    model, student = overlay.reference_semitones[shown], overlay.student_semitones[shown]
    headroom = 90 / box.height if key else 0.05
    limits = limits_around(model, student, least_span=LEAST_SEMITONES, headroom=headroom)
    panel = Panel(canvas, box, window, limits, SMALL)
    boxes = [replace(box, left=int(panel.x(span.start)), right=ceil(panel.x(span.end))) for span in spans]
    for span_box in boxes:
        canvas.rectangle(span_box, Pen(SPAN_FILL, 0), fill=SPAN_FILL)
    panel.x_axis(label, round_values(window, most=box.width // 130), grid=True, name=clock)
    panel.y_axis("Pitch (semitones)" if box.left == LEFT else "", round_values(limits, most=7), grid=True)
    for span_box in boxes:
        canvas.rectangle(span_box, SPAN_EDGE)
    _plot_melody(panel, overlay.time[shown], model, MODEL)
    _plot_melody(panel, overlay.time[shown], student, STUDENT)
    panel.frame()
    if key:
        panel.legend({"Model, at your pace": MODEL, "You": STUDENT}, SMALL)
    middles = [span_box.center_x for span_box in boxes]
    for span, middle, x in zip(spans, middles, _spread(middles, right=box.right), strict=True):
        canvas.line([x, middle], [box.top - 20, box.top], replace(SPAN_EDGE, dashed=False))
        _draw_badge(canvas, x, box.top - 20 - BADGE_RADIUS, span.number)


def _plot_melody(panel: Panel, time: Float64, semitones: Float64, pen: Pen) -> None:
    """Dashes carry the line across consonants, as the ear does. Pauses stay empty."""
    voiced = np.flatnonzero(np.isfinite(semitones))
    gaps = np.flatnonzero((np.diff(voiced) > 1) & (np.diff(time[voiced]) < CONSONANT_SECONDS))
    for ends in zip(voiced[gaps], voiced[gaps + 1], strict=True):
        panel.plot(
            time.take(ends), semitones.take(ends), replace(pen, width=0.6 + pen.width / 8, dashed=True)
        )
    panel.plot(time, semitones, pen)


def _spread(positions: Sequence[float], *, right: float) -> Float64:
    """The positions of badges, moved apart just enough that none covers another or passes `right`."""
    order = np.argsort(positions, kind="stable")
    room = (2 * BADGE_RADIUS + 6) * np.arange(len(order))
    packed = np.maximum.accumulate(np.asarray(positions)[order] - room)
    spread = np.empty(len(order))
    spread[order] = np.minimum(packed, right - room.max(initial=0)) + room
    return spread


def _draw_badge(canvas: Canvas, x: float, y: float, number: int) -> None:
    canvas.marker(x, y, Path.unit_circle(), Pen("black", 0), radius=BADGE_RADIUS, fill="black")
    canvas.text(x, y, str(number), Font(12, bold=True), color="white")


def _draw_notes(canvas: Canvas, notes: Sequence[Note], *, top: int) -> None:
    y = top
    for note in notes:
        if note.span:
            _draw_badge(canvas, LEFT - 45, y, note.span.number)
        else:
            canvas.text(LEFT - 45, y, "•", BODY)
        for line in note.lines:
            canvas.text(LEFT, y, line, BODY, align="left")
            y += LINE_HEIGHT
        y += 12
