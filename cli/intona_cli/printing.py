"""Answers as text for a terminal."""

import re
from collections.abc import Iterable
from typing import Any

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_CORRECTIONS = ("pitch_range", "pitch_tier_file", "reference_pitch_range", "reference_pitch_tier_file")


def lines(*texts: str) -> str:
    """A file name must not be able to move the cursor or change the colours."""
    return "\n".join(_CONTROL.sub(" ", line) for line in texts)


def _error(row: Any) -> str:
    return f"{row['error']['message']} ({row['error']['code']})" if row["error"] else "Canceled."


def failure(row: Any) -> str:
    return lines(f"Row {row['row']}: {_error(row)}")


def _advice(item: Any) -> str:
    span = "" if item["start"] is None else f"{item['start']:.2f} to {item['end']:.2f} s: "
    return f"  - {span}{item['message']}"


def _words(row: Any) -> list[str]:
    if not row["words"]:
        return texts_without_words([row])
    scored = (
        word["text"] + ("" if word["score"] is None else f" {word['score']:.0f}") for word in row["words"]
    )
    return [f"Words ({row['language']}{', guessed' * row['language_guessed']}): {', '.join(scored)}"]


def texts_without_words(rows: Iterable[Any]) -> list[str]:
    """Once for each sentence."""
    found = ((row["sent_no"], row["words_problem"]["message"]) for row in rows if row["words_problem"])
    return [lines(f"Sentence {sent_no}: {message}") for sent_no, message in dict.fromkeys(found)]


def comparison(row: Any) -> str:
    if row["status"] != "succeeded":
        return lines(_error(row))
    flagged = {flag["message"]: flag["code"] for flag in row["flags"]}
    rhythm = "" if row["rhythm"] is None else f", rhythm {row['rhythm']}"
    verdict = {
        None: [],
        False: ["No score: this is another sentence."],
        True: [f"Score {row['score']} of 100{rhythm}" + (", flagged" if flagged else "")],
    }
    return lines(
        *verdict[row["sentence_match"]],
        *(f"  ! {message} ({code})" for message, code in flagged.items()),
        *(_advice(item) for item in row["feedback"] if item["message"] not in flagged),
        *_words(row),
        *(
            f"{m.upper():5} {row[m]['distance']:.3f} (normalized {row[m]['normalized']:.3f})"
            for m in ("dtw", "ddtw")
        ),
        *(f"{name.replace('_', ' ').capitalize()}: {row[name]}" for name in _CORRECTIONS if row[name]),
        f"Reference {row['reference_file']}, profile {row['profile']} ({row['algorithm_version']})",
    )


def recognition(row: Any) -> str:
    if row["status"] != "succeeded":
        return lines(_error(row))
    found = (
        f"{row['label']}  {row['sentence'] or ''}".rstrip()
        if row["matched"]
        else "None of the set. The nearest:"
    )
    return lines(found, *(f"  {each['distance']:.3f}  {each['label']}" for each in row["candidates"]))


def notes(unused: Iterable[Any], skipped: Iterable[Any]) -> list[str]:
    return [
        *(lines(f"Unused: {each['message']}") for each in unused),
        *(lines(f"No grade for {each['name'] or each['learner']}: {each['message']}") for each in skipped),
    ]


def _student(found: Any) -> str:
    doubt = ", unclear" if found["unclear"] else ""
    return f"Student {found['student'] or found['learner'] or '?'}: {found['recordings']} recordings{doubt}"


def preview(answer: Any) -> str:
    counts = answer["counts"]
    return lines(
        *(failure(row) for row in answer["rows"] if row["error"]),
        *notes(answer["unused"], []),
        *map(_student, answer["students"]),
        *(f"Student {each['student']}: no audio" for each in answer["without_audio"]),
        *(
            f"--student-pattern '{each['pattern']}' would give {', '.join(each['students'][:4])}"
            for each in answer["student_patterns"]
            if any(student["unclear"] for student in answer["students"])
        ),
        f"{counts['matched']} of {counts['total']} rows match their files.",
    )


def set_summary(found: Any) -> str:
    return lines(
        f"{found['id']}  {found['created_at'][:10]}  {found['takes']} recordings  {found['name'] or ''}"
    )


def reference_set(found: Any) -> str:
    entries = (
        f"  {e['label']}  {e['sentence'] or ''}  [{', '.join(e['files'])}]" for e in found["references"]
    )
    return lines(set_summary(found), *entries)
