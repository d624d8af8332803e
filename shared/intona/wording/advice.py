"""Findings in words: which words of the sentence each is about, and what it tells the learner to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import regex

from intona.measures import Feedback, Span
from intona.measures import FeedbackKind as Kind
from intona.results import ScoredWord
from intona.scoring.findings import Finding
from intona.wording import messages
from intona.wording.translation import ENGLISH, say, translate
from intona.words.records import Prosody

PAUSES = (Kind.LONG_PAUSE, Kind.BROKEN_OFF)
_OMISSIONS = (Kind.INCOMPLETE, Kind.SKIPPED, Kind.MISSING_WORD)
_OF_ONE_WORD = (Kind.EXTRA_ACCENT, Kind.MISSING_ACCENT, *messages.TIMING_AT_A_PLACE)
# Beside the word that has most of a place, one is named that lies mostly in it, or has much of it.
_SHARE_OF_WORD, _SHARE_OF_PLACE = 0.6, 0.35
_MOST_QUOTED = 5  # words; a longer run is quoted by its ends
_PAUSE_REACH = 0.08  # seconds by which a word may run into the silence beside it
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"
_NEEDLESS_SPACE = regex.compile(rf"(?<={_UNSPACED}) (?={_UNSPACED})")


@dataclass(frozen=True)
class Wording:
    """What is known of one attempt beyond its findings."""

    words: Sequence[ScoredWord] = ()
    prosody: Prosody | None = None
    language: str = ENGLISH  # of the feedback

    def item(self, finding: Finding) -> Feedback:
        student, reference, named = finding.student, finding.reference, self.named_by(finding)
        return Feedback(
            finding.kind,
            student.start if student else None,
            student.end if student else None,
            self._message(finding, named),
            reference.start if reference else None,
            reference.end if reference else None,
            named,
        )

    def named_by(self, finding: Finding) -> tuple[int, ...]:
        """Indexes into `words`."""
        if not self.words or finding.reference is None:
            return ()
        if finding.kind in PAUSES and finding.student:
            begun = [
                at
                for at, word in enumerate(self.words)
                if word.student and word.student.start < finding.student.start - _PAUSE_REACH / 2
            ]
            return tuple(begun[-1:])
        is_omission = finding.kind in _OMISSIONS
        shared = {
            at: seconds
            for at, word in enumerate(self.words)
            if (word.student is None) == is_omission
            and (seconds := overlap(word.reference, finding.reference)) > 0
        }
        if is_omission or not shared:
            return tuple(shared)
        main = max(shared, key=shared.__getitem__)
        if self.prosody == Prosody.TONE or finding.kind in _OF_ONE_WORD:
            return (main,)
        place = _SHARE_OF_PLACE * _seconds(finding.reference)
        return tuple(
            at
            for at, seconds in shared.items()
            if at == main or seconds >= min(_SHARE_OF_WORD * _seconds(self.words[at].reference), place)
        )

    def sentences(self, first: str, *others: str) -> str:
        """Chinese and Japanese put no space between them."""
        for second in others:
            first = say(messages.TWO_SENTENCES, self.language, first=first, second=second)
        return first

    def _message(self, finding: Finding, named: tuple[int, ...]) -> str:
        kind, language, words = finding.kind, self.language, self._quoted(named)
        values = {**finding.values, "words": words}
        if named and kind in PAUSES and _is_inside(finding.student, self.words[named[0]].student):
            return say(messages.PAUSE_INSIDE_WORD, language, **values)
        if named and kind in messages.NAMING_WORDS:
            return say(messages.NAMING_WORDS[kind], language, **values)
        if kind == Kind.INCOMPLETE:
            return translate(messages.MISSING_PART[str(finding.values["part"])], language)
        terms = messages.IN_TEACHERS_TERMS.get(self.prosody or Prosody.PHRASE, {})
        message = terms.get(kind) or messages.MESSAGES[kind]
        if named and self.prosody == Prosody.TONE and kind in messages.MELODY_AT_A_PLACE:
            advice = say(message, language, where=translate(messages.THERE, language))
            return self.sentences(say(messages.CHECK_THE_TONE, language, words=words), advice)
        where = say(messages.ON_WORDS if named else messages.HERE, language, words=words)
        return say(message, language, where=where, **values)

    def _quoted(self, named: Sequence[int]) -> str:
        texts = [word.text for word in self.words[named[0] : named[-1] + 1]] if named else []
        if len(texts) > _MOST_QUOTED:
            texts = [*texts[:2], "…", *texts[-2:]]
        return _NEEDLESS_SPACE.sub("", " ".join(texts))


def missing_words(words: Sequence[ScoredWord], told: Sequence[int]) -> list[Finding]:
    """One for each run of words that were left out, and that are not among those `told` of already."""
    found = []
    for is_missing, run in groupby(range(len(words)), lambda at: not words[at].student and at not in told):
        if is_missing:
            spans = [words[at].reference for at in run]
            found.append(Finding(Kind.MISSING_WORD, 1, None, Span(spans[0].start, spans[-1].end)))
    return found


def overlap(one: Span, other: Span) -> float:
    """Seconds; negative if they lie apart."""
    return min(one.end, other.end) - max(one.start, other.start)


def _seconds(span: Span) -> float:
    return span.end - span.start


def _is_inside(pause: Span | None, word: Span | None) -> bool:
    return bool(pause and word and word.end > pause.end + _PAUSE_REACH)
