import locale
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intona.alignment.excerpts import match_excerpts
from intona.stored import analysis_bytes, load_analysis
from intona.words import boundaries, espeak, reading
from intona.words.carrying import carry_words
from intona.words.placing import place_words
from intona.words.records import Problem, load_placement, placement_bytes
from intona.words.warmup import warm_up_words
from tests.words.models import analysed, example, model, spoken

TEXT = "She put the yellow violin in the kitchen cupboard"
EXAMPLE_TEXT = "My neighbour is learning the violin."


def starts(spans):
    return [span.start for span in spans]


def assert_in_order(spans, duration):
    assert all(0 <= span.start < span.end <= duration for span in spans)
    assert all(before.end <= after.start for before, after in pairwise(spans))


def carried(samples, text=TEXT):
    reference, _ = model(text)
    return carry_words(
        place_words(text, reference).words, match_excerpts(reference.features, analysed(samples).features)
    )


@pytest.mark.parametrize(
    ("language", "text", "said", "prosody"),
    [
        ("en", TEXT, TEXT, "stress"),
        ("es", "¿Dónde está la estación de tren?", "Dónde está la estación de tren", "stress"),
        ("zh", "他在银行工作。", "ta1 zai4 yin2 hang2 gong1 zuo4", "tone"),
        ("zh", "Tā zài yínháng gōngzuò", "ta1 zai4 yin2 hang2 gong1 zuo4", "tone"),
        ("ko", "저는 학교에 갑니다.", "저는 학교에 갑니다", "phrase"),
        ("ja", "さくらがさきました", "さ く ら が さ き ま し た", "pitch_accent"),
    ],
)
def test_words_are_placed_and_the_language_is_found(language, text, said, prosody):
    reference, truth = model(said, language)
    placement = place_words(text, reference)
    assert (placement.language, placement.language_guessed, placement.prosody) == (language, True, prosody)
    assert starts(placement.words) == pytest.approx(truth, abs=0.07)
    assert_in_order(placement.words, reference.contour.duration)
    told = place_words(text, reference, language=language)
    assert (told.words, told.language_guessed) == (placement.words, False)


def test_the_audio_decides_between_languages_that_write_alike():
    assert place_words("125 348", model("125 348", "de")[0]).language == "de"


def test_kanji_have_timed_moras_which_are_stored():
    placement = place_words("学校へ行きます", model("がっこおえ いきます", "ja")[0])
    school = placement.words[0]
    assert (school.text, [mora.text for mora in school.moras]) == ("学校", ["ガ", "ッ", "コ", "ウ"])
    assert_in_order(school.moras, school.end)
    assert load_placement(placement_bytes(placement)) == placement


def test_a_number_is_one_word():
    reference, truth = model("I have three hundred and twenty five books")
    words = place_words("I have 325 books.", reference, language="en-GB").words
    assert starts(words) == pytest.approx([*truth[:3], truth[-1]], abs=0.07)


def test_a_recorded_sentence_takes_its_own_text():
    assert [word.text for word in place_words(EXAMPLE_TEXT, example()).words] == EXAMPLE_TEXT[:-1].split()


