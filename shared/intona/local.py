"""Runs planned work on this machine, from files on disk or audio in memory."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

from numpy.typing import ArrayLike

from intona.audio.decoding import decode, from_samples
from intona.audio.samples import Audio
from intona.errors import AudioError, ErrorCode, InputError
from intona.intake.archives import open_archive
from intona.intake.disk import beside_sheet, is_zip, set_folder, with_neighbours
from intona.intake.files import DiskFile, NamedFile, Source, files_under, with_companions
from intona.intake.gathering import Given, Models, Options, Work, gather_batch, gather_set
from intona.intake.patterns import check_pattern
from intona.intake.references import Reference
from intona.intake.unpacking import contents_of
from intona.limits import Limits
from intona.pitch_range import parse_pitch_range
from intona.recordings import AnalysisCache, Companion, Recording
from intona.results import Entry, Profile, Row, in_languages, new_row
from intona.steps import Steps, finished
from intona.warmup import warm_up, warm_up_for_words
from intona.words.tags import parse_language
from intona.workflow import Outcome, References, Take, check_take, evaluating

AnyPath = str | os.PathLike[str]
AudioLike = AnyPath | BinaryIO | tuple[ArrayLike, int]
ReferencesLike = AnyPath | Sequence[AnyPath] | Mapping[str, AudioLike | list[AudioLike]]


@dataclass(frozen=True, eq=False)
class _InMemory:
    """A binary file's content, or samples with their rate."""

    name: str
    content: bytes | tuple[ArrayLike, int]
    size: int = 0

    def chunks(self) -> Iterator[bytes]:
        assert isinstance(self.content, bytes)
        yield self.content


def as_profile(name: str) -> Profile:
    if name not in list(Profile):
        raise InputError("invalid_field", f"The profile is speech or classic, not “{name}”.", "profile")
    return Profile(name)


def as_options(
    pitch_range: str | None,
    reference_pitch_range: str | None,
    encoding: str | None = None,
    student_pattern: str | None = None,
) -> Options:
    """The options, checked and in their usual spelling."""
    ours, theirs = (
        text and str(parse_pitch_range(str(text))) for text in (pitch_range, reference_pitch_range)
    )
    return Options(
        encoding=encoding,
        pitch_range=ours,
        reference_pitch_range=theirs,
        student_pattern=student_pattern and check_pattern(student_pattern),
    )


@dataclass(frozen=True)
class Languages:
    sentence: str | None = None
    feedback: str | None = None


def as_languages(language: str | None, feedback_language: str | None) -> Languages:
    return Languages(*(tag and parse_language(tag) for tag in (language, feedback_language)))


def as_source(
    audio: AudioLike,
    name: str,
    pitch_tier: AnyPath | BinaryIO | None = None,
    textgrid: AnyPath | BinaryIO | None = None,
) -> Source:
    """`name` is for audio that has none of its own. A path brings the Praat files that lie beside it."""
    file = _as_file(audio, name)
    beside = with_neighbours(file.path)[1:] if isinstance(file, DiskFile) else []
    (found,) = with_companions([file], beside)
    return Source(
        file,
        found.pitch_tier if pitch_tier is None else _as_file(pitch_tier, f"{name}.PitchTier"),
        found.textgrid if textgrid is None else _as_file(textgrid, f"{name}.TextGrid"),
    )


def _as_file(given: AudioLike, name: str) -> NamedFile:
    if isinstance(given, str | os.PathLike):
        return DiskFile(Path(given).name, Path(given))
    if isinstance(given, tuple):
        return _InMemory(name, given)
    own_name = getattr(given, "name", None)
    if given.seekable():
        given.seek(0)  # it may have just been written, or been used in an earlier call
    return _InMemory(Path(own_name).name if isinstance(own_name, str) else name, given.read())


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Turn a folder, sheet or archive that cannot be read into the library's own error."""
    try:
        yield
    except OSError as error:
        message = f"Cannot read {error.filename or path}: {error.strerror or error}."
        raise InputError("unreadable_file", message) from error


