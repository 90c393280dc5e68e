"""Which entry is best once the field's trend is taken out?"""

from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial
from typing import Any, Literal, Unpack

from regprism.analyses.entry import public
from regprism.analyses.options import Options, source_of
from regprism.analyses.runner import EVERYONE, Prepared, Runner
from regprism.analyses.trend.predict import predict
from regprism.analyses.trend.recipe.fieldbook import FieldBook
from regprism.analyses.trend.recipe.labels import Labels
from regprism.analyses.trend.recipe.plan import Plan
from regprism.analyses.trend.report import describe
from regprism.analyses.trend.tables import part
from regprism.errors import InputError
from regprism.parallel import one_blas_thread
from regprism.reading.names import Names
from regprism.reading.opening import Data
from regprism.result import Result

LARGE_TRIAL = 2_000  # plots: from here the algebra itself uses all cores, and memory counts


@public
def trend(
    data: Data,
    y: Names,
    *,
    row: str | None = None,
    col: str | None = None,
    entry: str | None = None,
    factors: Names | None = None,
    main_plot: Names | None = None,
    strips: Names | None = None,
    block: Names | None = None,
    covariates: Names | None = None,
    checks: Names | Mapping[str, Any] | None = None,
    method: Literal["shrink", "federer", "fixed", "none"] = "shrink",
    terms: Names | None = None,
    random_entries: bool | Literal["auto"] = "auto",
    lower_is_better: bool | Names = False,
    all_pairs: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Compare the entries of a field trial, with the field's trend taken out.

    The trend is a surface of orthogonal polynomials in the rows and columns. The analysis by
    blocks alone is always shown beside it.

    Parameters
    ----------
    data : path, frame or mapping
        The field book, with a row for each plot.
    y : str or list of str
        The trait, or several, by name or pattern.
    row : str, optional
        The column that gives each plot's row in the field.
    col : str, optional
        The column that gives each plot's column. A single line of plots needs only one of the two,
        and without either, blocks alone are fitted.
    entry : str, optional
        The column that names the variety or treatment. Without it, only the field is mapped.
    factors : list of str, optional
        Further treatment columns, crossed with entry. A numeric one is split into polynomials.
    main_plot : list of str, optional
        Which of entry and factors were applied to whole plots, outermost first.
    strips : list of str, optional
        Two of entry and factors that were applied in crossing strips.
    block : str or list of str, optional
        The column of replicates, then any of blocks nested in them, as in rep iblock.
    covariates : list of str, optional
        Numeric columns to adjust for, such as a plant count.
    checks : list of str, optional
        The entries that the others are measured against, by name or by a column, as in
        entryType=check.
    method : {"shrink", "federer", "fixed", "none"}, default "shrink"
        shrink keeps every term and shrinks it by REML; federer selects terms; fixed fits the
        terms that you name; none fits blocks alone.
    terms : list of str, optional
        The terms for fixed, or the candidates for federer, as in r1 c2 r1c1 or c1-c10.
    random_entries : bool or "auto", default "auto"
        Rank the entries by their BLUPs. auto does so under shrink if most entries have one plot.
    lower_is_better : bool or list of str, default False
        Rank the lowest mean first, as for a disease score: for every trait, or for those named.
    all_pairs : bool, default False
        Compare every pair of entries, even if there are more than 100 entries.

    Returns
    -------
    Result
        With the tables `model`, `means`, `comparisons`, `anova`, `variances`, `terms`, `plots`,
        `variogram`, `distances` and, where they apply, `factor_means`, `curves` and `covariates`.

    Examples
    --------
    B's plots lie on better ground, but A is the better variety:

    >>> book = {
    ...     "plot": [1, 2, 3, 4, 5, 6, 7, 8],
    ...     "variety": list("AABABABB"),
    ...     "yield": [3.0, 4.1, 3.9, 6.0, 6.1, 7.9, 8.0, 9.0],
    ... }
    >>> means = trend(book, "yield", col="plot", entry="variety").means
    >>> means.select("entry", "raw_rank", "rank").rows()
    [('A', 2, 1), ('B', 1, 2)]

    In the shell::

        regprism trend trial.csv --y yield --row row --col col --entry entry --block rep
    """
    given = {**locals(), **options}
    plan, source = Plan.of(given), source_of(data, options)
    book = FieldBook.read(source, y, given)
    small = max(map(len, book.trials.values())) < LARGE_TRIAL

    def prepare(trait: str, segmented: bool) -> Prepared[Labels]:
        trials = book.trials if segmented else {EVERYONE: book.every_row}
        if book.roles.by and not segmented:
            _refuse_pooling(book)
        fits = {name: partial(part, book, plan, rows, trait) for name, rows in trials.items()}
        return Prepared(fits, book.notes, parallel=small)

    replay = partial(predict, book.roles, book.cleaning)
    runner = Runner("trend", source, prepare, describe, replay, outcome_column="trait")
    with one_blas_thread() if small else nullcontext():
        return runner.run(book.roles.traits, segmented=book.roles.by is not None)


def _refuse_pooling(book: FieldBook) -> None:
    if not book.is_one_field or book.plots.height >= LARGE_TRIAL:
        raise InputError("They are taken as separate trials.")
