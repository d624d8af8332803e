"""What a batch would match, miss and leave unused, as JSON."""

from typing import Any

import msgspec

from intona.errors import ErrorCode
from intona.intake.gathering import Work
from intona.results import entry_fields


def preview(work: Work) -> dict[str, Any]:
    plan, names = work.plan, [source.audio.name for source in work.recordings]
    rows = [
        entry_fields(row) | {"recording_file": None if row.recording is None else names[row.recording]}
        for row in plan.rows
    ]
    missing = (ErrorCode.MISSING_REFERENCE, ErrorCode.MISSING_RECORDING)
    lacking = [row for row in plan.rows if row.error and row.error.code in missing]
    failed = sum(row.error is not None for row in plan.rows)
    return {
        "counts": {"total": len(rows), "matched": len(rows) - failed, "failed": failed},
        "rows": msgspec.to_builtins(rows),
        "missing_references": list(dict.fromkeys(row.sent_no for row in lacking if row.label is None)),
        "missing_recordings": list(dict.fromkeys(row.audio_file for row in lacking if row.recording is None)),
        "unused_references": plan.unused_references,
        "unused_recordings": plan.unused_recordings,
        "encoding": work.encoding,
        "lms": plan.lms,
    }
