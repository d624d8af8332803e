"""Reasons not to trust a row's score. A flagged row counts in no grade until a teacher accepts it."""

from dataclasses import dataclass
from enum import StrEnum


class FlagCode(StrEnum):
    MODEL_AUDIO = "model_audio"  # the model's own recording was handed in
    DUPLICATE = "duplicate"  # another student handed in the same recording
    OTHER_SOUND = "other_sound"  # a sound that is not the learner's speech could not be left out
    NOISY = "noisy"
    CLIPPED = "clipped"
    UNCLEAR_WORDS = "unclear_words"  # it may be another sentence
    STUDENT_UNCLEAR = "student_unclear"  # the file's name does not settle whose it is
    SENTENCE_UNCLEAR = "sentence_unclear"  # several labels have these words


@dataclass(frozen=True)
class Flag:
    code: FlagCode
    message: str
