"""Reference files and their labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from intona.errors import InputError
from intona.intake.matching import LabelIndex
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
    labels = _folder_labels(paths) if from_archive else [_stem_label(path) for path in paths]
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


def _stem_label(path: Parts) -> str:
    return compose(stem(path[-1])).strip()


def _folder_labels(paths: Sequence[Parts]) -> list[str]:
    """A file's own folder is its label, unless that folder only wraps the set."""
    wrappers = shared_folders(paths)
    # The top folder only wraps. So does a second one around numbered files, as in set/audio/1.wav,
    # unless it is a number itself. In set/yes/a.wav and set/yes/b.wav it is the label.
    if wrappers > 1:
        numbered = all(NUMBERED.fullmatch(_stem_label(path)) for path in paths)
        nested = any(len(path) - 1 > wrappers for path in paths)
        folder = paths[0][wrappers - 1]
        wraps = nested or folder == paths[0][0] or keyword(folder) in REFERENCE_FOLDERS
        if not wraps and (not numbered or NUMBERED.fullmatch(folder)):
            wrappers -= 1
    return [
        compose(path[-2]).strip()
        if len(path) - 1 > wrappers and keyword(path[-2]) != "nswav"
        else _stem_label(path)
        for path in paths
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
