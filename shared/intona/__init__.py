"""Tells how closely a language learner's intonation follows a model recording.

>>> import intona
>>> result = intona.compare("model.wav", "attempt.wav")
>>> result.score, [item.message for item in result.feedback]

Importing this changes nothing in the process. NumPy and the rest are loaded by the first call.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from intona.collector import loading

if TYPE_CHECKING:
    from intona.batches import Batch, batch
    from intona.errors import InputError
    from intona.single import Comparison, Recognition, compare, pitch, recognize

__all__ = ["Batch", "Comparison", "InputError", "Recognition", "batch", "compare", "pitch", "recognize"]

_MODULES = dict.fromkeys(__all__, "single") | {"Batch": "batches", "batch": "batches", "InputError": "errors"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'intona' has no attribute {name!r}")
    with loading():
        globals()[name] = found = getattr(import_module(f"intona.{_MODULES[name]}"), name)
    return found


def __dir__() -> list[str]:
    return __all__
