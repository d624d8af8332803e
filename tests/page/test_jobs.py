import re

from playwright.sync_api import expect

from tests.page.tab import MODEL, SPOKEN
from tests.processes import example_class, example_pair, intona, wait_for


def test_waiting_jobs_can_be_canceled_and_the_rest_fill_in(new_tab, service, tmp_path):
    with intona("api", tmp_path) as alone:
        wait_for(alone.api.is_ready)
        alone.api.submit("/v1/batches", name="Wanted", **example_class())
        unwanted = alone.api.submit("/v1/batches", name="Unwanted", **example_class())
        pair = alone.api.submit("/v1/comparisons", **example_pair())
        tab, pair_tab = new_tab(alone.api), new_tab(alone.api)
        pair_tab.open(f"/jobs/{pair['id']}")
        pair_tab.sees("Listening to the recording")
        tab.open("/jobs")
        tab.press("Cancel Unwanted")
        tab.confirm("Cancel the job")
        tab.sees("Canceled")
        assert alone.api.job(unwanted)["status"] == "canceled"
        tab.link("Wanted").click()
        expect(tab.page.locator("a.mark")).to_have_text(["Waiting"] * 12)
        expect(tab.page.get_by_role("progressbar")).to_be_visible()
        tab.press("Student")

        with intona("worker", tmp_path, concurrency=1):
            expect(tab.page.locator("a.mark")).to_have_text([re.compile(r"^\d+$")] * 12)
            expect(tab.button("Report")).to_be_visible()
            expect(tab.button("Student")).to_be_focused()
            pair_tab.sees("out of 100")


def test_a_job_is_deleted_only_when_confirmed(tab):
    job = tab.api.run("/v1/comparisons", name="Old", **example_pair())
    tab.open("/jobs")
    tab.press("Delete Old")
    tab.page.keyboard.press("Escape")
    tab.press("Delete Old")
    assert tab.api.job(job)["id"] == job["id"]
    tab.confirm("Delete")
    tab.sees("No jobs yet")
    tab.expects_refusals = True
    tab.open(f"/jobs/{job['id']}")
    tab.is_titled("Nothing is here")


def test_a_set_can_be_practised_with_and_deleted(tab):
    made = tab.api.submit("/v1/reference-sets", name="Term 1", references=example_class()["references"])
    recognised = tab.api.run("/v1/recognitions", reference_set=made["id"], recording=SPOKEN)
    tab.open(f"/jobs/{recognised['id']}")
    tab.sees("This is “1”.")
    tab.open(f"/sets/{made['id']}")
    tab.press("Try 1")
    tab.choose("Choose a file for the attempt", SPOKEN)
    tab.press("Compare")
    assert tab.shown_job()["reference_set"] == made["id"]
    tab.link("Reference sets").click()
    tab.press("Delete Term 1")
    tab.confirm("Delete")
    tab.sees("No reference sets yet")


def test_a_retry_after_a_lost_answer_makes_no_second_job(tab):
    tab.expects_refusals = True
    tab.open("/class")
    tab.choose("Choose files", [example_class()["sheet"], MODEL, SPOKEN])
    devtools = tab.page.context.new_cdp_session(tab.page)
    devtools.once(
        "Fetch.requestPaused",
        lambda paused: devtools.send(
            "Fetch.failRequest", {"requestId": paused["requestId"], "errorReason": "ConnectionReset"}
        ),
    )
    devtools.send("Fetch.enable", {"patterns": [{"urlPattern": "*/v1/batches", "requestStage": "Response"}]})
    tab.press("Start the analysis")
    tab.is_alerted("did not answer")
    devtools.send("Fetch.disable")
    (accepted,) = tab.api.get("/v1/jobs").json()["results"]
    tab.page.reload()
    tab.press("Start the analysis")
    assert tab.shown_job()["id"] == accepted["id"]


def test_a_tab_outlasts_its_links_and_an_outage(new_tab, second_api):
    tab = new_tab(second_api.api)
    tab.expects_refusals = True
    job = tab.api.run("/v1/batches", **example_class())
    tab.open(f"/jobs/{job['id']}/rows/0")
    tab.shows_figures()
    old_link = tab.page.locator("figure img").first.evaluate("(image) => image.src")
    wait_for(lambda: tab.api.get(old_link).status_code == 403)
    assert tab.download("Save the DTW figure").read_bytes().startswith(b"\x89PNG")

    second_api.kill()
    tab.press("Play attempt")
    tab.until("document.querySelector('audio').currentTime > 0")
    tab.link("Jobs").click()
    tab.is_alerted("The service is not answering")
    second_api.start()
    tab.sees("Class of 12 rows")
    expect(tab.page.get_by_role("alert")).to_have_count(0)


def test_a_click_is_not_lost_while_the_list_is_kept_up(new_tab, tmp_path):
    with intona("api", tmp_path) as alone:
        wait_for(alone.api.is_ready)
        alone.api.submit("/v1/batches", name="Waiting class", **example_class())
        tab = new_tab(alone.api)
        tab.open("/jobs")
        tab.link("Waiting class").hover()
        tab.page.mouse.down()
        with tab.page.expect_response("**/v1/jobs?*"):
            pass
        tab.page.wait_for_timeout(300)
        tab.page.mouse.up()
        tab.is_titled("Waiting class")


def test_the_list_searches_filters_tells_a_wrong_sentence_and_keeps_its_place(new_tab, api):
    for number in range(14):
        api.submit("/v1/comparisons", name=f"José {number}", **example_pair())
    api.run("/v1/comparisons", name="Wrong", **example_pair("S01_Sent03.wav"))
    api.run("/v1/batches", name="José's class", **example_class())
    tab = new_tab(api, viewport={"width": 900, "height": 400})
    entries = tab.page.locator(".entries li")
    tab.open("/jobs")
    expect(entries.filter(has_text="Wrong").locator(".badge")).to_have_text("Other sentence")
    tab.page.get_by_label("Find a job").fill("jose")
    expect(entries).to_have_count(15)
    tab.page.get_by_label("Kind").select_option("comparison")
    expect(entries).to_have_count(14)

    tab.link("José 1").click()
    tab.shows_figures()
    tab.page.go_back()
    expect(tab.link("José 1")).to_be_focused()
    tab.press("Delete José 1")
    tab.confirm("Delete")
    expect(entries).to_have_count(13)
    expect(tab.link("José 2")).to_be_in_viewport()
    tab.link("José 2").click()
    tab.shows_figures()
    tab.press("Delete José 2")
    tab.confirm("Delete")
    expect(entries).to_have_count(12)
    expect(tab.link("José 3")).to_be_in_viewport()