@pytest.mark.parametrize(
    ("text", "language", "problem"),
    [
        ("Exercise 3", None, Problem.TEXT_MISMATCH),
        ("Nobody told us about the flood", "en", Problem.TEXT_MISMATCH),
        ("word " * 2000, None, Problem.TEXT_MISMATCH),
        ("9" * 400, "en", Problem.TEXT_MISMATCH),
        ("[[h@loU]]", "en", Problem.TEXT_MISMATCH),
        ("🎻 ?! <speak/>", None, Problem.NO_TEXT),
        (None, None, Problem.NO_TEXT),
        ("Sawubona", "zu", Problem.NO_VOICE),
        ("ᚠᚢᚦ", None, Problem.NO_VOICE),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_text_that_cannot_be_placed_says_why(text, language, problem):
    placement = place_words(text, example(), language=language)
    assert (placement.words, placement.problem, bool(placement.message)) == ((), problem, True)
    assert load_placement(placement_bytes(placement)) == placement


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.text(st.characters(), max_size=30), st.sampled_from([None, "en", "zh", "ja", "ko", "ar"]))
def test_any_text_gives_words_or_a_reason(text, language):
    placement = place_words(text, example(), language=language)
    assert bool(placement.words) != bool(placement.problem)


def test_markup_and_control_characters_change_nothing():
    dirty = (
        "<speak>" + TEXT.replace(" yellow", ' <break time="9s"/> 🎻 \x01\x00\ud800 [[yellow]]') + "</speak>"
    )
    assert place_words(dirty, model(TEXT)[0]) == place_words(TEXT, model(TEXT)[0])


def test_a_word_ends_where_a_pause_begins_and_an_announcement_is_passed_over():
    (before, _), (first, _), (second, truth) = map(
        spoken, ("Number nine", "Open the window", "then close the door")
    )
    words = place_words(
        "Open the window, then close the door", analysed(np.concatenate([before, first, second]))
    ).words
    assert words[0].start == pytest.approx(len(before) / espeak.RATE + 0.5, abs=0.07)
    assert words[3].start == pytest.approx((len(before) + len(first)) / espeak.RATE + truth[0], abs=0.07)
    assert words[3].start - words[2].end > 0.9


def test_a_five_minute_passage_is_placed():
    vocabulary = f"{TEXT} while her brother was washing seven green apples under cold water".split()
    text = " ".join(np.random.default_rng(0).choice(vocabulary, 780))
    reference, truth = model(text.replace(" kitchen", ", kitchen"))  # but the text has no commas
    assert reference.contour.duration > 270
    words = place_words(text, reference).words
    assert np.mean(np.abs(np.subtract(starts(words), truth)) < 0.05) > 0.95


def place_example(_=None):
    reading._spoken.cache_clear()  # or eSpeak would run only once
    return placement_bytes(place_words(EXAMPLE_TEXT, example()))


def test_a_text_is_read_aloud_once_and_its_kept_reading_gives_the_same_words(monkeypatch):
    fresh = place_example()
    monkeypatch.setattr(espeak, "speak", None)
    assert placement_bytes(place_words(EXAMPLE_TEXT, example())) == fresh


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_result_is_the_same_after_other_texts_in_threads_and_across_forks():
    before, expected, done = locale.setlocale(locale.LC_CTYPE), place_example(), threading.Event()

    def chatter():
        while not done.is_set():
            spoken("你 好", "zh")

    with ThreadPoolExecutor(4) as threads:
        background = threads.submit(chatter)
        try:
            found = list(threads.map(place_example, range(6)))
            with multiprocessing.get_context("fork").Pool(2) as processes:
                found += processes.map_async(place_example, range(4)).get(60)
        finally:
            done.set()
        background.result()
    assert set(found) == {expected}
    assert locale.setlocale(locale.LC_CTYPE) == before


def test_the_model_as_its_own_attempt_has_the_same_times():
    words = place_words(EXAMPLE_TEXT, example()).words
    spans = carry_words(words, match_excerpts(example().features, example().features))
    assert [(span.start, span.end) for span in spans] == [(word.start, word.end) for word in words]


def test_words_are_carried_to_a_slower_voice():
    samples, truth = spoken(TEXT, variant="m3", words_a_minute=100)
    spans = carried(samples)
    assert starts(spans) == pytest.approx(truth, abs=0.07)
    assert_in_order(spans, len(samples) / espeak.RATE)


@pytest.mark.parametrize("left_out", [[0], [3], [4], [8], [3, 4], [5, 6, 7, 8]])
def test_words_that_were_left_out_have_no_span(left_out):
    said = " ".join(word for index, word in enumerate(TEXT.split()) if index not in left_out)
    spans = carried(spoken(said, variant="m3")[0])
    assert [index for index, span in enumerate(spans) if span is None] == left_out


def test_warming_up_leaves_nothing_to_compile():
    warm_up_words(analysed(spoken("oh")[0]).features)
    kernels = [each for each in vars(boundaries).values() if hasattr(each, "signatures")]
    before = [list(each.signatures) for each in kernels]
    kept = load_analysis(analysis_bytes(example()))
    assert all(
        carry_words(place_words(EXAMPLE_TEXT, kept).words, match_excerpts(kept.features, kept.features))
    )
    assert before == [each.signatures for each in kernels]


def test_a_first_word_that_espeak_does_not_time_still_starts_the_sentence():
    text = "내일 아침에 학교에 갑니다"
    first = place_words(text, model(text, "ko")[0], language="ko").words[0]
    assert first.start == pytest.approx(0.5, abs=0.05) and first.end == pytest.approx(0.92, abs=0.05)
