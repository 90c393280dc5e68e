"""What respondents wrote where an answer belongs. It is a gap, and only its count is told."""

from collections import Counter
from dataclasses import replace

from regprism.codebook.answers import sounds_graded
from regprism.codebook.scales import is_off_scale
from regprism.prose import counted, quoted
from regprism.rows.free_text import is_free_text, is_stray
from regprism.rows.tallies import Tally, by_column
from regprism.survey.plan.reader import Reader, Tallies


def set_aside(reader: Reader, found: Tallies) -> tuple[Reader, Tallies, list[str]]:
    """A reader that knows the stray text, the tallies without it, and a note that counts it."""
    text: Tally = Counter()
    for (name, word), cells in (found.blanked + found.strays).items():
        # Not a code with its label, nor a word that the user named in `na`.
        is_a_cell = (name, word) in found.strays or word in reader.cleaning.recode.get(name, ())
        if is_a_cell and name in reader.meanings and _is_stray_text(reader, name, word, cells):
            text[name, word] = cells
    if not text:
        return reader, found, []
    words = {name: list(own) for name, own in by_column(text).items()}
    na = {name: [*reader.cleaning.na.get(name, ()), *own] for name, own in words.items()}
    cleaning = replace(reader.cleaning, na={**reader.cleaning.na, **na})
    return (
        replace(reader, cleaning=cleaning, stray_text=words),
        replace(found, blanked=found.blanked - text, strays=found.strays - text),
        [f"Treated as missing: stray text in {quoted(words)} ({counted(text.total(), 'cell')})."],
    )


def _is_stray_text(reader: Reader, name: str, word: str, cells: int) -> bool:
    meaning = reader.meanings[name]
    if is_free_text(word, cells):
        return True
    if not is_stray(word, cells) or is_off_scale(word):
        return False
    # A few words may be a mistyped answer, unless the column's answers are all known.
    return word in meaning.recode or (meaning.declared and not sounds_graded(word))
