import warnings

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager

from regprism.document import Bars, Document, Series
from regprism.report.figures import fonts, write_sheet

RARE = "\U00030edd\U00030ede"  # Chinese, and in hardly any font


def named(name):
    chart = Bars(title="Means", axis="Mean", categories=[name], series=[Series("Mean", [1])])
    return Document(title=f"On {name}", scope="", findings=[], charts=[chart])


@pytest.fixture
def system(monkeypatch):
    """A system without fonts: there are only matplotlib's own."""
    manager, caches = font_manager.fontManager, [fonts.fonts_for, fonts._installed, fonts._usual]
    own = [font for font in manager.ttflist if "mpl-data" in font.fname]
    monkeypatch.setattr(manager, "ttflist", own)
    for cache in caches:
        cache.cache_clear()
    yield manager
    for cache in [*caches, fonts._font, fonts._advance, fonts._length]:
        cache.cache_clear()


def font_with(characters, path):
    """Each of them is a triangle of its own."""
    glyphs = {}
    for place, name in enumerate([".notdef", *(f"u{ord(char):X}" for char in characters)]):
        pen = TTGlyphPen(None)
        pen.moveTo((0, 0))
        pen.lineTo((400 * place, 700))
        pen.lineTo((900, 0))
        pen.closePath()
        glyphs[name] = pen.glyph()
    font = FontBuilder(1000)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap({ord(char): f"u{ord(char):X}" for char in characters})
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Unheard Of", "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(path)
    return path


@pytest.mark.filterwarnings("error::UserWarning")
def test_any_installed_font_that_has_a_name_draws_it(system, tmp_path, caplog):
    system.addfont(font_with(RARE, tmp_path / "rare.ttf"))
    for place, name in enumerate(RARE):
        write_sheet(named(name), tmp_path / f"{place}.png")
    assert (tmp_path / "0.png").read_bytes() != (tmp_path / "1.png").read_bytes()
    assert not caplog.records


def test_without_such_a_font_a_picture_says_so_once_and_an_svg_needs_none(system, tmp_path):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        write_sheet(named("满意"), tmp_path / "a.svg")
        assert not said
        write_sheet(named("满意"), tmp_path / "a.png")
    (warning,) = said
    assert str(warning.message).startswith('No font on this computer has "意" and "满"')
