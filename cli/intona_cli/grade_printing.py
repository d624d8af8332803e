"""Assignments, grades and attempts as text for a terminal."""

from typing import Any

from intona_cli.printing import lines


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.1f}"


def assignment_summary(found: Any) -> str:
    return lines(
        f"{found['id']}  {found['created_at'][:10]}  {found['title']}  {found['course'] or ''}".rstrip()
    )


def assignment(found: Any) -> str:
    rules = (f"{name}: {found[name]}" for name in ("missing", "due_at", "max_attempts") if found[name])
    sentences = (f"  {each['label']}  {each['sentence'] or ''}" for each in found["references"])
    return lines(assignment_summary(found), ", ".join(rules), *sentences)


def grade(entry: Any) -> str:
    ours = f"(ours: {_number(entry['our_grade'])})" if entry["grade"] != entry["our_grade"] else None
    waiting = sum(each["flagged"] for each in entry["sentences"])
    notes = [entry["name"], ours, entry["held"], f"{waiting} flagged" if waiting else None, entry["comment"]]
    return lines("  ".join([f"{_number(entry['grade']):>5}", entry["learner"], *filter(None, notes)]))


def attempt(row: Any) -> str:
    notes = [row["error"] and row["error"]["code"], *(flag["code"] for flag in row["flags"])]
    words = [
        row["learner"] or "?",
        f"sentence {row['sent_no'] or '?'}",
        _number(row["score"]),
        *filter(None, notes),
    ]
    return lines("  ".join([row["id"], *words, row["links"].get("student_audio", "")]).rstrip())


def course(found: Any) -> str:
    titles = {each["id"]: each["title"] for each in found["assignments"]}

    def progress(entry: Any) -> str:
        weeks = (
            f"{titles.get(week['assignment'])}: {_number(week['first_mean'])} to {_number(week['mean'])}"
            for week in entry["assignments"]
        )
        return f"{entry['name'] or entry['learner']}  {'; '.join(weeks)}"

    return lines("First attempts to best attempts", *map(progress, found["results"]))
