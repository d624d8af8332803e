"""One synthetic reading as another speaker, microphone and room might have left it: a "view" to train on."""

from dataclasses import dataclass

import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.signal

from intona.alignment.features import FFT_SIZE, LIFT, STEP, WINDOW, formant_shift, mel_filters
from intona.alignment.sounds import BANDS, levelled
from intona.audio.signals import SPEECH_RATE

HZ = scipy.fft.rfftfreq(FFT_SIZE, 1 / SPEECH_RATE)
rng = np.random.default_rng(0)


@dataclass(frozen=True)
class Reading:
    samples: np.ndarray
    median_hz: float
    frames: np.ndarray  # the spoken ones, as in `Features`. The next two have a value for each.
    voiced: np.ndarray
    places: np.ndarray  # the frame of the text's first reading that says the same


def view(reading: Reading) -> tuple[np.ndarray, np.ndarray]:
    """The network's input, shaped (frames, bands), and each frame's place in the text."""
    samples = np.pad(reading.samples, FFT_SIZE)
    if rng.random() < 0.4:
        samples = _reverberant(samples)
    count = len(reading.frames)
    moments = _uneven_tempo(count)
    nearest = np.rint(moments).astype(int).clip(0, count - 1)
    starts = (reading.frames[nearest] + moments - nearest) * STEP * SPEECH_RATE + FFT_SIZE // 2
    windows = np.lib.stride_tricks.sliding_window_view(samples, FFT_SIZE)
    power = np.abs(scipy.fft.rfft(windows[starts.astype(int).clip(0, len(windows) - 1)] * WINDOW)) ** 2
    if rng.random() < 0.5:
        voiced = reading.voiced[nearest]
        power[voiced] = _at_another_pitch(power, median_hz=reading.median_hz)[voiced]
    bands = _in_another_voice(_through_a_microphone(power), median_hz=reading.median_hz)
    places = np.interp(moments, np.arange(count), reading.places)
    return levelled(bands.astype(np.float32)), places.astype(np.float32)


def _wander(length: int, turns: int) -> np.ndarray:
    return np.interp(np.linspace(0, turns - 1, length), np.arange(turns), rng.normal(size=turns))


def _reverberant(samples: np.ndarray) -> np.ndarray:
    length = int(rng.uniform(0.05, 0.3) * SPEECH_RATE)
    echo = rng.normal(size=length) * np.exp(np.linspace(0, -3.5, length))
    echo *= 10 ** (rng.uniform(-15, 0) / 20) / np.linalg.norm(echo)
    echo[0] = 1
    return scipy.signal.fftconvolve(samples, echo.astype(np.float32))[: len(samples)]


def _uneven_tempo(count: int) -> np.ndarray:
    """Fractional frames of the reading, with the ends cut a little early or late."""
    moments = np.cumsum(np.exp(rng.uniform(-0.8, 0.25) + 0.35 * _wander(5 * count, count // 2 + 2))) - 1
    moments = moments[(moments >= rng.uniform(-1, 1.5)) & (moments < count - rng.uniform(0, 3))]
    return moments if len(moments) > 3 else np.arange(count, dtype=float)


def _at_another_pitch(power: np.ndarray, *, median_hz: float) -> np.ndarray:
    """The same formants over other harmonics, which fade into breath higher up."""
    envelope = scipy.ndimage.gaussian_filter1d(power, 0.45 * median_hz / HZ[1], axis=1)
    level = np.exp(rng.uniform(np.log(85), np.log(330))) * 2 ** (formant_shift(median_hz) / 12)
    pitch = level * np.exp(0.15 * _wander(len(power), len(power) // 8 + 2))[:, None]
    off_harmonic = HZ - pitch * np.maximum(np.rint(HZ / pitch), 1)
    harmonics = np.exp(-0.5 * (off_harmonic / 24).astype(np.float32) ** 2) * pitch / 60
    breath = np.minimum(0.02 + (HZ / rng.uniform(2500, 7000)) ** 2, 1)
    return envelope * ((1 - breath) * harmonics + breath * rng.standard_exponential(power.shape))


def _through_a_microphone(power: np.ndarray) -> np.ndarray:
    if rng.random() < 0.6:
        noise = 10 ** (0.6 * _wander(len(HZ), 6)) / (1 + HZ / 300) ** rng.uniform(0, 2)
        noise *= power.sum(axis=1).mean() / noise.sum() * 10 ** (-rng.uniform(8, 40) / 10)
        power += noise * rng.standard_exponential(power.shape)
    if rng.random() < 0.3:
        power /= 1 + (HZ / rng.uniform(3400, 4000)) ** 60
    if rng.random() < 0.3:
        power /= 1 + (rng.uniform(80, 350) / (HZ + 1)) ** 6
    return power


def _in_another_voice(power: np.ndarray, *, median_hz: float) -> np.ndarray:
    """Mel bands for a vocal tract of another length and shape, with a colour and a loudness that wander."""
    filters = mel_filters(round(2 * (formant_shift(median_hz) + rng.normal(0, 1.3))) / 2)
    bent = (np.arange(BANDS) + 0.45 * _wander(BANDS, 7)).clip(0, BANDS - 1)
    bands = power @ filters @ np.maximum(1 - np.abs(np.arange(BANDS)[:, None] - bent), 0) * LIFT
    loudness, tilt = (_wander(len(bands), len(bands) // 8 + 2)[:, None] for _ in range(2))
    gain_db = (
        4 * _wander(BANDS, 6) + rng.normal(0, 1.5, BANDS) + 2.5 * loudness + 2 * tilt * _wander(BANDS, 4)
    )
    return bands * 10 ** (gain_db / 10) + 1e-10
