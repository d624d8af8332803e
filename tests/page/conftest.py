import pytest
from playwright.sync_api import expect, sync_playwright

from tests.page.tab import SPOKEN, Tab
from tests.processes import Api, intona, wait_for
from tests.servers import program_path

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
    "--use-fake-device-for-media-stream",
    f"--use-file-for-fake-audio-capture={SPOKEN}%noloop",
]
PATIENCE_MS = 30_000


# Not for the session: while Playwright is open, it holds this thread's event loop.
@pytest.fixture(scope="module")
def browser():
    chromium = program_path("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def new_tab(browser):
    """Opens browsers that share nothing. A script error or a breach of the policy in one fails the test."""
    tabs = []

    def make(api, *, signed_in=True, **options):
        held = [{"name": "intona-key:/", "value": api.key}] if signed_in else []
        state = {"cookies": [], "origins": [{"origin": api.url, "localStorage": held}]}
        context = browser.new_context(storage_state=state, **options)
        context.set_default_timeout(PATIENCE_MS)
        tabs.append(Tab(context.new_page(), api))
        return tabs[-1]

    yield make
    complaints = [complaint for tab in tabs for complaint in tab.complaints]
    for tab in tabs:
        tab.page.context.close()
    assert complaints == []


@pytest.fixture
def tab(new_tab, api):
    return new_tab(api)


@pytest.fixture
def second_api(service, api, tmp_path):
    """Another API process on the service's store, which a test may stop. Its links last two seconds."""
    with intona("api", tmp_path, data=service.data, link_seconds=2) as program:
        wait_for(program.api.is_ready)
        program.api = Api(program.api.url, api.key)
        yield program
