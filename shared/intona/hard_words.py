"""The words that a class finds hardest. The API process imports this, so it is plain Python."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Annotated

from intona.gradebook import Gradebook
from intona.measures import FeedbackKind
from intona.results import Row

MOST_WORDS = 30


@dataclass(frozen=True)
class HardWord:
    sent_no: str | None
    text: str
    mean: Annotated[float, "Of its scores in each learner's best attempt. Leaving it out counts as 0."]
    scored: Annotated[int, "How many learners the mean is of."]
    fault: Annotated[FeedbackKind | None, "The commonest kind of feedback that names it."]


@dataclass
class _Tally:
    scores: list[float] = field(default_factory=list)
    faults: Counter[FeedbackKind] = field(default_factory=Counter)


def hardest_words(best: Iterable[Row]) -> list[HardWord]:
    """Worst first, from each learner's best attempt at each sentence."""
    tallies: dict[tuple[str | None, int, str], _Tally] = defaultdict(_Tally)
    for row in best:
        for at, word in enumerate(row.words or ()):
            if word.score is not None or word.student is None:
                tally = tallies[row.sent_no, at, word.text]
                tally.scores.append(word.score or 0)
                tally.faults.update(item.kind for item in row.feedback if at in item.words)
    words = [
        HardWord(
            sent_no,
            text,
            round(fmean(tally.scores), 1),
            len(tally.scores),
            min(tally.faults, key=lambda kind: (-tally.faults[kind], kind), default=None),
        )
        for (sent_no, _, text), tally in tallies.items()
    ]
    return sorted(words, key=lambda word: (word.mean, word.sent_no or "", word.text))[:MOST_WORDS]


def best_attempts(rows: Sequence[Row], gradebook: Gradebook) -> list[Row]:
    """The rows whose scores the gradebook counts: one for each learner and sentence."""
    marks = {
        (grade.learner, sentence.sent_no): sentence.our_mark
        for grade in gradebook.learners
        for sentence in grade.sentences
    }
    counted = [row for row in rows if row.score is not None and row.score == marks.get(_whose(row))]
    # Of equal scores, a flagged one is taken only if there is no other, and so has been accepted.
    return list({_whose(row): row for row in sorted(counted, key=lambda row: not row.flags)}.values())


def _whose(row: Row) -> tuple[str | None, str | None]:
    return row.learner, row.sent_no or None
