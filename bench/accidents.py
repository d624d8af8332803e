"""What else gets into a learner's recording, and the disguises of a copy. All are at `SPEECH_RATE`."""

import io
from pathlib import Path

import av
import librosa
import numpy as np
import parselmouth
import scipy.signal
import soxr

from bench.corpus import audio
from intona.audio.decoding import decode
from intona.audio.signals import SPEECH_RATE as RATE
from intona.audio.signals import speech_signal


def samples(path: Path) -> np.ndarray:
    return speech_signal(audio(path)).samples


def clock(seconds: float) -> np.ndarray:
    return np.arange(round(seconds * RATE)) / RATE


def at_level(sound, speech, db: float) -> np.ndarray:
    """`sound`, `db` above the speech in mean power."""
    return sound * (np.std(speech) / np.std(sound) * 10 ** (db / 20))


def joined(*parts) -> np.ndarray:
    """End to end. A number is that many seconds of a quiet room."""
    rng = np.random.default_rng(0)
    return np.concatenate([3e-4 * rng.normal(size=len(clock(p))) if np.isscalar(p) else p for p in parts])


def mixed(speech, sound, db: float) -> np.ndarray:
    """`sound` goes on under the speech, and for a second on each side."""
    padded = np.pad(speech, RATE)
    return padded + at_level(np.resize(sound, len(padded)), speech, db)


def trimmed(speech) -> np.ndarray:
    return librosa.effects.trim(speech, top_db=35, frame_length=512, hop_length=128)[0]


def harmonics(hz, count: int) -> np.ndarray:
    phase = 2 * np.pi * np.cumsum(hz) / RATE
    return sum(np.sin(k * phase) / k for k in range(1, count + 1))


def beeps(rng) -> np.ndarray:
    time = clock(0.9)
    return np.sin(2 * np.pi * rng.uniform(200, 600) * time) * (time % 0.3 < 0.18)


def notes(rng, seconds: float, *, each: float = 0.25) -> np.ndarray:
    """Struck notes that die away, as from a ringtone or a piano."""
    time = clock(each)
    pitches = 196 * 2 ** (rng.integers(0, 13, round(seconds / each)) / 12)
    return np.concatenate(
        [harmonics(np.full(len(time), hz), 5) * np.exp(-1.5 * time / each) for hz in pitches]
    )


def bark(rng) -> np.ndarray:
    """A rough, falling voice, like a cough or a dog."""
    time = clock(rng.uniform(0.25, 0.5))
    voice = harmonics(rng.uniform(200, 420) * (1 - 0.6 * time), 12)
    return (voice + 0.5 * rng.normal(size=len(time))) * np.exp(-6 * time) * np.minimum(time / 0.02, 1)


def door(rng) -> np.ndarray:
    time = clock(0.5)
    ring = np.sin(2 * np.pi * rng.uniform(80, 160) * time)
    return ring * np.exp(-9 * time) + rng.normal(size=len(time)) * np.exp(-40 * time)


def in_room(sound, response) -> np.ndarray:
    wet = scipy.signal.fftconvolve(sound, response[:RATE])[: len(sound) + RATE // 2]
    return at_level(wet + at_level(np.random.default_rng(0).normal(size=len(wet)), wet, -35), sound, 0)


def through_room(sound, response) -> np.ndarray:
    """From a small loudspeaker."""
    thin = scipy.signal.sosfilt(scipy.signal.butter(2, 250, "high", fs=RATE, output="sos"), sound)
    return at_level(in_room(thin, response), sound, 0)


def band_limited(sound) -> np.ndarray:
    """To a telephone's band, with 24 dB an octave beyond it."""
    return scipy.signal.sosfilt(scipy.signal.butter(4, (300, 3400), "bandpass", fs=RATE, output="sos"), sound)


def by_telephone(sound) -> np.ndarray:
    """Twice as steeply, and through G.711."""
    return encoded(band_limited(band_limited(sound)), "pcm_mulaw", 64_000, rate=8000)


def encoded(sound, codec: str, bit_rate: int, *, rate: int = RATE) -> np.ndarray:
    file = io.BytesIO()
    with av.open(file, "w", format="wav" if codec.startswith("pcm") else "matroska") as container:
        stream = container.add_stream(codec, rate=rate, layout="mono", bit_rate=bit_rate)
        frame = av.AudioFrame.from_ndarray(0.7 * np.float32(sound)[None], format="flt", layout="mono")
        frame.rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return speech_signal(decode(file, max_seconds=60)).samples


def sped_up(sound, factor: float) -> np.ndarray:
    """Pitch and tempo together, as on a tape."""
    return soxr.resample(sound, RATE * factor, RATE)


def vocoder_stretched(sound, factor: float) -> np.ndarray:
    return librosa.effects.time_stretch(np.float32(sound), rate=1 / factor, n_fft=1024)


def psola_stretched(sound, factor: float) -> np.ndarray:
    parselmouth.praat.run("random_initializeWithSeedUnsafelyButPredictably: 0")
    return parselmouth.Sound(np.float64(sound), RATE).lengthen(60, 500, factor).values[0]


def shifted(sound, semitones: float) -> np.ndarray:
    factor = 2 ** (semitones / 12)
    return sped_up(psola_stretched(sound, factor), factor)
