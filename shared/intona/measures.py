"""The parts of a row that explain its score. The rules at the top of `results.py` hold for these too."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated


class FeedbackKind(StrEnum):
    """docs/scoring.md says when each is given."""

    RISE_FOR_FALL = "rise_for_fall"
    FALL_FOR_RISE = "fall_for_rise"
    EXTRA_RISE = "extra_rise"
    EXTRA_FALL = "extra_fall"
    MISSING_RISE = "missing_rise"
    MISSING_FALL = "missing_fall"
    WEAK_RISE = "weak_rise"
    WEAK_FALL = "weak_fall"
    EXTRA_ACCENT = "extra_accent"
    MISSING_ACCENT = "missing_accent"
    TOO_HIGH = "too_high"
    TOO_LOW = "too_low"
    OTHER_TONE = "other_tone"
    FLAT = "flat"
    TOO_EVEN = "too_even"
    EXAGGERATED = "exaggerated"
    OPPOSITE_MELODY = "opposite_melody"
    OTHER_MELODY = "other_melody"
    LITTLE_VOICE = "little_voice"
    LONG_PAUSE = "long_pause"
    SLOW = "slow"
    FAST = "fast"
    INCOMPLETE = "incomplete"
    SKIPPED = "skipped"
    MISSING_WORD = "missing_word"
    STRESSED = "stressed"
    UNSTRESSED = "unstressed"
    DRAWN_OUT = "drawn_out"
    BROKEN_OFF = "broken_off"
    WELL_DONE = "well_done"
    EXTRA_SPEECH = "extra_speech"
    OTHER_SENTENCE = "other_sentence"
    # Each comes with the flag of its name.
    CLIPPED = "clipped"
    NOISY = "noisy"
    UNCLEAR_WORDS = "unclear_words"


@dataclass(frozen=True)
class Span:
    """Seconds in one speaker's file."""

    start: float
    end: float


@dataclass(frozen=True, kw_only=True)
class PointsLost:
    """The parts of the score. With the score they add up to 100, but for rounding."""

    movement: Annotated[float, "The rises and falls within syllables are not the model's."]
    shape: Annotated[float, "Other stretches of the sentence are high and low."]
    ending: Annotated[float, "One voice ends high and the other low."]
    worst_place: Annotated[float, "The syllable that is furthest from the model's pitch."]
    liveliness: Annotated[float, "The voice moves less than the model's, or more."]
    voice: Annotated[float, "Much of the attempt has no pitch, as in a whisper."]
    left_out: Annotated[float, "Some of the model's words are missing."]


@dataclass(frozen=True, kw_only=True)
class Measures:
    """Figures behind the score. The first five are null for another sentence."""

    correlation: Annotated[float | None, "Of the aligned melodies. Null if either does not move."] = None
    error_semitones: Annotated[float | None, "Their root-mean-square difference."] = None
    pitch_range_ratio: Annotated[float | None, "The student's range over the model's."] = None
    tempo_ratio: Annotated[float | None, "The student's speed over the model's."] = None
    completeness: Annotated[float | None, "The share of the model's speech that the attempt holds."] = None
    reference_final_semitones: Annotated[float | None, "The last movement. A rise is positive."] = None
    student_final_semitones: float | None = None
    reference_pauses: Annotated[tuple[Span, ...], "Silences inside the speech."] = ()
    student_pauses: tuple[Span, ...] = ()
    sentence_distance: Annotated[float | None, "0 for the same recording, about 1 for other words."] = None
    points_lost: Annotated[PointsLost | None, "Null without a score, and in rows of speech-1."] = None


@dataclass(frozen=True)
class Feedback:
    kind: FeedbackKind
    start: Annotated[float | None, "Seconds in the student's file; null for the whole recording."]
    end: float | None
    message: str
    reference_start: Annotated[float | None, "The same place in the model's file, where it has one."] = None
    reference_end: float | None = None
    words: Annotated[tuple[int, ...], "The words that it names, as indexes into the row's `words`."] = ()
