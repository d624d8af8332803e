"""Model readings by synthetic voices, for learners' sentences that come without a reference.

The voices are Piper's (GPL, so for benchmarks only). Readings are kept in the user's cache folder.
"""

import functools
import hashlib
import json
import os
import wave
from pathlib import Path

VOICES = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "intona-bench" / "readings"


@functools.cache
def load(voice: str):
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper import PiperConfig, PiperVoice

    model, config = (hf_hub_download("rhasspy/piper-voices", VOICES[voice] + end) for end in ("", ".json"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return PiperVoice(
        config=PiperConfig.from_dict(json.loads(Path(config).read_text(encoding="utf-8"))),
        session=onnxruntime.InferenceSession(model, sess_options=options),
    )


def reading(text: str, *, voice: str) -> Path:
    """A WAV file of `voice` reading `text`, the same on every run."""
    path = CACHE / voice / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.wav"
    if not path.exists():
        from piper import SynthesisConfig

        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(f".{os.getpid()}.part")
        with wave.open(str(unfinished), "wb") as file:
            # Words in capitals would be spelled out, and the model's noise cannot be seeded.
            without_noise = SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0)
            load(voice).synthesize_wav(text.capitalize() + ".", file, without_noise)
        unfinished.replace(path)
    return path
