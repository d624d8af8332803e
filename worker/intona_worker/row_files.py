"""A row's figures, contours and playable audio."""

from typing import Any

import orjson

from intona.alignment.warping import Method, cost_surface, standardize, warp
from intona.audio.signals import playable
from intona.detail import Detail
from intona.export.figures import Caption, feedback_figure, warp_figure
from intona.results import Feedback, Measures
from intona.scoring.assessment import Assessment
from intona.stored import load_detail
from intona.tracking.contour import Contour
from intona_shared.files import ROW_FILES
from intona_shared.records import Row
from intona_shared.store.rows import read_detail, read_takes
from intona_worker.context import TaskContext


def make_row_file(bench: TaskContext, row: Row, name: str) -> bytes:
    """`name` is one of `ROW_FILES`."""
    job, database = bench.job, bench.backend.database
    if name == ROW_FILES["student_audio"]:
        assert row.audio is not None
        return playable(bench.audio(job.id, row.audio))
    if name == ROW_FILES["reference_audio"]:
        assert row.closest_take is not None
        (take,) = read_takes(database, job.takes_holder, [row.closest_take])
        return playable(bench.audio(job.takes_holder, take.audio))
    detail = load_detail(read_detail(database, job.id, row.position))
    if name == ROW_FILES["contours"]:
        with bench.stage("contours"):
            return contours_json(detail)
    document = row.document
    version = document.get("algorithm_version", job.algorithm_version)
    caption = Caption(
        document["sentence"], document["audio_file"] or "", document["sent_no"], job.profile, version
    )
    with bench.stage("figure"):
        if name == ROW_FILES["feedback_plot"]:
            return feedback_figure(_assessment(row, detail), caption=caption)
        return draw_warp(detail, "dtw" if name == ROW_FILES["dtw_plot"] else "ddtw", caption)


def draw_warp(detail: Detail, method: Method, caption: Caption) -> bytes:
    # Paths are found again, not stored: they follow from the contours, and are larger.
    contours = standardize(detail.reference.f0_hz), standardize(detail.student.f0_hz)
    path, surface = warp(*contours, method=method), cost_surface(*contours, method=method)
    return warp_figure(*contours, path, surface, method=method, caption=caption)


def _assessment(row: Row, detail: Detail) -> Assessment:
    assert detail.overlay is not None, "only the speech profile offers this figure"
    document = row.document
    feedback = tuple(Feedback(**item) for item in document["feedback"])
    return Assessment(
        bool(document["sentence_match"]),
        document["score"],
        Measures(),
        feedback,
        detail.overlay,
    )


def _contour(contour: Contour) -> dict[str, Any]:
    return {"duration": contour.duration, "time": contour.times.round(6), "f0_hz": contour.f0_hz}


def contours_json(detail: Detail) -> bytes:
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
