"""How rows add up to marks. The report and the grades both count this way.

A student's best attempt at a sentence is the one that counts. A sentence without a result is left out
of the mean, and is never a zero.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from intona_shared.documents import RowDocument


@dataclass(frozen=True)
class Student:
    name: str
    lms_id: str | None


@dataclass(frozen=True)
class Marks:
    students: list[Student]  # by name
    sentences: list[str]  # Sent_NO, with 2 before 10
    # A line for each row: `student` and `sentence` index the lists above, or are -1; `value` may be NaN.
    attempts: pd.DataFrame
    # A line for each student and sentence that has a result, in the same columns.
    best: pd.DataFrame

    def summary(self, by: str) -> list[dict[str, Any]]:
        """For each "student" or "sentence": mean, min, max and count of the best attempts, and the rows
        `without` a result. Mean, min and max are NaN where the count is 0."""
        index = range(len(self.students if by == "student" else self.sentences))
        table = self.best.groupby(by)["value"].agg(["mean", "min", "max", "count"]).reindex(index)
        without = self.attempts["value"].isna().groupby(self.attempts[by]).sum()
        table["without"] = without.reindex(index)
        records: list[dict[str, Any]] = table.fillna({"count": 0}).astype({"count": int}).to_dict("records")
        return records


def collect_marks(rows: Sequence[RowDocument], *, by_distance: bool = False) -> Marks:
    """Marks by score or, for the classic profile, by normalized DTW distance, where lower is better."""
    owners = _owners(rows)
    students = sorted({s for s in owners if s}, key=lambda s: (_natural(s.name), _natural(s.lms_id or "")))
    sentences = sorted({row["sent_no"] for row in rows if row["sent_no"]}, key=lambda s: (_natural(s), s))
    student_index: dict[Student | None, int] = {student: i for i, student in enumerate(students)}
    sentence_index: dict[str | None, int] = {sent_no: i for i, sent_no in enumerate(sentences)}
    values = [(row["dtw"] and row["dtw"]["normalized"]) if by_distance else row["score"] for row in rows]
    attempts = pd.DataFrame(
        {
            "student": pd.Series([student_index.get(owner, -1) for owner in owners], dtype=int),
            "sentence": pd.Series([sentence_index.get(row["sent_no"], -1) for row in rows], dtype=int),
            "value": pd.Series(values, dtype=float),
        }
    )
    results = attempts.dropna().groupby(["student", "sentence"], as_index=False)["value"]
    return Marks(students, sentences, attempts, results.min() if by_distance else results.max())


def _owners(rows: Sequence[RowDocument]) -> list[Student | None]:
    """Each row's student. The LMS's id tells students apart; without one, the name in any letter case."""
    ids: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        if row["student"] and row["lms_id"]:
            ids[row["student"].casefold()].add(row["lms_id"])
    known: dict[tuple[str | None, str], Student] = {}
    owners: list[Student | None] = []
    for row in rows:
        name, lms_id = row["student"] or "", row["lms_id"]
        # A row whose file is missing has a name but no id.
        if not lms_id and len(candidates := ids[name.casefold()]) == 1:
            (lms_id,) = candidates
        key = (lms_id, "" if lms_id else name.casefold())
        owners.append(known.setdefault(key, Student(name, lms_id)) if name or lms_id else None)
    return owners


def _natural(text: str) -> str:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), text.casefold())
