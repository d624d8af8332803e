"""The first few harmonics of a voice, which carry its pitch."""

import numpy as np
from scipy import fft

from intona.arrays import Float32, Float64
from intona.audio.signals import SPEECH_RATE
from intona.audio.spectra import spectra_of
from intona.tracking.periodicity import MARGIN, RATE

DECIMATION = SPEECH_RATE // RATE

# The corner and order of three Butterworth magnitudes. The slope keeps a formant from outweighing the rest.
_HIGH_PASS_HZ, _HIGH_PASS_ORDER = 60, 4
_SLOPE_HZ, _SLOPE_ORDER = 400, 1
_LOW_PASS_HZ, _LOW_PASS_ORDER = 1500, 6

# At `RATE`: the length of a transform, and what is dropped at each end, within which the filter dies away.
_BLOCK, _RINGING = 4096, 448
_KEPT = _BLOCK - 2 * _RINGING
_BLOCKS_AT_ONCE = 8  # which the processor's cache holds
_WHOLE_BLOCK = np.ones(DECIMATION * _BLOCK, np.float32)
BIN_HZ = np.fft.rfftfreq(_BLOCK, 1 / RATE).astype(np.float64)
_HZ = BIN_HZ[1:]
_LOSS = (
    (1 + (_HIGH_PASS_HZ / _HZ) ** (2 * _HIGH_PASS_ORDER))
    * (1 + (_HZ / _SLOPE_HZ) ** (2 * _SLOPE_ORDER))
    * (1 + (_HZ / _LOW_PASS_HZ) ** (2 * _LOW_PASS_ORDER))
)
_GAIN = np.append(0, 1 / (DECIMATION * np.sqrt(_LOSS))).astype(np.complex64)


def low_band(samples: Float32, length: int, lift: Float64 | None = None) -> Float32:
    """`length` samples at `RATE`, of which the first `MARGIN` come before `samples`. There is no delay.

    `lift` is a further gain for each of `BIN_HZ`.
    """
    gain = _GAIN if lift is None else (_GAIN * lift).astype(np.complex64)
    band = np.empty((-(-length // _KEPT), _KEPT), np.float32)
    for first in range(0, len(band), _BLOCKS_AT_ONCE):
        kept = band[first : first + _BLOCKS_AT_ONCE]
        start = DECIMATION * (first * _KEPT - MARGIN - _RINGING)
        spectra = spectra_of(samples, _WHOLE_BLOCK, start=start, hop=DECIMATION * _KEPT, count=len(kept))
        kept[:] = fft.irfft(spectra[:, : len(gain)] * gain)[:, _RINGING:-_RINGING]
    return band.reshape(-1)[:length]
