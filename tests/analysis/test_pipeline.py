import io

import numpy as np
import pytest

from intona.analysis import Analysis, analyse_speech, require_melody, require_speech
from intona.audio.decoding import decode
from intona.errors import AudioError
from intona.tracking.contour import Contour
from tests.sounds import RATE, tone, wav_bytes

NOISE = np.random.default_rng(0).normal(0, 0.1, 2 * RATE)


def analysed(signal):
    return analyse_speech(decode(io.BytesIO(wav_bytes(signal)), max_seconds=10))


def fault_of(check, analysis):
    with pytest.raises(AudioError) as raised:
        check(analysis)
    return raised.value.code


def test_classic_keeps_a_level_syllable_that_the_notebook_has_a_number_for():
    def contour(frames):
        return Analysis(Contour(np.array([230.0, *[220.0] * frames]), 512 / 22_050, 2.0), None)

    require_melody(contour(25))
    assert fault_of(require_melody, contour(60)) == "steady_pitch"


@pytest.mark.parametrize(
    "signal", [tone(440, seconds=0.4), tone(220, seconds=2) + NOISE], ids=["short", "noisy"]
)
def test_a_beep_is_neither_a_melody_nor_a_word(signal):
    assert (
        fault_of(require_melody, analysed(signal))
        == fault_of(require_speech, analysed(signal))
        == "steady_pitch"
    )


def test_a_word_with_no_pitch_can_be_recognised_but_not_compared():
    word = analysed(np.pad(NOISE[: RATE // 3] * np.hanning(RATE // 3), RATE // 5))
    assert require_speech(word) is word.features
    assert fault_of(require_melody, word) == "no_speech"


@pytest.mark.parametrize(
    "signal", [NOISE, NOISE[: RATE // 2], np.pad(NOISE[:80], RATE)], ids=["hiss", "short", "click"]
)
def test_noise_and_a_click_are_no_word(signal):
    assert fault_of(require_speech, analysed(signal)) == "no_speech"
