"""What can be wrong with a user's files."""

from enum import StrEnum


class ErrorCode(StrEnum):
    """Why a row failed."""

    INVALID_ROW = "invalid_row"
    MISSING_REFERENCE = "missing_reference"
    MISSING_RECORDING = "missing_recording"
    AMBIGUOUS_FILE = "ambiguous_file"
    UNREADABLE_AUDIO = "unreadable_audio"
    NO_AUDIO_TRACK = "no_audio_track"
    TRUNCATED_AUDIO = "truncated_audio"
    TOO_LONG = "too_long"
    NO_SPEECH = "no_speech"
    STEADY_PITCH = "steady_pitch"
    INVALID_PITCH_TIER = "invalid_pitch_tier"
    UNRECOGNIZED = "unrecognized"
    ANALYSIS_FAILED = "analysis_failed"
    AUDIO_LOST = "audio_lost"


class InputError(Exception):
    """A recording, sheet, archive or option that cannot be used.

    Attributes
    ----------
    code : str
        For programs. A recording's is the code that its row would fail with, such as ``no_speech``.
    message : str
        For people: which file is at fault, and what to do.
    field : str or None
        The argument at fault, where there is one.
    """

    def __init__(self, code: str, message: str, field: str | None = None) -> None:
        super().__init__(code, message, field)  # all three, so that the error can be pickled
        self.code, self.message, self.field = code, message, field

    def __str__(self) -> str:
        return self.message


class AudioError(Exception):
    """Raised inside the analysis, which knows neither the file's name nor its role.

    So `reason` completes the sentence "The recording “x.wav” ...", as in "is silent. Record it again."
    Callers of the library get it as an InputError.
    """

    def __init__(self, code: ErrorCode, reason: str) -> None:
        super().__init__(reason)
        self.code = code
        self.reason = reason
