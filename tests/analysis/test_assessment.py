import functools
import itertools
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.truth import SHORTEST_SECONDS, contradict, is_true
from intona.alignment.features import extract_features
from intona.audio.signals import SpeechSignal
from intona.scoring.assessment import assess
from intona.tracking.contour import Contour
from tests.analysis.sentences import (
    OTHER_WORDS,
    QUESTION,
    STATEMENT,
    SYLLABLE_SECONDS,
    WORDS,
    analysed,
    consonant,
    quiet,
    random_words,
    say,
)

ROOT = Path(__file__).parents[2]
TONES = {"level": (0, 0), "rising": (-2, -2, 4), "dipping": (0, -5, -5, 2), "falling": (4, 3, -6)}

woman = functools.partial(say, hz=215, tract=1.15, seed=1)


def compare(attempt, model=None, **options):
    return assess(*analysed(say() if model is None else model), *analysed(attempt, **options))


def example(name):
    return soundfile.read(ROOT / "examples/class" / name, dtype="float32")[0]


def kinds(assessment):
    return [item.kind for item in assessment.feedback]


def middle_in_syllables(item):
    return ((item.start + item.end) / 2 - 0.3) / SYLLABLE_SECONDS


def changed(melody, index, semitones):
    return (*melody[:index], semitones, *melody[index + 1 :])


def test_a_recording_against_itself_scores_100_with_no_feedback():
    result = compare(say())
    assert (result.sentence_match, result.score, result.feedback) == (True, 100, ())
    expected = {"correlation": 1, "error_semitones": 0, "pitch_range_ratio": 1, "tempo_ratio": 1}
    assert {name: getattr(result.measures, name) for name in expected} == expected


@pytest.mark.parametrize(
    "attempt",
    [woman(), say(hz=80), woman(slowness=1.3), np.concatenate([quiet(2), woman(), quiet(3)])],
    ids=["a woman", "a low man", "slower", "with silence around"],
)
def test_the_same_melody_in_another_voice_scores_high_with_no_feedback(attempt):
    result = compare(attempt)
    assert result.score > 90
    assert result.feedback == ()


def test_the_measures_give_range_tempo_pauses_and_endings():
    words = WORDS.replace("hu", "hu _")
    measures = compare(woman(words, 0.5 * np.array(STATEMENT), slowness=1.25)).measures
    assert measures.pitch_range_ratio == pytest.approx(0.5, abs=0.05)
    assert measures.tempo_ratio == pytest.approx(0.8, abs=0.04)
    assert measures.reference_pauses == ()
    assert [vars(pause) for pause in measures.student_pauses] == [
        pytest.approx({"start": 1.93, "end": 3.13}, abs=0.06)
    ]
    assert measures.reference_final_semitones == pytest.approx(-4.7, abs=0.7)
    assert measures.student_final_semitones == pytest.approx(-2.1, abs=0.5)


@pytest.mark.parametrize(("scale", "kind"), [(0.1, "flat"), (-1, "opposite_melody")])
def test_a_flat_or_opposite_melody_scores_under_40(scale, kind):
    result = compare(woman(melody=scale * np.array(STATEMENT)))
    assert result.score < 40
    assert kinds(result)[0] == kind


def test_a_far_wider_melody_is_called_exaggerated():
    gentle = say(melody=0.4 * np.array(STATEMENT))
    assert kinds(compare(woman(melody=1.6 * np.array(STATEMENT)), gentle))[0] == "exaggerated"


@pytest.mark.parametrize(
    ("model", "attempt", "kind", "syllable"),
    [
        (STATEMENT, QUESTION, "rise_for_fall", 9.4),
        (QUESTION, STATEMENT, "fall_for_rise", 9.4),
        (QUESTION, changed(QUESTION, 10, 0), "missing_rise", 9.4),
        (STATEMENT, changed(STATEMENT, 5, 6), "extra_accent", 5),
        (changed(STATEMENT, 2, 7), changed(STATEMENT, 2, 0), "missing_accent", 2),
        (STATEMENT, changed(STATEMENT, 5, -9), "too_low", 5),
    ],
)
def test_a_local_error_is_named_and_located(model, attempt, kind, syllable):
    result = compare(woman(melody=attempt), say(melody=model))
    assert kinds(result) == [kind]
    assert middle_in_syllables(result.feedback[0]) == pytest.approx(syllable, abs=0.5)
    assert result.score < 75


