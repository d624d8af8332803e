import io
import re
from dataclasses import replace

import pytest

from intona.errors import InputError
from intona.intake.archives import open_archive
from intona.intake.files import NameOnly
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
    assert reasons == ["left_out", "not_audio", "other_models", "texts", "not_the_sheet"]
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


SHEET = b"Sent_NO,Audio_File\n1,Kim_1.wav\n2,Kim_2.wav\n3,Kim_3.wav"


def beside_a_zip(inside, *, roles=None, **loose):
    """The preview of a ZIP that holds `inside`, sent with loose `references` or `recordings`."""
    files = given({name: SHEET if name.endswith(".csv") else b"x" for name in inside})
    named = {field: list(map(NameOnly, names)) for field, names in loose.items()}
    return preview(gather_batch(replace(files, **named), None, Options(roles=roles or Roles()), Limits()))


def with_role(shown, role):
    return sorted(each["name"] for each in shown["files"] if each["role"] == role)


@pytest.mark.parametrize("folder", ["", "NS_wav/"])
def test_loose_models_add_to_a_zips_and_replace_those_of_their_label(folder):
    inside = ["list.csv", f"{folder}1.wav", f"{folder}2.wav", "Kim_1.wav", "Kim_2.wav", "Kim_3.wav"]
    shown = beside_a_zip(inside, references=["02.mp3", "3.wav"])
    assert [row["reference_file"] for row in shown["rows"]] == [f"{folder}1.wav", "02.mp3", "3.wav"]
    assert [(each["name"], each["reason"]) for each in shown["unused"]] == [(f"{folder}2.wav", "replaced")]


def test_a_students_numbered_files_are_no_models_where_the_models_were_sent():
    shown = beside_a_zip(["list.csv", "Lee/1.wav", "old/Kim_1.wav"], references=["1.wav", "2.wav"])
    assert {each["name"]: each["reason"] for each in shown["unused"]} == {"Lee/1.wav": "not_in_sheet"}


def test_a_loose_recording_replaces_the_entry_of_its_name():
    shown = beside_a_zip(["list.csv", "NS_wav/1.wav", "s/Kim_1.wav"], recordings=["s/Kim_1.wav"])
    assert shown["rows"][0]["error"] is None and with_role(shown, "recording") == ["s/Kim_1.wav"]
    assert [(each["name"], each["reason"]) for each in shown["unused"]] == [("s/Kim_1.wav", "replaced")]


def test_entries_can_be_given_other_roles():
    roles = Roles("b.csv", as_reference=["Students_wav/2.wav"], as_recording=["NS_wav/Kim_2.wav"])
    inside = ["a.csv", "b.csv", "NS_wav/1.wav", "NS_wav/Kim_2.wav", "Students_wav/2.wav"]
    shown = beside_a_zip(inside, roles=roles)
    assert [with_role(shown, role) for role in ("sheet", "reference", "recording", "unused")] == [
        ["b.csv"],
        ["NS_wav/1.wav", "Students_wav/2.wav"],
        ["NS_wav/Kim_2.wav"],
        ["a.csv"],
    ]


def test_rows_of_a_sets_sheet_that_match_no_model_are_listed():
    files = {"1.wav": b"x", "texts.csv": b"Sent_NO,Sentence\n1,Yes.\n7,No.\n,Perhaps."}
    shown = preview_set(gather_set(given(files), Options(), Limits()))
    assert [(each["reason"], each["row"]) for each in shown["unused"]] == [("no_model", 3), ("no_model", 4)]
    assert "“7”" in shown["unused"][0]["message"]


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["x/1.wav", "y/2.wav"], ["1", "2"]),
        (["yes/1.wav", "no/1.wav"], ["yes", "no"]),
        (["male/1.wav", "female/1.wav"], ["1", "1"]),
    ],
)
def test_folders_label_loose_models_only_where_their_names_repeat(names, labels):
    models = gather_set(Given(references=list(map(NameOnly, names))), Options(), Limits())
    assert [each.label for each in models.references] == labels


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.7z", b"x", "7z archive.*Unpack it"),
        ("a.rar", b"x", "RAR archive.*Unpack it"),
        ("a.silk", b"x", "WeChat.*voice recorder"),
        ("a.amr", b"\x02#!SILK_V3", "WeChat.*voice recorder"),
        ("a.aup3", b"x", "Audacity.*Export Audio"),
    ],
)
def test_a_file_that_must_be_unpacked_or_exported_says_how(name, content, advice):
    with pytest.raises(InputError, match=advice):
        gather_set(given({name: content}), Options(), Limits())
    assert re.search(advice, preview(batch({f"Kim/{name}": content}))["rows"][0]["error"]["message"])
