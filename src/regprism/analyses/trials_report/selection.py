"""A selection, at the head of a trial's or a series' report."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import polars as pl

from regprism.analyses.trials_report.suspects import SetAside
from regprism.analyses.trials_report.wording import decimals_for
from regprism.document import Bars, Chart, Columns, Document, Scatter, Series, Table
from regprism.prose import counted, listed, named, part_shown, plain, set_off
from regprism.runner import Part, Parts

Exhibit = TypeVar("Exhibit", Chart, Table)

SURE = 0.8  # past it, chances have proved too high on real series
NAMED, LABELLED, BARS, RUNNERS_UP, MOST_TRAITS = 12, 15, 14, 3, 6
MOST_SEGMENTS = 3  # in the body
ADVANCES, DROPPED = pl.col("decision") == "advance", pl.col("decision") == "drop"
BARRED = {"limit": "fails a limit", "trials": "too few trials"}
ABOUT = {
    "selection": "Each entry's decision, with its reason, index and estimates.",
    "response": "What those that advance are expected to gain in each trait.",
}


def led_by_selection(describe: Callable[[Parts[Any]], Document], parts: Parts[Any]) -> Document:
    """The report that `describe` gives, after any selection. Everyone together comes first."""
    document = describe(parts)
    combined = {**(parts.overall.combined if parts.overall else {}), **parts.combined}
    views = [SelectionView(part, name) for name, part in combined.items() if part.tables]
    if not views:
        return document
    first, *others = views
    said = [first.led(sentence) for sentence in first.findings()]
    briefs = [view.led(view.decision()) for view in others]
    # What was set aside changes the decision, so it must stay in the body.
    first_of_all = [each for each in document.findings if isinstance(each, SetAside)]
    rest = [each for each in document.findings if not isinstance(each, SetAside)]
    return replace(
        document,
        title=f"Selection: {document.title.partition(': ')[2]}",
        findings=[*said, *first_of_all, *briefs[:MOST_SEGMENTS], *rest],
        further=[*briefs[MOST_SEGMENTS:], *document.further],
        highlights=list(first.highlights()),
        caveats=[*map(first.led, first.caveats()), *document.caveats],
        method=[*document.method, *first.method()],
        charts=[*first.charts(), *_first_in_body(document.charts)],
        tables=[
            *first.tables(),
            *(view.advance_list(True) for view in others),
            *_first_in_body(document.tables),
        ],
        main_table="selection",
        about={**document.about, **ABOUT},
    )


def _first_in_body(exhibits: Sequence[Exhibit]) -> list[Exhibit]:
    """A meeting on several traits has little use for each one's own story."""
    first = next((exhibit for exhibit in exhibits if not exhibit.appendix), None)
    return [replace(exhibit, appendix=exhibit is not first) for exhibit in exhibits]


