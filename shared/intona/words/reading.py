"""A text read aloud by eSpeak and laid against the model: how well it fits, and where its words fall."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached

from intona.alignment.excerpts import MatchedExcerpts, match_excerpts
from intona.alignment.features import STEP, Features, extract_features, pauses, times
from intona.alignment.matching import align
from intona.arrays import Float64
from intona.audio.samples import Audio
from intona.audio.signals import SPEECH_RATE, speech_signal
from intona.tracking.contour import Contour
from intona.words import espeak
from intona.words.boundaries import likeliest_columns
from intona.words.languages import primary, voice_for
from intona.words.records import Word
from intona.words.text import MANDARIN, Token, tokens

_WORDS_A_MINUTE = 160
_VOICE_HZ, _VOICED_PEAK = 110.0, 0.1  # eSpeak's pitch, and a level that only its vowels reach
_WORD_BREAK = "\u200b"  # without it eSpeak says "in the" or 银行 as one word, and times only the first part
_LONGEST_CLAUSE_BYTES, _BYTES_FOR_DIGIT = 300, 4
_MOST_TIMES_LONGER, _SPARE_SECONDS = 4, 2.0  # a reading is given up once it outlasts the model so far
_EARLIER_FRAMES = 0.25  # labellers put a start a little before the voice does
_SNAP_FRAMES = 1.0  # a boundary this near to a silence is at the silence
_SHORTEST_WORD_FRAMES = 1.0
_SHARED_SECONDS = 60  # one limit for every short model, so that they share a kept reading
_KEPT_FRAMES, _FRAMES_FOR_AN_ENTRY = 50_000, 50  # of readings, which makes about 12 MB


@dataclass(frozen=True)
class _Spoken:
    tokens: Sequence[Token]
    starts: Float64  # as in Reading
    features: Features
    seconds: float


def _kept_size(spoken: _Spoken | None) -> int:
    return _FRAMES_FOR_AN_ENTRY + (len(spoken.features.frames) if spoken else 0)


@dataclass(frozen=True)
class Reading:
    language: str
    tokens: Sequence[Token]
    starts: Float64  # of each mora and each token without moras, in the seconds of the reading
    match: MatchedExcerpts  # the reading is its reference, and the model its student

    @property
    def distance(self) -> float:
        return self.match.warp.normalized

    @property
    def pace(self) -> float:
        """The natural logarithm of the model's length over the reading's."""
        return math.log(len(self.match.student.frames) / len(self.match.reference.frames))


def read_against(model: Features, text: str, language: str) -> Reading | None:
    """None if the voice says nothing, or far more than the model can hold."""
    longest = _MOST_TIMES_LONGER * len(model.frames) * STEP + _SPARE_SECONDS
    spoken = _spoken(text, language, max(longest, _SHARED_SECONDS))
    if spoken is None or spoken.seconds > longest:
        return None
    found, starts, voiced = spoken.tokens, spoken.starts, spoken.features
    if len(pauses(model)):  # a teacher may say "Number three." first
        match = match_excerpts(voiced, model)
        if len(match.reference.frames) == len(voiced.frames):
            return Reading(language, found, starts, match)
    return Reading(language, found, starts, MatchedExcerpts(voiced, model, align(voiced, model)))


@cached(LRUCache(_KEPT_FRAMES, _kept_size), lock=Lock())
def _spoken(text: str, language: str, most_seconds: float) -> _Spoken | None:
    """This is most of the work of placing words, and a script compares many recordings of one text."""
    voice = voice_for(language)
    assert voice, "the caller has checked"
    found = tokens(text, MANDARIN if voice == voice_for(MANDARIN) else primary(language))
    units = _units(found)
    pieces = list(_pieces(units))
    speech = espeak.speak("".join(pieces), voice, words_a_minute=_WORDS_A_MINUTE, max_seconds=most_seconds)
    if speech is None or not speech.word_starts or not speech.samples.any():
        return None
    voiced = _features(speech)

    starts = np.full(len(units) + 1, np.nan)
    positions, seconds = np.array(speech.word_starts).T
    owners = np.searchsorted(list(accumulate(map(len, pieces))), positions, side="right")
    np.fmin.at(starts, owners, seconds)  # a number is several words
    starts[-1] = times(voiced)[-1]
    starts[0] = np.nan_to_num(starts[0])
    # What eSpeak does not time, such as っ or 내일, shares the time of what comes before it.
    timed = np.flatnonzero(~np.isnan(starts))
    starts = np.maximum.accumulate(np.interp(np.arange(len(units)), timed, starts[timed]))
    return _Spoken(found, starts, voiced, len(speech.samples) / espeak.RATE)


def timed_words(reading: Reading, duration: float) -> tuple[Word, ...]:
    """The words in the model's seconds, in order and never overlapping."""
    model, edges = reading.match.student, _edges(reading)
    # Column `k` lasts from edge `k` to `k + 1`. At a silence, one word ends long before the next starts.
    first = np.floor(edges[:-1]).astype(int).clip(max=len(model.frames) - 1)
    last = np.ceil(edges[1:]).astype(int).clip(1, len(model.frames)) - 1
    starts, ends = (
        ((model.frames[columns] + at - columns - 1 / 2) * STEP).clip(0, duration).round(3).tolist()
        for columns, at in ((first, edges[:-1]), (last, edges[1:]))
    )
    timed = (Word(unit.text, *span) for unit, *span in zip(_units(reading.tokens), starts, ends, strict=True))
    words = []
    for token in reading.tokens:
        moras = tuple(next(timed) for _ in token.moras)
        words.append(Word(token.text, moras[0].start, moras[-1].end, moras) if moras else next(timed))
    return tuple(words)


