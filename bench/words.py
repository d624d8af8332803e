"""How well words are placed on a model and carried to an attempt, beside PocketSphinx.

python -m bench.words SPEECH_DIR [--check]
"""

import functools
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
from pocketsphinx import Decoder

from bench.corpus import Figure, analysed, audio, least_cpu_ms, percent, run, table, word_labels
from bench.voices import reading
from intona.alignment.excerpts import match_excerpts
from intona.analysis import analyse_speech
from intona.audio.samples import Audio
from intona.audio.signals import SPEECH_RATE, speech_signal
from intona.words.carrying import carry_words
from intona.words.placing import place_words
from intona.words.reading import _spoken

TOLERANCE = 0.05 + 1e-9
CHOSEN_ON = ("en/dr1", "en/dr5")  # four of the eight speakers
SHORT_WORD_SECONDS = 0.2
FADE = 80  # samples
FIRST_CALL = """
import sys, time
from pathlib import Path
from bench.corpus import analysed
from intona.alignment.matching import align
model = analysed(Path(sys.argv[1]))
align(model.features, model.features)
start = time.process_time()
from intona.words.placing import place_words
assert place_words(sys.argv[2], model).words
print(1000 * (time.process_time() - start))
"""

Sentence = tuple[Path, str]


@functools.cache
def placed(path: Path, text: str, language: str | None):
    return place_words(text, analysed(path), language=language)


def hits(spans, truth: list[tuple[float, float]]) -> list[bool]:
    if len(spans) != len(truth):
        return [False] * len(truth)
    starts = [getattr(span, "start", span) for span in spans]
    return [s is not None and abs(s - t) <= TOLERANCE for s, (t, _) in zip(starts, truth, strict=True)]


@functools.cache
def decoder() -> Decoder:
    return Decoder(samprate=SPEECH_RATE, lm=None, bestpath=False, loglevel="FATAL")


@functools.cache
def sphinx_starts(path: Path, text: str) -> list[float]:
    if not all(map(decoder().lookup_word, text.split())):
        return []
    decoder().set_align_text(text)
    decoder().start_utt()
    samples = speech_signal(audio(path)).samples * 2**14
    decoder().process_raw(samples.astype(np.int16).tobytes(), full_utt=True)
    decoder().end_utt()
    return [part.start_frame / 100 for part in decoder().seg() or () if part.word[0] not in "<[("]


def text_sets(speech: Path) -> dict[str, tuple[str, list[Sentence]]]:
    def listed(folder: str, sheet: str, column: str = "file", language: str | None = None) -> list[Sentence]:
        rows = [row for row in table(speech / folder / sheet) if row.get("language") == language]
        return [(speech / folder / row[column], row["text"]) for row in rows]

    sheet = pd.read_excel(speech / "class/DTW_audio_list.xlsx", engine="calamine").drop_duplicates("Sent_NO")
    models = [(speech / f"class/NS_wav/{row.Sent_NO}.wav", row.Sentence) for row in sheet.itertuples()]
    return {
        "words/en": ("en", listed("words", "texts.csv", language="en")),
        "words/zh": ("zh", listed("words", "texts.csv", language="zh")),
        "class": ("en", models),
        "learners": ("en", listed("learners", "texts.csv")),
        "tunes": ("en", listed("tunes", "tunes.csv")[::4]),
        "tone_pairs": ("zh", listed("tone_pairs", "tone_pairs.csv", "model")[::2]),
    }


def readings_of_one_text(sentences: list[Sentence]) -> list[tuple[Path, Path, str]]:
    return [
        (model, other, text) for (model, text), (other, said) in permutations(sentences, 2) if text == said
    ]


def accuracy(speech: Path, english: list[Sentence], mandarin: list[Sentence]) -> Iterator[Figure]:
    truth = word_labels(speech)
    chosen = [each for each in english if any(part in each[0].as_posix() for part in CHOSEN_ON)]
    others = [each for each in english if each not in chosen]
    for name, sentences, floor in ("all", english, 90), ("chosen on", chosen, 92), ("others", others, 87):
        ours = [hit for path, text in sentences for hit in hits(placed(path, text, "en").words, truth[path])]
        peer = [hit for path, text in sentences for hit in hits(sphinx_starts(path, text), truth[path])]
        yield Figure(f"English word starts, {name} (%)", percent(ours), percent(peer), "94", at_least=floor)
    ours, peer = [], []
    for model, attempt, text in readings_of_one_text(english):
        excerpts = match_excerpts(analysed(model).features, analysed(attempt).features)
        ours += hits(carry_words(placed(model, text, "en").words, excerpts), truth[attempt])
        peer += hits(sphinx_starts(attempt, text), truth[attempt])
    yield Figure("English word starts in an attempt (%)", percent(ours), percent(peer), "90", at_least=88)
    ours = [hit for path, text in mandarin for hit in hits(placed(path, text, "zh").words, truth[path])]
    yield Figure("Mandarin character starts (%)", percent(ours), target="90", at_least=92)


