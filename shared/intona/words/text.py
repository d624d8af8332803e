"""A user's text as the words to be timed, each with what the voice is to say for it."""

import functools
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import regex

MANDARIN = "cmn"

_LONGEST_SPOKEN = 48  # characters of one word; eSpeak's buffers are of fixed size
_MARKUP = regex.compile(r"</?[A-Za-z][^<>]{0,200}>")
_KANA = r"[ぁ-ゖァ-ヺーｦ-ﾟ\u3099\u309a]"
_HAN = r"[\p{Han}&&[\p{L}\p{Nl}]]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_HAN}--{_KANA}--\p{{Extended_Pictographic}}]"
_LETTERS = rf"{_LETTER}(?:{_LETTER}|[\p{{M}}\u00ad\u200c\u200d])*"
_WORD = (
    rf"\p{{Sc}}?{_LETTERS}(?:(?:['’ʼ·\-‐‑]|(?<=\d)[.,:/](?=\d)|(?<=\b\p{{L}})\.(?=\p{{L}}\b)){_LETTERS})*[%％\p{{Sc}}]?"
    r"|(?<!\S)[&+=%\p{Sc}](?!\S)|(?<=\w)&(?=\w)"
)
_TOKEN = regex.compile(rf"(?V1)(?P<run>{_HAN}+)|{_KANA}+|{_WORD}")
_JAPANESE_TOKEN = regex.compile(
    rf"(?V1)(?P<base>(?:{_HAN}|[\dヶ])+)[(（《\[【](?P<reading>{_KANA}+)[)）》\]】]"
    rf"|(?P<run>(?:{_KANA}|{_HAN}(?!{_HAN}{{0,20}}[(（《\[【]{_KANA}+[)）》\]】]))+)|{_WORD}"
)
_MORA = regex.compile(r".[\u3099\u309aﾞﾟ]?[ゃゅょぁぃぅぇぉゎャュョァィゥェォヮｧ-ｮ]?")
_ONLY_KANA = regex.compile(rf"{_KANA}+")
_VOWEL_KANA = dict(zip("AIUEO", "アイウエオ", strict=True))
_BREAK = regex.compile(r"[\p{Terminal_Punctuation}…—–\n]")
_UNSPOKEN = regex.compile(r"[\p{C}\p{Variation_Selector}\p{Me}]")

_TONE_MARKS = {"\u0304": "1", "\u0301": "2", "\u030c": "3", "\u0306": "3", "\u0300": "4"}
_NEUTRAL_TONE = "5"
_PINYIN_SYLLABLE = regex.compile(
    r"(?:[zcs]h|[bpmfdtnlgkhjqxrzcsyw])?(?:iao|uai|i[aeou]|u[aeio]|ve|a[io]|ei|ou|[aeiouv])"
    r"(?:(?:ng|n|r)(?![aeiouv]))?[0-5]?"
)


@dataclass(frozen=True)
class Token:
    text: str  # as typed
    spoken: str  # empty for a sound that belongs to the token before, such as っ
    moras: tuple["Token", ...] = ()  # these are spoken instead, if there are any
    ends_phrase: bool = False


def has_words(text: str) -> bool:
    return bool(_TOKEN.search(_MARKUP.sub(" ", text)))


def tokens(text: str, language: str) -> list[Token]:
    """`language` is a primary subtag, "cmn" for Mandarin.

    Punctuation, markup, emoji and control characters are no words.
    """
    text = _MARKUP.sub(" ", text)
    shouted = text.isupper()  # eSpeak would spell "IT" and "US"
    found: list[Token] = []
    end = 0
    for match in (_JAPANESE_TOKEN if language == "ja" else _TOKEN).finditer(text):
        if found and _BREAK.search(text, end, match.start()):
            found[-1] = replace(found[-1], ends_phrase=True)
        end, typed = match.end(), match[0]
        if language == "ja" and match["base"]:
            found.append(Token(match["base"], "", _moras(match["reading"])))
        elif language == "ja" and match["run"]:
            found += _japanese(typed)
        elif match["run"]:
            found += map(Token, typed, _in_pinyin(typed) if language == MANDARIN else typed)
        elif language == MANDARIN and (syllables := pinyin(typed)):
            found += syllables
        else:
            found.append(Token(typed, _speakable(typed.lower() if shouted else typed)))
    return found


