"""A row's `contours` link: every frame, for a chart."""

import orjson

from intona.alignment.warping import standardize, warp
from intona.detail import Detail
from intona.tracking.contour import Contour


def _contour(contour: Contour) -> dict[str, object]:
    return {"duration": contour.duration, "time": contour.times.round(6), "f0_hz": contour.f0_hz}


def contours_json(detail: Detail) -> bytes:
    # Paths are found again, not stored: they follow from the contours, and are larger.
    contours = standardize(detail.reference.f0_hz), standardize(detail.student.f0_hz)
    overlay = detail.overlay and {name: values.round(3) for name, values in vars(detail.overlay).items()}
    document = {
        "reference": _contour(detail.reference),
        "student": _contour(detail.student),
        "dtw_path": warp(*contours, method="dtw").path.tolist(),
        "ddtw_path": warp(*contours, method="ddtw").path.tolist(),
        "overlay": overlay,
    }
    return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)  # which writes NaN as null
