"""The labels that a recording's name suggests, for telling apart labels that have the same words."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from intona.intake.name_words import LONGEST_NAME, SENTENCE_WORDS, find_labels, label_key
from intona.intake.names import NUMBERED, compose, split_path, stem

_SENTENCE_NUMBER = re.compile(rf"(?<![a-z])(?:{SENTENCE_WORDS}) ?({NUMBERED.pattern})(?!\w)")


def labels_in_name(name: str, labels: Iterable[str]) -> tuple[str, ...]:
    """The labels that the file's name spells out, or else its folder's.

    A number counts only as the whole name, or after a word such as "sentence": the 2 of Kim_2.wav may be
    a take's or a student's.
    """
    by_key, words = _indexed(tuple(labels))
    *folders, file = (compose(part)[:LONGEST_NAME] for part in split_path(name))
    for text, is_file in [(stem(file), True), *((folder, False) for folder in folders[-1:])]:
        whole = label_key(text)
        keys = [key for key, *_ in find_labels(text, words)] + _SENTENCE_NUMBER.findall(whole)
        if is_file and whole in by_key:
            keys = [whole]
        if found := [label for key in keys for label in by_key.get(key, ())]:
            return tuple(dict.fromkeys(found))
    return ()


@lru_cache(maxsize=4)
def _indexed(labels: tuple[str, ...]) -> tuple[dict[str, list[str]], set[str]]:
    by_key = defaultdict(list)
    for label in labels:
        by_key[label_key(label)].append(label)
    return by_key, {key for key in by_key if not NUMBERED.fullmatch(key)}
