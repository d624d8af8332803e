"""Reference files and their labels."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from intona.errors import InputError
from intona.intake.matching import LabelIndex
from intona.intake.name_words import PART_WORDS, SENTENCE_WORDS
from intona.intake.names import (
    NUMBERED,
    REFERENCE_FOLDERS,
    Parts,
    compose,
    keyword,
    quoted,
    shared_folders,
    split_path,
    stem,
)
from intona.intake.refusals import bad_sheet
from intona.intake.sheets import Sheet
from intona.intake.unused import Reason, Unused

# Matched against a name's letters and digits.
_SENTENCE = re.compile(rf"(?:{SENTENCE_WORDS})\d+[a-z]?")
_VOICES = (
    r"(?:fe)?males?|(?:wo)?m[ae]n|boy|girl|child|slow|fast|normal|british|american|teacher|native"
    r"|(?:speaker|voice|take|version|model|teacher|native|(?:fe)?male)(?:\d+|[a-z])"
    r"|homme|femme|hombre|mujer|남자?|여자?|남성|여성|[男女][声性生]?"
)
_VOICE = re.compile(rf"(?:{_VOICES})(?:voice|speaker)?|[mf]\d*|u[ks]")
_TAKE = re.compile(rf"[a-z]|{_VOICES}")
_PART = re.compile(rf"(?:{PART_WORDS})\d+")
_CONTAINER = re.compile(rf"{_PART.pattern}|audios?|sounds?|wavs?|mp3s?|files|recordings|sentences")


@dataclass(frozen=True)
class Reference:
    label: str
    name: str
    sentence: str | None = None
    # A set's takes share a label on purpose. Two loose files with one label are a mistake.
    loose: bool = False
    pitch_range: str | None = None


def loose_references(names: Sequence[str]) -> list[Reference]:
    """Files uploaded with a batch, each labelled by its stem."""
    return [Reference(_stem_label(split_path(name)), name, loose=True) for name in names]


def find_label(sent_no: str, labels: Sequence[str]) -> str:
    """The one label that `sent_no` means, or an InputError."""
    found = LabelIndex(labels).find(sent_no)
    if len(found) > 1:
        detail = f"{quoted([sent_no])} matches the labels {quoted(found)} equally well. Give one exactly."
        raise InputError("ambiguous_file", detail, field="sent_no")
    if not found:
        known = quoted(list(dict.fromkeys(labels)), most=10)
        detail = f"The reference set has no sentence {quoted([sent_no])}. It has {known}."
        raise InputError("missing_reference", detail, field="sent_no")
    return found[0]


def plan_reference_set(names: Sequence[str], sheet: Sheet | None, *, from_archive: bool) -> list[Reference]:
    """A Reference for each name, in order, with its sentence where the sheet gives one."""
    paths = [split_path(name) for name in names]
    labels = list(map(_stem_label, paths))
    # A loose file's own name is its label, unless files in different folders have it.
    if from_archive or len({(path[:-1], _stem_label(path)) for path in paths}) > len(set(labels)):
        labels = _folder_labels(paths, sheet)
    references = [Reference(label, name) for label, name in zip(labels, names, strict=True)]
    if sheet is None:
        return references
    index = LabelIndex(labels)
    sentences = _sentences(sheet, index)
    if not sentences and any(row.sentence for row in sheet.rows):
        known = quoted(list(dict.fromkeys(labels)))
        raise bad_sheet(f"No Sent_NO in the sheet matches a reference. Their labels are {known}.")
    # In a row that names a student's recording, the range is that student's.
    ranges = {
        label: row.pitch_range
        for row in sheet.rows
        if row.sent_no and row.pitch_range and not row.audio_file
        for label in index.find(row.sent_no, is_number=row.sent_no_is_number)
    }
    return [replace(r, sentence=sentences.get(r.label), pitch_range=ranges.get(r.label)) for r in references]


def unmatched_rows(sheet: Sheet, sheet_name: str, references: Sequence[Reference]) -> list[Unused]:
    """The rows of a set's sheet that give a text to no model."""
    index = LabelIndex(reference.label for reference in references)
    return [
        Unused(
            sheet_name,
            Reason.NO_MODEL,
            f"Row {row.row}: no model matches Sent_NO {quoted([row.sent_no])}."
            if row.sent_no
            else f"Row {row.row} has no Sent_NO.",
            row.row,
        )
        for row in sheet.rows
        if not row.sent_no or not index.find(row.sent_no, is_number=row.sent_no_is_number)
    ]


