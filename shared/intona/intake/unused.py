"""What was handed over and plays no part, each with the reason."""

from dataclasses import dataclass
from enum import StrEnum

from intona.intake.files import NamedFile
from intona.intake.names import extension, quoted, split_path

_UNPACK = "Unpack it, and send the files or a ZIP of them."
_SILK = (
    "is a WeChat voice message (SILK), which cannot be read. Record with the phone's own voice recorder, "
    "and send that as a file."
)
_ADVICE = {
    "7z": f"is a 7z archive, which cannot be opened. {_UNPACK}",
    "rar": f"is a RAR archive, which cannot be opened. {_UNPACK}",
    **dict.fromkeys(("tar", "tgz", "gz", "alz", "egg"), f"is an archive other than a ZIP. {_UNPACK}"),
    **dict.fromkeys(("silk", "slk"), _SILK),
    **dict.fromkeys(
        ("aup", "aup3"),
        "is an Audacity project, not a recording. In Audacity choose File, then Export Audio, and send that.",
    ),
}
_SILK_MARK = b"#!SILK"


class Reason(StrEnum):
    NOT_AUDIO = "not_audio"  # a document, a picture, or an annotation that belongs to no recording
    TEXTS = "texts"  # a .txt, from which sentences are not read
    NOT_THE_SHEET = "not_the_sheet"  # earlier results, an LMS's table, or a second sheet
    OLD_OUTPUT = "old_output"
    UNSUPPORTED = "unsupported"  # it must be unpacked or exported first
    REPLACED = "replaced"  # by a file that was sent separately; or a file that is there twice
    OTHER_MODELS = "other_models"  # a model, where a reference set is used
    NOT_A_MODEL = "not_a_model"  # a student's recording among a set's files
    LEFT_OUT = "left_out"  # by the user
    NOT_IN_SHEET = "not_in_sheet"
    NO_MODEL = "no_model"  # a row of a set's sheet


@dataclass(frozen=True)
class Unused:
    name: str  # the file's
    reason: Reason
    message: str
    row: int | None = None  # if only this row of the sheet is unused


_BECAUSE = {
    Reason.NOT_AUDIO: "is not a recording.",
    Reason.TEXTS: "is a text file. To give the sentences, use a sheet with the columns Sent_NO and Sentence.",
    Reason.NOT_THE_SHEET: "is a table, but not the sheet that lists the sentences.",
    Reason.OLD_OUTPUT: "belongs to earlier results.",
    Reason.REPLACED: "is replaced by the file sent separately.",
    Reason.OTHER_MODELS: "is a model, but the reference set's are used.",
    Reason.NOT_A_MODEL: "is a student's recording, not a model.",
    Reason.LEFT_OUT: "was left out on request.",
    Reason.NOT_IN_SHEET: "is in no row of the sheet.",
}


def unused(name: str, reason: Reason) -> Unused:
    return Unused(name, reason, f"{quoted([name])} {_BECAUSE[reason]}")


def unsupported(file: NamedFile) -> str | None:
    """What to do with a file that holds recordings in a form that cannot be read."""
    kind = extension(split_path(file.name)[-1])
    advice = _ADVICE.get(kind)
    # WeChat also saves SILK under these endings, after one byte of its own.
    if kind in ("amr", "aud") and next(file.chunks(), b"").lstrip(b"\x02").startswith(_SILK_MARK):
        advice = _SILK
    return advice and f"{quoted([file.name])} {advice}"
