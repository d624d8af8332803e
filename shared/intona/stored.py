"""Analyses and row details as bytes: safetensors, with a tensor named `part.field` for each field.

A kept analysis is only a cache, found by algorithm version. A detail is part of a user's results:
the fields of Contour and Overlay are a stored format, and changing them needs a migration.
"""

from typing import Any

import numpy as np
import safetensors.numpy

from intona.alignment.features import Features
from intona.analysis import Analysis
from intona.detail import Detail, Overlay
from intona.tracking.contour import Contour


def to_bytes(record: Analysis | Detail) -> bytes:
    return safetensors.numpy.save(
        {
            f"{name}.{field}": np.asarray(value, order="C")
            for name, part in vars(record).items()
            if part is not None
            for field, value in vars(part).items()
        }
    )


def _parts(data: bytes) -> dict[str, dict[str, Any]]:
    parts: dict[str, dict[str, Any]] = {}
    for key, array in safetensors.numpy.load(data).items():
        name, _, field = key.partition(".")
        parts.setdefault(name, {})[field] = array if array.ndim else array.item()
    return parts


def load_analysis(data: bytes) -> Analysis:
    parts = _parts(data)
    return Analysis(
        Contour(**parts["contour"]), Features(**parts["features"]) if "features" in parts else None
    )


def load_detail(data: bytes) -> Detail:
    parts = _parts(data)
    overlay = Overlay(**parts["overlay"]) if "overlay" in parts else None
    return Detail(Contour(**parts["reference"]), Contour(**parts["student"]), overlay)
