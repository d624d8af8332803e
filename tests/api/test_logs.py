"""What the log keeps of an exception."""

import json
import logging
import sys

import numpy as np
import pytest

from intona.results import Entry
from intona_shared.logs import JsonFormatter


def logged(fault, logger="intona_service", message="Failed"):
    try:
        fault()
    except Exception:
        record = logging.LogRecord(logger, logging.ERROR, "", 0, message, (), sys.exc_info())
    return json.loads(JsonFormatter().format(record))


def raising(template, *values):
    def fault():
        raise ValueError(template.format(*values))

    return fault


def with_a_name(name):
    raise RuntimeError(f"no grade for {name} in this course")


def with_a_row(row):
    raise RuntimeError(f"cannot place {row.sentence} here")


@pytest.mark.parametrize(
    ("fault", "kept"),
    [
        (
            lambda: np.zeros(3) + np.zeros(4),
            "ValueError: operands could not be broadcast together with shapes (3,) (4,)",
        ),
        (lambda: None.score, "AttributeError: 'NoneType' object has no attribute 'score'"),
        (lambda: {}["Ximena"], "KeyError: [hidden]"),
        (lambda: float("Ximena's"), "could not convert string to float: [hidden]"),
        (lambda: with_a_name("Ximena Silva"), "no grade for [hidden] in this course"),
        (lambda: with_a_row(Entry(sentence="Ximena sings")), "cannot place [hidden] here"),
        (raising("cannot read {} at frame 7", "Ximena_1.wav"), "cannot read [hidden] at frame 7"),
        (raising("“{}” is silent", "Ximena"), "[hidden] is silent"),
        (raising("bad token learner_{}", "Ximena" * 8), "bad token [hidden]"),
        (raising("bad token teacher_{}", "Ximena" * 8), "bad token [hidden]"),
        (raising("GET {} failed", "http://x/files/1?expires=1&signature=Ximena"), "GET [hidden] failed"),
        (raising("duplicate key\nDETAIL: (learner)=({})", "Ximena"), "duplicate key"),
    ],
)
def test_an_exception_says_what_went_wrong_but_not_to_whom(fault, kept):
    line = logged(fault)
    assert kept in line["exception"] and "Ximena" not in line["exception"]


def test_the_cause_of_an_exception_is_kept_too():
    def fault():
        try:
            divmod(1, 0)
        except ZeroDivisionError as error:
            raise RuntimeError("no score") from error

    (cause,) = logged(fault)["causes"]
    assert cause["exception"].startswith("ZeroDivisionError: ") and "divmod(1, 0)" in cause["traceback"][0]


def test_gunicorn_cannot_log_a_path():
    line = logged(raising("x"), "gunicorn.error", "Error handling request GET /v1/learners/Ximena")
    assert line["message"] == "Error handling request GET [hidden]"
