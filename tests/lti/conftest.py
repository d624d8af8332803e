from contextlib import ExitStack

import pytest

from tests.assignments import Assignment
from tests.lti.course import register
from tests.lti.lms import running_lms


@pytest.fixture
def new_lms(service, api):
    """Makes LMSs, which are registered for `api`'s owner unless `registered` is false."""
    with ExitStack() as stack:

        def make(*, registered=True):
            lms = stack.enter_context(running_lms(api.url))
            return register(lms, api.owner, data=service.data) if registered else lms

        yield make


@pytest.fixture
def lms(new_lms):
    return new_lms()


@pytest.fixture
def week(api):
    return Assignment(api, sentences=["1", "2"])
