"""Changes of tempo, rhythm and stress, made with Praat's PSOLA and with none of Intona's own analysis."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import parselmouth
import scipy.signal
from parselmouth.praat import call

from intona.audio.samples import Audio
from intona.audio.signals import SPEECH_RATE, speech_signal

Span = tuple[float, float]
TEMPOS = (0.7, 0.85, 1.2, 1.5)  # times the length
LONG_WORD_SECONDS = 0.25


@dataclass(frozen=True)
class Edit:
    audio: Audio
    span: Span | None = None  # seconds of a local edit, in the edited recording


class Editor:
    def __init__(self, recording: Audio):
        parselmouth.praat.run("random_initializeWithSeedUnsafelyButPredictably: 1")
        self.sound = parselmouth.Sound(speech_signal(recording).samples.astype(float), SPEECH_RATE)
        self.manipulation = call(self.sound, "To Manipulation", 0.01, 70, 450)

    def changed(self, *changes: tuple[Span, float, float]) -> Edit:
        """Each change is a span, a factor for its length, and dB. They are in order, and do not overlap."""
        tier = call("Create DurationTier", "lengths", 0, self.sound.duration)
        moments, gains, added = [], [], 0.0
        for (start, end), factor, gain_db in changes:
            for moment, value in (
                (start + 1e-4, 1),
                (start + 2e-4, factor),
                (end - 2e-4, factor),
                (end - 1e-4, 1),
            ):
                call(tier, "Add point", moment, value)
            start, end, added = (
                start + added,
                start + added + factor * (end - start),
                added + (factor - 1) * (end - start),
            )
            fade = min(0.015, (end - start) / 3)
            moments += [start, start + fade, end - fade, end]
            gains += [0, gain_db, gain_db, 0]
        call([tier, self.manipulation], "Replace duration tier")
        samples = call(self.manipulation, "Get resynthesis (overlap-add)").values[0]
        samples *= 10 ** (np.interp(np.arange(len(samples)) / SPEECH_RATE, moments, gains) / 20)
        return Edit(_audio(samples), (moments[0], moments[-1]))

    def at_tempo(self, factor: float) -> Edit:
        return Edit(self.changed(((0, self.sound.duration), factor, 0)).audio)

    def equalised(self) -> Edit:
        """Every syllable equally long. A syllable runs from dip to dip in Praat's intensity."""
        intensity = self.sound.to_intensity(minimum_pitch=60, time_step=0.005)
        level, times, pitch = intensity.values[0], intensity.xs(), self.sound.to_pitch()
        loud = np.flatnonzero(level > level.max() - 25)
        peaks = scipy.signal.find_peaks(level, height=level.max() - 25, prominence=2)[0]
        peaks = [peak for peak in peaks if pitch.get_value_at_time(times[peak]) > 0]
        dips = [left + level[left:right].argmin() for left, right in pairwise(peaks)]
        edges = times[[loud[0], *dips, loud[-1]]]
        length = np.diff(edges).mean()
        changes = [((start, end), min(length / (end - start), 3), 0) for start, end in pairwise(edges)]
        return Edit(self.changed(*changes).audio)

    def on_words(self, words: list[Span], *, seed: int) -> dict[str, Edit]:
        """Each kind of local edit, on a word chosen at random. `words` are the corpus's labels."""
        rng = np.random.default_rng(seed)
        lengths = np.array([end - start for start, end in words])
        long = int(rng.choice(np.flatnonzero(lengths >= min(LONG_WORD_SECONDS, lengths.max()))))
        beside = min((k for k in (long - 1, long + 1) if 0 <= k < len(words)), key=lambda k: lengths[k])
        gained = min(1 + 0.4 * lengths[long] / lengths[beside], 2.5)
        word = words[rng.choice(np.flatnonzero(lengths >= 0.1))]
        cut = words[rng.integers(1, len(words))][0]
        return {
            "moved": self.changed(*sorted([(words[long], 0.6, -5), (words[beside], gained, 5)])),
            "stressed": self.changed((word, 1.5, 8)),
            "unstressed": self.changed((words[long], 0.6, -8)),
            "drawn_out": self.changed((word, 2.2, 0)),
            "broken_off": self.paused(cut, 0.4),
        }

    def paused(self, moment: float, seconds: float) -> Edit:
        """The pause is filled with the recording's own background, from its first 50 ms."""
        samples, cut = self.sound.values[0], round(moment * SPEECH_RATE)
        faded = samples * np.minimum(np.abs(np.arange(len(samples)) - cut) / (0.01 * SPEECH_RATE), 1)
        background = np.resize(samples[: SPEECH_RATE // 20], round(seconds * SPEECH_RATE))
        return Edit(_audio(np.insert(faded, cut, background)), (moment, moment + seconds))


def _audio(samples: np.ndarray) -> Audio:
    return Audio((0.9 * samples / np.abs(samples).max()).astype(np.float32)[None], SPEECH_RATE)
