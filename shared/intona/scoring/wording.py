"""Findings in English, for an assessment that stands alone. A row's are worded in `intona.explaining`."""

from intona.measures import Feedback
from intona.scoring.findings import Finding
from intona.wording.advice import Wording


def in_words(finding: Finding) -> Feedback:
    return Wording().item(finding)
