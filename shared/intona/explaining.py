"""From a scored attempt to what its row says beside the score: words, rhythm and feedback."""

from collections.abc import Sequence
from dataclasses import replace

from intona.alignment.excerpts import MatchedExcerpts
from intona.measures import Feedback, Span
from intona.measures import FeedbackKind as Kind
from intona.results import Row, ScoredWord, WordsProblem
from intona.rhythm import Rhythm, assess_rhythm
from intona.scoring.assessment import Assessment
from intona.wording.advice import PAUSES, Wording, missing_words, overlap
from intona.wording.praise import praise
from intona.wording.translation import translate
from intona.words.carrying import carry_words
from intona.words.records import Placement, Word

_MOST_RHYTHM_ITEMS = 2
_MOST_MISSING_ITEMS = 3
_ABOUT_STRESS = (Kind.EXTRA_ACCENT, Kind.MISSING_ACCENT, Kind.STRESSED, Kind.UNSTRESSED, Kind.DRAWN_OUT)


def explained(
    row: Row,
    assessment: Assessment,
    excerpts: MatchedExcerpts,
    placement: Placement | None,
    notes: Sequence[Feedback],
) -> Row:
    """The row, which has its flags, with the assessment. `notes` are on the recording, and in English."""
    language, score = row.feedback_language, assessment.score
    words = _scored(placement.words, assessment, excerpts) if placement and score is not None else ()
    wording = Wording(words, placement.prosody if placement else None, language)
    rhythm = assess_rhythm(excerpts)

    items = [wording.item(finding) for finding in assessment.findings]
    asides = [item for item in items if item.kind == Kind.EXTRA_SPEECH]
    items = [item for item in items if item.kind != Kind.EXTRA_SPEECH]
    missing = missing_words(words, [at for item in items for at in item.words])
    items += map(wording.item, missing[:_MOST_MISSING_ITEMS])
    items += _rhythm_items(rhythm, items, wording)
    items += [*asides, *(replace(note, message=translate(note.message, language)) for note in notes)]
    if score is not None and not row.flags:
        items += praise(score, assessment.measures, rhythm.score, items, wording)

    if placement:
        problem = WordsProblem(placement.problem, placement.message or "") if placement.problem else None
        row = replace(
            row,
            words_problem=problem,
            language=placement.language,
            language_guessed=placement.language_guessed,
        )
    return replace(
        row,
        flags=tuple(replace(flag, message=translate(flag.message, language)) for flag in row.flags),
        sentence_match=assessment.sentence_match,
        score=score,
        rhythm=rhythm.score,
        measures=assessment.measures,
        feedback=tuple(items),
        words=words or None,
    )


def _scored(
    words: Sequence[Word], assessment: Assessment, excerpts: MatchedExcerpts
) -> tuple[ScoredWord, ...]:
    return tuple(
        ScoredWord(
            word.text,
            assessment.span_score(word.start, word.end) if said else None,
            Span(word.start, word.end),
            said,
        )
        for word, said in zip(words, carry_words(words, excerpts), strict=True)
    )


def _rhythm_items(rhythm: Rhythm, told: Sequence[Feedback], wording: Wording) -> list[Feedback]:
    items: list[Feedback] = []
    for found in rhythm.findings:
        item = wording.item(found)
        if not any(_says_the_same(item, other) for other in (*told, *items)):
            items.append(item)
        if len(items) == _MOST_RHYTHM_ITEMS:
            break
    return items


def _says_the_same(item: Feedback, other: Feedback) -> bool:
    """Or the opposite: a pause is told of once, and so is the stress of a word."""
    if not any(item.kind in kinds and other.kind in kinds for kinds in (PAUSES, _ABOUT_STRESS)):
        return False
    one, another = (Span(each.start or 0, each.end or 0) for each in (item, other))
    return overlap(one, another) > 0 or not set(item.words).isdisjoint(other.words)