def test_a_final_fall_that_sinks_deeper_than_the_models_costs_little():
    assert compare(woman(melody=changed(STATEMENT, 10, -10))).score > 90


def test_a_delay_of_a_few_milliseconds_hardly_moves_the_score():
    model, attempt = example("NS_wav/1.wav"), example("Students_wav/S01_Sent01.wav")
    scores = [compare(np.pad(attempt, (delay, 0)), model).score for delay in range(0, 320, 40)]
    assert np.ptp(scores) < 3


def test_a_long_hiss_at_the_end_of_the_model_is_not_missed():
    words = " ".join(WORDS.split()[:4])
    hiss = consonant("s", 0.5, np.random.default_rng(0))
    model = np.concatenate([say(words)[: -len(quiet(0.3))], hiss, quiet(0.3)])
    assert compare(woman(words), model).measures.completeness == 1


def test_a_steady_slide_scores_under_a_rough_imitation_and_is_told_why():
    slide = compare(woman(melody=(2.5, -2.5)))
    rough = compare(woman(melody=(1, 1, 3, 2, -1, 0, -1, 2, 2, -2, -3)))
    assert slide.score < 50 < 75 < rough.score
    assert slide.feedback


@pytest.mark.parametrize("melody", [QUESTION, (2.5, -2.5), STATEMENT[::-1]])
def test_the_points_lost_add_up_with_the_score(melody):
    result = compare(woman(melody=melody))
    lost = asdict(result.measures.points_lost)
    assert result.score + sum(lost.values()) == pytest.approx(100, abs=0.4)


def test_the_points_are_lost_to_the_part_that_is_wrong():
    question, peak, flat = (
        compare(woman(melody=melody)).measures.points_lost
        for melody in (QUESTION, changed(STATEMENT, 5, 7), 0.2 * np.array(STATEMENT))
    )
    assert question.ending > 5 > peak.ending
    assert peak.worst_place > 10 > flat.worst_place
    assert flat.liveliness > 10 > peak.liveliness


@pytest.mark.parametrize("first", [45, 100, 150, 230])
def test_a_few_frames_an_octave_up_do_not_decide_the_score(first):
    samples = woman()
    contour, _ = analysed(samples)
    f0_hz = contour.f0_hz.copy()
    f0_hz[first : first + 13] *= 2
    slipped = Contour(f0_hz, contour.hop, contour.duration)
    result = assess(*analysed(say()), slipped, extract_features(SpeechSignal(samples, 0.0), slipped))
    assert result.score > 90


def test_a_span_is_scored_by_what_happens_in_it():
    result = compare(woman(melody=changed(STATEMENT, 5, 7)))
    assert result.span_score(0.3 + 4.5 * SYLLABLE_SECONDS, 0.3 + 5.5 * SYLLABLE_SECONDS) < 40
    assert result.span_score(0.3, 0.3 + 3 * SYLLABLE_SECONDS) > 85
    assert result.span_score(0, 9) == pytest.approx(result.score, abs=0.1)
    assert result.span_score(0, 0.1) is None


def test_a_span_that_was_left_out_has_no_score():
    result = compare(woman(" ".join(WORDS.split()[:5]), STATEMENT[:6]))
    assert result.span_score(2.4, 2.9) is None
    assert result.feedback[0].reference_end == pytest.approx(2.9, abs=0.05)


@pytest.mark.parametrize("wrong", [0, 1])
def test_one_wrong_tone_of_two_fails_the_word_and_is_placed_on_its_syllable(wrong):
    tones = [[3, 3, 3], [3, 3, 3]]
    model = say("xa si", np.ravel(tones), slowness=1.5)
    tones[wrong] = [5, 1, -3] if wrong else [-3, -1, 3]
    result = compare(woman("xa si", np.ravel(tones), slowness=1.5), model)
    (item,) = result.feedback
    assert result.score < 60
    assert item.kind == ("extra_fall" if wrong else "extra_rise")
    syllables = (np.array([item.reference_start, item.reference_end]) - 0.3) / (1.5 * SYLLABLE_SECONDS)
    assert syllables == pytest.approx([wrong + 0.5] * 2, abs=0.55)


