"""The words of a file's or folder's name that could be a person's: no dates, numbers or stock words."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import IntEnum

from intona.intake.names import compose, fold

LONGEST_NAME = 255  # what file systems allow
_MOST_LABEL_WORDS = 12
_LONGEST_ITEM = 3  # digits of a sentence's or a take's number
_LONGEST_INITIALS = 2

SENTENCE_WORDS = (
    "sent|sentences?|phrase|frase|satz|oraci[oó]n|item|line|q|question|utterance|word|фраза|предложение"
    "|문장|句子|句|文"
)
PART_WORDS = "week|wk|unit|lesson|chapter|module|part|day|session|semaine|semana|woche|неделя|урок"
STOCK_WORDS = (
    rf"{SENTENCE_WORDS}|{PART_WORDS}|rec|record|recorded|recordings?|audios?|voice|sounds?|memos?|track|clip"
    r"|files?|wav|mp3|untitled|new|old|copy|final|fixed|take|retake|redo|retry|again|try|attempt|version|v"
    r"|revision|late|draft|hw|homework|assignment|task|exercise|ex|practice|test|quiz|exam|reading|speaking"
    r"|intonation|pronunciation|submissions?|submitted|attachments?|uploads?|downloads?|students?|learners?"
    r"|class|whatsapp|ptt|aud|img|vid|video|zoom|meeting|gmt|kakaotalk|wechat|blob|microphone|mic|nouvel|nueva"
    r"|enregistrement|grabaci[oó]n|grava[cç][aã]o|neue|aufnahme|sprachmemo|registrazione|новая|запись"
)
_PERSON_WORDS = "student|stu|learner|speaker|spk|participant|subject|subj|user|pupil|학생|学生"
CLASS_FOLDER = re.compile(
    r"(?:class|section|group|team|period|room)[\s_-]*(?:[0-9]+[a-z]?|[a-z])|\w{1,3}[반班組]", re.IGNORECASE
)

_LETTER = r"[^\s\d_\-.,;:()\[\]{}+~#@&=!?/–—、，。（）【】\0]"  # with combining marks, which \w leaves out
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_TIME = r"(?:[\s_,T-]+(?:at )?\d{1,2}(?:[-_.:h]\d\d){2}|[\s_,T-]+(?:\d{1,2}[-_.:]?\d\d ?[AP]M|\d{6}))"
_NOISE = re.compile(
    rf"(?<!\d)(?:20\d\d[-_. ]\d\d?[-_. ]\d\d?|\d\d?[-_.]\d\d?[-_.]20\d\d){_TIME}?(?!\d)"
    rf"|(?<![a-z\d])(?:{_MONTH} \d\d?,?|\d\d? {_MONTH}) 20\d\d{_TIME}?(?!\d)"
    rf"|(?<!\d)(?:20)?\d\d[01]\d[0-3]\d{_TIME}(?!\d)"
    r"|(?<![a-z])(?:on time|my(?=[ _-](?:rec|take|audio|voice))|at(?= \d))(?:(?<=my)|(?![a-z]))"
    r"|['’]s(?= )|\(s\)|(?<=\d)(?:st|nd|rd|th)(?![a-z])|(?<=\d) ?[AP]M(?![a-z])"
    r"|(?<=\d)(?:번째|번|주차|차|과|番)|第[一二三四五六七八九十\d]+[句题題次周课課回]"
    r"|새로운|녹음|음성|과제|숙제|파일|최종|新?[录錄録]音|语音|作业|作業|課題|音声|新規|문장|句子",
    re.IGNORECASE,
)
_TOKEN = re.compile(
    rf"(?P<person>(?:{_PERSON_WORDS})[ _-]?\d+)|(?P<letters>{_LETTER}+)(?P<digits>\d*)"
    rf"|(?P<number>\d+)(?:[a-z](?!{_LETTER}))?",
    re.IGNORECASE,
)
_ORDINAL = re.compile(r"第([一二三四五六七八九十\d]+)[句题題]")
_STOCK = re.compile(STOCK_WORDS)
_RETAKE = re.compile(r"(?:re)?take|try|attempt|version|v")
_LABEL_TOKEN = re.compile(rf"(?:{_LETTER}|\d|(?<=\d)\.(?=\d))+")
_LEADING_ZEROS = re.compile(r"(?<![\d.])0+(?=\d)")
_BREAK = re.compile(r"\s[-–—]\s|[\0(\[]")


class Shape(IntEnum):
    """How much a word looks like a person's."""

    PLAIN = 0  # hello
    NAME = 1  # Kim, or a script without capitals
    ID = 2  # S01


