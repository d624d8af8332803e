import json
import tarfile
from contextlib import closing

import pytest
import requests
from sqlalchemy import MetaData, create_engine, text

from intona_shared.settings import Settings
from intona_shared.store.database import Database
from intona_shared.store.installation import known_schemas, upgrade
from tests.processes import Api, intona
from tests.store.write_released import RELEASED, everything

# The schemas between two of these were only steps of one upgrade.
KEPT = sorted(path.stem for path in RELEASED.glob("*.json"))


def test_a_data_folder_of_the_newest_schema_is_kept():
    assert KEPT[-1] == known_schemas()[-1]


def restricted(now, then):
    """`now` without the fields that have been added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: restricted(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [restricted(*pair) for pair in zip(now, then, strict=True)]
    return now


def unpacked(folder, schema):
    """What the API said of the data that is now in `folder`."""
    with tarfile.open(RELEASED / f"{schema}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return json.loads((RELEASED / f"{schema}.json").read_text())


def opens_whole(folder, kept, **settings):
    with intona("serve", folder, **settings) as service:
        api = Api(service.api.url, kept["key"])
        api.wait_until_ready()
        assert len(kept["said"]["jobs"]) >= 3
        assert restricted(everything(api), kept["said"]) == kept["said"]
        assert api.ended({"id": kept["waiting"]})["status"] == "succeeded"
        for job in api.get("/v1/jobs").json()["results"]:
            links = [
                *job["links"].values(),
                *(link for row in api.rows(job) for link in row["links"].values()),
            ]
            assert all(requests.get(link).ok for link in links if "signature" in link)


@pytest.mark.parametrize("schema", KEPT)
def test_a_data_folder_of_a_released_schema_opens_whole(tmp_path, schema):
    opens_whole(tmp_path, unpacked(tmp_path, schema))


@pytest.mark.parametrize("schema", KEPT[:-1])
def test_the_same_data_in_postgresql_opens_whole(tmp_path, postgres, schema):
    kept, url = unpacked(tmp_path, schema), postgres.new_database()
    old, tables = create_engine(f"sqlite:///{tmp_path}/data/intona.sqlite3"), MetaData()
    with closing(Database(Settings(database_url=url))) as new, new.write() as target, old.connect() as source:
        upgrade(target, schema)
        tables.reflect(source)
        for table in tables.sorted_tables:
            if table.name != "alembic_version" and (found := source.execute(table.select()).mappings().all()):
                target.execute(table.insert(), found)
        target.execute(text("SELECT setval('tasks_id_seq', 1000)"))
    old.dispose()
    opens_whole(tmp_path, kept, database_url=url)
