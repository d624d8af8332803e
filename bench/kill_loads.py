"""What goes on beside the batch while bench.kills kills processes."""

import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from itertools import count, product
from typing import Any, Protocol

import requests

from tests.assignments import Assignment, recording
from tests.lti.course import register
from tests.lti.lms import TEACHER, running_lms
from tests.processes import Api, Program, wait_for

SPEAKERS, SENTENCES = (1, 2, 3), (1, 2, 3, 4)
PAUSE_SECONDS = 0.1
PATIENCE_SECONDS = 300


class Load(Protocol):
    """Made before the first kill, with the API's process and a stack for what it starts."""

    def __init__(self, stack: ExitStack, front: Program) -> None: ...

    def run(self, is_over: threading.Event) -> None:
        """Work until `is_over`, and repeat whatever got no answer."""

    def settle(self) -> tuple[int, list[str]]:
        """Wait for the work to end. Returns the number of rows that it added, and each fault found."""

    def outcome(self) -> Any:
        """What must equal the undisturbed run's."""


class Attempts:
    """Three learners post to an assignment with their tokens, each sentence at least once."""

    def __init__(self, stack: ExitStack, front: Program) -> None:
        self.api, self.assignment = front.api, Assignment(front.api)
        self.learners = {speaker: self._let_in(f"S{speaker}") for speaker in SPEAKERS}
        self.posted: list[tuple[str, Any]] = []

    def _let_in(self, name: str) -> Api:
        return self.assignment.as_learner(name)

    def _gradebook(self) -> dict[str, Any]:
        """By the name that `_let_in` was given, to which an LMS's learner has a prefix."""
        return {key.rpartition(":")[2]: entry for key, entry in self.assignment.gradebook().items()}

    def run(self, is_over: threading.Event) -> None:
        for turn in count():
            for speaker, sentence in product(SPEAKERS, SENTENCES):
                if turn and is_over.wait(PAUSE_SECONDS):
                    return
                key = f"{self.assignment.id}-{turn}-{sentence}"
                self.posted.append(
                    (f"S{speaker}", self._post(self.learners[speaker], speaker, sentence, key))
                )

    def _post(self, learner: Api, speaker: int, sentence: int, key: str) -> Any:
        fields = {
            "assignment": self.assignment.id,
            "sent_no": str(sentence),
            "student": recording(speaker, sentence),
        }

        def accepted() -> Any:
            with suppress(requests.RequestException):
                answer = learner.post("/v1/comparisons", headers={"Idempotency-Key": key}, **fields)
                assert answer.status_code in (202, 503), answer.text
                return answer.ok and answer.json()
            return None

        return wait_for(accepted, PATIENCE_SECONDS)

    def settle(self) -> tuple[int, list[str]]:
        scores = {
            f"{job['id']}-0": self.api.ended(job, PATIENCE_SECONDS)["result"]["score"]
            for _, job in self.posted
        }
        kept, url = [], f"{self.assignment.path}/attempts?limit=1000"
        while url:
            page = self.api.get(url).json()
            kept, url = kept + [(each["id"], each["score"]) for each in page["results"]], page["next"]
        graded = {
            learner: sum(sentence["attempts"] for sentence in entry["sentences"])
            for learner, entry in self._gradebook().items()
        }
        checks = {
            "an attempt has no score": None not in scores.values(),
            "the assignment's attempts are not those that were posted": Counter(kept)
            == Counter(scores.items()),
            "the gradebook counts other attempts": graded == Counter(learner for learner, _ in self.posted),
        }
        return len(self.posted), [fault for fault, holds in checks.items() if not holds]

    def outcome(self) -> Any:
        return {name: entry["our_grade"] for name, entry in self._gradebook().items()}


class GradeReturn(Attempts):
    """The same from an LMS's launches. The last grade of each must reach that LMS.

    Best scores soon stop changing, so a teacher gives a new grade after each attempt.
    """

    def __init__(self, stack: ExitStack, front: Program) -> None:
        url = front.options["env"].get("INTONA_DATABASE_URL")
        store = {"database_url": url} if url else {}
        self.lms = register(
            stack.enter_context(running_lms(front.api.url)), "default", data=front.data, **store
        )
        super().__init__(stack, front)
        self.keys = {key.rpartition(":")[2]: key for key in self.assignment.gradebook()}
        self.given: dict[str, int] = {}

    def _let_in(self, name: str) -> Api:
        self.lms.enter(TEACHER, self.assignment.id)
        return self.lms.enter(name, self.assignment.id)

    def _post(self, learner: Api, speaker: int, sentence: int, key: str) -> Any:
        name, grade = f"S{speaker}", 1 + len(self.posted) % 100

        def overridden() -> bool:
            with suppress(requests.RequestException):
                return self.assignment.call("PUT", "gradebook", self.keys[name], grade=grade).ok
            return False

        job = super()._post(learner, speaker, sentence, key)
        wait_for(overridden, PATIENCE_SECONDS)
        self.given[name] = grade
        return job

    def settle(self) -> tuple[int, list[str]]:
        added, faults = super().settle()
        due = self.given
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (got := {name: self.lms.grade(name) for name in due}) != due and time.monotonic() < deadline:
            time.sleep(PAUSE_SECONDS)
        print(f"The LMS received {len(self.lms.posts)} grades.")
        if got != due:
            faults.append(f"the LMS has the grades {got}, and the teacher gave {due}")
        return added, faults


# Each of these runs in both the undisturbed and the disturbed installation.
LOADS: list[type[Load]] = [Attempts, GradeReturn]
