"""Which grades reach the LMS, and that they do so through its failures and ours."""

import pytest

from intona_service.assignment_schemas import SendingPageSchema
from tests.assignments import Assignment
from tests.classes import REFERENCES
from tests.lti.course import gradebook, override, practise, register, send_again, sending, settled
from tests.lti.lms import GRADES, TEACHER, running_lms
from tests.processes import intona, run_command, wait_for


@pytest.fixture
def teacher(lms, week):
    return lms.enter(TEACHER, week.id)


@pytest.fixture
def learner(lms, week):
    return lms.enter("3", week.id)


def test_a_result_an_override_and_a_comment_go_by_themselves(lms, week, teacher, learner):
    assert sending(teacher, "3")["state"] == "none"
    practise(learner)
    assert settled(teacher, "3")["sent_grade"] == lms.grade("3") == gradebook(teacher)["3"]["grade"] > 0
    override(teacher, "3", grade=5, comment="Très <bien>")
    settled(teacher, "3")
    override(teacher, "3", method="DELETE")
    override(teacher, "3", "1", grade=2)
    settled(teacher, "3")
    assert lms.grade("3") == 1 and (lms.posts[1]["scoreGiven"], lms.posts[1]["comment"]) == (5, "Très <bien>")
    (handed_in,) = {post["submission"]["submittedAt"] for post in lms.posts}
    assert handed_in < lms.posts[0]["timestamp"]
    assert SendingPageSchema().validate(week.read("lms")) == {}


def test_nothing_goes_for_one_who_only_launched_or_whose_grade_is_held(lms, week, teacher, learner):
    override(teacher, "3", comment="Please begin.")
    send_again(teacher, "3")
    assert sending(teacher, "3")["state"] == "none"
    learner.post("/v1/comparisons", student=REFERENCES[0], assignment=week.id, sent_no="1", wait=60)
    assert "flagged" in settled(teacher, "3", "held")["reason"]
    week.call("PATCH", missing="hold")
    override(teacher, "3", "1", accept=True)
    assert teacher.get(f"{week.path}/attempts").json()["results"][0]["accepted"]
    assert teacher.get(f"{week.path}/attempts?to_check=true").json()["results"] == []
    send_again(teacher, "3")
    assert "No score for sentence “2”" in settled(teacher, "3", "held")["reason"] and lms.posts == []
    practise(learner, 1, 2)
    assert settled(teacher, "3")["sent_grade"] == lms.grade("3")


@pytest.mark.parametrize("cause", ["duplicate", "deleted", "moved", "rule"])
def test_a_fall_that_the_teacher_did_not_give_waits_for_them(lms, week, teacher, learner, cause):
    attempt = f"{week.path}/attempts/{practise(learner)['id']}-0"
    before = settled(teacher, "3")["sent_grade"]
    {
        "duplicate": lambda: practise(lms.enter("4", week.id)),
        "deleted": lambda: teacher.call("DELETE", attempt),
        "moved": lambda: teacher.call("PATCH", attempt, json={"learner": "someone"}),
        "rule": lambda: week.call("PATCH", sentences=["1", "2", "3"]),
    }[cause]()
    override(teacher, "3", comment="No consent to the fall.")
    override(teacher, "3", comment="Nor is this.")
    send_again(teacher)
    assert f"fell from {before:g}" in settled(teacher, "3", "held")["reason"] and len(lms.posts) == 1
    send_again(teacher, "3")
    settled(teacher, "3")
    assert lms.grade("3") == gradebook(teacher)["3"]["grade"] < before


def test_launching_again_sends_nothing_again(lms, week, teacher, learner):
    practise(learner)
    sent = settled(teacher, "3")
    lms.enter("3", week.id, {"name": "A new name"})
    assert sending(lms.enter(TEACHER, week.id), "3") == sent


def test_an_outage_and_a_forgotten_token_are_outlasted(lms, teacher, learner):
    lms.failures = ["503 Service Unavailable", "409 Earlier timestamp"]
    override(teacher, "3", grade=70)
    assert "503" in wait_for(lambda: sending(teacher, "3")["reason"])
    lms.tokens.clear()
    assert settled(teacher, "3")["reason"] is None and lms.grade("3") == 70


