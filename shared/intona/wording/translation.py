"""The gettext catalogues. They are read as they are written, so there is nothing to compile."""

import functools
from importlib.resources import files

ENGLISH = "en"  # of the messages in the source
LANGUAGES = (ENGLISH, "es", "ja", "ko", "zh")


def translatable(message: str) -> str:
    """Marks a message that every catalogue must have. `translate` is called where it is shown."""
    return message


def feedback_language_for(tag: str | None) -> str:
    """The catalogue that serves a language tag. English serves those that have none."""
    language = (tag or ENGLISH).strip().replace("_", "-").partition("-")[0].lower()
    return language if language in LANGUAGES else ENGLISH


def translate(message: str, language: str) -> str:
    return catalogue(language).get(message, message)


def say(message: str, language: str, /, **values: object) -> str:
    """The translation, with its placeholders filled in."""
    return translate(message, language).format(**values)


@functools.cache
def catalogue(language: str) -> dict[str, str]:
    if language not in LANGUAGES[1:]:
        return {}
    import polib  # English does without it

    text = files("intona.wording").joinpath("catalogues", f"{language}.po").read_text("utf-8")
    return {entry.msgid: entry.msgstr for entry in polib.pofile(text).translated_entries()}
