"""The typeface, and how wide text is in it."""

from functools import cache, lru_cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from regprism.report.text import Measure, width

# These share their widths, so a picture laid out with one can be shown with another.
LATIN = ("Arial", "Liberation Sans", "Arimo")
BUNDLED = "DejaVu Sans"
# For other scripts, any installed font will do, but those that systems use themselves look best.
PREFERRED = (
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI", "Leelawadee UI", "Segoe UI"),
    *("Hiragino Sans", "Apple SD Gothic Neo", "Arial Unicode MS", "Noto Sans"),
)
WIDEST_GLYPH = 1.15  # in font sizes; allowed for one that comes from a fallback font


@lru_cache(maxsize=64)
def fonts_for(characters: frozenset[str]) -> tuple[list[str], list[str]]:
    """The installed fonts to try for each character, in order, and the characters that none has."""
    chosen, lacking = _usual(), {char for char in characters if width(char) and char > "~"}
    for name in chosen:
        lacking -= _drawn_by(name, lacking)
    for name in _others() if lacking else []:
        if drawn := _drawn_by(name, lacking):
            chosen, lacking = [*chosen, name], lacking - drawn
    return chosen, sorted(lacking)


@cache
def _usual() -> list[str]:
    return [*[name for name in LATIN if name in _installed()][:1], BUNDLED]


@cache
def _installed() -> dict[str, str]:
    """Each family's plainest file. "Last Resort" has every character, but only as a box."""
    fonts = [font for font in font_manager.fontManager.ttflist if "Last Resort" not in font.name]
    fonts.sort(key=lambda font: (font.style == "normal", font.weight in (400, "normal")))
    return {font.name: font.fname for font in fonts}


def _others() -> list[str]:
    def rank(name: str) -> tuple[list[bool], str]:
        return [not name.startswith(preferred) for preferred in PREFERRED], name

    return sorted(_installed(), key=rank)


def _drawn_by(name: str, characters: set[str]) -> set[str]:
    if not characters:
        return set()
    try:
        font = FT2Font(_installed()[name])
    except OSError:  # it was removed after matplotlib had listed it
        return set()
    return {char for char in characters if font.get_char_index(ord(char))}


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
    wanted = font_manager.FontProperties(family=_usual()[:1], weight="bold" if bold else "normal")
    font = FT2Font(font_manager.findfont(wanted))
    font.set_size(100, 72)
    return font