@dataclass(frozen=True)
class SelectionView:
    part: Part[None]
    segment: str

    @cached_property
    def entries(self) -> pl.DataFrame:
        return self.part.table("selection")

    @cached_property
    def traits(self) -> list[dict[str, Any]]:
        """The rows of `response`, the weightiest first, each with its `column` in `selection`."""
        rows, names = self.part.table("response").to_dicts(), self.entries.columns
        for row, column in zip(rows, names[names.index("reason") + 1 :], strict=False):
            limited = row["lower_limit"] is not None or row["upper_limit"] is not None
            row.update(column=column, counts=bool(row["weight"]) or limited)
        return sorted(rows, key=lambda row: (-abs(row["weight"]), not row["counts"]))

    @cached_property
    def advancing(self) -> pl.DataFrame:
        return self.entries.filter(ADVANCES)

    @property
    def candidates(self) -> int:
        return self.entries.filter(ADVANCES | DROPPED).height

    def led(self, sentence: str) -> str:
        return f"{set_off(self.segment)}: {sentence}" if self.segment else sentence

    def headline(self) -> str:
        verb = "advances" if self.advancing.height == 1 else "advance"
        return f"{self.advancing.height:,} of {counted(self.candidates, 'candidate')} {verb}"

    def decision(self) -> str:
        names = self.advancing["entry"]
        if len(names) <= NAMED:
            return f"{self.headline()}: {named(names, NAMED)}."
        if self.advancing["rank"].count():
            return f"{self.headline()}, led by {named(names[:3])}."
        return f"{self.headline()}: all that meet the limits."

    def findings(self) -> Iterator[str]:
        yield " ".join([self.decision(), *self._barred()])
        gains = (
            f"{_gain(trait)} in {set_off(trait['label'])}{_share(trait)}"
            for trait in self.traits[:MOST_TRAITS]
        )
        who = "the one that advances is" if self.advancing.height == 1 else "those that advance are"
        yield f"Against the average candidate, {who} expected to show {listed(gains)}."
        close = self.entries.filter("close_call").sort("chance", descending=True)
        sides = [
            f"{_with_chances(rows)} {verbs[rows.height > 1]}"
            for rows, verbs in (
                (close.filter(ADVANCES), ("advances", "advance")),
                (close.filter(DROPPED), ("is dropped", "are dropped")),
            )
            if rows.height
        ]
        if sides:
            yield f"Close calls, with each one's chance of truly belonging: {'; '.join(sides)}."

    def _barred(self) -> Iterator[str]:
        """Those that a rule kept out, and which of them the index would have taken."""
        last = self.advancing["rank"].max()
        for cause, verbs in (
            ("limit", ("fails a limit", "fail a limit")),
            ("trials", ("has too few trials", "have too few trials")),
        ):
            barred = self.entries.filter(cause=cause)
            better = barred.filter(pl.col("rank") < (last or 0))["entry"]
            if barred.height:
                verb = "ranks" if len(better) == 1 else "rank"
                among = f", among them {named(better, 3)}, which {verb} higher" * bool(len(better))
                who = (
                    f"Of the others, {barred.height:,}"
                    if barred.height > 1
                    else set_off(barred["entry"][0])
                )
                yield f"{who} {verbs[barred.height > 1]}{among if barred.height > 1 else ''}."

    def highlights(self) -> Iterator[tuple[str, str]]:
        yield f"{self.advancing.height:,}", f"of {counted(self.candidates, 'candidate')} advance"
        for trait in self.traits[:2]:
            yield _gain(trait), f"expected in {_named(trait)}"

    def caveats(self) -> Iterator[str]:
        if len(thin := self.advancing.filter("thinly_tested")["entry"]):
            verb = "advances" if len(thin) == 1 else "advance"
            yield f"{named(thin, 5)} {verb} on far fewer plots than the other candidates have."
        lacking = self.entries.filter(ADVANCES | DROPPED).drop_nulls("lacks")
        if lacking.height:
            among = lacking.filter(ADVANCES)["entry"]
            verb = "advances" if len(among) == 1 else "advance"
            yield (
                f"{counted(lacking.height, 'candidate has', 'candidates have')} no result for "
                f"{listed(lacking['lacks'].unique(maintain_order=True), 3, 'or')}, which counts "
                "neither way." + f" Of those, {named(among, 5)} {verb}." * bool(len(among))
            )

    def method(self) -> Iterator[str]:
        weighted = [trait for trait in self.traits if trait["weight"]]
        if len(weighted) > 1:
            weights = (
                f"{trait['weight']:+.3g} for {set_off(trait['label'])}" for trait in weighted
            )
            yield f"The index counts {listed(weights)}, each per genetic standard deviation."
        limits = [
            f"{side} limit of {plain(trait[limit])} in {set_off(trait['label'])}"
            for trait in self.traits
            for limit, side in (("lower_limit", "a lower"), ("upper_limit", "an upper"))
            if trait[limit] is not None
        ]
        if limits:
            yield f"Candidates must meet {listed(limits)}."
        yield (
            "The selection uses estimates with their luck taken out. A chance is that of advancing "
            "if every entry's true values were known. Checks do not compete."
        )

    def charts(self) -> Iterator[Chart]:
        lead, *others = self.traits
        if others:
            counting = [trait for trait in others if trait["counts"]] or others
            yield self._trade_off(lead, min(counting, key=lambda trait: trait["improvement"]))
        if self.entries["rank"].count():
            yield self._index()

    def _trade_off(self, across: dict[str, Any], up: dict[str, Any]) -> Scatter:
        both = self.entries.drop_nulls([across["column"], up["column"]])
        few = both.filter(ADVANCES).head(LABELLED)["entry"].implode()
        is_named = pl.col("entry").is_in(few) | pl.col("close_call")
        is_named |= (pl.col("rank") <= RUNNERS_UP).fill_null(False)  # even if a limit bars them
        is_named |= (pl.col("decision") == "check") & (pl.len() <= LABELLED // 3)
        series = []
        barred = pl.col("cause") == "limit"
        for name, chosen in (
            ("Dropped", DROPPED & ~barred),
            ("Advance", ADVANCES),
            ("Fail a limit", barred),
            ("Checks", pl.col("decision") == "check"),
        ):
            rows = both.filter(chosen)
            labels = rows.select(pl.when(is_named).then("entry").otherwise(pl.lit(""))).to_series()
            y, x = (rows[trait["column"]].to_list() for trait in (up, across))
            if rows.height:
                series.append(Series(name, y, x, labels=labels.to_list(), muted=name == "Dropped"))
        guides = [_limit(trait) for trait in (across, up)]
        return Scatter(
            title=self.led(
                f"The selection brings {_gain(across)} in {_named(across)} and "
                f"{_gain(up)} in {_named(up)}"
            ),
            caption="Each point is an entry. A line marks the trait's limit or, where it has none, "
            "the average candidate.",
            series=series,
            x_axis=across["label"],
            y_axis=up["label"],
            x_guide=guides[0],
            y_guide=guides[1],
        )

    def _index(self) -> Bars:
        ranked = self.entries.drop_nulls("rank").sort("rank")
        shown = ranked.head(BARS)
        index, error = shown["index"], shown["std_error"]
        pale = (shown["decision"] != "advance").to_list()
        lower, upper = (index - error).to_list(), (index + error).to_list()
        return Bars(
            title=self.led(self.headline()),
            caption="The index is 0 for the average candidate. Whiskers are one standard error, "
            f"and pale bars are dropped.{part_shown(shown.height, ranked.height, 'candidates')}",
            categories=shown["entry"].to_list(),
            series=[Series("Index", index.to_list(), lower=lower, upper=upper, pale=pale)],
            axis="Index",
            marks=[BARRED.get(cause, "") for cause in shown["cause"]],
        )

    def tables(self) -> Iterator[Table]:
        yield self.advance_list(appendix=False)
        written = {"candidates": "All candidates", "advanced": "Advancing", "checks": "Checks"}
        rows = [
            {"label": trait["label"], "gain": _gain(trait) + _share(trait)}
            | {name: _number(trait[name], trait) for name in written}
            for trait in self.traits
        ]
        shown: Columns = {
            "label": ("Trait", "text"),
            **{name: (header, "text") for name, header in written.items()},
            "gain": ("Expected gain", "text"),
        }
        title = self.led("What the selection is expected to gain")
        yield Table.of(title, pl.DataFrame(rows), shown, appendix=False, tidy="response")

    def advance_list(self, appendix: bool) -> Table:
        dropped = self.entries.filter(DROPPED)
        near = dropped.filter(pl.col("close_call") | (pl.int_range(pl.len()) < RUNNERS_UP))
        rows = pl.concat([self.advancing, near])
        rows = rows.with_columns(chance=pl.Series(map(_chance, rows["chance"]), dtype=pl.String))
        shown: Columns = {
            "entry": ("Entry", "text"),
            "decision": ("Decision", "text"),
            "chance": ("Chance", "text"),
            **{t["column"]: (t["label"], "number") for t in self.traits[:MOST_TRAITS]},
            "reason": ("Reason", "text"),
        }
        caption = "Those that advance, and the nearest of the others. The chance is that of truly "
        caption += "belonging among those kept."
        title = self.led("The advance list")
        return Table.of(title, rows, shown, caption, appendix=appendix, tidy="selection")


def _limit(trait: dict[str, Any]) -> float:
    limits = (trait[name] for name in ("upper_limit", "lower_limit", "candidates"))
    return float(next(limit for limit in limits if limit is not None))


def _chance(chance: float | None) -> str:
    return "" if chance is None else f"over {SURE:.0%}" if chance > SURE else f"{chance:.0%}"


def _with_chances(rows: pl.DataFrame) -> str:
    pairs = rows["entry", "chance"].iter_rows()
    return listed(f"{set_off(entry)} ({_chance(chance)})" for entry, chance in pairs)


def _number(value: float | None, trait: dict[str, Any], sign: str = "") -> str | None:
    """To a twentieth or so of the trait's genetic spread."""
    spread = max(trait["genetic_sd"], abs(trait["candidates"]) / 1e4) or 1
    return None if value is None else f"{value:{sign}z,.{decimals_for(spread)}f}"


def _gain(trait: dict[str, Any]) -> str:
    return str(_number(trait["gain"], trait, "+"))


def _named(trait: dict[str, Any]) -> str:
    """Beside its gain, whose sign does not say which way is good."""
    name = set_off(trait["label"])
    return f"{name} (worse)" if trait["improvement"] < 0 else name


def _share(trait: dict[str, Any]) -> str:
    """In brackets: the gain in percent, and whether it is for the worse."""
    percent = trait["percent"]
    said = [] if percent is None else [f"{percent:+z.{0 if abs(percent) >= 10 else 1}f}%"]
    said += ["worse"] if trait["improvement"] < 0 else []
    return f" ({', '.join(said)})" if said else ""
