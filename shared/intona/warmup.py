"""Compiles the kernels, or loads them from disk, by running every kind of work once."""

import functools
import importlib
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from platformdirs import user_cache_path

from intona.alignment.excerpts import match_excerpts
from intona.alignment.recognition import SHORTLIST, Template, recognize
from intona.alignment.warping import cost_surface, standardize
from intona.allocator import keep_working_memory
from intona.analysis import analyse, compare
from intona.audio.samples import Audio
from intona.audio.signals import SPEECH_RATE
from intona.collector import loading
from intona.detail import Detail
from intona.locks import file_lock
from intona.results import Profile
from intona.rhythm import assess_rhythm
from intona.screening.copies import find_playback
from intona.screening.duplicates import find_copies_of, find_duplicates, fingerprint
from intona.screening.isolation import features_of, frame_levels, trace_in
from intona.screening.notes import foreign_notes
from intona.screening.strays import find_strays
from intona.screening.voices import voice_runs_into
from intona.stored import analysis_bytes, load_analysis


def _glide() -> Audio:
    """Half a second of a buzzy, rising voice between silences. It has two syllables."""
    phase = 2 * np.pi * np.cumsum(np.linspace(120, 200, SPEECH_RATE // 2)) / SPEECH_RATE
    swells = np.abs(np.sin(np.linspace(0, 2 * np.pi, len(phase))))
    samples = np.pad(swells * sum(np.sin(k * phase) / k for k in range(1, 12)) / 3, SPEECH_RATE // 4)
    return Audio(samples[None].astype(np.float32), SPEECH_RATE)


@contextmanager
def _compiling() -> Iterator[None]:
    """Processes that fill a cold numba cache together can corrupt it."""
    with file_lock(user_cache_path("intona", ensure_exists=True) / "compile.lock"), loading():
        yield


@functools.cache
def warm_up(profile: Profile) -> None:
    """Call before any analysis, and before forking."""
    keep_working_memory()
    with _compiling():
        analysis = analyse(_glide(), profile)
        kept = load_analysis(analysis_bytes(analysis))
        compare(kept, analysis)
        contour = standardize(analysis.contour.f0_hz)
        cost_surface(contour, contour, method="dtw")
        if features := kept.features:
            recognize(features, [Template(str(label), features) for label in range(SHORTLIST + 1)])
            assess_rhythm(match_excerpts(features, features))
            foreign_notes(kept.contour, [])
            find_strays(features, features, np.zeros(len(features.frames), bool), distance=0)
            find_playback(trace_in(kept), trace_in(analysis), spoken_frames=len(features.frames))
            levels = frame_levels(analysis).copy()
            voice_runs_into(features.frames, trace_in(kept), levels, np.zeros(len(levels), bool))
        twice = [fingerprint(kept)] * 2
        find_duplicates(twice, range(len(twice)))
        find_copies_of(twice[0] or b"", twice)


@functools.cache
def warm_up_for_words() -> None:
    """Call before placing or carrying words. It stands apart so that work without a text loads no eSpeak."""
    from intona.words.warmup import warm_up_words

    with _compiling():
        warm_up_words(features_of(analyse(_glide(), Profile.SPEECH)))


@functools.cache
def warm_up_correction() -> None:
    """Call before making a corrected voice."""
    from intona.correction.voice import corrected_audio  # its filters are slow to import

    with _compiling():
        analysis = analyse(_glide(), Profile.SPEECH)
        assessment = compare(analysis, analysis).assessment
        assert assessment is not None
        corrected_audio(_glide(), Detail(analysis.contour, analysis.contour, assessment.overlay))


def warm_up_figures() -> None:
    """Load Matplotlib, and lay out the usual figures, which takes far longer than drawing one."""
    import intona
    from intona.export.figures import render

    audio = _glide().samples[0], SPEECH_RATE
    result = intona.compare(audio, audio, sentence="Ah?")
    assert result.detail is not None
    render("feedback", result, result.detail)
    render("dtw", result, result.detail)


def warm_up_everything() -> None:
    importlib.import_module("intona.audio.tracks")
    for profile in Profile:
        warm_up(profile)
    warm_up_for_words()
    warm_up_correction()


if __name__ == "__main__":
    warm_up_everything()
