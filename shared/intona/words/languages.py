"""Which voice speaks a language, what pitch does in it, and which languages a text may be in."""

import regex

from intona.words import espeak
from intona.words.records import Prosody
from intona.words.text import pinyin

# Where eSpeak's own choice is missing or worse. Its plain Mandarin voice reads pinyin as English.
_VOICE_TAGS = {
    "en": "en-us",
    "en-ca": "en-us",
    "en-au": "en-gb",
    "en-in": "en-gb",
    "en-nz": "en-gb",
    "en-za": "en-gb",
    "es-ar": "es-419",
    "es-co": "es-419",
    "es-us": "es-419",
    "zh": "cmn-latn-pinyin",
    "cmn": "cmn-latn-pinyin",
    "zh-cmn": "cmn-latn-pinyin",
    "zh-hk": "yue",
    "zh-hant-hk": "yue",
}
_PROSODY = {
    **dict.fromkeys(("zh", "cmn", "yue", "hak", "vi", "th", "lo", "my", "shn", "pa", "tn"), Prosody.TONE),
    **dict.fromkeys(("yo", "ig", "ha", "zu", "xh", "nan", "wuu"), Prosody.TONE),
    **dict.fromkeys(("ja", "sv", "no", "nb", "nn", "sr", "hr", "bs", "lt", "grc"), Prosody.PITCH_ACCENT),
    **dict.fromkeys(("ko", "fr"), Prosody.PHRASE),
}

_BY_SCRIPT = {
    "Hangul": "ko",
    "Han": "zh yue ja",
    "Cyrillic": "ru uk bg sr",
    "Arabic": "ar fa ur",
    "Devanagari": "hi mr ne",
    "Greek": "el",
    "Hebrew": "he",
    "Thai": "th",
    "Bengali": "bn",
    "Tamil": "ta",
    "Telugu": "te",
    "Kannada": "kn",
    "Malayalam": "ml",
    "Gujarati": "gu",
    "Gurmukhi": "pa",
    "Sinhala": "si",
    "Myanmar": "my",
    "Georgian": "ka",
    "Armenian": "hy",
    "Ethiopic": "am",
}
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_LATIN_WORD = regex.compile(r"[\p{Latin}\p{M}]+[1-5]?")
_ALWAYS_TRIED = ("en", "es", "fr", "de", "it", "pt")
# For each language in Latin letters: its letters beyond ASCII, and some of its commonest words.
_LATIN = {
    "en": ("", "the a an and of to is are was i you he she it we they in that this what for not have do my"),
    "es": ("áéíóúñü¿¡", "el la los las un una y de que es en no a por con yo se me mi su muy está como"),
    "fr": ("àâçéèêëîïôùûœ", "le la les un une et de des que est en je tu il elle nous vous pas ce à a on me"),
    "de": ("äöüß", "der die das ein eine und ist ich du er sie wir nicht zu mit wie was in es den an"),
    "it": ("àèéìòù", "il la le un una e di che è in non a per con io si mi sono come i"),
    "pt": ("áàâãçéêíóôõú", "o a os as um uma e de que é em não por com eu se do da você no me"),
    "nl": ("ëïé", "de het een en van is ik je niet dat zijn met"),
    "sv": ("åäö", "och är jag det att inte en ett på som"),
    "pl": ("ąćęłńóśźż", "jest nie się na że jak"),
    "cs": ("áčďéěíňóřšťúůýž", "jsem není jak že"),
    "tr": ("çğıöşüâ", "bir ve bu için çok değil"),
    "id": ("", "yang dan saya ini itu tidak dengan apa"),
    "vi": (
        "àáâãèéêìíòóôõùúýăđĩũơư" + "".join(map(chr, range(ord("ạ"), ord("ỹ") + 1))),
        "tôi là và của không",
    ),
}


def primary(tag: str) -> str:
    return tag.partition("-")[0]


def prosody_of(tag: str) -> Prosody:
    return _PROSODY.get(primary(tag), Prosody.STRESS)


def voice_for(tag: str) -> str | None:
    """The voice of the longest beginning of `tag` that has one, so "de-AT" is spoken as "de"."""
    tag = tag.lower()
    while tag and _VOICE_TAGS.get(tag, tag) not in espeak.voices():
        tag = tag.rpartition("-")[0]
    return espeak.voices().get(_VOICE_TAGS.get(tag, tag))


def candidates(text: str) -> list[tuple[str, int]]:
    """The languages to try, likeliest first, each with the count of signs of it in the text."""
    if _KANA.search(text):
        return [("ja", 0)]
    script = max(_BY_SCRIPT, key=lambda name: _count(name, text)) if not text.isascii() else "Han"
    latin_words = _LATIN_WORD.findall(text.lower())
    if (count := _count(script, text)) and count >= len(latin_words):
        return [(tag, 0) for tag in _BY_SCRIPT[script].split()]
    if not latin_words and any(map(str.isalpha, text)):
        return []

    unusual = {letter for letter in "".join(latin_words) if not letter.isascii()}
    signs = {}
    for tag, (letters, common) in _LATIN.items():
        words = len(set(latin_words).intersection(common.split()))
        count = words + len(unusual.intersection(letters)) - len(unusual.difference(letters))
        if count > 0 or tag in _ALWAYS_TRIED:
            signs[tag] = count
    if syllables := [pinyin(word) for word in latin_words]:
        marked = sum(
            not each.text.isascii() or each.text[-1].isdigit() for word in syllables for each in word
        )
        if all(syllables):
            signs["zh"] = 2 * marked  # a mark of tone outweighs the same letter as a Spanish accent
    return sorted(signs.items(), key=lambda pair: -pair[1])


def _count(script: str, text: str) -> int:
    return len(regex.findall(rf"\p{{{script}}}", text))
