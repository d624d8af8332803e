"""A voice at another pitch, by pitch-synchronous overlap-add in the time domain (TD-PSOLA).

Each pulse of the voice is cut out with its ringing, and the pulses are laid down again at the new spacing.
The formants and the timing stay. Positions and periods are in samples, and need not be whole.
"""

import math

import numpy as np

from intona.alignment.features import runs
from intona.arrays import Float32, Float64
from intona.jit import kernel
from intona.tracking.contour import Contour

_EDGE_FRAMES = 2  # a voice starts before its pitch can be tracked, and would keep its old pitch there
_SEARCH_SHARE = 0.15  # of a period, by which the next pulse may come early or late
_CLEAR_LIKENESS = 0.8  # a pulse that repeats this well is not creak
_CREAK_MARGIN = 0.25  # by which the pulse after next must be more alike, for the next to be passed over
_LEAST_LIKENESS = 0.3  # under this there is no pulse to find
_PULL, _MOST_PULL = 0.15, 0.02  # of the way to the loudest moment, and of a period: for each pulse
_LEVEL_SECONDS = 0.01  # between the moments at which the loudness is restored
_LEVEL_REACH = 3  # such moments on each side, over which it is measured
_MOST_GAIN = 2.0
_TINY = 1e-9


def with_pitch(samples: Float32, rate: int, contour: Contour, target_hz: Float64) -> Float32:
    """`samples`, whose pitch is `contour`, at `target_hz`. Frames whose target is NaN stay as they are."""
    changed = ~np.isnan(target_hz)
    if not changed.any():
        return samples.copy()
    frames = np.arange(len(changed))
    old, new = (np.interp(frames, frames[changed], rate / hz[changed]) for hz in (contour.f0_hz, target_hz))
    widened = np.convolve(changed, np.ones(2 * _EDGE_FRAMES + 1))[_EDGE_FRAMES:-_EDGE_FRAMES] > 0
    hop = contour.hop * rate
    # The kernels read up to three periods from a pulse, and check no bounds.
    margin = math.ceil(4 * max(old.max(), new.max()))
    source = np.pad(samples, margin)
    result = source.copy()
    for first, end in runs(widened).tolist():
        start, stop = round(first * hop), min(round((end - 1) * hop), len(samples))
        if stop > start:
            part = slice(start, stop + 2 * margin)
            pulses = _find_pulses(source[part], margin, old[first:end], hop)
            voice = _lay_pulses(source[part], pulses, margin, new[first:end], hop)
            _blend(result[part], voice, pulses, round(_LEVEL_SECONDS * rate))
    return result[margin:-margin]


@kernel()
def _between(values: Float64, frame: float) -> float:
    """The value at a frame that need not be whole."""
    frame = min(max(frame, 0.0), len(values) - 1.0)
    before = int(frame)
    after = min(before + 1, len(values) - 1)
    return float(values[before] + (frame - before) * (values[after] - values[before]))


@kernel()
def _fade(share: float) -> float:
    """From 0 to 1 with no corner. A fade and its mirror image add up to 1."""
    share = min(max(share, 0.0), 1.0)
    return share * share * (3 - 2 * share)


@kernel(fastmath=True)
def _likeness(source: Float32, ours: int, theirs: int, reach: int) -> float:
    """The correlation of the samples around two places."""
    one, other = source[ours - reach : ours + reach], source[theirs - reach : theirs + reach]
    shared = one_power = other_power = np.float32(0)
    for k in range(len(one)):
        shared += one[k] * other[k]
        one_power += one[k] * one[k]
        other_power += other[k] * other[k]
    return float(shared) / math.sqrt(float(one_power) * float(other_power) + _TINY)


@kernel()
def _repeat(source: Float32, place: int, expected: float, period: float) -> tuple[float, float]:
    """The distance near `expected` at which the wave around `place` comes again, and how alike it is."""
    slack, reach = math.ceil(_SEARCH_SHARE * period), math.ceil(period / 2)
    lowest = round(expected) - slack
    alike = np.empty(2 * slack + 1)
    for k in range(len(alike)):
        alike[k] = _likeness(source, place, place + lowest + k, reach)
    best = int(np.argmax(alike))
    if alike[best] < _LEAST_LIKENESS or best == 0 or best == len(alike) - 1:
        return expected, float(alike[slack])
    before, peak, after = alike[best - 1], alike[best], alike[best + 1]
    return lowest + best + (after - before) / (2 * (2 * peak - before - after) + _TINY), float(peak)


@kernel(fastmath=True)
def _to_loudest(source: Float32, place: float, period: float) -> float:
    """The distance from `place` to the middle of the nearest burst of power, as the phase of the power."""
    turn = complex(math.cos(2 * math.pi / period), math.sin(2 * math.pi / period))
    first = math.ceil(place - period)
    phase, total = complex(1), complex(0)
    for k in range(first, math.ceil(place + period)):
        total += phase * (source[k] ** 2 * (1 - abs(k - place) / period))
        phase *= turn
    offset = first - place + period * math.atan2(total.imag, total.real) / (2 * math.pi)
    return (offset + period / 2) % period - period / 2


