"""Made-up sentences: vowels between bursts of hiss, spoken to any melody in any voice."""

import numpy as np
import scipy.signal

from intona.alignment.features import extract_features
from intona.audio.signals import SpeechSignal
from intona.tracking.speech import track_speech
from tests.sounds import RATE, voice

FORMANTS = {
    "a": (750, 1250, 2600),
    "e": (480, 1950, 2600),
    "i": (290, 2300, 3100),
    "o": (480, 850, 2500),
    "u": (310, 750, 2250),
}
HISS_BANDS = {"s": (4500, 7000), "x": (2200, 3800), "h": (700, 1800)}
WORDS = "sa hi xo se hu xa si ho xe su"
OTHER_WORDS = "u pa a ssspe i i xxxso o ppa e"
# Semitones at the edges of the ten syllables: two accents and a final fall.
STATEMENT = (0, 1, 4, 1, -1, -1, 0, 3, 1, -1, -4)
QUESTION = (0, 1, 4, 1, -1, -1, 0, 1, 0, 0, 7)
SYLLABLE_SECONDS = 0.26


def say(words=WORDS, melody=STATEMENT, *, hz=120, slowness=1.0, tract=1.0, seed=0):
    """Samples with 0.3 s of quiet at each end. `melody` is spread over the syllables; "_" is a pause."""
    rng = np.random.default_rng(seed)
    count = len(words.replace("_", "").split())
    parts, syllable = [quiet(0.3)], 0
    for word in words.split():
        if word == "_":
            parts.append(quiet(1.2))
            continue
        parts += [consonant(letter, 0.06 * slowness, rng) for letter in word[:-1]]
        moments = np.linspace(syllable, syllable + 1, 9) / count
        semitones = np.interp(moments, np.linspace(0, 1, len(melody)), melody)
        formants = [tract * formant for formant in FORMANTS[word[-1]]]
        vowel = voice(hz * 2 ** (semitones / 12), seconds=0.2 * slowness, formants=formants, seed=seed)
        parts.append(vowel * FORMANTS[word[-1]][0] / 750)  # open vowels are louder
        syllable += 1
    return np.concatenate([*parts, quiet(0.3)]).astype(np.float32)


def consonant(letter, seconds, rng):
    if letter == "p":
        return quiet(seconds)
    band = scipy.signal.butter(3, HISS_BANDS[letter], "band", fs=RATE, output="sos")
    return 0.15 * scipy.signal.sosfilt(band, rng.normal(size=round(seconds * RATE)))


def quiet(seconds):
    return np.random.default_rng(1).normal(0, 0.0005, round(seconds * RATE)).astype(np.float32)


def analysed(samples, *, clipped_share=0.0):
    """The contour and the features, in the order that `assess` takes them."""
    signal = SpeechSignal((samples / np.abs(samples).max()).astype(np.float32), clipped_share)
    contour = track_speech(signal.samples)
    return contour, extract_features(signal, contour)


def features(samples):
    return analysed(samples)[1]


def random_words(count, *, seed):
    rng = np.random.default_rng(seed)
    return " ".join(rng.choice([*HISS_BANDS, "p"]) + rng.choice(list(FORMANTS)) for _ in range(count))
