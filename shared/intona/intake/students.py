"""Who made each recording: by the teacher's pattern, by an LMS's layout, or else by a guess."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from intona.flags import Flag, FlagCode
from intona.intake.downloads import find_submitters
from intona.intake.guessing import Guess, guess_students
from intona.intake.names import Parts, fold, quoted
from intona.intake.patterns import match_pattern


@dataclass(frozen=True)
class Student:
    name: str | None
    lms_id: str | None = None
    flags: tuple[Flag, ...] = ()


@dataclass(frozen=True)
class WithoutAudio:
    """Someone who handed in only documents or text."""

    student: str
    lms_id: str | None
    files: tuple[str, ...]
    learner: str | None = None


def find_students(
    paths: Sequence[Parts],
    *,
    labels: Iterable[str] = (),
    sentences: Sequence[str | None] | None = None,
    pattern: str | None = None,
) -> list[Student]:
    """One for each path. `labels` are the models', and `sentences` each path's Sent_NO in a sheet."""
    submitters = find_submitters(paths)
    students = {i: Student(each.name, each.lms_id) for i, each in enumerate(submitters) if each}
    if pattern:
        for index, name in enumerate(match_pattern(pattern, paths)):
            known = students.get(index)
            if name and not (known and known.name == name):
                students[index] = Student(name)
            elif not known:
                cause = f"{_shown(paths[index])} does not fit the pattern {quoted([pattern])}."
                students[index] = _unclear(None, f"{cause} Rename the file, or change the pattern.")
    rest = [index for index in range(len(paths)) if index not in students]
    guesses = guess_students([paths[i] for i in rest], labels, sentences and [sentences[i] for i in rest])
    students |= {index: _guessed(guess, paths[index]) for index, guess in zip(rest, guesses, strict=True)}
    return [students[index] for index in range(len(paths))]


def _guessed(guess: Guess, path: Parts) -> Student:
    if guess.sure:
        return Student(guess.name)
    if guess.name is None:
        advice = "Put the student's name in the file's name, or the file in a folder with that name."
        return _unclear(None, f"{_shown(path)} does not say whose it is. {advice}")
    return _unclear(
        guess.name,
        f"The names do not settle whether {_shown(path)} is by {quoted([guess.name])}. "
        "Give a student pattern, such as {student}_*, or name the student in a sheet.",
    )


def _unclear(name: str | None, message: str) -> Student:
    return Student(name, flags=(Flag(FlagCode.STUDENT_UNCLEAR, message),))


def _shown(path: Parts) -> str:
    return quoted(["/".join(path)])


def without_audio(
    recordings: Sequence[Parts], documents: Sequence[Parts], *, labels: Iterable[str], pattern: str | None
) -> list[WithoutAudio]:
    """Those with an LMS's entry, or a folder beside the students' folders, that holds no recording."""
    if not documents:
        return []
    paths = [*recordings, *documents]
    students = find_students(paths, labels=labels, pattern=pattern)
    heard = {(fold(each.name or ""), each.lms_id) for each in students[: len(recordings)]}
    with_audio = {path[:end] for path in recordings for end in range(len(path))}
    # The folders that hold students' folders.
    classes = {
        path[:depth]
        for path, student in zip(recordings, students, strict=False)
        for depth, folder in enumerate(path[:-1])
        if student.name and student.name.split("/")[-1] in folder
    }
    files: dict[tuple[str, str | None], list[str]] = {}
    for path, student, submitter in list(zip(paths, students, find_submitters(paths), strict=True))[
        len(recordings) :
    ]:
        own_folder = any(
            path[:end] in classes and path[: end + 1] not in with_audio for end in range(len(path) - 1)
        )
        is_new = (fold(student.name or ""), student.lms_id) not in heard
        if student.name and is_new and (submitter or own_folder or (pattern and not student.flags)):
            files.setdefault((student.name, student.lms_id), []).append("/".join(path))
    return [WithoutAudio(name, lms_id, tuple(own)) for (name, lms_id), own in files.items()]
