"""How quickly the web page opens and sorts 10,000 rows: python -m bench.page [CLASS]"""

from statistics import median

from playwright.sync_api import sync_playwright

from bench.classes import write_class
from bench.harness import hardware, parser, run_batch, running, scratch
from tests.page.conftest import FLAGS
from tests.processes import KEY
from tests.servers import program_path

PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
CLICK = f"""async key => {{
    const start = performance.now();
    document.querySelector(`[data-key='${{key}}']`).click();
    return await {PAINTED} - start;
}}"""


def main() -> None:
    source = parser(__doc__).parse_args().source
    with scratch() as folder, running() as (_, client), sync_playwright() as playwright:
        _, job = run_batch(client, write_class(source, folder, 10_000))
        browser = playwright.chromium.launch(executable_path=program_path("chromium"), args=FLAGS)
        page = browser.new_page()
        page.add_init_script(f"if (location.host) localStorage.setItem('intona-key:/', '{KEY}')")

        def open_job() -> float:
            page.goto("about:blank")
            page.goto(f"{client.url}/#/jobs/{job['id']}")
            page.wait_for_function("() => document.querySelector('main .mark')")
            return page.evaluate(PAINTED)

        print(f"{hardware()}, Chromium {browser.version}. Median ms until painted:")
        print(f"  open {median(open_job() for _ in range(5)):.0f}")
        print(f"  sort the students {median(page.evaluate(CLICK, 'sort mean') for _ in range(7)):.0f}")
        page.evaluate(CLICK, "tab rows")
        print(f"  sort all rows {median(page.evaluate(CLICK, 'sort mark') for _ in range(7)):.0f}")


if __name__ == "__main__":
    main()
