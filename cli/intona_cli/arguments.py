"""What the user asked for, whether this process or a service is to do it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click


class Refused(click.ClickException):
    """The work could not be done at all. Exit code 1 is kept for rows that failed."""

    exit_code = 2


@dataclass(frozen=True, kw_only=True)
class Choices:
    reference_set: str | None = None
    assignment: str | None = None
    profile: str = "speech"
    pitch_range: str | None = None
    reference_pitch_range: str | None = None
    language: str | None = None
    feedback_language: str | None = None


@dataclass(frozen=True, kw_only=True)
class AttemptArguments(Choices):
    student: Path
    reference: Path | None = None
    sent_no: str | None = None
    sentence: str | None = None
    learner: str | None = None
    save_corrected: Path | None = None
    save_textgrid: Path | None = None

    def files_wanted(self, row: Any) -> dict[str, Path]:
        """Where to save each of the row's files, by the name of its link. A row that failed has none."""
        wanted = {"textgrid": self.save_textgrid, "corrected_audio": self.save_corrected}
        wanted_files = {link: path for link, path in wanted.items() if path and row["status"] == "succeeded"}
        if row["score"] is None and (path := wanted_files.pop("corrected_audio", None)):
            click.echo(
                f"{path} was not written: only an attempt with a score has a corrected voice.", err=True
            )
        return wanted_files


@dataclass(frozen=True, kw_only=True)
class BatchArguments(Choices):
    source: Path
    out: Path
    figures: bool
    encoding: str | None
    name: str | None
    missing: str | None
    student_pattern: str | None
    worksheet: Path | None


@dataclass(frozen=True)
class BatchSummary:
    total: int
    failures: list[Any]  # rows, as JSON
    algorithm_version: str
    folder: Path
    notes: list[str]  # on unused files, texts with no words, and students whom grades.csv gives no grade
