"""How closely a student's melody follows the model's: the score, the measures behind it, and feedback."""

import math
from dataclasses import dataclass, replace

import numpy as np

from intona.alignment.excerpts import MatchedExcerpts, match_excerpts
from intona.alignment.features import STEP, Features, pauses, times
from intona.alignment.sentence_match import word_likeness_by_sounds
from intona.detail import Overlay
from intona.measures import Feedback, FeedbackKind, Measures, Span
from intona.scoring.curves import read_at, smooth
from intona.scoring.endings import final_movement
from intona.scoring.faults import Faults, find_faults, span_score
from intona.scoring.feedback import advise
from intona.scoring.findings import Finding
from intona.scoring.melody import evened, lay_together, models_frames, moments
from intona.tracking.contour import Contour
from intona.wording.advice import Wording

_OVERLAY_REACH = 1.25 * STEP  # seconds from a spoken frame, within which the model's line is drawn
_STAIR_WIDTH = 1.5  # frames: the steps of an alignment path
_STILL_VARIANCE = 1e-4  # of a pitch that does not move at all


@dataclass(frozen=True)
class Assessment:
    """What the `speech` profile tells a teacher about one attempt."""

    sentence_match: bool
    score: float | None  # None for another sentence
    measures: Measures
    overlay: Overlay
    findings: tuple[Finding, ...]  # worst first
    faults: Faults | None = None  # None for another sentence

    @property
    def feedback(self) -> tuple[Feedback, ...]:
        """In English, and naming no words. A row's is worded in `intona.explaining`."""
        return tuple(map(Wording().item, self.findings))

    def span_score(self, start: float, end: float) -> float | None:
        """The score of the model's seconds from `start` to `end`, such as a word. None if it was not said."""
        return span_score(self.faults, start, end) if self.faults else None


def assess(
    reference_contour: Contour,
    reference_features: Features,
    student_contour: Contour,
    student_features: Features,
    excerpts: MatchedExcerpts | None = None,
) -> Assessment:
    """Align the two recordings on what was said, then compare their pitch at matching moments."""
    excerpts = excerpts or match_excerpts(reference_features, student_features)
    word_likeness = word_likeness_by_sounds(reference_features)
    overlay = _overlay(reference_contour, student_contour, excerpts, word_likeness)
    measures = Measures(
        reference_final_semitones=_rounded(final_movement(reference_features)),
        student_final_semitones=_rounded(final_movement(excerpts.student)),
        reference_pauses=_pauses(reference_features),
        student_pauses=_pauses(student_features),
        sentence_distance=_rounded(excerpts.warp.normalized),
    )
    if not excerpts.is_same_sentence:
        refusal = Finding(FeedbackKind.OTHER_SENTENCE, math.inf)
        return Assessment(False, None, measures, overlay, (refusal,))

    melodies = lay_together(excerpts.reference, excerpts.student, excerpts.warp, word_likeness)
    said = len(excerpts.reference.frames) - sum(skip.seconds for skip in melodies.skips) / STEP
    faults = find_faults(melodies, completeness=max(said / len(reference_features.frames), 0))
    findings = advise(faults, reference=reference_features, student=student_features)
    score = round(faults.score, 1)
    return Assessment(True, score, _with_comparison(measures, faults), overlay, findings, faults)


def _with_comparison(measures: Measures, faults: Faults) -> Measures:
    model, attempt, shared = moments(faults.melodies)
    still = _STILL_VARIANCE
    return replace(
        measures,
        correlation=_rounded(shared / math.sqrt(model * attempt)) if min(model, attempt) > still else None,
        error_semitones=_rounded(math.sqrt(max(model + attempt - 2 * shared, 0))),
        pitch_range_ratio=_rounded(math.sqrt(attempt / model)) if model > still else None,
        tempo_ratio=_rounded(1 / faults.melodies.pace),
        completeness=_rounded(faults.completeness),
        points_lost=faults.points_lost,
    )


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(float(value), 2) + 0.0  # the sum turns -0.0 into 0.0


def _pauses(features: Features) -> tuple[Span, ...]:
    return tuple(Span(round(start, 2), round(end, 2)) for start, end in pauses(features).tolist())


def _overlay(
    reference: Contour, student: Contour, excerpts: MatchedExcerpts, word_likeness: float
) -> Overlay:
    matching = evened(excerpts.student, excerpts.reference, models_frames(excerpts.warp.path), word_likeness)
    # A path is a staircase, which would draw steps into the model's line.
    own = np.arange(len(matching))
    gliding = own + smooth(matching - own, np.ones(len(own)), _STAIR_WIDTH)
    spoken, model_spoken = times(excerpts.student), read_at(times(excerpts.reference), gliding)
    time = student.times
    # Before and after the speech both clocks run at the same rate.
    outside = time - np.clip(time, spoken[0], spoken[-1])
    inside = np.interp(time, spoken, np.maximum.accumulate(model_spoken))
    reference_time = np.clip(inside + outside, 0, reference.duration)
    tune = reference.semitones
    voiced = ~np.isnan(tune)
    model = np.interp(reference_time, reference.times[voiced], tune[voiced])
    model[~voiced.take(np.rint(reference_time / reference.hop).astype(int), mode="clip")] = np.nan
    # Where the student is silent, the model's last pitch would be drawn out into a line that nobody said.
    nearest = np.interp(time, spoken, own).round().astype(int)
    model[np.abs(time - spoken[nearest]) > _OVERLAY_REACH] = np.nan
    return Overlay(time, reference_time, student.semitones, model)
