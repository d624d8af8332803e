"""Stored audio, as the library's workflow takes it."""

import io
from collections.abc import Collection
from functools import partial

from intona.audio.decoding import decode
from intona.audio.samples import Audio
from intona.praat import MAX_PITCH_TIER_BYTES, MAX_TEXTGRID_BYTES
from intona.recordings import Companion, Recording
from intona.workflow import Take
from intona_shared.backend import Backend
from intona_shared.blobs import scratch_file
from intona_shared.files import pack_key
from intona_shared.records import Extent, Job, StoredRow
from intona_shared.store.reference_sets import read_set_takes
from intona_shared.store.rows import read_job_takes

LARGEST_IN_MEMORY = 32 << 20
_LARGEST_COMPANION = max(MAX_PITCH_TIER_BYTES, MAX_TEXTGRID_BYTES)


def student_recording(backend: Backend, job: Job, row: StoredRow) -> Recording:
    assert row.audio is not None, "a row without audio fails when its job is made"
    result = row.result
    tier = _companion(backend, pack_key(job.id), result.pitch_tier_file, row.pitch_tier)
    audio = partial(_decode, backend, pack_key(job.id), row.audio)
    return Recording(
        result.audio_file or "", _identity(pack_key(job.id), row.audio), audio, result.pitch_range, tier
    )


def read_takes(backend: Backend, job: Job, positions: Collection[int] | None = None) -> list[Take]:
    """The job's models, whether its own or its set's: all of them, or those at `positions`."""
    read, source_id = read_set_takes if job.reference_set else read_job_takes, job.references_id
    return [
        Take(
            take.position,
            take.label,
            take.sentence,
            Recording(
                take.name,
                take.audio.digest,
                partial(_decode, backend, pack_key(source_id, take.pack), take.audio),
                take.pitch_range,
                _companion(backend, pack_key(source_id, take.pack), take.pitch_tier_file, take.pitch_tier),
                _companion(backend, pack_key(source_id, take.pack), "TextGrid", take.textgrid),
            ),
        )
        for take in read(backend.database, source_id, positions)
    ]


def _identity(pack: str, extent: Extent) -> str:
    return extent.digest or f"{pack}@{extent.offset}+{extent.size}"


def _companion(backend: Backend, pack: str, name: str | None, extent: Extent | None) -> Companion | None:
    if name is None or extent is None:
        return None
    size = min(extent.size, _LARGEST_COMPANION + 1)  # enough for a larger one to be refused
    chunks = partial(backend.blobs.read, pack, extent.offset, size)
    return Companion(name, _identity(pack, extent), lambda: b"".join(chunks()))


def _decode(backend: Backend, pack: str, extent: Extent) -> Audio:
    settings = backend.settings
    with io.BytesIO() if extent.size <= LARGEST_IN_MEMORY else scratch_file(settings) as file:
        file.writelines(backend.blobs.read(pack, extent.offset, extent.size))
        file.seek(0)
        return decode(file, max_seconds=settings.limits.max_audio_seconds)
