import secrets
import signal
from contextlib import closing

import pytest

from intona_shared.settings import Settings
from intona_shared.store.database import Database
from intona_shared.store.keys import create_key
from tests.processes import Api, intona
from tests.servers import Postgres, Redis

LMS_ORIGIN = "https://lms.example.edu"

# A shell starts background jobs with Ctrl-C ignored, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """One `intona serve` for all tests that do it no harm."""
    settings = {
        "cors_origins": LMS_ORIGIN,
        "log_level": "debug",
        "metrics_token": "metrics-token",
        "webhook_private_hosts": "127.0.0.1",
        "webhook_retry_seconds": 0.2,
    }
    with intona("serve", tmp_path_factory.mktemp("service"), **settings) as program:
        program.api.wait_until_ready()
        yield program


@pytest.fixture
def new_owner(service):
    """Makes clients of `service`, each of an owner who has nothing yet."""

    def make():
        owner = f"owner-{secrets.token_hex(4)}"
        with closing(Database(Settings(data=service.data))) as database:
            client = Api(service.api.url, create_key(database, owner)[1])
        client.owner = owner
        return client

    return make


@pytest.fixture
def api(new_owner):
    return new_owner()


@pytest.fixture
def redis_server(tmp_path):
    with Redis(tmp_path) as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["filesystem", "redis"])
def broker(request):
    """The settings for each broker in turn."""
    return {"broker_url": request.getfixturevalue("redis_server").url} if request.param == "redis" else {}
