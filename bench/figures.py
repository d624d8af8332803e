"""Time our figures beside the same figures drawn by plain pyplot: python -m bench.figures SPEECH_FOLDER"""

import argparse
import gc
import textwrap
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO
from itertools import count, cycle, islice
from pathlib import Path
from statistics import mean
from typing import Any
from unittest.mock import patch

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from soxr import resample

from intona.alignment.excerpts import match_excerpts
from intona.alignment.warping import CostSurface, Method, Warp, cost_surface, standardize, warp
from intona.analysis import Analysis, analyse_speech, compare
from intona.audio.decoding import decode
from intona.detail import Detail
from intona.explaining import explained
from intona.export.figures import Kind, feedback, render
from intona.results import ALGORITHM_VERSIONS, Profile, Row
from intona.words.placing import place_words

KINDS: tuple[Kind, ...] = ("dtw", "ddtw", "feedback")


def pyplot_warp(method: Method, row: Row, detail: Detail, warped: Warp, surface: CostSurface) -> bytes:
    """The recipe's figure as a notebook would draw it."""
    reference_z, student_z = standardize(detail.reference.f0_hz), standardize(detail.student.f0_hz)
    figure, (left, right) = plt.subplots(1, 2, figsize=(14, 5))
    lines = textwrap.wrap(f"{method.upper()}: {row.sentence}", 150, max_lines=2)
    title = "\n".join([*lines, f"{row.audio_file} against reference {row.sent_no}"])
    figure.suptitle(title, fontsize=13 if len(lines) == 1 else 11, fontweight="bold")
    contours = (("Reference", reference_z, "steelblue"), ("Student", student_z, "tomato"))
    handles = []
    for name, z, color in contours:
        handles += left.plot(np.linspace(0, 1, len(z)), z, color=color, linewidth=2, label=name)
    if method == "ddtw":
        twin = left.twinx()
        twin.set_ylabel("Slope (z-score per frame)")
        for name, z, color in contours:
            times = np.linspace(0, 1, len(z))
            handles += twin.plot(times, np.gradient(z), "--", color=color, alpha=0.6, label=f"{name} slope")
    left.set(title="Pitch contours", xlabel="Normalized time", ylabel="F0 (z-score)")
    left.grid(alpha=0.3)
    left.legend(handles=handles, loc="upper right", ncols=4, fontsize=9)
    levels = np.linspace(0, surface.cost.max(), 21)
    filled = right.contourf(
        surface.student_frames, surface.reference_frames, surface.cost, levels, cmap="YlOrRd"
    )
    figure.colorbar(filled, ax=right, label="Accumulated cost")
    rows, columns = warped.path.T
    right.plot(columns, rows, color="blue", linewidth=2)
    right.plot(columns[0], rows[0], "b^", columns[-1], rows[-1], "bo", markersize=10, clip_on=False)
    right.set(
        title=f"{method.upper()} distance: {warped.distance:.3f}",
        xlabel="Student frame",
        ylabel="Reference frame",
    )
    return save(figure, row)


def pyplot_feedback(row: Row, detail: Detail) -> bytes:
    """Our feedback figure's size and content, less the dashes across consonants and the words."""
    overlay, items = detail.overlay, row.feedback[: feedback.MOST_NOTES]
    assert overlay is not None
    spans = [(item.start, item.end) for item in items if item.start is not None and item.end is not None]
    close_ups = feedback.layout_of(row, detail).close_ups
    notes = "\n".join(textwrap.fill(item.message, 115) for item in items) or "No single place stands out."
    chart_inches, notes_inches = 8 if close_ups else 5.5, 0.37 * len(notes.splitlines())
    mosaic: Any = [["all"] * close_ups, list(range(close_ups))] if close_ups else [["all"]]
    figure, panels = plt.subplot_mosaic(mosaic, figsize=(14, chart_inches + notes_inches))
    title = textwrap.fill(row.sentence or "", 65, max_lines=2)
    figure.suptitle(f"{title}\n{row.audio_file} against reference {row.sent_no}", fontsize=19, weight="bold")
    figure.text(0.98, 0.9, f"{row.score}", ha="right", fontsize=40, weight="bold")
    for name, axes in panels.items():
        axes.plot(overlay.time, overlay.reference_semitones, linewidth=8, label="Model, at your pace")
        axes.plot(overlay.time, overlay.student_semitones, linewidth=2.5, label="You")
        axes.set(xlabel="Time in your recording", ylabel="Pitch (semitones)")
        axes.grid(alpha=0.3)
        marked = spans if name == "all" else spans[int(name) : int(name) + 1]
        for number, (start, end) in enumerate(marked, 1):
            axes.axvspan(start, end, color=feedback.SPAN_FILL)
            badge = {"boxstyle": "circle", "color": "black"}
            axes.text(
                start, 1.05, str(number), color="white", bbox=badge, transform=axes.get_xaxis_transform()
            )
        if name != "all":
            middle = mean(marked[0]) if marked else 1
            axes.set_xlim(middle - 1, middle + 1)
    panels["all"].legend(loc="upper right", ncols=2, fontsize=13)
    figure.text(0.06, 0.02, notes, fontsize=15)
    return save(figure, row, bottom=notes_inches / (chart_inches + notes_inches))


