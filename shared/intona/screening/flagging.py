"""From what was heard in a recording to its flags, and to the feedback that goes with them."""

import numpy as np

from intona.alignment.features import STEP
from intona.alignment.sentence_match import is_single_word
from intona.analysis import Analysis
from intona.arrays import Float32, Indices
from intona.audio.trace import SILENT_DB
from intona.flags import Flag, FlagCode
from intona.measures import Feedback, FeedbackKind
from intona.screening.isolation import Reading, features_of, frame_levels, trace_in
from intona.screening.notes import NOTE_FRAMES, foreign_notes
from intona.screening.voices import voice_runs_into, voice_surrounds
from intona.wording.translation import translatable

MODEL_AUDIO = Flag(
    FlagCode.MODEL_AUDIO,
    translatable(
        "The model's own recording is heard here, and no reading of yours could be scored apart from it. "
        "Record it again while the model is not playing."
    ),
)
OTHER_SOUND = Flag(
    FlagCode.OTHER_SOUND,
    translatable(
        "Another sound, such as music or a second voice, runs into the sentence and may count as your "
        "melody. Record it again somewhere quieter."
    ),
)
NOISY = Flag(
    FlagCode.NOISY,
    translatable("There is too much noise or echo for a sure score. Record it again nearer the microphone."),
)
CLIPPED = Flag(
    FlagCode.CLIPPED,
    translatable(
        "The recording is so loud that it is distorted. Record it again, farther from the microphone."
    ),
)
UNCLEAR_WORDS = Flag(
    FlagCode.UNCLEAR_WORDS,
    translatable(
        "The words are hard to match with the model's, so the score is not sure. "
        "Check that it is the right sentence."
    ),
)
_ALSO_FEEDBACK = {
    FlagCode.CLIPPED: FeedbackKind.CLIPPED,
    FlagCode.NOISY: FeedbackKind.NOISY,
    FlagCode.UNCLEAR_WORDS: FeedbackKind.UNCLEAR_WORDS,
}
_MODEL_LEFT_OUT = translatable("The model's recording plays here. It is left out of the score.")
_STRAY_LEFT_OUT = translatable(
    "Something other than the sentence is heard here. It is left out of the score."
)

_NOISY_DB = -20  # against the loud vowels
_CLIPPED_SHARE = 0.2  # of the samples in speech
_LOUD_QUANTILE = 0.95
_BORDER_FRAMES, _QUIET_BORDER_DB = 4, -28  # on each side of a cut, the level must sink this far
_SHORTEST_BACKGROUND = 12  # frames
_LASTING_FRAMES = 40  # a shorter sound is over when the speech begins
_MODELS_ECHO_FRAMES = 10
_SURPLUS = 1.6  # times the model's length
_FLOOR_QUANTILE, _QUIET_DB, _BACKGROUND_DB = 0.05, -35, -15
_NOTE_FRAMES_IN_QUIET = 16  # in a quiet room a briefer note is a voice all the same
_DECAY_STEPS, _SLOW_DECAY_DB = 5, 6.2  # the fastest drops over that many steps of the trace
_DECAY_RANGE_DB, _FEWEST_DECAY_STEPS, _SHORTEST_ECHOING_MODEL = 23, 60, 45
_SHORTEST_NOTED_FRAMES = 5  # of a sound that was left out


def flags_of(reading: Reading, whole: Analysis, *, is_scored: bool) -> tuple[Flag, ...]:
    """`whole` is the recording with nothing left out."""
    features = features_of(reading.analysis)
    clipped_share = features.clipped_share * np.count_nonzero(reading.kept) / len(features.frames)
    raised = {
        MODEL_AUDIO: reading.is_model,
        OTHER_SOUND: not reading.is_model and _has_other_sound(reading, whole),
        NOISY: features.noise_db > _NOISY_DB or _echoes(reading),
        CLIPPED: clipped_share > _CLIPPED_SHARE,
        UNCLEAR_WORDS: is_scored and not reading.is_model and not reading.has_clear_words,
    }
    return tuple(flag for flag, is_raised in raised.items() if is_raised)


