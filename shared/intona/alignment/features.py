"""What was said in one recording, frame by frame, with as little as possible of who said it and where."""

import functools
import math
from dataclasses import dataclass

import numpy as np
import scipy.fft
import scipy.ndimage
from numpy.typing import NDArray

from intona.alignment.sounds import BANDS, describe
from intona.arrays import Float32, Float64, Indices, Mask
from intona.audio.signals import SPEECH_RATE, SpeechSignal
from intona.tracking.contour import Contour

STEP = 0.02  # seconds between frames
PAUSE_SECONDS = 0.25
_HOP = round(STEP * SPEECH_RATE)
FFT_SIZE = 512
WINDOW = np.pad(np.hanning(400), 56).astype(np.float32)  # 25 ms
_BLOCK = 1024  # frames transformed at once, which bounds the memory that a long recording takes

_CENTRES_HZ = np.geomspace(80 + 700, 7000 + 700, BANDS + 2)[1:-1] - 700  # HTK's mel scale
# 4.5 dB an octave, so that fricatives count as speech and hum does not.
LIFT = (np.hypot(1, _CENTRES_HZ / 500) ** 1.5).astype(np.float32)

_SPEECH_RANGE_DB = 30  # below the loud vowels
_ABOVE_NOISE_DB = 6
_STOP_FRAMES = 7  # a shorter silence is the closure of a stop, and stays
_MIDDLE_VOICE_HZ = 170.0
_SURROUNDING_FRAMES = 21
_GLIDE_SEMITONES = 1.5  # the most that a glide moves in one frame
_LEAP_SEMITONES = 4  # a glide so far from its surroundings counts half


@dataclass(frozen=True)
class Features:
    """The spoken frames of a recording: silence at the ends and in the pauses is left out."""

    sounds: Float32  # (frames, 48): from `describe`, each row of length 1
    weights: Float32  # how much each frame says about the words; their mean is 1
    frames: Indices  # frame `k` is centred on `frames[k] * STEP` seconds
    semitones: Float32  # about the speaker's median, drawn straight through unvoiced frames
    salience: Float32  # 0 to 1: how much the pitch of each frame counts; 0 where unvoiced
    noise_db: float  # against the loud vowels; -100 where there is no silence to measure it in
    clipped_share: float


def extract_features(signal: SpeechSignal, contour: Contour) -> Features:
    """Describe the speech in `signal`. A word that is all creak, with no pitch, is described too."""
    count = len(signal.samples) // _HOP + 1
    f0_hz = contour.f0_hz.take(np.rint(np.arange(count) * STEP / contour.hop).astype(int), mode="clip")
    pitch = 12 * np.log2(f0_hz / _MIDDLE_VOICE_HZ)
    voiced = ~np.isnan(pitch)
    median_pitch = _quantile(pitch[voiced], 0.5) if voiced.any() else 0.0

    shift = formant_shift(_MIDDLE_VOICE_HZ * 2 ** (median_pitch / 12))
    plain = _band_power(signal.samples, mel_filters(round(2 * shift) / 2))
    power = plain * LIFT
    level_db, lifted_db = _level_db(plain, voiced), _level_db(power, voiced)
    noise_db, lifted_noise_db = _noise_db(level_db, voiced), _noise_db(lifted_db, voiced)
    loud = _stands_out(lifted_db, lifted_noise_db) | (voiced & _stands_out(level_db, noise_db))
    frames = np.flatnonzero(_speech(loud, voiced)).astype(np.int32)

    sounds, weights = describe(power[frames])
    semitones, salience = _melody(pitch[frames] - median_pitch, level_db[frames])
    return Features(
        sounds, weights, frames, semitones, salience, (noise_db + lifted_noise_db) / 2, signal.clipped_share
    )


def times(features: Features) -> Float64:
    """The second on which each frame is centred."""
    return features.frames.astype(np.float64) * STEP


def pauses(features: Features) -> Float64:
    """Start and end in seconds of each silence inside the speech, shaped (pauses, 2)."""
    before = np.flatnonzero(np.diff(features.frames) * STEP > PAUSE_SECONDS)
    return times(features)[np.column_stack((before, before + 1))]


def runs(mask: Mask) -> NDArray[np.intp]:
    """Start and end (exclusive) of each run of True, shaped (runs, 2)."""
    padded = np.concatenate(([False], mask, [False]))
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)


