"""What every tracker gives."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from intona.arrays import Float64

SEMITONES_PER_OCTAVE = 12


@dataclass(frozen=True)
class Contour:
    """Pitch over time. Frame `i` is centred on `i * hop` seconds."""

    f0_hz: Float64  # NaN where unvoiced
    hop: float
    duration: float

    @property
    def times(self) -> Float64:
        return np.arange(len(self.f0_hz), dtype=np.float64) * self.hop

    @cached_property
    def semitones(self) -> Float64:
        """About the speaker's median pitch. Its readers share it, so none may change it."""
        semitones: Float64 = SEMITONES_PER_OCTAVE * np.log2(self.f0_hz)
        voiced = np.sort(semitones[~np.isnan(semitones)])
        if len(voiced) == 0:
            return semitones
        # The median, in a fraction of the time of NumPy's.
        return semitones - (voiced.item((len(voiced) - 1) // 2) + voiced.item(len(voiced) // 2)) / 2
