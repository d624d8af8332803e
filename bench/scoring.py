"""How well the score hears intonation on real speech, and whether its feedback is true.

    python -m bench.scoring SPEECH_DIR [--check]

The folder's README defines the measures. The score's constants were first chosen on two thirds of the
speakers or items ("Fitted"), without the other third ("Held out"). Their last adjustment used all of them.
A failed or unscored row is a miss in every measure but the listeners'. Needs praat-parselmouth.
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.stats import rankdata

from bench.accidents import band_limited
from bench.corpus import Figure, Pair, analysed, audio, least_cpu_ms, native_sets, percent, run, table
from bench.edits import blind, edited
from bench.truth import SHORTEST_SECONDS, contradict, is_true
from intona.alignment.features import extract_features
from intona.alignment.warping import standardize, warp
from intona.analysis import Analysis, require_melody
from intona.audio.signals import SPEECH_RATE, SpeechSignal, speech_signal
from intona.errors import AudioError
from intona.measures import Feedback
from intona.scoring.assessment import assess
from intona.tracking.contour import Contour
from intona.tracking.speech import track_speech
from intona.words.placing import place_words

MISS = float("nan")
TUNES = ("rise", "fall", "verb_focus", "rise_fall_rise", "contradiction")


@dataclass(frozen=True)
class Result:
    model: Contour
    attempt: Contour
    score: float = MISS
    feedback: tuple[Feedback, ...] = ()


def assessed(model: Analysis, attempt: Analysis) -> Result:
    try:
        require_melody(model)
        require_melody(attempt)
    except AudioError:
        return Result(model.contour, attempt.contour)
    found = assess(model.contour, model.features, attempt.contour, attempt.features)
    return Result(
        model.contour, attempt.contour, MISS if found.score is None else found.score, found.feedback
    )


@functools.cache
def result(model: Path, attempt: Path) -> Result:
    return assessed(analysed(model), analysed(attempt))


def scores(results: Sequence[Result]) -> np.ndarray:
    return np.array([each.score for each in results])


def by_dtw(results: Sequence[Result]) -> np.ndarray:
    """The peer: the row's own normalized DTW distance, turned so that higher is better."""
    pairs = ((standardize(each.model.f0_hz), standardize(each.attempt.f0_hz)) for each in results)
    return -np.array([warp(*pair, method="dtw").normalized for pair in pairs])


def analysis_of(signal: SpeechSignal) -> Analysis:
    contour = track_speech(signal.samples)
    return Analysis(contour, extract_features(signal, contour))


def held_out(groups: Sequence[object]) -> np.ndarray:
    """True for every third of the speakers or items."""
    return np.unique(groups, return_inverse=True)[1] % 3 == 1


def figure(
    name: str,
    measure: Callable[[np.ndarray], float],
    held: np.ndarray,
    target: str = "",
    *,
    fitted: np.ndarray | None = None,
    peer: float | None = None,
    **limits: float,
) -> Figure:
    """`measure` takes a mask of the rows to count."""
    parts = measure(~held if fitted is None else fitted), measure(held)
    return Figure(name, measure(np.ones_like(held)), peer, target, parts=parts, **limits)


def share(name: str, hits: Sequence[object], held: np.ndarray, target: str = "", **limits: float) -> Figure:
    outcomes = np.array(hits, bool)
    return figure(f"{name}, %", lambda rows: percent(outcomes[rows]), held, target, **limits)


def mean(name: str, values: np.ndarray, held: np.ndarray, target: str = "", **limits: float) -> Figure:
    return figure(name, lambda rows: np.nanmean(values[rows]), held, target, **limits)


def auc(good: np.ndarray, bad: np.ndarray) -> float:
    """The chance that a good score beats a bad one. A miss on either side loses."""
    ranks = rankdata(np.r_[np.nan_to_num(good, nan=-np.inf), np.nan_to_num(bad, nan=np.inf)])
    return (ranks[: len(good)].mean() - (len(good) + 1) / 2) / len(bad)


def located(found: Result, span: tuple[float, float]) -> bool:
    middles = [(item.start + item.end) / 2 for item in found.feedback[:2] if item.start is not None]
    return any(span[0] - 0.1 <= middle <= span[1] + 0.1 for middle in middles)


def is_incomplete(found: Result) -> bool:
    return any(item.kind == "incomplete" for item in found.feedback)


def changed(pairs: list[Pair], change: Callable[[np.ndarray], np.ndarray]) -> list[Result]:
    """With `change` made to each attempt's samples."""
    sounds = (change(speech_signal(audio(attempt)).samples) for _, attempt in pairs)
    return [
        assessed(analysed(model), analysis_of(SpeechSignal(np.float32(sound / np.abs(sound).max()), 0.0)))
        for (model, _), sound in zip(pairs, sounds, strict=True)
    ]


