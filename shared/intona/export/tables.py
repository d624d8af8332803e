"""The rows as CSV, and what every report says about a row."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

from intona_shared.documents import RowDocument

# A spreadsheet takes these for the start of a formula, though not in a plain number such as -2.5.
_FORMULA = re.compile(r"(?![-+]?[0-9.]+\Z)(?:\s*[-+=@＝＋－＠]|\t)")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def rows_csv(rows: Sequence[RowDocument], *, profile: str, algorithm_version: str) -> bytes:
    """A line for each row, under the names that the JSON has. Numbers keep every digit."""
    measures = list(dict.fromkeys(name for row in rows for name in row["measures"] or {}))
    header = [
        *("row", "sent_no", "sentence", "audio_file", "student", "lms_id", "reference_file", "status"),
        *("error_code", "error_message", "score", "sentence_match", "feedback"),
        *("dtw_distance", "dtw_normalized", "ddtw_distance", "ddtw_normalized"),
        *measures,
        *("profile", "algorithm_version"),
    ]
    extras = extra_headings(rows, taken=header)

    def line(row: RowDocument) -> list[object]:
        error, dtw, ddtw = row["error"], row["dtw"], row["ddtw"]
        return [
            *(row["row"], row["sent_no"], row["sentence"], row["audio_file"], row["student"], row["lms_id"]),
            *(row["reference_file"], row["status"]),
            *((error["code"], error["message"]) if error else (None, None)),
            *(row["score"], row["sentence_match"], " ".join(item["message"] for item in row["feedback"])),
            *((dtw["distance"], dtw["normalized"]) if dtw else (None, None)),
            *((ddtw["distance"], ddtw["normalized"]) if ddtw else (None, None)),
            *(measure(row, name) for name in measures),
            *(profile, algorithm_version),
            *(row["extra"].get(name) for name in extras),
        ]

    return write_csv([*header, *extras.values()], map(line, rows))


def write_csv(header: Sequence[str], lines: Iterable[Sequence[object]], *, for_excel: bool = True) -> bytes:
    """UTF-8. Excel reads that rightly only after a byte-order mark."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_field, header))
    writer.writerows(map(_field, line) for line in lines)
    return text.getvalue().encode("utf-8-sig" if for_excel else "utf-8", errors="replace")


def _field(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        text = _CONTROL.sub(" ", value)
        return "'" + text if _FORMULA.match(text) else text
    return value


def measure(row: RowDocument, name: str) -> Any:
    """One of a row's measures as a cell. A list, such as the pauses, is counted."""
    value = (row["measures"] or {}).get(name)
    return len(value) if isinstance(value, list | dict) else value


def extra_headings(rows: Sequence[RowDocument], *, taken: Iterable[str]) -> dict[str, str]:
    """A heading for each of the sheet's other columns. The user's own Score must not pass for ours."""
    used = {heading.casefold() for heading in taken}
    headings = {}
    for name in dict.fromkeys(name for row in rows for name in row["extra"]):
        heading = name
        while heading.casefold() in used:
            heading += " (sheet)"
        used.add(heading.casefold())
        headings[name] = heading
    return headings


def failure(row: RowDocument) -> tuple[str, str] | None:
    """The code and the reason, if the row has no result."""
    if row["error"]:
        return row["error"]["code"], row["error"]["message"]
    if row["status"] != "succeeded":
        return row["status"], "The job was canceled before this row was analysed."
    return None
