import pytest

from intona.alignment.recognition import Template, recognize
from tests.analysis.sentences import OTHER_WORDS, QUESTION, features, random_words, say


def sentence(number, **voice):
    return features(say(random_words(8, seed=number), **voice))


@pytest.fixture(scope="module")
def templates():
    """More labels than get a full alignment."""
    return [Template(str(number), sentence(number)) for number in range(30)]


@pytest.mark.parametrize("number", [0, 13, 29])
def test_a_sentence_is_recognised_in_another_voice_tempo_and_melody(templates, number):
    result = recognize(sentence(number, hz=230, tract=1.17, slowness=1.4, melody=QUESTION, seed=1), templates)
    assert (result.label, result.matched) == (str(number), True)


def test_a_sentence_that_is_not_in_the_set_has_a_nearest_label_but_does_not_match(templates):
    result = recognize(features(say(OTHER_WORDS, hz=230, tract=1.17)), templates)
    assert not result.matched
    assert result.label == result.candidates[0].label


@pytest.mark.parametrize(("limit", "count"), [(1, 1), (5, 5), (25, 25), (100, 30)])
def test_candidates_are_distinct_labels_nearest_first(templates, limit, count):
    candidates = recognize(templates[7].features, templates + templates[:10], limit=limit).candidates
    assert len({candidate.label for candidate in candidates}) == len(candidates) == count
    assert (candidates[0].label, candidates[0].distance) == ("7", 0)
    assert list(candidates) == sorted(candidates, key=lambda candidate: candidate.distance)


def test_a_label_is_found_by_any_of_its_takes(templates):
    takes = [Template("both", templates[1].features), Template("both", templates[2].features)]
    for number in 1, 2:
        result = recognize(sentence(number, hz=200, seed=1), takes + templates[3:10])
        assert (result.label, result.matched) == ("both", True)


def test_single_words_are_told_apart():
    words = ["sa", "si", "xo", "xe", "hu"]
    models = [Template(word, features(say(word, (2, -2), slowness=1.5))) for word in words]
    spoken = [features(say(word, (0, 3), hz=140, slowness=2, seed=1)) for word in words]
    assert [recognize(word, models).label for word in spoken] == words


def test_a_set_of_one_still_tells_a_match_from_none(templates):
    assert recognize(sentence(0, hz=200, seed=1), templates[:1]).matched
    assert not recognize(sentence(1, hz=200, seed=1), templates[:1]).matched


def test_an_empty_set_is_refused(templates):
    with pytest.raises(ValueError, match="needs a template"):
        recognize(templates[0].features, [])
