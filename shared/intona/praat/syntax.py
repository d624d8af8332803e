"""The syntax that all of Praat's classes share."""

import codecs
import math
import re
from collections.abc import Iterator

TEXT_FILE_TYPES = ("ooTextFile", "ooTextFile short")
BINARY_FILE_TYPE = b"ooBinaryFile"
_UNDEFINED = "--undefined--"
_TOKEN = re.compile(r'"(?P<string>(?:[^"]|"")*+)"|![^\r\n]*|(?P<word>\S+)')
_NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")


def class_name(object_class: str | float | None) -> str:
    named = re.fullmatch(r"([A-Za-z]{1,40})(?: [0-9]+)?", str(object_class or ""))  # a version may follow
    if not named:
        raise ValueError("The file names no class.")
    return named[1]


def decode_text(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)):
        return data.decode("utf-16")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("latin-1")  # one of Praat's text writing preferences


def text_values(text: str) -> Iterator[str | float]:
    """The strings and numbers of a text file. The long form adds only labels, which Praat skips too."""
    for token in _TOKEN.finditer(text):
        if (string := token["string"]) is not None:
            yield string.replace('""', '"')
        elif (word := token["word"]) and word[0] in "+-.0123456789":
            yield parse_number(word)


def parse_number(word: str) -> float:
    if word == _UNDEFINED:
        return math.nan
    if not _NUMBER.fullmatch(word):
        raise ValueError("A value is not a number.")
    return float(word)


def text_file(object_class: str, lines: list[str]) -> bytes:
    header = [f'File type = "{TEXT_FILE_TYPES[0]}"', f'Object class = "{object_class}"', ""]
    return "\n".join([*header, *lines, ""]).encode()
