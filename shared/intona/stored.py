"""Analyses and row details as bytes: safetensors, with a tensor named `part.field` for each field.

A stored analysis is only a cache, found by algorithm version. A detail is part of a user's results:
the fields of Contour and Overlay are a stored format, and changing them needs a new `DETAIL_FORMAT`.
"""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import safetensors.numpy

from intona.alignment.features import Features
from intona.analysis import Analysis
from intona.audio.trace import Trace
from intona.detail import Detail, Overlay
from intona.tracking.contour import Contour

DETAIL_FORMAT = 1  # also of a detail that names none


def _tensors(record: Analysis | Detail) -> dict[str, Any]:
    return {
        f"{name}.{field.name}": np.asarray(getattr(part, field.name), order="C")
        for name, part in vars(record).items()
        if is_dataclass(part)
        for field in fields(part)
    }


def _parts(data: bytes) -> dict[str, dict[str, Any]]:
    parts: dict[str, dict[str, Any]] = {}
    for key, array in safetensors.numpy.load(data).items():
        name, _, field = key.partition(".")
        parts.setdefault(name, {})[field] = array if array.ndim else array.item()
    return parts


def analysis_bytes(analysis: Analysis) -> bytes:
    digest = {} if analysis.digest is None else {"digest.bytes": analysis.digest}
    return safetensors.numpy.save(_tensors(analysis) | digest)


def load_analysis(data: bytes) -> Analysis:
    parts = _parts(data)
    return Analysis(
        Contour(**parts["contour"]),
        Features(**parts["features"]) if "features" in parts else None,
        Trace(**parts["trace"]) if "trace" in parts else None,
        parts["digest"]["bytes"] if "digest" in parts else None,
    )


def detail_bytes(detail: Detail) -> bytes:
    return safetensors.numpy.save(_tensors(detail) | {"format.version": np.array(DETAIL_FORMAT)})


def load_detail(data: bytes) -> Detail:
    parts = _parts(data)
    if "format" in parts and parts["format"]["version"] > DETAIL_FORMAT:
        raise ValueError("These contours were stored by a newer Intona.")
    overlay = Overlay(**parts["overlay"]) if "overlay" in parts else None
    return Detail(Contour(**parts["reference"]), Contour(**parts["student"]), overlay)