def _units(found: Sequence[Token]) -> list[Token]:
    return [unit for token in found for unit in token.moras or (token,)]


def _pieces(units: Sequence[Token]) -> Iterator[str]:
    """What the voice reads for each unit. It drops the end of a long clause, so commas are added."""
    clause = 0
    for unit in units:
        piece = _WORD_BREAK + unit.spoken
        clause += len(piece.encode()) + _BYTES_FOR_DIGIT * sum(map(str.isdigit, piece))
        if unit.ends_phrase or clause > _LONGEST_CLAUSE_BYTES:
            piece, clause = piece + ",", 0
        yield piece + " "


def _features(speech: espeak.Speech) -> Features:
    """The voice's pitch is known well enough, which spares the tracker."""
    signal = speech_signal(Audio(speech.samples[None], espeak.RATE))
    peaks = np.maximum.reduceat(signal.samples, np.arange(0, len(signal.samples), round(STEP * SPEECH_RATE)))
    f0_hz = np.where(peaks > _VOICED_PEAK, _VOICE_HZ, np.nan)
    return extract_features(signal, Contour(f0_hz, STEP, len(signal.samples) / SPEECH_RATE))


def _edges(reading: Reading) -> Float64:
    """Where each unit starts and the last one ends, counted in the model's spoken frames."""
    voiced, model = reading.match.reference, reading.match.student
    frame_starts = times(voiced) - STEP / 2
    rows = np.searchsorted(times(voiced) + STEP / 2, reading.starts, side="right").clip(
        max=len(frame_starts) - 1
    )
    begins_word = np.zeros(len(frame_starts), bool)
    begins_word[rows] = True
    columns = likeliest_columns(voiced, model, reading.match.warp.path, begins_word)
    starts = columns[rows] + ((reading.starts - frame_starts[rows]) / STEP).clip(0, 1) - _EARLIER_FRAMES
    count = len(model.frames)
    for resumes in np.flatnonzero(np.diff(model.frames) > 1) + 1:
        starts[np.abs(starts - resumes) <= _SNAP_FRAMES] = resumes
    # Every word keeps a little time, taken from the next, or at the end from the one before.
    least = np.arange(len(starts) + 1) * min(_SHORTEST_WORD_FRAMES, count / len(starts))
    spare = np.maximum.accumulate(np.append(starts, count) - least)
    return np.asarray(spare.clip(0, count - least[-1]) + least)
