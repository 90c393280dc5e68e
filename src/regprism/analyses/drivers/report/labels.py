"""What the report needs besides the tables, and the tables in the order in which it reads them."""

from collections.abc import Mapping, Set
from dataclasses import dataclass

import polars as pl

from regprism.analyses.survey_report.labels import SurveyLabels
from regprism.analyses.survey_report.metric import MetricWording
from regprism.analyses.survey_report.parts import once, shown
from regprism.prose import set_off
from regprism.runner import Part

LEAST_PER_SIDE = 10  # rows, for a cut to be shown
LEAST_UNHAPPY = 20  # for the body to give shares of them: of 5, "80%" is 4 people
SCENARIO = "scenario"


@dataclass(frozen=True)
class DriverLabels(SurveyLabels):
    ends: tuple[int, int]  # the innermost level of the unhappy, and that of the delighted
    scales: Mapping[str, Set[tuple[float, float]]]  # by player, the ends of its drivers' scales

    @property
    def ticks(self) -> bool:
        """Whether the drivers that get advice are yes/no answers, and not ratings."""
        kinds = {driver.meaning.kind for driver in self.outline.drivers if driver.meaning.priority}
        return kinds == {"yes/no"}

    @property
    def lift(self) -> str:
        """What a gain supposes, to go before "on" and a driver."""
        return "the better answer from everyone" if self.ticks else "everyone one point better"

    def lifting(self, term: str, label: str) -> str:
        """What one driver's gain supposes, to open a sentence."""
        if not self.ticks:
            return f"Everyone rating {set_off(label)} one point better"
        meaning = next(driver.meaning for driver in self.outline.drivers if driver.name == term)
        best = (min if meaning.sign < 0 else max)(meaning.answers, default=None)
        word = "no" if meaning.sign < 0 else "yes"
        answer = word if best is None else meaning.answers[best].lower()
        return f"Everyone saying {answer} to {set_off(label)}"

    def people(self, end: str) -> str:
        """Those at the bad ("low") or the good ("high") end of the outcome."""
        below = (end == "low") == (self.outline.outcome.sign >= 0)
        inner = self.ends[0 if end == "low" else 1]
        words = self.saying(*self.beyond(inner if below else inner - 1, end))
        return words.removeprefix("are ") if self.outline.levels.nps else f"those who {words}"


def beats_chance(part: Part[DriverLabels]) -> bool:
    return bool(part.table("model")["clear"][0])


def many_unhappy(part: Part[DriverLabels]) -> bool:
    outline = part.labels.outline
    cut = outline.levels.names[part.labels.ends[0] - (outline.outcome.sign < 0)]
    sides = part.table("importance_by_cut").filter(cut=cut)["n_smaller_side"]
    return bool((sides >= LEAST_UNHAPPY).any())


@once
def ranked(part: Part[DriverLabels]) -> pl.DataFrame:
    """The players, most important first."""
    return shown(part, "importance").sort("rank", maintain_order=True)


@once
def advised(part: Part[DriverLabels], priority: str) -> pl.DataFrame:
    """The players that firmly have that priority, with the most to gain first."""
    firm = ranked(part).filter("priority_firm", priority=priority)
    return firm.sort("fix_order", "room", descending=[False, True], maintain_order=True)


@once
def gains(part: Part[DriverLabels]) -> pl.DataFrame:
    """In the report's metric, the best first. `better` is a gain's size towards the good end."""
    wording = MetricWording.of(part)
    own = shown(part, "gains").filter(metric=wording.metric.name).drop_nulls("estimate")
    own = own.with_columns(better=pl.col("expected") * wording.good)
    return own.sort("better", descending=True, maintain_order=True)


@once
def recommended(part: Part[DriverLabels]) -> pl.DataFrame:
    """The clear gains of single drivers that may be advised on, the largest first."""
    return gains(part).filter("recommended")


@once
def best_rated(part: Part[DriverLabels]) -> pl.DataFrame:
    """The ratings, those that most people rate well first."""
    ratings = shown(part, "ratings")
    return ratings.sort("top2", descending=True, nulls_last=True, maintain_order=True)


@once
def by_cut(part: Part[DriverLabels]) -> dict[str, pl.DataFrame]:
    """The cuts with rows enough on both sides, by the levels on their good side."""
    levels, table = part.labels.outline.levels, shown(part, "importance_by_cut")
    table = table.filter(pl.col("n_smaller_side") >= LEAST_PER_SIDE)
    return {
        levels.span(*part.labels.beyond(levels.names.index(str(cut)), "high")): rows
        for (cut,), rows in table.group_by("cut", maintain_order=True)
    }


@once
def extremes(part: Part[DriverLabels], end: str) -> pl.DataFrame:
    """The dissatisfiers ("low") or enhancers ("high"), in their ranking."""
    found = shown(part, "dissatisfiers").filter(pl.col("shapley").is_not_null(), end=end)
    return found.sort(pl.col("shapley").round(14), descending=True, maintain_order=True)
