"""One recording to its analysis, and two analyses to their comparison."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from intona.alignment.excerpts import MatchedExcerpts
from intona.alignment.features import STEP, Features, excerpt, extract_features
from intona.alignment.warping import Warp, standardize, warp
from intona.arrays import Float32, Float64, Mask
from intona.audio.samples import Audio
from intona.audio.signals import (
    SPEECH_RATE,
    SpeechSignal,
    classic_signal,
    speech_signal,
    speech_signal_within,
)
from intona.audio.trace import LEVEL_STEP, SILENT_DB, WAVE_RATE, Trace, digest_of, trace_of
from intona.errors import AudioError, ErrorCode
from intona.pitch_range import PitchRange
from intona.praat import PitchTier
from intona.results import Profile
from intona.scoring.assessment import Assessment, assess
from intona.tracking.contour import SEMITONES_PER_OCTAVE, Contour
from intona.tracking.frames import deviation
from intona.tracking.pyin import track_classic
from intona.tracking.speech import track_speech
from intona.tracking.tiers import apply_pitch_tier

FEWEST_SPEECH_FRAMES = 5
# A level syllable can be nearly as steady as a beep, but no voice stays so for a second.
STEADY_SEMITONES, STEADY_SEMITONES_IF_LONG, LONG_SECONDS = 0.02, 0.06, 1.0
EDGE_FRAMES = 2  # these also cover silence, so a beep's can come out at another pitch
SHORTEST_WORD_SECONDS, LONGEST_WORD_SECONDS = 0.12, 0.8


@dataclass(frozen=True)
class Analysis:
    contour: Contour
    features: Features | None  # None under `classic`
    trace: Trace | None = None  # likewise
    digest: NDArray[np.uint8] | None = None  # of the whole recording's samples


@dataclass(frozen=True)
class Comparison:
    dtw: Warp
    ddtw: Warp
    assessment: Assessment | None  # None under `classic`

    @property
    def closeness(self) -> tuple[float, float]:
        """Orders the takes of one sentence: by score, and by DTW where there is none."""
        score = self.assessment.score if self.assessment else None
        return -1.0 if score is None else score, -self.dtw.normalized


@dataclass(frozen=True)
class Prepared:
    """A recording as one profile listens to it."""

    signal: SpeechSignal | Float32  # plain samples under `classic`
    digest: NDArray[np.uint8]


def prepare(audio: Audio, profile: Profile) -> Prepared:
    signal = classic_signal(audio) if profile == Profile.CLASSIC else speech_signal(audio)
    return Prepared(signal, digest_of(audio.samples))


def track(prepared: Prepared, pitch_range: PitchRange | None, pitch_tier: PitchTier | None) -> Contour:
    if isinstance(prepared.signal, SpeechSignal):
        return _corrected(track_speech(prepared.signal.samples, pitch_range), pitch_tier)
    return _corrected(track_classic(prepared.signal, pitch_range), pitch_tier)


def describe(prepared: Prepared, contour: Contour) -> Analysis:
    if isinstance(signal := prepared.signal, SpeechSignal):
        return Analysis(contour, extract_features(signal, contour), trace_of(signal.samples), prepared.digest)
    return Analysis(contour, None, None, prepared.digest)


def _corrected(tracked: Contour, pitch_tier: PitchTier | None) -> Contour:
    return tracked if pitch_tier is None else apply_pitch_tier(tracked, pitch_tier)


def analyse(
    audio: Audio,
    profile: Profile,
    *,
    pitch_range: PitchRange | None = None,
    pitch_tier: PitchTier | None = None,
    kept: Mask | None = None,
) -> Analysis:
    """Track a recording's pitch and, under `speech`, describe its sounds.

    The tracker seeks the pitch only inside `pitch_range`. `pitch_tier` replaces the tracked pitch, on the
    profile's own frames. Under `speech`, `kept` says of each `STEP` seconds whether to listen to it: the
    result is that of a recording that never held the rest, but on this one's clock.
    Raises `AudioError`, about the tier if its code is `INVALID_PITCH_TIER`.
    """
    prepared = prepare(audio, profile)
    if kept is None or not isinstance(prepared.signal, SpeechSignal):
        return describe(prepared, track(prepared, pitch_range, pitch_tier))

    duration = len(prepared.signal.samples) / SPEECH_RATE
    signal = speech_signal_within(audio, kept, STEP)
    tracked, trace = track_speech(signal.samples, pitch_range), trace_of(signal.samples)
    f0_hz = _spread(tracked.f0_hz, kept, tracked.hop, np.nan)[: int(duration / tracked.hop) + 1]
    contour = _corrected(replace(tracked, f0_hz=f0_hz, duration=duration), pitch_tier)
    places = np.flatnonzero(np.repeat(kept, round(STEP / contour.hop)))
    joined = replace(tracked, f0_hz=contour.f0_hz.take(places, mode="clip"))
    features = extract_features(signal, joined)
    frames = np.flatnonzero(kept).astype(np.int32)
    inside = excerpt(features, 0, int(np.searchsorted(features.frames, len(frames))))
    trace = Trace(
        _spread(trace.wave, kept, 1 / WAVE_RATE, 0), _spread(trace.level_db, kept, LEVEL_STEP, SILENT_DB)
    )
    return Analysis(contour, replace(inside, frames=frames[inside.frames]), trace, prepared.digest)


def _spread(values: NDArray[Any], kept: Mask, hop: float, fill: float) -> NDArray[Any]:
    """Put values that lie `hop` seconds apart in the joined parts back where those parts came from."""
    places = np.repeat(kept, round(STEP / hop))
    spread = np.full(len(places), fill, values.dtype)
    spread[np.flatnonzero(places)[: len(values)]] = values[: np.count_nonzero(places)]
    return spread


def analyse_classic(audio: Audio) -> Analysis:
    return analyse(audio, Profile.CLASSIC)


def analyse_speech(audio: Audio) -> Analysis:
    return analyse(audio, Profile.SPEECH)


def require_melody(analysis: Analysis) -> None:
    """Raise AudioError unless the contour can be compared."""
    f0_hz = analysis.contour.f0_hz
    voiced = f0_hz[~np.isnan(f0_hz)]
    if len(voiced) < (1 if analysis.features is None else FEWEST_SPEECH_FRAMES):
        reason = (
            "holds no voice whose pitch can be followed. Record it again, aloud and nearer the microphone."
        )
        raise AudioError(ErrorCode.NO_SPEECH, reason)
    if _is_steady(voiced, analysis):
        reason = "holds one steady pitch, like a beep or a hum, and no melody. Record the sentence again."
        raise AudioError(ErrorCode.STEADY_PITCH, reason)


def _is_steady(voiced_hz: Float64, analysis: Analysis) -> bool:
    semitones = SEMITONES_PER_OCTAVE * np.log2(voiced_hz)
    if len(semitones) * analysis.contour.hop >= LONG_SECONDS:
        return deviation(semitones[EDGE_FRAMES:-EDGE_FRAMES]) < STEADY_SEMITONES_IF_LONG
    if analysis.features is None:  # `classic` gives the notebook's number wherever that has one
        return bool(np.ptp(voiced_hz) == 0)
    return deviation(semitones[EDGE_FRAMES:-EDGE_FRAMES]) < STEADY_SEMITONES


def require_speech(analysis: Analysis) -> Features:
    """The features to recognise by. A word that is all creak has no melody, but is still a word."""
    features, contour = analysis.features, analysis.contour
    assert features is not None, "only the speech profile recognises"
    spoken = len(features.frames) * STEP
    # Steady noise fills its file, and a click is shorter than any word.
    is_word = SHORTEST_WORD_SECONDS <= spoken <= LONGEST_WORD_SECONDS and spoken < contour.duration - STEP
    if not is_word or np.count_nonzero(~np.isnan(contour.f0_hz)) >= FEWEST_SPEECH_FRAMES:
        require_melody(analysis)
    return features


def compare(reference: Analysis, student: Analysis, excerpts: MatchedExcerpts | None = None) -> Comparison:
    """Both must be of one profile, and have passed `require_melody`."""
    reference_z, student_z = standardize(reference.contour.f0_hz), standardize(student.contour.f0_hz)
    assessment = None
    if reference.features and student.features:
        assessment = assess(
            reference.contour, reference.features, student.contour, student.features, excerpts
        )
    return Comparison(
        warp(reference_z, student_z, method="dtw"), warp(reference_z, student_z, method="ddtw"), assessment
    )
