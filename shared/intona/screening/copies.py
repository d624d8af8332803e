"""Whether an attempt holds the model's own audio. docs/flags.md gives the method and its limits."""

from threading import Lock

import numpy as np
from cachetools import LRUCache, cached
from scipy import fft

from intona.alignment.excerpts import MatchedExcerpts
from intona.alignment.features import times
from intona.alignment.matching import ramp
from intona.arrays import Float32
from intona.audio.spectra import Spectra
from intona.audio.trace import WAVE_RATE, Trace
from intona.jit import kernel
from intona.tracking.contour import SEMITONES_PER_OCTAVE, Contour

# In samples of the trace: the first sound to arrive from a loudspeaker, and the calm before it.
_ARRIVAL, _CALM, _GUARD = 16, 300, 3
# Two takes of one short word can be nearly the same wave, so a word needs a sharper arrival.
_SHARP_FOR_SENTENCE, _SHARP_FOR_WORD = 22, 42
_SENTENCE_FRAMES, _WORD_FRAMES = 55, 30
_TINY = 1e-9
_SIZE_BITS = 3  # four sizes of transform in an octave
_KEPT_BYTES = 16 << 20  # of models' spectra

_FARTHEST_COPY = 0.42  # in sentence distance
_FITTED_SHARE, _FITS = 0.75, 3  # of the path, to which a straight line is fitted so many times
_CLOCK_SHIFTS = (-0.02, -0.01, 0.0, 0.01, 0.02)  # seconds; the alignment is no finer than its frames
_FEWEST_PITCHES = 5
_MOST_SHIFT_SEMITONES = 5  # beyond this it is another voice
# No copy is measured as more exact than these, in seconds and semitones.
_LEAST_TIMING_ERROR, _LEAST_PITCH_ERROR = 0.005, 0.03
# The limit of distance times timing error times pitch error, by the model's spoken frames. A person can
# repeat one word almost exactly, but not three.
_LIMIT_FRAMES, _LOG_LIMITS = (34, 45, 70), np.log((6e-5, 7e-4, 1.5e-3))


def find_playback(model: Trace, attempt: Trace, *, spoken_frames: int) -> float | None:
    """The second of the attempt at which the model's file starts to play, or None if it never does.

    Through any codec, loudspeaker and room, and under another voice, a copy is still a filtered form of
    the model's wave. The whitened cross-correlation is then that filter: nothing, and a sudden arrival.
    """
    shorter, longer = sorted((len(model.wave), len(attempt.wave)))
    size = _transform_size(longer + shorter // 2 + _CALM)
    cross = _whitened(_spectrum(attempt, size), _models_spectrum(model, size))
    sharpness, lag = _sharpest_arrival(fft.irfft(cross, size))
    wordiness = ramp(spoken_frames, zero_at=_SENTENCE_FRAMES, one_at=_WORD_FRAMES)
    if sharpness < _SHARP_FOR_SENTENCE + wordiness * (_SHARP_FOR_WORD - _SHARP_FOR_SENTENCE):
        return None
    # The correlation is circular. Of the two lags that it may mean, take that with more overlap.
    is_late = len(attempt.wave) - lag >= len(model.wave) + lag - size
    return (lag if is_late else lag - size) / WAVE_RATE


def _transform_size(least: int) -> int:
    """Few sizes, so that a model's spectrum and the transform's tables serve many attempts."""
    step = 1 << max(least.bit_length() - _SIZE_BITS, 0)
    return int(fft.next_fast_len(-(-least // step) * step, real=True))


@cached(LRUCache(_KEPT_BYTES, lambda spectrum: spectrum.nbytes), lock=Lock())
def _models_spectrum(model: Trace, size: int) -> Spectra:
    return _spectrum(model, size)


def _spectrum(trace: Trace, size: int) -> Spectra:
    spectrum: Spectra = fft.rfft(trace.wave.astype(np.float32), size)
    return spectrum


@kernel(fastmath=True)
def _whitened(ours: Spectra, theirs: Spectra) -> Spectra:
    """The cross-spectrum, with every magnitude made 1."""
    cross = np.empty_like(ours)
    for k in range(len(cross)):
        product = ours[k] * theirs[k].conjugate()
        scale = np.float32(1) / (np.sqrt(product.real**2 + product.imag**2) + np.float32(_TINY))
        cross[k] = complex(product.real * scale, product.imag * scale)
    return cross


@kernel(fastmath=True)
def _sharpest_arrival(response: Float32) -> tuple[float, int]:
    """The highest ratio of the power just after a lag to that before it, and the lag."""
    size, lead = len(response), _CALM + _GUARD
    around = np.concatenate((response[size - lead :], response, response[:_ARRIVAL]))
    total = np.zeros(len(around) + 1)
    for i in range(len(around)):
        total[i + 1] = total[i] + around[i] ** 2
    best, best_lag = 0.0, 0
    for lag in range(size):
        before = max((total[lag + _CALM] - total[lag]) / _CALM, 1 / size)  # the mean of all is 1 / size
        after = (total[lag + lead + _ARRIVAL] - total[lag + lead]) / _ARRIVAL
        if after > best * before:
            best, best_lag = after / before, lag
    return best, best_lag


def is_reworked(model: Contour, attempt: Contour, excerpts: MatchedExcerpts) -> bool:
    """Whether the attempt is the model stretched or shifted in pitch, which leaves nothing of its wave.

    Such a copy has the model's sounds, on an evenly running clock, with every ripple of its pitch.
    """
    if excerpts.warp.normalized > _FARTHEST_COPY:
        return False
    path = excerpts.warp.path
    theirs, ours = times(excerpts.reference)[path[:, 0]], times(excerpts.student)[path[:, 1]]
    fitted = np.ones(len(path), bool)
    for _ in range(_FITS):
        centred = theirs - theirs[fitted].mean()
        pace = centred[fitted] @ ours[fitted] / (centred[fitted] @ centred[fitted] + _TINY)
        start = ours[fitted].mean() - pace * theirs[fitted].mean()
        off = np.abs(ours - start - pace * theirs)
        timing_error = np.sort(off)[int(_FITTED_SHARE * len(off))]
        fitted = off <= timing_error

    voiced = ~np.isnan(model.f0_hz)
    limit = np.exp(np.interp(len(excerpts.reference.frames), _LIMIT_FRAMES, _LOG_LIMITS))
    room = limit / max(excerpts.warp.normalized * (timing_error + _LEAST_TIMING_ERROR), _TINY)
    for shift in _CLOCK_SHIFTS if room > _LEAST_PITCH_ERROR else ():
        f0_hz = np.interp(start + shift + pace * model.times[voiced], attempt.times, attempt.f0_hz)
        above = SEMITONES_PER_OCTAVE * np.log2(f0_hz / model.f0_hz[voiced])[~np.isnan(f0_hz)]
        if len(above) < _FEWEST_PITCHES or abs(height := np.median(above)) > _MOST_SHIFT_SEMITONES:
            continue
        if np.median(np.abs(above - height)) + _LEAST_PITCH_ERROR < room:
            return True
    return False
