"""What to tell the student, in plain words and worst first."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from intona.alignment.excerpts import MatchedExcerpts
from intona.alignment.features import PAUSE_SECONDS, STEP, Features, pauses, runs, times
from intona.alignment.sentence_match import same_words
from intona.arrays import Float64
from intona.measures import Feedback, FeedbackKind
from intona.scoring import parameters
from intona.scoring.melody import (
    Difference,
    Melodies,
    closing_movement,
    ending,
    heard,
    movement,
)

MESSAGES = {
    "other_sentence": "This does not sound like the model's sentence, so it has no score. "
    "Check that it is the right one, and complete.",
    "unclear_words": "The words are hard to match with the model's, so the score is less sure. "
    "Check that it is the right sentence.",
    "rise_for_fall": "Your voice rises here, where the model's falls.",
    "fall_for_rise": "Your voice falls here, where the model's rises.",
    "extra_rise": "Your voice rises here, where the model's stays level.",
    "extra_fall": "Your voice falls here, where the model's stays level.",
    "missing_rise": "The model's voice rises here, and yours stays level.",
    "missing_fall": "The model's voice falls here, and yours stays level.",
    "extra_accent": "You lift your pitch here more than the model does, which adds an accent.",
    "missing_accent": "The model lifts the pitch here for an accent. Make yours stand out as much.",
    "too_high": "The model's voice is low here, and yours stays higher.",
    "too_low": "Your voice drops lower here than the model's does.",
    "other_tone": "The pitch of this word takes another shape than the model's.",
    "flat": "Your voice is much flatter than the model's. Let it rise and fall more.",
    "exaggerated": "Your voice rises and falls far more than the model's.",
    "opposite_melody": "Your melody mostly goes the opposite way to the model's. Listen to it again.",
    "little_voice": "Much of the sentence has no pitch to follow. Say all of it aloud, without whispering.",
    "incomplete": "The {part} of the sentence is missing, which lowers the score. Record all of it.",
    "skipped": "About {seconds:.0f} s of the model's words seem to be missing here, which lowers the score.",
    "extra_speech": "This part sounds like a false start, a repeat or other words. It was not scored.",
    "long_pause": "You pause here for {seconds:.1f} seconds, much longer than the model does.",
    "slow": "You speak at about {percent:.0f}% of the model's speed. Try it faster.",
    "fast": "You speak at about {percent:.0f}% of the model's speed. Try it more slowly.",
    "clipped": "The recording is so loud that it is distorted. Record it again, farther from the microphone.",
    "noisy": "The recording is very noisy, so the score is less sure. Record it again somewhere quieter.",
}

# How bad, where 1 is only just worth saying.
Finding = tuple[float, Feedback]
Frames = NDArray[np.intp]


def note(kind: str, start: float | None = None, end: float | None = None, **values: object) -> Feedback:
    if start is not None and end is not None:
        start, end = round(max(float(start), 0), 2), round(float(end), 2)
    return Feedback(FeedbackKind(kind), start, end, MESSAGES[kind].format(**values))


def advise(
    excerpts: MatchedExcerpts,
    melodies: Melodies,
    difference: Difference,
    *,
    reference: Features,
    student: Features,
    score: float,
) -> tuple[Feedback, ...]:
    """`reference` and `student` are the whole recordings, and `excerpts` the parts that were compared."""
    overall = list(_whole_melody(melodies, difference))
    # Beside a fault of the whole melody, one example is enough. A passage gets more than a sentence.
    extra_items = int(len(reference.frames) * STEP / parameters.SECONDS_PER_EXTRA_ITEM)
    room = 1 if overall else parameters.SENTENCE_ITEMS + extra_items
    places = _word(melodies, score) if _is_word(melodies) else _sentence(melodies, difference, score)
    local = sorted(places, key=_worst_first)[:room]
    if overall and local:
        local = [(min(local[0][0], max(severity for severity, _ in overall)), local[0][1])]
    long_pauses = sorted(_long_pauses(excerpts.reference, excerpts.student, melodies), key=_worst_first)[
        : room + 1
    ]
    findings = sorted(
        [*overall, *local, *long_pauses, *_skips(melodies), *_tempo(melodies)], key=_worst_first
    )[: parameters.MOST_ITEMS]
    findings += [*_left_out(excerpts, reference, student), *_recording_faults(student)]
    if not same_words(
        excerpts.reference, excerpts.student, excerpts.warp.normalized, margin=parameters.DOUBT_MARGIN
    ):
        findings.append((parameters.UNCLEAR_WORDS_SEVERITY, note("unclear_words")))
    return tuple(item for _, item in sorted(findings, key=_worst_first))


def _left_out(excerpts: MatchedExcerpts, reference: Features, student: Features) -> Iterator[Finding]:
    if len(excerpts.reference.frames) < len(reference.frames):
        part = "end" if excerpts.reference.frames[0] == reference.frames[0] else "beginning"
        yield np.inf, note("incomplete", part=part)
    said = times(student)
    for extra in (
        said[student.frames < excerpts.student.frames[0]],
        said[student.frames > excerpts.student.frames[-1]],
    ):
        if len(extra):
            yield 0, note("extra_speech", extra[0], extra[-1])


def _recording_faults(student: Features) -> Iterator[Finding]:
    clipped_in_speech = student.clipped_share * (student.frames[-1] + 1) / len(student.frames)
    if clipped_in_speech > parameters.CLIPPED_SHARE:
        severity = 1 + parameters.SEVERITY_PER_CLIPPED_SHARE * clipped_in_speech
        yield min(severity, parameters.MOST_CLIPPED_SEVERITY), note("clipped")
    if student.noise_db > parameters.NOISY_DB:
        yield 1 + (student.noise_db - parameters.NOISY_DB) / parameters.NOISE_DB_PER_SEVERITY, note("noisy")


def _is_word(melodies: Melodies) -> bool:
    return melodies.word_likeness > parameters.WORD_LIKENESS


def _worst_first(finding: Finding) -> float:
    return -finding[0]


def _whole_melody(melodies: Melodies, difference: Difference) -> Iterator[Finding]:
    if melodies.coverage < parameters.LEAST_COVERAGE:
        yield parameters.LITTLE_VOICE_SEVERITY, note("little_voice")
    elif _is_word(melodies):
        return
    elif difference.range_ratio < parameters.NOTED_FLAT_RATIO:
        yield 1 / difference.range_ratio, note("flat")
    elif difference.shape > parameters.OPPOSITE_SHAPE:
        yield parameters.SEVERITY_PER_OPPOSITE_SHAPE * difference.shape, note("opposite_melody")
    elif (
        difference.range_ratio > parameters.EXAGGERATED_RATIO
        and difference.shape < parameters.EXAGGERATED_SHAPE
    ):
        yield difference.range_ratio * parameters.SEVERITY_PER_EXAGGERATED_RATIO, note("exaggerated")


def _word(melodies: Melodies, score: float) -> Iterator[Finding]:
    if score < parameters.GOOD_SCORE:
        frames = heard(melodies)
        yield (
            parameters.WORD_SEVERITY,
            _note_over(frames, melodies, _direction(melodies, frames) or "other_tone"),
        )


def _sentence(melodies: Melodies, difference: Difference, score: float) -> Iterator[Finding]:
    # A low score always comes with its main reason.
    largest = float(np.abs(difference.departure).max())
    least = (
        parameters.NOTED_DEPARTURE_SEMITONES
        if score >= parameters.GOOD_SCORE
        else min(parameters.NOTED_DEPARTURE_SEMITONES, largest)
    )
    last = ending(melodies)
    ending_kind = (
        _direction(melodies, last)
        if abs(difference.final_rise) > parameters.NOTED_FINAL_RISE_SEMITONES
        else None
    )
    ending_severity = abs(difference.final_rise) / parameters.NOTED_FINAL_RISE_SEMITONES
    for sign in 1, -1:
        for size, span, phrase in _departures(melodies, sign * difference.departure, least):
            if ending_kind and span[-1] >= last[0]:
                ending_severity = max(ending_severity, size / parameters.NOTED_DEPARTURE_SEMITONES)
            else:
                kind = _kind(melodies, span, phrase, higher=sign > 0)
                yield size / parameters.NOTED_DEPARTURE_SEMITONES, _note_over(span, melodies, kind)
    if ending_kind:
        yield ending_severity, _note_over(last, melodies, ending_kind)


def _departures(
    melodies: Melodies, departure: Float64, least: float
) -> Iterator[tuple[float, Frames, Frames]]:
    """Each peak of `least` or more: its size, its frames down to half of that, and its phrase's frames."""
    frames = heard(melodies)
    phrases = np.cumsum(np.diff(melodies.time, prepend=0) > PAUSE_SECONDS)
    for start, end in runs(departure > least / 2):
        peak = start + int(departure[start:end].argmax())
        if departure[peak] >= least:
            phrase = frames[phrases[frames] == phrases[peak]]
            span = phrase[(phrase >= start) & (phrase < end) & (departure[phrase] > departure[peak] / 2)]
            if len(span):
                yield departure[peak], span, phrase


