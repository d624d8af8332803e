"""Pitch that is too steady for a voice: an instrument, a beep, or something struck that rings."""

from collections.abc import Sequence

import numpy as np

from intona.arrays import Float64, Mask
from intona.jit import kernel
from intona.tracking.contour import Contour

NOTE_FRAMES = 10  # of a contour; hardly a voice holds a pitch so exactly for so long
_STEADY_SEMITONES = 0.06
_APART_SEMITONES = 2.5  # from the voice's own level, at which a monotone reading may be as steady


def foreign_notes(attempt: Contour, models: Sequence[Contour], frames: int = NOTE_FRAMES) -> Mask:
    """The attempt's frames in notes of at least that length. None are foreign if a model has notes too."""
    notes = _notes(attempt.semitones, frames)
    return notes & (notes.any() and not any(_notes(model.semitones, frames).any() for model in models))


@kernel()
def _notes(semitones: Float64, frames: int) -> Mask:
    """Each run in which the pitch hardly moves from frame to frame, if `frames` of it are one note."""
    found, start = np.zeros(len(semitones), np.bool_), 0
    for end in range(1, len(semitones) + 1):
        if end < len(semitones) and abs(semitones[end] - semitones[end - 1]) < _STEADY_SEMITONES:
            continue
        for first in range(start, end - frames + 1):
            note = semitones[first : first + frames]
            if abs(note[0]) > _APART_SEMITONES and note.max() - note.min() < _STEADY_SEMITONES:
                found[start:end] = True
                break
        start = end
    return found
