"""What a teacher's token reaches, and which assignment an activity opens."""

import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from tests.api.test_privacy import keyed_routes
from tests.assignments import Assignment, recording
from tests.classes import REFERENCES
from tests.lti.course import gradebook, practise, sending, settled
from tests.lti.lms import CLAIM, TEACHER
from tests.processes import run_command, wait_for

ONE = "/v1/assignments/{assignment_id}"
OPEN_TO_TEACHERS = {
    *((method, "/v1/assignments") for method in ("get", "post")),
    *((method, ONE) for method in ("get", "patch")),
    *(("get", f"{ONE}/{part}") for part in ("gradebook", "attempts", "summary", "lms")),
    *((method, ONE + "/gradebook/{learner}") for method in ("put", "delete")),
    *((method, ONE + "/gradebook/{learner}/{sent_no}") for method in ("put", "delete")),
    *((method, ONE + "/attempts/{attempt_id}") for method in ("get", "patch", "delete")),
    ("post", f"{ONE}/lms/send"),
    ("get", "/v1/jobs/{job_id}"),
    ("get", "/v1/jobs/{job_id}/results"),
    ("get", "/v1/reference-sets/{set_id}"),
}


def test_a_teacher_reaches_only_their_course_on_every_route(api, lms, week):
    teacher, own = lms.enter(TEACHER, week.id), practise(lms.enter("3", week.id))
    neighbours = Assignment(api, title="SECRET")
    theirs = practise(lms.enter("3", neighbours.id, course="other"))
    private = Assignment(api, title="SECRET", course=week.read()["course"])
    plain = api.run("/v1/comparisons", student=recording(1, 1), reference=REFERENCES[0])
    learner = own["result"]["learner"]

    def answer(method, path, assignment, job_id):
        ids = {"assignment_id": assignment.id, "job_id": job_id, "attempt_id": f"{job_id}-0", "sent_no": "1"}
        ids |= {"set_id": assignment.set_id, "learner": learner}
        return teacher.call(method, re.sub("{(.*?)}", lambda name: ids.get(name[1], "x"), path))

    assert set(keyed_routes(api)) > OPEN_TO_TEACHERS
    for method, path in sorted(
        keyed_routes(api), key=lambda route: (route[0] == "delete", "attempt" in route[1])
    ):
        if (method, path) not in OPEN_TO_TEACHERS:
            assert answer(method, path, week, own["id"]).status_code == 403, path
        elif (method, path) != ("post", "/v1/assignments"):
            if "{" in path:
                assert answer(method, path, neighbours, theirs["id"]).status_code == 404, path
                assert answer(method, path, private, plain["id"]).status_code == 404, path
            seen = answer(method, path, week, own["id"])
            assert seen.ok and "SECRET" not in seen.text, path
    assert teacher.get(f"{week.path}/attempts/{theirs['id']}-0").status_code == 404
    assert teacher.call("PATCH", week.path, json={"course": "EN101"}).status_code == 403
    made = [
        teacher.call("POST", "/v1/assignments", json={"title": "2", "reference_set": each.set_id})
        for each in (week, neighbours, private)
    ]
    assert [each.status_code for each in made] == [201, 422, 422]
    assert [each["title"] for each in teacher.get("/v1/assignments").json()["results"]] == ["2", "Week 1"]


def test_choosing_offers_only_the_courses_sets(api, lms, week, service):
    teacher, neighbour = lms.enter(TEACHER), lms.enter(TEACHER, course="other")

    def offered(client):
        return [each["id"] for each in client.get("/lti/choices").json()["sets"]]

    recorded = teacher.submit("/lti/sets", references=REFERENCES[0])["id"]
    assert (offered(teacher), offered(neighbour)) == ([recorded], [])
    assert teacher.call("POST", f"/lti/deep-links/{week.id}").status_code == 404
    given = run_command("lti", "give", week.set_id, lms.platform.course_id("1", "other"), data=service.data)
    assert given.returncode == 0 and offered(neighbour) == [week.set_id]
    for outsider in (api, lms.enter("3", week.id), lms.enter(TEACHER, week.id)):
        assert (
            outsider.get("/lti/choices").status_code
            == outsider.post("/lti/sets", name="x").status_code
            == 403
        )


