"""The learner's page, on a phone."""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
import requests
from playwright.sync_api import expect

from tests.assignments import Assignment
from tests.page.conftest import FLAGS, PATIENCE_MS
from tests.page.ear import Ear
from tests.page.learner import PHONE, VIOLIN, attempts_of, link_of, open_phone, speak
from tests.page.tab import MODEL, RISING, SPOKEN, Tab, score_shown
from tests.processes import Api, intona, run_command, wait_for
from tests.servers import program_path

MARKUP = "<img src=x onerror=alert(1)><b id=injected>" + "W" * 80
SOUNDING = "[...document.querySelectorAll('audio')].some((audio) => !audio.paused)"


@pytest.fixture
def assignment(api):
    return Assignment(api, max_attempts=2, due_at="2099-05-04T12:00:00Z")


@pytest.fixture
def phone(new_tab, api, assignment):
    """Ana's, at the first sentence."""
    tab = open_phone(new_tab, api, link_of(assignment, "ana") + "&sentence=1")
    tab.is_titled(VIOLIN)
    return tab


def shows_score(scope, assignment):
    """That of the newest attempt, which is returned."""
    shown = scope.locator(".result .score strong")
    expect(shown).to_be_visible()
    newest = attempts_of(assignment)[0]
    expect(shown).to_have_text(score_shown(newest["score"]))
    return newest


def waits_until_kept(tab):
    tab.until("""new Promise((resolve) => {
        indexedDB.open("intona:/practice").onsuccess = ({target}) => {
            const all = target.result.transaction("drafts").objectStore("drafts").getAll();
            all.onsuccess = () => resolve(all.result.some((draft) => draft.recording));
        };
    })""")


def test_a_learner_practises_from_the_link_to_the_last_attempt(new_tab, api, assignment):
    tab = open_phone(new_tab, api, link_of(assignment, "ana", name="Ana Silva"), timezone_id="Asia/Seoul")
    for text in ("Ana Silva", "Sentences done: 0 of 4", "Attempts left: 2", re.compile("May 4, 2099, 9:00")):
        tab.sees(text)
    tab.link(re.compile(VIOLIN)).tap()
    tab.press("Listen")
    tab.until(SOUNDING)
    tab.press("Record")
    tab.sees("Recording")
    assert not tab.page.evaluate(SOUNDING)
    expect(tab.page.get_by_role("button")).to_have_text(["Cancel", "Stop and send"])
    tab.press("Cancel")

    tab.choose("Choose a file", RISING)
    first = shows_score(tab.page, assignment)
    tab.sees(first["feedback"][0]["message"])
    tab.sees("Attempts left: 1")
    ear = Ear(tab.page.evaluate, first)
    tab.press("Play corrected")
    assert ear.hears(1)[0][:2] == ("corrected", 0)

    speak(tab.page, start="Try again")
    second = shows_score(tab.page, assignment)
    assert (second["learner"], second["sent_no"], second["audio_file"]) == ("ana", "1", "Recording.webm")
    assert second["score"] > 80 > first["score"]
    tab.sees("You have used all your attempts")
    expect(tab.button("Try again")).to_be_disabled()
    tab.press(score_shown(first["score"]))
    expect(tab.page.locator(".score strong")).to_have_text(score_shown(first["score"]))

    assignment.call("PUT", "gradebook", "ana", comment="Well done, Ana.")
    assignment.call("PUT", "gradebook", "ana", "1", comment="The ending is right now.")
    tab.link("Next sentence").tap()
    tab.sees("2 of 4")
    tab.link("All sentences").tap()
    for text in ("Well done, Ana.", "The ending is right now.", f"Best: {score_shown(second['score'])}"):
        tab.sees(text)
    expect(tab.page.locator(".score strong")).to_have_text(score_shown(assignment.grades()["ana"]))


