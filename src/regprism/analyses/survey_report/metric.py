"""How a report speaks of the metric: its name, its scores and its changes."""

from dataclasses import dataclass
from typing import Any

from regprism import words
from regprism.analyses.survey_report.labels import Own, SurveyLabels
from regprism.outline import Metric
from regprism.prose import plain, set_off
from regprism.runner import Part

TILE_LETTERS = 24


@dataclass(frozen=True)
class MetricWording:
    """How a report speaks of the metric. The mean of two answers is a share."""

    labels: SurveyLabels
    metric: Metric

    @classmethod
    def of(cls, part: Part[Own]) -> "MetricWording":
        return cls(part.labels, part.labels.outline.metric)

    @property
    def box(self) -> tuple[int, int] | None:
        levels = self.labels.outline.levels
        if self.metric.name == "mean" and len(levels) == 2 and not levels.banded:
            answers = [level.label for level in levels.each]
            is_yes = words.yes_no(answers) if all(answers) else None
            counted = 0 if is_yes and is_yes.get(answers[0]) else 1
            return counted, counted
        return self.metric.box

    @property
    def name(self) -> str:
        """To head a column or an axis."""
        if self.box:
            return f"Share who {self.labels.saying(*self.box)}"
        return "NPS" if self.metric.name == "nps" else self.labels.outcome

    @property
    def subject(self) -> str:
        """To open a sentence."""
        return f"The share who {self.labels.saying(*self.box)}" if self.box else self._named

    @property
    def _named(self) -> str:
        return "NPS" if self.metric.name == "nps" else set_off(self.labels.outcome)

    @property
    def object(self) -> str:
        """To stand inside one."""
        return f"t{self.subject[1:]}" if self.box else self._named

    @property
    def unit(self) -> float:
        """Points, for a change of 1 in the tables."""
        if self.metric.name != "mean" or not self.box:
            return 1
        low, high = (level.low for level in self.labels.outline.levels.each)
        return (100 if self.box[0] else -100) / (high - low)

    @property
    def good(self) -> int:
        """The sign of an improvement in the tables."""
        return 1 if self.metric.higher_is_better else -1

    @property
    def defined(self) -> list[str]:
        """A sentence on what is counted, where the words do not say."""
        if self.metric.name == "nps":
            return ["NPS is the share of promoters less the share of detractors."]
        if self.box and self.box[0] < self.box[1] and (said := self.labels.own_words(*self.box)):
            return [f"Those who {said} answered {self.labels.answers(*self.box, set_off)}."]
        return []

    def points(self, value: Any) -> Any:
        """A score as it is shown."""
        if self.metric.name != "mean" or not self.box:
            return value
        return (value - self.labels.outline.levels.each[1 - self.box[0]].low) * self.unit

    @property
    def axis(self) -> str:
        if self.box:
            return f"{self.name} (%)"
        return self.name if self.metric.name == "nps" else f"{self.name} (mean)"

    @property
    def change(self) -> str:
        return f"Change in {self.object}" + (" (points)" if self.box else "")

    def score(self, value: float, more: int = 0) -> str:
        """With so many more decimals than usual."""
        if self.box or self.metric.name == "nps":
            return f"{round(self.points(value), more) + 0.0:.{more}f}" + ("%" if self.box else "")
        return f"{value:,.{2 + more}f}" if more else number(value)

    def scores(self, one: float, other: float) -> tuple[str, str]:
        """Two scores, with a decimal more if they would otherwise read alike."""
        more = int(self.score(one) == self.score(other) and one != other)
        return self.score(one, more), self.score(other, more)

    def signed(self, change: float, roughly: bool = False) -> str:
        return ("\u2212" if change * self.unit < 0 else "+") + self.amount(change, roughly)

    def amount(self, change: float, roughly: bool = False) -> str:
        """The size of a change, without its sign."""
        size = abs(change * self.unit)
        if self.metric.name == "mean" and not self.box:
            return number(size)
        return f"{size:.1f} points" if size < (2.95 if roughly else 9.95) else f"{size:.0f} points"

    def stated(self, value: float) -> str:
        if self.box:
            about = "" if self.labels.own_words(*self.box) else f" for {self._named}"
            return f"{self.score(value)} {self.labels.saying(*self.box)}{about}."
        if self.metric.name == "nps":
            return f"NPS is {self.score(value)}."
        way = ", where lower is better" if self.good < 0 else ""
        return f"{self._named} averages {self.score(value)}{self._scale}{way}."

    @property
    def _scale(self) -> str:
        outcome, levels = self.labels.outline.outcome, self.labels.outline.levels.each
        known = outcome.worded or outcome.ends == (levels[0].low, levels[-1].high)
        ends = outcome.ends if known else None
        return f" on a scale of {plain(ends[0])} to {plain(ends[1])}" if ends else ""

    def highlight(self, value: float) -> tuple[str, str]:
        if self.box:
            return self.score(value), self.labels.saying(*self.box).removeprefix("are ")
        if self.metric.name == "nps":
            return self.score(value), "NPS"
        if fits_a_tile(self.name):
            return self.score(value), f"{self.name}, on average"
        return self.score(value), f"the average{self._scale}"


def fits_a_tile(label: str) -> bool:
    """A longer name would be cut short under a highlight. The findings give it."""
    return len(label) <= TILE_LETTERS


def number(value: float) -> str:
    """
    >>> [number(value) for value in (4.321, 0.0042, 12345.6)]
    ['4.32', '0.0042', '12,346']
    """
    size = abs(value)
    return f"{value:,.0f}" if size >= 100 else f"{value:.2g}" if 0 < size < 0.01 else f"{value:.2f}"
