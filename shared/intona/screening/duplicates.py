"""The same recording under two students: a compact fingerprint of each attempt, and a search among them.

Fingerprints may be stored. One of another layout is ignored, so change `_VERSION` with the layout.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from intona.analysis import Analysis
from intona.audio.spectra import power_of, spectra_of
from intona.audio.trace import DIGEST_BYTES, SILENT_DB, WAVE_RATE
from intona.flags import Flag, FlagCode
from intona.jit import kernel
from intona.results import Row
from intona.tracking.contour import SEMITONES_PER_OCTAVE
from intona.wording.translation import translatable, translate

Bytes = NDArray[np.uint8]

DUPLICATE = Flag(
    FlagCode.DUPLICATE, translatable("The same recording was also handed in under another student's name.")
)

_VERSION = 1
_BANDS, _STEPS = 16, 192  # of the spectrum, and of 10 ms around the middle of the speech
_LAYOUT = np.dtype(
    [
        ("version", "u1"),
        ("digest", "u1", DIGEST_BYTES),
        ("height", "<i2"),  # the voice's median pitch above 1 Hz; 0 if there is only a digest
        ("spectrum", "u1", _BANDS),  # about `_MIDDLE`
        ("level", "u1", _STEPS),  # from 1, which is `_RANGE_DB` under the loudest; 0 outside the recording
        ("pitch", "u1", _STEPS),  # `_MIDDLE` is the height; 0 where unvoiced
    ]
)
FINGERPRINT_BYTES = _LAYOUT.itemsize
_MIDDLE, _HIGHEST = 128, 255
_PER_DB, _PER_SEMITONE = 6, 10  # units
_RANGE_DB = 30
_WINDOW_SIZE = 320  # 80 ms. Half-overlapping sine windows give every moment the same weight.
_WINDOW = np.sin(np.pi * (np.arange(_WINDOW_SIZE) + 0.5) / _WINDOW_SIZE).astype(np.float32)
_EDGE_BINS = np.rint(np.linspace(300, 1900, _BANDS + 1) * _WINDOW_SIZE / WAVE_RATE).astype(int)  # from Hz

# Only pairs that are this near in height and spectrum are laid on each other.
_NEAR_HEIGHT = 1.0 * _PER_SEMITONE
_NEAR_SPECTRUM = _BANDS * (1.0 * _PER_DB) ** 2
_MOST_LAG = 40  # steps by which trimming may move the middle
_LEAST_OVERLAP = 0.6  # of the sounding steps
_PHASES = (-0.5, -0.25, 0.0, 0.25, 0.5)  # of a step
# The limits of a copy's errors. Two takes of one word come nearer each other than two of a sentence.
_WORD_STEPS, _SENTENCE_STEPS = 30, 100
_WORD_LEVEL_DB, _SENTENCE_LEVEL_DB = 0.7, 1.5
_SAME_PITCH, _SAME_PITCH_SHARE = 0.25 * _PER_SEMITONE, 0.8


def fingerprint(analysis: Analysis) -> bytes | None:
    """`FINGERPRINT_BYTES` that stand for the scored speech. No words can be heard in them."""
    if analysis.digest is None:  # a stored analysis from before there were digests
        return None
    record: Any = np.zeros((), _LAYOUT)
    record["version"], record["digest"] = _VERSION, analysis.digest
    if analysis.trace is not None:
        level_db, wave = analysis.trace.level_db, analysis.trace.wave
        height, record["level"], record["pitch"] = _outline(level_db, analysis.contour.f0_hz)
        hop = _WINDOW_SIZE // 2
        spectra = spectra_of(
            wave.astype(np.float32), _WINDOW, start=-hop, hop=hop, count=len(wave) // hop + 2
        )
        bands_db = 10 * np.log10(np.add.reduceat(power_of(spectra).sum(axis=0), _EDGE_BINS)[:-1] + 1)
        record["spectrum"] = np.clip(np.rint(_MIDDLE + _PER_DB * (bands_db - bands_db.mean())), 0, _HIGHEST)
        record["height"] = height
    return bytes(record.tobytes())


def find_duplicates(fingerprints: Sequence[bytes | None], students: Sequence[Hashable]) -> list[int]:
    """The positions of the attempts whose recording is also that of another student's attempt.

    `students` says who handed each in. An attempt without a fingerprint, or by None, takes no part.
    """
    positions, table = _table(
        [None if who is None else each for each, who in zip(fingerprints, students, strict=True)]
    )
    numbers: dict[Hashable, int] = {}
    owners = np.array([numbers.setdefault(students[at], len(numbers)) for at in positions], np.intp)
    _, first, group = np.unique(table["digest"], axis=0, return_index=True, return_inverse=True)
    group = group.ravel()
    is_shared = np.bincount(group, owners != owners[first][group]) > 0
    # One of each group of identical recordings stands for it, in the order of their heights.
    order = np.argsort(table["height"][first], kind="stable")
    chosen = first[order]
    is_shared[order] = _copied(*_columns(table[chosen]), owners[chosen], is_shared[order])
    return [positions[at] for at in np.flatnonzero(is_shared[group])]


def find_copies_of(new: bytes, others: Sequence[bytes | None]) -> list[int]:
    """The positions in `others`, the attempts of other students, that are the recording of `new`."""
    positions, table = _table([new, *others])
    if positions[:1] != [0]:
        return []
    same = (table["digest"] == table["digest"][0]).all(axis=1) | _like_the_first(*_columns(table))
    return [positions[at] - 1 for at in np.flatnonzero(same)[1:]]


def flag_duplicate(row: Row) -> Row:
    """The row with the flag, once. It names nobody, since a learner may read it."""
    if any(flag.code == FlagCode.DUPLICATE for flag in row.flags):
        return row
    flag = replace(DUPLICATE, message=translate(DUPLICATE.message, row.feedback_language))
    return replace(row, flags=(*row.flags, flag))


def _table(fingerprints: Sequence[bytes | None]) -> tuple[list[int], NDArray[Any]]:
    usable = {
        at: each
        for at, each in enumerate(fingerprints)
        if each and len(each) == FINGERPRINT_BYTES and each[0] == _VERSION
    }
    return list(usable), np.frombuffer(b"".join(usable.values()), _LAYOUT)


def _columns(table: NDArray[Any]) -> tuple[NDArray[np.int16], Bytes, Bytes, Bytes]:
    return table["height"].copy(), table["spectrum"].copy(), table["level"].copy(), table["pitch"].copy()


@kernel()
def _outline(level_db: NDArray[np.float32], f0_hz: NDArray[np.float64]) -> tuple[int, Bytes, Bytes]:
    level, pitch = np.zeros(_STEPS, np.uint8), np.zeros(_STEPS, np.uint8)
    voiced = f0_hz[~np.isnan(f0_hz)]
    if len(voiced) == 0:
        return 0, level, pitch
    height = round(_PER_SEMITONE * SEMITONES_PER_OCTAVE * np.log2(np.median(voiced)))
    above = np.maximum(level_db - level_db.max() + _RANGE_DB, 0)
    start = round((above**2 * np.arange(len(above))).sum() / (above**2).sum()) - _STEPS // 2
    # The last step and the first are only partly filled.
    for step in range(max(start, 1), min(start + _STEPS, len(above) - 2, len(f0_hz))):
        if min(level_db[step - 1], level_db[step + 1]) > SILENT_DB or above[step] == 0:
            level[step - start] = 1 + round(_PER_DB * above[step])
        if not np.isnan(f0_hz[step]):
            units = round(_PER_SEMITONE * SEMITONES_PER_OCTAVE * np.log2(f0_hz[step])) - height
            pitch[step - start] = min(max(_MIDDLE + units, 1), _HIGHEST)
    return height, level, pitch


@kernel()
def _copied(
    height: NDArray[np.int16],
    spectrum: Bytes,
    level: Bytes,
    pitch: Bytes,
    owner: NDArray[np.intp],
    known: NDArray[np.bool_],
) -> NDArray[np.bool_]:
    """`height` must be sorted. Those `known` to be shared belong to more students than their `owner`."""
    found = known.copy()
    for a in range(len(height)):
        for b in range(a + 1, len(height)):
            if height[b] - height[a] > _NEAR_HEIGHT:
                break
            if (found[a] and found[b]) or (owner[a] == owner[b] and not (known[a] or known[b])):
                continue
            if _spectral_gap(spectrum, a, b) <= _NEAR_SPECTRUM and _is_copy(height, level, pitch, a, b):
                found[a] = found[b] = True
    return found


@kernel()
def _like_the_first(
    height: NDArray[np.int16], spectrum: Bytes, level: Bytes, pitch: Bytes
) -> NDArray[np.bool_]:
    found = np.zeros(len(height), np.bool_)
    for b in range(1, len(height)):
        if abs(height[b] - height[0]) <= _NEAR_HEIGHT and _spectral_gap(spectrum, 0, b) <= _NEAR_SPECTRUM:
            found[b] = _is_copy(height, level, pitch, 0, b)
    return found


@kernel(inline="always")
def _spectral_gap(spectrum: Bytes, a: int, b: int) -> int:
    total = 0
    for band in range(_BANDS):
        total += int(np.int32(spectrum[a, band]) - np.int32(spectrum[b, band])) ** 2
    return total


@kernel()
def _is_copy(height: NDArray[np.int16], level: Bytes, pitch: Bytes, a: int, b: int) -> bool:
    """Whether, at some lag, the loudness and the pitch of the two agree from moment to moment."""
    if height[a] == 0:
        return False
    ours, theirs = level[a].astype(np.float32), level[b].astype(np.float32)
    fewest = _LEAST_OVERLAP * max(np.count_nonzero(ours > 1), np.count_nonzero(theirs > 1))
    best, lag = np.inf, 0
    for trial in range(-_MOST_LAG, _MOST_LAG + 1):
        error, steps = _level_error(ours, theirs, trial, 0.0)
        if steps >= fewest and error < best:
            best, lag = error, trial
    if best == np.inf:
        return False
    best, phase, steps = np.inf, 0.0, 0.0
    for share in _PHASES:
        error, count = _level_error(ours, theirs, lag, share)
        if error < best:
            best, phase, steps = error, share, count
    length = min(max((steps - _WORD_STEPS) / (_SENTENCE_STEPS - _WORD_STEPS), 0.0), 1.0)
    if best > _PER_DB * (_WORD_LEVEL_DB + length * (_SENTENCE_LEVEL_DB - _WORD_LEVEL_DB)):
        return False
    same = voiced = 0
    for step in range(max(-lag, 0) + 1, _STEPS - max(lag, 0) - 1):
        near, far = float(pitch[b, step + lag]), float(pitch[b, step + lag + (1 if phase > 0 else -1)])
        if pitch[a, step] and near and far:
            gap = near + abs(phase) * (far - near) + height[b] - pitch[a, step] - height[a]
            voiced, same = voiced + 1, same + int(abs(gap) <= _SAME_PITCH)
    return same > _SAME_PITCH_SHARE * voiced


@kernel(fastmath=True)
def _level_error(
    ours: NDArray[np.float32], theirs: NDArray[np.float32], lag: int, phase: float
) -> tuple[float, float]:
    """The difference's deviation over the steps that both hold and either sounds in, and how many."""
    start, end = max(-lag, 0) + 1, _STEPS - max(lag, 0) - 1
    mine, near, far = ours[start:end], theirs[start + lag :], theirs[start + lag + (1 if phase > 0 else -1) :]
    share, steps, total, squares = np.float32(abs(phase)), np.float32(0), np.float32(0), np.float32(0)
    for i in range(len(mine)):
        counts = np.float32((min(mine[i], near[i], far[i]) > 0) & (max(mine[i], near[i]) > 1))
        gap = counts * (near[i] + share * (far[i] - near[i]) - mine[i])
        steps, total, squares = steps + counts, total + gap, squares + gap * gap
    count = max(float(steps), 1.0)
    variance = float(squares) / count - (float(total) / count) ** 2
    return float(np.sqrt(max(variance, 0.0))), float(steps)
