import pytest

from tests.classes import large_class, numbers


@pytest.fixture(scope="session")
def batch():
    return large_class(300)


@pytest.fixture(scope="session")
def undisturbed(service, batch):
    """The rows of `batch` when nothing goes wrong."""
    rows = numbers(service.api.rows(service.api.run("/v1/batches", **batch)))
    assert {row["status"] for row in rows} == {"succeeded"}
    return rows
