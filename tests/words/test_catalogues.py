import ast
from pathlib import Path
from string import Formatter

import polib
import pytest

import intona.wording
from intona.export.report import _FAULTS
from intona.measures import FeedbackKind
from intona.wording import messages
from intona.wording.translation import LANGUAGES, catalogue, feedback_language_for

PACKAGE = Path(intona.wording.__file__).parent
MARKED = {
    node.args[0].value
    for path in PACKAGE.parent.rglob("*.py")
    for node in ast.walk(ast.parse(path.read_text("utf-8")))
    if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "translatable"
}


def placeholders(message):
    return sorted((name, form) for _, name, form, _ in Formatter().parse(message) if name)


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_a_catalogue_has_every_message_and_no_other_with_its_placeholders(language):
    translations = catalogue(language)
    assert set(translations) == MARKED and len(MARKED) > 80
    assert [ours for ours, theirs in translations.items() if placeholders(ours) != placeholders(theirs)] == []
    assert {ours for ours, theirs in translations.items() if ours == theirs} <= {messages.TWO_SENTENCES}
    assert "Model-translated" in polib.pofile(PACKAGE / f"catalogues/{language}.po").header


def test_every_catalogue_is_offered():
    assert sorted(path.stem for path in (PACKAGE / "catalogues").iterdir()) == list(LANGUAGES[1:])


@pytest.mark.parametrize(("tag", "used"), [("ko-KR", "ko"), ("zh_Hant", "zh"), ("de", "en"), (None, "en")])
def test_a_language_without_a_catalogue_gets_english(tag, used):
    assert feedback_language_for(tag) == used


def test_no_message_speaks_of_an_accent():
    assert [message for message in MARKED if "accent" in message.lower()] == []


def test_the_report_has_a_name_for_every_fault_of_a_word():
    assert set(_FAULTS) == {*messages.MELODY_AT_A_PLACE, *messages.TIMING_AT_A_PLACE, *messages.NAMING_WORDS}


def test_every_kind_is_documented():
    docs = Path(__file__).parents[2] / "docs"
    pages = (docs / "feedback.md").read_text("utf-8") + (docs / "scoring.md").read_text("utf-8")
    assert [kind for kind in FeedbackKind if f"`{kind}`" not in pages] == []
