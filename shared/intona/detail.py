"""The curves behind a row, from which its figures and contour files are made."""

from dataclasses import dataclass

from intona.arrays import Float64
from intona.tracking.contour import Contour


@dataclass(frozen=True)
class Overlay:
    """Both melodies on the student's clock, one value for each of the student's frames."""

    time: Float64  # seconds in the student's file
    reference_time: Float64  # the matching moment in the reference's file; never decreases
    student_semitones: Float64  # about the speaker's own level; NaN where unvoiced
    reference_semitones: Float64


@dataclass(frozen=True)
class Detail:
    reference: Contour
    student: Contour
    overlay: Overlay | None  # None under `classic`
