"""Models to place words on: the example class, and any text in another of eSpeak's voices."""

import functools

import numpy as np

from intona.analysis import analyse_speech
from intona.audio.decoding import decode
from intona.audio.samples import Audio
from intona.words import espeak
from intona.words.languages import voice_for
from tests.processes import EXAMPLES


@functools.cache
def example(name="NS_wav/1.wav"):
    with (EXAMPLES / name).open("rb") as file:
        return analyse_speech(decode(file, max_seconds=60))


def spoken(text, language="en", *, variant="f3", words_a_minute=135):
    """The samples, and the second at which each word between spaces starts."""
    marked = " ".join("\u200b" + word for word in text.split())
    speech = espeak.speak(
        marked, f"{voice_for(language)}+{variant}", words_a_minute=words_a_minute, max_seconds=400
    )
    quiet = np.zeros(espeak.RATE // 2, np.float32)
    return np.concatenate([quiet, speech.samples, quiet]), [0.5 + second for _, second in speech.word_starts]


def analysed(samples):
    return analyse_speech(Audio(samples[None], espeak.RATE))


@functools.cache
def model(text, language="en", **options):
    samples, starts = spoken(text, language, **options)
    return analysed(samples), starts
