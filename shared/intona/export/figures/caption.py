"""What a figure says about where it came from."""

from dataclasses import dataclass

from intona.export.figures.canvas import Canvas
from intona.export.figures.lettering import Font, shorten


@dataclass(frozen=True)
class Caption:
    sentence: str | None
    recording_name: str
    sent_no: str | None
    profile: str
    algorithm_version: str


def name_the_pair(caption: Caption, font: Font, *, width: float) -> str:
    """The recording and its reference in `width` pixels. Each is cut alone, so neither hides the other."""
    recording = shorten(caption.recording_name, font, width=0.6 * width)
    if caption.sent_no is None:
        return recording
    return f"{recording} {shorten(f'against reference {caption.sent_no}', font, width=0.35 * width)}"


def sign(canvas: Canvas, caption: Caption) -> None:
    """Name the profile in the bottom right corner, since the two profiles' distances do not compare."""
    text = f"profile: {caption.profile} · algorithm: {caption.algorithm_version}"
    canvas.text(canvas.width - 12, canvas.height - 16, text, Font(8), align="right", color="dimgray")
