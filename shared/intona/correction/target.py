"""The pitch that each frame of an attempt should have."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from intona.alignment.features import PAUSE_SECONDS
from intona.arrays import Float64, Mask
from intona.detail import Overlay
from intona.pitch_range import HIGHEST_HZ, LOWEST_HZ
from intona.tracking.contour import SEMITONES_PER_OCTAVE, Contour

_GLIDE_SEMITONES = 1.5  # the most that a voice moves in one frame
_SHORTEST_GLIDE = 3  # frames
_SURROUNDING_FRAMES = 41
_STRAY_SEMITONES = 6  # a glide that never comes so near its surroundings is creak, or wrongly tracked
_SMOOTHING_SECONDS = 0.015  # takes out jitter, and the step where words were left out
# About the speaker's level. Beyond these a voice is no longer its owner's.
_LOWEST_SEMITONES, _HIGHEST_SEMITONES = -10, 15


def target_pitch(reference: Contour, student: Contour, overlay: Overlay) -> Float64:
    """Hz for each of the student's frames. NaN where the recording should stay as it is."""
    target_hz = np.full(len(student.f0_hz), np.nan)
    tune = reference.semitones
    steady = _in_melody(tune)
    heard = steady.take(np.rint(overlay.reference_time / reference.hop).astype(int), mode="clip")
    heard &= ~np.isnan(overlay.reference_semitones)
    corrected = _compared_phrases(student, heard)
    if not corrected.any():
        return target_hz
    known = np.interp(overlay.reference_time[heard], reference.times[steady], tune[steady])
    melody = np.interp(overlay.time, overlay.time[heard], known)
    melody = gaussian_filter1d(melody, _SMOOTHING_SECONDS / student.hop, mode="nearest")[corrected]
    melody = np.clip(melody - np.median(melody), _LOWEST_SEMITONES, _HIGHEST_SEMITONES)
    level_hz = np.median(student.f0_hz[corrected])
    target_hz[corrected] = np.clip(level_hz * np.exp2(melody / SEMITONES_PER_OCTAVE), LOWEST_HZ, HIGHEST_HZ)
    return target_hz


def _in_melody(semitones: Float64) -> Mask:
    """The voiced frames, less the blips and the creak that nobody should imitate."""
    voiced = np.flatnonzero(~np.isnan(semitones))
    pitch = semitones[voiced]
    breaks = np.concatenate(([True], (np.diff(voiced) > 1) | (np.abs(np.diff(pitch)) > _GLIDE_SEMITONES)))
    glide = np.cumsum(breaks) - 1
    distance = np.abs(pitch - median_filter(pitch, _SURROUNDING_FRAMES, mode="mirror"))
    is_near = np.minimum.reduceat(distance, np.flatnonzero(breaks)) < _STRAY_SEMITONES
    kept = np.zeros(len(semitones), bool)
    kept[voiced] = (is_near & (np.bincount(glide) >= _SHORTEST_GLIDE))[glide]
    return kept


def _compared_phrases(student: Contour, heard: Mask) -> Mask:
    """The voiced frames from the first phrase that the model has a melody for to the last.

    What is said before and after them, such as a false start, is no part of the sentence.
    """
    voiced = np.flatnonzero(~np.isnan(student.f0_hz))
    phrase = np.cumsum(np.diff(voiced, prepend=0) * student.hop > PAUSE_SECONDS)
    compared = phrase[heard[voiced]]
    kept = np.zeros(len(heard), bool)
    if len(compared):
        kept[voiced] = (phrase >= compared[0]) & (phrase <= compared[-1])
    return kept