def test_a_recording_waits_for_the_connection_and_a_lost_answer_costs_no_attempt(phone, assignment):
    phone.expects_refusals = True
    phone.page.route("**/v1/comparisons", lambda route: route.abort())
    speak(phone.page)
    phone.sees("Your recording is not sent yet")
    expect(phone.button("Record")).to_be_disabled()
    waits_until_kept(phone)
    with phone.page.expect_request("**/v1/comparisons"):
        phone.page.reload()
    phone.sees("Your recording is not sent yet")
    assert attempts_of(assignment) == []

    # The service gets it, but its answer is lost.
    phone.page.unroute("**/v1/comparisons")
    devtools, statuses = phone.page.context.new_cdp_session(phone.page), []

    def lose_the_first(answer):
        statuses.append(answer["responseStatusCode"])
        step = ("continueRequest", {}) if statuses[1:] else ("failRequest", {"errorReason": "Failed"})
        devtools.send(f"Fetch.{step[0]}", {"requestId": answer["requestId"], **step[1]})

    devtools.on("Fetch.requestPaused", lose_the_first)
    devtools.send("Fetch.enable", {"patterns": [{"urlPattern": "*/comparisons", "requestStage": "Response"}]})
    assert shows_score(phone.page, assignment)["score"] > 80
    assert (statuses, len(attempts_of(assignment))) == ([202, 202], 1)


def test_a_recording_outlasts_its_token_and_stays_its_learners(phone, api, assignment):
    phone.expects_refusals = True
    phone.sees("Listen to the model")
    assignment.call("DELETE", "tokens", "ana")
    phone.choose("Choose a file", SPOKEN)
    expect(phone.page.get_by_role("alert").last).to_contain_text("This link has expired")
    assert phone.download("Save the recording").read_bytes() == SPOKEN.read_bytes()
    waits_until_kept(phone)
    phone.page.reload()
    phone.is_alerted("This link has expired")

    elsewhere = Assignment(api, reference_set=assignment.set_id, title="Week 2")
    for other, learner in [(assignment, "ben"), (elsewhere, "ana")]:
        phone.page.goto(link_of(other, learner, name=f"{learner} in {other.id}"))
        phone.sees(f"{learner} in {other.id}")
        expect(phone.page.get_by_text("Not recorded yet")).to_have_count(4)
        assert attempts_of(other) == []

    phone.page.goto(link_of(assignment, "ana"))
    phone.sees("Sentences done: 1 of 4")
    assert [each["learner"] for each in attempts_of(assignment)] == ["ana"]


def test_what_does_not_count_says_why(phone, assignment):
    phone.expects_refusals = True
    phone.choose("Choose a file", {"name": "a.wav", "mimeType": "audio/wav", "buffer": b"not audio"})
    phone.is_alerted("a.wav")
    phone.sees("Attempts left: 2")
    phone.choose("Choose a file", MODEL)
    phone.sees(shows_score(phone.page, assignment)["flags"][0]["message"])
    phone.sees("counts only once your teacher accepts it")

    assignment.call("PATCH", due_at="2001-01-01T00:00:00Z")
    phone.choose("Choose a file", SPOKEN)
    phone.is_alerted("The due date has passed")
    phone.press("Discard")
    assignment.call("PUT", "gradebook", "ana", "1", accept=True)
    phone.link("All sentences").click()
    phone.sees("Closed since")
    phone.link(re.compile(VIOLIN)).click()
    expect(phone.page.locator(".chart svg")).to_be_visible()
    expect(phone.page.get_by_text("your teacher")).to_have_count(0)
    expect(phone.button("Try again")).to_be_disabled()

    phone.page.goto(phone.page.url.partition("&")[0])
    phone.is_alerted("This link is not complete")


def test_a_recording_stops_within_the_services_limit(new_tab, api, service, assignment, tmp_path):
    with intona("api", tmp_path, data=service.data, max_audio_seconds=4) as program:
        wait_for(program.api.is_ready)
        link = link_of(assignment, "ana").replace(api.url, program.api.url)
        tab = open_phone(new_tab, Api(program.api.url), f"{link}&sentence=1")
        tab.press("Record")
        tab.sees("stopped at the limit of 4 s")
        links = shows_score(tab.page, assignment)["links"]
        tab.page.goto("about:blank")
    assert 3 < requests.get(links["contours"]).json()["student"]["duration"] <= 4


