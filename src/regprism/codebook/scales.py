"""Scales in words: which columns share one, and what its words say of its order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from regprism import words
from regprism.codebook.column import ColumnEvidence
from regprism.codebook.profile import FEW
from regprism.codebook.wording import is_off_scale, resembles, sounds_graded
from regprism.prose import grouped
from regprism.rows.free_text import LEAST_FOR_AN_ANSWER, is_contact, is_free_text
from regprism.rows.tallies import by_usual_spelling

SHARED = 0.85  # of a column's cells are answers of its battery: measured on 48 real exports
REACH = 3  # columns, within which two are neighbours
FEW_ANSWERS = 100  # among which a point may go unchosen
MOST_UNKNOWN = 2  # answers, beside which the rest of a scale is still recognised
MOST_POINTS = 11
ODD_SHARE = 0.1  # an unknown answer beside a whole scale is asked about if more people gave it


@dataclass(frozen=True, eq=False)
class WordedScale:
    """The answers of every column that shares it, pooled."""

    cells: Counter[str]
    lexicon: words.Lexicon
    columns: list[str] = field(default_factory=list)

    @cached_property
    def _candidates(self) -> list[str]:
        """Rarest first, without what people wrote in."""
        longest = max(
            (len(w) for w, n in self.cells.items() if n >= LEAST_FOR_AN_ANSWER), default=80
        )
        free = (word for word, count in self.cells.items() if is_free_text(word, count))
        written = {word for word in free if len(word) > 1.5 * longest + 10 or is_contact(word)}
        kept = (word for word in self.cells if word not in written)
        return sorted(kept, key=lambda word: (self.cells[word], word))

    @cached_property
    def stock(self) -> words.StockScale | None:
        """The known scale that most of its answers are on."""
        said = self._candidates
        points = [word for word in said if not is_off_scale(word, self.lexicon)]
        if whole := words.scale(said) or words.scale(points):
            return whole
        lexicon = words.of(said)
        if sum(sounds_graded(word, lexicon) for word in said) < 2:
            return None
        rare = [word for word in said if self.cells[word] < LEAST_FOR_AN_ANSWER]
        singles = [word for word in rare if self.cells[word] == 1]
        omissions = [[word] for word in said] if len(said) <= MOST_POINTS else []
        omissions += [said[:MOST_UNKNOWN], singles, rare]
        for omitted in filter(None, omissions):
            rest = [word for word in said if word not in omitted]
            most = 2 * sum(map(self.cells.__getitem__, rest)) > self.cells.total()
            if most and len(rest) > 2 and (found := words.scale(rest)) and len(found.scores) > 2:
                return found
        return None

    @cached_property
    def scores(self) -> dict[str, float]:
        return {word: float(at) for word, at in self.stock.scores.items()} if self.stock else {}

    @cached_property
    def unsure(self) -> list[str]:
        """Answers that may be points, and that the words do not place."""
        lexicon = self.lexicon if self.stock else words.of(self._candidates)
        placed = [*self.scores, *(self.stock.no_answer if self.stock else ())]
        left = [w for w in self._candidates if w not in placed and not is_off_scale(w, lexicon)]
        if not self.stock:
            return left
        left = [word for word in left if not is_free_text(word, self.cells[word])]
        alike = [word for word in left if resembles(word, self.scores)]
        if self._is_whole:
            return [w for w in left if w in alike or self.cells[w] > ODD_SHARE * self.cells.total()]
        rare = [
            word for word in left if self.cells[word] < LEAST_FOR_AN_ANSWER and word not in alike
        ]
        return [word for word in left if word not in rare or len(rare) <= MOST_UNKNOWN]

    @cached_property
    def gaps(self) -> list[str]:
        """Answers that are no point, and that enough people gave to be named."""
        left = (word for word in self.cells if word not in self.scores and word not in self.unsure)
        return [
            w
            for w in left
            if self.cells[w] >= LEAST_FOR_AN_ANSWER or self.lexicon.says(w, "off_scale")
        ]

    @property
    def _is_whole(self) -> bool:
        """Whether it has no room for another point, at an end or in the middle."""
        points = self.stock.points if self.stock else 0
        return points >= 5 and points % 2 == 1 and len({*self.scores.values()}) == points


def shared_scales(columns: Sequence[ColumnEvidence]) -> dict[str, WordedScale]:
    """The scale of each column in words. Columns with fewer answers join those with more."""
    place = {column.name: at for at, column in enumerate(columns)}
    worded = [each for each in columns if _may_be_a_scale(each)]
    alike = grouped((frozenset(map(str.lower, each.seen.words)), each) for each in worded)
    pools: list[list[ColumnEvidence]] = []
    held: list[WordedScale] = []
    for _, group in sorted(alike.items(), key=lambda each: (-len(each[0]), -len(each[1]))):
        own = _pooled(group)
        for at, wider in enumerate(held):
            if _fits(own, wider) and _may_skip(group, pools[at], own, wider, place):
                pools[at] += group
                held[at] = _pooled(pools[at])
                break
        else:
            pools.append(group)
            held.append(own)
    return {name: scale for scale in held for name in scale.columns}


def _may_be_a_scale(column: ColumnEvidence) -> bool:
    seen = column.seen
    common = seen.words.most_common(FEW) if len(seen.words) > FEW else seen.words.items()
    if not seen.words or column.given or sum(n for _, n in common) < SHARED * seen.words.total():
        return False
    return len(seen.words) > 3 or not words.yes_no(seen.words)


def _pooled(columns: Sequence[ColumnEvidence]) -> WordedScale:
    cells = Counter[str]()
    for column in columns:
        cells.update(column.seen.words)
    return WordedScale(by_usual_spelling(cells), columns[0].lexicon, [c.name for c in columns])


def _fits(own: WordedScale, wider: WordedScale) -> bool:
    known = set(map(str.lower, wider.cells))
    shared = [count for word, count in own.cells.items() if word.lower() in known]
    return sum(shared) >= SHARED * own.cells.total() and len(shared) >= min(2, len(own.cells))


def _may_skip(
    group: Sequence[ColumnEvidence],
    pool: Sequence[ColumnEvidence],
    own: WordedScale,
    wider: WordedScale,
    place: dict[str, int],
) -> bool:
    """Whether the points that a group lacks went unchosen. If not, it has a shorter scale."""
    stems = {each.heading.stem for each in pool} - {""}
    if any(each.heading.stem in stems for each in group):
        return True
    near = any(abs(place[a.name] - place[b.name]) <= REACH for a in group for b in pool)
    said = set(map(str.lower, own.cells))
    if not wider.stock:
        given = sum(count for word, count in wider.cells.items() if word.lower() in said)
        return len(said) > 2 and (near or given >= SHARED * wider.cells.total())
    chosen = {score for word, score in wider.scores.items() if word.lower() in said}
    if len(chosen) < 2:
        return near and bool(chosen)
    skipped = {score for score in wider.scores.values() if min(chosen) < score < max(chosen)}
    by_chance = own.cells.total() < FEW_ANSWERS or (near and len(group) == 1)
    return len(skipped - chosen) <= by_chance