@kernel()
def _find_pulses(source: Float32, margin: int, periods: Float64, hop: float) -> Float64:
    """One place in each cycle of the voice between the margins, followed outwards from the loudest."""
    anchor = float(margin + np.argmax(np.abs(source[margin:-margin])))
    anchor += _to_loudest(source, anchor, _between(periods, (anchor - margin) / hop))
    pulses = [anchor]
    for direction in -1, 1:
        place = anchor
        while True:
            period = _between(periods, (place - margin) / hop)
            period = _between(periods, (place + direction * period / 2 - margin) / hop)
            step, likeness = _repeat(source, round(place), direction * period, period)
            if likeness < _CLEAR_LIKENESS:
                # In creak every second pulse is weak or missing, and copies of it would creak too.
                double, double_likeness = _repeat(source, round(place), 2 * direction * period, period)
                if double_likeness > max(likeness + _CREAK_MARGIN, _CLEAR_LIKENESS):
                    step = double
            place += step
            if not margin <= place < len(source) - margin:
                break
            # Likeness alone drifts off the pulse as the vowel changes.
            pull = _PULL * _to_loudest(source, place, abs(step))
            place += min(max(pull, -_MOST_PULL * period), _MOST_PULL * period)
            pulses.append(place)
        if direction < 0:
            pulses.reverse()
    return np.array(pulses)


@kernel()
def _lay_pulses(source: Float32, pulses: Float64, margin: int, periods: Float64, hop: float) -> Float32:
    """Pulses at the new periods, each a copy of the nearest old one. A mix of two would blur consonants."""
    voice = np.zeros(len(source), np.float32)
    last = len(pulses) - 1
    place, before, behind = pulses[0], 0, np.inf
    while last > 0:
        period = _between(periods, (place - margin) / hop)
        period = _between(periods, (place + period / 2 - margin) / hop)
        while before < last - 1 and pulses[before + 1] <= place:
            before += 1
        spacing = pulses[before + 1] - pulses[before]
        nearest = pulses[before + (place - pulses[before] > spacing / 2)]
        # A window that reached the next old pulse would bring the old pitch with it.
        _add_pulse(voice, place, source, nearest, min(spacing, behind), min(spacing, period))
        if place >= pulses[last]:
            break
        place, behind = place + period, period
    return voice


@kernel(fastmath=True)
def _add_pulse(
    voice: Float32, place: float, source: Float32, pulse: float, left: float, right: float
) -> None:
    """Copy the wave around `pulse` to `place`. A move by whole samples would make a voice hoarse."""
    whole = math.floor(pulse - place)
    part = pulse - place - whole
    # Lagrange's cubic through the four nearest samples.
    a, b = -part * (part - 1) * (part - 2) / 6, (part + 1) * (part - 1) * (part - 2) / 2
    c, d = -(part + 1) * part * (part - 2) / 2, (part + 1) * part * (part - 1) / 6
    first, end = math.ceil(place - left), math.ceil(place + right)
    into, wave = voice[first:end], source[first + whole - 1 :]
    for k in range(len(into)):
        offset = first + k - place
        window = _fade(1 - max(-offset / left, offset / right))
        into[k] += window * (a * wave[k] + b * wave[k + 1] + c * wave[k + 2] + d * wave[k + 3])


@kernel(fastmath=True)
def _blend(result: Float32, voice: Float32, pulses: Float64, block: int) -> None:
    """Put `voice` into `result` at the loudness that was there, fading over the first and last cycles."""
    if len(pulses) < 2:
        return
    first, end = math.ceil(pulses[0]), math.ceil(pulses[-1])
    old, new = result[first:end], voice[first:end]
    blocks = len(old) // block + 2
    old_power, new_power = np.zeros(blocks), np.zeros(blocks)
    for index in range(blocks):
        part = slice(max(index * block - block // 2, 0), (index + 1) * block - block // 2)
        old_power[index], new_power[index] = np.sum(old[part] ** 2), np.sum(new[part] ** 2)
    gains = np.empty(blocks)
    for index in range(blocks):
        wanted = found = _TINY
        for near in range(max(index - _LEVEL_REACH, 0), min(index + _LEVEL_REACH + 1, blocks)):
            weight = _LEVEL_REACH + 1 - abs(near - index)
            wanted, found = wanted + weight * old_power[near], found + weight * new_power[near]
        gains[index] = min(math.sqrt(wanted / found), _MOST_GAIN)
    rise, fall = pulses[1] - pulses[0], pulses[-1] - pulses[-2]
    for k in range(len(old)):
        gain = _between(gains, k / block)
        old[k] += _fade(min(k / rise, (len(old) - k) / fall)) * (gain * new[k] - old[k])
