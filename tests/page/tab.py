"""A browser tab, driven by the names that a person sees."""

import json
import re
import zipfile
from pathlib import Path

from playwright.sync_api import expect

from tests.processes import EXAMPLES

MODEL = EXAMPLES / "NS_wav" / "1.wav"
SPOKEN = EXAMPLES / "Students_wav" / "S01_Sent01.wav"  # what the fake microphone hears
RISING = EXAMPLES / "Students_wav" / "S03_Sent01.wav"
DRAFTS = """new Promise((resolve) => {
    indexedDB.open("intona:/").onsuccess = ({target}) => {
        const all = target.result.transaction("drafts").objectStore("drafts").getAll();
        all.onsuccess = () => resolve(all.result);
    };
})"""


class Tab:
    def __init__(self, page, api):
        self.page, self.api = page, api
        self.complaints = []
        # The browser logs each refused request. A test that provokes some says so here.
        self.expects_refusals = False
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("console", self._heard)

    def _heard(self, message):
        is_expected = self.expects_refusals and message.text.startswith("Failed to load resource")
        if message.type == "error" and not is_expected:
            self.complaints.append(f"{message.text} at {message.location['url']}")

    def open(self, address):
        self.page.goto(f"{self.api.url}/#{address}")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=isinstance(name, str))

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=isinstance(name, str))

    def press(self, name):
        self.button(name).click()

    def confirm(self, name):
        self.page.get_by_role("dialog").get_by_role("button", name=name).click()

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def is_titled(self, title):
        expect(self.page.get_by_role("heading", level=1)).to_have_text(title)

    def is_alerted(self, text):
        expect(self.page.get_by_role("alert")).to_contain_text(text)

    def choose(self, name, files):
        with self.page.expect_file_chooser() as chooser:
            self.press(name)
        chooser.value.set_files(files)

    def drop(self, text, *paths):
        """Drag files or folders from the disk onto the element that shows `text`."""
        target = self.page.get_by_text(text)
        target.scroll_into_view_if_needed()
        box, devtools = target.bounding_box(), self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        for step in ("dragEnter", "dragOver", "drop"):
            event = {"type": step, "x": box["x"] + 5, "y": box["y"] + 5, "data": data}
            devtools.send("Input.dispatchDragEvent", event)

    def download(self, name):
        with self.page.expect_download() as download:
            self.press(name)
        return Path(download.value.path())

    def until(self, condition):
        # Playwright's own waiting for a script's result uses eval, which the page's policy forbids.
        for _ in range(3000):
            if self.page.evaluate(condition):
                return
            self.page.wait_for_timeout(20)
        raise AssertionError(f"Gave up waiting for {condition}")

    def waits_for_draft(self, text):
        """Until the browser has stored a form that holds `text`. No person reloads faster than that."""
        self.until(f"async () => JSON.stringify(await ({DRAFTS})).includes({json.dumps(json.dumps(text))})")

    def shown_job(self):
        """The job that the page has gone to, once it has ended."""
        expect(self.page).to_have_url(re.compile(r"#/jobs/\w"))
        return self.api.ended({"id": re.search(r"#/jobs/([\w-]+)", self.page.url)[1]})

    def shows_figures(self):
        self.until("[...document.querySelectorAll('figure img')].filter((i) => i.naturalWidth).length === 2")

    def tile(self, name):
        """A score or a grade, by the start of its spoken name."""
        return self.page.get_by_label(re.compile(f"^{re.escape(name)}, "))

    def role_of(self, path):
        listing = self.page.locator("details", has_text="see or change")
        listing.evaluate("(details) => (details.open = true)")
        listing.get_by_label("Find a file").fill(path)
        return listing.get_by_label(f"Role of {path}", exact=True)

    def students(self):
        return self.page.locator("tbody th > :first-child")


def score_shown(score):
    return str(int(score + 0.5))


def zipped(path, entries):
    with zipfile.ZipFile(path, "w") as archive:
        for name, source in entries.items():
            archive.write(source, name)
    return path


def sheet(*rows, header="Sent_NO,Student,Audio_File"):
    return "sheet.csv", "\n".join([header, *rows]).encode()
