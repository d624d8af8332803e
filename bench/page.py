"""How quickly the web page opens and sorts a batch of 10,000 rows, and a gradebook of 2,000 learners.

python -m bench.page [CLASS] [--only batch|assignment]
"""

from statistics import median

from playwright.sync_api import Page, sync_playwright

from bench.classes import write_class
from bench.gradebook import large_assignment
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


def clicking(page: Page, key: str) -> float:
    return median(page.evaluate(CLICK, key) for _ in range(7))


def time_table(page: Page, name: str, address: str) -> None:
    def opening() -> tuple[float, float]:
        page.goto("about:blank")
        page.goto(address)
        page.wait_for_function("() => document.querySelector('main .mark')")
        marks = page.evaluate(PAINTED)
        page.wait_for_function("() => !document.querySelector('main .tabs').textContent.includes('…')")
        return marks, page.evaluate(PAINTED)

    marks, whole = map(median, zip(*(opening() for _ in range(5)), strict=True))
    print(f"  open the {name} {marks:.0f}; with all else that it shows {whole:.0f}")
    print(f"  sort it by grade {clicking(page, 'sort grade'):.0f}")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--only", choices=["batch", "assignment"])
    arguments = options.parse_args()
    with scratch() as folder, running() as (service, client), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program_path("chromium"), args=FLAGS)
        page = browser.new_page()
        page.add_init_script(f"if (location.host) localStorage.setItem('intona-key:/', '{KEY}')")
        print(f"{hardware()}, Chromium {browser.version}. Median ms until painted:")
        if arguments.only != "batch":
            time_table(page, "assignment", f"{client.url}/#/assignments/{large_assignment(service, 2000).id}")
        if arguments.only != "assignment":
            _, job = run_batch(client, write_class(arguments.source, folder, 10_000))
            time_table(page, "batch", f"{client.url}/#/jobs/{job['id']}")
            page.evaluate(CLICK, "tab rows")
            print(f"  sort all rows {clicking(page, 'sort mark'):.0f}")


if __name__ == "__main__":
    main()