@dataclass
class Session:
    """One run's limits and cache. Leaving the block removes what was unpacked from archives."""

    limits: Limits
    cache: AnalysisCache = field(default_factory=AnalysisCache)
    _stack: ExitStack = field(default_factory=ExitStack)

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: Any) -> None:
        self._stack.close()

    def plan(self, path: Path, reference_set: ReferencesLike | None, options: Options) -> Work:
        """Match the rows of a sheet, folder or ZIP with their files."""
        with _reading(path):
            path.stat()
            models = None if reference_set is None else self.reference_set(reference_set, options)
            if path.is_dir():
                given = Given(unsorted=files_under(path))
            elif is_zip(path):
                given = self._archive(path, options)
            else:
                given = beside_sheet(path, has_set=models is not None)
            return gather_batch(given, models, options, self.limits)

    def _archive(self, path: Path, options: Options) -> Given:
        with _reading(path):
            file = self._stack.enter_context(path.open("rb"))
        archive = open_archive(file, encoding=options.encoding, limits=self.limits)
        return Given(unsorted=archive.entries, names_encoding=archive.encoding)

    def plan_set(self, given: ReferencesLike, options: Options) -> Models:
        """A set's labels and texts. No audio is opened."""
        if isinstance(given, Mapping):
            return _labelled(given, options)
        if isinstance(given, str | os.PathLike):
            path = Path(given)
            files = Given(unsorted=set_folder(path)) if path.is_dir() else self._archive(path, options)
            return gather_set(files, options, self.limits)
        return gather_set(Given(references=with_neighbours(*map(Path, given))), options, self.limits)

    def reference_set(self, given: ReferencesLike, options: Options) -> Models:
        """Refused as a whole if any of its recordings is unusable, as the service refuses it."""
        models = self.plan_set(given, options)
        models = replace(models, sources=self._on_disk(models.sources))
        warm_up(Profile.SPEECH)
        blank = new_row(Entry(), Profile.SPEECH)
        takes = _takes(models, self.limits)
        firsts = {take.label: take for take in reversed(takes)}
        errors = [check_take(blank, take, firsts[take.label], self.cache).row.error for take in takes]
        if messages := [error.message for error in errors if error]:
            raise InputError("unusable_references", " ".join(messages), "references")
        return models

    def runner(self, work: Work, profile: Profile, languages: Languages) -> "Runner":
        used = sorted(
            {row.recording for row in work.plan.rows if not row.error and row.recording is not None}
        )
        recordings = dict(zip(used, self._on_disk([work.recordings[at] for at in used]), strict=True))
        models = replace(work.models, sources=self._on_disk(work.models.sources))
        warm_up(profile)
        if profile == Profile.SPEECH and _has_words(work):
            warm_up_for_words()  # here, or each process would load them in turn
        return Runner(
            replace(work, models=models, recordings=()),
            recordings,
            profile,
            languages,
            self.limits,
            self.cache,
        )

    def _on_disk(self, sources: Sequence[Source]) -> list[Source]:
        """With an archive's entries as files, since processes cannot share one open archive."""
        files = [file for each in sources for file in each.files]
        zipped = [file for file in files if not isinstance(file, DiskFile | _InMemory)]
        written: dict[int, NamedFile] = {}
        for file, chunks in zip(zipped, contents_of(zipped), strict=True):
            with tempfile.NamedTemporaryFile(dir=self._scratch, delete=False) as target:
                target.writelines(chunks)
            written[id(file)] = DiskFile(file.name, Path(target.name))
        return [
            Source(
                written.get(id(each.audio), each.audio),
                written.get(id(each.pitch_tier), each.pitch_tier),
                written.get(id(each.textgrid), each.textgrid),
            )
            for each in sources
        ]

    @cached_property
    def _scratch(self) -> str:
        folder = tempfile.mkdtemp(prefix="intona-")
        self._stack.callback(shutil.rmtree, folder)
        return folder


