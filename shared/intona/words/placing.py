"""A text's words, placed on a model."""

from dataclasses import replace

from intona.alignment.features import STEP, Features
from intona.analysis import Analysis
from intona.praat import TextGridError
from intona.words.languages import candidates, prosody_of, voice_for
from intona.words.reading import Reading, read_against, timed_words
from intona.words.records import Placement, Problem
from intona.words.text import has_words
from intona.words.textgrids import textgrid_words

_FITTING_DISTANCE = 0.88  # a true text is at about 0.65, and another sentence at 1.1
_LUCK_MARGIN = 0.05  # among many languages one fits by luck, so all but the likeliest must fit better
_SLOWNESS_ALLOWANCE = 0.1  # for each unit of log pace: those farthest from the voice are also the slowest
_FASTEST_PACE, _SLOWEST_PACE = -1.0, 1.4  # logarithms: 2.7 times as fast as the voice, and 4 times as slow
_SIGN_WORTH, _MOST_SIGNS = 0.03, 4  # of distance, for each sign of a language in the text
_CONVINCING_DISTANCE = 0.7  # no other language need be tried
_CLEAR_LEAD = 2  # in signs; with this lead, a language that fits at all is taken
_LIKELIEST_WORTH = 0.06  # of distance, which another language must gain on the likeliest
_MOST_CHARACTERS_A_SECOND, _SPARE_CHARACTERS = 60, 500  # the spare ones are for markup


def place_words(
    text: str | None, model: Analysis, *, language: str | None = None, textgrid: bytes | None = None
) -> Placement:
    """The words of `text` with their seconds in `model`, or the reason why there are none.

    `model` is of the `speech` profile, and `language` comes from `parse_language`. A `textgrid` gives the
    words and their times in place of `text`. No text and no TextGrid makes this raise.
    """
    assert model.features is not None, "only the speech profile aligns sounds"
    duration = model.contour.duration
    if textgrid is None:
        return _from_text(text or "", model.features, duration, language)
    try:
        words = textgrid_words(textgrid, duration)
    except TextGridError as error:
        return _without_words(Problem.INVALID_TEXTGRID, f"The model’s TextGrid {error}", language)
    placement = Placement(words, from_textgrid=True)
    if language:
        return _in_language(placement, language, guessed=False)
    labels = " ".join(word.text for word in words)
    heard = _from_text(labels, model.features, duration, None).language
    guess = heard or next((tag for tag, _ in candidates(labels)), None)
    return _in_language(placement, guess, guessed=True) if guess else placement


def _from_text(text: str, model: Features, duration: float, language: str | None) -> Placement:
    reading = None
    if len(text) <= _MOST_CHARACTERS_A_SECOND * len(model.frames) * STEP + _SPARE_CHARACTERS:
        if not has_words(text):
            return _without_words(Problem.NO_TEXT, "The sentence has no words to show.", language)
        options = [(language, 0)] if language else candidates(text)
        if not (options := [option for option in options if voice_for(option[0])]):
            name = f"the language “{language}”" if language else "the sentence’s script"
            message = f"Words cannot be found in {name}. To show them, give a TextGrid with the model."
            return _without_words(Problem.NO_VOICE, message, language)
        reading = _best_reading(model, text, options)
    if reading is None:
        advice = (
            f"Check the text, and that its language is “{language}”."
            if language
            else ("Check the text, or give its language.")
        )
        message = f"The sentence is not what the model says, so no words are shown. {advice}"
        return _without_words(Problem.TEXT_MISMATCH, message, language)
    return _in_language(Placement(timed_words(reading, duration)), reading.language, guessed=not language)


def _best_reading(model: Features, text: str, options: list[tuple[str, int]]) -> Reading | None:
    """The best of the readings that fit. Each option is a language and its signs, the likeliest first."""
    fitting: list[tuple[float, Reading]] = []
    for place, (language, signs) in enumerate(options):
        reading = read_against(model, text, language)
        if reading is None or not _fits(reading, margin=_LUCK_MARGIN if place else 0):
            continue
        lead = signs - max((later for _, later in options[place + 1 :]), default=signs)
        if not place and (lead >= _CLEAR_LEAD or reading.distance < _CONVINCING_DISTANCE):
            return reading
        credit = _SIGN_WORTH * min(signs, _MOST_SIGNS) + _LIKELIEST_WORTH * (not place)
        fitting.append((reading.distance - credit, reading))
    return min(fitting, key=lambda pair: pair[0])[1] if fitting else None


def _fits(reading: Reading, *, margin: float) -> bool:
    distance = reading.distance - _SLOWNESS_ALLOWANCE * max(reading.pace, 0)
    return distance + margin < _FITTING_DISTANCE and _FASTEST_PACE < reading.pace < _SLOWEST_PACE


def _in_language(placement: Placement, language: str, *, guessed: bool) -> Placement:
    return replace(placement, language=language, language_guessed=guessed, prosody=prosody_of(language))


def _without_words(problem: Problem, message: str, language: str | None) -> Placement:
    placement = Placement(problem=problem, message=message)
    return _in_language(placement, language, guessed=False) if language else placement