def _quantile(values: NDArray[np.floating], share: float) -> float:
    # On a sentence's frames, a sort takes a twentieth of the time of numpy.quantile.
    return float(np.sort(values)[round(share * (len(values) - 1))])


def formant_shift(median_hz: float) -> float:
    """In semitones. Higher voices come from shorter vocal tracts, whose formants rise a quarter as fast."""
    return 12 * math.log2(median_hz / _MIDDLE_VOICE_HZ) / 4


@functools.cache
def mel_filters(shift_semitones: float) -> Float32:
    """Shaped (bins, bands)."""
    import librosa.filters  # slow to import, so left until it is needed

    scale = 2 ** (shift_semitones / 12)
    top = min(7000 * scale, SPEECH_RATE / 2)
    filters = librosa.filters.mel(
        sr=SPEECH_RATE, n_fft=FFT_SIZE, n_mels=BANDS, fmin=80 * scale, fmax=top, htk=True, norm="slaney"
    )
    return np.ascontiguousarray(filters.T, dtype=np.float32)


def _band_power(samples: Float32, filters: Float32) -> Float32:
    padded = np.zeros(len(samples) + FFT_SIZE, np.float32)
    padded[FFT_SIZE // 2 : -FFT_SIZE // 2] = samples
    windows = np.lib.stride_tricks.sliding_window_view(padded, FFT_SIZE)[::_HOP]
    power = np.empty((len(windows), BANDS), np.float32)
    for start in range(0, len(windows), _BLOCK):
        spectrum = scipy.fft.rfft(windows[start : start + _BLOCK] * WINDOW)
        power[start : start + _BLOCK] = np.abs(spectrum) ** 2 @ filters
    return power + np.float32(1e-10)


def _level_db(power: Float32, voiced: Mask) -> Float32:
    """Each frame's level against the loud vowels, which a click or a long silence does not move."""
    level_db: Float32 = 10 * np.log10(power.sum(axis=1))
    return level_db - np.float32(_quantile(level_db[voiced] if voiced.any() else level_db, 0.95))


def _noise_db(level_db: Float32, voiced: Mask) -> float:
    """Only a stretch of steady, voiceless background is noise. The faintest part of a trimmed word is not."""
    floor_db = _quantile(level_db, 0.05)
    background = ~voiced & (level_db < floor_db + 3)
    return floor_db if background.sum() * STEP >= 0.2 and voiced.any() else -100.0


def _stands_out(level_db: Float32, noise_db: float) -> Mask:
    return level_db >= max(min(noise_db + _ABOVE_NOISE_DB, 0), -_SPEECH_RANGE_DB)


def _speech(loud: Mask, voiced: Mask) -> Mask:
    """Loud stretches that hold a voice, unlike a click or a breath."""
    # A final "s" may follow the last voiced frame by the length of a stop.
    near_voice = _widen(voiced & loud, _STOP_FRAMES + 3)
    speech = np.zeros(len(loud), bool)
    for start, end in runs(_widen(loud, 1) | ~_widen(~_widen(loud, _STOP_FRAMES // 2), _STOP_FRAMES // 2)):
        speech[start:end] = near_voice[start:end].any()
    return speech if speech.any() else loud


def _widen(mask: Mask, frames: int) -> Mask:
    return np.convolve(mask, np.ones(2 * frames + 1))[frames:-frames] > 0


def _melody(pitch: Float64, level_db: Float32) -> tuple[Float32, Float32]:
    """Listeners hear the melody in the vowels: not in faint consonants, nor in a moment of creak."""
    voiced = np.flatnonzero(~np.isnan(pitch))
    salience = np.zeros(len(pitch), np.float32)
    if len(voiced) == 0:
        return np.zeros_like(salience), salience
    surroundings = scipy.ndimage.median_filter(pitch[voiced], _SURROUNDING_FRAMES, mode="mirror")
    # A glide is trusted however far it goes, if some part of it lies near its surroundings.
    breaks = np.concatenate(
        ([True], (np.diff(voiced) > 1) | (np.abs(np.diff(pitch[voiced])) > _GLIDE_SEMITONES))
    )
    nearest = np.minimum.reduceat(np.abs(pitch[voiced] - surroundings), np.flatnonzero(breaks))
    leap = nearest[np.cumsum(breaks) - 1] / _LEAP_SEMITONES
    salience[voiced] = 10 ** (np.minimum(level_db[voiced] + 6, 0) / 40) / (1 + leap**4)
    return np.interp(np.arange(len(pitch)), voiced, pitch[voiced]).astype(np.float32), salience
