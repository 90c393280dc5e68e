"""One control for each kind of option: its value as the page holds it, and as a call takes it.

The page draws each `widget` in static/controls.js.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from regprism.analyses.browsing import ENCODINGS, as_text, columns_meant
from regprism.options import by_column, columns, scalars, selection, surveys, trials, values
from regprism.options.declaring import Option
from regprism.prose import grouped
from regprism.spelling import typed_words

JSON = Any

DATE_FORMATS = {
    "%d/%m/%Y": "31/12/2024",
    "%m/%d/%Y": "12/31/2024",
    "%d/%m/%y": "31/12/24",
    "%m/%d/%y": "12/31/24",
    "%y/%m/%d": "24/12/31",
    "%d.%m.%Y": "31.12.2024",
    "%d.%m.%y": "31.12.24",
    "%d-%m-%Y": "31-12-2024",
    "%m-%d-%Y": "12-31-2024",
    "%d-%m-%y": "31-12-24",
    "%y-%m-%d": "24-12-31",
    "%d/%m/%Y %H:%M": "31/12/2024 18:30",
    "%m/%d/%Y %H:%M": "12/31/2024 18:30",
    "%d/%m/%Y %H:%M:%S": "31/12/2024 18:30:59",
    "%m/%d/%Y %H:%M:%S": "12/31/2024 18:30:59",
    "%Y%m%d": "20241231",
    "%d%m%Y": "31122024",
    "%Y%m": "202412",
    "%m/%y": "12/24",
    "%b-%y": "Dec-24",
}
SET_ASIDE = {
    "impossible": "Those that cannot be right",
    "suspect": "Those, and the outliers too",
    "none": "None but those that I tick",
}


@dataclass(frozen=True)
class Control:
    """As it stands, it serves an option whose typed value is also its raw one."""

    option: Any
    names: Sequence[str]  # of the file's columns

    widget: ClassVar[str]

    def value(self, raw: Any) -> JSON:
        """What the page shows for a raw value, however that was written."""
        if raw is None and self.option.default is None:
            return None
        return self.shown(self.option.value_of(raw, self.names))

    def checked(self, value: JSON) -> Any:
        """The raw value for what the page sent, or None if that says nothing yet."""
        raw = None if value in (None, "", []) else self.raw(value)
        if raw in (None, [], {}) or raw == self.option.default:
            return None
        self.option.parse(raw, self.names)
        return raw

    def shown(self, parsed: Any) -> JSON:
        return parsed

    def raw(self, value: JSON) -> Any:
        return value

    def settings(self) -> dict[str, JSON]:
        return {}

    def columns_in(self, value: JSON) -> list[str]:
        return []

    def without(self, value: JSON, gone: Collection[str]) -> JSON:
        """The value less some of its columns."""
        return None

    def meant(self, patterns: Sequence[str]) -> list[str]:
        found = (name for each in patterns for name in columns_meant(each, self.names))
        return list(dict.fromkeys(found))


class SwitchControl(Control):
    widget = "switch"


class TextControl(Control):
    widget = "text"


class NumberControl(Control):
    widget = "number"


class RatioControl(Control):
    widget = "ratio"


class SheetControl(Control):
    widget = "sheet"


class PowersControl(Control):
    widget = "powers"


class ChoiceControl(Control):
    widget = "choice"

    def choices(self) -> Mapping[Any, str]:
        return dict(self.option.choices)

    def settings(self) -> dict[str, JSON]:
        return {"choices": list(self.choices().items())}


class EncodingControl(ChoiceControl):
    def choices(self) -> Mapping[Any, str]:
        return {"utf-8": "Unicode (UTF-8)", "utf-16": "Unicode (UTF-16)", **ENCODINGS}


class DateFormatControl(ChoiceControl):
    def choices(self) -> Mapping[Any, str]:
        return DATE_FORMATS


class ColumnsControl(Control):
    """A list of names, also where there can be only one."""

    widget = "columns"

    def shown(self, parsed: Any) -> JSON:
        return self.meant(parsed) if self.option.many else [parsed]

    def raw(self, value: JSON) -> Any:
        return value[0] if len(value) == 1 else value

    def settings(self) -> dict[str, JSON]:
        return {"many": self.option.many}

    def columns_in(self, value: JSON) -> list[str]:
        return list(value)

    def without(self, value: JSON, gone: Collection[str]) -> JSON:
        return [name for name in value if name not in gone]


class FlaggingControl(ColumnsControl):
    """The study spells a bare switch as the outcomes' names, which are all that is shown."""

    def shown(self, parsed: columns.Flagged) -> JSON:
        return self.meant(parsed.columns)

    def raw(self, value: JSON) -> Any:
        return value


