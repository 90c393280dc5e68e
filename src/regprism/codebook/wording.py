"""What the words on a scale say about it."""

import re
from collections.abc import Iterable, Mapping

from regprism.reading import cells


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(words.split())})\b".replace("_", " "), re.IGNORECASE)


_BAD = (
    "dissatisfied unsatisfied disagree unlikely unhappy dislike hate poor bad terrible awful "
    "worst worse negative sad not_at_all would_not not_satisfied not_likely"
)
_GOOD = "satisfied agree likely happy like love good great excellent best better positive would"
_DEGREES = (
    r"very somewhat neither neutral extremely strongly slightly fairly quite \w*important "
    "moderately fair okay ok average definitely probably never rarely sometimes often always "
    "daily weekly monthly none little some lot deal much low medium high easy difficult less more "
    "sehr eher teils gut schlecht très assez plutôt peu muy bastante poco nada muito pouco molto"
)
BAD, GOOD, SCALE_WORDS = _any_of(_BAD), _any_of(_GOOD), _any_of(f"{_BAD} {_GOOD} {_DEGREES}")
EXTREME = _any_of("love hate strongly extremely completely excellent always never")
NOT_USED = re.compile(r"(?i)(\bnot|n.t|\bnever) (use|used|tried|visit|visited)\b|\bno experience")
YES = {"yes", "y", "true", "t", "ja", "oui", "si", "sí", "sim", "pass", "selected", "checked"}
_NO = re.compile(r"(no|n|false|f|nein|non|não|nee|fail|low)$|(not|no|non)\b|un|dis", re.IGNORECASE)
LEAST_BATTERY = 3


def denies(word: str) -> bool:
    return bool(_NO.match(word) or BAD.search(word))


def runs_from_best_to_worst(labels: Iterable[str]) -> bool:
    first, *_, last = labels
    return bool(GOOD.search(first) and not denies(first) and BAD.search(last))


def is_unordered(name: str, value_labels: Mapping[str, Mapping[float, str]]) -> bool:
    """Whether a column's value labels name things, such as carriers, and not points of a scale."""
    labels = value_labels.get(name, {})
    answers = [label for label in labels.values() if not cells.is_no_answer(label)]
    if len(answers) < 3 or sum(other == labels for other in value_labels.values()) >= LEAST_BATTERY:
        return False  # a battery of questions shares its scale, in whatever language
    graded = sum(bool(SCALE_WORDS.search(label) or re.match(r"\W*\d", label)) for label in answers)
    return graded < max(2, len(answers) / 4)