def test_a_copied_course_keeps_the_sentences_and_starts_empty(api, lms, week):
    practise(lms.enter("3", week.id))
    week.call("PATCH", due_at="2020-01-01T00:00:00Z", max_attempts=3)
    api.call("DELETE", f"/v1/reference-sets/{week.set_id}")
    with ThreadPoolExecutor(4) as pool:
        learners = list(pool.map(lambda user: lms.enter(user, week.id, course="next"), "4568"))
    teacher = lms.enter(TEACHER, week.id, course="next")
    assert {each.assignment for each in learners} == {teacher.assignment} != {week.id}
    copy = teacher.get(teacher.path).json()
    assert (copy["sentences"], copy["max_attempts"], copy["due_at"]) == (["1", "2"], 3, None)
    assert list(gradebook(teacher)) == list("4568") and teacher.get(week.path).status_code == 404
    practise(learners[0])
    settled(teacher, "4")
    assert lms.grade("4", "next.1") and not lms.grade("4") and len(week.gradebook()) == 1
    week.call("DELETE")
    assert lms.enter(TEACHER, week.id, course="next").assignment == teacher.assignment
    assert gradebook(lms.enter(TEACHER, week.id, course="third")) == {}


def test_a_typed_id_opens_no_gradebook_that_exists_and_nothing_of_another_owner(lms, week, new_owner):
    week.attempt("SECRET", 1, 1)
    teacher = lms.enter(TEACHER, week.id)
    assert teacher.assignment != week.id and gradebook(teacher) == {} and not week.read()["lms"]
    assert lms.launch(lms.claims(TEACHER, Assignment(new_owner()).id)).status_code == 404


def test_the_same_ids_on_two_platforms_are_two_people_in_two_courses(lms, new_lms, week):
    here, there = lms.enter("3", week.id), new_lms().enter("3", week.id)
    assert here.assignment != there.assignment
    assert gradebook(here)["3"]["learner"] != gradebook(there)["3"]["learner"]


def test_any_user_id_and_name_make_a_learner_whom_the_api_can_name(lms, week):
    lms.enter("é/" * 127, week.id, {"name": "Zoé\n\0" + "x" * 300, f"{CLAIM}context": None})
    ((learner, entry),) = week.gradebook().items()
    assert entry["name"].startswith("Zoé x") and week.attempt(learner, 1, 1)["learner"] == learner
    wait_for(lambda: lms.grade("é/" * 127))


def test_the_roster_lists_active_learners_from_every_page(lms, week):
    lms.members = [{"user_id": user, "roles": ["Learner"], "name": f"User {user}"} for user in "345"]
    lms.members += [
        {"user_id": TEACHER, "roles": ["Instructor"]},
        {"user_id": "8", "roles": ["Learner"], "status": "Inactive"},
    ]
    teacher = lms.enter(TEACHER, week.id)
    wait_for(lambda: list(gradebook(teacher)) == list("345"))
    assert {sending(teacher, user)["state"] for user in "345"} == {"none"} and lms.posts == []


def test_a_roster_that_hangs_or_fails_does_not_keep_the_teacher_out(lms, week):
    lms.members = [{"roles": ["Learner"]}]
    lms.may_answer.clear()
    teacher = lms.enter(TEACHER, week.id)
    lms.may_answer.set()
    assert "user_id" in wait_for(lambda: teacher.get(f"{week.path}/lms").json()["roster_error"])


def test_erasing_a_learner_leaves_nothing_of_them(api, lms, week, service):
    learner = lms.enter("erased-user", week.id, {"name": "Erased Name"})
    job = practise(learner)
    settled(lms.enter(TEACHER, week.id), "erased-user")
    assert api.call("DELETE", f"/v1/learners/{job['result']['learner']}").status_code == 204
    with closing(sqlite3.connect(f"file:{service.data}/intona.sqlite3?mode=ro", uri=True)) as database:
        assert [line for line in database.iterdump() if "erased-user" in line or "Erased Name" in line] == []
    assert learner.get(week.path).status_code == 401 and len(lms.posts) == 1
