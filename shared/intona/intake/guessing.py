"""Works out, from all the names of an unknown layout, which part tells people apart.

Folders count before file names, and words before numbers. Names that begin alike are two people where
both recorded the same sentence, and one person where the endings are those that classmates use too.
Whatever the names leave open is a guess that is not `sure`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from statistics import fmean, median
from typing import TypeVar

from intona.intake.name_words import CLASS_FOLDER, Reading, Run, Shape, Word, label_key, read_name
from intona.intake.names import RECORDING_FOLDERS, Parts, below_root, compose, fold, keyword, stem

_SHORTEST_ID = 3  # digits
_SHARE_OF_CLASS = 0.6  # a word that this share of the class uses is the exercise's, not a person's
_CLEARLY = 0.5  # a difference in mean Shape
_STAMP = re.compile(r"20\d\d(?:0[1-9]|1[0-2])[0-3]\d(?:\d{6})?|1\d{9}(?:\d{3})?")  # a date, or Unix time


@dataclass(frozen=True)
class Guess:
    name: str | None
    sure: bool = True


@dataclass(frozen=True, eq=False)
class _File:
    path: Parts
    folders: Parts  # below the wrapping ones
    name: Reading
    sentence: str | None  # as the sheet gives it

    @property
    def item(self) -> Hashable:
        return self.sentence or self.name.item or tuple(f for f in self.folders if read_name(f, ()).item)


_K = TypeVar("_K")
_V = TypeVar("_V")
_Guesses = dict[_File, Guess]
_NOBODY = Guess(None, sure=False)


def guess_students(
    paths: Sequence[Parts], labels: Iterable[str] = (), sentences: Sequence[str | None] | None = None
) -> list[Guess]:
    """One guess for each path. `sentences` runs beside `paths`, where a sheet gives them."""
    keys = set(map(label_key, labels))
    words = {key for key in keys if not key.replace(".", "").isdigit()}
    folder = cache(lambda name: read_name(name, words, is_folder=True))
    files = [
        _File(path, own[:-1], read_name(stem(path[-1]), words), sentence)
        for path, own, sentence in zip(
            paths, below_root(paths), sentences or [None] * len(paths), strict=True
        )
    ]
    guesses = _by_folder(files, folder, keys)
    guesses |= _by_file_name([file for file in files if file not in guesses])
    if not guesses or all(file.name.numbers for file in files if file not in guesses):
        guesses |= _by_number([file for file in files if file not in guesses], keys)
    guesses = _by_wrapper(files, guesses, folder)
    guesses = _one_spelling(_namesakes_apart(guesses, folder))
    return [guesses.get(file, _NOBODY) for file in files]


def _grouped(pairs: Iterable[tuple[_K, _V]]) -> dict[_K, list[_V]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


def _keys(run: Run) -> tuple[str, ...]:
    return tuple(word.key for word in run)


def _shape(run: Run) -> float:
    """A full name looks more like a person than one capitalised word does."""
    lowest = min(run[0].shape, run[-1].shape)
    return Shape.ID if lowest == Shape.NAME and len(run) > 1 else lowest


def _shared_words(runs: Iterable[Run]) -> set[str]:
    """The words that follow most of the different beginnings."""
    runs = list(runs)
    followers = Counter(key for _, key in {(run[0].key, word.key) for run in runs for word in run[1:]})
    least = max(2, _SHARE_OF_CLASS * len({run[0].key for run in runs}))
    return {key for key, count in followers.items() if count >= least}


def _collide(groups: Iterable[Sequence[_File]]) -> bool:
    """Whether two of the groups hold the same sentence."""
    counts = Counter(item for group in groups for item in {file.item for file in group} if item)
    return any(count > 1 for count in counts.values())


def _cut(runs: Mapping[_File, Run]) -> dict[_File, tuple[Run, bool]]:
    """How many of each run's words are the person's, and whether that is sure."""
    shared = _shared_words(runs.values())
    groups = _grouped((run[0].key, file) for file, run in runs.items())
    cuts: dict[_File, tuple[Run, bool]] = {}
    # The files that agree in `depth` words, of which `length` are shown.
    pending = [(files, 1, 1, True) for files in groups.values()]
    while pending:
        files, depth, length, sure = pending.pop()
        branches = _grouped((_keys(runs[file][depth : depth + 1]), file) for file in files)
        run = runs[files[0]]
        if len(branches) == 1 and len(run) > depth:
            continues = run[depth].shape == run[0].shape != Shape.ID and run[depth].key not in shared
            pending.append((files, depth + 1, depth + 1 if continues else length, sure))
            continue
        apart, settled = False, True
        if len(branches) > 1:
            nexts = [runs[group[0]][depth] for key, group in branches.items() if key]
            apart, settled = _fork(
                run[:depth], nexts, list(branches.values()), shared, alone=len(groups) == 1
            )
        for key, group in branches.items():
            if apart and key:
                pending.append((group, depth + 1, depth + 1, sure and settled))
            else:
                cuts |= {file: (runs[file][:length], sure and settled) for file in group}
    return cuts


def _fork(
    head: Run, nexts: Sequence[Word], branches: Sequence[Sequence[_File]], shared: set[str], *, alone: bool
) -> tuple[bool, bool]:
    """Names that begin with `head` go on in several ways. Are they several people, and is that sure?"""
    collide = _collide(branches)
    lesser = all(word.shape < _shape(head) for word in nexts)
    plain = all(word.shape == Shape.PLAIN for word in nexts)
    numbered = all(file.item for branch in branches for file in branch)
    if sum(word.key in shared for word in nexts) >= min(2, len(nexts)) and (lesser or not collide):
        return False, lesser or numbered
    if not collide and all(file.sentence for branch in branches for file in branch):
        return False, plain or lesser or head[-1].shape == Shape.ID
    if len(nexts) < len(branches):  # Kim, beside Kim Minsu
        if lesser and plain and len(nexts) == 1:
            return False, not collide or _shape(head) == Shape.ID
        return True, collide and all(len(branch) > 1 for branch in branches)
    if collide:
        return True, not all(word.key in shared for word in nexts)
    if lesser and plain:
        return False, _shape(head) == Shape.ID and (not alone or len(head) > 1)
    alike = all(word.shape == head[-1].shape for word in nexts)
    return True, alike and not plain and all(len(branch) > 1 for branch in branches)


def _by_folder(files: Sequence[_File], read: Callable[[str], Reading], labels: set[str]) -> _Guesses:
    names = {name for file in files for name in file.folders}
    numbers = {label_key(name) for name in names if name.isdigit()}
    numbers_are_people = bool(labels) and not numbers <= labels

    @cache
    def as_word(name: str) -> Word | None:
        reading = read(name)
        if CLASS_FOLDER.fullmatch(name) or keyword(name) in RECORDING_FOLDERS:
            return None
        if reading.runs:
            key = " ".join(word.key for run in reading.runs for word in run)
            return Word(key, 0, 0, Shape(int(max(map(_shape, reading.runs)))))
        if name.isdigit() and (numbers_are_people or len(name) >= _SHORTEST_ID):
            return Word(name, 0, 0, Shape.NAME if _STAMP.fullmatch(name) else Shape.ID)
        return None

    runs = {
        file: run
        for file in files
        if (run := tuple(replace(w, start=i) for i, f in enumerate(file.folders) if (w := as_word(f))))
    }
    named = {file: file.name.runs[0] for file in runs if file.name.runs}
    shared = _shared_words((runs[file][0], *run) for file, run in named.items())
    if named and len(named) == len(runs):
        # hello/Kim.wav beside bye/Kim.wav, or a folder for each day
        recur = all(run[0].key in shared and _shape(run) for run in named.values())
        if all(_STAMP.fullmatch(run[0].key) for run in runs.values()):
            return {}
        if recur and not any(word.shape for run in runs.values() for word in run):
            return {file: replace(guess, sure=False) for file, guess in _by_file_name(list(runs)).items()}

    guesses: _Guesses = {}
    for group in _grouped((_keys(cut[0]), (file, *cut)) for file, cut in _cut(runs).items()).values():
        spellings = {tuple(file.folders[word.start] for word in run) for file, run, _ in group}
        folders = min(spellings)
        if len(spellings) > 1:  # they differ in a date or a number
            folders = tuple(read(f).spelled(sum(read(f).runs, ())) if read(f).runs else f for f in folders)
        own = _grouped(
            (_keys(named[file]), file)
            for file, *_ in group
            if file in named and named[file][0].key not in shared
        )
        # Phonetics/Kim_1.wav and Phonetics/Lee_1.wav are a class's, not one student's.
        a_class = _collide(own.values()) and sum(len(own_files) > 1 for own_files in own.values()) > 1
        a_class |= _collide(each for each in own.values() if _shape(named[each[0]]))
        name = compose("/".join(folders)).strip()
        guesses |= {file: Guess(name, sure and not a_class) for file, _, sure in group}
    return guesses


def _by_file_name(files: Sequence[_File]) -> _Guesses:
    files = [file for file in files if file.name.runs]
    if not files:
        return {}
    runs, sure = _persons_runs(files)
    ends = [fmean(run[end].shape for run in runs.values()) for end in (0, -1)]
    if ends[1] - ends[0] >= _CLEARLY:  # hello_Kim
        runs = {file: run[::-1] for file, run in runs.items()}
    guesses = {f: Guess(f.name.spelled(run), sure and settled) for f, (run, settled) in _cut(runs).items()}
    # 01/hello.wav beside 02/hello.wav may as well be two students' as two of hello's.
    folders = _grouped((fold(file.name.text), file.folders) for file in files if not _shape(runs[file]))
    return {
        file: guess
        if file.item or len(set(folders.get(fold(file.name.text), ()))) <= 1
        else replace(guess, sure=False)
        for file, guess in guesses.items()
    }


def _persons_runs(files: Sequence[_File]) -> tuple[dict[_File, Run], bool]:
    """In "Ana Silva - my story" the person comes first, and in "my story - Ana Silva" last."""
    everywhere = set.intersection(*({_keys(run) for run in file.name.runs} for file in files))
    own = {f: [run for run in f.name.runs if _keys(run) not in everywhere] or f.name.runs for f in files}
    first, last = ({file: own[file][end] for file in files} for end in (0, -1))
    if everywhere and any(len(own[file]) < len(file.name.runs) for file in files):
        # What every name has is the exercise's title, or else the only student.
        common = {f: next(run for run in f.name.runs if _keys(run) == min(everywhere)) for f in files}
        varying = _grouped((_keys(run), file) for file, run in first.items() if run != common[file])
        if len(varying) > 1 and not _collide(varying.values()):
            lead = _shape(common[files[0]]) - fmean(map(_shape, first.values()))
            if lead > -_CLEARLY:
                return (common, _shape(common[files[0]]) == Shape.ID) if lead >= _CLEARLY else (first, False)
        elif len(varying) == 1:
            return {file: file.name.runs[0] for file in files}, True
    pairs = {(_keys(first[file]), _keys(last[file])) for file in files}
    counts = [len({pair[end] for pair in pairs}) for end in (0, 1)]
    lead = fmean(map(_shape, first.values())) - fmean(map(_shape, last.values()))
    if counts[0] == counts[1] == len(pairs) or abs(lead) >= _CLEARLY:
        return (last if lead <= -_CLEARLY else first), True
    for person, other in ((first, last), (last, first)):
        by_item = {(file.item, _keys(other[file])) for file in files}
        names_the_sentence = all(item for item, _ in by_item) and len(by_item) == len(dict(by_item))
        if names_the_sentence or sum(person[file] == other[file] for file in files) > len(files) / 2:
            return person, True
    return (last if counts[1] < counts[0] == len(pairs) else first), False


def _by_number(files: Sequence[_File], labels: set[str]) -> _Guesses:
    """Names without a word: 20261234_1.wav, 07_3.wav, or 07/3.wav."""
    numbers = {file: (*(f for f in file.folders if f.isdigit()), *file.name.numbers) for file in files}
    ids = {
        file: found
        for file, own in numbers.items()
        if len(found := max(own, key=len, default="")) >= _SHORTEST_ID and label_key(found) not in labels
    }
    if ids:
        stamps = all(_STAMP.fullmatch(number) for number in ids.values())
        counter = len(set(ids.values())) == len(ids) > 1 and all(n.startswith("0") for n in ids.values())
        return {file: Guess(number, not stamps and not counter) for file, number in ids.items()}
    # One number must be left over for the sentence.
    numbers = {
        f: own for f, own in numbers.items() if own and len(own) + len(f.name.item) > len(f.name.numbers) + 1
    }
    if not numbers:
        return {}

    def is_sentence(end: int) -> bool:
        return all(
            label_key(own[end]) in ({label_key(file.sentence)} if file.sentence else labels)
            for file, own in numbers.items()
        )

    end = -1 if is_sentence(0) and not is_sentence(-1) else 0
    sure = is_sentence(0) != is_sentence(-1) or all(len(own) == 1 for own in numbers.values())
    return {file: Guess(own[end], sure) for file, own in numbers.items()}


def _by_wrapper(files: Sequence[_File], guesses: _Guesses, read: Callable[[str], Reading]) -> _Guesses:
    """One student's folder, sent alone, looks like a wrapper."""
    wrappers = {file.path[: -len(file.folders) - 1] for file in files}
    if len(wrappers) != 1 or any(file.folders and file in guesses for file in files):
        return guesses
    (wrapper,) = wrappers
    name = next((f for f in reversed(wrapper) if read(f).runs and not CLASS_FOLDER.fullmatch(f)), None)
    if name is None:
        return guesses
    if not guesses:
        return dict.fromkeys(files, Guess(compose(name).strip()))
    groups = _grouped((guess.name, file) for file, guess in guesses.items())
    plain = not any(_shape(run) for file in files for run in file.name.runs)
    if plain and _shape(read(name).runs[0]) and not any(file.item for file in guesses) and len(groups) > 1:
        return dict.fromkeys(files, Guess(compose(name).strip(), sure=False))
    return guesses


