"""A whole class at one moment: python -m bench.crowd [CLASS] [--learners N]

On default settings, each learner posts an attempt to an assignment, waits for it, and opens its figure and
both recordings. Any error or early answer makes it fail. Some learners first do the same alone.
"""

import csv
import sys
from statistics import median

from bench.classes import write_class
from bench.harness import hardware, parser, running, scratch, weighed
from tests.assignments import Assignment
from tests.crowd import flawless, run_crowd

ALONE = 20


def main() -> int:
    options = parser(__doc__)
    options.add_argument("--learners", type=int, default=300)
    given = options.parse_args()
    print(hardware())
    with scratch() as folder, running() as (service, _):
        sheet = write_class(given.source, folder, ALONE + given.learners)
        with sheet.open() as lines:
            attempts = [
                (
                    row["Sent_NO"],
                    (row["Audio_File"], (folder / "Students_wav" / row["Audio_File"]).read_bytes()),
                )
                for row in csv.DictReader(lines)
            ]
        models = sorted(folder.glob("NS_wav/*"))
        set_id = service.api.submit("/v1/reference-sets", references=models, sheet=sheet)["id"]
        first, second = (Assignment(service.api, reference_set=set_id) for _ in range(2))
        alone = [run_crowd(first, [attempt]) for attempt in attempts[:ALONE]]
        with weighed(service) as peaks:
            crowd = run_crowd(second, attempts[ALONE:])
    scored, done = (
        median(each for one in alone for each in getattr(one, part)) for part in ("scored", "done")
    )
    print(f"Alone, the median: scored in {1000 * scored:.0f} ms, with files in {1000 * done:.0f} ms.")
    print(f"{given.learners} learners: {dict(crowd.outcomes)}")
    if crowd.done:
        print(f"All scored in {max(crowd.scored):.2f} s, and done in {max(crowd.done):.2f} s.")
        print(f"The median learner was done in {median(crowd.done):.2f} s.")
        print(f"An API process took {peaks.api:.0f} MB.")
    return int(crowd.outcomes != flawless(given.learners))


if __name__ == "__main__":
    sys.exit(main())
