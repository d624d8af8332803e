import io

import numpy as np
import pytest
import scipy.signal

from intona.audio.decoding import decode
from intona.audio.signals import speech_signal
from intona.tracking.speech import track_speech
from tests.sounds import RATE, encoded, pitch_track, voice, wav_bytes

MELODY = (110, 150, 130, 95)
EE, AH, OH = (300, 2300, 3000), (700, 1200, 2600), (450, 800, 2600)


def track(signal):
    return track_speech((signal / np.abs(signal).max()).astype(np.float32)).f0_hz


def share_right(f0_hz, pitch_hz, *, semitones=0.5):
    """Of the frames where `pitch_hz` is voiced. An unvoiced frame counts as wrong."""
    truth = pitch_track(pitch_hz, len(f0_hz))
    return np.mean(np.abs(12 * np.log2(f0_hz / truth))[truth > 0] < semitones)


def noise(seconds, *, band_hz=None):
    white = np.random.default_rng(1).normal(size=round(seconds * RATE))
    if band_hz is None:
        return white
    return scipy.signal.sosfilt(scipy.signal.butter(4, band_hz, "band", fs=RATE, output="sos"), white)


def hum(hz, harmonics, seconds):
    time = np.arange(round(seconds * RATE)) / RATE
    return sum(np.sin(2 * np.pi * hz * k * time + k * k) / k for k in harmonics)


def under(signal, louder, *, db):
    return signal * louder.std() / signal.std() * 10 ** (-db / 20)


def silence(seconds):
    return np.zeros(round(seconds * RATE))


