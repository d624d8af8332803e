"""The files that are made from rows: their names, and their places in DTW_Output."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from intona.results import Profile, Row, RowStatus

OUTPUT_FOLDER = "DTW_Output"
# Each file's name, by the name of its link.
TABLES = {
    "report": "report.xlsx",
    "dtw_workbook": "01_Standard_DTW_z.xlsx",
    "ddtw_workbook": "02_DDTW_z.xlsx",
    "csv": "results.csv",
    "contours_csv": "contours.csv",
    "feedback_csv": "feedback.csv",
    "words_csv": "words.csv",
    "grades": "grades.csv",
}
# In DTW_Output, where {} is the recording's stem.
FIGURE_PLACES = {
    "dtw_plot": "Contours/DTW_{}.png",
    "ddtw_plot": "Contours/DDTW_{}.png",
    "feedback_plot": "Feedback/Feedback_{}.png",
}
_STUDENT_PLACES = FIGURE_PLACES | {
    "pitch_tier": "PitchTiers/Students/{}.PitchTier",
    "textgrid": "TextGrids/{}.TextGrid",
}
_MODEL_PLACES = {"reference_pitch_tier": "PitchTiers/Models/{}.PitchTier"}
_NEED_A_SCORE = ("grades", "feedback_csv", "feedback_plot", "textgrid", "corrected_audio", "words_csv")

_UNFIT_FOR_A_FILE_NAME = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]')
_LONGEST_STEM_BYTES = 180


@dataclass(frozen=True)
class Place:
    """Where one file of one row goes."""

    path: str
    position: int
    link: str


def for_profile(files: dict[str, str], profile: str) -> dict[str, str]:
    """Those of the links that the profile has."""
    return {
        link: name for link, name in files.items() if profile == Profile.SPEECH or link not in _NEED_A_SCORE
    }


def output_tables(profile: str) -> dict[str, str]:
    """The tables in DTW_Output. Without scores, a teacher's report is made only on request."""
    tables = for_profile(TABLES, profile)
    return {link: name for link, name in tables.items() if profile == Profile.SPEECH or link != "report"}


def row_places(rows: Sequence[Row]) -> list[Place]:
    """The files of each row that has a result, and of each model once."""
    compared = [at for at, row in enumerate(rows) if row.status == RowStatus.SUCCEEDED]
    first_uses = sorted({rows[at].reference_file: at for at in reversed(compared)}.values())
    students = _distinct_stems([(rows[at].audio_file, rows[at].student, rows[at].row) for at in compared])
    models = _distinct_stems([(rows[at].reference_file, rows[at].sent_no, rows[at].row) for at in first_uses])
    return [
        Place(pattern.format(stem), position, link)
        for places, positions, stems in (
            (_STUDENT_PLACES, compared, students),
            (_MODEL_PLACES, first_uses, models),
        )
        for position, stem in zip(positions, stems, strict=True)
        for link, pattern in for_profile(places, rows[position].profile).items()
    ]


def _fit(text: str) -> str:
    safe = _UNFIT_FOR_A_FILE_NAME.sub("_", text)
    return safe.encode(errors="replace")[:_LONGEST_STEM_BYTES].decode(errors="ignore")


def _distinct_stems(files: Sequence[tuple[str | None, str | None, int]]) -> list[str]:
    """Each (name, owner, row)'s stem, made safe, and distinct even on a file system that ignores case."""
    stems = [_fit(PurePosixPath((name or "").replace("\\", "/")).stem) for name, _, _ in files]
    taken = Counter(stem.casefold() for stem in stems)
    for index, ((_, owner, number), stem) in enumerate(zip(files, stems, strict=True)):
        if taken[stem.casefold()] > 1:
            distinct = f"{_fit(f'{stem}_{owner}' if owner and owner not in stem else stem)}_row{number}"
            while distinct.casefold() in taken:
                distinct += "_"
            taken[distinct.casefold()] = 1
            stems[index] = distinct
    return stems


@contextmanager
def replacing_output(parent: Path) -> Iterator[tuple[Path, Path]]:
    """A folder to fill, and the DTW_Output that its files then move to.

    An earlier run's files go only once the new ones are all there. The user's own files stay.
    """
    output = parent / OUTPUT_FOLDER
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".new-", dir=output) as name:
        staging = Path(name)
        yield staging, output
        for pattern in (*TABLES.values(), *(_STUDENT_PLACES | _MODEL_PLACES).values()):
            for old in list(output.glob(pattern.format("*"))):
                old.unlink()
            for folder in Path(pattern).parents[:-1]:
                with suppress(OSError):  # it holds something else, or was never made
                    (output / folder).rmdir()
        for new in [path for path in staging.rglob("*") if path.is_file()]:
            target = output / new.relative_to(staging)
            target.parent.mkdir(parents=True, exist_ok=True)
            new.replace(target)
