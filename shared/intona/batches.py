"""The public call that takes a whole class: `batch`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from intona.errors import ErrorCode, InputError
from intona.export.files import TableSource, make_row_file, make_table
from intona.export.grade_files import Handed
from intona.export.output import Place, output_tables, replacing_output, row_places
from intona.gradebook import Gradebook, Learner, Missing, make_gradebook
from intona.intake.gathering import require_audio
from intona.intake.unused import Unused
from intona.intake.worksheets import read_worksheet
from intona.limits import Limits
from intona.local import AnyPath, ReferencesLike, Runner, Session, as_languages, as_options, as_profile
from intona.parallel import map_on_cores, one_by_one
from intona.results import Lms, Profile, failed
from intona.screening.duplicates import find_duplicates, flag_duplicate
from intona.single import DEFAULT_LIMITS, Comparison
from intona.steps import Steps, finished, together
from intona.workflow import Outcome, after_exception

if TYPE_CHECKING:
    from pandas import DataFrame

Item = TypeVar("Item")


@dataclass(frozen=True)
class Batch:
    """The results of a class.

    Attributes
    ----------
    comparisons : tuple of Comparison
        One for each row, in the sheet's order. A row that failed stays, with its ``error``.
    profile : str
    lms : str or None
        "moodle" or "canvas", where the recordings are named as that LMS names them.
    encoding : str or None
        In which a CSV, or the names in a ZIP, were read.
    unused : tuple
        The files that play no part, each with a ``name`` and a ``message``.
    """

    comparisons: tuple[Comparison, ...] = field(repr=False)
    profile: Profile
    lms: Lms | None
    encoding: str | None
    missing: Missing = Missing.HOLD
    without_audio: tuple[Learner, ...] = ()
    unused: tuple[Unused, ...] = field(default=(), repr=False)

    @cached_property
    def gradebook(self) -> Gradebook:
        """Its ``learners`` each have a ``grade``, or the reason why it is ``held``."""
        return make_gradebook(self.comparisons, missing=self.missing, without_audio=self.without_audio)

    @cached_property
    def rows(self) -> "DataFrame":
        """A line for each row, with the columns of ``results.csv``: the sheet's own come last."""
        from intona.export.frames import results_frame

        return results_frame(self.comparisons)

    def contours(self) -> "DataFrame":
        """Every row's contours, with the columns of ``contours.csv``. Join them to `rows` by ``row``."""
        import pandas as pd

        frames = [each.contours() for each in self.comparisons if each.detail]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    def save(
        self,
        folder: AnyPath = ".",
        *,
        figures: bool = True,
        name: str | None = None,
        worksheet: AnyPath | None = None,
        processes: int | None = None,
        progress: bool = False,
    ) -> Path:
        """Write ``DTW_Output/``, in place of what an earlier run wrote there.

        Parameters
        ----------
        folder : path
            Where ``DTW_Output/`` goes.
        figures : bool
            False writes only the tables, without each row's figures, PitchTiers and TextGrids.
        name : str, optional
            The assignment's title, which heads the grade column for Canvas.
        worksheet : path, optional
            Moodle's offline grading worksheet or Canvas's gradebook export, for ``grades.csv`` to fill in.
        processes, progress
            As for `batch`.

        Returns
        -------
        pathlib.Path
            Of ``DTW_Output/``.
        """
        handed = handed_over(worksheet, name)
        with replacing_output(Path(folder)) as (staging, output):
            write = one_by_one(partial(_write_table, staging, self, name, handed))
            tables = list(output_tables(self.profile).items())
            list(map_on_cores(write, tables, processes=processes, if_crashed=_unwritten))
            places = row_places(self.comparisons) if figures else []
            items = [(place, self.comparisons[place.position]) for place in places]
            draw = one_by_one(partial(_write, staging))
            written = map_on_cores(draw, items, processes=processes, if_crashed=_undrawn)
            list(_shown(written, len(items), "Drawing", " files", progress))
        return output


