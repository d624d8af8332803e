import csv
import os
import re
import shutil
import zipfile

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.page.tab import MODEL, RISING, SPOKEN, score_shown, sheet, zipped
from tests.processes import EXAMPLES, example_class

ZONE = "Drop the class here"


def named(*paths):
    return {str(path.relative_to(EXAMPLES)): path for path in paths}


def test_the_example_class_runs_through_to_a_pair_and_the_downloads(tab):
    tab.open("/class")
    tab.press("Use the example class")
    tab.sees("12 rows ready")
    tab.press("Start the analysis")
    rows = tab.api.rows(tab.shown_job())
    expect(tab.page.locator("a.mark")).to_have_text([score_shown(row["score"]) for row in rows])

    tab.link(re.compile("^S03, sentence 2,")).click()
    tab.is_titled("Where did you leave the yellow umbrella?")
    tab.shows_figures()
    tab.link("Next row").click()
    tab.sees("S03 · Sentence 3")
    tab.link("Example class, with synthetic voices").click()
    expect(tab.link(re.compile("^S03, sentence 3,"))).to_be_focused()

    for name, column in [("DTW workbook", "DTW_Original_Distance_z"), ("DDTW workbook", "DDTW_Distance_z")]:
        with tab.download(name).open("rb") as file:
            assert column in next(openpyxl.load_workbook(file).worksheets[0].values)
    with zipfile.ZipFile(tab.download("Everything (ZIP)")) as archive:
        assert any(name.endswith("report.xlsx") for name in archive.namelist())


def test_a_dropped_folder_shows_what_is_missing_and_takes_it_later(tab, tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "Week 3")
    late = shutil.move(folder / "Students_wav" / "S02_Sent03.wav", tmp_path)
    for number in range(120):  # more than a browser lists at once
        (folder / "Students_wav" / f"spare_{number}.wav").write_bytes(b"spare")
    zipped(folder / "backup.zip", named(MODEL))
    tab.open("/class")
    tab.drop(ZONE, folder)
    tab.sees("11 of 12 rows ready")
    tab.sees(re.compile(r"^12\d not used"))
    expect(tab.page.get_by_label("Matches").locator("tbody tr").first).to_contain_text("S02_Sent03.wav")

    tab.choose("Choose files", late)
    tab.page.get_by_label("Name").fill("Week 3")
    tab.waits_for_draft("Week 3")
    tab.page.reload()
    tab.sees(re.compile("^12 rows ready"))
    tab.press("Start the analysis")
    job = tab.shown_job()
    assert (job["name"], job["counts"]["succeeded"]) == ("Week 3", 12)
    expect(tab.students()).to_have_text(["S01", "S02", "S03"])
    tab.link("Run a class").click()
    tab.is_titled("Run a class")
    expect(tab.page.get_by_text("What was found")).to_be_hidden()


@pytest.mark.parametrize("beside", ["the models", "a late recording"])
def test_files_beside_a_zip_are_told_apart(tab, tmp_path, beside):
    example = example_class()
    loose = example["references"] if beside == "the models" else [SPOKEN]
    inside = {example["sheet"], *example["references"], *example["recordings"]} - set(loose)
    tab.open("/class")
    tab.choose("Choose files", [zipped(tmp_path / "class.zip", named(*inside)), *loose])
    tab.sees(re.compile("^12 rows ready"))


def test_a_set_made_on_the_page_grades_an_lms_download(tab, tmp_path):
    tab.expects_refusals = True
    (tmp_path / "9.wav").write_bytes(b"not audio")
    tab.open("/sets")
    tab.link("New set").click()
    tab.choose("Choose a folder", EXAMPLES)
    tab.sees("4 sentences")
    tab.sees("is a student's recording")
    tab.press("Start over")
    tab.drop("Drop the model recordings", EXAMPLES / "NS_wav", example_class()["sheet"], tmp_path / "9.wav")
    tab.sees("5 sentences")
    tab.page.get_by_label("Name").fill("Term 1")
    tab.press("Make the set")
    tab.is_alerted("9.wav")
    tab.role_of("9.wav")
    tab.press("Remove 9.wav")
    tab.sees("4 sentences")
    tab.press("Make the set")
    tab.sees("I never knew you were a runner.")

    tab.link("Run a class with it").click()
    handed_in = {
        "Min Kim_11_assignsubmission_file/a.wav": SPOKEN,
        "Min Kim_12_assignsubmission_file/a.wav": RISING,
    }
    tab.drop(ZONE, zipped(tmp_path / "download.zip", handed_in))
    tab.sees("The names are from Moodle")
    tab.press("Start the analysis")
    expect(tab.students()).to_have_text(["Min Kim (11)", "Min Kim (12)"])
    tab.sees("Models: the reference set Term 1")
    worksheet = tmp_path / "Grades-Week 1.csv"
    header = "Identifier,Full name,Status,Grade,Maximum Grade,Grade can be changed,Last modified (grade)"
    worksheet.write_text(f"{header}\nParticipant 11,Min Kim,Submitted,,10.00,Yes,-\n")
    tab.page.get_by_text("Grades for Moodle or Canvas").click()
    tab.choose("Choose the worksheet", worksheet)
    tab.sees("your worksheet, with 1 grade. It leaves out 1 student")
    (line,) = csv.DictReader(tab.download("Grades").read_text("utf-8-sig").splitlines())
    scores = {row["lms_id"]: row["score"] for row in tab.api.rows(tab.shown_job())}
    assert float(line["Grade"]) == pytest.approx(scores["11"] / 10, abs=0.01)