def test_a_refusal_says_why_and_can_be_sent_again(lms, teacher, learner):
    lms.failures = ["400 User is not enrolled"]
    override(teacher, "3", grade=70)
    assert "400 User is not enrolled" in settled(teacher, "3", "refused")["reason"]
    send_again(teacher)
    assert settled(teacher, "3")["sent_grade"] == 70 and len(lms.posts) == 2


def test_the_latest_grade_wins_while_the_lms_hangs_and_other_platforms_go_on(
    lms, new_lms, week, teacher, learner
):
    lms.may_answer.clear()
    override(teacher, "3", grade=90)
    wait_for(lambda: lms.posts)
    for grade in (80, 60):
        override(teacher, "3", grade=grade)
    other = new_lms()
    practise(other.enter("3", week.id))
    wait_for(lambda: other.grade("3"))
    lms.may_answer.set()
    settled(teacher, "3")
    assert lms.grade("3") == 60 and {post["scoreGiven"] for post in lms.posts} == {90, 60}


def test_a_column_on_another_host_is_not_called_until_the_operator_allows_it(lms, new_lms, week, service):
    school = new_lms(registered=False)
    school.tokens, column = lms.tokens, {GRADES: {"lineitem": f"{school.url}/items/2.1?type_id=1"}}
    teacher = lms.enter(TEACHER, week.id, column)
    practise(lms.enter("3", week.id, column))
    command = settled(teacher, "3", "refused")["reason"].split("`")[1]
    assert school.posts == [] and run_command(*command.split()[1:], data=service.data).returncode == 0
    send_again(teacher)
    assert settled(teacher, "3")["sent_grade"] == school.grade("3")


def test_grades_follow_an_activitys_column_and_its_assignment(api, lms, week):
    teacher = lms.enter(TEACHER, week.id, {GRADES: {}})
    practise(lms.enter("3", week.id, {GRADES: None}))
    assert "no grade in the LMS" in settled(teacher, "3", "held")["reason"]
    for activity in "12":
        lms.enter(TEACHER, week.id, activity=activity)
    assert settled(teacher, "3")["sent_grade"] == lms.grade("3", "2.1") == lms.grade("3", "2.2")
    lms.enter(TEACHER, Assignment(api, reference_set=week.set_id).id, activity="2")
    override(teacher, "3", grade=1)
    settled(teacher, "3")
    assert lms.grade("3", "2.1") == 1 != lms.grade("3", "2.2")


def test_choosing_other_sentences_lowers_no_grade_in_the_column(api, lms, week, teacher, learner):
    override(teacher, "3", grade=100)
    settled(teacher, "3")
    anew = Assignment(api, reference_set=week.set_id)
    practise(lms.enter("3", anew.id))
    teacher = lms.enter(TEACHER, anew.id)
    assert "fell from 100" in settled(teacher, "3", "held")["reason"] and lms.grade("3") == 100
    send_again(teacher, lowered=True)
    assert settled(teacher, "3")["sent_grade"] == lms.grade("3") < 100


def test_an_activity_that_was_deleted_in_the_lms_is_forgotten(lms, week, teacher, learner):
    lms.enter(TEACHER, week.id, activity="2")
    lms.failures = [404]
    override(teacher, "3", grade=70)
    assert settled(teacher, "3")["sent_grade"] == 70 and len(lms.grades) == 1


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_grade_outlives_a_kill_in_mid_post(tmp_path, request, database):
    store = (
        {"database_url": request.getfixturevalue("postgres").new_database()} if database != "sqlite" else {}
    )
    with intona("serve", tmp_path, concurrency=1, **store) as service, running_lms(service.api.url) as lms:
        service.api.wait_until_ready()
        week = Assignment(service.api)
        register(lms, "default", data=service.data, **store)
        teacher = lms.enter(TEACHER, week.id)
        lms.may_answer.clear()
        lms.failures = [502]
        practise(lms.enter("3", week.id))
        wait_for(lambda: lms.posts)
        service.kill()
        lms.may_answer.set()
        service.start()
        service.api.wait_until_ready()
        assert settled(teacher, "3")["sent_grade"] == lms.grade("3") == gradebook(teacher)["3"]["grade"]
        assert gradebook(lms.enter(TEACHER, week.id, course="next")) == {}
