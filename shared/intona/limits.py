"""How much one request may ask for. Each field is the setting `INTONA_<FIELD>`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    max_audio_seconds: int = 300
    max_batch_rows: int = 20_000
    max_upload_bytes: int = 4 * 2**30
    max_archive_bytes: int = 8 * 2**30  # unpacked
    max_archive_entries: int = 50_000
    max_sheet_bytes: int = 64 * 2**20  # unpacked
    max_sheet_entries: int = 2_000  # parts inside a workbook
    max_waiting_rows: int = 100_000  # for each owner
    max_attempt_bytes: int = 100 * 2**20  # of an upload with a learner's token
    max_attempts_a_minute: int = 30  # for each learner in an assignment


def usable_cores() -> int:
    """Within the process's affinity and its container's CPU quota."""
    from joblib import cpu_count  # it imports NumPy, which the API never needs

    return int(cpu_count())