def _namesakes_apart(guesses: _Guesses, read: Callable[[str], Reading]) -> _Guesses:
    """One name with two student numbers, or in two classes, may be two people."""

    def marks(file: _File) -> tuple[str, ...]:
        in_folders = [number for folder in file.folders for number in read(folder).numbers]
        numbers = [n for n in in_folders or file.name.numbers if len(n) >= _SHORTEST_ID]
        ids = [number for number in numbers if not _STAMP.fullmatch(number)]
        return (*filter(CLASS_FOLDER.fullmatch, file.folders), *ids[:1])

    groups = _grouped((fold(guess.name or ""), file) for file, guess in guesses.items())
    marked = {name: _grouped((marks(file), file) for file in files) for name, files in groups.items()}
    # A number that changes with every file is a counter.
    if not marked or median(len(by_mark) for by_mark in marked.values()) >= 2:
        return guesses
    apart = {
        file: Guess(
            f"{guesses[file].name} ({', '.join(mark)})", guesses[file].sure and _collide(by_mark.values())
        )
        for by_mark in marked.values()
        if len(by_mark) > 1 and () not in by_mark
        for mark, files in by_mark.items()
        for file in files
    }
    return guesses | apart


def _one_spelling(guesses: _Guesses) -> _Guesses:
    """Ana_Silva and "ana silva" are one student. "Silva Ana" may be her too."""
    words = {name: label_key(name).split() for name in {guess.name or "" for guess in guesses.values()}}
    spellings = _grouped(("".join(own), name) for name, own in words.items())
    orders = _grouped((tuple(sorted(own)), "".join(own)) for own in words.values())
    result = {}
    for file, guess in guesses.items():
        own = words[guess.name or ""]
        one_order = len(set(orders[tuple(sorted(own))])) == 1
        result[file] = Guess(min(spellings["".join(own)]), guess.sure and one_order)
    return result
