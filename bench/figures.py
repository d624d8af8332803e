"""Time our figures beside the same figure drawn by plain pyplot: python -m bench.figures SPEECH_FOLDER"""

import argparse
import gc
import textwrap
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from statistics import mean

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from intona.alignment.warping import CostSurface, Method, Warp, cost_surface, standardize, warp
from intona.arrays import Float64
from intona.audio.decoding import decode
from intona.audio.signals import speech_signal
from intona.export.figures import Caption, warp_figure
from intona.tracking.speech import track_speech

METHODS: tuple[Method, ...] = ("dtw", "ddtw")
Pair = tuple[Float64, Float64, Caption]


def pyplot_figure(
    reference_z: Float64,
    student_z: Float64,
    warp: Warp,
    surface: CostSurface,
    *,
    method: Method,
    caption: Caption,
) -> bytes:
    """The recipe's figure as a notebook would draw it."""
    figure, (left, right) = plt.subplots(1, 2, figsize=(14, 5))
    lines = textwrap.wrap(f"{method.upper()}: {caption.sentence}", 150, max_lines=2)
    title = "\n".join([*lines, f"{caption.recording_name} against reference {caption.sent_no}"])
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
    rows, columns = warp.path.T
    right.plot(columns, rows, color="blue", linewidth=2)
    right.plot(columns[0], rows[0], "b^", columns[-1], rows[-1], "bo", markersize=10, clip_on=False)
    right.set(
        title=f"{method.upper()} distance: {warp.distance:.3f}",
        xlabel="Student frame",
        ylabel="Reference frame",
    )
    figure.text(0.995, 0.01, f"profile: {caption.profile}", ha="right", fontsize=8, color="dimgray")
    figure.tight_layout()
    file = BytesIO()
    figure.savefig(file, dpi=150)
    plt.close(figure)
    return file.getvalue()


@dataclass(frozen=True)
class Size:
    name: str
    frames: int | None  # voiced frames in each contour; None for a sentence as it was read
    sentences: int  # in the title
    pairs: int


SIZES = (
    Size("word", 35, 1, 6),
    Size("sentence", None, 1, 12),
    Size("30 s", 2_000, 10, 4),
    Size("5 min", 20_000, 100, 3),
)


def voiced_hz(path: Path) -> Float64:
    with path.open("rb") as file:
        f0_hz = track_speech(speech_signal(decode(file, max_seconds=300)).samples).f0_hz
    return f0_hz[np.isfinite(f0_hz)]


def make_pairs(folder: Path) -> Iterator[tuple[Size, list[Pair]]]:
    """Pairs of each size. No two share a title, so cached lettering cannot flatter ours."""
    rows = list(pd.read_excel(folder / "DTW_audio_list.xlsx", engine="calamine").itertuples())
    references = [voiced_hz(folder / "NS_wav" / f"{row.Sent_NO}.wav") for row in rows]
    students = [voiced_hz(folder / "Students_wav" / row.Audio_File) for row in rows]
    first = 0
    for size in SIZES:
        pairs = []
        for index in range(first, first + size.pairs):
            reference, student = (
                np.resize(np.concatenate(contours[index:]), size.frames) if size.frames else contours[index]
                for contours in (references, students)
            )
            row = rows[index]
            text = " ".join(later.Sentence for later in rows[index : index + size.sentences])
            caption = Caption(f"{index}. {text}", row.Audio_File, str(row.Sent_NO), "speech", "1")
            pairs.append((standardize(reference), standardize(student), caption))
        first += size.pairs
        yield size, pairs


def measure(draw: Callable[..., bytes], *data: object, **options: object) -> tuple[float, float]:
    """Milliseconds of CPU, and kilobytes of PNG."""
    gc.collect()  # so that neither pays for the other's garbage
    start = time.process_time()
    png = draw(*data, **options)
    return 1000 * (time.process_time() - start), len(png) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path, help="the folder that holds class/")
    folder = parser.parse_args().speech / "class"
    plt.switch_backend("agg")
    print(f"{'input':<16}{'ours ms':>9}{'pyplot ms':>11}{'ratio':>7}{'ours kB':>9}{'pyplot kB':>11}")
    is_first = True
    for size, pairs in make_pairs(folder):
        for method in METHODS:
            timings = []
            for reference, student, caption in pairs:
                warped = warp(reference, student, method=method)
                data = reference, student, warped, cost_surface(reference, student, method=method)
                options = {
                    "method": method,
                    "caption": replace(
                        caption,
                        sentence=f"{method} {caption.sentence}",
                        sent_no=f"{caption.sent_no} {method}",
                    ),
                }
                timings.append(
                    measure(warp_figure, *data, **options) + measure(pyplot_figure, *data, **options)
                )
            if is_first:
                report("first figure", timings[:1])
                timings, is_first = timings[1:], False
            report(f"{size.name}, {method}", timings)


def report(name: str, timings: list[tuple[float, ...]]) -> None:
    ms, kb, peer_ms, peer_kb = map(mean, zip(*timings, strict=True))
    print(f"{name:<16}{ms:9.0f}{peer_ms:11.0f}{peer_ms / ms:7.1f}{kb:9.0f}{peer_kb:11.0f}")


if __name__ == "__main__":
    main()