def feedback_of(reading: Reading, whole: Analysis, flags: tuple[Flag, ...]) -> tuple[Feedback, ...]:
    """An item for each sound that was left out, and for each flag that is also a kind of feedback."""
    items = []
    heard, told = features_of(whole).frames, np.zeros(len(reading.kept) + 1, bool)
    for part in reading.left_out:
        inside = heard[(heard >= part.start) & (heard < part.end) & ~told[heard]]
        told[inside] = True
        if len(inside) >= _SHORTEST_NOTED_FRAMES:
            start, end = (round(frame * STEP, 2) for frame in inside[[0, -1]].tolist())
            message = _MODEL_LEFT_OUT if part.is_model else _STRAY_LEFT_OUT
            items.append(Feedback(FeedbackKind.EXTRA_SPEECH, start, end, message))
    items += [
        Feedback(_ALSO_FEEDBACK[f.code], None, None, f.message) for f in flags if f.code in _ALSO_FEEDBACK
    ]
    return tuple(items)


def _has_other_sound(reading: Reading, whole: Analysis) -> bool:
    """Whether a sound that was taken for a voice goes on under the sentence."""
    spoken, heard = features_of(reading.analysis).frames, features_of(whole).frames
    levels = frame_levels(whole)
    levels = levels - np.sort(levels.take(spoken, mode="clip"))[int(_LOUD_QUANTILE * len(spoken))]
    never_quiet = np.sort(levels)[int(_FLOOR_QUANTILE * len(levels))] > _QUIET_DB
    if _has_second_voice(reading, whole, levels):
        return True
    for part in reading.left_out:
        inside = heard[(heard >= part.start) & (heard < part.end)]
        is_faint = (
            len(inside) >= _SHORTEST_BACKGROUND
            and np.median(levels.take(inside, mode="clip")) < _BACKGROUND_DB
        )
        if never_quiet and is_faint:
            return True
        if part.is_model or len(inside) >= _LASTING_FRAMES:
            borders = [border for border in (part.start, part.end) if 0 < border < len(levels)]
            if any(_quietest_between(levels, border, spoken) > _QUIET_BORDER_DB for border in borders):
                return True
    excerpts = reading.excerpts[reading.nearest]
    if is_single_word(excerpts.reference, excerpts.student):  # a level tone can be as steady as a note
        return False
    if (
        never_quiet
        and len(spoken) > _SURPLUS * len(excerpts.reference.frames)
        and not reading.has_clear_words
    ):
        return True
    frames = NOTE_FRAMES if never_quiet else _NOTE_FRAMES_IN_QUIET
    models = [model.contour for model in reading.models]
    return bool(foreign_notes(reading.analysis.contour, models, frames).any())


def _has_second_voice(reading: Reading, whole: Analysis, levels: Float32) -> bool:
    levels = levels.copy()
    for part in reading.left_out:
        if part.is_model:
            levels[part.start : part.end + _MODELS_ECHO_FRAMES] = SILENT_DB
    moments = np.arange(len(levels)) * round(STEP / whole.contour.hop)
    voiced = ~np.isnan(whole.contour.f0_hz.take(moments, mode="clip"))
    heard = features_of(reading.analysis).frames, trace_in(whole), levels, voiced
    return voice_runs_into(*heard) or (not reading.has_clear_words and voice_surrounds(*heard))


def _quietest_between(levels: Float32, border: int, spoken: Indices) -> float:
    nearest = int(spoken[np.abs(spoken - border).argmin()])
    start, end = min(border, nearest) - _BORDER_FRAMES, max(border, nearest) + _BORDER_FRAMES
    return float(levels[max(start, 0) : end].min())


def _echoes(reading: Reading) -> bool:
    """In a bare room no sound of a sentence stops quickly. A single word may fade slowly anywhere."""
    excerpts = reading.excerpts[reading.nearest]
    levels = trace_in(reading.analysis).level_db
    loud = levels[:-_DECAY_STEPS] > levels.max() - _DECAY_RANGE_DB
    drops = np.sort((levels[:-_DECAY_STEPS] - levels[_DECAY_STEPS:])[loud])
    if len(drops) < _FEWEST_DECAY_STEPS or drops[int(_LOUD_QUANTILE * len(drops))] > _SLOW_DECAY_DB:
        return False
    return len(excerpts.reference.frames) >= _SHORTEST_ECHOING_MODEL
