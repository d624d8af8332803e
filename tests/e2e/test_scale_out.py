import io
import zipfile
from contextlib import ExitStack

import boto3
import requests

from tests.classes import RECORDINGS, REFERENCES, large_class, numbers
from tests.processes import example_class, intona, wait_for
from tests.servers import s3_server


def stored_keys(s3):
    client = boto3.client(
        "s3",
        endpoint_url=s3["AWS_ENDPOINT_URL"],
        region_name=s3["AWS_DEFAULT_REGION"],
        aws_access_key_id=s3["AWS_ACCESS_KEY_ID"],
        aws_secret_access_key=s3["AWS_SECRET_ACCESS_KEY"],
    )
    return [each["Key"] for each in client.list_objects_v2(Bucket="voices").get("Contents", [])]


def test_two_apis_and_two_workers_that_share_no_disk(tmp_path, postgres, redis_server, batch, undisturbed):
    with ExitStack() as stack:
        s3 = stack.enter_context(s3_server(tmp_path))
        shared = {
            "database_url": postgres.new_database(),
            "broker_url": redis_server.url,
            "log_level": "debug",
            **s3,
        }
        roles = enumerate(["api", "api", "worker", "worker"])
        programs = [
            stack.enter_context(intona(role, tmp_path / str(n), concurrency=1, **shared)) for n, role in roles
        ]
        one, two = programs[0].api, programs[1].api
        one.wait_until_ready(), two.wait_until_ready()
        wait_for(lambda: all("are warm" in worker.output() for worker in programs[2:]), 300)

        job = two.ended(one.submit("/v1/batches", **batch))
        assert numbers(two.rows(job)) == undisturbed
        assert all("Committed" in worker.output() for worker in programs[2:])

        set_id = one.submit("/v1/reference-sets", references=REFERENCES)["id"]
        small = two.run("/v1/batches", recordings=[*RECORDINGS[:2], ("empty.wav", b"")], reference_set=set_id)
        assert [row["sent_no"] for row in one.rows(small)] == ["1", "2", None]
        link = one.rows(small)[0]["links"]["student_audio"].replace(one.url, two.url)
        assert requests.get(link, headers={"Range": "bytes=8-11"}).content == b"WAVE"
        output = wait_for(lambda: (got := requests.get(small["links"]["output"])).status_code == 200 and got)
        assert (
            sum(name.endswith(".png") for name in zipfile.ZipFile(io.BytesIO(output.content)).namelist()) == 6
        )

        assert f"intona/{job['id']}/audio.pack" in stored_keys(s3)
        for path in (f"/v1/reference-sets/{set_id}", f"/v1/jobs/{job['id']}", f"/v1/jobs/{small['id']}"):
            assert one.call("DELETE", path).status_code == 204
        assert stored_keys(s3) == []
        assert not [path for program in programs for path in program.data.rglob("*") if path.is_file()]


def test_a_small_batch_does_not_wait_for_a_large_one(api):
    large = api.submit("/v1/batches", **large_class(10_000, distinct=12))
    wait_for(lambda: api.job(large)["counts"]["succeeded"])
    assert api.run("/v1/batches", **example_class())["counts"]["succeeded"] == 12
    assert api.job(large)["counts"]["succeeded"] < 5000
    api.call("DELETE", large["links"]["self"])