@pytest.mark.parametrize("length", [0, 1, 159, 160, 161, 16_000])
def test_silence_of_any_length_gives_an_unvoiced_frame_every_10_ms(length):
    contour = track_speech(np.zeros(length, np.float32))
    assert (len(contour.f0_hz), contour.hop, contour.duration) == (length // 160 + 1, 0.01, length / RATE)
    assert np.isnan(contour.f0_hz).all()


@pytest.mark.parametrize("length", [2, 100, 300, 700])
def test_a_scrap_of_voice_gives_its_pitch_or_nothing(length):
    f0_hz = track(voice(200)[800 : 800 + length])
    assert len(f0_hz) == length // 160 + 1
    assert not (np.abs(f0_hz - 200) > 10).any()


@pytest.mark.parametrize("formants", [EE, AH, OH])
@pytest.mark.parametrize("hz", [60, 85, 120, 220, 350, 600, 800])
def test_low_men_and_small_children_need_no_settings(hz, formants):
    melody = (hz, 1.15 * hz, 0.92 * hz)
    assert share_right(track(voice(melody, formants=formants)), melody) > 0.95


def test_a_glide_is_neither_quantised_nor_early_nor_late():
    f0_hz = track(voice((150, 300), seconds=0.5))
    error_hz = (f0_hz - pitch_track((150, 300), len(f0_hz)))[3:-3]
    assert np.abs(error_hz).max() < 0.5  # what the glide covers in under 2 ms


@pytest.mark.parametrize(
    ("melody", "seconds"),
    [
        pytest.param((400, 150), 0.2, id="a fall of 17 semitones in a short word"),
        pytest.param((120,) * 8 + (300,), 1.2, id="a man's final rise"),
        pytest.param((220,) * 8 + (700,), 1.2, id="a woman's final rise"),
        pytest.param((100,) * 8 + (0, 300, 380), 1.5, id="a last word in falsetto"),
        pytest.param((250,) * 8 + (0, 110, 90), 1.5, id="a last word far below the rest"),
    ],
)
def test_a_real_excursion_from_the_speakers_range_is_kept_whole(melody, seconds):
    assert share_right(track(voice(melody, seconds=seconds)), melody, semitones=1) > 0.95


@pytest.mark.parametrize("depth", [0.3, 0.9])
def test_creak_that_doubles_the_period_leaves_no_octave_jump(depth):
    melody = (220, 160, 210)
    signal = voice(melody)
    cycles = np.cumsum(pitch_track(melody, len(signal))) / RATE
    creaky = slice(round(0.4 * RATE), round(0.6 * RATE))
    signal[creaky] *= 1 + depth * np.cos(np.pi * cycles[creaky])
    assert share_right(track(signal), melody, semitones=2) > 0.95


def test_a_voice_without_its_fundamental_keeps_its_pitch():
    telephone = scipy.signal.butter(6, (300, 3400), "band", fs=RATE, output="sos")
    assert share_right(track(scipy.signal.sosfiltfilt(telephone, voice(MELODY))), MELODY) > 0.95


@pytest.mark.parametrize("hz", [110, 200, 230])
def test_a_faint_close_vowel_keeps_its_pitch_on_a_telephone_line(hz):
    melody = hz * np.array([1, 1.15, 1.1, 0.9])
    close = voice(0.9 * melody, seconds=0.4, formants=(250, 2500)) / 4
    words = np.concatenate([voice(melody, seconds=0.5, formants=AH), silence(0.2), close])
    line = scipy.signal.butter(4, (300, 3400), "band", fs=RATE, output="sos")
    assert share_right(track(scipy.signal.sosfiltfilt(line, words))[70:], 0.9 * melody) > 0.9


def test_white_noise_10_db_down_changes_nothing_and_stays_unvoiced():
    signal = np.concatenate([silence(1), voice(MELODY), silence(1)])
    f0_hz = track(signal + under(noise(3), voice(MELODY), db=10))
    assert share_right(f0_hz[100:201], MELODY) > 0.95
    assert np.isnan(f0_hz[:98]).all() and np.isnan(f0_hz[203:]).all()


@pytest.mark.parametrize("db", [25, 6])
@pytest.mark.parametrize("harmonics", [[1], range(1, 8), range(2, 12, 2)])
@pytest.mark.parametrize("mains_hz", [50, 59.9])
def test_hum_is_unvoiced_and_does_not_bend_the_voice(mains_hz, harmonics, db):
    signal = np.concatenate([silence(1), voice(MELODY), silence(1)])
    f0_hz = track(signal + under(hum(mains_hz, harmonics, 3), voice(MELODY), db=db))
    assert share_right(f0_hz[100:201], MELODY, semitones=1) > 0.95
    assert np.isnan(f0_hz[:95]).all() and np.isnan(f0_hz[206:]).all()


def test_a_held_vowel_is_not_taken_for_the_hum_beside_it():
    vowel = voice(355, seconds=2)
    assert share_right(track(vowel + under(hum(50, [1], 2), vowel, db=15)), 355) > 0.95


@pytest.mark.parametrize(
    "signal",
    [
        pytest.param(noise(3), id="hiss"),
        pytest.param(noise(3, band_hz=(100, 300)), id="rumble"),
        pytest.param(hum(50, range(1, 8), 3) + 0.03 * noise(3), id="50 Hz hum"),
        pytest.param(hum(60, [1], 0.5), id="a moment of 60 Hz hum"),
        pytest.param(scipy.signal.unit_impulse(RATE, "mid"), id="a click"),
    ],
)
def test_a_recording_with_no_voice_has_no_pitch(signal):
    assert np.isnan(track(signal)).all()


def test_a_fricative_as_loud_as_the_vowels_is_unvoiced():
    vowel = voice(MELODY, seconds=0.4)
    f0_hz = track(np.concatenate([vowel, under(noise(0.2, band_hz=(1800, 4500)), vowel, db=0), vowel]))
    assert np.isnan(f0_hz[42:59]).all()
    assert share_right(f0_hz[60:], MELODY, semitones=1) > 0.9


def test_a_far_voice_is_unvoiced_in_the_speakers_pause():
    near = voice(MELODY)
    far = under(voice((200, 240, 0, 0, 210, 250, 0, 0, 230, 190), seconds=3), near, db=22)
    f0_hz = track(np.concatenate([near, silence(1), near]) + far)
    assert np.isnan(f0_hz[125:175]).all()
    assert share_right(f0_hz[:101], MELODY) > 0.95


def test_a_reader_who_leans_away_from_the_microphone_is_still_followed():
    phrase = np.concatenate([voice(MELODY), silence(0.5)])
    signal = np.tile(phrase, 10)
    f0_hz = track(signal * 10 ** (np.linspace(0, -22, len(signal)) / 20))
    assert share_right(f0_hz[1350:1451], MELODY) > 0.95


@pytest.mark.parametrize(
    "file",
    [
        pytest.param(lambda: wav_bytes(voice(MELODY, rate=8000), rate=8000), id="8 kHz"),
        # By libsndfile: PyAV 19 understates the encoder's delay, so its file starts 33 ms late.
        pytest.param(lambda: wav_bytes(voice(MELODY), subtype="MPEG_LAYER_III", container="MP3"), id="MP3"),
        pytest.param(lambda: encoded(voice(MELODY), "ogg", "libopus", bit_rate=16_000), id="Opus"),
    ],
)
def test_a_narrow_or_lossy_file_gives_the_same_contour(file):
    samples = speech_signal(decode(io.BytesIO(file()), max_seconds=10)).samples
    assert share_right(track_speech(samples).f0_hz[:101], MELODY) > 0.95


def test_the_end_of_a_five_minute_reading_is_tracked_like_its_start():
    f0_hz = track(np.tile(np.concatenate([silence(0.5), voice(MELODY), silence(0.5)]), 150))
    assert share_right(f0_hz[50:151], MELODY) > 0.95
    np.testing.assert_allclose(f0_hz[-201:-1], f0_hz[:200], rtol=1e-3)
