"""What every method is given, and what it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.field.grid import FieldGrids, Term
from regprism.numerics.grouping import adding_matrix


@dataclass(frozen=True)
class TrialDesign:
    """Codes count from 0 and skip none. A trial without entries or blocks has one of each."""

    y: Floats
    entry: Ints  # with several factors, their combination
    blocks: Sequence[Ints]  # the replicates, then each level of the blocks within them
    covariates: Floats  # plots x covariates, centred
    field: FieldGrids
    strata: Sequence[Ints] = ()  # further errors: each plot's main plot, strip, or the like
    fixed_blocks: int = 1  # how many of `blocks` are fixed: two in a Latin square
    family: Ints | None = None  # by entry: random entries of one family share an effect

    @property
    def replication(self) -> Ints:
        return np.bincount(self.entry)


@dataclass(frozen=True)
class Test:
    f_value: float = np.nan
    df: float = np.nan  # of the numerator
    denominator_df: float = np.nan
    p_value: float = np.nan
    single_df: float = np.nan  # of one of its contrasts


@dataclass(frozen=True, kw_only=True)
class TrialFit:
    """y = constant + effects + block_effects + slopes x covariates + surface + residuals."""

    effects: Floats  # by entry; only differences mean anything
    covariance: Floats  # likewise
    comparable: Bools  # the entries whose differences the design can estimate
    df: float  # of a difference
    test: Test  # that the entries do not differ
    tests: Mapping[str, Test] = field(default_factory=dict)  # of named contrasts among them
    block_effects: Sequence[Floats]  # as TrialDesign.blocks
    slopes: Floats  # 0 where the covariate is aliased
    slope_errors: Floats  # NaN there
    surface: Floats  # by cell
    residuals: Floats  # with the strata's errors
    standardized: Floats  # a plot's own, over its error; NaN for a plot that is fitted exactly
    residual_variance: float
    residual_df: int
    block_variances: Sequence[float] = ()  # of those within the replicates, if they are random
    stratum_variances: Sequence[float] = ()
    terms: Mapping[Term, tuple[float, float]] = field(default_factory=dict)  # estimate, sum_sq


def indicators(codes: Ints) -> Floats:
    """Plots x codes, of 0 and 1."""
    columns = np.zeros((len(codes), codes.max() + 1))
    columns[np.arange(len(codes)), codes] = 1
    return columns


def group_means(values: Floats, groups: Ints) -> Floats:
    """Groups x columns, from plots x columns."""
    return np.asarray(adding_matrix(groups) @ values / np.bincount(groups)[:, None])