def save(figure: Figure, row: Row, *, bottom: float = 0) -> bytes:
    figure.text(0.995, 0.01, f"profile: {row.profile}", ha="right", fontsize=8, color="dimgray")
    figure.tight_layout(rect=(0, bottom, 1, 1))
    file = BytesIO()
    figure.savefig(file, dpi=150)
    plt.close(figure)
    return file.getvalue()


@dataclass(frozen=True)
class Size:
    name: str
    sentences: int  # joined into one recording
    pairs: int
    seconds: float | None = None  # kept of it


SIZES = (
    Size("word", 1, 7, seconds=1),
    Size("sentence", 1, 10),
    Size("30 more", 1, 30),
    Size("30 s", 10, 3),
    Size("3 min", 60, 2),
)


def analyse(paths: list[Path], seconds: float | None) -> Analysis:
    parts = [decode(BytesIO(path.read_bytes()), max_seconds=300) for path in paths]
    samples = np.hstack([resample(part.samples[0], part.rate, parts[0].rate) for part in parts])[None]
    return analyse_speech(
        replace(parts[0], samples=samples[:, : int(seconds * parts[0].rate) if seconds else None])
    )


def make_pairs(folder: Path) -> Iterator[tuple[Size, list[tuple[Row, Detail]]]]:
    sheet = list(pd.read_excel(folder / "DTW_audio_list.xlsx", engine="calamine").itertuples())
    starts = count()
    for size in SIZES:
        pairs = []
        for start in islice(starts, size.pairs):
            lines = list(islice(cycle(sheet), start, start + size.sentences))
            reference = analyse([folder / "NS_wav" / f"{line.Sent_NO}.wav" for line in lines], size.seconds)
            student = analyse([folder / "Students_wav" / line.Audio_File for line in lines], size.seconds)
            excerpts = match_excerpts(reference.features, student.features)
            assessment = compare(reference, student, excerpts).assessment
            assert assessment is not None
            row = Row(
                profile=Profile.SPEECH,
                algorithm_version=ALGORITHM_VERSIONS[Profile.SPEECH],
                # No two share a title, though words recur as they do in any class.
                sentence=" ".join([f"{start}.", *(line.Sentence for line in lines)]),
                sent_no=str(start),
                audio_file=lines[0].Audio_File,
            )
            words = place_words(" ".join(line.Sentence for line in lines), reference, language="en")
            row = explained(row, assessment, excerpts, words, ())
            pairs.append((row, Detail(reference.contour, student.contour, assessment.overlay)))
        yield size, pairs


def measure(draw: Callable[[], bytes]) -> tuple[float, float]:
    """Milliseconds of CPU, and kilobytes of PNG."""
    gc.collect()  # so that neither pays for the other's garbage
    start = time.process_time()
    png = draw()
    return 1000 * (time.process_time() - start), len(png) / 1000


def measure_both(kind: Kind, row: Row, detail: Detail) -> tuple[float, ...]:
    """Drawing alone: the warps are found beforehand, for both."""
    row = replace(row, sent_no=f"{row.sent_no} {kind}")
    ours = partial(render, kind, row, detail)
    if kind == "feedback":
        # Each layout has a figure of its own to warm.
        if feedback.layout_of(row, detail).close_ups or row.words:
            wordless = tuple(replace(item, message="") for item in row.feedback)
            blanks = row.words and tuple(replace(word, text="") for word in row.words)
            render(kind, replace(row, sentence=None, sent_no=None, feedback=wordless, words=blanks), detail)
        return measure(ours) + measure(partial(pyplot_feedback, row, detail))
    contours = standardize(detail.reference.f0_hz), standardize(detail.student.f0_hz)
    warped, surface = warp(*contours, method=kind), cost_surface(*contours, method=kind)
    with (
        patch("intona.export.figures.warp.warp", return_value=warped),
        patch("intona.export.figures.warp.cost_surface", return_value=surface),
    ):
        return measure(ours) + measure(partial(pyplot_warp, kind, row, detail, warped, surface))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path, help="the folder that holds class/")
    folder = parser.parse_args().speech / "class"
    plt.switch_backend("agg")
    print(f"{'input':<20}{'ours ms':>9}{'pyplot ms':>11}{'ratio':>7}{'ours kB':>9}{'pyplot kB':>11}")
    for size, pairs in make_pairs(folder):
        for kind in KINDS:
            timings = [measure_both(kind, *pair) for pair in pairs]
            if size is SIZES[0]:
                report(f"first {kind}", [timings.pop(0)])
            report(f"{size.name}, {kind}", timings)


def report(name: str, timings: list[tuple[float, ...]]) -> None:
    ms, kb, peer_ms, peer_kb = map(mean, zip(*timings, strict=True))
    print(f"{name:<20}{ms:9.0f}{peer_ms:11.0f}{peer_ms / ms:7.1f}{kb:9.0f}{peer_kb:11.0f}")


if __name__ == "__main__":
    main()
