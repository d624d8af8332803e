import io

import pytest

from intona.errors import InputError
from intona.intake.archives import open_archive
from intona.intake.gathering import Given, Models, Options, gather_batch, gather_set
from intona.intake.preview import preview, preview_set
from intona.intake.references import Reference
from intona.intake.sorting import Roles
from intona.limits import Limits
from tests.intake.files import zipped


def given(files):
    return Given(unsorted=open_archive(io.BytesIO(zipped(files)), encoding=None, limits=Limits()).entries)


def batch(files, roles=None, **limits):
    models = Models([Reference("1", "1.wav")])
    return gather_batch(given(files), models, Options(roles=roles or Roles()), Limits(**limits))


def test_a_zip_inside_is_a_folder_within_the_limits():
    files = {"Kim.zip": zipped({"1.wav": b"kim" * 999}), "Lee.zip": zipped({"1.wav": b"lee"})}
    work = batch(files)
    assert [row.student for row in work.plan.rows] == ["Kim", "Lee"]
    assert b"".join(work.recordings[1].audio.chunks()) == b"lee"
    with pytest.raises(InputError, match="MAX_ARCHIVE_BYTES"):
        batch(files, max_archive_bytes=3100)


def test_every_file_has_a_role_or_a_reason():
    files = dict.fromkeys(
        ["Kim/1.wav", "Kim/2.wav", "Lee/a.aup3", "Cho/a.pdf", "models/1.wav", "t.txt"], b"x"
    )
    files["results.csv"] = b"sent_no,audio_file,algorithm_version\n1,a.wav,x"
    shown = preview(batch(files, Roles(leave_out=["Kim/2.wav"])))
    assert sorted(each["name"] for each in shown["files"]) == sorted(files)
    reasons = [each["reason"] for each in shown["unused"]]
    assert reasons == ["left_out", "not_audio", "replaced", "texts", "not_the_sheet"]
    assert [each["learner"] for each in shown["without_audio"]] == ["Cho"]
    assert "Export Audio" in shown["rows"][1]["error"]["message"]


@pytest.mark.parametrize(
    ("names", "takes"),
    [
        (["Unit1/audio/Sent01.wav", "Unit1/audio/Sent02.wav"], {"Sent01": 1, "Sent02": 1}),
        (["male/1.wav", "male/2.wav", "female/1.wav", "female/2.wav"], {"1": 2, "2": 2}),
        (["Unit1/1.wav", "Unit2/1.wav"], {"Unit1-1": 1, "Unit2-1": 1}),
        (["yes/1.wav", "yes/2.wav", "no/1.wav"], {"yes": 2, "no": 1}),
    ],
)
def test_a_sets_folders_are_labels_voices_or_wrappers(names, takes):
    shown = preview_set(gather_set(given(dict.fromkeys(names, b"x")), Options(), Limits()))
    assert {each["label"]: len(each["files"]) for each in shown["references"]} == takes