class WeightsControl(ColumnsControl):
    """False stands for no weights, even if the file names some."""

    widget = "weights"

    def shown(self, parsed: str | bool) -> JSON:
        return [parsed] if isinstance(parsed, str) else parsed and []

    def raw(self, value: JSON) -> Any:
        return value and super().raw(value)

    def columns_in(self, value: JSON) -> list[str]:
        return list(value or [])


class GroupersControl(ColumnsControl):
    """A date's period goes by the name that the page is given for it."""

    def shown(self, parsed: Any) -> JSON:
        return list(map(str, parsed if self.option.many else [parsed]))

    def settings(self) -> dict[str, JSON]:
        return super().settings() | {"periods": list(columns.PERIODS)}

    def columns_in(self, value: JSON) -> list[str]:
        return [columns.Grouper.of(name, self.names).column for name in value]

    def without(self, value: JSON, gone: Collection[str]) -> JSON:
        pairs = zip(value, self.columns_in(value), strict=True)
        return [name for name, column in pairs if column not in gone]


class ValuesControl(Control):
    widget = "values"

    def shown(self, parsed: Any) -> JSON:
        return list(parsed) if self.option.many else [parsed]

    def raw(self, value: JSON) -> Any:
        return value if self.option.many else value[0]

    def settings(self) -> dict[str, JSON]:
        return {"many": self.option.many, "of": self.option.of}


class PairControl(ValuesControl):
    widget = "pair"

    def raw(self, value: JSON) -> Any:
        return None if None in value else value


class OrderControl(ValuesControl):
    widget = "order"


class RulesControl(Control):
    """A list of rules, each of some `columns` and a `value`. One with no columns is bare."""

    widget = "rules"
    editor: ClassVar[str]  # of a rule's value

    def shown(self, parsed: by_column.ByColumn[Any]) -> JSON:
        named = grouped((value, name) for name, value in parsed.named)
        return [
            *({"columns": None, "value": self.shown_one(value)} for value in parsed.bare),
            *(
                {"columns": self.meant(names), "value": self.shown_one(v)}
                for v, names in named.items()
            ),
        ]

    def raw(self, value: JSON) -> Any:
        bare, named = [], dict[str, Any]()
        for rule in (rule for rule in value if self.is_whole(rule["value"])):
            if rule["columns"] is None:
                bare.append(self.bare(rule["value"]))
            for name in rule["columns"] or ():
                named[name] = self.joined(named.get(name), rule["value"])
        return [*bare, *filter(None, [named])] if bare else named

    def shown_one(self, parsed: Any) -> JSON:
        return parsed

    def is_whole(self, value: JSON) -> bool:
        return value not in (None, "", [])

    def bare(self, value: JSON) -> Any:
        return value

    def joined(self, earlier: Any, value: JSON) -> Any:
        """Where two rules name one column."""
        return value

    def settings(self) -> dict[str, JSON]:
        return {"editor": self.editor}

    def columns_in(self, value: JSON) -> list[str]:
        return [name for rule in value for name in rule["columns"] or ()]

    def without(self, value: JSON, gone: Collection[str]) -> JSON:
        return [
            rule | {"columns": rule["columns"] and [n for n in rule["columns"] if n not in gone]}
            for rule in value
        ]


class LabelsControl(RulesControl):
    editor = "text"


class AmountsControl(RulesControl):
    editor = "number"


