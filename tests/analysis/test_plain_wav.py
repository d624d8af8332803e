"""A plain WAV is read without FFmpeg, and sounds the same."""

import io
import wave

import numpy as np
import pytest

from intona.audio.decoding import decode
from intona.audio.wav import plain_wav


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize("frames", [1601, 2**19, 600_001])
@pytest.mark.parametrize("tag", [b"", b"LIST\4\0\0\0INFO"])
def test_every_sample_is_read_once_and_no_tag(channels, frames, tag):
    samples = np.random.default_rng(0).integers(-9000, 9000, (frames, channels), np.int16)
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((channels, 2, 16_000, 0, "NONE", ""))
        writer.writeframes(samples.tobytes())
    file.write(tag)

    assert (plain_wav(file) is None) == bool(tag)
    assert np.array_equal(decode(file, max_seconds=60).samples, samples.T / 2**15)
