import shutil
import struct
import subprocess

import numpy as np
import pytest

from intona.analysis import analyse
from intona.audio.samples import Audio
from intona.errors import AudioError
from intona.praat import MAX_PITCH_TIER_BYTES, PitchTier, pitch_tier_bytes, read_pitch_tier
from intona.results import Profile
from tests.analysis.sentences import say
from tests.sounds import RATE, wav_bytes

HEADER = 'File type = "ooTextFile"\nObject class = "PitchTier"\n\n'
ROWS = "0.10000000000000001\t120.5\n0.69999999999999996\t200\n"
# One tier, as Praat 6.3 saves it.
TEXTS = {
    "text": HEADER + "xmin = 0 \nxmax = 1.5 \npoints: size = 2 \npoints [1]:\n    number = 0.1 \n"
    "    value = 120.5 \npoints [2]:\n    number = 0.7 \n    value = 200 \n",
    "short text": HEADER + "0\n1.5\n2\n0.1\n120.5\n0.7\n200\n",
    "spreadsheet": '"ooTextFile"\n"PitchTier"\n0 1.5 2\n' + ROWS,
    "headerless": ROWS,
}
BINARY = b"ooBinaryFile\tPitchTier" + struct.pack(">ddidddd", 0, 1.5, 2, 0.1, 120.5, 0.7, 200)
SENTENCE = Audio(say()[None], RATE)

each_profile = pytest.mark.parametrize("profile", list(Profile))


def points(tier):
    return list(zip(tier.times, tier.f0_hz, strict=True))


def refusal(call, *arguments, **options):
    with pytest.raises(AudioError) as raised:
        call(*arguments, **options)
    assert raised.value.code == "invalid_pitch_tier"
    return raised.value.reason


@pytest.mark.parametrize("form", TEXTS)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-be"), ("\ufeff", "utf-16-le")],
)
def test_every_text_form_is_read(form, newline, mark, encoding):
    tier = read_pitch_tier((mark + TEXTS[form].replace("\n", newline)).encode(encoding))
    assert points(tier) == [(0.1, 120.5), (0.7, 200)]
    assert tier.domain == (None if form == "headerless" else (0, 1.5))


def test_the_binary_form_is_read():
    tier = read_pitch_tier(BINARY)
    assert (points(tier), tier.domain) == ([(0.1, 120.5), (0.7, 200)], (0, 1.5))


def test_a_tier_edited_as_text_may_have_comments_and_points_out_of_order():
    data = (HEADER + "0 1.5 2 ! 2 points, corrigés\n0.7 2e2\n0.1 120.5").encode("latin-1")
    assert points(read_pitch_tier(data)) == [(0.1, 120.5), (0.7, 200)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "holds no points"),
        (HEADER + "0 1 0", "holds no points"),
        (HEADER, "is damaged"),
        (HEADER + "0 1 3 0.1 100 0.2 110", "should hold 3 points but holds 2"),
        (HEADER + "0 1 1e99 0.1 100", "should hold 1e+99 points"),
        (HEADER + "0 1 1 0.1 --undefined--", "pitch of nan at 0.1 s"),
        (HEADER + "0 --undefined-- 1 0.1 100", "time that is not a number"),
        (HEADER.replace("PitchTier", "Pitch 1"), "Down to PitchTier"),
        (HEADER.replace("PitchTier", "TextGrid"), "holds a Praat TextGrid"),
        ("0.1\t0\n", "pitch of 0 at 0.1 s"),
        ("0.1\t90000\n", "pitch of 90000"),
        ("1e999\t100\n", "time that is not a number"),
        ("0.1\t100\n0.1\t110\n", "two points at 0.1 s"),
        ("0,1\t100\n", "is damaged"),
        ("0.1 100 70\n0.2 100 70\n", "is damaged"),
        (wav_bytes(say()[:800]), "is damaged"),
        (b"\xff\xfe0", "is damaged"),
    ],
    ids=lambda value: repr(value[-24:]),
)
def test_a_bad_tier_is_refused_with_its_cause(data, cause):
    assert cause in refusal(read_pitch_tier, data if isinstance(data, bytes) else data.encode())


def test_a_binary_tier_cut_anywhere_is_refused():
    assert all(refusal(read_pitch_tier, BINARY[:length]) for length in range(len(BINARY)))


def test_a_huge_tier_is_refused_unread():
    assert "larger than the limit" in refusal(read_pitch_tier, bytes(MAX_PITCH_TIER_BYTES + 1))