class ChoiceByColumnControl(RulesControl):
    editor = "choice"

    def settings(self) -> dict[str, JSON]:
        return super().settings() | {"choices": list(self.option.choices.items())}


class ScaleControl(RulesControl):
    editor = "span"

    def is_whole(self, value: JSON) -> bool:
        return bool(value) and None not in value


class CodesControl(RulesControl):
    editor = "codes"

    def shown_one(self, parsed: Any) -> JSON:
        return list(map(as_text, parsed))

    def joined(self, earlier: Any, value: JSON) -> Any:
        return list(dict.fromkeys([*(earlier or ()), *value]))


class RecodeControl(RulesControl):
    """Pairs of an old value and a new one, which is null for a gap."""

    editor = "changes"

    def shown_one(self, parsed: Any) -> JSON:
        return [[as_text(old), new] for old, new in parsed]

    def bare(self, value: JSON) -> Any:
        return typed_words({"": dict(value)})[0].removeprefix("=")  # a mapping would name columns

    def joined(self, earlier: Any, value: JSON) -> Any:
        return (earlier or {}) | dict(value)


class GroupsControl(RulesControl):
    """A rule's value is the group's name."""

    editor = "text"

    def shown(self, parsed: Any) -> JSON:
        return [{"columns": self.meant(members), "value": name} for name, members in parsed]

    def raw(self, value: JSON) -> Any:
        return {rule["value"]: rule["columns"] for rule in value if all(rule.values())}


class FiltersControl(Control):
    """For each `column`, its `conditions`: the values that go with each sign."""

    widget = "filters"

    def shown(self, parsed: Sequence[values.Filter]) -> JSON:
        rules: list[JSON] = []
        for asked in parsed:
            column, last = self.meant([asked.column])[0], rules[-1] if rules else None
            is_range = last and {asked.sign, *last["conditions"]} <= {*values.BOUNDS}
            if (
                not (last and is_range and last["column"] == column)
                or asked.sign in last["conditions"]
            ):
                rules.append({"column": column, "conditions": {}})
            rules[-1]["conditions"][asked.sign] = list(map(as_text, asked.values))
        return rules

    def raw(self, value: JSON) -> Any:
        """A bound is text: that alone tells < from <= in Python, a job and the shell alike."""
        return [
            f"{rule['column']}{sign}{as_text(given[0])}"
            if sign in values.BOUNDS
            else {rule["column"] + sign.removesuffix("="): given}
            for rule in value
            for sign, given in rule["conditions"].items()
            if rule["column"] and given
        ]

    def columns_in(self, value: JSON) -> list[str]:
        return [rule["column"] for rule in value]

    def without(self, value: JSON, gone: Collection[str]) -> JSON:
        return [rule for rule in value if rule["column"] not in gone]


class LimitsControl(FiltersControl):
    def shown(self, parsed: Any) -> JSON:
        return super().shown(
            [values.Filter(each.trait, each.sign, (each.bound,)) for each in parsed]
        )

    def settings(self) -> dict[str, JSON]:
        return {"ranges_only": True}


class EntriesControl(Control):
    """Rules of a `column` and its `values`. With no column, the values are the entries' names."""

    widget = "entries"

    def shown(self, parsed: Sequence[values.Mention]) -> JSON:
        found = grouped(
            (each.column, as_text(value))
            if each.column in self.names or not each.text
            else (None, each.text)
            for each in parsed
            for value in each.values
        )
        return [{"column": c, "values": list(dict.fromkeys(own))} for c, own in found.items()]

    def raw(self, value: JSON) -> Any:
        names = [name for rule in value if not rule["column"] for name in rule["values"]]
        marks = {rule["column"]: rule["values"] for rule in value if all(rule.values())}
        return [*names, *filter(None, [marks])] if names else marks

    def columns_in(self, value: JSON) -> list[str]:
        return [rule["column"] for rule in value if rule["column"]]

    def without(self, value: JSON, gone: Collection[str]) -> JSON:
        return [rule for rule in value if rule["column"] not in gone]


