import re

from tests.processes import Api, run_command


def test_signing_out_revokes_a_key_from_a_link_and_no_other(api, service):
    link = run_command("keys", "link", "--owner", api.owner, "--data", service.data).stdout
    browser = Api(api.url, api.post("/sign-in", token=re.search(r"intona_[\w-]+", link)[0]).json()["key"])
    assert [each.get("/v1/me").json() for each in (api, browser)] == [
        {"owner": api.owner, "from_link": from_link, "max_audio_seconds": 300} for from_link in (False, True)
    ]
    assert {each.call("POST", "/v1/sign-out").status_code for each in (api, browser)} == {204}
    assert [each.get("/v1/jobs").status_code for each in (api, browser)] == [200, 401]