def test_the_language_is_the_learners_choice_else_the_assignments_else_the_browsers(new_tab, api, assignment):
    link = link_of(assignment, "ana") + "&sentence=1"
    tab = open_phone(new_tab, api, link, locale="es-MX")
    expect(tab.button("Grabar")).to_be_visible()
    assignment.call("PATCH", feedback_language="ja-JP")
    tab.page.reload()
    tab.page.get_by_label("言語").select_option("ko")
    expect(tab.button("녹음")).to_be_visible()
    tab.page.reload()
    tab.choose("파일 선택", RISING)
    attempt = shows_score(tab.page, assignment)
    assert attempt["feedback_language"] == "ko"
    expect(tab.button("교정 음성 재생")).to_be_visible()
    shown = tab.page.locator("main").inner_text()
    assert attempt["feedback"][0]["message"] in shown
    assert set(re.findall("[A-Za-z]+", shown)) == set(re.findall("[A-Za-z]+", VIOLIN))


def test_a_teachers_text_stays_text_and_every_language_fits_a_small_phone(new_tab, api):
    assignment = Assignment(api, title=MARKUP, max_attempts=3)
    link = link_of(assignment, "ana", name=MARKUP)
    assignment.attempt("ana", 3, 2)
    assignment.call("PUT", "gradebook", "ana", "2", comment=MARKUP)
    tab = open_phone(new_tab, api, viewport={"width": 320, "height": 568})
    for language in ("en", "es", "ko", "ja", "zh"):
        for view, last in [("", ".sentences"), ("&sentence=2", ".chart svg")]:
            tab.page.goto(f"{link}&language={language}{view}")
            expect(tab.page.locator(f":lang({language}) {last}")).to_be_visible()
            tab.sees(MARKUP)
            assert tab.page.locator("#injected, img[src=x]").count() == 0
            assert tab.page.evaluate("document.documentElement.scrollWidth") <= 320


@pytest.fixture
def lms(service):
    """Another site, registered as an LMS, whose page is `server.page`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(self.server.page.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        server.url = f"http://localhost:{server.server_port}"
        urls = [f"--{name}={server.url}" for name in ("issuer", "auth-url", "token-url", "jwks-url")]
        added = run_command("lti", "add", *urls, "--client-id=1", "--deployment-id=1", "--data", service.data)
        yield server
        server.shutdown()
    assert run_command("lti", "remove", added.stdout.strip(), "--data", service.data).returncode == 0


@pytest.fixture
def cookieless(browser, api, tmp_path):
    """A browser whose settings block all cookies, and so all storage."""
    preferences = Path(tmp_path, "Default", "Preferences")
    preferences.parent.mkdir()
    preferences.write_text(json.dumps({"profile": {"default_content_setting_values": {"cookies": 2}}}))
    options = {"executable_path": program_path("chromium"), "args": FLAGS, "permissions": ["microphone"]}
    with browser.browser_type.launch_persistent_context(tmp_path, viewport=PHONE, **options) as context:
        context.set_default_timeout(PATIENCE_MS)
        tab = Tab(context.pages[0], api)
        yield tab
    assert [each for each in tab.complaints if "microphone is not allowed" not in each] == []


def test_it_works_in_another_sites_frame_without_storage(lms, cookieless, assignment):
    def framed(allow):
        link = link_of(assignment, "ana")
        lms.page = f'<iframe src="{link}" allow="{allow}" width="340" height="650"></iframe>'
        cookieless.page.goto(lms.url)
        frame = cookieless.page.frame_locator("iframe")
        frame.get_by_role("link", name=VIOLIN).click()
        return frame

    frame = framed("microphone")
    storage = "() => { try { return localStorage.length } catch (error) { return error.name } }"
    assert frame.locator("main").evaluate(storage) == "SecurityError"
    speak(frame)
    assert shows_score(frame, assignment)["score"] > 80
    expect(frame.get_by_text("Open in a new window")).to_be_hidden()

    frame = framed("")
    with cookieless.page.context.expect_page() as opened:
        frame.get_by_role("link", name="Open in a new window").click()
    speak(opened.value, start="Try again")
    shows_score(opened.value, assignment)
    assert len(attempts_of(assignment)) == 2
