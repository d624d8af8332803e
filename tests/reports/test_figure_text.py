"""Captions, wrapping and fonts in figures."""

import logging
import os
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from matplotlib.font_manager import findSystemFonts, fontManager
from scipy import ndimage

from intona.export.figures import draw, fonts, render
from intona.export.figures.chart import Box
from intona.export.figures.png import _set_whole, _text_pixels
from intona.export.figures.text import (
    Font,
    as_typed,
    face_of,
    measure_whole,
    measure_word,
    spell,
    text_width,
    wrap,
)
from tests.reports.figures import ROW, detail, draw_warp, pixels

# matplotlib warns of each glyph that it draws as a box.
pytestmark = pytest.mark.filterwarnings("error")

TITLE = Box(0, 0, 2100, 108)
FONT = Font(13, bold=True)


@pytest.fixture
def no_system_fonts(monkeypatch):
    system = set(findSystemFonts())
    monkeypatch.setattr(fonts, "findSystemFonts", list)
    monkeypatch.setattr(
        fontManager, "ttflist", [font for font in fontManager.ttflist if font.fname not in system]
    )
    fonts._installed_weights.cache_clear()
    yield
    fonts._installed_weights.cache_clear()


@pytest.fixture
def cjk_font():
    names = ("NotoSansCJK", "AppleSDGothicNeo")
    if not any(name in path for path in findSystemFonts() for name in names) and not os.environ.get("CI"):
        pytest.skip("no CJK font is installed; on Debian, install fonts-noto-cjk")


@pytest.mark.parametrize("field", ["sentence", "audio_file", "sent_no", "profile", "algorithm_version"])
def test_each_part_of_the_caption_shows_even_when_the_others_are_very_long(field):
    crowded = replace(ROW, sentence="word " * 5_000, audio_file="n" * 900, sent_no="9" * 900)
    for kind in ("dtw", "feedback"):
        assert (
            len({render(kind, replace(crowded, **{field: text}), detail()) for text in ("one", "two")}) == 2
        )


@pytest.mark.parametrize(
    "text",
    [
        None,
        "",
        "$x^{",
        "a\x00b\x1b\r\n\u202e\ud800",
        "word " * 5_000,
        "W" * 5_000,
        "e" + "\u0301" * 900,
        "\U0010fffd",
    ],
    ids=["none", "empty", "dollar", "controls", "long", "unbroken", "stacked accents", "in no font"],
)
def test_any_title_stays_inside_its_place(text):
    odd = pixels(draw_warp(sentence=text, sent_no=text, audio_file=text or "x"))
    assert (odd[TITLE.bottom + 8 :] == pixels(draw_warp())[TITLE.bottom + 8 :]).all()
    assert odd[:, :20].min() == odd[: TITLE.bottom, -20:].min() == 255
    assert odd[: TITLE.bottom].min() == 0


def test_dollar_signs_are_drawn_and_not_read_as_mathematics():
    assert text_width("$x^2$", FONT) > text_width("x^2", FONT) + FONT.pixels
    # As mathematics, the space would vanish.
    assert draw_warp(sentence="$a b$") != draw_warp(sentence="$ab$")


def test_control_characters_become_spaces_and_decomposed_letters_are_joined():
    assert wrap("a\x00b\r\n\tc\u202e e\u0301", FONT, width=900, most_lines=2) == ["a b c é"]


def test_wrapping_keeps_every_word_or_ends_in_an_ellipsis():
    text = "we are moving to London in the morning"
    lines = wrap(text, FONT, width=250, most_lines=9)
    assert " ".join(lines) == text
    cut = wrap(text, FONT, width=250, most_lines=2)
    assert len(cut) == 2
    assert cut[-1].endswith("…")
    assert max(text_width(line, FONT) for line in lines + cut) <= 250


def assert_has_own_glyphs(text):
    glyphs = {draw_warp(sentence=character) for character in text + "\N{REPLACEMENT CHARACTER}"}
    assert len(glyphs) == len(text) + 1


def test_a_line_that_runs_from_the_right_keeps_its_order():
    row, file = replace(ROW, sentence="שלום לכולם מה שלומכם היום ו"), BytesIO()
    draw("dtw", row, detail()).savefig(file)
    difference = pixels(render("dtw", row, detail()), TITLE) - pixels(file.getvalue(), TITLE)
    assert np.abs(ndimage.uniform_filter(difference, (9, 9, 1))).max() < 40


def test_ipa_has_real_glyphs():
    assert_has_own_glyphs("ðəˈʃʒŋɹɾʔʰː˥˩")


@pytest.mark.parametrize("text", ["안녕하세요", "这是汉语聲調", "こんにちはカタ峠"])
def test_korean_chinese_and_japanese_have_real_glyphs_with_no_system_font(no_system_fonts, text):
    assert_has_own_glyphs(text)
    assert draw_warp(sentence=text) != draw_warp(sentence=text[::-1])


def test_a_font_installed_after_matplotlib_listed_the_fonts_is_found(cjk_font, monkeypatch):
    system = set(findSystemFonts())
    monkeypatch.setattr(
        fontManager, "ttflist", [font for font in fontManager.ttflist if font.fname not in system]
    )
    fonts._installed_weights.cache_clear()
    assert fonts.find_fonts("한글", weight=700)[-1] == set()


def test_looking_for_a_glyph_logs_no_warnings(caplog):
    with caplog.at_level(logging.WARNING):
        assert fonts.find_fonts("\U0010fffc", weight=700)[-1] == {"\U0010fffc"}
    assert not caplog.records


@pytest.mark.parametrize("font", [Font(8), Font(15), Font(19, bold=True)])
@pytest.mark.parametrize("word", ["Today,", "‘You’re’", "S01_jq.wav", "AVATAR", "-73.8", "office"])
def test_a_word_set_letter_by_letter_is_the_word_that_matplotlib_sets(word, font):
    face = face_of(as_typed(word, font)["fontproperties"])
    assert (spell(word, face) is None) == (word == "office")
    whole = measure_whole(f". {word} .", face)
    width = whole.width - measure_whole(". .", face).width
    assert measure_word(word, face) == pytest.approx((width, whole.height, whole.descent), abs=1)

    def placed(ink, left, below):
        canvas = np.zeros((80, 400))
        canvas[20 - below :, 20 - left :][: len(ink), : ink.shape[1]] = ink
        return ndimage.uniform_filter(canvas, 5)

    assert np.abs(placed(*_text_pixels(word, face)) - placed(*_set_whole(word, face))).max() < 40
