"""Which of an attempt's sounds are no part of the sentence: those that it matches better without."""

import math
from itertools import pairwise

import numpy as np

from intona.alignment.features import PAUSE_FRAMES, Features, runs
from intona.arrays import Float32, Mask
from intona.jit import kernel
from intona.tracking.frames import quantile, running_max

# Costs are in the unit of one frame's 1 - cosine: about 0.35 for the same sound, and 0.85 for another.
_STRAY_FRAME = 0.62
_HELD_FRAME, _DROPPED_FRAME = 0.1, 0.3  # added where the attempt is slower than the model, or faster
_INNER_STRAY = 2.0  # for leaving out a sound between two silences inside the sentence
_CUT_IN_DIP, _CUT_IN_VOWEL = 1.5, 6.0  # for starting or ending the sentence where there is no silence
_DIP_DB, _VOWEL_DB = -30, -5  # against the loud vowels
_FAR_DB, _FAR_CREDIT = -12, 0.4  # the peak of a phrase, and the share of its similarity that then counts
_USUAL_DISTANCE, _ALLOWANCE = 0.65, 0.5  # a match gains this share of the distance beyond that
_SYLLABLE_FRAMES, _USUAL_PEAK_QUANTILE, _FAINT_DB = 15, 0.6, -9
_MOST_CELLS = 4_000_000  # beyond this, frames are taken several at a time
_UNREACHABLE = 1e30
_DIAGONAL, _HELD, _DROPPED, _LEAP = 0, 1, 2, 3

_LEAST_WORD_VOICE, _LEAST_WORD_DB = 3, -6  # summed salience, and the peak against the loud vowels
_OWN_PITCH_SEMITONES = 5  # from the mean of the rest
_REPEATED = 0.8  # the similarity of a false start's sounds to their closest in the rest
_LONGEST_WORDS, _NEARBY_FRAMES = 250, 250  # frames


def find_strays(model: Features, attempt: Features, foreign: Mask, *, distance: float) -> Mask:
    """For each spoken frame of the attempt, whether the best reading of the model's words leaves it out.

    The `foreign` frames are known to be no speech, and so match nothing. `distance` is that of the whole
    attempt: where it is high, the true words may be far from the model's too.
    """
    allowance = _allowance(attempt, foreign, distance)
    count, sounds = len(attempt.frames), attempt.sounds * (_credit(attempt) * ~foreign)[:, None]
    cuts = np.zeros(count + 1, np.float32)  # before each frame, and after the last
    level_db = np.minimum(attempt.level_db[1:], attempt.level_db[:-1])
    costs = np.interp(level_db, (_DIP_DB, _VOWEL_DB), (_CUT_IN_DIP, _CUT_IN_VOWEL))
    cuts[1:-1] = costs * (np.diff(attempt.frames) == 1)
    stride = math.ceil(math.sqrt(count * len(model.frames) / _MOST_CELLS))
    if stride == 1:
        return _leave_out(sounds @ model.sounds.T + allowance, cuts)
    # Each silence still starts a group, so that no group holds both a stray sound and a word.
    starts = np.union1d(np.arange(0, count, stride), np.flatnonzero(cuts[:-1] == 0))
    ours, theirs = (
        _pooled(sounds, starts),
        _pooled(model.sounds, np.arange(0, len(model.frames), stride)),
    )
    strays = _leave_out(ours @ theirs.T + allowance[starts], np.append(cuts[starts], cuts[-1]))
    return np.repeat(strays, np.diff(starts, append=count))


