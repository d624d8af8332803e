"""Choosing files: nothing is dropped, swapped or kept without a word."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.assignments import Assignment, recording
from tests.page.tab import MODEL, RISING, SPOKEN, sheet, zipped
from tests.processes import EXAMPLES, example_class

ZONE = "Drop the class here"


def folder_of(root, files):
    for name, source in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(source if isinstance(source, bytes) else source.read_bytes())
    return root


def example_files():
    return {str(path.relative_to(EXAMPLES)): path for path in EXAMPLES.rglob("*.*")}


def students(tab):
    return tab.page.get_by_label("Students", exact=True).locator("bdi")


def test_a_new_form_starts_clean_and_says_whose_models_it_uses(tab):
    made = tab.api.submit("/v1/reference-sets", name="Old", references=example_class()["references"])
    models, profile = (
        tab.page.get_by_role("combobox", name=re.compile(f"^{n}")) for n in ("Models", "Profile")
    )

    def is_clean():
        expect(models).to_have_value("")
        expect(profile).to_have_value("speech")

    tab.open(f"/class?set={made['id']}")
    profile.select_option("classic")
    tab.drop(ZONE, EXAMPLES)
    tab.sees("The models are from Reference set: Old. 4 other models will be ignored")
    tab.press("Start over")
    is_clean()
    tab.page.reload()
    is_clean()

    tab.drop(ZONE, EXAMPLES)
    tab.sees("The models are 4 files of your own")
    models.select_option(made["id"])
    tab.press("Use these instead")
    tab.sees("The models are 4 files of your own")
    models.select_option(made["id"])
    tab.sees("will be ignored")
    profile.select_option("classic")
    tab.press("Start the analysis")
    tab.sees("Models: the reference set Old")
    tab.link("Run a class").click()
    is_clean()


@pytest.mark.parametrize("form", ["folder", "zip"])
def test_added_files_complete_and_correct_what_is_there(tab, tmp_path, form):
    files = example_files()
    third = files.pop("NS_wav/3.wav")
    files["Students_wav/S01_Sent01.wav"] = b"spoilt"
    tab.open("/class")
    folder = folder_of(tmp_path / "week", files)
    archive = zipped(tmp_path / "week.zip", {name: folder / name for name in files})
    tab.drop(ZONE, folder if form == "folder" else archive)
    tab.sees("9 of 12 rows ready")
    tab.choose("Add models", third)
    tab.sees(re.compile("^12 rows ready"))
    tab.choose("Choose files", SPOKEN)
    tab.sees(re.compile("What you added replaces “.*Students_wav/S01_Sent01.wav”"))
    corrected = tmp_path / "corrected.csv"
    corrected.write_bytes(sheet("1,Ann,S01_Sent01.wav", "3,Ann,S01_Sent03.wav", "2,Ann,S01_Sent02.wav")[1])
    tab.choose("Choose files", corrected)
    tab.sees(re.compile("^3 rows ready"))

    top = "week/" if form == "folder" else ""
    expect(tab.role_of(f"{top}DTW_audio_list.xlsx")).to_have_value("unused")
    tab.role_of(f"{top}Students_wav/S01_Sent02.wav")
    tab.press(f"Remove {top}Students_wav/S01_Sent02.wav")
    tab.sees("2 of 3 rows ready")
    tab.role_of(f"{top}NS_wav/1.wav").select_option("unused")
    tab.sees("1 of 3 rows ready")
    tab.role_of(f"{top}NS_wav/1.wav").select_option("reference")
    tab.sees("2 of 3 rows ready")
    tab.role_of(f"{top}Students_wav/S01_Sent03.wav")
    tab.choose(f"Replace {top}Students_wav/S01_Sent03.wav", RISING)
    tab.sees("Replaced by “S03_Sent01.wav”")
    tab.press("Start the analysis")
    mended, replaced, removed = tab.api.rows(tab.shown_job())
    assert mended["sentence_match"] and replaced["sentence_match"] is False
    assert removed["error"]["code"] == "missing_recording"


def test_a_late_students_folder_joins_the_others_in_an_assignment(tab, tmp_path):
    week = Assignment(tab.api, sentences=["1"])
    files = {"Kim/a.wav": recording(1, 1), "Lee/a.wav": recording(2, 1), "Cho/essay.pdf": b"x", "t.txt": b"x"}
    tab.open(f"/assignments/{week.id}")
    tab.link("Send recordings").click()
    tab.drop(ZONE, folder_of(tmp_path / "week3", files))
    tab.sees("is a text file")
    tab.drop(ZONE, folder_of(tmp_path / "Park", {"a.wav": recording(3, 1)}))
    expect(students(tab)).to_have_text(["Cho", "Kim", "Lee", "Park"])
    tab.sees("no audio")
    tab.press("Start the analysis")
    tab.shown_job()
    tab.sees("2 uploads not used")
    tab.link("Open its gradebook").click()
    expect(tab.students()).to_have_text(["Cho", "Kim", "Lee", "Park"])


def test_a_zip_inside_a_folder_is_opened(tab, tmp_path):
    made = tab.api.submit("/v1/reference-sets", references=MODEL)
    folder = folder_of(tmp_path / "w", {"Kim/a.wav": SPOKEN})
    zipped(folder / "Lee.zip", {"a.wav": RISING})
    tab.open(f"/class?set={made['id']}")
    tab.drop(ZONE, folder)
    expect(students(tab)).to_have_text(["Kim", "Lee"])
    tab.press("Start the analysis")
    assert tab.shown_job()["counts"]["succeeded"] == 2


def test_students_in_doubt_are_settled_by_a_choice(tab, tmp_path):
    made = tab.api.submit("/v1/reference-sets", references=MODEL)
    names = ["Kim_Minsu.wav", "Kim_Jisoo.wav", "Lee_Ana.wav", "Lee_Bo.wav"]
    tab.open(f"/class?set={made['id']}")
    tab.choose("Choose files", [shutil.copy(SPOKEN, tmp_path / name) for name in names])
    tab.sees("do not settle who is who")
    tab.press(re.compile("^2 students: “Kim”, “Lee”"))
    expect(students(tab)).to_have_text(["Kim", "Lee"])
    expect(tab.page.get_by_text("do not settle who is who")).to_have_count(0)
    tab.press("Start the analysis")
    assert [row["student"] for row in tab.api.rows(tab.shown_job())] == ["Kim", "Kim", "Lee", "Lee"]


def test_a_table_that_is_no_sheet_can_be_left_out_and_no_message_names_a_field(tab, tmp_path):
    made = tab.api.submit("/v1/reference-sets", references=MODEL)
    tab.expects_refusals = True
    tab.open(f"/class?set={made['id']}")
    tab.drop(ZONE, folder_of(tmp_path / "w", {"Kim_1.wav": SPOKEN, "roster.csv": b"Name,Email\nKim,k"}))
    tab.is_alerted("Sent_NO")
    tab.press("Leave it out")
    tab.sees("1 row ready")
    said = "Name it in the `encoding` field, or send a `reference_set`."
    reworded = tab.page.evaluate("async (text) => (await import('./page/words.js')).plainly(text)", said)
    assert reworded == "Name it in “Text encoding”, or send a reference set."


def test_a_set_is_previewed_heard_and_edited(tab, tmp_path):
    voices = {
        f"{voice}/{n}.wav": EXAMPLES / f"NS_wav/{n}.wav" for voice in ("male", "female") for n in (1, 2)
    }
    tab.open("/sets/new")
    texts = {"texts.csv": b"Sent_NO,Sentence\n1,One.\n9,Nine."}
    tab.drop("Drop the model recordings", folder_of(tmp_path / "unit", voices | texts))
    tab.sees("2 sentences")
    tab.sees("no model matches Sent_NO “9”")
    tab.press("Make the set")
    tab.press("Listen to unit/male/2.wav")
    tab.until("document.querySelector('audio').currentTime > 0")
    tab.press("Edit the text of 2")
    tab.page.get_by_role("dialog").get_by_role("textbox").fill("Two.")
    tab.confirm("Save")
    tab.sees("Two.")
    tab.press("Remove 1")
    tab.confirm("Remove")
    tab.sees("1 sentence ·")

    tab.link("Add or replace recordings").click()
    tab.choose("Choose files", [EXAMPLES / "NS_wav/2.wav", EXAMPLES / "NS_wav/3.wav"])
    tab.sees("These replace the set’s recordings of “2”")
    tab.press("Add to the set")
    tab.sees("2 sentences ·")
    (made,) = tab.api.get("/v1/reference-sets").json()["results"]
    references = tab.api.get(f"/v1/reference-sets/{made['id']}").json()["references"]
    assert [(each["label"], each["sentence"], each["files"]) for each in references] == [
        ("2", "Two.", ["2.wav"]),
        ("3", None, ["3.wav"]),
    ]
