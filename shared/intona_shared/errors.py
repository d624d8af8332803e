"""The two kinds of error that users see: a refused request, and a row that failed."""

from collections.abc import Mapping, Sequence
from enum import StrEnum


class Problem(Exception):
    """A request that cannot be served. The API sends it as an RFC 9457 problem document."""

    def __init__(
        self,
        status: int,
        code: str,
        detail: str,
        *,
        field: str | None = None,
        errors: Sequence[Mapping[str, str]] = (),
        retry_after: int | None = None,
    ) -> None:
        super().__init__(detail)
        self.status = status
        self.code = code
        self.detail = detail
        self.field = field
        self.errors = errors
        self.retry_after = retry_after


class RowErrorCode(StrEnum):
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
    UNRECOGNIZED = "unrecognized"
    ANALYSIS_FAILED = "analysis_failed"


class AudioFault(Exception):
    """A file that cannot be analysed.

    The analysis does not know the file's name or role, so `reason` completes the sentence
    "The recording “x.wav” ...", as in "is silent. Record it again."
    """

    def __init__(self, code: RowErrorCode, reason: str) -> None:
        super().__init__(reason)
        self.code = code
        self.reason = reason
