"""A course's learners, so that the gradebook also lists those who have not begun."""

import threading
from contextlib import suppress

from flask import current_app
from msgspec import Struct

from intona_service.context import backend
from intona_service.lti.messages import Person, Role
from intona_shared.errors import Problem
from intona_shared.lti.calls import ROSTER_SCOPE, PlatformError, Services, parsed
from intona_shared.lti.records import Activity, Member, Platform
from intona_shared.store.database import OUTAGES, Database
from intona_shared.store.lti_courses import add_roster, note_roster_error

WAITED_SECONDS = 3
MOST_PAGES = 500
MEDIA_TYPE = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
_WHAT = "the request for its roster"


class _Entry(Person, kw_only=True):
    user_id: str | int
    status: str = "Active"


class _Page(Struct):
    members: list[_Entry]


def refresh_roster(platform: Platform, activity: Activity, url: str | None) -> None:
    """Waits only a moment: a slow LMS must not keep the teacher out. Each of their launches does it anew."""
    arguments = (backend().database, current_app.extensions["intona.lti"], platform, activity, url)

    def refresh() -> None:
        with suppress(Problem, *OUTAGES):  # the assignment was deleted meanwhile, or the database is away
            _refresh(*arguments)

    thread = threading.Thread(target=refresh, daemon=True)
    thread.start()
    thread.join(WAITED_SECONDS)


def _refresh(
    database: Database, services: Services, platform: Platform, activity: Activity, url: str | None
) -> None:
    try:
        if url is None:
            raise PlatformError("The LMS does not share its roster with Intona.")
        for _ in range(MOST_PAGES):
            answer = services.call(_WHAT, platform, ROSTER_SCOPE, url, MEDIA_TYPE)
            learners = [
                Member(platform.learner_id(str(each.user_id)), str(each.user_id), each.full_name)
                for each in parsed(_WHAT, answer, _Page).members
                if each.status == "Active" and each.role == Role.LEARNER
            ]
            add_roster(database, activity.assignment_id, learners)
            if (url := answer.next_page) is None:
                return note_roster_error(database, activity.course_id, None)
        raise PlatformError(f"The LMS's roster has more than {MOST_PAGES} pages.")
    except PlatformError as error:
        note_roster_error(
            database, activity.course_id, f"Learners who have not begun may be missing. {error}"
        )
