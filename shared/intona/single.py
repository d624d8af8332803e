"""The public calls that take one recording: `compare`, `recognize` and `pitch`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, BinaryIO, Literal, overload

from intona.detail import Detail
from intona.errors import InputError
from intona.intake.gathering import gather_attempt
from intona.limits import Limits
from intona.local import (
    AnyPath,
    AudioLike,
    Languages,
    ReferencesLike,
    Session,
    as_languages,
    as_options,
    as_profile,
    as_recording,
    as_source,
)
from intona.recordings import AnalysisCache, Recording, blaming
from intona.results import Candidate, Profile, Row
from intona.warmup import warm_up, warm_up_correction
from intona.workflow import STUDENT, Outcome

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

DEFAULT_LIMITS = Limits()
_SAME_LENGTH_SECONDS = 0.05


@dataclass(frozen=True, kw_only=True)
class Comparison(Row):
    """A row, with the curves behind it.

    It has the fields of the HTTP API's row, such as ``score``, ``dtw.distance``, ``words`` and
    ``feedback``. ``to_dict()`` gives them as that JSON.
    """

    detail: Detail | None = field(default=None, repr=False, compare=False)
    recording: Recording | None = field(default=None, repr=False, compare=False)  # the student's

    @classmethod
    def of(cls, outcome: Outcome, recording: Recording | None = None) -> "Comparison":
        return cls(**vars(outcome.row), detail=outcome.detail, recording=recording)

    def contours(self) -> "DataFrame":
        """The student's pitch, frame by frame, beside the model's at the matching moment.

        Returns
        -------
        pandas.DataFrame
            The columns of ``contours.csv``. Times are in seconds, and pitch is NaN where unvoiced.
        """
        from intona.export.contours import contours_frame

        return contours_frame(self, self._curves())

    def plot(self, kind: Literal["feedback", "dtw", "ddtw"] | None = None) -> "Figure":
        """Draw one of the row's figures.

        Parameters
        ----------
        kind : {"feedback", "dtw", "ddtw"}, optional
            By default "feedback", or "dtw" under the classic profile, which gives no feedback.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure, unknown to pyplot. ``savefig`` writes it as PNG, SVG or PDF.
        """
        from intona.export.figures import draw

        kinds = ("feedback", "dtw", "ddtw") if self.profile == Profile.SPEECH else ("dtw", "ddtw")
        if kind is not None and kind not in kinds:
            raise ValueError(f"The {self.profile} profile draws {' or '.join(kinds)}, not {kind!r}.")
        return draw(kind or ("feedback" if self.profile == Profile.SPEECH else "dtw"), self, self._curves())

    def textgrid(self) -> bytes:
        """A Praat TextGrid on the student's clock, with the tiers "words" and "feedback"."""
        from intona.export.files import make_row_file

        return make_row_file("textgrid", self, self._curves())

    def corrected_audio(self, student: AudioLike | None = None) -> bytes:
        """The student's own voice with the model's melody, as a WAV file.

        Parameters
        ----------
        student : path, binary file, or (samples, rate), optional
            The recording that was compared. It is read again, so give it if it has moved, or came in a ZIP.

        Raises
        ------
        ValueError
            If the row has no score.
        InputError
            If the recording cannot be read, or is not the one that was compared.
        """
        from intona.correction.voice import corrected_audio

        detail, recording = self._curves(), self.recording
        if student is not None:
            limits = replace(DEFAULT_LIMITS, max_audio_seconds=math.ceil(detail.student.duration))
            recording = as_recording(as_source(student, "student"), None, limits)
        if self.score is None or recording is None:
            raise ValueError("Only an attempt that has a score has a corrected voice.")
        with blaming(STUDENT, recording):
            audio = recording.decode()
        if abs(audio.duration - detail.student.duration) > _SAME_LENGTH_SECONDS:
            message = f"“{recording.name}” is not the recording that was compared: its length differs."
            raise InputError("invalid_field", message, "student")
        warm_up_correction()
        return corrected_audio(audio, detail)

    def _curves(self) -> Detail:
        _raise_if_failed(self)
        assert self.detail is not None
        return self.detail


@dataclass(frozen=True)
class Recognition(Sequence[str]):
    """The nearest labels, best first.

    Attributes
    ----------
    label : str
        The first of them.
    matched : bool
        False if even that one is far, so that the recording is probably none of the references.
    candidates : tuple of Candidate
        Each ``label`` with its ``distance``: 0 for the same recording, about 1 for unrelated speech.
    """

    label: str
    matched: bool
    candidates: tuple[Candidate, ...]

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        return [candidate.label for candidate in self.candidates][index]

    def __len__(self) -> int:
        return len(self.candidates)


