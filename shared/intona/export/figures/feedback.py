"""The figure for a learner: their melody on the model's, the score, and what to work on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.text import Text

from intona.arrays import Float64
from intona.detail import Detail, Overlay
from intona.export.figures.chart import GRID, MARGIN, Box, Chart, Limits, limits_around, name_the_pair
from intona.export.figures.text import Font, as_typed, wrap
from intona.export.figures.word_strip import STRIP_HEIGHT, WORD_COLORS, plot_words
from intona.measures import Feedback, FeedbackKind
from intona.results import Row
from intona.wording.translation import say, translatable

LEFT, RIGHT = 130, 2050
HEADING_LEFT, HEADING_WIDTH, HEADING_BASELINE, HEADING_LINE_HEIGHT = 50, 1400, 84, 52
SCORE_BASELINE, SCORE_NOTE_BASELINE = 100, 145
RHYTHM_RIGHT = RIGHT - 370
MELODIES = Box(LEFT, 240, RIGHT, 700)
OVERVIEW = Box(LEFT, 240, RIGHT, 560)
CLOSE_UPS, CLOSE_UP_GAP = Box(LEFT, 740, RIGHT, 1080), 120
LEGEND_HEIGHT, TICK_SPACING = 90, 160
NOTES_BELOW_AXES, LINE_HEIGHT, NOTE_GAP = 140, 44, 12
BULLET_X, BULLET_RISE = LEFT - 45, 11  # its centre, above the note's baseline
BADGE_SIZE, BADGE_SPACING, BADGE_RISE = (
    20,
    48,
    41,
)  # points across; pixels between centres, and above the axes

TITLE = Font(19, bold=True)
SCORE = Font(40, bold=True)
RHYTHM = Font(26)
BODY = Font(15)
SMALL = Font(13)
BADGE = Font(12, bold=True)


@dataclass(frozen=True)
class Melody:
    label: str
    color: str
    width: float  # points
    dash_width: float


# The two lines differ in weight and lightness, so they stay apart in grey print and for colour-blind eyes.
MODEL = Melody(translatable("Model, at your pace"), "#a3c1da", 8, 1.6)
STUDENT = Melody(translatable("You"), "#b8321a", 2.5, 0.9)
SPAN_FILL, SPAN_EDGE = "#fff1c9", "#8a6d1a"
SPAN_STYLE: dict[str, Any] = {"facecolor": SPAN_FILL, "edgecolor": SPAN_EDGE, "ls": "--", "zorder": 0}

MOST_NOTES = 10
LEAST_SEMITONES = 12  # the scale never magnifies a flat voice into a lively one
CONSONANT_SECONDS = 0.25
LONG_SECONDS = 20  # beyond this, single syllables are too narrow to read
CLOSE_UP_SCALE = 240  # pixels for each second
MOST_CLOSE_UPS = 3
OVERVIEW_POINTS = 250
CLOSE_UP_ROOM = 1.2  # times its span
WINDOW_MARGIN, LEAST_MARGIN_SECONDS = 0.02, 0.07


@dataclass(frozen=True)
class Span:
    number: int
    start: float
    end: float


@dataclass(frozen=True)
class Note:
    lines: list[str]
    span: Span | None = None


class Layout(NamedTuple):
    close_ups: int
    has_words: bool
    language: str


def layout_of(row: Row, detail: Detail) -> Layout:
    """Long speech gets a close-up of each of the worst spans, or of its opening. Short speech needs none."""
    start, end = _spoken_window(_overlay(detail), row)
    spans = sum(_span(item, number=0) is not None for item in row.feedback[:MOST_NOTES])
    close_ups = min(max(spans, 1), MOST_CLOSE_UPS) if end - start > LONG_SECONDS else 0
    return Layout(close_ups, bool(row.words), row.feedback_language)


class FeedbackChart(Chart[Layout]):
    """As tall as its feedback needs."""

    fills = (SPAN_FILL, GRID, MODEL.color, STUDENT.color, SPAN_EDGE, *WORD_COLORS)
    edges = (
        *product(["black"], ("white", *WORD_COLORS)),
        *product((MODEL.color, STUDENT.color, SPAN_EDGE), ("white", SPAN_FILL)),
        (MODEL.color, STUDENT.color),
    )

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        close_ups = layout.close_ups
        self.clock = _minutes if close_ups else _seconds
        self.melodies = self._add_time_axes(OVERVIEW if close_ups else MELODIES, "melodies")
        keys = [
            Line2D([], [], color=line.color, lw=line.width, label=line.label) for line in (MODEL, STUDENT)
        ]
        labels = [self._say(line.label) for line in (MODEL, STUDENT)]
        font = as_typed("".join(labels), SMALL)["fontproperties"]
        self.melodies.legend(keys, labels, loc="upper right", ncols=2, prop=font, framealpha=1)
        self.close_ups = []
        for column in range(close_ups):
            step = (CLOSE_UPS.width + CLOSE_UP_GAP) // close_ups
            box = replace(
                CLOSE_UPS, left=LEFT + column * step, right=LEFT + (column + 1) * step - CLOSE_UP_GAP
            )
            self.close_ups.append(self._add_time_axes(box, f"close-up {column + 1}"))

    def _say(self, message: str, **values: object) -> str:
        return say(message, self.layout.language, **values)

    def _name_axis(self, label: Text, message: str, **values: object) -> None:
        typed = as_typed(self._say(message, **values), SMALL)
        label.set(text=typed.pop("s"), **typed)

    def _add_time_axes(self, box: Box, name: str) -> Axes:
        axes, clock = self.add_axes(box, name), self.clock
        self.label(axes.xaxis, "", ticks=box.width // TICK_SPACING, distance=50)
        self.label(axes.yaxis, "", ticks=7, distance=78)
        axes.xaxis.set_major_formatter(lambda seconds, _: clock(seconds))
        self._name_axis(axes.xaxis.label, translatable("Time in your recording"))
        if box.left == LEFT:
            self._name_axis(axes.yaxis.label, translatable("Pitch (semitones)"))
        axes.tick_params(labelsize=SMALL.size)
        axes.grid(color=GRID)
        return axes

    def plot(self, row: Row, detail: Detail) -> None:
        overlay = _overlay(detail)
        window = _spoken_window(overlay, row)
        notes = _write_notes(row, clock=self.clock)
        spans = [note.span for note in notes if note.span]
        notes_top = (CLOSE_UPS if self.close_ups else MELODIES).bottom + NOTES_BELOW_AXES
        self.set_height(notes_top + sum(len(note.lines) * LINE_HEIGHT + NOTE_GAP for note in notes))
        self._plot_heading(row)
        self._plot_score(row)
        if self.close_ups:
            self._plot_overview(overlay, spans, window)
            self._plot_close_ups(overlay, spans, window)
        else:
            self._plot_melodies(self.melodies, overlay, spans, window)
        for axes in self._worded_axes():
            plot_words(axes, self.boxes[axes], row.words or ())
        self._plot_notes(notes, baseline=notes_top)
        self.sign(row)

    def _worded_axes(self) -> list[Axes]:
        """An overview has no room for words."""
        return (self.close_ups or [self.melodies]) if self.layout.has_words else []

    def _plot_heading(self, row: Row) -> None:
        title = row.sentence or self._say(translatable("Your melody and the model’s"))
        lines = wrap(title, TITLE, width=HEADING_WIDTH, most_lines=2)
        baseline = HEADING_BASELINE - HEADING_LINE_HEIGHT * (len(lines) - 1) / 2
        for line in lines:
            self.write(HEADING_LEFT, baseline, line, TITLE)
            baseline += HEADING_LINE_HEIGHT
        pair = name_the_pair(row, SMALL, width=HEADING_WIDTH, language=self.layout.language)
        self.write(HEADING_LEFT, baseline, pair, SMALL, color="dimgray")

    def _plot_score(self, row: Row) -> None:
        if row.score is None:
            score, font, note = self._say(translatable("Another sentence")), TITLE, translatable("no score")
        else:
            score, font, note = f"{round(row.score, 1):g}", SCORE, translatable("score out of 100")
            if row.flags:
                note = translatable("flagged: see below")
        self.write(RIGHT, SCORE_BASELINE, score, font, ha="right")
        self.write(RIGHT, SCORE_NOTE_BASELINE, self._say(note), SMALL, ha="right", color="dimgray")
        if row.rhythm is not None:
            self.write(RHYTHM_RIGHT, SCORE_BASELINE, f"{row.rhythm:.0f}", RHYTHM, ha="right")
            name = self._say(translatable("rhythm"))
            self.write(RHYTHM_RIGHT, SCORE_NOTE_BASELINE, name, SMALL, ha="right", color="dimgray")

    def _plot_overview(self, overlay: Overlay, spans: Sequence[Span], window: Limits) -> None:
        hop = float(overlay.time[1] - overlay.time[0])
        frames = ceil((window[1] - window[0]) / hop / OVERVIEW_POINTS)
        averaged = Overlay(*(_average(values, frames) for values in vars(overlay).values()))
        name = translatable("Time in your recording (pitch averaged over {seconds:.1f} s)")
        self._name_axis(self.melodies.xaxis.label, name, seconds=frames * hop)
        self._plot_melodies(self.melodies, averaged, spans, window)

    def _plot_close_ups(self, overlay: Overlay, spans: Sequence[Span], window: Limits) -> None:
        if not spans:
            self._name_axis(self.close_ups[0].xaxis.label, translatable("Close-up of the opening"))
            opening = window[0], window[0] + CLOSE_UPS.width / CLOSE_UP_SCALE
            self._plot_melodies(self.close_ups[0], overlay, (), opening)
        for axes, span in zip(self.close_ups, spans, strict=False):
            seconds = max(self.boxes[axes].width / CLOSE_UP_SCALE, CLOSE_UP_ROOM * (span.end - span.start))
            start = max((span.start + span.end - seconds) / 2, 0)
            self._name_axis(axes.xaxis.label, translatable("Close-up of {number}"), number=span.number)
            self._plot_melodies(axes, overlay, [span], (start, start + seconds))

    def _plot_melodies(self, axes: Axes, overlay: Overlay, spans: Sequence[Span], window: Limits) -> None:
        box = self.boxes[axes]
        shown = (overlay.time >= window[0]) & (overlay.time <= window[1])
        model, student = overlay.reference_semitones[shown], overlay.student_semitones[shown]
        headroom = LEGEND_HEIGHT / box.height if axes is self.melodies else MARGIN
        axes.set_xlim(window)
        low, high = limits_around(model, student, least_span=LEAST_SEMITONES, headroom=headroom)
        strip = STRIP_HEIGHT if axes in self._worded_axes() else 0
        axes.set_ylim(high - (high - low) * box.height / (box.height - strip), high)
        _plot_melody(axes, overlay.time[shown], model, MODEL)
        _plot_melody(axes, overlay.time[shown], student, STUDENT)
        middles = np.interp([(span.start + span.end) / 2 for span in spans], window, (box.left, box.right))
        for span, middle, x in zip(spans, middles, _spread(middles, right=box.right), strict=True):
            shade = Rectangle(
                (span.start, 0), span.end - span.start, 1, transform=axes.get_xaxis_transform(), **SPAN_STYLE
            )
            axes.add_artist(shade)
            leader = np.transpose([self.at(x, box.top - BADGE_RISE), self.at(middle, box.top)])
            self.figure.add_artist(Line2D(*leader, color=SPAN_EDGE, linewidth=1))
            self._plot_badge(x, box.top - BADGE_RISE, span.number)

    def _plot_badge(self, x: float, y: float, number: int) -> None:
        center = np.transpose([self.at(x, y)])
        self.figure.add_artist(Line2D(*center, marker="o", markersize=BADGE_SIZE, mew=0, color="black"))
        self.write(x, y, str(number), BADGE, color="white", ha="center", va="center_baseline")

    def _plot_notes(self, notes: Sequence[Note], *, baseline: int) -> None:
        for note in notes:
            if note.span:
                self._plot_badge(BULLET_X, baseline - BULLET_RISE, note.span.number)
            else:
                self.write(BULLET_X, baseline, "•", BODY, ha="center")
            for line in note.lines:
                self.write(LEFT, baseline, line, BODY)
                baseline += LINE_HEIGHT
            baseline += NOTE_GAP


def _overlay(detail: Detail) -> Overlay:
    if detail.overlay is None:
        raise ValueError(
            "Only the speech profile has a feedback figure. Under classic, draw 'dtw' or 'ddtw'."
        )
    return detail.overlay


def _write_notes(row: Row, *, clock: Callable[[float], str]) -> list[Note]:
    """The flags, then the feedback, worst first. Items with a place in the recording are numbered."""

    def note(form: str, span: Span | None = None, **values: object) -> Note:
        text = say(form, row.feedback_language, **values)
        return Note(wrap(text, BODY, width=RIGHT - LEFT, most_lines=4), span)

    flagged = [flag.message for flag in row.flags]
    notes = [note(translatable("Flagged: {message}"), message=text) for text in flagged]
    for item in row.feedback[:MOST_NOTES]:
        if item.message in flagged:
            continue
        if span := _span(item, number=1 + sum(each.span is not None for each in notes)):
            form = translatable("{start} to {end}: {message}")
            notes.append(note(form, span, start=clock(span.start), end=clock(span.end), message=item.message))
        elif item.reference_start is not None or item.kind == FeedbackKind.WELL_DONE:
            notes.append(note("{message}", message=item.message))
        else:
            notes.append(note(translatable("Whole recording: {message}"), message=item.message))
    if (left_out := len(row.feedback) - MOST_NOTES) > 0:
        notes.append(note(translatable("And {count} more, listed with the result."), count=left_out))
    if not row.sentence_match:
        return notes or [note(translatable("This sounds like another sentence, so it has no score."))]
    return notes or [note(translatable("No single place stands out."))]


def _span(item: Feedback, *, number: int) -> Span | None:
    return None if item.start is None or item.end is None else Span(number, item.start, item.end)


def _seconds(seconds: float) -> str:
    return f"{round(seconds, 2):zg} s"


def _minutes(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes}:{tenths / 10:04.1f}".removesuffix(".0")


def _spoken_window(overlay: Overlay, row: Row) -> Limits:
    """The seconds to show: the voice, the words and every span, without the silence before and after."""
    voiced = np.isfinite(overlay.student_semitones) | np.isfinite(overlay.reference_semitones)
    times = overlay.time[voiced] if voiced.any() else overlay.time
    marked = [time for item in row.feedback for time in (item.start, item.end) if time is not None]
    marked += [time for word in row.words or () if word.student for time in vars(word.student).values()]
    start, end = min([float(times[0]), *marked]), max([float(times[-1]), *marked])
    margin = max(WINDOW_MARGIN * (end - start), LEAST_MARGIN_SECONDS)
    return max(start - margin, 0), end + margin


def _average(values: Float64, frames: int) -> Float64:
    """The mean of the known values in each run of `frames`; NaN where there are none."""
    starts = np.arange(0, len(values), frames)
    counts = np.add.reduceat(np.isfinite(values), starts)
    means: Float64 = np.add.reduceat(np.nan_to_num(values), starts) / np.where(counts, counts, np.nan)
    return means


def _plot_melody(axes: Axes, time: Float64, semitones: Float64, melody: Melody) -> None:
    """Dashes carry the line across consonants, as the ear does. Pauses stay empty."""
    voiced = np.flatnonzero(np.isfinite(semitones))
    gaps = np.flatnonzero((np.diff(voiced) > 1) & (np.diff(time[voiced]) < CONSONANT_SECONDS))
    # Each gap's two ends, then its first unvoiced frame, whose NaN lifts the pen.
    dashes = np.column_stack([voiced[gaps], voiced[gaps + 1], voiced[gaps] + 1]).ravel()
    # Unlike `plot` and `axvspan`, `add_artist` does not work out limits, which are set already.
    axes.add_artist(
        Line2D(time[dashes], semitones[dashes], ls="--", color=melody.color, lw=melody.dash_width)
    )
    axes.add_artist(
        Line2D(
            time, semitones, color=melody.color, lw=melody.width, solid_capstyle="round", label=melody.label
        )
    )


def _spread(positions: Float64, *, right: float) -> Float64:
    """The positions of badges, moved apart just enough that none covers another or passes `right`."""
    order = np.argsort(positions, kind="stable")
    room = BADGE_SPACING * np.arange(len(order))
    packed = np.maximum.accumulate(positions[order] - room)
    spread = np.empty(len(order))
    spread[order] = np.minimum(packed, right - room.max(initial=0)) + room
    return spread