def batch(
    path: AnyPath,
    *,
    reference_set: ReferencesLike | None = None,
    language: str | None = None,
    feedback_language: str | None = None,
    profile: str = "speech",
    pitch_range: str | None = None,
    reference_pitch_range: str | None = None,
    encoding: str | None = None,
    missing: str = "hold",
    student_pattern: str | None = None,
    processes: int | None = None,
    progress: bool = False,
    limits: Limits = DEFAULT_LIMITS,
) -> Batch:
    """Compare a whole class with its models, on all cores.

    Parameters
    ----------
    path : path
        A sheet with the columns Sent_NO and Audio_File, which has ``NS_wav/`` and ``Students_wav/``
        beside it; or a folder or a ZIP that holds all three. With `reference_set` it may hold only
        recordings, as an LMS's download does, and their sentences are then recognised.
    reference_set : path, list of paths, or dict, optional
        The models, in place of ``NS_wav/``, in any form that `recognize` takes.
    language, feedback_language : str, optional
        As for `compare`. The texts come from the sheet's Sentence column, or from a TextGrid beside
        each model.
    profile : {"speech", "classic"}
        As for `compare`.
    pitch_range, reference_pitch_range : str, optional
        As for `compare`, for every student and for every model. A Pitch_Range column gives a row
        its own, and a PitchTier beside a recording replaces its tracked pitch.
    encoding : str, optional
        Of a CSV or of the names in a ZIP, such as "cp949". Guessed by default.
    missing : {"hold", "zero", "ignore"}
        What an assigned sentence with no score does to a student's grade: withholds it, counts as 0,
        or is left out of the mean.
    student_pattern : str, optional
        Which part of a recording's name is the student, such as "{student}_*". Worked out by default.
    processes : int, optional
        By default, one for each core.
    progress : bool
        Show a progress bar.
    limits : intona.limits.Limits, optional

    Returns
    -------
    Batch
        ``rows`` is a DataFrame, and ``save(folder)`` writes the workbooks, CSV files and figures.

    Raises
    ------
    InputError
        If the sheet, the archive or the reference set cannot be used. A bad recording only fails its row.

    Examples
    --------
    >>> study = intona.batch("DTW_audio_list.xlsx")
    >>> study.rows.groupby("student")["score"].mean()
    >>> study.save("results")
    """
    chosen, languages = as_profile(profile), as_languages(language, feedback_language)
    options = as_options(pitch_range, reference_pitch_range, encoding, student_pattern)
    if missing not in list(Missing):
        raise InputError("invalid_field", f"`missing` is hold, zero or ignore, not “{missing}”.", "missing")
    with Session(limits) as session:
        work = require_audio(session.plan(Path(path), reference_set, options))
        runner = session.runner(work, chosen, languages)
        ended = _outcomes(runner, processes, progress)
    ended = _with_copies_flagged(ended) if chosen == Profile.SPEECH else ended
    comparisons = tuple(Comparison.of(each, runner.student(at)) for at, each in enumerate(ended))
    plan = work.plan
    return Batch(
        comparisons,
        chosen,
        plan.lms,
        work.encoding,
        Missing(missing),
        plan.absent,
        (*work.models.unused, *plan.unused),
    )


def handed_over(worksheet: AnyPath | None, title: str | None) -> Handed | None:
    """A worksheet on disk, checked. It shows the LMS as it was when the file was saved."""
    if worksheet is None:
        return None
    path = Path(worksheet)
    read_worksheet(data := path.read_bytes(), assignment=title)
    return Handed(data, datetime.fromtimestamp(path.stat().st_mtime, UTC))


def _with_copies_flagged(outcomes: Sequence[Outcome]) -> list[Outcome]:
    copies = set(
        find_duplicates([each.fingerprint for each in outcomes], [each.row.learner for each in outcomes])
    )
    return [
        replace(each, row=flag_duplicate(each.row)) if at in copies else each
        for at, each in enumerate(outcomes)
    ]


def _shown(results: Iterable[Item], total: int, title: str, unit: str, is_wanted: bool) -> Iterable[Item]:
    if not is_wanted:
        return results
    from tqdm.auto import tqdm  # slow to import

    shown: Iterable[Item] = tqdm(results, title, total, unit=unit, delay=0.5, leave=False)
    return shown


def _outcomes(runner: Runner, processes: int | None, progress: bool) -> list[Outcome]:
    """In the sheet's order. They are run a sentence at a time, so that few processes analyse each model."""
    labels = [row.label or "" for row in runner.work.plan.rows]
    positions = sorted(range(len(labels)), key=labels.__getitem__)
    outcomes = map_on_cores(
        partial(_ended, runner),
        positions,
        processes=processes,
        if_crashed=partial(_crashed, runner),
        group=labels.__getitem__,
    )
    ended = dict(zip(positions, _shown(outcomes, len(labels), "Analysing", " rows", progress), strict=True))
    return [ended[position] for position in range(len(labels))]


def _ended(runner: Runner, positions: Sequence[int]) -> list[Outcome]:
    return finished(together([_ending(runner, position) for position in positions]))


def _ending(runner: Runner, position: int) -> Steps[Outcome]:
    try:
        return (yield from runner.ending(position))
    except Exception:
        return after_exception(runner.row(position))


def _crashed(runner: Runner, position: int) -> Outcome:
    row = runner.row(position)
    message = f"The analysis of “{row.audio_file}” crashed. Save it and its reference again as WAV."
    return Outcome(failed(row, ErrorCode.ANALYSIS_FAILED, message))


def _write_table(
    folder: Path, results: Batch, title: str | None, worksheet: Handed | None, table: tuple[str, str]
) -> None:
    source = TableSource(
        rows=results.comparisons,
        details=((each, each.detail) for each in results.comparisons if each.detail),
        gradebook=lambda: results.gradebook,
        lms=results.lms,
        title=title,
        worksheet=worksheet,
    )
    link, file_name = table
    with (folder / file_name).open("wb") as file:
        file.writelines(make_table(link, source))


def _unwritten(table: tuple[str, str]) -> None:
    raise RuntimeError(f"The process that was making {table[1]} crashed.")


def _write(folder: Path, item: tuple[Place, Comparison]) -> None:
    place, comparison = item
    assert comparison.detail is not None
    (folder / place.path).parent.mkdir(parents=True, exist_ok=True)
    (folder / place.path).write_bytes(make_row_file(place.link, comparison, comparison.detail))


def _undrawn(item: tuple[Place, Comparison]) -> None:
    raise RuntimeError(f"The process that was making {item[0].path} crashed.")
