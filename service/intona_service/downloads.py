"""Sending a stored file: the range that was asked for, under a name that says whose it is."""

import re
import unicodedata
from itertools import chain
from pathlib import PurePosixPath
from urllib.parse import quote

from flask import Response, request

from intona.intake.names import split_path, stem
from intona.results import Row
from intona_service.context import backend
from intona_service.responses import problem_response
from intona_shared.errors import Problem

LONGEST_PART_BYTES = 90  # two of them and our own name fit in a file name's 255
_ONE_RANGE = re.compile(r"bytes=([0-9]{0,30})-([0-9]{0,30})", re.IGNORECASE)


def _asked_range(size: int) -> range | None:
    """By RFC 9110. None for the whole file, and empty if the range cannot be satisfied.

    Another unit, several ranges and a malformed one are ignored. So is a range under `If-Range`, as we
    send nothing that it could match.
    """
    asked = _ONE_RANGE.fullmatch(request.headers.get("Range", "").strip())
    if asked is None or "If-Range" in request.headers or not size:
        return None
    first, last = (int(text) if text else None for text in asked.groups())
    if first is None:
        return None if last is None else range(max(size - last, 0), size)
    if last is None:
        return range(first, size)
    return range(first, min(last + 1, size)) if first <= last else None


def blob_response(key: str, size: int, content_type: str, headers: dict[str, str]) -> Response:
    answer, span = Response(content_type=content_type, headers=headers), _asked_range(size)
    if span is None:
        span = range(size)
    elif span:
        answer.status_code = 206
        answer.headers["Content-Range"] = f"bytes {span.start}-{span.stop - 1}/{size}"
    else:
        refusal = problem_response(Problem(416, "range_not_satisfiable", f"The file has {size} bytes."))
        refusal.headers["Content-Range"] = f"bytes */{size}"
        return refusal
    chunks = backend().blobs.read(key, span.start, len(span))
    answer.response = chain([next(chunks, b"")], chunks)  # the first read may still fail with a problem
    answer.content_length = len(span)
    answer.headers["Accept-Ranges"] = "bytes"
    return answer


def _only_letters(text: str) -> str:
    kept = (each if each == "-" or unicodedata.category(each)[0] in "LMN" else " " for each in text)
    return "_".join("".join(kept).split()).encode()[:LONGEST_PART_BYTES].decode(errors="ignore")


def download_name(name: str, row: Row | None) -> str:
    """Such as `Ana_take1_feedback.png`. Of users' text, only letters, digits and hyphens are kept."""
    own = PurePosixPath(name).name
    if row is None:
        return own
    is_of_model = own.startswith("reference")
    student = "" if is_of_model else _only_letters(row.student or row.learner or "")
    path = split_path((row.reference_file if is_of_model else row.audio_file) or "")
    recording = _only_letters(stem(path[-1])) if path else ""
    is_named_in_file = f"_{student}_" in f"_{recording}_"
    return "_".join(filter(None, ["" if is_named_in_file else student, recording, own]))


def disposition(kind: str, file_name: str) -> str:
    """RFC 6266, for a name from `download_name`."""
    if file_name.isascii():
        return f"{kind}; filename={file_name}"
    plain = unicodedata.normalize("NFD", file_name).encode("ascii", "ignore").decode().lstrip("_")
    return f"{kind}; filename={plain}; filename*=UTF-8''{quote(file_name)}"
