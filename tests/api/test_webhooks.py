import re
import time
from email.utils import formatdate

import pytest
import requests
from standardwebhooks import Webhook, WebhookVerificationError

from intona_shared import outgoing
from intona_shared.settings import Settings
from tests.classes import large_class
from tests.processes import example_class, example_pair, run_command, wait_for
from tests.receiver import receiver

PAIR = "/v1/comparisons"


def secret_of(service, owner):
    return re.search(
        rf"{owner} +webhook secret (\S+)", run_command("keys", "list", "--data", service.data).stdout
    )[1]


def settled(api, job):
    return wait_for(lambda: (state := api.job(job)["webhook"])["status"] != "pending" and state)


def test_each_ending_is_sent_and_verifies_with_the_owners_secret_only(api, service):
    with receiver() as lms:
        good = api.submit(PAIR, **example_pair(), webhook_url=lms.url)
        bad = api.submit(PAIR, **example_pair() | {"student": ("a.wav", b"")}, webhook_url=lms.url)
        canceled = api.submit("/v1/batches", **large_class(2000, distinct=12), webhook_url=lms.url)
        api.call("POST", f"/v1/jobs/{canceled['id']}/cancel")
        wait_for(lambda: len(lms.calls) == 3)
    verifier = Webhook(secret_of(service, api.owner))
    events = {event["type"]: event["data"] for event in (verifier.verify(*call) for call in lms.calls)}
    sent = {kind: job["id"] for kind, job in events.items()}
    assert sent == {"job.succeeded": good["id"], "job.failed": bad["id"], "job.canceled": canceled["id"]}
    assert requests.get(events["job.succeeded"]["result"]["links"]["contours"]).ok
    with pytest.raises(WebhookVerificationError):
        Webhook(secret_of(service, "default")).verify(*lms.calls[0])


def test_a_failure_is_retried_under_one_id_and_a_redirect_is_not_followed(api):
    with receiver() as elsewhere, receiver(500, 307, location=elsewhere.url) as lms:
        state = settled(api, api.submit(PAIR, **example_pair(), webhook_url=lms.url))
    assert state == {"status": "delivered", "attempts": 3, "error": None}
    assert (len({headers["webhook-id"] for _, headers in lms.calls}), elsewhere.calls) == (1, [])


def test_a_receiver_that_is_gone_is_called_only_once(api):
    with receiver(410) as lms:
        state = settled(api, api.submit(PAIR, **example_pair(), webhook_url=lms.url))
    assert state == {"status": "failed", "attempts": 1, "error": "The receiver answered 410."}


@pytest.mark.parametrize("form", ["seconds", "date", "nonsense"])
def test_a_retry_waits_as_long_as_the_receiver_asks(api, form):
    start = time.time()
    asked = {"seconds": "2", "date": formatdate(start + 3, usegmt=True), "nonsense": "soon"}[form]
    with receiver(429, retry_after=asked) as lms:
        state = settled(api, api.submit(PAIR, **example_pair(), webhook_url=lms.url))
    assert (state["status"], state["attempts"]) == ("delivered", 2)
    assert form == "nonsense" or time.time() - start >= 2


def test_a_slow_receiver_holds_up_neither_analysis_nor_other_webhooks(api):
    with receiver() as slow, receiver() as quick:
        slow.may_answer.clear()
        held = [api.submit(PAIR, **example_pair(), webhook_url=slow.url) for _ in range(8)]
        wait_for(lambda: len(slow.calls) == 8)
        assert (
            settled(api, api.submit("/v1/batches", **example_class(), webhook_url=quick.url))["status"]
            == "delivered"
        )
        assert {api.job(job)["webhook"]["error"] for job in held} == {None}  # none has timed out yet


def test_an_unlisted_private_address_is_refused_at_submission(api):
    with receiver() as lms:
        answer = api.post(PAIR, **example_pair(), webhook_url=f"http://localhost:{lms.port}/")
    assert (answer.status_code, answer.json()["field"]) == (422, "webhook_url")


def test_sending_checks_the_address_that_a_name_resolves_to():
    with receiver() as lms:
        url = f"http://localhost:{lms.port}/"
        assert (outgoing.post(url, b"{}", {}, Settings()).reason, lms.calls) == (outgoing.PRIVATE_ADDRESS, [])
        assert outgoing.post(lms.url, b"{}", {}, Settings(webhook_private_hosts=("127.0.0.1",))) is None


@pytest.mark.parametrize(
    "host",
    [
        "127.0.0.1",
        "2130706433",
        "0.0.0.0",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "[::1]",
        "[::ffff:10.0.0.1]",
        "[fd00::1]",
    ],
)
def test_private_addresses_are_classified_without_connecting(host):
    assert outgoing.refusal(f"https://{host}/hook", Settings()) == outgoing.PRIVATE_ADDRESS
    assert outgoing.refusal(f"https://{host}/hook", Settings(webhook_private_hosts=(host,))) is None


def test_a_name_or_a_public_address_is_not_refused_in_advance():
    assert outgoing.refusal("https://lms.example.edu/hook", Settings()) is None
    assert outgoing.refusal("https://8.8.8.8/hook", Settings()) is None