def fit(sets: dict[str, tuple[str, list[Sentence]]]) -> Iterator[Figure]:
    wrong_caught, label_caught, guessed = [], [], []
    for name, (language, sentences) in sets.items():
        rejected = percent(not placed(path, text, language).words for path, text in sentences)
        yield Figure(f"True texts rejected, {name} (%)", rejected, at_most=6)
        texts = sorted({text for _, text in sentences})
        for path, text in sentences[::4]:
            other = texts[(texts.index(text) + len(texts) // 2) % len(texts)]
            wrong_caught.append(not placed(path, other, language).words)
            guessed.append(placed(path, text, None).language == language)
        label_caught += [not placed(path, "Exercise 3", None).words for path, _ in sentences[::10]]
    yield Figure("Another sentence's text caught (%)", percent(wrong_caught), at_least=93)
    yield Figure("“Exercise 3” caught, with no language (%)", percent(label_caught), at_least=94)
    yield Figure("Language guessed right (%)", percent(guessed), at_least=93)


def without(path: Path, start: float, end: float):
    samples = speech_signal(audio(path)).samples
    before, after = samples[: round(start * SPEECH_RATE)], samples[round(end * SPEECH_RATE) :]
    before[-FADE:] *= np.linspace(1, 0, len(before[-FADE:]))
    after[:FADE] *= np.linspace(0, 1, len(after[:FADE]))
    return analyse_speech(Audio(np.concatenate((before, after))[None], SPEECH_RATE)).features


def omission_trials(speech: Path, english: list[Sentence], learners: list[Sentence]):
    """The model's words, its match with the whole attempt and with one word cut out, and that word."""
    natives = [(*each, word_labels(speech)[each[1]]) for each in readings_of_one_text(english)]
    # Learners have no labels, so their words are cut where we place them.
    learning = [
        (
            reading(text, voice="ljspeech"),
            path,
            text,
            [(w.start, w.end) for w in placed(path, text, "en").words],
        )
        for path, text in learners
    ]
    for name, trials in ("natives", natives), ("learners", learning):
        for number, (model, attempt, text, truth) in enumerate(trials):
            words = placed(model, text, "en").words
            if truth and len(words) == len(truth):
                cut = number % len(words)
                takes = analysed(attempt).features, without(attempt, *truth[cut])
                yield name, words, *(match_excerpts(analysed(model).features, take) for take in takes), cut


def omissions(speech: Path, english: list[Sentence], learners: list[Sentence]) -> Iterator[Figure]:
    found, alarms = defaultdict(list), defaultdict(list)
    for name, words, whole, shortened, cut in omission_trials(speech, english, learners):
        alarms[name] += [span is None for span in carry_words(words, whole)]
        size = "short" if words[cut].end - words[cut].start < SHORT_WORD_SECONDS else "long"
        found[name, size].append(carry_words(words, shortened)[cut] is None)
    floors = {("natives", "long"): 85, ("learners", "long"): 50}
    for (name, size), outcomes in sorted(found.items()):
        title = f"Left-out {size} words found, {name} (% of {len(outcomes)})"
        yield Figure(title, percent(outcomes), at_least=floors.get((name, size), 0))
    for name, outcomes in alarms.items():
        yield Figure(
            f"Spoken words called left out, {name} (% of {len(outcomes)})", percent(outcomes), at_most=1
        )


def speed(sentences: list[Sentence], english: list[Sentence]) -> Iterator[Figure]:
    def place_all(language: str | None) -> None:
        for path, text in sentences:
            _spoken.cache_clear()  # every text is timed as a new one
            place_words(text, analysed(path), language=language)

    start = time.process_time()
    for path, text in english[:10]:
        sphinx_starts.__wrapped__(path, text)
    peer = 100 * (time.process_time() - start)
    for name, language in ("with", "en"), ("without", None):
        spent = least_cpu_ms(place_all, language, rounds=2) / len(sentences)
        yield Figure(f"Placing a sentence {name} its language (ms)", spent, peer if language else None)
    model, attempt, text = readings_of_one_text(english)[0]
    words, excerpts = (
        placed(model, text, "en").words,
        match_excerpts(analysed(model).features, analysed(attempt).features),
    )
    yield Figure(
        "Carrying it to an attempt (ms)", least_cpu_ms(carry_words, words, excerpts, rounds=200), target="0.1"
    )
    command = [sys.executable, "-c", FIRST_CALL, *map(str, sentences[0])]
    yield Figure("First placing in a process, with imports (ms)", float(subprocess.check_output(command)))


def figures(speech: Path) -> Iterator[Figure]:
    sets = text_sets(speech)
    english = sets["words/en"][1]
    yield from accuracy(speech, english, sets["words/zh"][1])
    yield from fit(sets)
    yield from omissions(speech, english, sets["learners"][1])
    yield from speed(sets["class"][1], english)


if __name__ == "__main__":
    run(figures, description=__doc__, peer="PocketSphinx")
