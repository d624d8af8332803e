"""What was said in one recording, frame by frame, with as little as possible of who said it and where."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from intona.alignment.sounds import BANDS, describe
from intona.arrays import Float32, Float64, Indices, Mask
from intona.audio.signals import SPEECH_RATE, SpeechSignal
from intona.audio.spectra import power_of, spectra_of
from intona.jit import kernel
from intona.tracking.contour import SEMITONES_PER_OCTAVE, Contour

STEP = 0.02  # seconds between frames
PAUSE_SECONDS = 0.25
PAUSE_FRAMES = int(PAUSE_SECONDS / STEP)
_HOP = round(STEP * SPEECH_RATE)
FFT_SIZE = 512
_WINDOW_SIZE = 400  # 25 ms
WINDOW = np.pad(np.hanning(_WINDOW_SIZE), (FFT_SIZE - _WINDOW_SIZE) // 2).astype(np.float32)
_BLOCK = 1024  # frames transformed at once, which bounds the memory that a long recording takes

_LOWEST_BAND_HZ, _HIGHEST_BAND_HZ = 80, 7000  # the outer edges, for a middle voice
_MEL_KNEE_HZ, _MELS_PER_DECADE = 700, 2595  # HTK's mel scale
_EDGES_HZ = (
    np.geomspace(_LOWEST_BAND_HZ + _MEL_KNEE_HZ, _HIGHEST_BAND_HZ + _MEL_KNEE_HZ, BANDS + 2) - _MEL_KNEE_HZ
)
# 4.5 dB an octave, so that fricatives count as speech and hum does not.
_LIFT_FROM_HZ, _LIFT_EXPONENT = 500, 1.5
LIFT = (np.hypot(1, _EDGES_HZ[1:-1] / _LIFT_FROM_HZ) ** _LIFT_EXPONENT).astype(np.float32)
_MIDDLE_VOICE_HZ = 170.0
_FORMANT_SHARE = 0.25  # of a voice's height above that, by which its formants are higher
_SHIFT_STEP = 0.5  # semitones between the filter banks that are made and kept
_SILENT_POWER = 1e-10

_LOUD_QUANTILE = 0.95  # of the voiced frames' levels: the loud vowels
_SPEECH_RANGE_DB = 30  # below the loud vowels
_NOISE_QUANTILE = 0.05  # of all the frames' levels
_NOISE_SPREAD_DB, _NOISE_SECONDS = 3, 0.2  # noise stays this near to that level, for this long in all
_NO_NOISE_DB = -100.0
_ABOVE_NOISE_DB = 6
_STOP_FRAMES = 7  # a shorter silence is the closure of a stop, and stays
_NEAR_VOICE_FRAMES = _STOP_FRAMES + 3  # a final "s" may follow the last voiced frame by the length of a stop

_SURROUNDING_FRAMES = 15  # voiced frames on each side of a piece of contour
_GLIDE_SEMITONES = 4  # the most that a voice moves in one frame
_OCTAVE_JUMP_SEMITONES = 8  # such a jump from one frame to the next is the tracker's
_STRAY_FRAMES, _STRAY_SHARE = 12, 0.25  # a longer piece, or a larger share of the voice, is believed
# How far above its surroundings a piece may lie: the longer it is, the further. A voice sinks more freely.
_STRAY_SEMITONES, _STRAY_SEMITONES_PER_FRAME, _MOST_STRAY_SEMITONES = 3, 1, 8
_SINKING_ALLOWANCE = 1.5
_FULL_SALIENCE_DB = -6  # against the loud vowels
_DB_PER_SALIENCE_DECADE = 33  # a frame so much fainter than that counts a tenth
_ONSET_SHARES, _LAST_FRAME_SHARE = (0.35, 0.6), 0.8  # at the edges of the voice, a consonant throws the pitch
# A vowel is as loud as its formants. What lies below them depends on the microphone and the room.
_VOWEL_FROM_HZ, _VOWEL_SLOPE = 320, 4
_VOWEL_BANDS = (1 / (1 + (_VOWEL_FROM_HZ / _EDGES_HZ[1:-1]) ** _VOWEL_SLOPE)).astype(np.float32)
_ECHO_DB, _ECHO_FRAMES, _ECHO_SEMITONES, _ECHO_SWELL_DB = -20, 8, 1, 6

_CREAK_DB = -24  # the faintest, against the loud vowels
_HISS_BANDS = _EDGES_HZ[1:-1] > 2500
_CREAK_HISS_SHARE = 0.15  # of a frame's power in those bands; a fricative has more

# Weighted sums of a frame's bands.
_SUMS = np.stack((np.ones(BANDS), LIFT, _VOWEL_BANDS, _HISS_BANDS - _CREAK_HISS_SHARE), 1).astype(np.float32)
_PLAIN, _LIFTED, _VOWEL, _OVER_CREAK_HISS = range(_SUMS.shape[1])


@dataclass(frozen=True, eq=False)
class Features:
    """The spoken frames of a recording: silence at the ends and in the pauses is left out."""

    sounds: Float32  # (frames, 48): from `describe`, each row of length 1
    weights: Float32  # how much each frame says about the words; their mean is 1
    frames: Indices  # frame `k` is centred on `frames[k] * STEP` seconds
    semitones: Float32  # about the speaker's median, drawn straight through unvoiced frames
    salience: Float32  # 0 to 1: how much the pitch of each frame counts; 0 where unvoiced
    creak: Mask  # sounds like a vowel but has no pitch, as where a voice sinks below its range
    level_db: Float32  # against the loud vowels
    vowel_db: Float32  # the same without the bass
    noise_db: float  # against the loud vowels; -100 where there is no silence to measure it in
    clipped_share: float


def extract_features(signal: SpeechSignal, contour: Contour) -> Features:
    """Describe the speech in `signal`. A word that is all creak, with no pitch, is described too."""
    count = len(signal.samples) // _HOP + 1
    # Every half step, so that none of the contour is lost between two frames.
    moments = np.rint(np.arange(2 * count) * (STEP / 2 / contour.hop)).astype(int)
    fine_pitch = SEMITONES_PER_OCTAVE * np.log2(contour.f0_hz.take(moments, mode="clip") / _MIDDLE_VOICE_HZ)
    pitch = fine_pitch[::2]
    voiced = ~np.isnan(pitch)
    median_pitch = _ranked_at(pitch[voiced], 0.5) if voiced.any() else 0.0

    shift = formant_shift(_MIDDLE_VOICE_HZ * 2 ** (median_pitch / SEMITONES_PER_OCTAVE))
    plain = _band_power(signal.samples, mel_filters(round(shift / _SHIFT_STEP) * _SHIFT_STEP))
    sums = plain @ _SUMS
    frames, level_db, vowel_db, noise_db = _spoken_frames(sums, voiced)

    semitones, salience = _melody(fine_pitch - median_pitch, vowel_db, frames)
    end = _before_echo(semitones, salience, vowel_db[frames])
    frames, semitones, salience = frames[:end], semitones[:end], salience[:end]
    sounds, weights = describe(plain[frames] * LIFT)
    dull = sums[frames, _OVER_CREAK_HISS] < 0
    return Features(
        sounds,
        weights,
        frames,
        semitones,
        salience,
        dull & ~voiced[frames] & (level_db[frames] > _CREAK_DB),
        level_db[frames],
        vowel_db[frames],
        noise_db,
        signal.clipped_share,
    )


def excerpt(features: Features, start: int, end: int) -> Features:
    """The spoken frames from `start` up to `end`."""
    parts: dict[str, Any] = {
        name: value[start:end] for name, value in vars(features).items() if isinstance(value, np.ndarray)
    }
    parts["weights"] = parts["weights"] * (len(parts["weights"]) / parts["weights"].sum())
    return Features(**vars(features) | parts)


def times(features: Features) -> Float64:
    """The second on which each frame is centred."""
    return np.multiply(features.frames, STEP)


def pauses(features: Features) -> Float64:
    """Start and end in seconds of each silence inside the speech, shaped (pauses, 2)."""
    return _pauses(features.frames)


@kernel()
def _pauses(frames: Indices) -> Float64:
    found, count = np.empty((len(frames), 2)), 0
    for k in range(1, len(frames)):
        if (frames[k] - frames[k - 1]) * STEP > PAUSE_SECONDS:
            found[count, 0], found[count, 1] = frames[k - 1] * STEP, frames[k] * STEP
            count += 1
    return found[:count]


@kernel()
def runs(mask: Mask) -> NDArray[np.intp]:
    """Start and end (exclusive) of each run of True, shaped (runs, 2)."""
    edges, count = np.empty(len(mask) + 1, np.intp), 0
    for at in range(len(mask) + 1):
        if (at < len(mask) and mask[at]) != (at > 0 and mask[at - 1]):
            edges[count] = at
            count += 1
    return edges[:count].reshape(-1, 2)


@kernel()
def _ranked_at(values: Float64, share: float) -> float:
    """One of the values themselves, never one between two."""
    return float(np.sort(values)[round(share * (len(values) - 1))])


def formant_shift(median_hz: float) -> float:
    """In semitones. Higher voices come from shorter vocal tracts, whose formants rise a quarter as fast."""
    return SEMITONES_PER_OCTAVE * math.log2(median_hz / _MIDDLE_VOICE_HZ) * _FORMANT_SHARE


@functools.cache
def mel_filters(shift_semitones: float) -> Float32:
    """Triangles of unit area, shaped (bins, bands), as from `librosa.filters.mel` (a slow import)."""
    scale = 2 ** (shift_semitones / SEMITONES_PER_OCTAVE)
    limits_hz = _LOWEST_BAND_HZ * scale, min(_HIGHEST_BAND_HZ * scale, SPEECH_RATE / 2)
    lowest, highest = (_MELS_PER_DECADE * np.log10(1 + hz / _MEL_KNEE_HZ) for hz in limits_hz)
    edges = _MEL_KNEE_HZ * (10 ** (np.linspace(lowest, highest, BANDS + 2) / _MELS_PER_DECADE) - 1)
    left, centre, right = edges[:-2], edges[1:-1], edges[2:]
    hz = np.fft.rfftfreq(FFT_SIZE, 1 / SPEECH_RATE)[:, None]
    triangles = np.minimum((hz - left) / (centre - left), (right - hz) / (right - centre))
    filters: Float32 = np.maximum(triangles, 0).astype(np.float32)
    filters *= 2 / (right - left)
    return filters


def _band_power(samples: Float32, filters: Float32) -> Float32:
    power = np.empty((len(samples) // _HOP + 1, BANDS), np.float32)
    for first in range(0, len(power), _BLOCK):
        block = power[first : first + _BLOCK]
        spectra = spectra_of(samples, WINDOW, start=first * _HOP - FFT_SIZE // 2, hop=_HOP, count=len(block))
        np.matmul(power_of(spectra), filters, out=block)
    return power + np.float32(_SILENT_POWER)


@kernel()
def _spoken_frames(sums: Float32, voiced: Mask) -> tuple[Indices, Float32, Float32, float]:
    """The frames that hold speech; every frame's level, and that of its vowel; and the noise's level."""
    level_db, lifted_db = _level_db(sums, _PLAIN, voiced), _level_db(sums, _LIFTED, voiced)
    noise_db, lifted_noise_db = _noise_db(level_db, voiced), _noise_db(lifted_db, voiced)
    loud = (lifted_db >= _least_db(lifted_noise_db)) | (voiced & (level_db >= _least_db(noise_db)))
    return (
        np.flatnonzero(_speech(loud, voiced)).astype(np.int32),
        level_db.astype(np.float32),
        _level_db(sums, _VOWEL, voiced).astype(np.float32),
        (noise_db + lifted_noise_db) / 2,
    )


@kernel()
def _level_db(sums: Float32, column: int, voiced: Mask) -> Float64:
    """Each frame's level against the loud vowels, which a click or a long silence does not move."""
    level_db: Float64 = 10 * np.log10(sums[:, column].astype(np.float64))
    return level_db - _ranked_at(level_db[voiced] if voiced.any() else level_db, _LOUD_QUANTILE)


