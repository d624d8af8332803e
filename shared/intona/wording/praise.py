"""What a good attempt did well. Each claim rests on a measure, and none contradicts another item."""

from collections.abc import Sequence

from intona.measures import Feedback, Measures
from intona.measures import FeedbackKind as Kind
from intona.scoring.feedback import GOOD_SCORE
from intona.wording import messages
from intona.wording.advice import Wording
from intona.wording.translation import translate
from intona.words.records import Prosody

_GOOD_RHYTHM = 80
_GOOD_TONE = 70  # the score of every syllable
_CLEAR_SEMITONES = 2  # of a last rise or fall
_MOST_LOST_BY_ENDING = 1  # points
_TIMING = (*messages.TIMING_AT_A_PLACE, Kind.SLOW, Kind.FAST)
_BESIDE_PRAISE = (*messages.MELODY_AT_A_PLACE, *_TIMING, Kind.EXTRA_SPEECH)


def praise(
    score: float, measures: Measures, rhythm: float | None, told: Sequence[Feedback], wording: Wording
) -> tuple[Feedback, ...]:
    """One item, or none. `told` are the attempt's other items."""
    kinds = {item.kind for item in told}
    if score < GOOD_SCORE or not kinds.issubset(_BESIDE_PRAISE):
        return ()
    if not kinds.isdisjoint(messages.MELODY_AT_A_PLACE):
        said = [messages.CLOSE_IN_THE_REST]
    elif wording.prosody == Prosody.TONE:
        are_good = wording.words and all((word.score or 0) >= _GOOD_TONE for word in wording.words)
        said = [messages.CLOSE_TONES if are_good else messages.CLOSE_MELODY]
    else:
        said = [messages.CLOSE_MELODY, *_ending(measures)]
    if rhythm is not None and rhythm >= _GOOD_RHYTHM and kinds.isdisjoint(_TIMING):
        said.append(messages.GOOD_RHYTHM)
    message = wording.sentences(*(translate(each, wording.language) for each in said))
    return (Feedback(Kind.WELL_DONE, None, None, message),)


def _ending(measures: Measures) -> list[str]:
    moves = measures.reference_final_semitones or 0, measures.student_final_semitones or 0
    if measures.points_lost is None or measures.points_lost.ending > _MOST_LOST_BY_ENDING:
        return []
    if min(moves) >= _CLEAR_SEMITONES:
        return [messages.GOOD_RISE]
    return [messages.GOOD_FALL] if max(moves) <= -_CLEAR_SEMITONES else []
