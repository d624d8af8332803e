import numpy as np
import pytest

from intona.analysis import analyse
from intona.audio.samples import Audio
from intona.pitch_range import HIGHEST_HZ, LOWEST_HZ, PitchRange
from intona.results import Profile
from tests.analysis.sentences import say
from tests.sounds import RATE

pytestmark = pytest.mark.parametrize("profile", list(Profile))


def pitch(samples, profile, pitch_range=None):
    return analyse(
        Audio(samples[None].astype(np.float32), RATE), profile, pitch_range=pitch_range
    ).contour.f0_hz


def glide(amplitudes):
    """A second from 180 to 220 Hz, with the amplitude of each multiple of that pitch."""
    phase = 2 * np.pi * np.cumsum(np.linspace(180, 220, RATE)) / RATE
    return sum(amplitude * np.sin(multiple * phase) for multiple, amplitude in amplitudes.items()) / 4


@pytest.mark.parametrize(
    ("amplitudes", "mistaken_hz", "pitch_range"),
    [
        pytest.param({0.5: 0.4, 1: 1, 2: 0.5, 3: 0.3}, 100, PitchRange(140, 400), id="an octave low"),
        pytest.param({1: 0.02, 2: 1, 4: 0.5}, 400, PitchRange(120, 300), id="an octave high"),
    ],
)
def test_a_range_mends_a_voice_tracked_an_octave_off(profile, amplitudes, mistaken_hz, pitch_range):
    assert np.nanmedian(pitch(glide(amplitudes), profile)) == pytest.approx(mistaken_hz, rel=0.03)
    mended = pitch(glide(amplitudes), profile, pitch_range)
    assert mended[3:-3] == pytest.approx(np.linspace(180, 220, len(mended))[3:-3], rel=0.02)


def test_no_frame_lies_outside_the_range(profile):
    f0_hz = pitch(say(), profile, PitchRange(115, 135))
    assert 115 <= np.nanmin(f0_hz) < np.nanmax(f0_hz) <= 135


def test_the_widest_range_changes_nothing(profile):
    np.testing.assert_equal(pitch(say(), profile, PitchRange(LOWEST_HZ, HIGHEST_HZ)), pitch(say(), profile))


def test_a_range_under_what_the_tracker_follows_finds_no_voice(profile):
    assert np.isnan(pitch(say(), profile, PitchRange(20, 40))).all()