def tunes(speech: Path, seen: list[Result]) -> Iterator[Figure]:
    rows = table(speech / "tunes/tunes.csv")
    held_speakers = held_out([row["speaker"] for row in rows])
    pairs = [
        (i, j)
        for i, model in enumerate(rows)
        for j, attempt in enumerate(rows)
        if model["text"] == attempt["text"] and model["speaker"] != attempt["speaker"]
    ]
    results = [result(*(speech / "tunes" / rows[k]["file"] for k in pair)) for pair in pairs]
    seen += results[::10]
    asked, said = np.array([row["tune"] for row in rows])[np.transpose(pairs)]
    held_model, held = held_speakers[np.transpose(pairs)]

    def tune_auc(values: np.ndarray, rows: np.ndarray) -> float:
        each = (rows & (asked == tune) for tune in TUNES)
        return np.mean([auc(values[own & (said == asked)], values[own & (said != asked)]) for own in each])

    def rise_or_fall(values: np.ndarray, rows: np.ndarray) -> float:
        rows = rows & np.isin(asked, TUNES[:3]) & np.isin(said, TUNES[:3])
        alike = (asked == "rise") == (said == "rise")
        return auc(values[rows & alike], values[rows & ~alike])

    yield share("Whole tunes called incomplete", list(map(is_incomplete, results)), held, at_most=0.1)
    theirs = by_dtw(results)
    for name, measure, target, floor in (
        ("Tune AUC", tune_auc, "0.77", 0.775),
        ("Rise or fall", rise_or_fall, "0.90", 0.905),
    ):
        ours, peer = functools.partial(measure, scores(results)), measure(theirs, np.ones_like(held))
        yield figure(name, ours, held, target, fitted=~held & ~held_model, peer=peer, at_least=floor)


def imitations(speech: Path, seen: list[Result]) -> Iterator[Figure]:
    rows = table(speech / "imitations/imitations.csv")
    pairs = [(speech / "imitations" / row["model"], speech / "imitations" / row["attempt"]) for row in rows]
    results = [result(*pair) for pair in pairs]
    seen += results
    ours, theirs, held = scores(results), by_dtw(results), held_out([row["model"] for row in rows])
    rating, method = (
        np.array([float(row["rating"]) for row in rows]),
        np.array([row["method"] for row in rows]),
    )

    def agreement(values: np.ndarray, among: np.ndarray, rows: np.ndarray) -> float:
        rows = rows & among & np.isfinite(ours)
        return np.corrcoef(values[rows], rating[rows])[0, 1]

    for who, among, target, floor in (
        ("people", method != "M6", "0.45", 0.45),
        ("all", method != "", "0.55", 0.55),
    ):
        measure, peer = functools.partial(agreement, ours, among), agreement(theirs, among, among)
        yield figure(f"Listeners' r, {who}", measure, held, target, peer=peer, at_least=floor)
    first = method == "M1"
    real, held = np.nan_to_num(ours[first]), held[first]
    yield figure("Median score of M1 imitations", lambda rows: np.median(real[rows]), held, "78", at_least=78)
    pairs = [pair for pair, wanted in zip(pairs, first, strict=True) if wanted]
    for kind, results in blind_results(pairs, seen).items():
        yield share(
            f"Blind melody under its M1 imitation: {kind}", scores(results) < real, held, "90", at_least=90
        )
    slips = np.array([with_doubled_frames(*pair, seed=seed).score for seed, pair in enumerate(pairs)])
    yield mean("Drift of M1, 13 frames an octave up", np.abs(slips - ours[first]), held, at_most=2)


def blind_results(pairs: list[Pair], seen: list[Result]) -> dict[str, list[Result]]:
    results = defaultdict(list)
    for seed, (model, attempt) in enumerate(pairs):
        versions = blind(speech_signal(audio(attempt)), analysed(attempt).contour, seed=seed)
        for kind, (signal, _) in versions.items():
            results[kind].append(assessed(analysed(model), analysis_of(signal)))
            seen.append(results[kind][-1])
    return results


def with_doubled_frames(model: Path, attempt: Path, *, seed: int) -> Result:
    contour = analysed(attempt).contour
    f0_hz, voiced = contour.f0_hz.copy(), np.flatnonzero(np.isfinite(contour.f0_hz))
    f0_hz[voiced[np.random.default_rng(seed).integers(len(voiced) - 12) :][:13]] *= 2
    contour = replace(contour, f0_hz=f0_hz)
    return assessed(
        analysed(model), Analysis(contour, extract_features(speech_signal(audio(attempt)), contour))
    )


