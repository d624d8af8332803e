"""Rows as the tables get them, and the tables read back."""

import csv
import io
from dataclasses import replace

from intona.errors import ErrorCode
from intona.gradebook import make_gradebook
from intona.learners import with_learners
from intona.measures import Feedback, FeedbackKind, Measures, Span
from intona.results import Distance, Profile, Row, RowError, RowStatus

NO_RESULT = {"dtw": None, "ddtw": None, "sentence_match": None, "measures": None}


def row(student="S01", sent_no="1", score=80.0, **changes):
    usual = Row(
        row=2,
        status=RowStatus.SUCCEEDED,
        profile=Profile.SPEECH,
        algorithm_version="v7",
        sent_no=sent_no,
        sentence=f"Sentence {sent_no}",
        audio_file=f"{student}_{sent_no}.wav",
        student=student,
        reference_file=f"{sent_no}.wav",
        dtw=Distance(0.1 + 0.2, 0.5),
        ddtw=Distance(17.818181818181817, 0.25),
        sentence_match=True,
        score=score,
        measures=Measures(correlation=-0.5, student_pauses=(Span(1, 2), Span(3, 4))),
    )
    return replace(usual, **changes)


def failed(student="S01", sent_no="1", code="no_speech", **changes):
    error = RowError(ErrorCode(code), "It is silent.")
    return row(student, sent_no, None, status=RowStatus.FAILED, error=error, **NO_RESULT, **changes)


def canceled(student="S01", sent_no="1"):
    return row(student, sent_no, None, status=RowStatus.CANCELED, **NO_RESULT)


def classic(rows):
    return [replace(each, profile=Profile.CLASSIC, score=None, measures=None) for each in rows]


def gradebook(rows, **options):
    return make_gradebook(with_learners(rows), **options)


def note(kind, message, start=None, end=None):
    return Feedback(kind=FeedbackKind(kind), start=start, end=end, message=message)


def records(table):
    return [dict(zip(table[0], line, strict=True)) for line in table[1:]]


def lines(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))
