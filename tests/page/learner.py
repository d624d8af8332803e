"""A learner's phone, with the practice page open."""

import re

from tests.page.tab import Tab

PHONE = {"width": 360, "height": 700}
VIOLIN = "My neighbour is learning the violin."


def link_of(assignment, learner, **fields):
    return assignment.call("POST", "tokens", learner=learner, **fields).json()["url"]


def open_phone(new_tab, api, url=None, **options) -> Tab:
    options = {"viewport": PHONE, "has_touch": True, "permissions": ["microphone"]} | options
    tab = new_tab(api, signed_in=False, **options)
    if url:
        tab.page.goto(url)
    return tab


def speak(scope, start="Record", stop="Stop and send"):
    """Record until the fake microphone has said its sentence. `scope` is a page or a frame."""
    scope.get_by_role("button", name=start, exact=True).click()
    scope.locator(".recording").filter(has_text=re.compile(r" ([3-9]|\d\d) ?\D")).wait_for()
    scope.get_by_role("button", name=stop).click()


def attempts_of(assignment):
    return assignment.read("attempts")["results"]
