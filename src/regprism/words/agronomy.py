"""What the name of a field book's column says: its role, and a trait's good end."""

from enum import StrEnum
from typing import Literal

from regprism.words.folding import fold
from regprism.words.lexicon import Lexicon, of

LONGEST_NAME = 6  # words; a longer one is a survey's question


class FieldRole(StrEnum):
    ENTRY = "entry"
    FAMILY = "family"
    FACTOR = "factor"
    DOSE = "dose"
    CHECK = "check"
    SITE = "site"
    YEAR = "year"
    TRIAL = "trial"
    BLOCK = "block"
    PLOT = "plot"
    ROW = "row"
    COL = "col"
    TRAIT = "trait"


# By their keys in the files of words.
NAMED = {
    "entry": FieldRole.ENTRY,
    "family": FieldRole.FAMILY,
    "treatment": FieldRole.FACTOR,
    "check": FieldRole.CHECK,
    "site": FieldRole.SITE,
    "year": FieldRole.YEAR,
    "trial": FieldRole.TRIAL,
    "replicate": FieldRole.BLOCK,
    "block": FieldRole.BLOCK,
    "plot": FieldRole.PLOT,
    "row": FieldRole.ROW,
    "column": FieldRole.COL,
}


def good_end(name: str, lexicon: Lexicon | None = None) -> Literal["low", "high"] | None:
    """None unless the trait's name speaks of harm, or of withstanding it.

    Pass the lexicon of all the file's names: one name seldom shows its language.

    >>> [good_end(name) for name in ("root_lodging", "rust resistance", "yield")]
    ['low', 'high', None]
    """
    lexicon = lexicon or of([name])
    if lexicon.mentions(name, "resistance"):
        return "high"
    # Yield under stress is a yield, and a loss of yield is a loss.
    if lexicon.mentions(name, "produce") and not lexicon.mentions(name, "loss"):
        return None
    return "low" if lexicon.mentions(name, "harm", "loss") else None


def named_role(name: str, lexicon: Lexicon) -> FieldRole | None:
    """By the name alone. Its last word decides, if all its words are of that kind.

    >>> [named_role(name, of([])) for name in ("studyYear", "Rep No.", "plot weight")]
    [<FieldRole.YEAR: 'year'>, <FieldRole.BLOCK: 'block'>, None]
    """

    def role_of(text: str) -> FieldRole | None:
        return next((role for key, role in NAMED.items() if lexicon.says(text, key)), None)

    if len(said := fold(name).split()) > LONGEST_NAME:
        return None
    telling = [word for word in said if not lexicon.says(word, "designation")]
    roles = [role_of(word) for word in telling]
    return role_of(" ".join(telling)) or (roles[-1] if roles and all(roles) else None)