@kernel()
def _noise_db(level_db: Float64, voiced: Mask) -> float:
    """Only a stretch of steady, voiceless background is noise. The faintest part of a trimmed word is not."""
    floor_db = _ranked_at(level_db, _NOISE_QUANTILE)
    background = ~voiced & (level_db < floor_db + _NOISE_SPREAD_DB)
    return floor_db if background.sum() * STEP >= _NOISE_SECONDS and voiced.any() else _NO_NOISE_DB


@kernel()
def _least_db(noise_db: float) -> float:
    """Of a sound that stands out."""
    return max(min(noise_db + _ABOVE_NOISE_DB, 0), -_SPEECH_RANGE_DB)


@kernel()
def _speech(loud: Mask, voiced: Mask) -> Mask:
    """Loud stretches that hold a voice, unlike a click or a breath."""
    near_voice = _widen(voiced & loud, _NEAR_VOICE_FRAMES)
    speech = np.zeros(len(loud), np.bool_)
    for start, end in runs(_widen(loud, 1) | ~_widen(~_widen(loud, _STOP_FRAMES // 2), _STOP_FRAMES // 2)):
        speech[start:end] = near_voice[start:end].any()
    return speech if speech.any() else loud


@kernel()
def _widen(mask: Mask, frames: int) -> Mask:
    wider = np.zeros(len(mask), np.bool_)
    for start, end in runs(mask):
        wider[max(start - frames, 0) : end + frames] = True
    return wider


def _before_echo(semitones: Float32, salience: Float32, vowel_db: Float32) -> int:
    """How many frames are speech. After the last sound a room may ring on with its pitch, faint and level."""
    loud = np.flatnonzero(vowel_db > _ECHO_DB)
    last = int(loud[-1]) if len(loud) else len(vowel_db)
    if np.count_nonzero(salience[last:]) < _ECHO_FRAMES or np.ptp(semitones[last:]) > _ECHO_SEMITONES:
        return len(vowel_db)
    tail_db = vowel_db[last:]
    has_syllable = (tail_db - np.minimum.accumulate(tail_db)).max() > _ECHO_SWELL_DB
    return len(vowel_db) if has_syllable else last + 2  # with the frame in which that sound fades


def _melody(fine_pitch: Float64, vowel_db: Float32, frames: Indices) -> tuple[Float32, Float32]:
    """Listeners hear the melody in the vowels: not in faint consonants, nor in a slip of the tracker."""
    mended = np.full(len(fine_pitch) + 2, np.nan)
    for moments in 2 * frames, 2 * frames + 1:
        mended[moments] = _without_slips(fine_pitch[moments])
    sums, salience = _pooled(mended, vowel_db, frames)
    voiced = np.flatnonzero(salience)
    if len(voiced) == 0:
        return np.zeros_like(salience), salience
    semitones = np.interp(np.arange(len(frames)), voiced, sums[voiced] / salience[voiced])
    return semitones.astype(np.float32), salience


@kernel()
def _pooled(fine_pitch: Float64, vowel_db: Float32, frames: Indices) -> tuple[Float64, Float32]:
    """The weighted sum of the pitch at each frame and half a step to each side, and the sum of the weights.

    `fine_pitch` ends in two unvoiced values, which also stand before its start.
    """
    sums, salience, last = np.zeros(len(frames)), np.zeros(len(frames), np.float32), len(vowel_db) - 1
    for k in range(len(frames)):
        for moment in range(2 * frames[k] - 1, 2 * frames[k] + 2):
            if np.isnan(fine_pitch[moment]):
                continue
            level_db = (vowel_db[moment // 2] + vowel_db[min((moment + 1) // 2, last)]) / 2
            weight = 10 ** (min(level_db - _FULL_SALIENCE_DB, 0) / _DB_PER_SALIENCE_DECADE)
            weight /= 4 if moment % 2 else 2
            if np.isnan(fine_pitch[moment - 1]):
                weight *= _ONSET_SHARES[0]
            elif np.isnan(fine_pitch[moment - 2]):
                weight *= _ONSET_SHARES[1]
            if np.isnan(fine_pitch[moment + 1]):
                weight *= _LAST_FRAME_SHARE
            sums[k] += weight * fine_pitch[moment]
            salience[k] += weight
    return sums, salience


@kernel()
def _without_slips(pitch: Float64) -> Float64:
    """Mend each short piece that lies far from its surroundings.

    If the contour jumps into or out of it, it is moved by an octave. If it stands alone, it is dropped.
    A glide is believed however far it goes, so long as some part of it lies near its surroundings.
    """
    voiced = np.flatnonzero(~np.isnan(pitch))
    mended = pitch.copy()
    start = 0
    for end in range(1, len(voiced) + 1):
        first, last = voiced[start], voiced[end - 1]
        step_out = pitch[last + 1] - pitch[last] if last + 1 < len(pitch) else np.nan
        if abs(step_out) <= _GLIDE_SEMITONES:
            continue
        if end - start <= min(_STRAY_FRAMES, _STRAY_SHARE * len(voiced)):
            before = voiced[max(start - _SURROUNDING_FRAMES, 0) : start]
            around = pitch[np.concatenate((before, voiced[end : end + _SURROUNDING_FRAMES]))]
            offsets = pitch[first : last + 1] - np.sort(around)[len(around) // 2]
            side = np.sign(offsets.mean())
            step_in = pitch[first] - mended[first - 1] if first else np.nan
            jumps = side * step_in > _OCTAVE_JUMP_SEMITONES or -side * step_out > _OCTAVE_JUMP_SEMITONES
            limit = min(_STRAY_SEMITONES + _STRAY_SEMITONES_PER_FRAME * (end - start), _MOST_STRAY_SEMITONES)
            if jumps and abs(offsets.mean()) > SEMITONES_PER_OCTAVE / 2:
                mended[first : last + 1] -= side * SEMITONES_PER_OCTAVE
            elif (side * offsets).min() > limit * (_SINKING_ALLOWANCE if side < 0 else 1):
                mended[first : last + 1] = np.nan
        start = end
    return pitch if np.isnan(mended).all() else mended
