import subprocess
import sys

import pytest

from intona.errors import InputError
from intona.words.languages import candidates, prosody_of, voice_for
from intona.words.tags import parse_language
from intona.words.text import tokens


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("en", "“Don’t,” said Dr. Who—twice!", "Don’t said Dr Who twice"),
        ("en", "It's $1,234.50, or 12% at 9:30 in the U.S.A.", "It's $1,234.50 or 12% at 9:30 in the U.S.A"),
        ("en", "salt & well-done <break time='1s'/> ❤️ steak\x00\x01", "salt & well-done steak"),
        ("es", "¿Co\u0301mo estás?", "Co\u0301mo estás"),
        ("hi", "आप कैसे हैं।", "आप कैसे हैं"),
        ("ko", "학교에 갑니다.", "학교에 갑니다"),
        ("cmn", "我有25个iPhone，你呢？", "我 有 25 个 iPhone 你 呢"),
        ("yue", "你好嗎", "你 好 嗎"),
        ("cmn", "Nǐhǎo, Xī'ān nǚ'ér ni3men5 nǎr", "Nǐ hǎo Xī ān nǚ ér ni3 men5 nǎr"),
        ("ja", "ちょっとコーヒー", "ちょ っ と コ ー ヒ ー"),
        ("ja", "私は寿司を食べる。", "私 は 寿司 を 食 べ る"),
        ("ja", "あの東京(とうきょう)です", "あ の 東京 で す"),
    ],
)
def test_words_are_kept_as_typed(language, text, words):
    assert [token.text for token in tokens(text, language)] == words.split()


def test_pinyin_is_spoken_with_its_tones():
    assert [token.spoken for token in tokens("Lǜsè de fāngàn", "cmn")] == [
        "lv4",
        "se4",
        "de5",
        "fan1",
        "gan4",
    ]


@pytest.mark.parametrize(
    ("text", "moras"),
    [("今日", "キョ ウ"), ("今日（こんにち）", "こ ん に ち"), ("3人《さんにん》", "さ ん に ん")],
)
def test_kanji_take_a_given_reading_or_the_dictionarys(text, moras):
    (token,) = tokens(text, "ja")
    assert [mora.text for mora in token.moras] == moras.split()


def test_a_character_is_read_as_its_word_has_it():
    assert [token.spoken for token in tokens("银行地址", "cmn")] == ["yin2", "hang2", "di4", "zhi3"]
    assert [token.text for token in tokens("二〇々𱍊𱍊年", "cmn")] == list("二〇々𱍊𱍊年")


def test_the_particle_ha_is_spoken_wa():
    assert tokens("これは", "ja")[-1].spoken == "ワ"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Where is the station?", "en"),
        ("¿Dónde está la estación?", "es"),
        ("Wo ist der Bahnhof?", "de"),
        ("nǐ hǎo", "zh"),
        ("má", "zh"),
        ("你好", "zh"),
        ("駅はどこ", "ja"),
        ("안녕", "ko"),
        ("Где вокзал?", "ru"),
        ("Tôi là người Việt", "vi"),
    ],
)
def test_the_text_names_its_likeliest_language(text, language):
    assert candidates(text)[0][0] == language


def test_a_tag_falls_back_to_the_voice_of_its_language():
    assert voice_for("de-AT-1996") == voice_for("de") is not None
    assert voice_for("zh-Hant-TW") == voice_for("zh") != voice_for("zh-HK")
    assert voice_for("en-GB") != voice_for("en-US")
    assert voice_for("zxx") is None


def test_prosody_follows_the_language():
    found = [prosody_of(tag) for tag in ("en-GB", "zh-TW", "ja", "ko")]
    assert found == ["stress", "tone", "pitch_accent", "phrase"]


@pytest.mark.parametrize(
    ("given", "tag"),
    [
        (" EN_gb ", "en-GB"),
        ("zh-hant-tw", "zh-Hant-TW"),
        ("es-419", "es-419"),
        ("de-CH-1996-x-a", "de-CH-1996-x-a"),
    ],
)
def test_a_tag_gets_its_usual_spelling(given, tag):
    assert parse_language(given) == tag


@pytest.mark.parametrize(
    "given", ["", "English", "e", "en-", "en+f3", "../en", "en GB", "中文", "en" + "-abcde" * 20]
)
def test_a_malformed_tag_is_refused(given):
    with pytest.raises(InputError) as raised:
        parse_language(given)
    assert (raised.value.code, raised.value.field) == ("invalid_field", "language")


def test_tags_and_records_need_neither_numerics_nor_espeak():
    code = "import sys, intona.words.tags, intona.words.records\n"
    code += "print({'numpy', 'espeakng_loader'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