def _note_over(frames: Frames, melodies: Melodies, kind: str) -> Feedback:
    return note(kind, melodies.time[frames[0]] - STEP / 2, melodies.time[frames[-1]])


def _kind(melodies: Melodies, span: Frames, phrase: Frames, *, higher: bool) -> str:
    """Name a departure by the two directions if they explain it, else by which voice stands out."""
    if (phrase > span[-1]).sum() <= parameters.PHRASE_END_FRAMES * melodies.pace:
        # At the end of a phrase, being higher or lower is the outcome of the movement that leads there.
        lead_in = phrase[phrase < span[0]][-math.ceil(parameters.LEAD_IN_FRAMES * melodies.pace) :]
        kind = _direction(melodies, np.concatenate((lead_in, phrase[phrase >= span[0]])))
        if kind and higher == (kind in ("rise_for_fall", "extra_rise", "missing_fall")):
            return kind
    model, attempt = (
        np.average(tune[span], weights=melodies.weight[span])
        for tune in (melodies.reference, melodies.student)
    )
    if higher:
        return "extra_accent" if attempt > parameters.RAISED_SEMITONES else "too_high"
    return "missing_accent" if model > parameters.RAISED_SEMITONES else "too_low"


def _direction(melodies: Melodies, frames: Frames) -> str | None:
    """How the two directions differ over `frames`, if they do."""
    measure = movement if _is_word(melodies) else closing_movement
    model, attempt = (
        "rise"
        if moved > parameters.LEVEL_SEMITONES
        else "fall"
        if moved < -parameters.LEVEL_SEMITONES
        else None
        for moved in (
            measure(tune[frames], melodies.weight[frames]) for tune in (melodies.reference, melodies.student)
        )
    )
    if model == attempt:
        return None
    if model and attempt:
        return f"{attempt}_for_{model}"
    return f"extra_{attempt}" if attempt else f"missing_{model}"