@each_profile
def test_an_exported_contour_reads_back_exactly(profile):
    tracked = analyse(SENTENCE, profile)
    again = analyse(SENTENCE, profile, pitch_tier=read_pitch_tier(pitch_tier_bytes(tracked.contour)))
    np.testing.assert_equal(vars(again.contour), vars(tracked.contour))
    if tracked.features:
        np.testing.assert_equal(vars(again.features), vars(tracked.features))


@each_profile
def test_a_deleted_point_is_unvoiced_and_a_moved_one_is_followed(profile):
    contour = analyse(SENTENCE, profile).contour
    voiced = np.flatnonzero(np.isfinite(contour.f0_hz))
    deleted, raised, dragged = voiced[[3, 6, 25]]
    expected, times = contour.f0_hz.copy(), contour.times
    expected[deleted], expected[raised] = np.nan, 300
    times[dragged] += 0.4 * contour.hop
    kept = np.isfinite(expected)
    found = analyse(SENTENCE, profile, pitch_tier=PitchTier(times[kept], expected[kept])).contour
    np.testing.assert_allclose(found.f0_hz, expected, rtol=0.01)


@each_profile
@pytest.mark.parametrize("step", [0.001, 0.01, 0.025])
def test_a_dense_tier_on_another_grid_is_voiced_only_along_its_points(profile, step):
    times = np.concatenate([np.arange(0.503, 1, step), np.arange(1.503, 2, step)])
    contour = analyse(SENTENCE, profile, pitch_tier=PitchTier(times, 100 + 50 * times)).contour
    from_middle = np.minimum(abs(contour.times - 0.75), abs(contour.times - 1.75))
    inside = from_middle < 0.22
    assert contour.f0_hz[inside] == pytest.approx(100 + 50 * contour.times[inside])
    assert np.isnan(contour.f0_hz[from_middle > 0.27]).all()


@each_profile
def test_a_stylised_tier_is_drawn_over_the_frames_that_the_tracker_finds_voiced(profile):
    tracked = analyse(SENTENCE, profile).contour
    analysis = analyse(
        SENTENCE, profile, pitch_tier=PitchTier(np.array([1.0, 2.0]), np.array([100.0, 200.0]))
    )
    expected = np.where(np.isnan(tracked.f0_hz), np.nan, np.clip(100 * tracked.times, 100, 200))
    np.testing.assert_allclose(analysis.contour.f0_hz, expected)
    if analysis.features:
        assert analysis.features.semitones[-1] - analysis.features.semitones[0] == pytest.approx(12)


def test_a_stylised_tier_rounded_off_with_many_uneven_points_is_not_taken_for_dense():
    times = 0.3 + np.cumsum(np.repeat([0.02, 0.008, 0.015, 0.06, 0.012, 0.024] * 3, 5))
    found = analyse(SENTENCE, Profile.SPEECH, pitch_tier=PitchTier(times, 100 + 10 * times)).contour
    np.testing.assert_equal(np.isnan(found.f0_hz), np.isnan(analyse(SENTENCE, Profile.SPEECH).contour.f0_hz))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (BINARY, "runs from 0 to 1.5 s, but the recording lasts 3.2 s"),
        (b"100 120\n700 200", "has points from 100 to 700 s"),
        (b"-2 120\n1 200", "has points from -2 to 1 s"),
    ],
)
def test_the_tier_of_another_recording_is_refused(data, cause):
    assert cause in refusal(analyse, SENTENCE, Profile.SPEECH, pitch_tier=read_pitch_tier(data))


@pytest.mark.skipif(not shutil.which("praat"), reason="Praat is not installed")
def test_praat_reads_an_export_and_each_form_that_it_saves_reads_back(tmp_path):
    contour = analyse(SENTENCE, Profile.SPEECH).contour
    (tmp_path / "ours").write_bytes(pitch_tier_bytes(contour))
    forms = ["text", "short text", "binary", "PitchTier spreadsheet", "headerless spreadsheet"]
    script = ['Read from file: "ours"', *(f'Save as {form} file: "{form}"' for form in forms)]
    (tmp_path / "save.praat").write_text("\n".join(script))
    subprocess.run(["praat", "--run", "--no-pref-files", tmp_path / "save.praat"], check=True)
    for form in forms:
        tier = read_pitch_tier((tmp_path / form).read_bytes())
        np.testing.assert_equal(
            analyse(SENTENCE, Profile.SPEECH, pitch_tier=tier).contour.f0_hz, contour.f0_hz
        )
