"""Which column of the field book does what."""

from collections.abc import Sequence
from dataclasses import dataclass

from regprism.errors import Fix, InputError
from regprism.options.trials import FieldOptions
from regprism.prose import quoted
from regprism.reading.names import find, match
from regprism.reading.source import Source
from regprism.rows.segments import Segmenting

MAX_TREATMENTS = 5  # columns: `entry` and `factors`


@dataclass(frozen=True)
class BookRoles:
    """Column names."""

    traits: list[str]
    axes: dict[str, str]  # for `row` and `col`, if given
    treatments: list[str]  # the entries, then what is crossed with them
    factors: list[str]  # those treatments that may be doses
    main_plot: list[str]
    strips: list[str]
    blocks: list[str]
    covariates: list[str]
    by: Segmenting | None  # what tells the trials apart

    @classmethod
    def of(cls, source: Source, options: FieldOptions) -> "BookRoles":
        names, by = source.names, Segmenting.of(options.by, source)
        asked = {"row": options.row, "col": options.col}
        axes = {key: find(name, names) for key, name in asked.items() if name is not None}
        if len(set(axes.values())) < len(axes):
            raise InputError(
                "`row` and `col` name the same column.",
                Fix("The plots lie in a single line", {"col": None}),
            )
        entries = [] if options.entry is None else [find(options.entry, names)]
        blocks, factors = match(options.block, names), match(options.factors, names)
        main_plot, strips = match(options.main_plot, names), match(options.strips, names)
        treatments = list(dict.fromkeys([*entries, *factors]))
        grouping = [*blocks, *(by.columns if by else ())]
        layout = [*axes.values(), *treatments, *grouping]
        covariates = match(options.covariates, names, [*layout, *match(options.y, names, names)])
        traits = match(options.y, names, [*layout, *covariates])
        if not traits:
            raise InputError("`y` matches no column that is free to be a trait. Name the trait.")
        if both := [name for name in traits if name in (*layout, *covariates)]:
            raise InputError(f"{quoted(both)} cannot be the trait and also describe the plots.")
        if both := [name for name in treatments if name in (*grouping, *covariates)]:
            raise InputError(
                f"{quoted(both)} cannot name the entries or a factor, and also the blocks, trials "
                "or covariates."
            )
        if options.checks and not treatments:
            raise InputError("`checks` names entries, so it needs `entry` too.")
        _check_treatments(treatments, factors, main_plot, strips)
        return cls(traits, axes, treatments, factors, main_plot, strips, blocks, covariates, by)

    @property
    def treatment_keys(self) -> list[str]:
        return ["entry", *(f"factor{number}" for number in range(1, len(self.treatments)))]

    @property
    def block_keys(self) -> list[str]:
        return [f"block{level}" for level in range(len(self.blocks))]

    @property
    def covariate_keys(self) -> list[str]:
        return [f"covariate{number}" for number in range(len(self.covariates))]

    @property
    def naming(self) -> dict[str, str]:
        """The columns that hold names, by key."""
        treatments = zip(self.treatment_keys, self.treatments, strict=False)
        return dict([*treatments, *zip(self.block_keys, self.blocks, strict=True)])

    @property
    def described(self) -> dict[str, str]:
        """All columns that describe a plot, by key."""
        covariates = zip(self.covariate_keys, self.covariates, strict=True)
        return self.axes | self.naming | dict(covariates)

    def source_name(self, source: Sequence[int]) -> str:
        return ":".join(self.treatments[number] for number in source)


def _check_treatments(
    treatments: list[str], factors: list[str], main_plot: list[str], strips: list[str]
) -> None:
    if others := [name for name in dict.fromkeys([*main_plot, *strips]) if name not in treatments]:
        raise InputError(
            f"`main_plot` and `strips` name treatments, but {quoted(others)} is not in `entry` or "
            "`factors`.",
            Fix("It is a factor", {"factors": [*factors, *others]}),
        )
    if len(treatments) > MAX_TREATMENTS:
        raise InputError(f"`entry` and `factors` take at most {MAX_TREATMENTS} columns together.")
    if len(strips) not in (0, 2) or set(strips) & set(main_plot):
        whole = list(dict.fromkeys([*main_plot, *strips]))
        raise InputError(
            "`strips` takes the two treatments that cross each other, and neither in `main_plot`.",
            Fix("It was applied to whole plots", {"strips": None, "main_plot": whole}),
        )
