"""Stopping, stalling and slow requests, and what the page's code may use."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import intona_service
from tests.page.tab import MODEL, SPOKEN
from tests.processes import example_class, example_pair

FORMS = {
    "class": ("/class", [example_class()["sheet"], MODEL, SPOKEN], "Start the analysis", "batches", "jobs"),
    "set": ("/sets/new", [MODEL], "Make the set", "reference-sets", "reference-sets"),
}


def hold_answers(tab, route):
    """The service gets each request to `route`, and the browser never gets its answer."""
    held, devtools = [], tab.page.context.new_cdp_session(tab.page)
    devtools.on("Fetch.requestPaused", lambda paused: held.append(paused))
    devtools.send("Fetch.enable", {"patterns": [{"urlPattern": f"*/v1/{route}", "requestStage": "Response"}]})

    def wait_for_one():
        for _ in range(600):
            if held:
                return
            tab.page.wait_for_timeout(50)
        raise AssertionError("No request was answered")

    return wait_for_one, lambda: devtools.send("Fetch.disable")


@pytest.mark.parametrize("form", FORMS)
def test_stop_undoes_what_the_service_has_already_made(tab, form):
    address, files, verb, route, listing = FORMS[form]
    tab.open(address)
    tab.choose("Choose files", files)
    expect(tab.button(verb)).to_be_visible()
    wait_for_one, release = hold_answers(tab, route)
    tab.press(verb)
    wait_for_one()
    assert len(tab.api.get(f"/v1/{listing}").json()["results"]) == 1
    tab.confirm("Stop")
    tab.sees("Nothing was kept")
    assert tab.api.get(f"/v1/{listing}").json()["results"] == []
    release()
    tab.press(verb)
    expect(tab.page).to_have_url(re.compile(r"#/(jobs|sets)/[0-9a-f]{8}"))


def test_a_stalled_upload_gives_up_and_sending_it_again_makes_one_set(tab):
    tab.page.clock.install()
    tab.open("/sets/new")
    tab.choose("Choose files", MODEL)
    expect(tab.button("Make the set")).to_be_visible()
    wait_for_one, release = hold_answers(tab, "reference-sets")
    tab.press("Make the set")
    wait_for_one()
    tab.page.clock.fast_forward("06:00")
    tab.is_alerted("did not answer")
    release()
    tab.press("Make the set")
    tab.sees("1 sentence ·")
    assert len(tab.api.get("/v1/reference-sets").json()["results"]) == 1


def test_a_stalled_delete_offers_a_way_out(tab):
    job = tab.api.run("/v1/comparisons", name="Old", **example_pair())
    tab.open("/jobs")
    hold_answers(tab, f"jobs/{job['id']}")
    tab.press("Delete Old")
    tab.confirm("Delete")
    tab.press("Stop waiting")
    tab.is_alerted("You stopped waiting")
    expect(tab.button("Stop waiting")).to_be_hidden()


def test_a_file_from_a_draft_is_sent_inside_a_new_one(tab):
    """As Safari does, this browser sends a File that came from IndexedDB as empty."""
    tab.page.add_init_script("""
        const made = new WeakSet();
        File = class extends File { constructor(...parts) { super(...parts); made.add(this); } };
        const { append } = FormData.prototype;
        FormData.prototype.append = function (name, value, ...rest) {
            const isLost = value instanceof Blob && !made.has(value);
            append.call(this, name, isLost ? new File([], "empty") : value, ...rest);
        };""")
    tab.open("/sets/new")
    tab.choose("Choose files", MODEL)
    tab.waits_for_draft(MODEL.name)
    tab.page.reload()
    tab.press("Make the set")
    tab.sees("1 sentence ·")


NEWER_THAN_SAFARI_16 = {
    "js": r"AbortSignal\.any|\.groupBy\(|\.fromAsync\(|\.withResolvers\(|(?i:query|params)\.size|\(\?<[=!]"
    r"|\.(?:values|keys|entries)\(\)\s*\.(?:map|filter|find|some|every)\(|\.(?:union|intersection)\(",
    "css": r"light-dark\(|color-mix\(|\((?:width|height) *[<>]|^\s*&|@starting-style|@scope",
}


@pytest.mark.parametrize("kind", NEWER_THAN_SAFARI_16)
def test_the_page_uses_nothing_known_to_be_missing_from_safari_16(kind):
    files = list((Path(intona_service.__file__).parent / "page").rglob(f"*.{kind}"))
    found = {file.name: re.findall(NEWER_THAN_SAFARI_16[kind], file.read_text(), re.M) for file in files}
    assert files and {name: uses for name, uses in found.items() if uses} == {}


def test_a_browser_keeps_the_pages_files_only_under_their_own_edition(api):
    for address in ("/", "/practice"):
        page = api.get(address)
        script = re.search(r'src="(page/@\w+/[^"]+\.js)"', page.text)[1]
        kept, other = (api.get(f"/{name}") for name in (script, script.replace("@", "@0")))
        assert "max-age=31536000" in kept.headers["Cache-Control"]
        assert page.headers["Cache-Control"] == other.headers["Cache-Control"] == "no-cache"
        assert kept.text == other.text and "import" in kept.text
