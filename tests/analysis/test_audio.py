import io
import wave

import librosa
import numpy as np
import pytest

from intona.audio.decoding import decode
from intona.audio.signals import SPEECH_RATE, classic_signal, playable, speech_signal
from intona.errors import AudioError
from tests.sounds import recorded, voice, wav_bytes

RATE = 44_100
VOICE = voice(rate=RATE)
HISS = np.random.default_rng(0).normal(0, 0.002, len(VOICE))
WIRINGS = {
    "two equal channels": [VOICE, VOICE],
    "a dead left channel": [0 * VOICE, VOICE],
    "a right channel of hiss": [VOICE, HISS],
    "a dead channel with an offset": [0 * VOICE + 0.6, VOICE],
    "channels in opposite phase": [VOICE, -VOICE],
    "an offset": VOICE + 0.3,
    "very quiet speech": VOICE * 1e-5,
    "floats on the scale of integers": VOICE * 2**15,
}


@pytest.mark.parametrize(
    "container, subtype, rate, channels",
    [
        ("WAV", "PCM_16", 16_000, 1),
        ("WAV", "PCM_16", 22_050, 2),
        ("WAV", "PCM_U8", 8_000, 1),
        ("WAV", "PCM_24", 48_000, 2),
        ("WAV", "PCM_32", 44_100, 3),
        ("WAV", "FLOAT", 96_000, 7),
        ("WAV", "FLOAT", 32_000, 8),
        ("WAV", "DOUBLE", 11_025, 12),
        ("WAV", "ULAW", 8_000, 1),
        ("WAV", "ALAW", 8_000, 2),
        ("WAV", "IMA_ADPCM", 16_000, 2),
        ("WAVEX", "PCM_24", 48_000, 6),
        ("FLAC", "PCM_S8", 16_000, 1),
        ("FLAC", "PCM_16", 20_000, 2),
        ("FLAC", "PCM_24", 44_100, 2),
    ],
)
def test_the_classic_signal_is_bit_for_bit_what_librosa_loads(container, subtype, rate, channels):
    noise = np.random.default_rng(0).uniform(-1, 1, (channels, 40_001))
    data = wav_bytes(noise, rate=rate, subtype=subtype, container=container)
    ours = classic_signal(decode(io.BytesIO(data), max_seconds=300))
    np.testing.assert_array_equal(ours, librosa.load(io.BytesIO(data))[0], strict=True)


def test_the_speech_signal_is_centred_and_levelled_at_its_own_rate():
    samples = speech_signal(recorded(VOICE, RATE)).samples
    assert (samples.dtype, samples.shape) == (np.float32, (SPEECH_RATE,))
    assert samples.mean() == pytest.approx(0, abs=1e-4)
    assert np.abs(samples).max() == pytest.approx(1)


@pytest.mark.parametrize("wiring", WIRINGS)
def test_the_speech_signal_is_that_of_a_clean_file(wiring):
    signal = speech_signal(recorded(WIRINGS[wiring], RATE))
    np.testing.assert_allclose(signal.samples, speech_signal(recorded(VOICE, RATE)).samples, atol=1e-4)
    assert signal.clipped_share < 0.001


def test_a_constant_is_no_speech():
    with pytest.raises(AudioError) as raised:
        speech_signal(recorded(np.full(RATE, 0.1), RATE))
    assert raised.value.code == "no_speech"


def test_clipping_is_counted_in_the_live_channel():
    clipped = np.clip(4 * VOICE, -1, 1)
    share = speech_signal(recorded([clipped, 0 * clipped], RATE)).clipped_share
    assert share == pytest.approx(np.mean(np.abs(clipped) == 1), rel=0.1)


def test_no_form_changes_the_recording_that_the_others_are_made_from():
    audio = recorded(VOICE.copy(), SPEECH_RATE)
    for form in (classic_signal, speech_signal, playable):
        form(audio)
    np.testing.assert_array_equal(audio.samples[0], VOICE)


@pytest.mark.parametrize("rate", [6_000, 8_000, 22_050, 48_000, 192_000])
def test_playback_is_an_audible_mono_wav_on_the_clock_of_the_analysis(rate):
    click = np.zeros(2 * rate)
    click[rate * 3 // 2] = 0.001
    with wave.open(io.BytesIO(playable(recorded([click, -click], rate)))) as file:
        assert (file.getnchannels(), file.getsampwidth()) == (1, 2)
        assert 8_000 <= file.getframerate() <= 48_000
        assert file.getnframes() == 2 * file.getframerate()
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16)
        assert samples.argmax() == 1.5 * file.getframerate()
        assert samples.max() > 2**14
