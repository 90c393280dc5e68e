"""The one Result that every analysis returns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import polars as pl

from regprism.document import Document
from regprism.errors import InputError
from regprism.job import Job
from regprism.notes import masked, reworded
from regprism.parallel import refuse_fork
from regprism.progress import progress, reporting_to
from regprism.reading.frames import to_pandas
from regprism.reading.opening import Data, open_source
from regprism.reading.source import Source
from regprism.spelling import PYTHON, Dialect, Keywords

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from regprism.report.exports import Export

    class Frame(pl.DataFrame, Any):  # type: ignore[misc]
        """A polars frame, or a pandas one if pandas went in."""

else:
    Frame = pl.DataFrame

# A function stands for a table that is built on first use.
TableOrRecipe = pl.DataFrame | Callable[[], pl.DataFrame]

READ_ALIKE = ("decimal", "encoding", "date_format")  # in the rows given to `predict`


class Tables(Mapping[str, Any]):
    """Tidy tables by name: pandas frames if pandas went in, otherwise polars."""

    def __init__(self, tables: dict[str, TableOrRecipe], pandas: bool) -> None:
        self._tables = tables
        self._pandas = pandas

    def as_polars(self) -> "Tables":
        return Tables(self._tables, pandas=False)

    def stored(self, name: str) -> pl.DataFrame:
        """As it was made, with any NaN still in it."""
        refuse_fork()
        table = self._tables[name]
        if callable(table):
            table = self._tables[name] = table()
        return table

    def with_table(self, name: str, table: TableOrRecipe) -> "Tables":
        return Tables({**self._tables, name: table}, self._pandas)

    def like_these(self, table: pl.DataFrame) -> Any:
        """A table as the user gets it."""
        return to_pandas(table) if self._pandas else table.fill_nan(None)

    def __getitem__(self, name: str) -> Any:
        return self.like_these(self.stored(name))

    def __contains__(self, name: object) -> bool:
        return name in self._tables

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        return f"Tables({', '.join(self)})"


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """The answer to one call: `tables` (each also an attribute), `notes`, and a report.

    Each analysis has a subclass that declares its tables. The functions that a result holds must
    pickle: module-level ones, partials or bound methods.
    """

    analysis: str
    tables: Tables
    _notes: Callable[[], Sequence[str]]  # some wait for a table that is made when asked for
    _describe: Callable[[], Document]
    _predict: Callable[..., pl.DataFrame] | None = None  # takes the new data as a Source
    _inputs: tuple[Path, ...] = ()
    _options: Mapping[str, Any] = field(default_factory=dict)  # of the call, with defaults
    _inferred: tuple[Mapping[str, Any], ...] = ()  # for each outcome, its guesses as options
    _dialect: Dialect = PYTHON  # in which the notes spell options
    call: str = ""
    _overall: "Result | None" = None
    _scenario: Callable[[Any], pl.DataFrame] | None = None  # what a subclass offers as `scenario`
    _codebook: "Callable[[], Result] | None" = None

    @classmethod
    def of(
        cls,
        analysis: str,
        source: Source,
        tables: Mapping[str, TableOrRecipe],
        notes: list[str],
        describe: Callable[[], Document],
        predict: Callable[..., pl.DataFrame] | None = None,
    ) -> "Result":
        """What an analysis ends with. The source's own notes come first."""
        said = tuple(dict.fromkeys([*source.notes, *notes]))
        made = Tables(dict(tables), source.pandas)
        in_full = partial(_withholding_nothing, describe, made.as_polars(), said)
        return cls(analysis, made, partial(list, said), in_full, predict, source.paths)

    def amended(self, kind: "type[Result] | None" = None, **changes: Any) -> "Result":
        """A copy with those fields changed, and of another `kind` if given; `overall` too."""
        overall = self.overall and self.overall.amended(kind, **changes)
        fields: dict[str, Any] = {**vars(self), **changes, "_overall": overall}
        return (kind or type(self))(**fields)

    @classmethod
    def table_names(cls) -> list[str]:
        return [name for name, kind in cls.__annotations__.items() if kind is Frame]

    @property
    def overall(self) -> Self | None:
        """With `by`, the result for everyone together."""
        return cast("Self | None", self._overall)

    @property
    def codebook(self) -> "Result | None":
        """Of a survey: what `columns` shows for the same call, and so what this result used."""
        return self._codebook() if self._codebook else None

    @property
    def notes(self) -> list[str]:
        """Every decision made for the user, in plain sentences."""
        return [self._dialect.text(note) for note in self._notes()]

    @property
    def document(self) -> Document:
        """The report as plain data: findings, charts and display tables."""
        with reporting_to(None), progress("Wording the report"):
            document = self._describe()
        title = str(self._options.get("title") or document.title)
        notes = [reworded(note, self._dialect.text(note)) for note in document.notes]
        return replace(document, title=title, notes=notes, call=masked(self.call, notes))

    @property
    def job(self) -> Job:
        """The analysis and its options, with every inference spelled out."""
        return Job.of(self.analysis, self._options, self._inferred)

    def predict(self, new: Data, **options: Any) -> Any:
        """Replay the stored recipe on new rows, and return one row for each."""
        if self._predict is None:
            raise InputError(f'A "{self.analysis}" result has nothing to predict.')
        refuse_fork()
        source = open_source(new, **{name: self._options.get(name) for name in READ_ALIKE})
        predicted = self._predict(source, **options).fill_nan(None)
        return to_pandas(predicted, like=new) if source.pandas else predicted

    def plot(self) -> "Figure":
        """Draw the report's pictures on one matplotlib figure."""
        from regprism.report.figures import sheet

        return sheet(self.document)

    def save(
        self,
        path: str | PathLike[str],
        *,
        template: str | PathLike[str] | None = None,
        appendix: bool = False,
    ) -> Path:
        """Write by suffix: .html, .xlsx, .pptx, .json, .png, .svg, .toml for the job, or none.

        A name without a suffix is a folder of CSVs. A deck takes its size, layouts, fonts and
        colours from `template`, a .pptx or .potx, and with `appendix` also holds every table.
        """
        from regprism.report.saving import save

        return save(
            path,
            lambda: self.document,
            self._export(),
            self._inputs,
            job=lambda: self.job.to_toml(),
            template=template,
            appendix=appendix,
        )

    def to_text(self, appendix: bool = False) -> str:
        """The report as `print` shows it: its body or, with `appendix`, every table and note."""
        from regprism.report.terminal import to_text

        option = self._dialect.options({"appendix": True})
        asked = f"result.to_text({option})" if isinstance(self._dialect, Keywords) else option
        return to_text(self.document, appendix, asked)

    def to_json(self) -> str:
        """Strict JSON of the analysis's name, the tables, the notes and any overall result."""
        from regprism.report.exports import to_json

        return to_json(self._export())

    def _export(self) -> "Export":
        from regprism.report.exports import Export

        overall = self.overall._export() if self.overall else None
        return Export(self.analysis, self.tables.as_polars(), self.notes, overall)

    if not TYPE_CHECKING:  # to a type checker there are only the tables that a subclass declares

        def __getattr__(self, name: str) -> Any:
            tables = self.__dict__.get("tables", ())  # absent while unpickling
            if name not in tables:
                known = ", ".join(tables)
                raise AttributeError(f"No table {name!r} here. The tables are: {known}.")
            return tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        from regprism.report.html import to_fragment

        return to_fragment(self.document)


def _withholding_nothing(
    describe: Callable[[], Document], tables: Tables, notes: tuple[str, ...]
) -> Document:
    return replace(describe(), notes=notes, tidy=partial(dict, tables))