def like_own_words(attempt: Features, strays: Mask, foreign: Mask) -> Mask:
    """The runs of `strays` that have the learner's own pitch and loudness, and are not repeated nearby."""
    words, rest = np.zeros_like(strays), attempt.salience * ~strays
    for first, after in runs(strays).tolist() if rest.any() else ():
        voice = attempt.salience[first:after]
        is_faint = voice.sum() < _LEAST_WORD_VOICE or attempt.level_db[first:after].max() < _LEAST_WORD_DB
        if is_faint or after - first > _LONGEST_WORDS or foreign[first:after].any():
            continue
        height = voice @ attempt.semitones[first:after] / voice.sum() - rest @ attempt.semitones / rest.sum()
        nearby = slice(max(first - _NEARBY_FRAMES, 0), after + _NEARBY_FRAMES)
        closest = (attempt.sounds[first:after] @ attempt.sounds[nearby][~strays[nearby]].T).max(axis=1)
        words[first:after] = abs(height) < _OWN_PITCH_SEMITONES and voice @ closest / voice.sum() < _REPEATED
    return words


def _allowance(attempt: Features, foreign: Mask, distance: float) -> Float32:
    """Added to the similarities of each frame. A faint syllable may be another voice, and gets none."""
    allowance = np.zeros((len(foreign), 1), np.float32)
    if distance > _USUAL_DISTANCE and not foreign.all():
        peaks = running_max(attempt.level_db.astype(np.float64), _SYLLABLE_FRAMES)
        usual = quantile(peaks[~foreign], _USUAL_PEAK_QUANTILE)
        allowance[peaks > usual + _FAINT_DB] = _ALLOWANCE * (distance - _USUAL_DISTANCE)
    return allowance


def _credit(attempt: Features) -> Float32:
    """A far voice beyond a pause matches some sound of the model's by luck, so its matches count less."""
    frames, credits = attempt.frames, np.ones(len(attempt.frames), np.float32)
    cuts = np.flatnonzero(frames[1:] - frames[:-1] > PAUSE_FRAMES) + 1
    for start, end in pairwise((0, *cuts.tolist(), len(frames))):
        if attempt.level_db[start:end].max() < _FAR_DB:
            credits[start:end] = _FAR_CREDIT
    return credits


def _pooled(sounds: Float32, starts: np.ndarray) -> Float32:
    sums = np.add.reduceat(sounds, starts)
    pooled: Float32 = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1)
    return pooled


@kernel(fastmath=True)
def _leave_out(similarity: Float32, cuts: Float32) -> Mask:
    """DTW through all of the model's frames, which may start late, end early and leap between silences."""
    count, length = similarity.shape
    moves = np.empty((count, length), np.uint8)
    before, here = np.full(length + 1, _UNREACHABLE), np.full(length + 1, _UNREACHABLE)
    at_silence, silence = before.copy(), 0  # the totals as they stood at the last silence
    best = float(_UNREACHABLE)
    end = count
    for j in range(count):
        before[0], here[0] = j * _STRAY_FRAME + cuts[j], _UNREACHABLE
        row, row_moves, total = similarity[j], moves[j], here[0]
        for i in range(length):
            cost = 1 - row[i]
            diagonal, held = before[i] + 2 * cost, before[i + 1] + cost + _HELD_FRAME
            entering = held if held < diagonal else diagonal
            dropped = total + (cost + _DROPPED_FRAME)
            row_moves[i] = _DROPPED if dropped < entering else _HELD * (held < diagonal)
            total = dropped if dropped < entering else entering
            here[i + 1] = total
        ending = here[length] + cuts[j + 1] + (count - j - 1) * _STRAY_FRAME
        if ending < best:
            best, end = ending, j + 1
        if cuts[j + 1] == 0:
            for i in range(length - 1):
                leap = at_silence[i + 1] + (j + 1 - silence) * _STRAY_FRAME + _INNER_STRAY
                if leap < here[i + 1]:
                    here[i + 1], row_moves[i] = leap, _LEAP
            at_silence[:], silence = here, j + 1
        before, here = here, before

    strays = np.ones(count, np.bool_)
    j, i = end - 1, length - 1
    while i >= 0 and j >= 0:
        move = moves[j, i]
        if move == _LEAP:
            while cuts[j] != 0:
                j -= 1
        else:
            strays[j] = False
        j -= move != _DROPPED
        i -= move in (_DIAGONAL, _DROPPED)
    return strays
