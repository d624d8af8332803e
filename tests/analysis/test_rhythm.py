import numpy as np
import pytest

from intona.alignment.excerpts import match_excerpts
from intona.measures import FeedbackKind
from intona.rhythm import assess_rhythm
from tests.analysis.sentences import OTHER_WORDS, QUESTION, WORDS, features, quiet, random_words, say
from tests.sounds import RATE

SILENCE = round(0.3 * RATE)  # that `say` puts at each end
UNEVEN = (1.5, 0.7, 0.7, 1.5, 0.7, 1.5, 0.7, 0.7, 1.5, 1)


def spoken(lengths=(1,) * 10, *, gains_db=None, pauses=None, words=WORDS, hz=120):
    """The features, and the seconds of each syllable. `gains_db` and `pauses` go by a syllable's index."""
    parts, spans = [quiet(0.3)], []
    for index, (word, length) in enumerate(zip(words.split(), lengths, strict=True)):
        parts.append(quiet((pauses or {}).get(index, 0)))
        start = sum(map(len, parts)) / RATE
        syllable = say(word, (0.5, -0.5), slowness=length, hz=hz, seed=index)[SILENCE:-SILENCE]
        parts.append(syllable * 10 ** ((gains_db or {}).get(index, 0) / 20))
        spans.append((start, start + len(syllable) / RATE))
    return features(np.concatenate([*parts, quiet(0.3)])), spans


def rhythm(model, attempt):
    return assess_rhythm(match_excerpts(model, attempt))


def with_one(index, length):
    return [length if each == index else 1 for each in range(10)]


def lies_in(span, seconds):
    return seconds[0] < (span.start + span.end) / 2 < seconds[1]


def test_a_recording_against_itself_is_perfect():
    model, _ = spoken(UNEVEN, pauses={4: 0.5})
    found = rhythm(model, model)
    assert (found.score, found.findings) == (100, ())


@pytest.mark.parametrize("factor", [0.7, 1.3, 1.8])
def test_an_even_change_of_tempo_is_no_fault(factor):
    model, _ = spoken(UNEVEN, pauses={4: 0.4})
    found = rhythm(model, spoken([factor * length for length in UNEVEN], pauses={4: 0.4 * factor})[0])
    assert found.score > 95
    assert found.findings == ()


def test_the_melody_is_no_part_of_it():
    assert rhythm(features(say()), features(say(melody=QUESTION))).score > 90


def test_even_syllables_score_under_another_voice_with_the_same_rhythm():
    model, _ = spoken(UNEVEN)
    assert rhythm(model, spoken()[0]).score < rhythm(model, spoken(UNEVEN, hz=150)[0]).score - 25


@pytest.mark.parametrize(
    ("kind", "index", "length", "gain_db"),
    [
        (FeedbackKind.STRESSED, 3, 1.5, 8),
        (FeedbackKind.UNSTRESSED, 5, 0.6, -10),
        (FeedbackKind.DRAWN_OUT, 3, 2.3, 0),
    ],
)
def test_a_changed_syllable_is_found_in_both_recordings(kind, index, length, gain_db):
    model, model_spans = spoken()
    attempt, spans = spoken(with_one(index, length), gains_db={index: gain_db}, pauses={0: 1.0})
    (finding,) = rhythm(model, attempt).findings
    assert finding.kind == kind
    assert lies_in(finding.student, spans[index])
    assert lies_in(finding.reference, model_spans[index])


def test_a_break_is_found_unless_the_model_has_it_too():
    (model, model_spans), (attempt, spans) = spoken(), spoken(pauses={4: 0.5})
    found = rhythm(model, attempt)
    (finding,) = found.findings
    assert finding.kind == FeedbackKind.BROKEN_OFF
    assert (finding.student.start, finding.student.end) == pytest.approx((spans[3][1], spans[4][0]), abs=0.07)
    assert lies_in(finding.reference, model_spans[3])
    assert rhythm(spoken(pauses={4: 0.4})[0], attempt).findings == ()
    assert found.score < rhythm(attempt, model).score < 95


def test_the_worst_finding_comes_first():
    found = rhythm(spoken()[0], spoken(with_one(3, 2.1), pauses={7: 1.5})[0])
    assert [finding.kind for finding in found.findings] == [FeedbackKind.BROKEN_OFF, FeedbackKind.DRAWN_OUT]


def test_words_that_were_left_out_are_not_called_unstressed():
    words = WORDS.split()
    attempt, _ = spoken((1,) * 8, words=" ".join(words[:4] + words[6:]))
    found = rhythm(spoken()[0], attempt)
    assert found.score < 90
    assert FeedbackKind.UNSTRESSED not in [finding.kind for finding in found.findings]


def test_a_passage_may_slowly_change_its_tempo_and_level():
    words = random_words(80, seed=1)
    fading = dict(enumerate(np.linspace(0, -8, 80)))
    attempt, _ = spoken(np.linspace(0.9, 1.7, 80), gains_db=fading, words=words)
    found = rhythm(spoken((1,) * 80, words=words)[0], attempt)
    assert found.score > 85
    assert found.findings == ()


@pytest.mark.parametrize(("model", "attempt"), [("sa", "sa"), (WORDS, OTHER_WORDS)])
def test_one_syllable_or_another_sentence_has_no_rhythm(model, attempt):
    found = rhythm(features(say(model)), features(say(attempt, hz=150)))
    assert (found.score, found.findings) == (None, ())
