"""Short ways to register an LMS, and to act in one of its courses."""

from contextlib import closing
from urllib.parse import quote

from intona_shared.lti.records import Platform
from intona_shared.settings import Settings
from intona_shared.store.database import Database
from intona_shared.store.lti_platforms import add_platform
from tests.assignments import recording
from tests.processes import wait_for


def register(lms, owner, **settings):
    urls = (f"{lms.url}/{name}" for name in ("auth", "token", "certs"))
    lms.platform = Platform(owner, lms.url, lms.client_id, *urls, ["1"], [])
    with closing(Database(Settings(**settings))) as database:
        add_platform(database, lms.platform, may_change=False)
    return lms


def practise(learner, speaker=1, sentence=1):
    fields = {
        "student": recording(speaker, sentence),
        "assignment": learner.assignment,
        "sent_no": str(sentence),
    }
    answer = learner.post("/v1/comparisons", wait=60, **fields)
    assert answer.status_code == 200, answer.text
    return answer.json()


def gradebook(client):
    """By the LMS's user id."""
    found = client.get(f"{client.path}/gradebook").json()["results"]
    return {each["learner"].rpartition(":")[2]: each for each in found}


def sending(teacher, user):
    found = teacher.get(f"{teacher.path}/lms").json()["results"]
    return next((each for each in found if each["learner"].endswith(f":{user}")), None)


def settled(teacher, user, state="sent"):
    return wait_for(
        lambda: (now := sending(teacher, user))["state"] == state and now, what=f"the state {state}"
    )


def override(teacher, user, *sentence, method="PUT", **fields):
    learner = quote(gradebook(teacher)[user]["learner"], safe="")
    answer = teacher.call(method, "/".join([teacher.path, "gradebook", learner, *sentence]), json=fields)
    assert answer.ok, answer.text


def send_again(teacher, user=None, **fields):
    who = {"learner": gradebook(teacher)[user]["learner"]} if user else {}
    assert teacher.call("POST", f"{teacher.path}/lms/send", json=who | fields).status_code == 204