@dataclass(frozen=True)
class Runner:
    """Ends the rows of one plan, by their position."""

    work: Work
    recordings: Mapping[int, Source]
    profile: Profile
    languages: Languages
    limits: Limits
    cache: AnalysisCache

    def outcome(self, position: int, *, only_recognize: bool = False) -> Outcome:
        return finished(self.ending(position, only_recognize=only_recognize))

    def ending(self, position: int, *, only_recognize: bool = False) -> Steps[Outcome]:
        planned, row = self.work.plan.rows[position], self.row(position)
        if (student := self.student(position)) is None:
            return Outcome(row)
        positions = self.work.takes_for(planned)
        references = self._all if positions is None else References([self._all.takes[at] for at in positions])
        return (yield from evaluating(row, student, references, self.cache, only_recognize=only_recognize))

    def row(self, position: int) -> Row:
        """With no result yet."""
        row = new_row(self.work.plan.rows[position], self.profile)
        return in_languages(row, self.languages.sentence, self.languages.feedback)

    def student(self, position: int) -> Recording | None:
        planned = self.work.plan.rows[position]
        if planned.error or planned.recording is None:
            return None
        return as_recording(self.recordings[planned.recording], planned.pitch_range, self.limits)

    @cached_property
    def _all(self) -> References:
        return References(_takes(self.work.models, self.limits))


def _has_words(work: Work) -> bool:
    texts = [row.sentence for row in work.plan.rows] + [model.sentence for model in work.models.references]
    return any(texts) or any(source.textgrid for source in work.models.sources)


def _labelled(given: Mapping[str, AudioLike | list[AudioLike]], options: Options) -> Models:
    takes = [
        (str(label), as_source(audio, str(label)))
        for label, each in given.items()
        for audio in (each if isinstance(each, list) else [each])
    ]
    if not takes:
        raise InputError("invalid_field", "Give at least one reference.", "references")
    pitch_range = options.reference_pitch_range
    references = [Reference(label, source.audio.name, pitch_range=pitch_range) for label, source in takes]
    return Models(references, [source for _, source in takes])


def _takes(models: Models, limits: Limits) -> list[Take]:
    return [
        Take(position, model.label, model.sentence, as_recording(source, model.pitch_range, limits))
        for position, (model, source) in enumerate(zip(models.references, models.sources, strict=True))
    ]


def as_recording(source: Source, pitch_range: str | None, limits: Limits) -> Recording:
    audio = source.audio
    tier, grid = (
        Companion(file.name, _identity(file), partial(_read_companion, file)) if file else None
        for file in (source.pitch_tier, source.textgrid)
    )
    return Recording(audio.name, _identity(audio), partial(_decode, audio, limits), pitch_range, tier, grid)


def _identity(file: NamedFile) -> str:
    return str(file.path) if isinstance(file, DiskFile) else f"memory:{id(file)}"


def _decode(file: NamedFile, limits: Limits) -> Audio:
    if isinstance(file, _InMemory):
        if isinstance(file.content, tuple):
            return from_samples(*file.content, max_seconds=limits.max_audio_seconds)
        return decode(BytesIO(file.content), max_seconds=limits.max_audio_seconds)
    assert isinstance(file, DiskFile)
    try:
        opened = file.path.open("rb")
    except OSError as error:
        code = (
            ErrorCode.MISSING_RECORDING
            if isinstance(error, FileNotFoundError)
            else ErrorCode.UNREADABLE_AUDIO
        )
        raise AudioError(code, f"cannot be opened: {error.strerror}.") from error
    with opened:
        return decode(opened, max_seconds=limits.max_audio_seconds)


def _read_companion(file: NamedFile) -> bytes:
    try:
        return b"".join(file.chunks())
    except OSError as error:
        raise AudioError(ErrorCode.INVALID_PITCH_TIER, f"cannot be opened: {error.strerror}.") from error
