"""Rows and curves to draw, and ways to look at the pixels."""

from dataclasses import replace
from io import BytesIO
from unittest.mock import patch

import numpy as np
from matplotlib.colors import to_rgb
from PIL import Image

from intona.alignment.warping import CostSurface, Warp
from intona.detail import Detail, Overlay
from intona.export.figures import render
from intona.measures import Feedback, FeedbackKind
from intona.results import Profile, Row
from intona.tracking.contour import Contour

ROW = Row(
    sentence="Where did you leave it?",
    audio_file="S01_Sent02.wav",
    sent_no="2",
    profile=Profile.SPEECH,
    algorithm_version="speech-1",
    score=78.4,
    sentence_match=True,
)


def warp_inputs(references=60, students=80):
    """Contours, a path that bows towards the student's axis, and a surface that is not symmetric."""
    along = np.linspace(0, 1, references + students)
    path = np.column_stack([along**2 * (references - 1), along * (students - 1)]).round().astype(np.int32)
    rows, columns = (
        np.linspace(0, n - 1, min(n, 400)).round().astype(np.int32) for n in (references, students)
    )
    cost = 3 * rows[:, None] / references + 1 + np.sin(7 * columns / students)
    contours = np.sin(np.linspace(0, 9, references)), np.linspace(-1.7, 1.7, students)
    return *contours, Warp(7.4564, 0.6, path), CostSurface(cost, rows, columns)


def detail(seconds=3.0, contours=None):
    time = np.arange(0, seconds, 0.01)
    reference, student = (Contour(200 + 20 * z, 0.01, len(z) / 100) for z in contours or warp_inputs()[:2])
    return Detail(reference, student, Overlay(time, time, 3 * np.sin(2 * time), 4 * np.cos(time)))


def draw_warp(inputs=None, *, method="dtw", **fields):
    """The figure of a given path and surface."""
    *contours, warped, surface = inputs or warp_inputs()
    with (
        patch("intona.export.figures.warp.warp", return_value=warped),
        patch("intona.export.figures.warp.cost_surface", return_value=surface),
    ):
        return render(method, replace(ROW, **fields), detail(contours=contours))


def draw_feedback(*items, seconds=3.0, score=78.4):
    row = replace(ROW, feedback=items, score=score, sentence_match=score is not None)
    return render("feedback", row, detail(seconds))


def note(start=None, end=None, message="Your voice rises where the model falls."):
    return Feedback(FeedbackKind.RISE_FOR_FALL, start, end, message)


def pixels(png, box=None):
    image = np.asarray(Image.open(BytesIO(png)).convert("RGB")).astype(int)
    return image[box.top : box.bottom, box.left : box.right] if box else image


def has_color(image, color):
    return (image == np.round(255 * np.array(to_rgb(color)))).all(axis=-1)
