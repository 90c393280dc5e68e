"""The file of one language."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

FOLDER = Path(__file__).parent / "languages"
_NEXT_KEY = re.compile(r'\n\w+ = ["\[]')
_ONLY_LETTERS = bytes(byte if chr(byte).islower() else ord(" ") for byte in range(256))


@dataclass(frozen=True, eq=False)  # there is one of each
class Language:
    code: str

    @cached_property
    def text(self) -> str:
        return (FOLDER / f"{self.code}.toml").read_text(encoding="utf-8-sig")

    @cached_property
    def scripts(self) -> frozenset[str]:
        return frozenset(self.phrases("script"))

    @cached_property
    def vocabulary(self) -> frozenset[bytes]:
        """Every quoted word in Latin letters: a quick sign that a text is in this language."""
        return frozenset(latin_words(" ".join(self.text.split('"')[1::2])))

    def steps(self, key: str) -> list[list[str]]:
        """The phrases at each step of a key that holds a sequence, such as the months."""
        start = self.text.find(f"\n{key} =")
        if start < 0:
            return []
        # Parsing every file whole would take a fifth of a short run, so one key is cut out.
        following = _NEXT_KEY.search(self.text, start + 1)
        value = tomllib.loads(self.text[start : following.start() if following else None])[key]
        steps = [value] if isinstance(value, str) else value
        return [[part.strip() for part in step.split(",") if part.strip()] for step in steps]

    def phrases(self, key: str) -> list[str]:
        return [phrase for step in self.steps(key) for phrase in step]


EN = Language("en")


@cache
def languages() -> tuple[Language, ...]:
    """English first."""
    codes = sorted(path.stem for path in FOLDER.glob("*.toml"))
    return (EN, *(Language(code) for code in codes if code != EN.code))


def latin_words(text: str) -> list[bytes]:
    """A rough `fold`, quick enough for whole files."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore")
    return plain.lower().translate(_ONLY_LETTERS).split()
