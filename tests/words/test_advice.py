"""Which words an item names, in which terms, and what is praised."""

from dataclasses import replace

import pytest

from intona.measures import Feedback, Measures, PointsLost, Span
from intona.measures import FeedbackKind as Kind
from intona.results import ScoredWord
from intona.scoring.findings import Finding
from intona.wording import messages
from intona.wording.advice import Wording, missing_words
from intona.wording.praise import praise
from intona.wording.translation import LANGUAGES
from intona.words.records import Prosody

NOTHING_LOST = PointsLost(movement=0, shape=0, ending=0, worst_place=0, liveliness=0, voice=0, left_out=0)
BOTH_FALL = Measures(reference_final_semitones=-4, student_final_semitones=-3, points_lost=NOTHING_LOST)


def words(text, *, left_out=()):
    """Each lasts a second, in both recordings."""
    spans = [Span(at, at + 1) for at in range(len(text.split()))]
    return [
        ScoredWord(word, 90, span, None if at in left_out else span)
        for at, (word, span) in enumerate(zip(text.split(), spans, strict=True))
    ]


def item(kind, start, end, *wording):
    return Wording(*wording).item(Finding(kind, 1, Span(start, end), Span(start, end), {"seconds": 0.9}))


@pytest.mark.parametrize(
    ("prosody", "kind", "message"),
    [
        (Prosody.STRESS, Kind.RISE_FOR_FALL, "Let your voice fall on ‘b’; yours rises."),
        (Prosody.STRESS, Kind.EXTRA_ACCENT, "Put less stress on ‘b’"),
        (Prosody.PHRASE, Kind.EXTRA_ACCENT, "Keep your voice lower on ‘b’"),
        (Prosody.PITCH_ACCENT, Kind.MISSING_FALL, "Make the drop in pitch on ‘b’"),
        (Prosody.TONE, Kind.FALL_FOR_RISE, "Listen to the tone of ‘b’. Let your voice rise there"),
        (Prosody.TONE, Kind.STRESSED, "Speak more lightly on ‘b’"),
    ],
)
def test_the_terms_are_those_of_the_languages_teachers(prosody, kind, message):
    found = item(kind, 0.9, 1.8, words("a b c"), prosody)
    assert found.message.startswith(message) and found.words == (1,)


def test_a_place_over_two_words_names_both_but_a_tone_is_one_syllables():
    both = item(Kind.TOO_LOW, 0.5, 1.6, words("食 べ る"), Prosody.PITCH_ACCENT)
    assert both.words == (0, 1) and "‘食べ’" in both.message
    assert item(Kind.TOO_LOW, 0.5, 1.6, words("按 时"), Prosody.TONE).words == (1,)


def test_without_a_text_an_item_says_here():
    assert item(Kind.RISE_FOR_FALL, 1, 2).message == "Let your voice fall here; yours rises."


def test_a_pause_names_the_word_before_it_or_the_one_that_it_breaks():
    said = words("a b c")
    assert "after ‘a’" in item(Kind.LONG_PAUSE, 1, 1.9, said).message
    assert "Keep going on ‘b’" in item(Kind.BROKEN_OFF, 1.3, 1.7, said).message


def test_words_that_were_left_out_are_named_once_and_get_no_other_advice():
    wording = Wording(words("a b c d e", left_out=(1, 2, 4)))
    (found,) = map(wording.item, missing_words(wording.words, told=[4]))
    assert (found.words, found.message) == ((1, 2), "‘b c’ seems to be missing. Say every word.")
    assert item(Kind.TOO_LOW, 0.7, 1.9, wording.words).words == (0,)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("prosody", Prosody)
def test_a_users_braces_stay_text_in_every_message(language, prosody):
    for kind in (*messages.MELODY_AT_A_PLACE, *messages.TIMING_AT_A_PLACE):
        assert "{where}" in item(kind, 0.2, 0.8, words("{where} b"), prosody, language).message


def praised(score=90, measures=BOTH_FALL, rhythm=85, told=()):
    items = [Feedback(kind, None, None, "") for kind in told]
    return "".join(each.message for each in praise(score, measures, rhythm, items, Wording()))


def test_praise_says_only_what_is_true():
    assert "falls at the end" in praised() and "rhythm" in praised()
    assert praised(score=79) == praised(told=[Kind.FLAT]) == praised(told=[Kind.MISSING_WORD]) == ""
    assert "the end" not in praised(measures=replace(BOTH_FALL, student_final_semitones=-1))
    assert "the end" not in praised(told=[Kind.TOO_LOW]) and "most of" in praised(told=[Kind.TOO_LOW])
    assert "rhythm" not in praised(rhythm=60) + praised(told=[Kind.DRAWN_OUT])