@pytest.mark.parametrize("seed", range(30))
def test_what_is_said_of_any_melody_is_true_of_the_contours(seed):
    rng = np.random.default_rng(seed)
    model, attempt = (
        analysed(speaker(melody=rng.normal(0, rng.choice([0.3, 1.5, 3]), 11))) for speaker in (say, woman)
    )
    result = assess(*model, *attempt)
    assert result.feedback or result.score >= 80
    assert not contradict(result.feedback)
    for item in result.feedback:
        assert is_true(item, model[0], attempt[0]) in (True, None), item
        assert item.start is None or item.end - item.start >= SHORTEST_SECONDS


def test_the_worst_error_comes_first():
    result = compare(woman(melody=changed(changed(STATEMENT, 5, 5), 10, 9)))
    assert kinds(result) == ["rise_for_fall", "extra_accent"]


def test_a_long_pause_is_reported_unless_the_model_makes_it_too():
    words = WORDS.replace("hu", "hu _")
    result = compare(woman(words))
    assert kinds(result) == ["long_pause"]
    assert (result.feedback[0].start, result.feedback[0].end) == pytest.approx((1.6, 2.8), abs=0.06)
    assert result.score > 90
    assert compare(woman(words), say(words)).feedback == ()


@pytest.mark.parametrize(("slowness", "kind"), [(2, "slow"), (0.5, "fast")])
def test_another_tempo_is_reported_and_costs_few_points(slowness, kind):
    result = compare(woman(slowness=slowness))
    assert kinds(result) == [kind]
    assert result.score > 85


def test_another_sentence_has_no_score_but_an_overlay():
    result = compare(woman(OTHER_WORDS))
    assert (result.sentence_match, result.score, kinds(result)) == (False, None, ["other_sentence"])
    assert result.measures.correlation is None
    assert np.isfinite(result.overlay.student_semitones).sum() > 150


@pytest.mark.parametrize(("part", "word"), [(slice(0, 5), "end"), (slice(5, 10), "beginning")])
def test_half_the_sentence_earns_about_half_the_score(part, word):
    result = compare(woman(" ".join(WORDS.split()[part]), STATEMENT[part.start : part.stop + 1]))
    assert kinds(result) == ["incomplete"]
    assert word in result.feedback[0].message
    assert result.measures.completeness == pytest.approx(0.5, abs=0.05)
    assert 40 < result.score <= 55


def test_a_false_start_is_marked_and_not_scored():
    result = compare(np.concatenate([woman("sa hi xo", (0, 5, -3)), woman()]))
    assert kinds(result) == ["extra_speech"]
    assert (result.feedback[0].start, result.feedback[0].end) == pytest.approx((0.3, 1.08), abs=0.06)
    assert result.score > 90


def test_a_mostly_whispered_attempt_cannot_score_on_its_few_voiced_frames():
    samples = woman()
    contour, _ = analysed(samples)
    f0_hz = np.where(contour.times < 0.9, contour.f0_hz, np.nan)
    whispered = Contour(f0_hz, contour.hop, contour.duration)
    result = assess(*analysed(say()), whispered, extract_features(SpeechSignal(samples, 0.0), whispered))
    assert kinds(result)[0] == "little_voice"
    assert result.score < 40


@pytest.mark.parametrize("tone", TONES)
def test_a_syllable_is_the_same_word_in_any_tone_and_scores_well_only_in_its_own(tone):
    attempt = woman("xa", TONES[tone], slowness=2.6)
    for name, melody in TONES.items():
        result = compare(attempt, say("xa", melody, slowness=2))
        assert result.sentence_match
        assert (result.score > 85, result.score < 65, len(result.feedback)) == (
            (True, False, 0) if name == tone else (False, True, 1)
        )


def test_the_overlay_puts_the_model_on_the_students_clock():
    attempt = np.concatenate([quiet(1), woman(slowness=1.5)])
    overlay = compare(attempt).overlay
    assert len(overlay.time) == len(overlay.reference_semitones) == len(attempt) // 160 + 1
    spoken = (overlay.time > 1.3) & (overlay.time < 5.2)
    assert overlay.reference_time[spoken] == pytest.approx(0.3 + (overlay.time[spoken] - 1.3) / 1.5, abs=0.1)
    assert np.nanmedian(np.abs(overlay.student_semitones - overlay.reference_semitones)) < 0.3
    assert np.isnan(overlay.reference_semitones[overlay.time < 1.2]).all()


def test_the_overlay_draws_a_glide_without_steps():
    glide = (-6, 6)
    overlay = compare(woman(melody=glide, slowness=1.6), say(melody=glide)).overlay
    steps = np.diff(overlay.reference_semitones)
    assert np.isfinite(steps).sum() > 200
    assert (steps == 0).sum() < 5