def _long_pauses(reference: Features, student: Features, melodies: Melodies) -> Iterator[Finding]:
    model_starts, model_ends = pauses(reference).T
    for start, end in pauses(student):
        before, after = np.interp([start, end], melodies.time, melodies.reference_time)
        reach = parameters.PAUSE_REACH_SECONDS
        nearby = (model_starts < after + reach) & (model_ends > before - reach)
        allowed = (model_ends - model_starts)[nearby].sum() * max(melodies.pace, 1)
        if (extra := end - start - allowed) > parameters.EXTRA_PAUSE_SECONDS:
            yield (
                np.sqrt(extra / parameters.EXTRA_PAUSE_SECONDS),
                note("long_pause", start, end, seconds=end - start),
            )


def _skips(melodies: Melodies) -> Iterator[Finding]:
    for skip in melodies.skips:
        start, end = melodies.time[[skip.first, skip.last]]
        yield parameters.SKIP_SEVERITY + skip.seconds, note("skipped", start, end, seconds=skip.seconds)


def _tempo(melodies: Melodies) -> Iterator[Finding]:
    # The length of one word varies far more than a sentence's does.
    limit = parameters.TEMPO_FACTOR + parameters.TEMPO_FACTOR_FOR_WORD * melodies.word_likeness
    if (factor := max(melodies.pace, 1 / melodies.pace)) > limit:
        percent = round(100 / melodies.pace / parameters.TEMPO_PERCENT_STEP) * parameters.TEMPO_PERCENT_STEP
        yield factor / limit, note("slow" if melodies.pace > 1 else "fast", percent=percent)