def test_a_guessed_encoding_can_be_corrected(tab, tmp_path):
    listed = tmp_path / "list.csv"
    listed.write_text(f"Sent_NO,Student,Audio_File\n1,김민수,{SPOKEN.name}\n", encoding="cp949")
    tab.expects_refusals = True
    tab.open("/class")
    tab.choose("Choose files", [MODEL, SPOKEN])
    tab.sees("Add a sheet, or choose a reference set")
    tab.choose("Choose files", listed)
    tab.page.get_by_label("Text encoding").select_option("cp1252")
    tab.sees("김민수".encode("cp949").decode("cp1252"))
    tab.page.get_by_label("Text encoding").select_option("cp949")
    tab.sees("김민수")
    tab.page.get_by_label("Profile").select_option("classic")
    tab.press("Start the analysis")
    (row,) = tab.api.rows(tab.shown_job())
    expect(tab.link(f"김민수, sentence 1, {row['dtw']['normalized']:.2f}")).to_be_visible()


def test_a_sheet_saved_again_after_it_was_chosen_is_named(tab, tmp_path):
    listed = tmp_path / "list.csv"
    listed.write_bytes(sheet(f"1,Ann,{SPOKEN.name}")[1])
    os.utime(listed, (1e9, 1e9))
    tab.expects_refusals = True
    tab.open("/class")
    tab.choose("Choose files", [listed, MODEL, SPOKEN])
    tab.sees("1 row ready")
    listed.write_bytes(sheet(f"1,Anna,{SPOKEN.name}")[1])
    tab.press("Start the analysis")
    tab.is_alerted("“list.csv” was changed")
    tab.choose("Choose files", listed)
    tab.sees("Anna")
    tab.press("Start the analysis")
    assert [row["student"] for row in tab.api.rows(tab.shown_job())] == ["Anna"]


def test_the_table_counts_as_the_grades_do_and_keeps_its_order_on_reload(tab):
    example = example_class()
    example["sheet"] = sheet(
        "1,Ann,S03_Sent01.wav",
        "1,ANN,S01_Sent01.wav",
        "2,Ann,S01_Sent02.wav",
        "1,Bo,S02_Sent01.wav",
        "2,Bo,lost.wav",
        "1,Abe,S01_Sent03.wav",
    )
    tab.open(f"/jobs/{tab.api.run('/v1/batches', **example)['id']}")
    _, ann, _ = tab.api.get(f"/v1/jobs/{tab.shown_job()['id']}/gradebook").json()["results"]
    expect(tab.students()).to_have_text(["Abe", "Ann", "Bo"])
    expect(tab.page.locator(".mark.grade")).to_have_text(["Held", score_shown(ann["grade"]), "Held"])
    tab.sees("best of 2")
    tab.sees("No score for sentence “2”.")

    tab.tile("Grade of Bo").click()
    tab.page.get_by_label("Your grade").fill("1")
    tab.confirm("Save")
    expect(tab.tile("Grade of Bo")).to_have_text("1Intona: –")
    tab.press("Grade")
    expect(tab.students()).to_have_text(["Bo", "Ann", "Abe"])
    tab.press("Grade")
    tab.page.reload()
    expect(tab.students()).to_have_text(["Ann", "Bo", "Abe"])
    tab.press("To check (3)")
    expect(tab.page.locator("a.mark")).to_have_text([re.compile(r"^\d+$"), "No file", "Other sentence"])
    tab.sees("One of 2 recordings of this sentence")
    tab.tile("Ann, sentence 1").click()
    tab.sees("Another attempt counts")
    tab.link("Next row").click()
    tab.is_alerted("lost.wav")
    tab.page.get_by_role("link", name="Class of 6 rows").click()
    tab.link(re.compile("^Bo, sentence 2")).click()
    tab.is_alerted("lost.wav")


def test_ten_thousand_rows_sort_and_search_with_few_drawn(tab):
    lines = [f"{sentence},P{student},lost.wav" for student in range(1, 201) for sentence in range(1, 51)]
    lines[-50] = f"1,P200,{SPOKEN.name}"
    job = tab.api.run("/v1/batches", sheet=sheet(*lines), references=MODEL, recordings=SPOKEN)
    tab.open(f"/jobs/{job['id']}")
    tab.sees("1–50 of 200 students")
    assert tab.page.locator("a.mark").count() <= 2000
    expect(tab.button("To check (9,999)")).to_be_visible()
    expect(tab.page.locator("a.mark.lacking").first).not_to_have_text("No score")
    tab.sees("Models: the class’s own files")
    tab.press("1")
    expect(tab.students().first).to_have_text("P200")
    tab.page.get_by_label("Next sentences").click()
    tab.sees("41–50 of 50 sentences")
    expect(tab.students().first).to_have_text("P200")
    tab.page.get_by_label("Find a student").fill("p20")
    expect(tab.students()).to_have_text(["P200", "P20"])
    tab.link(re.compile("^P200, sentence 50,")).click()
    tab.sees("Row 10001")
