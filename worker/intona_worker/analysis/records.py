"""The records that pass between the stages of the analysis."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Float32 = NDArray[np.float32]
Float64 = NDArray[np.float64]
Indices = NDArray[np.int32]

SPEECH_RATE = 16_000


@dataclass(frozen=True)
class SpeechSignal:
    """A recording made ready for the `speech` profile: mono at `SPEECH_RATE`, no DC offset, peak near 1."""

    samples: Float32
    clipped_share: float  # of the file's own samples, before resampling


@dataclass(frozen=True)
class Contour:
    """Pitch over time. Frame `i` is centred on `i * hop` seconds."""

    f0_hz: Float64  # NaN where unvoiced
    hop: float
    duration: float

    @property
    def times(self) -> Float64:
        return np.arange(len(self.f0_hz), dtype=np.float64) * self.hop


@dataclass(frozen=True)
class Warp:
    """The cheapest warping of one series onto another."""

    distance: float
    normalized: float
    path: Indices  # (points, 2): reference index, student index


@dataclass(frozen=True)
class CostSurface:
    """Accumulated cost for a figure, sampled at some frames when the contours are long."""

    cost: Float64  # (len(reference_frames), len(student_frames))
    reference_frames: Indices
    student_frames: Indices


@dataclass(frozen=True)
class Feedback:
    kind: str
    start: float | None  # seconds in the student's file; None for the whole recording
    end: float | None
    message: str


@dataclass(frozen=True)
class Overlay:
    """Both melodies on the student's clock, one value for each of the student's frames."""

    time: Float64  # seconds in the student's file
    reference_time: Float64  # the matching moment in the reference's file; never decreases
    student_semitones: Float64  # about the speaker's own level; NaN where unvoiced
    reference_semitones: Float64


@dataclass(frozen=True)
class Assessment:
    """What the `speech` profile tells a teacher about one attempt."""

    sentence_match: bool
    score: float | None  # None for another sentence
    measures: dict[str, Any]  # plain JSON values, never NaN
    feedback: tuple[Feedback, ...]  # worst first
    overlay: Overlay
