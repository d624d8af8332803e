"""The words of a model from its TextGrid, and a row as a TextGrid."""

import re
from collections.abc import Iterable
from itertools import pairwise

from intona.praat import Interval, IntervalTier, TextGridError, read_textgrid, textgrid_bytes
from intona.words.records import Word

# Names of word tiers, best first. The Montreal Forced Aligner writes "words" or "ana - words". WebMAUS
# writes "ORT-MAU", beside the same words in phonemes as "KAN-MAU".
_WORD_TIERS = (
    re.compile(
        r"\b(words?|wrd|ort|mots?|palabras?|palavras?|w[oö]rt(er)?|parol[ae])\b|[词詞]|単語|단어|어절"
    ),
    re.compile(r"\b(ortho\w*|tokens\w*|hanzi|char\w*)\b|字"),
)
_OTHER_TIERS = re.compile(r"phon|\b(segments?|syll\w*|mau|kan|mas|ipa|tones?|breaks?|notes?|feedback)\b")
_SILENCE = re.compile(r"|sil|sp|spn|pau|h#|[\W_]*(?<![&+=%$€£])|<.*>|\[.*\]|\{.*\}", re.DOTALL)
_OVERRUN_SECONDS = 0.1  # decoders differ by this much about a file's length
_ROUNDING_SECONDS = 0.001
_USUAL_WORD_SECONDS = 0.3


def textgrid_words(data: bytes, duration: float) -> tuple[Word, ...]:
    """The words on the likeliest tier, for a model of `duration` seconds. Raises `TextGridError`."""
    tiers = [IntervalTier(tier.name, spoken) for tier in read_textgrid(data) if (spoken := _spoken(tier))]
    if not tiers:
        raise TextGridError("has no interval tier with words on it. Add one, named “words”.")
    intervals = min(tiers, key=_unlikeliness).intervals
    for before, after in pairwise(intervals):
        if before.end > after.start + _ROUNDING_SECONDS:
            raise TextGridError(f"has two words at {after.start:g} s. Save it again from Praat.")
    first, last = intervals[0], intervals[-1]
    if first.end <= 0 or last.start >= duration or last.end > duration + _OVERRUN_SECONDS:
        raise TextGridError(
            f"has words from {first.start:g} to {last.end:g} s, but the model lasts {duration:.2f} s. "
            "Give the TextGrid that was made for this recording."
        )
    return tuple(Word(text, max(start, 0.0), min(end, duration)) for start, end, text in intervals)


def row_textgrid(
    duration: float, words: Iterable[tuple[float, float, str]], feedback: Iterable[tuple[float, float, str]]
) -> bytes:
    """The tiers "words" and "feedback" for an attempt, each from (start, end, text) in its seconds."""
    tiers = {"words": words, "feedback": feedback}
    return textgrid_bytes(
        duration, [IntervalTier(name, [Interval(*item) for item in items]) for name, items in tiers.items()]
    )


def _spoken(tier: IntervalTier) -> list[Interval]:
    labelled = (Interval(start, end, text.strip()) for start, end, text in tier.intervals if start < end)
    return sorted(each for each in labelled if not _SILENCE.fullmatch(each.text.lower()))


def _unlikeliness(tier: IntervalTier) -> tuple[int, bool, float]:
    """By name, and else by how far its labels' length is from a word's."""
    name = tier.name.lower().replace("_", " ")
    named = next((rank for rank, names in enumerate(_WORD_TIERS) if names.search(name)), len(_WORD_TIERS))
    seconds = sum(end - start for start, end, _ in tier.intervals) / len(tier.intervals)
    misfit = max(seconds / _USUAL_WORD_SECONDS, _USUAL_WORD_SECONDS / seconds)
    return named, bool(_OTHER_TIERS.search(name.replace("ort-mau", ""))), misfit