@dataclass(frozen=True)
class Word:
    key: str
    start: int
    end: int
    shape: Shape


Run = tuple[Word, ...]


@dataclass(frozen=True)
class Reading:
    text: str
    runs: tuple[Run, ...]  # words that follow each other with nothing else between
    numbers: tuple[str, ...]  # those that no word explains, as "take" does in "take 2"
    item: tuple[str, ...]  # labels and short numbers: which sentence or take this is

    def spelled(self, run: Run) -> str:
        return self.text[min(word.start for word in run) : max(word.end for word in run)]


def label_key(text: str) -> str:
    """Without letter case, leading zeros and the kind of separator."""
    return " ".join(_token_key(token) for token in _LABEL_TOKEN.findall(compose(text)))


def _token_key(token: str) -> str:
    return _LEADING_ZEROS.sub("", fold(token))


def find_labels(text: str, keys: Collection[str]) -> list[tuple[str, int, int]]:
    """Each label's key that `text` spells in whole words, with its span. The longest wins."""
    tokens = list(_LABEL_TOKEN.finditer(text))
    words = [_token_key(token[0]) for token in tokens]
    found, start = [], 0
    while start < len(words):
        ends = range(min(len(words), start + _MOST_LABEL_WORDS), start, -1)
        end = next((end for end in ends if " ".join(words[start:end]) in keys), None)
        if end:
            found.append((" ".join(words[start:end]), tokens[start].start(), tokens[end - 1].end()))
        start = end or start + 1
    return found


def read_name(name: str, labels: Collection[str], *, is_folder: bool = False) -> Reading:
    """`name` has no extension. `labels` are the keys of the labels that are words."""
    text = compose(name)[:LONGEST_NAME]
    masked = _NOISE.sub(lambda found: "\0" * len(found[0]), text)
    item = _ORDINAL.findall(text)
    for key, start, end in find_labels(masked, labels) if labels else ():
        item.append(key)
        masked = masked[:start] + "\0" * (end - start) + masked[end:]
    tokens = list(_TOKEN.finditer(masked))
    counting = _counting_token(tokens)
    runs: list[list[Word]] = []
    numbers: list[str] = []
    explained = False
    for token in tokens:
        letters, digits = token["letters"] or "", token["digits"] or token["number"] or ""
        if letters and not _STOCK.fullmatch(fold(letters)):
            # Kim1 is Kim's first. S01, and the user name in jsmith2_1, are whole.
            is_code = len(letters) <= _LONGEST_INITIALS and letters.isascii()
            counts = token is counting and not is_folder and not (is_code and (not runs or len(digits) > 1))
            if not (counts and is_code):
                _add(runs, masked, token.start(), token.end("letters") if counts else token.end())
            digits = digits if counts else ""
        elif token["person"]:
            _add(runs, masked, *token.span())
        elif token["number"] and not explained:
            numbers.append(digits)
        if 0 < len(digits) <= _LONGEST_ITEM:
            item.append(str(int(digits)))
        explained = bool(_STOCK.fullmatch(fold(token[0])))
    return Reading(text, tuple(map(tuple, runs)), tuple(numbers), tuple(item))


def _counting_token(tokens: list[re.Match[str]]) -> re.Match[str] | None:
    """The one with the last short number that is no retake's."""
    counting, before = None, ""
    for token in tokens:
        digits, letters = token["digits"] or token["number"] or "", fold(token["letters"] or "")
        if 0 < len(digits) <= _LONGEST_ITEM and not _RETAKE.fullmatch(letters or before):
            counting = token
        before = "" if digits else letters
    return counting


def _add(runs: list[list[Word]], text: str, start: int, end: int) -> None:
    word = text[start:end]
    shape = Shape.PLAIN if word.islower() else Shape.NAME
    if word[-1].isdigit():
        shape = Shape.ID if word[-2].isdigit() or len(word) > _LONGEST_INITIALS else Shape.NAME
    gap = text[runs[-1][-1].end : start] if runs else "\0"
    if _BREAK.search(gap) or any(map(str.isalnum, gap)):
        runs.append([])
    elif gap == "-":  # as in Min-su
        shape = max(shape, min(runs[-1][-1].shape, Shape.NAME))
    runs[-1].append(Word(_token_key(word).replace(" ", "").replace("_", ""), start, end, shape))