def compare(
    reference: AudioLike,
    student: AudioLike,
    *,
    sentence: str | None = None,
    language: str | None = None,
    feedback_language: str | None = None,
    profile: str = "speech",
    pitch_range: str | None = None,
    reference_pitch_range: str | None = None,
    pitch_tier: AnyPath | BinaryIO | None = None,
    reference_pitch_tier: AnyPath | BinaryIO | None = None,
    reference_textgrid: AnyPath | BinaryIO | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Comparison:
    """Tell how closely a student's intonation follows a model recording of the same words.

    Parameters
    ----------
    reference, student : path, binary file, or (samples, rate)
        Any ordinary audio or video file, or samples shaped (n,), (channels, n) or (n, channels)
        with their rate in Hz.
    sentence : str, optional
        The text. With it the result has ``words``, and the feedback names them.
    language : str, optional
        Of the text, as a BCP 47 tag such as "en-GB" or "zh". Guessed by default.
    feedback_language : str, optional
        The learner's: "en", "es", "ja", "ko" or "zh". Any other gives English.
    profile : {"speech", "classic"}
        "speech" gives a score, feedback and both distances. "classic" gives only the distances,
        exactly as ``librosa.pyin`` [1]_ and dtaidistance compute them.
    pitch_range, reference_pitch_range : str, optional
        The Hz in which to seek the student's or the model's pitch, such as "75-300". Needed only
        for a voice that the tracker gets wrong.
    pitch_tier, reference_pitch_tier : path or binary file, optional
        A Praat PitchTier that replaces the tracked pitch. By default, the one beside the recording
        that has its stem, if there is one.
    reference_textgrid : path or binary file, optional
        A Praat TextGrid that gives the model's words and their times. By default, the one beside it.
    limits : intona.limits.Limits, optional
        Raise ``max_audio_seconds`` to take recordings longer than five minutes.

    Returns
    -------
    Comparison
        ``score`` is from 0 to 100, and None under "classic" or if the student said another sentence.

    Raises
    ------
    InputError
        If a file cannot be used. Its ``code`` is the one that the row would have over HTTP.

    Examples
    --------
    >>> result = intona.compare("NS_wav/1.wav", "Students_wav/S03_Sent01.wav")
    >>> result.score, result.dtw.normalized, result.feedback[0].message
    >>> result.plot().savefig("feedback.pdf")

    References
    ----------
    .. [1] Mauch and Dixon (2014), "pYIN: a fundamental frequency estimator using probabilistic
       threshold distributions". Derivative DTW follows Keogh and Pazzani (2001).
    """
    work = gather_attempt(
        as_source(student, "student", pitch_tier),
        as_source(reference, "reference", reference_pitch_tier, reference_textgrid),
        as_options(pitch_range, reference_pitch_range),
        sentence=sentence,
    )
    with Session(limits) as session:
        runner = session.runner(work, as_profile(profile), as_languages(language, feedback_language))
        outcome = runner.outcome(0)
    _raise_if_failed(outcome.row)
    return Comparison.of(outcome, runner.student(0))


def recognize(
    recording: AudioLike, references: ReferencesLike, *, limits: Limits = DEFAULT_LIMITS
) -> Recognition:
    """Tell which of some words or sentences a recording holds.

    Parameters
    ----------
    recording : path, binary file, or (samples, rate)
    references : path, list of paths, or dict
        A folder or a ZIP, in which a file's stem or its subfolder is its label; files, labelled by
        their stems; or ``{label: audio}``, with a list for several takes of one label.
    limits : intona.limits.Limits, optional

    Returns
    -------
    Recognition
        A sequence of the five nearest labels, best first, with ``matched`` and their distances.

    Raises
    ------
    InputError
        If the recording or any reference cannot be used.

    Examples
    --------
    >>> found = intona.recognize("attempt.wav", {"yes": "yes.wav", "no": "no.wav"})
    >>> found[0], found.matched
    """
    options = as_options(None, None)
    with Session(limits) as session:
        work = gather_attempt(
            as_source(recording, "recording"), session.reference_set(references, options), options
        )
        row = session.runner(work, Profile.SPEECH, Languages()).outcome(0, only_recognize=True).row
    _raise_if_failed(row)
    return Recognition(row.candidates[0].label, bool(row.matched), row.candidates)


def pitch(
    audio: AudioLike,
    *,
    profile: str = "speech",
    pitch_range: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> "DataFrame":
    """Track the pitch of one recording.

    Parameters
    ----------
    audio : path, binary file, or (samples, rate)
        A PitchTier that lies beside it is not read.
    profile : {"speech", "classic"}
        "speech" has a frame every 10 ms. "classic" is ``librosa.pyin`` from C2 to C7, with a frame
        every 512 samples at 22,050 Hz.
    pitch_range : str, optional
        The Hz in which to seek the pitch, such as "75-300".
    limits : intona.limits.Limits, optional

    Returns
    -------
    pandas.DataFrame
        ``time``, the second on which each frame is centred, and ``f0_hz``, NaN where unvoiced.

    Raises
    ------
    InputError
        If the file cannot be read, or is silent.

    Examples
    --------
    >>> intona.pitch("attempt.wav").plot(x="time", y="f0_hz")
    """
    import pandas as pd

    source = replace(as_source(audio, "audio"), pitch_tier=None)
    recording = as_recording(source, as_options(pitch_range, None).pitch_range, limits)
    warm_up(as_profile(profile))
    with blaming("recording", recording):
        contour = AnalysisCache().analysis(as_profile(profile), recording).contour
    return pd.DataFrame({"time": contour.times, "f0_hz": contour.f0_hz})


def _raise_if_failed(row: Row) -> None:
    if row.error:
        raise InputError(row.error.code, row.error.message)
