"""Pitch that is too steady for a voice: an instrument, a beep, or something struck that rings."""

from collections.abc import Sequence

import numpy as np

from intona.alignment.features import runs
from intona.arrays import Mask
from intona.tracking.contour import SEMITONES_PER_OCTAVE, Contour

NOTE_FRAMES = 10  # of a contour; hardly a voice holds a pitch so exactly for so long
_STEADY_SEMITONES = 0.06
_APART_SEMITONES = 2.5  # from the voice's own level, at which a monotone reading may be as steady


def foreign_notes(attempt: Contour, models: Sequence[Contour], frames: int = NOTE_FRAMES) -> Mask:
    """The attempt's frames in notes of at least that length. None are foreign if a model has notes too."""
    notes = _notes(attempt, frames)
    return notes & (notes.any() and not any(_notes(model, frames).any() for model in models))


def _notes(contour: Contour, frames: int) -> Mask:
    found = np.zeros(len(contour.f0_hz), bool)
    ratio = contour.f0_hz[1:] / contour.f0_hz[:-1]
    still = runs(np.abs(ratio - 1) < 2 ** (_STEADY_SEMITONES / SEMITONES_PER_OCTAVE) - 1)
    for start, end in still[still[:, 1] - still[:, 0] >= frames - 1].tolist():
        windows = np.lib.stride_tricks.sliding_window_view(contour.semitones[start : end + 1], frames)
        is_note = (np.ptp(windows, axis=1) < _STEADY_SEMITONES) & (np.abs(windows[:, 0]) > _APART_SEMITONES)
        found[start : end + 1] = is_note.any()
    return found
