"""How closely a student's melody follows the model's: the score, the measures behind it, and feedback."""

import math
from dataclasses import dataclass, replace

import numpy as np

from intona.alignment.excerpts import MatchedExcerpts, match_excerpts
from intona.alignment.features import STEP, Features, pauses
from intona.detail import Overlay
from intona.measures import Feedback, FeedbackKind, Measures, Span
from intona.scoring import parameters
from intona.scoring.feedback import advise, note
from intona.scoring.melody import Difference, Melodies, difference, final_movement, lay_together, moments
from intona.tracking.contour import Contour

_OVERLAY_REACH = 1.25 * STEP  # seconds from a spoken frame, within which the model's line is drawn


@dataclass(frozen=True)
class Assessment:
    """What the `speech` profile tells a teacher about one attempt."""

    sentence_match: bool
    score: float | None  # None for another sentence
    measures: Measures
    feedback: tuple[Feedback, ...]  # worst first
    overlay: Overlay


def assess(
    reference_contour: Contour,
    reference_features: Features,
    student_contour: Contour,
    student_features: Features,
    excerpts: MatchedExcerpts | None = None,
) -> Assessment:
    """Align the two recordings on what was said, then compare their pitch at matching moments."""
    excerpts = excerpts or match_excerpts(reference_features, student_features)
    melodies = lay_together(excerpts.reference, excerpts.student, excerpts.warp.path)
    overlay = _overlay(reference_contour, student_contour, melodies)
    match = excerpts.is_same_sentence
    said = len(excerpts.reference.frames) - sum(skip.seconds for skip in melodies.skips) / STEP
    completeness = max(said / len(reference_features.frames), 0)
    measures = Measures(
        reference_final_semitones=_rounded(final_movement(reference_features)),
        student_final_semitones=_rounded(final_movement(excerpts.student)),
        reference_pauses=_pauses(reference_features),
        student_pauses=_pauses(student_features),
        sentence_distance=_rounded(excerpts.warp.normalized),
    )
    if not match:
        return Assessment(False, None, measures, (note(FeedbackKind.OTHER_SENTENCE),), overlay)

    measures = _with_comparison(measures, melodies, completeness)
    found = difference(melodies)
    score = _score(melodies, found, seconds=len(excerpts.reference.frames) * STEP)
    feedback = advise(
        excerpts, melodies, found, reference=reference_features, student=student_features, score=score
    )
    return Assessment(True, round(float(score * completeness), 1), measures, feedback, overlay)


def _score(melodies: Melodies, found: Difference, *, seconds: float) -> float:
    sentences = min(max(round(seconds / parameters.SENTENCE_SECONDS), 1), len(found.departure))
    worst = np.mean([part.max() for part in np.array_split(np.abs(found.departure), sentences)])
    # In a single word the shape is the whole message.
    faults = (
        found.shape * (1 + melodies.word_likeness)
        + (
            worst
            * (1 + parameters.DEPARTURE_WEIGHT_FOR_WORD * melodies.word_likeness)
            / parameters.FAULT_DEPARTURE_SEMITONES
        )
        ** 2
        + (found.final_rise / parameters.FAULT_FINAL_RISE_SEMITONES) ** 2 / sentences
        + (parameters.FLATNESS_WEIGHT * math.log(max(parameters.FLAT_RATIO / found.range_ratio, 1))) ** 2
        + (parameters.COVERAGE_WEIGHT * max(parameters.LEAST_COVERAGE - melodies.coverage, 0)) ** 2
    )
    return parameters.FULL_SCORE * math.exp(-faults / parameters.FAULT_SCALE)


def _with_comparison(measures: Measures, melodies: Melodies, completeness: float) -> Measures:
    model, attempt, shared = moments(melodies.reference, melodies.student, melodies.weight)
    still = parameters.STILL_VARIANCE
    return replace(
        measures,
        correlation=_rounded(shared / math.sqrt(model * attempt)) if min(model, attempt) > still else None,
        error_semitones=_rounded(math.sqrt(max(model + attempt - 2 * shared, 0))),
        pitch_range_ratio=_rounded(math.sqrt(attempt / model)) if model > still else None,
        tempo_ratio=_rounded(1 / melodies.pace),
        completeness=_rounded(completeness),
    )


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(float(value), 2) + 0.0  # the sum turns -0.0 into 0.0


def _pauses(features: Features) -> tuple[Span, ...]:
    return tuple(Span(round(start, 2), round(end, 2)) for start, end in pauses(features).tolist())


def _overlay(reference: Contour, student: Contour, melodies: Melodies) -> Overlay:
    time = student.times
    # Before and after the speech both clocks run at the same rate.
    outside = time - np.clip(time, melodies.time[0], melodies.time[-1])
    matching = np.interp(time, melodies.time, melodies.reference_time)
    reference_time = np.clip(matching + outside, 0, reference.duration)
    tune = reference.semitones
    voiced = ~np.isnan(tune)
    model = np.interp(reference_time, reference.times[voiced], tune[voiced])
    model[~voiced.take(np.rint(reference_time / reference.hop).astype(int), mode="clip")] = np.nan
    # Where the student is silent, the model's last pitch would be drawn out into a line that nobody said.
    spoken = np.interp(time, melodies.time, np.arange(len(melodies.time))).round().astype(int)
    model[np.abs(time - melodies.time[spoken]) > _OVERLAY_REACH] = np.nan
    return Overlay(time, reference_time, student.semitones, model)
