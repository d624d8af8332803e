"""How closely a student's melody follows the model's."""

import numpy as np

from .alignment import align
from .features import STEP, Features
from .records import Assessment, Contour, Feedback, Float64, Overlay


def _semitones(contour: Contour) -> Float64:
    semitones = 12 * np.log2(contour.f0_hz)
    centred: Float64 = semitones - np.nanmedian(semitones)
    return centred


def _pauses(features: Features) -> list[dict[str, float]]:
    times = features.frames * STEP
    gaps = np.flatnonzero(np.diff(times) > 0.25)
    return [{"start": round(float(times[k]), 2), "end": round(float(times[k + 1]), 2)} for k in gaps]


def _final_movement(semitones: Float64) -> float:
    ending = semitones[~np.isnan(semitones)][-30:]
    return round(float(np.median(ending[-5:]) - np.median(ending[:5])), 1)


def assess(
    reference_contour: Contour,
    reference_features: Features,
    student_contour: Contour,
    student_features: Features,
) -> Assessment:
    warp = align(reference_features, student_features)
    points = np.bincount(warp.path[:, 1])
    matching = np.bincount(warp.path[:, 1], reference_features.frames[warp.path[:, 0]] * STEP) / points
    time = student_contour.times
    reference_time = np.interp(time, student_features.frames * STEP, matching)
    reference, student = _semitones(reference_contour), _semitones(student_contour)
    nearest = np.minimum(np.rint(reference_time / reference_contour.hop).astype(int), len(reference) - 1)
    overlay = Overlay(time, reference_time, student, reference[nearest])
    both = ~np.isnan(student + reference[nearest])
    if warp.normalized > 0.95 or both.sum() < 2:
        other = Feedback("other_sentence", None, None, "This does not sound like the model's sentence.")
        return Assessment(False, None, {}, (other,), overlay)
    (model, shared), (_, own) = np.cov(reference[nearest][both], student[both]) + 1e-9
    measures = {
        "correlation": round(float(shared / np.sqrt(model * own)), 3),
        "error_semitones": round(float(np.sqrt(max(model + own - 2 * shared, 0))), 2),
        "pitch_range_ratio": round(float(np.sqrt(own / model)), 2),
        "tempo_ratio": round(len(reference_features.frames) / len(student_features.frames), 2),
        "reference_pauses": _pauses(reference_features),
        "student_pauses": _pauses(student_features),
        "reference_final_semitones": _final_movement(reference),
        "student_final_semitones": _final_movement(student),
    }
    return Assessment(True, round(float(max(200 * shared / (model + own), 0)), 1), measures, (), overlay)
