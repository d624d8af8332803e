"""How often the right word or sentence is recognised, beside plain librosa MFCC and DTW.

    python -m bench.recognition SPEECH_DIR [--check]

Needs piper-tts and huggingface_hub.
"""

import functools
from collections.abc import Iterator
from pathlib import Path

import librosa
import numpy as np

from bench.corpus import Figure, Pair, analysed, audio, learner_sets, least_cpu_ms, native_sets, percent, run
from intona.alignment.recognition import Recognition, Template, recognize
from intona.audio.signals import SPEECH_RATE, speech_signal

Labelled = tuple[str, Path]
Trial = tuple[Labelled, list[Labelled]]  # a recording, and the reference set


def ours(recording: Path, references: list[Labelled]) -> Recognition:
    templates = [Template(label, analysed(path).features) for label, path in references]
    return recognize(analysed(recording).features, templates)


@functools.cache
def mfcc(path: Path) -> np.ndarray:
    samples, _ = librosa.effects.trim(speech_signal(audio(path)).samples, top_db=30)
    return librosa.feature.mfcc(y=samples, sr=SPEECH_RATE, n_mfcc=13, n_fft=512, hop_length=320, n_mels=40)


def peer(recording: Path, references: list[Labelled]) -> str:
    def distance(reference: Labelled) -> float:
        cost = librosa.sequence.dtw(mfcc(reference[1]), mfcc(recording), backtrack=False)
        return cost[-1, -1] / sum(cost.shape)

    return min(references, key=distance)[0]


def digit_trials(speech: Path, *, same_speaker: bool, model_takes: str) -> Iterator[Trial]:
    files = [(*path.stem.split("_"), path) for path in sorted(speech.glob("digits/*.wav"))]
    for model_take in model_takes:
        models = [(digit, speaker, path) for digit, speaker, take, path in files if take == model_take]
        for digit, speaker, take, path in files:
            if take != model_take:
                chosen = [(label, model) for label, who, model in models if (who == speaker) == same_speaker]
                yield (digit, path), chosen


def syllable_trials(speech: Path) -> Iterator[Trial]:
    """The references are another speaker's, in the three other tones, so that pitch can only mislead."""
    models = sorted(speech.glob("tones/chenwang/*.mp3"))
    for path in sorted(speech.glob("tones/fifield/*.mp3")):
        yield (path.stem[:-1], path), [(m.stem[:-1], m) for m in models if m.stem[-1] != path.stem[-1]]


def sentence_trials(sets: list[list[Pair]]) -> Iterator[Trial]:
    for pairs in sets:
        references = [(model.as_posix(), model) for model, _ in pairs]
        for model, attempt in pairs:
            yield (model.as_posix(), attempt), references


def measure(name: str, trials: list[Trial], *, target: str, floors: tuple[float, ...]) -> Iterator[Figure]:
    results = [(label, ours(path, references)) for (label, path), references in trials]
    right = [result for label, result in results if result.label == label]
    theirs = percent(peer(path, references) == label for (label, path), references in trials)
    yield Figure(f"{name}, %", 100 * len(right) / len(trials), theirs, target, at_least=floors[0])
    if len(floors) > 1:
        yield Figure("  of those, matched, %", percent(each.matched for each in right), at_least=floors[1])
        refused = percent(
            not ours(path, [other for other in references if other[0] != label]).matched
            for (label, path), references in trials
        )
        yield Figure("  not matched when its label is left out, %", refused, at_least=floors[2])


def speed(speech: Path) -> Iterator[Figure]:
    paths = sorted(speech.glob("contrasts/*/*.flac")) + sorted(speech.glob("learners/*.flac"))
    recording = speech / "class/NS_wav/1.wav"
    for count in 30, 500:
        references = [(str(number), path) for number, path in enumerate(paths[:count])]
        # The first round also analyses the files.
        best = [least_cpu_ms(find, recording, references, rounds=3) for find in (ours, peer)]
        yield Figure(f"CPU ms against {len(references)} sentences", *best, "under 500")


def figures(speech: Path) -> Iterator[Figure]:
    for name, same_speaker, model_takes, target, floors in (
        ("Digits, the same speaker's take 0", True, "0", "97", (98, 97, 30)),
        ("Digits, the same speaker's takes 1 to 4 in turn", True, "1234", "", (96.5,)),
        ("Digits, five other speakers' take 0", False, "0", "85", (90, 90, 45)),
        ("Digits, five other speakers' takes 1 to 4 in turn", False, "1234", "", (88,)),
    ):
        trials = list(digit_trials(speech, same_speaker=same_speaker, model_takes=model_takes))
        yield from measure(name, trials, target=target, floors=floors)
    syllables = list(syllable_trials(speech))
    yield from measure("Mandarin syllables in other tones, 55 candidates", syllables, target="", floors=(50,))
    natives = list(sentence_trials([pairs for sets in native_sets(speech).values() for pairs in sets]))
    yield from measure("Sentences, natives, 20 or 40 candidates", natives, target="99", floors=(99, 98, 93))
    learners = list(sentence_trials(learner_sets(speech)))
    yield from measure("Sentences, learners, 25 candidates", learners, target="98", floors=(95, 91, 88))
    yield from speed(speech)


if __name__ == "__main__":
    run(figures, description=__doc__, peer="MFCC + DTW")
