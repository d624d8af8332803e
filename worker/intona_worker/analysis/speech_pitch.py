"""Pitch of a speaking voice: correlation peaks of the low band, joined by the cheapest path."""

import numpy as np
from scipy import signal

from intona_worker.analysis.jit import kernel
from intona_worker.analysis.records import SPEECH_RATE, Contour, Float32, Float64

HOP_SECONDS = 0.01
RATE = 8000
HOP = 80
SHORTEST, LONGEST = 9, 160
WINDOW = 128
MARGIN = 256
CANDIDATES = 6
_BAND = np.vstack(
    [
        signal.butter(2, 60, "highpass", fs=SPEECH_RATE, output="sos"),
        signal.butter(2, 900, fs=SPEECH_RATE, output="sos"),
    ]
)


def track_speech(samples: Float32) -> Contour:
    """Track `samples` (mono, 16 kHz) every 10 ms. Unvoiced frames are NaN."""
    frames = len(samples) // 160 + 1
    band = signal.sosfiltfilt(_BAND, np.pad(samples, 2 * MARGIN), padlen=0)[::2].astype(np.float32)
    octaves, strength, power = _candidates(band, frames)
    level = 10 * np.log10(power + 1e-12)
    level -= max(np.quantile(level, 0.95), -60)
    cost = 1 - strength + 0.03 * (10 - octaves)
    unvoiced = 0.5 + 0.03 * np.minimum(level + 15, 0)
    path = _cheapest_path(octaves, cost, unvoiced)
    if np.isfinite(path).any():
        cost += 0.5 * np.maximum(np.abs(octaves - np.nanmedian(path)) - 0.7, 0)
        path = _cheapest_path(octaves, cost, unvoiced)
    return Contour(f0_hz=np.exp2(path), hop=HOP_SECONDS, duration=len(samples) / SPEECH_RATE)


@kernel(fastmath=True)
def _candidates(band: Float32, frames: int) -> tuple[Float64, Float64, Float64]:
    octaves = np.zeros((frames, CANDIDATES))
    strength = np.full((frames, CANDIDATES), -9.0)
    power = np.zeros(frames)
    total = np.zeros(len(band) + 1)
    for n in range(len(band)):
        total[n + 1] = total[n] + band[n] * band[n]
    match = np.zeros(LONGEST + 2)
    for frame in range(frames):
        centre = MARGIN + frame * HOP
        power[frame] = (total[centre + HOP] - total[centre - HOP]) / (2 * HOP)
        for lag in range(SHORTEST - 1, LONGEST + 2):
            width = max(WINDOW, lag)
            start = centre - (width + lag) // 2
            early, late = band[start : start + width], band[start + lag : start + lag + width]
            product = np.float32(0)
            for n in range(width):
                product += early[n] * late[n]
            energy = (total[start + width] - total[start]) * (total[start + lag + width] - total[start + lag])
            match[lag] = product / np.sqrt(energy + 1e-14)
        for lag in range(SHORTEST, LONGEST + 1):
            before, peak, after = match[lag - 1], match[lag], match[lag + 1]
            if peak > 0.2 and peak > before and peak >= after:
                shift = 0.5 * (before - after) / (before - 2 * peak + after)
                height = peak - 0.25 * (before - after) * shift
                octave = np.log2(RATE / (lag + shift))
                worst = 0
                for k in range(CANDIDATES):
                    if strength[frame, k] + 0.03 * octaves[frame, k] < (
                        strength[frame, worst] + 0.03 * octaves[frame, worst]
                    ):
                        worst = k
                if height + 0.03 * octave > strength[frame, worst] + 0.03 * octaves[frame, worst]:
                    strength[frame, worst], octaves[frame, worst] = height, octave
    return octaves, strength, power


@kernel()
def _cheapest_path(octaves: Float64, cost: Float64, unvoiced: Float64) -> Float64:
    frames, silent = cost.shape
    total = np.zeros((frames + 1, silent + 1))
    back = np.zeros((frames + 1, silent + 1), np.int8)
    for frame in range(frames + 1):
        for state in range(silent + 1):
            if frame == frames and state != silent:
                continue
            best = 0.0 if frame == 0 else np.inf
            for last in range(silent + 1 if frame else 0):
                if frame == frames or (state == silent and last == silent):
                    step = 0.0
                elif state == silent or last == silent:
                    step = 0.4
                else:
                    step = 1.5 * abs(octaves[frame, state] - octaves[frame - 1, last])
                if total[frame - 1, last] + step < best:
                    best, back[frame, state] = total[frame - 1, last] + step, last
            if frame < frames:
                total[frame, state] = best + (unvoiced[frame] if state == silent else cost[frame, state])
    path = np.full(frames, np.nan)
    state = silent
    for frame in range(frames - 1, -1, -1):
        state = back[frame + 1, state]
        if state != silent:
            path[frame] = octaves[frame, state]
    return path
