"""A teacher's own word on which part of a name is the student, such as `{student}_*`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from intona.errors import InputError
from intona.intake.name_words import LONGEST_NAME
from intona.intake.names import Parts, below_root, compose, quoted, stem

STUDENT, _NUMBER, _ANY_DEPTH = "{student}", "{number}", "/**"
_LONGEST_PATTERN = 200
_WILDCARD = re.compile(r"(\{student\}|\*+)")
_SEPARATORS = ("_", " - ", "-", " ")
_BETWEEN_SEPARATORS = ("S|*", "S|S|*", "S|N", "S|N|*", "N|S", "*|S", "*|S|*", "*|S|S|*", "*|*|S", "*|*|S|*")
_USUAL = (
    *("S/**", "*/S/**", "S/S/**", "S/*"),
    *(form.replace("|", separator) for separator in _SEPARATORS for form in _BETWEEN_SEPARATORS),
    *("SN", "S"),
)


@dataclass(frozen=True)
class Choice:
    pattern: str
    students: tuple[str, ...]
    unmatched: int  # recordings that it does not fit


def check_pattern(pattern: str) -> str:
    """The pattern, or an InputError."""
    unknown = set(re.findall(r"\{[^{}]*\}", pattern)) - {STUDENT, _NUMBER}
    if STUDENT not in pattern or unknown or len(pattern) > _LONGEST_PATTERN:
        message = (
            f"{quoted([pattern])} is no pattern for names. Write {STUDENT} where the student stands, "
            f"{_NUMBER} for a number and * for anything else, as in {STUDENT}_*, "
            f"in at most {_LONGEST_PATTERN} characters."
        )
        raise InputError("invalid_field", message, "student_pattern")
    return pattern


def match_pattern(pattern: str, paths: Sequence[Parts]) -> list[str | None]:
    """The student of each path, or None where the pattern does not fit."""
    pattern = compose(check_pattern(pattern)).strip().replace("\\", "/").removesuffix(".*")
    from_top = pattern.endswith(_ANY_DEPTH)
    parts = [_compiled(part) for part in stem(pattern.removesuffix(_ANY_DEPTH)).split("/")]

    def student(path: Parts, own: Parts) -> str | None:
        names = (*path[:-1], stem(path[-1]))[-len(parts) :]
        if from_top:
            names = (own[:-1] or path[-2:-1])[: len(parts)]
        matches = [part.fullmatch(compose(n)[:LONGEST_NAME]) for part, n in zip(parts, names, strict=False)]
        found = [match for match in matches if match]
        if len(found) < len(parts):
            return None
        spans = (m.string[m.start(1) : m.end(m.re.groups)].strip() for m in found if m.re.groups)
        return "/".join(spans) or None

    return list(map(student, paths, below_root(paths)))


def _compiled(part: str) -> re.Pattern[str]:
    """Each wildcard takes as little as it can and never gives it back, so no name takes long to match."""
    start, *rest = _WILDCARD.split(part)
    expression = _fixed(start)
    for index in range(0, len(rest), 2):
        wildcard = "(.+?)" if rest[index] == STUDENT else ".*?"
        end = r"\Z" if index + 2 == len(rest) else ""
        expression += f"(?>{wildcard}{_fixed(rest[index + 1])}{end})"
    return re.compile(expression, re.IGNORECASE | re.DOTALL)


def _fixed(text: str) -> str:
    return "[0-9]++".join(map(re.escape, text.split(_NUMBER)))


def pattern_choices(paths: Sequence[Parts]) -> list[Choice]:
    """The usual patterns that fit most of the paths, each with other students. The best fit is first."""
    choices: dict[tuple[str | None, ...], Choice] = {}
    for form in _USUAL:
        pattern = form.replace("S", STUDENT).replace("N", _NUMBER)
        students = match_pattern(pattern, paths)
        if (unmatched := students.count(None)) < len(paths) / 2:
            names = tuple(dict.fromkeys(filter(None, students)))
            choices.setdefault(tuple(students), Choice(pattern, names, unmatched))
    return sorted(choices.values(), key=lambda choice: choice.unmatched)
