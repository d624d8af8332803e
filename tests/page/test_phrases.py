"""No language lacks a phrase."""

import re
from pathlib import Path

import pytest

import intona.wording
import intona_service
from intona.gradebook import Missing

PAGE = Path(intona_service.__file__).parent / "page"
FEEDBACK_LANGUAGES = sorted(each.stem for each in Path(intona.wording.__file__).parent.rglob("*.po"))


def catalogue(language):
    source = (PAGE / "phrases" / f"{language}.js").read_text()
    return dict(re.findall(r'^  "?([\w.-]+)"?:\s+"(.+)",$', source, re.M))


def blanks(phrases):
    return {key: sorted(re.findall(r"\{\w+\}", text)) for key, text in phrases.items()}


@pytest.mark.parametrize("language", FEEDBACK_LANGUAGES)
def test_each_language_of_the_feedback_has_every_phrase_translated(language):
    english, phrases = catalogue("en"), catalogue(language)
    assert blanks(phrases) == blanks(english)
    assert {key for key, text in phrases.items() if text == english[key]} <= {"seconds", "quoted"}
    assert f'["{language}", ' in (PAGE / "practice" / "language.js").read_text()


def test_every_phrase_that_the_page_asks_for_exists():
    source = "".join(file.read_text() for file in PAGE.rglob("*.js"))
    calls = re.findall(r'\bsay\((?:[\w.()]+ \? )?"([\w.]+)"(?: : "([\w.]+)")?', source)
    asked = {key for keys in calls for key in keys if key} | {f"missing.{rule}" for rule in Missing}
    assert len(FEEDBACK_LANGUAGES) == 4 and len(asked) > 50
    assert asked - catalogue("en").keys() == set()
