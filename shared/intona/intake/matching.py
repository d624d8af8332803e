"""Finding the file or the label that a cell means. Every look-up takes about constant time."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property

from intona.intake.names import Parts, compose, fold, split_path, stem

# From the strictest way to compare two names to the most lenient.
_SPELLINGS: tuple[Callable[[str], str], ...] = (str, compose, fold)
_MOST_PARTS = 8  # of a path, counted from its end
# 1.000 and 1,000 may be a thousand.
_WHOLE_NUMBER = re.compile(r"'?0*([0-9]+?)(?:[.,]00?)?")
_DECIMAL = re.compile(r"0*([0-9]+?\.[0-9]*?[1-9])0*")


class LabelIndex:
    """Reference labels, by Sent_NO."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._exact = dict.fromkeys(labels)
        self._by_id: dict[str, list[str]] = defaultdict(list)
        self._by_value: dict[str, list[str]] = defaultdict(list)
        for label in self._exact:
            self._by_id[id_key(label)].append(label)
            if decimal := _DECIMAL.fullmatch(fold(label)):
                self._by_value[decimal[1]].append(label)

    def find(self, sent_no: str, *, is_number: bool = False) -> Sequence[str]:
        """The labels that match best: none, one, or several that match equally well."""
        if is_number and sent_no in self._by_value:
            return self._by_value[sent_no]
        for text in (sent_no, sent_no.strip(), stem(sent_no)):
            if text in self._exact:
                return [text]
            if labels := self._by_id.get(id_key(text)):
                return labels
        return []


def id_key(text: str) -> str:
    """1, 1.0, 01 and "1 " have one key. 1.10 and 1.1 have two."""
    folded = fold(text)
    return number[1] if (number := _WHOLE_NUMBER.fullmatch(folded)) else folded


class FileIndex:
    """Recordings, by any ending of their paths.

    `own_paths` are the same paths without their wrapping folders. The folders that remain tell students
    apart, so a cell may leave them out but may not contradict them.
    """

    def __init__(self, paths: Sequence[Parts], own_paths: Sequence[Parts]) -> None:
        self._paths = [path[-_MOST_PARTS:] for path in paths]
        self._own_lengths = [len(path) for path in own_paths]
        self._tables: dict[tuple[int, bool, int], dict[Parts, tuple[list[int], list[int]]]] = {}
        self._spellings = [cache(spelling) for spelling in _SPELLINGS]

    def find(self, name: str, *, needs_folder: bool = False) -> Sequence[int]:
        """The files that match best. With `needs_folder`, a file in no folder or another one is no match."""
        path = split_path(name.strip('"'))[-_MOST_PARTS:]  # Windows copies a path with its quotes
        for length in range(len(path), int(needs_folder), -1):
            for without_extension in (False, True):
                for level, spelling in enumerate(self._spellings):
                    table = self._table(length, without_extension, level)
                    if table and (found := table.get(tuple(map(spelling, path[-length:])))):
                        whole, partial = found
                        if whole or length == len(path):
                            return whole or partial
        return []

    def _table(
        self, length: int, without_extension: bool, level: int
    ) -> dict[Parts, tuple[list[int], list[int]]]:
        """{ending: (files whose own path it covers, files with more folders)}. A clean sheet needs one."""
        key = length, without_extension, level
        if key not in self._tables:
            table = self._tables[key] = {}
            for index, path in enumerate(self._paths):
                if len(path) >= length:
                    ending = (*path[-length:-1], stem(path[-1]) if without_extension else path[-1])
                    matches = table.setdefault(tuple(map(self._spellings[level], ending)), ([], []))
                    matches[length < self._own_lengths[index]].append(index)
        return self._tables[key]


class Suggestions:
    """The nearest of some names. Of two equally near, the one given first."""

    _FEW = 64
    _NEIGHBOURS = 4

    def __init__(self, names: Sequence[str], *, lookups: int) -> None:
        self._names = names
        self._compare_all = len(names) <= self._FEW or lookups * len(names) <= 1_000_000

    def nearest(self, name: str) -> str | None:
        from rapidfuzz import fuzz, process  # slow to import, and seldom needed

        key = fold(name)
        places = range(len(self._keys)) if self._compare_all else self._neighbours(key)
        keys = self._keys if self._compare_all else [self._keys[place] for place in places]
        best = process.extractOne(key, keys, scorer=fuzz.ratio, score_cutoff=50)
        return self._names[places[best[2]]] if best else None

    def _neighbours(self, key: str) -> list[int]:
        """A slip leaves a name's start or its end intact, so look beside it in both sort orders."""
        places: set[int] = set()
        for (keys, order), text in zip(self._orders, (key, key[::-1]), strict=True):
            middle = bisect(keys, text)
            places.update(order[max(0, middle - self._NEIGHBOURS) : middle + self._NEIGHBOURS])
        return sorted(places)

    @cached_property
    def _keys(self) -> list[str]:
        return [fold(name) for name in self._names]

    @cached_property
    def _orders(self) -> list[tuple[list[str], list[int]]]:
        return [
            (sorted(keys), sorted(range(len(keys)), key=keys.__getitem__))
            for keys in (self._keys, [key[::-1] for key in self._keys])
        ]
