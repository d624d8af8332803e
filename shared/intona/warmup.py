"""Compiles the kernels, or loads them from disk, by running every kind of work once."""

import io
import os
from pathlib import Path

import numpy as np

from intona.alignment.recognition import Template, recognize
from intona.alignment.warping import cost_surface, standardize
from intona.analysis import analyse_classic, analyse_speech, compare
from intona.audio.decoding import Audio, decode
from intona.audio.signals import SPEECH_RATE, playable
from intona.locks import file_lock
from intona.stored import load_analysis, to_bytes


def _glide() -> Audio:
    """A second of a buzzy, rising voice between silences."""
    phase = 2 * np.pi * np.cumsum(np.linspace(120, 200, SPEECH_RATE)) / SPEECH_RATE
    samples = np.pad(sum(np.sin(k * phase) / k for k in range(1, 12)) / 3, SPEECH_RATE // 4)
    wav = playable(Audio(samples[None].astype(np.float32), SPEECH_RATE))
    return decode(io.BytesIO(wav), max_seconds=10)


def warm_up() -> None:
    """Call before forking. Processes that fill a cold numba cache together can corrupt it."""
    cache = Path(os.environ["NUMBA_CACHE_DIR"])
    cache.mkdir(parents=True, exist_ok=True)
    with file_lock(cache / "lock"):
        audio = _glide()
        for analysis in (analyse_classic(audio), analyse_speech(audio)):
            kept = load_analysis(to_bytes(analysis))
            compare(kept, analysis)
            contour = standardize(analysis.contour.f0_hz)
            cost_surface(contour, contour, method="dtw")
            if features := kept.features:
                recognize(features, [Template(str(label), features) for label in range(40)])


if __name__ == "__main__":
    warm_up()
