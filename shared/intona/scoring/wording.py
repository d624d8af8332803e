"""Findings in words."""

from intona.measures import Feedback, FeedbackKind
from intona.scoring.findings import Finding

MESSAGES = {
    FeedbackKind.OTHER_SENTENCE: "This does not sound like the model's sentence, so it has no score. "
    "Check that it is the right one, and complete.",
    FeedbackKind.RISE_FOR_FALL: "Your voice rises here, where the model's falls.",
    FeedbackKind.FALL_FOR_RISE: "Your voice falls here, where the model's rises.",
    FeedbackKind.EXTRA_RISE: "Your voice rises here, where the model's stays level.",
    FeedbackKind.EXTRA_FALL: "Your voice falls here, where the model's stays level.",
    FeedbackKind.MISSING_RISE: "The model's voice rises here, and yours stays level.",
    FeedbackKind.MISSING_FALL: "The model's voice falls here, and yours stays level.",
    FeedbackKind.WEAK_RISE: "The model's voice rises much further here than yours.",
    FeedbackKind.WEAK_FALL: "The model's voice falls much further here than yours.",
    FeedbackKind.EXTRA_ACCENT: "Your voice goes up to a peak here, well above the model's.",
    FeedbackKind.MISSING_ACCENT: "The model's voice goes up to a peak here, and yours stays lower.",
    FeedbackKind.TOO_HIGH: "Your voice is higher here than the model's.",
    FeedbackKind.TOO_LOW: "Your voice is lower here than the model's.",
    FeedbackKind.OTHER_TONE: "Your pitch takes another shape here than the model's.",
    FeedbackKind.FLAT: "Your voice is much flatter than the model's. Let it rise and fall more.",
    FeedbackKind.TOO_EVEN: "Your voice moves too evenly. The model's rises and falls more within its words.",
    FeedbackKind.EXAGGERATED: "Your voice rises and falls far more than the model's.",
    FeedbackKind.OPPOSITE_MELODY: "Your melody mostly goes the opposite way to the model's. "
    "Listen to it again.",
    FeedbackKind.OTHER_MELODY: "Your melody differs from the model's in many small ways. Listen to it again.",
    FeedbackKind.LITTLE_VOICE: "Much of this recording has no pitch to follow. "
    "Say all of it in a clear voice, without whispering.",
    FeedbackKind.INCOMPLETE: "The {part} of the sentence is missing, which lowers the score. "
    "Record all of it.",
    FeedbackKind.SKIPPED: "About {seconds:.0f} s of the model's words seem to be missing here, "
    "which lowers the score.",
    FeedbackKind.EXTRA_SPEECH: "This part sounds like a false start, a repeat or other words. "
    "It was not scored.",
    FeedbackKind.LONG_PAUSE: "You pause here for {seconds:.1f} seconds, much longer than the model does.",
    FeedbackKind.SLOW: "You speak at about {percent:.0f}% of the model's speed. Try it faster.",
    FeedbackKind.FAST: "You speak at about {percent:.0f}% of the model's speed. Try it more slowly.",
}


def in_words(finding: Finding) -> Feedback:
    student, reference = finding.student, finding.reference
    return Feedback(
        finding.kind,
        student.start if student else None,
        student.end if student else None,
        MESSAGES[finding.kind].format(**finding.values),
        reference.start if reference else None,
        reference.end if reference else None,
    )
