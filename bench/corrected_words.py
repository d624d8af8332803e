"""Whether a speech recognizer understands the corrected voice as well as the attempt.

pip install torch transformers jiwer
python -m bench.corrected_words SPEECH_DIR
"""

import re
from collections.abc import Iterator
from pathlib import Path

import jiwer
import torch
from transformers import pipeline

from bench.corpus import Figure, audio, learner_pairs, run, table
from bench.corrected import by_praat, by_us, scored
from intona.audio.signals import speech_signal

RECORDINGS = 40


def plain(text: str) -> str:
    return re.sub(r"[^a-z' ]", "", text.lower())


def figures(speech: Path) -> Iterator[Figure]:
    torch.set_num_threads(1)
    recognizer = pipeline("automatic-speech-recognition", "facebook/wav2vec2-base-960h")
    texts = {row["file"]: row["text"] for row in table(speech / "learners/texts.csv")}
    pairs = learner_pairs(speech)
    said, heard = [], []
    for model, attempt in (pairs[index * len(pairs) // RECORDINGS] for index in range(RECORDINGS)):
        score, detail = scored(model, attempt)
        if score is not None:
            original = audio(attempt)
            versions = original, by_us(original, detail), by_praat(original, detail)
            said.append(plain(texts[attempt.name]))
            heard.append([plain(recognizer(speech_signal(each).samples)["text"]) for each in versions])
    for unit, errors in ("Words", jiwer.wer), ("Letters", jiwer.cer):
        before, ours, praat = (100 * errors(said, list(version)) for version in zip(*heard, strict=True))
        yield Figure(f"{unit} wrong in {len(said)} attempts (%)", before)
        yield Figure(f"{unit} wrong once corrected (%)", ours, praat, "about the same", at_most=before + 5)


if __name__ == "__main__":
    run(figures, description=__doc__, peer="Praat")
