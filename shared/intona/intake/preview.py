"""What a batch or a reference set would match, miss and leave unused, as JSON."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import msgspec

from intona.errors import ErrorCode
from intona.flags import FlagCode
from intona.intake.files import Source
from intona.intake.gathering import Models, Work
from intona.intake.names import split_path
from intona.intake.patterns import pattern_choices
from intona.intake.planning import PlannedRow
from intona.intake.references import Reference
from intona.intake.unused import Reason, Unused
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
    own_models = any(reference.loose for reference in work.models.references)
    return {
        "counts": {"total": len(rows), "matched": len(rows) - failed, "failed": failed},
        "rows": msgspec.to_builtins(rows),
        "missing_references": list(dict.fromkeys(row.sent_no for row in lacking if row.label is None)),
        "missing_recordings": list(dict.fromkeys(row.audio_file for row in lacking if row.recording is None)),
        "unused_references": plan.unused_references,
        "unused_recordings": plan.unused_recordings,
        "encoding": work.encoding,
        "lms": plan.lms,
        "students": _students(plan.rows),
        "student_patterns": msgspec.to_builtins(pattern_choices(list(map(split_path, names)))),
        "without_audio": msgspec.to_builtins(plan.without_audio),
        "unused": msgspec.to_builtins(plan.unused),
        "files": _files(
            work.sheet_name, work.models.sources if own_models else (), work.recordings, plan.unused
        ),
    }


def preview_set(models: Models) -> dict[str, Any]:
    takes: dict[str, list[Reference]] = defaultdict(list)
    for reference in models.references:
        takes[reference.label].append(reference)
    return {
        "references": [
            {"label": label, "sentence": own[0].sentence, "files": [take.name for take in own]}
            for label, own in takes.items()
        ],
        "unused": msgspec.to_builtins(list(models.unused)),
        "files": _files(models.sheet_name, models.sources, (), models.unused),
        "encoding": models.encoding,
    }


def _students(rows: Sequence[PlannedRow]) -> list[dict[str, Any]]:
    groups: dict[tuple[str | None, ...], list[PlannedRow]] = defaultdict(list)
    for row in rows:
        groups[(row.learner,) if row.learner else (row.lms_id, (row.student or "").casefold())].append(row)
    return [
        {
            "student": own[0].student,
            "lms_id": own[0].lms_id,
            "learner": own[0].learner,
            "recordings": sum(row.recording is not None for row in own),
            "unclear": any(flag.code == FlagCode.STUDENT_UNCLEAR for row in own for flag in row.flags),
        }
        for own in groups.values()
    ]


def _files(
    sheet: str | None, models: Sequence[Source], recordings: Sequence[Source], unused: Sequence[Unused]
) -> list[dict[str, str]]:
    left = dict.fromkeys(each.name for each in unused if each.row is None)
    # A replaced file shares its name with the one that is used.
    unlisted = {each.name for each in unused if each.row is None and each.reason != Reason.REPLACED}
    roles = [(sheet, "sheet")] if sheet else []
    for role, sources in (("reference", models), ("recording", recordings)):
        roles += [(source.audio.name, role) for source in sources if source.audio.name not in unlisted]
        roles += [(source.pitch_tier.name, "pitch_tier") for source in sources if source.pitch_tier]
        roles += [(source.textgrid.name, "textgrid") for source in sources if source.textgrid]
    return [{"name": name, "role": role} for name, role in [*roles, *((name, "unused") for name in left)]]
