"""How well the score hears intonation, beside the classic DTW distance.

    python -m bench.scoring SPEECH_DIR [--check]

A failed or unscored row is a miss. Needs praat-parselmouth, piper-tts and huggingface_hub.
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from bench.corpus import (
    Figure,
    Pair,
    analysed,
    audio,
    learner_sets,
    least_cpu_ms,
    native_sets,
    percent,
    run,
    table,
)
from bench.edits import Span, edited
from intona.alignment.features import extract_features
from intona.alignment.warping import standardize, warp
from intona.analysis import Analysis, analyse_classic, require_melody
from intona.audio.signals import SPEECH_RATE, SpeechSignal, speech_signal
from intona.errors import AudioError
from intona.scoring.assessment import Assessment, assess
from intona.tracking.contour import Contour
from intona.tracking.speech import track_speech

EXAMPLES = Path(__file__).parents[1] / "examples/class"
MISS = float("nan")


def assessed(model: Analysis, attempt: Analysis) -> Assessment | None:
    try:
        require_melody(model)
        require_melody(attempt)
    except AudioError:
        return None
    return assess(model.contour, model.features, attempt.contour, attempt.features)


@functools.cache
def result(model: Path, attempt: Path) -> Assessment | None:
    return assessed(analysed(model), analysed(attempt))


def points(assessment: Assessment | None) -> float:
    return MISS if assessment is None or assessment.score is None else assessment.score


def score(model: Path, attempt: Path) -> float:
    return points(result(model, attempt))


@functools.cache
def classic_contour(path: Path) -> np.ndarray:
    return analyse_classic(audio(path)).contour.f0_hz


def classic_score(model: Path, attempt: Path) -> float:
    try:
        contours = standardize(classic_contour(model)), standardize(classic_contour(attempt))
    except ValueError:
        return MISS
    return -warp(*contours, method="dtw").normalized


def auc(good: Sequence[float], bad: Sequence[float]) -> float:
    lead = np.subtract.outer(good, bad)
    return float(np.mean((lead > 0) + 0.5 * (lead == 0)))


def located(assessment: Assessment | None, span: tuple[float, float]) -> bool:
    first_two = assessment.feedback[:2] if assessment else ()
    middles = [(item.start + item.end) / 2 for item in first_two if item.start is not None]
    return any(span[0] - 0.1 <= middle <= span[1] + 0.1 for middle in middles)


def contrasts(speech: Path) -> Iterator[Figure]:
    pairs, roles, found = defaultdict(list), {}, []
    for row in table(speech / "contrasts/contrasts.csv"):
        folder = speech / "contrasts" / row["sentence"]
        pair = folder / "reference.flac", folder / f"{row['kind']}.flac"
        pairs[row["kind"]].append(pair)
        roles[row["kind"]] = row["role"]
        if row["start"]:
            found.append(located(result(*pair), (float(row["start"]), float(row["end"]))))
    ours, theirs = (
        {kind: np.array([rate(*pair) for pair in each]) for kind, each in pairs.items()}
        for rate in (score, classic_score)
    )

    aucs = {
        kind: [auc(scores["natural"], scores[kind]) for scores in (ours, theirs)]
        for kind in pairs
        if roles[kind] == "error"
    }
    for kind, both in aucs.items():
        yield Figure(f"AUC, {kind}", *both, "0.90", at_least=0.9)
    yield Figure("AUC, mean", *np.mean(list(aucs.values()), axis=0), "0.97", at_least=0.97)
    yield Figure("Local errors located, %", percent(found), target="85", at_least=85)
    for kind in pairs:
        if roles[kind] == "harmless":
            drift = np.nan_to_num(np.abs(ours[kind] - ours["natural"]), nan=100).mean()
            yield Figure(f"Drift, {kind}", drift, target="3 or less", at_most=3)

    yield Figure("Mean score, another native", ours["natural"].mean(), None, "about 75", 70, 80)
    for kind in "flat", "invert":
        yield Figure(f"Mean score, {kind}", ours[kind].mean(), target="under 40", at_most=40)
    items = np.mean([len(result(*pair).feedback) for pair in pairs["natural"]])
    yield Figure("Feedback items for another native", items, target="little or none", at_most=0.5)
    selves = [result(model, model) for model, _ in pairs["natural"]]
    perfect = percent(each.score == 100 and not each.feedback for each in selves)
    yield Figure("Itself: 100 and no feedback, %", perfect, target="100", at_least=100)
    imitations = sorted(EXAMPLES.glob("Students_wav/S01_*.wav"))
    close = np.mean([score(EXAMPLES / f"NS_wav/{int(path.stem[-2:])}.wav", path) for path in imitations])
    yield Figure("Mean score, the examples' synthetic imitation", close, target="about 90", at_least=85)


def tone_choice(speech: Path, rate: Callable[[Path, Path], float], *, models: str, attempts: str) -> float:
    def right(attempt: Path) -> bool:
        takes = {tone: speech / "tones" / models / f"{attempt.stem[:-1]}{tone}.mp3" for tone in "1234"}
        scores = {tone: rate(take, attempt) for tone, take in takes.items()}
        own = scores.pop(attempt.stem[-1])
        return not np.isnan(own) and not any(other >= own for other in scores.values())

    return percent(map(right, sorted((speech / "tones" / attempts).glob("*.mp3"))))


def tones(speech: Path) -> Iterator[Figure]:
    for name, models, attempts, target, floor in (
        ("Mandarin tone choice, %", "chenwang", "fifield", "93", 93),
        ("  with the speakers swapped, %", "fifield", "chenwang", "", 88),
    ):
        both = (
            tone_choice(speech, rate, models=models, attempts=attempts) for rate in (score, classic_score)
        )
        yield Figure(name, *both, target, at_least=floor)


def sentence_match(speech: Path) -> Iterator[Figure]:
    natives = [pairs for sets in native_sets(speech).values() for pairs in sets]
    for who, sets, floor in ("natives", natives, 97), ("learners", learner_sets(speech), 94):
        true = [result(*pair) for pairs in sets for pair in pairs]
        others = (
            assessed(analysed(pairs[index - step][0]), analysed(attempt))
            for pairs in sets
            for index, (_, attempt) in enumerate(pairs)
            for step in range(1, 11)
        )
        caught = percent(each and not each.sentence_match for each in others)
        yield Figure(f"Another sentence caught, {who}, %", caught, target="95", at_least=floor)
        refused = percent(not (each and each.sentence_match) for each in true)
        yield Figure(f"True readings refused, {who}, %", refused, target="2 or less", at_most=2.5)


def analysis_of(signal: SpeechSignal) -> Analysis:
    contour = track_speech(signal.samples)
    return Analysis(contour, extract_features(signal, contour))


def other_speakers(pairs: list[Pair], *, folder: str, floor: float) -> Iterator[Figure]:
    """Errors made here, on speakers who read more freely than those of `contrasts/`."""
    results: dict[str, list[tuple[Assessment | None, Span]]] = defaultdict(list)
    for seed, (model, attempt) in enumerate(pairs):
        versions = edited(speech_signal(audio(attempt)), analysed(attempt).contour, seed=seed)
        for kind, (signal, span) in versions.items():
            results[kind].append((assessed(analysed(model), analysis_of(signal)), span))
    natural = [points(each) for each, _ in results.pop("natural")]
    aucs = {kind: auc(natural, [points(each) for each, _ in rows]) for kind, rows in results.items()}
    yield Figure(f"Edits of {folder}/: AUC, mean", np.mean(list(aucs.values())), at_least=floor)
    for kind, value in aucs.items():
        yield Figure(f"  {kind}", value)
    found = percent(located(each, span) for rows in results.values() for each, span in rows if span)
    yield Figure("  local errors located, %", found, at_least=65)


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
    yield from contrasts(speech)
    yield from tones(speech)
    yield from sentence_match(speech)
    natives = native_sets(speech)
    for folder, floor in ("class", 0.9), ("pitch", 0.86):
        pairs = [pair for each in natives[folder] for pair in each]
        yield from other_speakers(pairs, folder=folder, floor=floor)
    yield from speed(natives["contrasts"][0])


if __name__ == "__main__":
    run(figures, description=__doc__, peer="Classic DTW")
