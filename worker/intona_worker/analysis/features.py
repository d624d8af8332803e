"""What was said in one recording, frame by frame, with as little as possible of who said it and where."""

import functools
from dataclasses import dataclass

import numpy as np
import scipy.fft

from .records import SPEECH_RATE, Contour, Float32, Indices, SpeechSignal

STEP = 0.02  # seconds between frames
HOP = round(STEP * SPEECH_RATE)
WINDOW = 512
BANDS = 24
CEPSTRA = 12
PAUSE_FRAMES = 10


@dataclass(frozen=True)
class Features:
    """The spoken frames of a recording. Silence at the ends and the inside of pauses are left out."""

    cepstra: Float32  # (frames, dimensions), rows of length 1
    frames: Indices  # frame `k` is centred on `frames[k] * STEP` seconds
    loudness_db: Float32
    snr_db: float
    clipped_share: float


@functools.cache
def _mel_filters() -> Float32:
    import librosa

    filters = librosa.filters.mel(sr=SPEECH_RATE, n_fft=WINDOW, n_mels=BANDS, fmin=150, fmax=3800, htk=True)
    return np.ascontiguousarray(filters.T, dtype=np.float32)


def extract_features(signal: SpeechSignal, contour: Contour) -> Features:
    padded = np.pad(signal.samples, WINDOW // 2)
    windows = np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[::HOP]
    spectrum = scipy.fft.rfft(windows * np.hanning(WINDOW).astype(np.float32))
    power = np.abs(spectrum) ** 2 @ _mel_filters() + 1e-10
    level = 10 * np.log10(power.sum(axis=1))
    noise, peak = np.percentile(level, [5, 98])
    loud = level >= min(max(noise + 6, peak - 35), peak - 10)
    frames = np.flatnonzero(np.convolve(loud, np.ones(3))[1:-1] > 0).astype(np.int32)
    bands = np.log(power[frames] + 1e-3 * power[frames].mean(axis=0))
    cepstra = scipy.fft.dct(bands, norm="ortho")[:, :CEPSTRA]
    cepstra = (cepstra - cepstra.mean(axis=0)) / (cepstra.std(axis=0) + 1e-6)
    cepstra /= np.linalg.norm(cepstra, axis=1, keepdims=True) + 1e-6
    return Features(
        cepstra.astype(np.float32),
        frames,
        (level[frames] - peak).astype(np.float32),
        float(peak - noise),
        signal.clipped_share,
    )
