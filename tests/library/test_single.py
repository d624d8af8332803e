import io
import pickle
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from matplotlib.figure import Figure

import intona
from tests.classes import RECORDINGS, REFERENCES, numbers
from tests.processes import EXAMPLES, environment

MODEL, ATTEMPT = REFERENCES[0], RECORDINGS[8]


def test_importing_and_calling_changes_nothing_and_loads_no_server():
    script = f"""
import os, sys
before = dict(os.environ)
import intona
assert "numpy" not in sys.modules
intona.compare({str(MODEL)!r}, {str(ATTEMPT)!r})
assert dict(os.environ) == before
print(*sys.modules)
"""
    clean = {name: value for name, value in environment().items() if "THREADS" not in name}
    modules = subprocess.check_output([sys.executable, "-c", script], text=True, env=clean).split()
    assert "numba" in modules and not {"flask", "celery", "sqlalchemy", "matplotlib", "pandas"} & set(modules)


@pytest.mark.parametrize("before", ["pass", "gc.disable()", "gc.freeze()"])
def test_a_batch_leaves_the_garbage_collector_as_the_caller_had_it(before):
    script = f"""
import gc, intona
{before}
state = gc.isenabled(), gc.get_freeze_count() > 1000
intona.batch({str(EXAMPLES)!r}, processes=2)
assert (gc.isenabled(), gc.get_freeze_count() > 1000) == state
"""
    subprocess.run([sys.executable, "-c", script], check=True, env=environment())


@pytest.mark.parametrize("profile", ["speech", "classic"])
def test_a_comparison_is_the_services_row(api, profile):
    job = api.run("/v1/comparisons", reference=MODEL, student=ATTEMPT, profile=profile, sentence="Text")
    result = intona.compare(MODEL, str(ATTEMPT), profile=profile, sentence="Text")
    assert [result.to_dict()] == numbers([job["result"]])
    assert result.dtw.distance == job["result"]["dtw"]["distance"]
    assert pickle.loads(pickle.dumps(result)) == result


def test_audio_may_be_a_binary_file_or_samples_in_any_shape():
    expected = intona.compare(MODEL, ATTEMPT)
    samples, rate = soundfile.read(ATTEMPT)
    whole_numbers = soundfile.read(ATTEMPT, dtype="int16")[0]
    stereo = np.column_stack([samples, samples])
    with ATTEMPT.open("rb") as file:
        forms = [file, io.BytesIO(ATTEMPT.read_bytes()), (samples, rate), (whole_numbers, rate)]
        for student in (*forms, (stereo, rate), (stereo.T, rate)):
            result = intona.compare(MODEL, student)
            assert (result.score, result.dtw) == (expected.score, expected.dtw)


@pytest.mark.parametrize(
    ("student", "code"),
    [
        (EXAMPLES / "DTW_audio_list.xlsx", "unreadable_audio"),
        (EXAMPLES / "gone.wav", "missing_recording"),
        (EXAMPLES, "unreadable_audio"),
        ((np.zeros(16_000), 16_000), "no_speech"),
        ((np.zeros(0), 16_000), "no_speech"),
        ((np.full(16_000, np.nan), 16_000), "unreadable_audio"),
        ((np.zeros((2, 2, 2)), 16_000), "unreadable_audio"),
        ((np.ones(301 * 8000), 8000), "too_long"),
    ],
    ids=range(8),
)
def test_a_bad_file_raises_one_error_with_the_rows_code(student, code):
    for call in (lambda: intona.compare(MODEL, student), lambda: intona.pitch(student)):
        with pytest.raises(intona.InputError, match="recording “") as caught:
            call()
        assert caught.value.code == code


def test_a_bad_option_is_named():
    for option in ({"profile": "best"}, {"pitch_range": "300-75"}):
        with pytest.raises(intona.InputError) as caught:
            intona.compare(MODEL, ATTEMPT, **option)
        assert [caught.value.field] == list(option)


def test_a_comparison_gives_its_contours_and_figures():
    result = intona.compare(MODEL, ATTEMPT)
    tracked = intona.pitch(ATTEMPT)
    assert list(tracked) == ["time", "f0_hz"] and tracked["time"][1] == 0.01
    np.testing.assert_allclose(result.contours()["f0_hz"].dropna(), tracked["f0_hz"].dropna(), atol=0.01)
    assert all(isinstance(figure, Figure) for figure in (result.plot(), result.plot("ddtw")))
    with pytest.raises(ValueError, match="dtw or ddtw"):
        intona.compare(MODEL, ATTEMPT, profile="classic").plot("feedback")


def test_recognition_ranks_the_labels_of_a_folder_a_list_or_a_dict():
    for references in (EXAMPLES / "NS_wav", REFERENCES, {path.stem: [path] for path in REFERENCES}):
        found = intona.recognize(RECORDINGS[1], references)
        assert (found[0], found.label, found.matched, sorted(found)) == ("2", "2", True, list("1234"))
    with pytest.raises(intona.InputError, match=r"gone\.wav") as caught:
        intona.recognize(RECORDINGS[1], [*REFERENCES, EXAMPLES / "gone.wav"])
    assert caught.value.code == "unusable_references"
