"""One recording to its analysis, and two analyses to their comparison."""

from dataclasses import dataclass

import numpy as np

from intona.alignment.features import STEP, Features, extract_features
from intona.alignment.warping import Warp, standardize, warp
from intona.arrays import Float64
from intona.audio.decoding import Audio
from intona.audio.signals import classic_signal, speech_signal
from intona.errors import AudioError, ErrorCode
from intona.pitch_range import PitchRange
from intona.praat import PitchTier
from intona.results import Profile
from intona.scoring.assessment import Assessment, assess
from intona.tracking.contour import SEMITONES_PER_OCTAVE, Contour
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


def analyse(
    audio: Audio,
    profile: Profile,
    *,
    pitch_range: PitchRange | None = None,
    pitch_tier: PitchTier | None = None,
) -> Analysis:
    """Track a recording's pitch and, under `speech`, describe its sounds.

    The tracker seeks the pitch only inside `pitch_range`. `pitch_tier` replaces the tracked pitch, on the
    profile's own frames. Raises `AudioError`, about the tier if its code is `INVALID_PITCH_TIER`.
    """

    def corrected(tracked: Contour) -> Contour:
        return tracked if pitch_tier is None else apply_pitch_tier(tracked, pitch_tier)

    if profile == Profile.CLASSIC:
        return Analysis(corrected(track_classic(classic_signal(audio), pitch_range)), None)
    signal = speech_signal(audio)
    contour = corrected(track_speech(signal.samples, pitch_range))
    return Analysis(contour, extract_features(signal, contour))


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
        return bool(semitones[EDGE_FRAMES:-EDGE_FRAMES].std() < STEADY_SEMITONES_IF_LONG)
    if analysis.features is None:  # `classic` gives the notebook's number wherever that has one
        return bool(np.ptp(voiced_hz) == 0)
    return bool(semitones[EDGE_FRAMES:-EDGE_FRAMES].std() < STEADY_SEMITONES)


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


def compare(reference: Analysis, student: Analysis) -> Comparison:
    """Both must be of one profile, and have passed `require_melody`."""
    reference_z, student_z = standardize(reference.contour.f0_hz), standardize(student.contour.f0_hz)
    assessment = None
    if reference.features and student.features:
        assessment = assess(reference.contour, reference.features, student.contour, student.features)
    return Comparison(
        warp(reference_z, student_z, method="dtw"), warp(reference_z, student_z, method="ddtw"), assessment
    )
