"""The words that a class finds hardest. The API process imports this, so it is plain Python."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Annotated

from intona.gradebook import Gradebook
from intona.measures import FeedbackKind
from intona.results import Row

MOST_WORDS = 30
# All that `hardest_words` reads of a row.
TALLIED_FIELDS = (
    "sent_no",
    "words.text",
    "words.score",
    "words.student.end",
    "feedback.kind",
    "feedback.words",
)

_Place = tuple[str | None, int, str]  # a sentence, and a word's index and text


@dataclass(frozen=True)
class HardWord:
    sent_no: str | None
    text: str
    mean: Annotated[float, "Of its scores in each learner's best attempt. Leaving it out counts as 0."]
    scored: Annotated[int, "How many learners the mean is of."]
    fault: Annotated[FeedbackKind | None, "The commonest kind of feedback that names it."]


def hardest_words(best: Iterable[Row]) -> list[HardWord]:
    """Worst first, from each learner's best attempt at each sentence."""
    scores: dict[_Place, list[float]] = defaultdict(list)
    faults: dict[_Place, Counter[FeedbackKind]] = defaultdict(Counter)
    for row in best:
        sent_no, said = row.sent_no, row.words or ()
        for at, word in enumerate(said):
            if word.score is not None or word.student is None:
                scores[sent_no, at, word.text].append(word.score or 0)
        for item in row.feedback if said else ():
            for at in set(item.words):
                if said[at].score is not None or said[at].student is None:
                    faults[sent_no, at, said[at].text][item.kind] += 1

    def commonest(kinds: Counter[FeedbackKind]) -> FeedbackKind | None:
        return min(kinds, key=lambda kind: (-kinds[kind], kind), default=None)

    words = [
        HardWord(sent_no, text, round(fmean(own), 1), len(own), commonest(faults[sent_no, at, text]))
        for (sent_no, at, text), own in scores.items()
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