def test_a_recording_coincides_with_itself_in_the_overlay():
    overlay = compare(say(), say()).overlay
    np.testing.assert_allclose(overlay.reference_semitones, overlay.student_semitones, atol=1e-6)


def test_a_late_peak_and_then_a_fall_ends_as_a_fall_in_the_measures_and_the_feedback():
    late_peak = (*np.interp(np.linspace(0, 7.5, 16), range(11), STATEMENT), -3, -3, 1, 0, -4)
    result = compare(woman(melody=QUESTION), say(melody=late_peak))
    assert result.measures.reference_final_semitones < -2
    assert result.feedback[0].kind == "rise_for_fall"


def passage(speaker, melodies):
    return np.concatenate([speaker(random_words(10, seed=seed), tune) for seed, tune in melodies.items()])


def test_one_wrong_ending_in_a_passage_is_located_and_costs_less_than_in_a_sentence():
    melodies = dict.fromkeys(range(8), STATEMENT)
    result = compare(passage(woman, melodies | {3: QUESTION}), passage(say, melodies))
    assert kinds(result) == ["rise_for_fall"]
    assert result.feedback[0].end == pytest.approx(4 * 3.2 - 0.3, abs=0.1)
    assert compare(woman(melody=QUESTION)).score + 20 < result.score < 92


def test_a_sentence_left_out_of_a_passage_is_reported():
    melodies = dict.fromkeys(range(8), STATEMENT)
    result = compare(passage(woman, dict.fromkeys([0, 1, 2, 4, 5, 6, 7], STATEMENT)), passage(say, melodies))
    assert kinds(result)[0] == "skipped"
    assert result.feedback[0].start < 3 * 3.2 < result.feedback[0].end
    assert result.measures.completeness == pytest.approx(7 / 8, abs=0.04)


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_the_example_class_is_told_apart(number):
    model = example(f"NS_wav/{number}.wav")
    good, flat, rising = (compare(example(f"Students_wav/S0{n}_Sent0{number}.wav"), model) for n in (1, 2, 3))
    assert (good.score > 85, good.feedback) == (True, ())
    assert (flat.score < 40, kinds(flat)[0]) == (True, "flat")
    assert (rising.score < 60, kinds(rising)[0] in ("rise_for_fall", "extra_rise")) == (True, True)


def test_most_wrong_sentences_of_the_example_class_are_refused():
    # These are short and nearly all vowel, which makes them harder than most.
    refused = [
        not compare(
            example(f"Students_wav/S01_Sent0{said}.wav"), example(f"NS_wav/{asked}.wav")
        ).sentence_match
        for said, asked in itertools.permutations(range(1, 5), 2)
    ]
    assert sum(refused) >= 9


@st.composite
def odd_recordings(draw):
    """A piece of a sentence or of silence, under a contour that need have nothing to do with it."""
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    length = draw(st.sampled_from([640, 1000, 5000, 20_000, 45_000]))
    samples = say()[4800 : 4800 + length] * np.float32(draw(st.sampled_from([0, 1, 1, 1])))
    count = len(samples) // 160 + 1
    f0_hz = 150 * 2 ** (draw(st.sampled_from([0, 0.05, 1])) * rng.uniform(-1, 1, count))
    f0_hz[rng.permutation(count)[: round(draw(st.sampled_from([0, 0.5, 1])) * (count - 5))]] = np.nan
    contour = Contour(f0_hz, 0.01, len(samples) / 16_000)
    return contour, extract_features(SpeechSignal(samples, 0.0), contour)


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, deadline=None, database=None, max_examples=80)
@given(odd_recordings(), odd_recordings())
def test_any_pair_gives_a_well_formed_assessment(model, attempt):
    result = assess(*model, *attempt)
    json.dumps(asdict(result.measures), allow_nan=False)
    assert (result.score is not None) == result.sentence_match
    assert result.score is None or 0 <= result.score == round(result.score, 1) <= 100
    for item in result.feedback:
        assert item.start is item.end is None or 0 <= item.start <= item.end <= attempt[0].duration
    moments = result.overlay.reference_time
    assert (np.diff(moments) > -1e-9).all()
    assert 0 <= moments[0] <= moments[-1] <= model[0].duration


def test_every_measure_is_documented():
    page = (ROOT / "docs/scoring.md").read_text(encoding="utf-8")
    assert [name for name in vars(compare(say()).measures) if f"`{name}`" not in page] == []