class LevelsControl(Control):
    """A count of bands, "nps", or each band's two ends."""

    widget = "levels"

    def raw(self, value: JSON) -> Any:
        if not isinstance(value, list):
            return value
        bands = [surveys.band_name(*map(as_text, band)) for band in value if None not in band]
        return ",".join(bands) if len(bands) > 1 else None


class TrendTermsControl(Control):
    """Each term's degree in the rows and in the columns."""

    widget = "terms"

    def raw(self, value: JSON) -> Any:
        return [f"r{row}" * bool(row) + f"c{col}" * bool(col) for row, col in value]


class SetAsideControl(Control):
    widget = "aside"

    def shown(self, parsed: trials.SetAsideRule) -> JSON:
        return {"level": parsed.level, "records": sorted(parsed.records)}

    def raw(self, value: JSON) -> Any:
        return [value["level"], *value["records"]] if value["records"] else value["level"]

    def settings(self) -> dict[str, JSON]:
        return {"choices": list(SET_ASIDE.items())}


class QuotaControl(Control):
    widget = "quota"

    def shown(self, parsed: selection.Quota) -> JSON:
        amount = round(100 * parsed.amount, 9) if parsed.is_share else parsed.amount
        return {"amount": amount, "percent": parsed.is_share}

    def raw(self, value: JSON) -> Any:
        amount = value["amount"]
        return f"{as_text(amount)}%" if value["percent"] and amount is not None else amount


class GridControl(Control):
    """The text before, between and after the two parts of a name, and which part comes first."""

    widget = "grid"

    def shown(self, parsed: str) -> JSON:
        before, first, between, _, after = [*re.split(r"\{(driver|item)\}", parsed), *[""] * 4][:5]
        return {"before": before, "first": first or "driver", "between": between, "after": after}

    def raw(self, value: JSON) -> Any:
        second = "item" if value["first"] == "driver" else "driver"
        return (
            f"{value['before']}{{{value['first']}}}{value['between']}{{{second}}}{value['after']}"
        )


CONTROLS: dict[type, type[Control]] = {
    scalars.SwitchOption: SwitchControl,
    scalars.ChoiceOption: ChoiceControl,
    scalars.NumberOption: NumberControl,
    scalars.RatioOption: RatioControl,
    scalars.PowersOption: PowersControl,
    scalars.TextOption: TextControl,
    scalars.EncodingOption: EncodingControl,
    scalars.DateFormatOption: DateFormatControl,
    scalars.GridOption: GridControl,
    scalars.SheetOption: SheetControl,
    columns.ColumnOption: ColumnsControl,
    columns.ColumnsOption: ColumnsControl,
    columns.WeightsOption: WeightsControl,
    columns.FlaggingOption: FlaggingControl,
    columns.GrouperOption: GroupersControl,
    columns.GroupersOption: GroupersControl,
    by_column.CodesOption: CodesControl,
    by_column.RecodeOption: RecodeControl,
    by_column.ScaleOption: ScaleControl,
    by_column.LabelsOption: LabelsControl,
    by_column.ChoiceByColumnOption: ChoiceByColumnControl,
    by_column.AmountsOption: AmountsControl,
    by_column.GroupsOption: GroupsControl,
    values.FiltersOption: FiltersControl,
    values.ValueOption: ValuesControl,
    values.ValuesOption: ValuesControl,
    values.PairOption: PairControl,
    values.OrderOption: OrderControl,
    values.EntriesOption: EntriesControl,
    surveys.LevelsOption: LevelsControl,
    trials.TrendTermsOption: TrendTermsControl,
    trials.SetAsideOption: SetAsideControl,
    selection.LimitsOption: LimitsControl,
    selection.QuotaOption: QuotaControl,
}


def control_for(option: Option[Any, Any], names: Sequence[str]) -> Control:
    """That of the option's class, or of its nearest base that has one."""
    for kind in type(option).__mro__:
        if kind in CONTROLS:
            return CONTROLS[kind](option, names)
    raise NotImplementedError(f"The app has no control for a {type(option).__name__}.")
