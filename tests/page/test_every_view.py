"""What must hold wherever one is: text stays text, a phone fits, a keyboard does, a prefix works."""

import re
from urllib.parse import quote

from playwright.sync_api import expect

from tests.assignments import Assignment
from tests.page.tab import MODEL, SPOKEN, sheet
from tests.processes import example_class

MARKUP = "<img src=x onerror=alert(1)><b id=injected>" + "W" * 80


def test_hostile_text_stays_text_and_no_view_is_wider_than_a_phone(new_tab, api, tmp_path):
    recording = tmp_path / f"{MARKUP}.wav"
    recording.write_bytes(SPOKEN.read_bytes())
    rows = [f"1,{MARKUP},{recording.name},{MARKUP},{MARKUP}", f"{MARKUP},__proto__,{MARKUP}.mp3,,"]
    listed = tmp_path / "list.csv"
    listed.write_bytes(sheet(*rows, header=f"Sent_NO,Student,Audio_File,Sentence,{MARKUP}")[1])
    job = api.run("/v1/batches", name=MARKUP, sheet=listed, references=MODEL, recordings=recording)
    made = api.submit("/v1/reference-sets", name=MARKUP, references=recording)
    week = Assignment(api, title=MARKUP, course=MARKUP, reference_set=made["id"])
    attempt = week.attempt(MARKUP, 1, 1, sent_no=MARKUP)
    week.call("PUT", "gradebook", MARKUP, MARKUP, comment=MARKUP)
    tab = new_tab(api, viewport={"width": 320, "height": 640})

    def check():
        tab.sees(MARKUP)
        assert tab.page.locator("#injected, img[src=x]").count() == 0
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= 320, tab.page.url

    def visit(address):
        tab.page.goto("about:blank")
        tab.open(address)

    work = f"/assignments/{week.id}"
    shown = ["", "/edit", f"/attempts/{attempt['id']}", "?show=attempts", "?show=hardest", "?show=links"]
    people = [f"/{kind}/{quote(MARKUP, safe='')}" for kind in ("courses", "learners")]
    for address in ["/assignments", *(work + each for each in shown), *people]:
        visit(address)
        check()
    batch = f"/jobs/{job['id']}"
    for address in [batch, f"{batch}?show=rows", f"{batch}/rows/1", "/sets", f"/sets/{made['id']}", "/jobs"]:
        visit(address)
        check()
    tab.press(f"Delete {MARKUP}")
    expect(tab.page.get_by_role("dialog")).to_contain_text(MARKUP)
    check()
    visit(f"{batch}/rows/0")
    tab.shows_figures()
    tab.page.get_by_text("Measures and files").click()
    check()
    for address, name in [("/try", "Choose a file for the model"), ("/sets/new", "Choose files")]:
        visit(address)
        tab.choose(name, recording)
        check()
    visit("/class")
    tab.choose("Choose files", [listed, MODEL, recording])
    tab.sees("1 of 2 rows ready")
    check()


def test_a_class_can_be_run_and_heard_by_keyboard_alone(tab):
    keyboard = tab.page.keyboard

    def tab_to(target):
        expect(target).to_be_visible()
        for _ in range(25):
            keyboard.press("Tab")
            if target.evaluate("(element) => element === document.activeElement"):
                return
        raise AssertionError(f"Tab does not reach {target}")

    tab.open("/class")
    for name in ("Use the example class", "Start the analysis"):
        tab_to(tab.button(name))
        keyboard.press("Enter")
    tab.sees("12 of 12 rows analysed")
    tab_to(tab.link("S01"))
    for key in ("ArrowDown", "ArrowDown", *["ArrowRight"] * 3, "Tab"):
        keyboard.press(key)
    expect(tab.button("Report")).to_be_focused()
    keyboard.press("Shift+Tab")
    keyboard.press("Enter")
    tab.sees("S03 · Sentence 2")
    expect(tab.page.get_by_role("heading", level=1)).to_be_focused()
    tab_to(tab.button("Play attempt"))
    keyboard.press("Space")
    expect(tab.button("Stop attempt")).to_be_focused()


def test_the_page_works_under_a_prefix_that_the_service_does_not_know(new_tab, api):
    tab, prefix, strays = new_tab(api, signed_in=False), f"{api.url}/tools/intona/", []

    def proxy(route):
        url = route.request.url
        if not url.startswith(prefix):
            strays.append(url)
        route.continue_(url=url.replace(prefix, f"{api.url}/"))

    job = api.run("/v1/batches", **example_class())
    tab.page.route(re.compile("^http"), proxy)
    tab.page.goto(f"{prefix}#/jobs/{job['id']}")
    tab.page.get_by_label("API key").fill(api.key)
    tab.press("Sign in")
    tab.link(re.compile("^S01, sentence 1,")).click()
    tab.shows_figures()
    tab.press("Try it yourself")
    tab.sees("1.wav")
    tab.press("Try the example")
    tab.sees("out of 100")
    assert strays == []
