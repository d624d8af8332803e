"""Words with their seconds, as plain records that need no numerics."""

from dataclasses import dataclass
from enum import StrEnum

import msgspec


class Prosody(StrEnum):
    """What pitch does to a language's words, which decides the terms of the feedback."""

    STRESS = "stress"
    TONE = "tone"
    PITCH_ACCENT = "pitch_accent"
    PHRASE = "phrase"  # none of those, as in Korean and French: pitch marks only phrases


class Problem(StrEnum):
    """Why a model has no words."""

    NO_TEXT = "no_text"  # nothing in it can be spoken
    TEXT_MISMATCH = "text_mismatch"
    NO_VOICE = "no_voice"
    INVALID_TEXTGRID = "invalid_textgrid"


@dataclass(frozen=True)
class Word:
    """A word, a character or pinyin syllable of Chinese, or a mora of kana."""

    text: str  # as the user typed it, without the punctuation around it
    start: float  # seconds in the model
    end: float
    moras: tuple["Word", ...] = ()  # the reading of a word in kanji


@dataclass(frozen=True)
class Placement:
    """The words of one model, or else the reason why there are none."""

    words: tuple[Word, ...] = ()
    language: str | None = None  # a BCP 47 tag
    language_guessed: bool = False
    prosody: Prosody | None = None
    from_textgrid: bool = False
    problem: Problem | None = None
    message: str | None = None  # the problem, for people


def placement_bytes(placement: Placement) -> bytes:
    """For a cache, which must be found by algorithm version."""
    words = [_packed(word) for word in placement.words]
    return msgspec.msgpack.encode(vars(placement) | {"words": words})


def load_placement(data: bytes) -> Placement:
    fields = msgspec.msgpack.decode(data)
    return msgspec.convert(fields | {"words": [_unpacked(*word) for word in fields["words"]]}, Placement)


_Packed = tuple[str, float, float, list["_Packed"]]


def _packed(word: Word) -> _Packed:
    return word.text, word.start, word.end, [_packed(mora) for mora in word.moras]


def _unpacked(text: str, start: float, end: float, moras: list[_Packed]) -> Word:
    return Word(text, start, end, tuple(_unpacked(*mora) for mora in moras))
