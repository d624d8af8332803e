"""Short transforms of a signal. Several at once share the vector lanes, which one long one cannot."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from intona.arrays import Float32
from intona.jit import kernel

Spectra = NDArray[np.complex64]


def spectra_of(samples: Float32, window: Float32, *, start: int, hop: int, count: int) -> Spectra:
    """(count, bins). Frame `i` begins at sample `start + i * hop`, and beyond the ends there is silence."""
    spectra: Spectra = fft.rfft(_windowed(samples, window, start, hop, count))
    return spectra


@kernel(fastmath=True)
def power_of(spectra: Spectra) -> Float32:
    power = np.empty(spectra.shape, np.float32)
    for frame in range(len(spectra)):
        for k in range(spectra.shape[1]):
            power[frame, k] = spectra[frame, k].real ** 2 + spectra[frame, k].imag ** 2
    return power


@kernel()
def _windowed(samples: Float32, window: Float32, start: int, hop: int, count: int) -> Float32:
    frames = np.zeros((count, len(window)), np.float32)
    for frame in range(count):
        first = start + frame * hop
        before = max(-first, 0)
        inside, shares, target = samples[first + before :], window[before:], frames[frame, before:]
        for k in range(min(len(inside), len(shares))):
            target[k] = inside[k] * shares[k]
    return frames
