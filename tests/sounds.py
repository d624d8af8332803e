"""Builders of test audio. Signals are (n,) or (channels, n), with full scale at 1."""

import io

import av
import numpy as np
import scipy.signal
import soundfile

from intona.audio.samples import Audio

RATE = 16_000
VOWEL_FORMANTS = (700, 1200, 2600)


def voice(pitch_hz=(120, 180, 140, 100), *, seconds=1.0, rate=RATE, formants=VOWEL_FORMANTS, seed=0):
    """A vowel whose pitch glides through `pitch_hz`, spread evenly over `seconds`. NaN or 0 is a pause."""
    f0 = pitch_track(pitch_hz, round(seconds * rate))
    voiced = f0 > 0
    phase = 2 * np.pi * np.cumsum(np.where(voiced, f0, 0)) / rate
    signal = np.zeros(len(f0))
    for harmonic in range(1, 25):
        signal += np.where(harmonic * f0 < 0.45 * rate, np.sin(harmonic * phase) / harmonic, 0)
    ramp = np.hanning(round(0.01 * rate))
    signal *= np.convolve(voiced, ramp / ramp.sum(), "same")
    for formant in formants:
        signal += 2 * scipy.signal.lfilter(*scipy.signal.iirpeak(formant, 6, fs=rate), signal)
    breath = np.random.default_rng(seed).normal(0, 0.001, len(f0))
    return (0.5 * signal / max(np.abs(signal).max(), 1e-9) + breath).astype(np.float32)


def pitch_track(pitch_hz, length):
    """The pitch that `voice` has at each of `length` evenly spaced moments, NaN in the pauses."""
    points = np.atleast_1d(np.asarray(pitch_hz, dtype=float))
    points = np.where(points > 0, points, np.nan)
    return np.interp(np.linspace(0, 1, length), np.linspace(0, 1, len(points)), points)


def tone(hz=220, *, seconds=1.0, rate=RATE):
    return (0.5 * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def recorded(signal, rate=RATE):
    return Audio(np.atleast_2d(np.asarray(signal, np.float32)), rate)


def wav_bytes(signal, *, rate=RATE, subtype="PCM_16", container="WAV"):
    """A file as libsndfile writes it. `container` may also be FLAC, AIFF, W64, RF64 and so on."""
    file = io.BytesIO()
    soundfile.write(file, np.asarray(signal).T, rate, subtype=subtype, format=container)
    return file.getvalue()


class _Pipe:
    """A sink that cannot seek, so that a muxer cannot go back to write the length."""

    def __init__(self, file):
        self.write = file.write


def encoded(
    signal,
    container,
    codec,
    *,
    rate=RATE,
    codec_rate=None,
    bit_rate=None,
    streamed=False,
    video_seconds=0,
    options=None,
):
    """A file as FFmpeg writes it, such as `encoded(voice(), "webm", "libopus", streamed=True)`.

    `signal=None` with `video_seconds` makes a video with no sound. `options` go to the muxer.
    """
    file = io.BytesIO()
    with av.open(_Pipe(file) if streamed else file, "w", format=container, options=options) as output:
        packets = []
        if video_seconds:
            packets += _picture_packets(output, "libvpx" if container == "webm" else "mpeg4", video_seconds)
        if signal is not None:
            packets += _sound_packets(output, codec, signal, rate, codec_rate or rate, bit_rate)
        output.mux(sorted(packets, key=lambda packet: (packet.dts or 0) * packet.time_base))
    return file.getvalue()


def _sound_packets(output, codec, signal, rate, codec_rate, bit_rate):
    channels = np.ascontiguousarray(np.atleast_2d(signal), dtype=np.float32)
    layout = {1: "mono", 2: "stereo", 6: "5.1"}[len(channels)]
    track = output.add_stream(codec, rate=codec_rate, layout=layout)
    track.codec_context.bit_rate = bit_rate or 48_000 * len(channels)
    frame = av.AudioFrame.from_ndarray(channels, format="fltp", layout=layout)
    frame.rate, frame.pts = rate, 0
    return track.encode(frame) + track.encode(None)


def _picture_packets(output, codec, seconds):
    track = output.add_stream(codec, rate=10, width=32, height=32)
    packets = []
    for index in range(round(seconds * 10)):
        frame = av.VideoFrame.from_ndarray(np.full((32, 32, 3), index % 256, np.uint8), format="rgb24")
        frame.pts = index
        packets += track.encode(frame)
    return packets + track.encode(None)