def _stem_label(path: Parts) -> str:
    return compose(stem(path[-1])).strip()


def _folder_labels(paths: Sequence[Parts], sheet: Sheet | None) -> list[str]:
    """A file's own folder is its label, unless that folder is a voice's, or only holds sentences."""
    stems = list(map(_stem_label, paths))
    wrappers = shared_folders(paths)
    inside: dict[Parts, list[str]] = defaultdict(list)
    for path, name in zip(paths, stems, strict=True):
        inside[path[:-1]].append(name)
    listed = LabelIndex(row.sent_no for row in sheet.rows if row.sent_no) if sheet else LabelIndex(())
    # One folder called "man" among other words is a word.
    voices = all(_VOICE.fullmatch(keyword(folders[-1])) for folders in inside if len(folders) > wrappers)

    def is_label(folders: Parts, names: Sequence[str]) -> bool:
        is_sole = len(folders) == wrappers
        if not folders or keyword(folders[-1]) == "nswav" or (is_sole and (wrappers == 1 or len(inside) > 1)):
            return False
        folder, word = folders[-1], keyword(folders[-1])
        if listed.find(folder) or any(map(listed.find, names)):
            return bool(listed.find(folder))
        if NUMBERED.fullmatch(folder) or _SENTENCE.fullmatch(word):
            return not (is_sole and folder == folders[0])
        takes = all(_TAKE.fullmatch(keyword(name)) or keyword(name).startswith(word) for name in names)
        if is_sole or _CONTAINER.fullmatch(word):
            return takes and folder != folders[0] and word not in REFERENCE_FOLDERS
        return not (voices and not takes) and not all(_SENTENCE.fullmatch(keyword(name)) for name in names)

    labelled = {folders for folders, names in inside.items() if is_label(folders, names)}
    # Unit1/1.wav and Unit2/1.wav are two sentences, where male/1.wav and female/1.wav are one.
    parts = ["-".join(f for f in path[wrappers:-1] if _PART.fullmatch(keyword(f))) for path in paths]
    repeated = len(set(zip(parts, stems, strict=True))) > len(set(stems))
    return [
        compose(path[-2]).strip()
        if path[:-1] in labelled
        else f"{compose(part)}-{name}"
        if part and repeated
        else name
        for path, part, name in zip(paths, parts, stems, strict=True)
    ]


def _sentences(sheet: Sheet, index: LabelIndex) -> dict[str, str]:
    """Each label's sentence. A batch's sheet, which repeats each one, serves too."""
    texts: dict[str, dict[str, int]] = defaultdict(dict)
    for row in sheet.rows:
        if row.fault:
            raise bad_sheet(f"Row {row.row}: {row.fault}")
        if not row.sent_no or not row.sentence:
            continue
        labels = index.find(row.sent_no, is_number=row.sent_no_is_number)
        if len(labels) > 1:
            raise bad_sheet(
                f"Row {row.row}: Sent_NO {quoted([row.sent_no])} matches the labels {quoted(labels)} "
                "equally well. Format the column as text and type one exactly."
            )
        if labels:
            texts[labels[0]].setdefault(row.sentence, row.row)
    for label, rows in texts.items():
        if len({keyword(text) for text in rows}) > 1:
            numbers = " and ".join(str(number) for number in list(rows.values())[:4])
            raise bad_sheet(f"Rows {numbers} give different sentences for {quoted([label])}. Keep one.")
    return {label: next(iter(rows)) for label, rows in texts.items()}
