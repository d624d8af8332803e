"""A row's corrected recording."""

import io
import wave

import numpy as np

from intona.audio.samples import Audio
from intona.audio.signals import playable
from intona.correction.psola import with_pitch
from intona.correction.target import target_pitch
from intona.detail import Detail

_FULL_SCALE = np.iinfo(np.int16).max


def corrected_audio(attempt: Audio, detail: Detail) -> bytes:
    """`playable(attempt)` with the model's melody, at the learner's own level, and just as long.

    `detail` must be that of the attempt's row. Raises ValueError for a `classic` row, which has no alignment.
    """
    if detail.overlay is None:
        raise ValueError("Only the speech profile aligns the recordings, which a corrected voice needs.")
    with wave.open(io.BytesIO(playable(attempt))) as reader:
        form = reader.getparams()
        samples = np.frombuffer(reader.readframes(form.nframes), np.int16).astype(np.float32)
    target_hz = target_pitch(detail.reference, detail.student, detail.overlay)
    samples = with_pitch(samples, form.framerate, detail.student, target_hz)
    samples *= _FULL_SCALE / max(float(np.abs(samples).max()), _FULL_SCALE)
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams(form)
        writer.writeframes(np.rint(samples).astype(np.int16).data)
    return file.getvalue()
