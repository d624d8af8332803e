"""contours.csv: the student's pitch, frame by frame, beside the model's at the matching moment."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import orjson

from intona.alignment.warping import standardize, warp
from intona.arrays import Float64
from intona.detail import Detail, Overlay
from intona.export.tables import csv_lines, write_csv
from intona.results import Row

if TYPE_CHECKING:
    import pandas as pd

_KEYS = ("row", "file")
_CURVES = ("time", "f0_hz", "semitones", "reference_time", "reference_f0_hz", "reference_semitones")
_DECIMALS = 4  # in the file
_LINE_END = b"\r\n"
_OCTAVE_SEMITONES = 12


def contours_frame(row: Row, detail: Detail) -> "pd.DataFrame":
    """One row's part of contours.csv, unrounded. A pitch is NaN where there is no voice."""
    import pandas as pd  # slow to import, and no file needs it

    columns = zip((*_KEYS, *_CURVES), (row.row, row.audio_file, *_curves(detail).T), strict=True)
    return pd.DataFrame(dict(columns)).astype({"row": "Int64", "file": "string"})


def contours_csv(pairs: Iterable[tuple[Row, Detail]]) -> Iterator[bytes]:
    """The header, and then a piece for each row."""
    yield write_csv([*_KEYS, *_CURVES], [])
    for row, detail in pairs:
        keys = csv_lines([(row.row, row.audio_file)]).removesuffix(_LINE_END) + b","
        # The JSON of a matrix, [[1.5,null],[2.0,3.0]], is nearly CSV, and many times as fast to write.
        numbers = _curves(detail).round(_DECIMALS) + 0.0  # the sum turns -0.0 into 0.0
        matrix = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)
        yield keys + matrix[2:-2].translate(None, b"nul[").replace(b"],", _LINE_END + keys) + _LINE_END


def _curves(detail: Detail) -> Float64:
    """(the student's frames, `_CURVES`)"""
    overlay, reference = detail.overlay or _dtw_overlay(detail), detail.reference
    voiced = np.nanargmax(reference.f0_hz)  # any voiced frame ties the model's semitones to its Hz
    octaves = (overlay.reference_semitones - reference.semitones[voiced]) / _OCTAVE_SEMITONES
    student = overlay.time, detail.student.f0_hz, overlay.student_semitones
    model = overlay.reference_time, reference.f0_hz[voiced] * np.exp2(octaves), overlay.reference_semitones
    return np.column_stack((*student, *model))


def _dtw_overlay(detail: Detail) -> Overlay:
    """Each voiced frame with the middle one of the model's frames that the DTW path pairs it with."""
    reference, student = detail.reference, detail.student
    path = warp(standardize(reference.f0_hz), standardize(student.f0_hz), method="dtw").path
    voiced = np.flatnonzero(~np.isnan(student.f0_hz))
    starts = path[:, 1].searchsorted(np.arange(len(voiced) + 1))
    middles = (starts[:-1] + starts[1:] - 1) // 2
    matching = np.flatnonzero(~np.isnan(reference.f0_hz))[path[middles, 0]]
    time, semitones = np.full((2, len(student.f0_hz)), np.nan)
    time[voiced], semitones[voiced] = reference.times[matching], reference.semitones[matching]
    return Overlay(student.times, time, student.semitones, semitones)
