"""The typeface, and how wide text is in it."""

from functools import cache, lru_cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from regprism.report.text import Measure, width

# These share their widths, so a picture laid out with one can be shown with another.
LATIN = ("Arial", "Liberation Sans", "Arimo")
BUNDLED = "DejaVu Sans"
OTHER_SCRIPTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "WenQuanYi Zen Hei", "Noto Sans Thai"),
    *("Noto Sans Devanagari", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI"),
    *("Leelawadee UI", "Arial Unicode MS"),
)
WIDEST_GLYPH = 1.15  # in font sizes; allowed for one that comes from a fallback font


@cache
def families() -> list[str]:
    """The installed fonts to try for each character, in order."""
    installed = set(font_manager.get_font_names())
    latin = [name for name in LATIN if name in installed][:1]
    return [*latin, BUNDLED, *(name for name in OTHER_SCRIPTS if name in installed)]


def measure(size: float, bold: bool = False) -> Measure:
    """A text's width in inches: far quicker than laying it out, and within a hair of that."""
    return lambda text: _length(text, bold) * size / 72


@lru_cache(maxsize=10_000)
def _length(text: str, bold: bool) -> float:
    return sum(_advance(char, bold) for char in text)


@cache
def _advance(char: str, bold: bool) -> float:
    font = _font(bold)
    if not font.get_char_index(ord(char)):
        return WIDEST_GLYPH if width(char) else 0
    return 1.02 * font.load_char(ord(char)).linearHoriAdvance / 65536 / 100


@cache
def _font(bold: bool) -> FT2Font:
    wanted = font_manager.FontProperties(family=families()[:1], weight="bold" if bold else "normal")
    font = FT2Font(font_manager.findfont(wanted))
    font.set_size(100, 72)
    return font