def pinyin(word: str) -> list[Token]:
    """The syllables of a word such as "nǐhǎo" or "ni3hao3", or none if it is not pinyin."""
    found = []
    for part in regex.split("['’-]", word):
        letters = regex.findall(r"\X", part)
        parts = [unicodedata.normalize("NFD", letter.lower()).replace("u\u0308", "v") for letter in letters]
        syllables = list(_PINYIN_SYLLABLE.finditer("".join(each[0] for each in parts)))
        marks = {mark for each in parts for mark in each[1:]}
        if sum(len(syllable[0]) for syllable in syllables) < len(letters) or marks - _TONE_MARKS.keys():
            return []
        for syllable in syllables:
            span = slice(*syllable.span())
            tones = [_TONE_MARKS[mark] for each in parts[span] for mark in each[1:]] or [_NEUTRAL_TONE]
            spoken = syllable[0] if syllable[0][-1].isdigit() else syllable[0] + tones[0]
            found.append(Token("".join(letters[span]), spoken.replace("0", _NEUTRAL_TONE)))
    return found


def _in_pinyin(characters: str) -> list[str]:
    """Read one by one, as they are timed, 地 and 行 would lose the reading that their word gives them."""
    from pypinyin import Style, lazy_pinyin  # a tenth of a second, which only Mandarin should pay

    # A list keeps one item for each unknown character. The docs allow it, though the stubs do not.
    return lazy_pinyin(characters, Style.TONE3, errors=list, neutral_tone_with_five=True)  # type: ignore[arg-type]


def _speakable(typed: str) -> str:
    plain = unicodedata.normalize("NFKC", _UNSPOKEN.sub("", typed))
    return plain.replace("’", "'").replace("‐", "-")[:_LONGEST_SPOKEN]


def _japanese(run: str) -> Iterator[Token]:
    """Kana by mora, and each word in kanji with the moras of its reading."""
    kana = ""  # gathered over words, since the dictionary may cut inside a mora
    for entry in _dictionary().tokenize(run):
        typed, sound = entry.surface, entry.phonetic
        if _ONLY_KANA.fullmatch(typed) and (typed, sound) not in (("は", "ワ"), ("へ", "エ")):
            kana += typed
            continue
        yield from _moras(kana)
        kana = ""
        if _ONLY_KANA.fullmatch(typed):
            yield Token(typed, sound)
        elif _ONLY_KANA.fullmatch(entry.reading):
            reading = entry.reading
            # The kana that end 食べる are moras of their own.
            while (
                _ONLY_KANA.fullmatch(typed[-1]) and len(reading) > 1 and _katakana(typed[-1]) == reading[-1]
            ):
                typed, reading, kana = typed[:-1], reading[:-1], typed[-1] + kana
            yield Token(typed, "", _moras(reading))
        else:
            yield Token(typed, "")
    yield from _moras(kana)


def _katakana(kana: str) -> str:
    return chr(ord(kana) + ord("ァ") - ord("ぁ")) if "ぁ" <= kana <= "ゖ" else kana


def _moras(kana: str) -> tuple[Token, ...]:
    found, vowel = [], ""
    for typed in _MORA.findall(kana):
        spoken = "".join(map(_katakana, _speakable(typed)))
        # Alone, eSpeak reads these two out by name.
        if spoken.startswith("ー") or (spoken, vowel) == ("ウ", "オ"):
            spoken = vowel
        elif spoken.startswith("ッ"):
            spoken = ""
        vowel = _VOWEL_KANA.get(unicodedata.name(spoken[-1], "?")[-1], "") if spoken else ""
        found.append(Token(typed, spoken))
    return tuple(found)


@functools.cache
def _dictionary() -> Any:
    from janome.tokenizer import Tokenizer  # a tenth of a second, which only Japanese should pay

    return Tokenizer()