def tone_pairs(speech: Path, seen: list[Result]) -> Iterator[Figure]:
    folder, rows = speech / "tone_pairs", table(speech / "tone_pairs/tone_pairs.csv")
    right, wrong = (
        [result(folder / row["model"], folder / row[key]) for row in rows] for key in ("right", "wrong")
    )
    seen += right + wrong
    held = held_out(np.arange(len(rows)) // 2)
    caught = [each.score < 60 and bool(each.feedback) for each in wrong]
    yield share("Tone pairs: wrong word under 60, with feedback", caught, held, "93", at_least=94)
    yield share("  right word 75 or more", scores(right) >= 75, held, "95", at_least=95)

    def on_wrong_syllable(row: dict[str, str], found: Result) -> bool:
        """Four fifths of the span lie on it. The syllables' times come from the text, as in a row's words."""
        words = place_words(row["text"], analysed(folder / row["model"]), language="zh").words
        if len(words) != 2 or not found.feedback or found.feedback[0].reference_start is None:
            return False
        item = found.feedback[0]
        in_second = (item.reference_end - words[1].start) / (item.reference_end - item.reference_start)
        return in_second >= 0.8 if row["wrong_syllable"] == "1" else in_second <= 0.2

    hits = list(map(on_wrong_syllable, rows, wrong))
    yield share("  first item on the wrong syllable alone", hits, held, "85", at_least=84)


def tones(speech: Path, seen: list[Result]) -> Iterator[Figure]:
    for name, models, attempts, target, floor in (
        ("Mandarin tone choice", "chenwang", "fifield", "95", 95),
        ("  with the speakers swapped", "fifield", "chenwang", "", 93),
    ):
        paths = sorted((speech / "tones" / attempts).glob("*.mp3"))
        results = [
            result(speech / "tones" / models / f"{path.stem[:-1]}{tone}.mp3", path)
            for path in paths
            for tone in "1234"
        ]
        seen += results[::3]
        is_own = np.array([[path.stem[-1] == tone for tone in "1234"] for path in paths])

        def chosen(values: np.ndarray, is_own: np.ndarray = is_own) -> np.ndarray:
            values = np.nan_to_num(values, nan=-np.inf).reshape(is_own.shape)
            return values[is_own] > np.where(is_own, -np.inf, values).max(axis=1)

        held, peer = held_out(np.arange(len(paths)) // 4), percent(chosen(by_dtw(results)))
        yield share(name, chosen(scores(results)), held, target, peer=peer, at_least=floor)


def contrasts(speech: Path, seen: list[Result]) -> Iterator[Figure]:
    rows = table(speech / "contrasts/contrasts.csv")
    pairs, roles = defaultdict(list), {row["kind"]: row["role"] for row in rows}
    found, found_in = [], []
    for row in rows:
        folder = speech / "contrasts" / row["sentence"]
        pair = folder / "reference.flac", folder / f"{row['kind']}.flac"
        pairs[row["kind"]].append(pair)
        seen.append(result(*pair))
        if row["start"]:
            found.append(located(result(*pair), (float(row["start"]), float(row["end"]))))
            found_in.append(row["sentence"])
    ours = {kind: scores([result(*pair) for pair in each]) for kind, each in pairs.items()}
    held = held_out([str(model) for model, _ in pairs["natural"]])
    errors = [kind for kind in pairs if roles[kind] == "error"]

    def mean_auc(kinds: list[str], rows: np.ndarray) -> float:
        return np.mean([auc(ours["natural"][rows], ours[kind][rows]) for kind in kinds])

    yield figure("Contrasts: mean AUC", functools.partial(mean_auc, errors), held, "0.92", at_least=0.92)
    for kind in errors:
        yield figure(f"  {kind}", functools.partial(mean_auc, [kind]), held)
    yield share("  local errors located", found, held_out(found_in), "85", at_least=85)
    for kind in pairs:
        if roles[kind] == "harmless":
            drift = np.nan_to_num(np.abs(ours[kind] - ours["natural"]), nan=100)
            yield mean(f"  drift, {kind}", drift, held, "3 or less", at_most=2.2)
    for name, change, most in (
        ("starting 10 ms later", lambda sound: np.pad(sound, (SPEECH_RATE // 100, 0)), 1),
        ("starting 5 ms later", lambda sound: np.pad(sound, (SPEECH_RATE // 200, 0)), 1.6),
        ("by telephone", band_limited, 1.8),
    ):
        drift = np.abs(scores(changed(pairs["natural"], change)) - ours["natural"])
        yield mean(f"  drift, {name}", drift, held, at_most=most)
    halves = changed(pairs["natural"], lambda sound: sound[: len(sound) // 2])
    yield share("  first halves called incomplete", list(map(is_incomplete, halves)), held, at_least=85)
    for kind in "natural", *errors:
        yield mean(f"  mean score, {kind}", ours[kind], held)
    selves = [result(model, model) for model, _ in pairs["natural"]]
    perfect = [each.score == 100 and not each.feedback for each in selves]
    yield share("  itself: 100 and no feedback", perfect, held, "100", at_least=100)
    for kind, results in blind_results(pairs["natural"], seen).items():
        yield mean(
            f"Blind melody on contrasts, mean score: {kind}",
            scores(results),
            held,
            "50 or less",
            at_most=50,
        )
        yield share("  given feedback", [bool(each.feedback) for each in results], held, "95", at_least=92)


def other_speakers(pairs: list[Pair], seen: list[Result], *, folder: str, floor: float) -> Iterator[Figure]:
    """Errors made here, on speakers who had no part in choosing the constants."""
    results, found = defaultdict(list), []
    for seed, (model, attempt) in enumerate(pairs):
        versions = edited(speech_signal(audio(attempt)), analysed(attempt).contour, seed=seed)
        for kind, (signal, span) in versions.items():
            seen.append(assessed(analysed(model), analysis_of(signal)))
            results[kind].append(seen[-1])
            if span:
                found.append(located(seen[-1], span))
    natural = scores(results.pop("natural"))
    aucs = [auc(natural, scores(each)) for each in results.values()]
    yield Figure(f"Nine kinds of error made on {folder}/: mean AUC", np.mean(aucs), at_least=floor)
    yield Figure("  local errors located, %", percent(found), at_least=65)


def truth(seen: list[Result]) -> Iterator[Figure]:
    verdicts = defaultdict(list)
    for each in seen:
        for item in each.feedback:
            if (verdict := is_true(item, each.model, each.attempt)) is not None:
                verdicts[item.kind].append(verdict)
    every = [verdict for each in verdicts.values() for verdict in each]
    yield Figure(f"Feedback items that are true, % of {len(every)}", percent(every), at_least=98)
    for kind, each in sorted(verdicts.items()):
        yield Figure(f"  {kind}, of {len(each)}", percent(each))
    contradictions = sum(contradict(each.feedback) for each in seen)
    yield Figure(f"Rows of {len(seen)} with items that contradict", contradictions, target="0", at_most=0)
    spans = [item.end - item.start for each in seen for item in each.feedback if item.start is not None]
    yield Figure("Shortest span, s", round(min(spans), 2), at_least=SHORTEST_SECONDS)
    low = [each.feedback for each in seen if each.score < 80]
    reasons = [
        {item.kind for item in items} - {"slow", "fast", "long_pause", "extra_speech"} for items in low
    ]
    yield Figure("Scores under 80 with a reason, %", percent(reasons), target="100", at_least=100)
    specific = percent(kinds - {"other_melody"} for kinds in reasons)
    yield Figure("  one that is more than `other_melody`, %", specific, at_least=90)


def describe_and_assess(reference: Analysis, attempt: SpeechSignal, contour: Contour) -> None:
    assess(reference.contour, reference.features, contour, extract_features(attempt, contour))


def speed(pairs: list[Pair]) -> Iterator[Figure]:
    sides = [[speech_signal(audio(path)).samples for path in side] for side in zip(*pairs, strict=True)]
    for name, sentences in ("a sentence", 1), ("10 sentences", 10), ("100 sentences", 100):
        model, attempt = (SpeechSignal(np.concatenate((side * 3)[:sentences]), 0.0) for side in sides)
        reference, contour = analysis_of(model), track_speech(attempt.samples)
        spent = least_cpu_ms(describe_and_assess, reference, attempt, contour, rounds=5)
        seconds = len(attempt.samples) / SPEECH_RATE
        yield Figure(f"CPU ms for features and score, {name} ({seconds:.0f} s)", spent)


def figures(speech: Path) -> Iterator[Figure]:
    seen: list[Result] = []  # the rows whose feedback is checked
    for measures in tunes, imitations, tone_pairs, tones, contrasts:
        yield from measures(speech, seen)
    natives = native_sets(speech)
    for folder, floor in ("class", 0.85), ("pitch", 0.78):
        pairs = [pair for each in natives[folder] for pair in each]
        yield from other_speakers(pairs, seen, folder=folder, floor=floor)
    yield from truth(seen)
    yield from speed(natives["contrasts"][0])


if __name__ == "__main__":
    run(figures, description=__doc__, peer="DTW", parts=("Fitted", "Held out"))
