"""From the model's words to the same words in an attempt."""

from collections.abc import Sequence

from intona.alignment.excerpts import MatchedExcerpts
from intona.alignment.features import STEP, times
from intona.measures import Span
from intona.words.boundaries import matched_columns
from intona.words.records import Word

_HALF_STEP = STEP / 2
_LEAST_SHARE_SAID = 0.4  # of a word at which an attempt breaks off


def carry_words(words: Sequence[Word], excerpts: MatchedExcerpts) -> tuple[Span | None, ...]:
    """The student's seconds for each of `words`, or None for a word left out. The spans do not overlap."""
    if not words:
        return ()
    model, attempt = times(excerpts.reference), times(excerpts.student)
    word_rows = model.searchsorted([(word.start, word.end) for word in words])
    columns = matched_columns(excerpts.reference, excerpts.student, excerpts.warp.path, word_rows)
    earliest, latest = model.item(0) - _HALF_STEP, model.item(-1) + _HALF_STEP

    def carried(second: float, row: int, side: int) -> float:
        within_frame = min(max(second - model.item(row), -STEP), STEP)
        return round(max(attempt.item(columns.item(row, side)) + within_frame, 0.0), 3)

    spans: list[Span | None] = []
    said_until = 0.0
    for word, (first, end) in zip(words, word_rows.tolist(), strict=True):
        first = min(first, len(model) - 1)
        last = max(end - 1, first)
        inside = min(word.end, latest) - max(word.start, earliest)
        if inside < _LEAST_SHARE_SAID * (word.end - word.start) or columns.item(first, 0) < 0:
            spans.append(None)
            continue
        start = max(carried(word.start, first, 0), said_until)
        said_until = max(carried(word.end, last, 1), round(start + _HALF_STEP, 3))
        spans.append(Span(start, said_until))
    return tuple(spans)
