import json
import tarfile

import pytest
import requests

from intona_shared.store.installation import known_schemas
from tests.processes import Api, intona
from tests.store.write_released import RELEASED, everything


def restricted(now, then):
    """`now` without the fields that have been added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: restricted(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [restricted(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize("schema", known_schemas())
def test_a_data_folder_of_a_released_schema_opens_whole(tmp_path, schema):
    kept = json.loads((RELEASED / f"{schema}.json").read_text())
    with tarfile.open(RELEASED / f"{schema}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    with intona("serve", tmp_path) as service:
        api = Api(service.api.url, kept["key"])
        api.wait_until_ready()
        assert len(kept["said"]["jobs"]) == 3
        assert restricted(everything(api), kept["said"]) == kept["said"]
        assert api.ended({"id": kept["waiting"]})["status"] == "succeeded"
        for job in api.get("/v1/jobs").json()["results"]:
            links = [
                *job["links"].values(),
                *(link for row in api.rows(job) for link in row["links"].values()),
            ]
            assert all(requests.get(link).ok for link in links if "signature" in link)
