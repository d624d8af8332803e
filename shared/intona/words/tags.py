"""Language tags (BCP 47). This needs neither numerics nor eSpeak, so the API process can use it."""

import re

from intona.errors import InputError

_LONGEST_TAG = 64
# The grammar of RFC 5646, less what names no language: private and irregular tags, and the reserved
# subtags of four letters or more, which would let "English" through.
_TAG = re.compile(
    r"""(?P<language>[a-z]{2,3}(?:-[a-z]{3}){0,3})
        (?P<script>-[a-z]{4})?
        (?P<region>-[a-z]{2}|-[0-9]{3})?
        (?P<rest>(?:-[a-z0-9]{5,8}|-[0-9][a-z0-9]{3})*
                 (?:-[a-wyz0-9](?:-[a-z0-9]{2,8})+)*
                 (?:-x(?:-[a-z0-9]{1,8})+)?)""",
    re.VERBOSE,
)


def parse_language(text: str) -> str:
    """The tag in its usual spelling, so "en_gb" gives "en-GB". Raises InputError unless it is well formed."""
    tag = text.strip().replace("_", "-").lower()
    if len(tag) <= _LONGEST_TAG and (parts := _TAG.fullmatch(tag)):
        language, script, region, rest = parts.groups("")
        return language + script.title() + region.upper() + rest
    message = f"“{text[:40]}” is not a language tag. Give one such as en, en-GB, es or zh."
    raise InputError("invalid_field", message, "language")
