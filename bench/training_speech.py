"""Synthetic speech to train the sound network on: strings of random words, each read by several voices.

    python -m bench.training_speech FOLDER

Needs piper-tts, huggingface_hub and soundfile, and Debian's espeak-ng, flite and wamerican.
"""

# ruff: noqa: SIM905 (lists of words read best as strings)
import io
import random
import subprocess
import sys
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import onnxruntime
import soundfile
import soxr
from piper import SynthesisConfig
from tqdm import trange

from bench.voices import load
from intona.audio.signals import SPEECH_RATE

TEXTS = {False: 800, True: 460}  # without and with a learner among the readers
SMALL_WORDS = "the a to of and in is it you that he she we was for on are with they this have not my".split()
DIALECTS = "en-us en-us en-us en-gb-x-rp en-gb-scotland en-029 en-gb-x-gbclan".split()
LANGUAGES = "de fr es it pt pl nl sv tr fi hu cs id sw".split()
NEAR_SOUNDS = "iɪ uʊ eɛæ aɑʌæ ɔoɑ əʌɛɪ ɐeaə ɚəɜ θsf ðdz vwf sz lɹ ln nŋ tdɾ ʃs".split()
VARIANTS = "m1 m2 m3 m4 m7 f1 f2 f3 f4 f5 klatt klatt2 klatt3 klatt4".split()


def accented(phonemes: list[str]) -> Iterator[str]:
    """As a learner might read: word by word, with near sounds swapped and vowels after consonants."""
    halting = random.uniform(0, 0.7)
    for phoneme, following in pairwise([*phonemes, "."]):
        if phoneme == " " and random.random() < halting:
            yield ","
        near = [group for group in NEAR_SOUNDS if phoneme in group]
        yield random.choice(random.choice(near)) if near and random.random() < 0.3 else phoneme
        if phoneme in "ptkbdɡszfv" and following in " .?!ptkbdɡszlɹ" and random.random() < 0.25:
            yield "ə"


def piper(text: str, *, voice: str, language: str, accent: bool = False) -> np.ndarray:
    speaker = load(voice)
    speaker.config.espeak_voice = language
    phonemes = list(chain(*speaker.phonemize(text)))
    slowness = random.uniform(0.85, 1.7 if accent else 1.3)
    style = SynthesisConfig(length_scale=slowness, noise_scale=random.uniform(0.4, 0.9))
    ids = speaker.phonemes_to_ids(list(accented(phonemes)) if accent else phonemes)
    return soxr.resample(speaker.phoneme_ids_to_audio(ids, style), speaker.config.sample_rate, SPEECH_RATE)


def output_of(*command: str) -> np.ndarray:
    wav = subprocess.run(command, capture_output=True, check=True).stdout
    samples, rate = soundfile.read(io.BytesIO(wav), dtype="float32")
    return soxr.resample(samples, rate, SPEECH_RATE)


def readings(text: str, *, languages: list[str], learner: bool) -> Iterator[tuple[str, np.ndarray]]:
    # The third voice takes several times as long as the others together.
    for voice in ("ljspeech", "john", "cori")[: 2 + (random.random() < (0.2 if learner else 0.3))]:
        yield voice, piper(text, voice=voice, language=random.choice(languages))
    if learner:
        voice = random.choice(("ljspeech", "john"))
        yield "learner", piper(text, voice=voice, language=random.choice(languages), accent=True)
    variant = f"{random.choice(languages)}+{random.choice(VARIANTS)}"
    pitch, speed = str(random.randint(20, 90)), str(random.randint(130, 180))
    yield "espeak", output_of("espeak-ng", "--stdout", "-v", variant, "-p", pitch, "-s", speed, text)
    if languages is DIALECTS:
        yield "kal", output_of("flite", "-voice", "kal16", "-t", text, "-o", "/dev/stdout")


def main(folder: Path) -> None:
    dictionary = Path("/usr/share/dict/american-english").read_text(encoding="utf-8").split()
    plain = [word for word in dictionary if word.isascii() and word.isalpha() and word.islower()]
    words = [w for w in plain if len(w) == 4 or (3 <= len(w) <= 7 and not w.endswith(("s", "ed")))]
    folder.mkdir(parents=True, exist_ok=True)
    for seed, (learner, texts) in enumerate(TEXTS.items()):
        random.seed(seed)
        onnxruntime.set_seed(seed)
        for number in trange(texts):
            more = random.choice((0, 0, 3, 4, 5))
            chosen = [random.choice(SMALL_WORDS if random.random() < 0.35 else words) for _ in range(more)]
            text = " ".join([*chosen, random.choice(words)]) + random.choice("..?!")
            languages = DIALECTS if random.random() < 0.8 else [random.choice(LANGUAGES)]
            voices = dict(readings(text, languages=languages, learner=learner))
            np.savez(folder / f"{seed}-{number:03}.npz", **voices)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
