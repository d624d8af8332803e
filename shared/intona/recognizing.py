"""Which of a set's sentences a row's recording holds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from intona.alignment.features import Features
from intona.alignment.lookalikes import may_be_the_same, sentences_in, with_same_words
from intona.alignment.matching import align
from intona.alignment.recognition import Recognition, Template
from intona.alignment.sentence_match import same_words
from intona.errors import ErrorCode, InputError
from intona.flags import Flag, FlagCode
from intona.intake.hints import labels_in_name
from intona.results import Row
from intona.wording.translation import say, translatable

_UNRECOGNIZED = translatable(
    "The student's recording “{file}” is none of the reference set's sentences; the nearest is “{label}”. "
    "Check that it holds one whole sentence of the set."
)
_SEVERAL = translatable(
    "The student's recording “{file}” holds several of the set's sentences: {labels}. "
    "Record each in a file of its own."
)
_UNCLEAR = translatable(
    "These sentences sound too much alike to tell which was meant: {labels}. "
    "Choose the sentence, or put its label in the file's name."
)
_ROOM_FOR_ANOTHER = 1.4  # times the model's length


def labelled(
    row: Row,
    found: Recognition,
    recording: Features,
    templates: Sequence[Template],
    texts: Mapping[str, str | None],
) -> Row:
    """The row with its label. Among labels with the same words the file's name decides, or a flag asks."""
    label, matched, twins = found.label, found.matched, with_same_words(found, templates, texts)
    near = [candidate.label for candidate in found.candidates]
    named = [
        each
        for each in labels_in_name(row.audio_file or "", texts)
        if each in twins or (each in near and may_be_the_same(each, label, templates))
    ]
    if len(named) == 1:
        label = named[0]
        # Twins keep each other from standing out, which is no sign of other words.
        matched = matched or (len({label, *twins}) > 1 and _says(recording, label, templates))
    elif matched and len(twins) > 1:
        message = say(_UNCLEAR, row.feedback_language, labels=", ".join(twins))
        row = replace(row, flags=(*row.flags, Flag(FlagCode.SENTENCE_UNCLEAR, message)))
    candidates = sorted(found.candidates, key=lambda candidate: candidate.label != label)
    row = replace(row, label=label, matched=matched, candidates=tuple(candidates))
    return replace(row, sent_no=label, sentence=row.sentence or texts[label]) if matched else row


def several_sentences(
    found: Recognition, recording: Features, templates: Sequence[Template], texts: Mapping[str, str | None]
) -> list[str]:
    """Their labels. Two tries at one sentence may be heard as its twins, and are not several."""
    longest = max(len(each.features.frames) for each in templates if each.label == found.label)
    if found.matched and len(recording.frames) < _ROOM_FOR_ANOTHER * longest:
        return []
    labels = sentences_in(recording, templates)
    return labels if labels and not set(labels) <= set(with_same_words(found, templates, texts)) else []


def refusal(row: Row, several: Sequence[str]) -> InputError:
    """For a row that is not one sentence of the set."""
    values = {"file": row.audio_file, "label": row.label, "labels": ", ".join(several)}
    message = say(_SEVERAL if several else _UNRECOGNIZED, row.feedback_language, **values)
    return InputError(ErrorCode.UNRECOGNIZED, message)


def _says(recording: Features, label: str, templates: Sequence[Template]) -> bool:
    takes = (each.features for each in templates if each.label == label)
    return any(same_words(take, recording, align(take, recording).normalized) for take in takes)
