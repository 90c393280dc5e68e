"""What every result promises, on easy and on awkward fits."""

import json
import pickle
import re

import numpy as np
import polars as pl
import pytest
from conftest import ROOT
from surveys import blanked, ratings, weights

import regprism
from regprism.cli import main

STATS = "estimate std_error p_value ci_lower ci_upper"
ROLES = "term effect_low effect_high difference std_error p_value p_adjusted role"
COLUMNS = {
    "split": {
        "coefficients": f"term label {STATS} correlation vif",
        "levels": "level value n share",
        "indicators": f"term level {STATS}",
        "parts": f"term level {STATS} sign_agrees",
        "cuts": f"term cut side {STATS} sign_agrees r_squared",
        "steps": f"term cut {STATS}",
        "roles": ROLES,
    },
    "drivers": {
        "importance": "term shapley share share_lower share_upper rank rank_lower rank_upper error "
        "sign johnson pratt first last mean n_answered priority priority_chance",
        "model": "p_value metric topline topline_lower topline_upper",
        "gains": f"term metric lift {STATS}",
        "importance_by_cut": "term cut shapley share error",
        "coefficients": "term method estimate r_squared",
        "dissatisfiers": "term end shapley reach noise cumulative key",
        "roles": ROLES,
    },
    "change": {
        "scores": f"wave n {STATS}",
        "changes": f"before after {STATS} explained unexplained",
        "contributions": f"before after term mean_before mean_after slope {STATS}",
        "levels": "wave level share",
    },
    "series": {
        "means": f"entry n_trials raw_mean {STATS} rank slope instability letters",
        "cells": "entry site year observed estimate std_error",
        "trials": "site year n mean sed cv heritability agreement",
        "variances": "source variance",
        "correlations": "",
    },
    "poly": {
        "optimum": "x x_lower x_upper y kind",
        "coefficients": f"form power {STATS}",
        "anova": "source df sum_sq f_value p_value",
        "selection": "form hierarchical powers n_terms rss criterion shift_invariant",
        "fitted": "x y fitted residual ci_lower ci_upper",
    },
    "trend": {
        "model": "p_value sed sed_min sed_max lsd cv residual_variance heritability efficiency",
        "means": f"entry n raw_mean {STATS} rank raw_rank weight letters",
        "anova": "source df df_residual f_value p_value",
        "terms": "term row_degree col_degree estimate",
        "plots": "row col entry y trend residual outlier",
    },
}

ROW = pl.int_range(pl.len())
SURVEY = ratings(240).with_columns(w=weights(240), g=ROW % 3, person=ROW // 4)
ODD_NAMES = {"y": "^y.*$", "x1": "=1+1", "x2": "<b>[/i]", "x3": "segment", "x4": "*", "g": "^g$"}
SURVEYS = {
    "plain": (SURVEY, {"x": "x*"}),
    "design": (SURVEY, {"x": "x*", "weights": "w", "cluster": "person", "by": "g"}),
    "gaps": (blanked(SURVEY, ["y", "x1", "x2"], 0.2), {"x": "x*", "by": "g"}),
    "bands": (SURVEY.with_columns(y=pl.col("y") + pl.col("w")), {"x": "x*"}),
    "binary": (SURVEY.with_columns(y=pl.col("y") // 4), {"x": "x1"}),
    "categories": (SURVEY, {"x": ["x1", "g"], "categorical": "g"}),
    "redundant": (SURVEY.with_columns(x5=pl.col("x1") * 2, x6=1), {"x": "x*"}),
    "constant": (SURVEY.with_columns(x5=1), {"x": "x5"}),
    "exact": (SURVEY.with_columns(y="x1"), {"x": "x*"}),
    "tiny": (SURVEY[:7], {"x": "x*"}),
    "lone level": (SURVEY.with_columns(y=pl.when(ROW == 0).then(6).otherwise("y")), {"x": "x*"}),
    "two clusters": (SURVEY.with_columns(g=ROW % 2), {"x": "x*", "cluster": "g"}),
    "odd names": (
        SURVEY.drop("w", "person").rename(ODD_NAMES),
        {"y": "^y.*$", "by": "^g$", "na": "^y.*$=99", "where": "^g$!=2"},
    ),
}
CURVE = pl.DataFrame(
    {"x": np.arange(24) // 2 + 2000, "y": np.sin(np.arange(24) / 4), "g": [1, 2] * 12}
)
TRIAL = pl.read_csv(ROOT / "examples/trial.csv").rename({"yield": "y"})
SERIES = pl.read_csv(ROOT / "examples/series.csv").rename({"yield": "y"})
FIELD = {"row": "row", "col": "col", "entry": "entry", "block": "rep"}
CASES = {
    **{
        f"{name} {case}": (name, *call)
        for name in ("split", "drivers")
        for case, call in SURVEYS.items()
    },
    **{
        f"change {case}": (
            "change",
            data.with_columns(wave=ROW // 120),
            options | {"between": "wave"},
        )
        for case, (data, options) in SURVEYS.items()
        if case != "tiny"
    },
    "series plots": ("series", SERIES, {**FIELD, "site": "site", "year": "year"}),
    "series gaps": (
        "series",
        blanked(SERIES, ["y"], 0.2),
        {"entry": "entry", "site": "site", "year": "year", "block": "rep"},
    ),
    "series means": (
        "series",
        SERIES.filter(rep="R1").with_columns(zone=pl.col("site") < "E"),
        {"entry": "entry", "site": "site", "year": "year", "by": "zone"},
    ),
    "poly plain": ("poly", CURVE, {"x": "x", "degree": 3}),
    "poly chosen": ("poly", CURVE, {"x": "x", "by": "g"}),
    "poly exact": ("poly", CURVE.with_columns(y=pl.col("x") ** 2), {"x": "x", "degree": 2}),
    "poly saturated": ("poly", CURVE[::6], {"x": "x", "degree": 3}),
    "poly odd names": ("poly", CURVE.rename({"x": "^x$", "y": "*"}), {"y": "*", "x": "^x$"}),
    **{
        f"trend {m}": ("trend", TRIAL, {**FIELD, "method": m})
        for m in ("shrink", "federer", "none")
    },
    "trend gaps": ("trend", blanked(TRIAL, ["y"], 0.3), FIELD),
    "trend no entries": ("trend", TRIAL, {"row": "row", "col": "col"}),
    "trend odd names": (
        "trend",
        TRIAL.rename({"y": "^y$", "entry": "*"}),
        FIELD | {"y": "^y$", "entry": "*"},
    ),
}

# The only figures that may be null: in which tables and rows, and the cause that a note must name.
ALL = pl.lit(True)
SPLIT = "coefficients cuts indicators parts steps"
THIN_END = ("roles", ALL, "an end of the scale has under")
FEW_DRIVERS = ("roles", ALL, "compare drivers with each other")
TWO_LEVELS = ("roles", ALL, "an outcome with two levels")
PERFECT = ("model coefficients fitted", ALL, "The fit is perfect")
NULLS = {
    "design": [THIN_END],
    "gaps": [THIN_END],
    "tiny": [THIN_END],
    "split binary": [TWO_LEVELS, ("cuts parts", pl.col("estimate") == 0, "A level valued 0")],
    "drivers binary": [TWO_LEVELS],
    "split categories": [FEW_DRIVERS],
    "drivers categories": [
        FEW_DRIVERS,
        ("coefficients", pl.col("method") == "shapley", "some terms are scored together"),
        ("dissatisfiers", pl.col("term") == "g", "no bad end"),
    ],
    "redundant": [
        (f"{SPLIT} roles gains", pl.col("term") == "x5", '"x5" duplicates "x1"'),
        (f"{SPLIT} roles dissatisfiers", pl.col("term") == "x6", "Constant"),
    ],
    "constant": [
        (f"{SPLIT} roles dissatisfiers", pl.col("term") == "x5", "Constant"),
        ("model", pl.col("r_squared") == 0, "Constant"),
    ],
    "change constant": [("contributions", pl.col("term") == "x5", '"x5"')],
    "change exact": [("contributions sources", pl.col("std_error") == 0, "as in an exact fit")],
    "split exact": [("coefficients", ALL, "fit the outcome exactly")],
    "poly exact": [PERFECT],
    "poly saturated": [PERFECT],
    "trend gaps": [("means", pl.col("n") == 0, "no plot has a usable value")],
    "trend no entries": [("model", ALL, "no entries to compare")],
}


def strict(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


@pytest.mark.parametrize("case", CASES)
def test_every_result_keeps_the_contract(case, tmp_path, capsys):
    analysis, data, options = CASES[case]
    options = {"y": "y", **options}
    data.write_parquet(tmp_path / "data.parquet")
    result = getattr(regprism, analysis)(data, **options)

    wanted = {"model": "", **COLUMNS[analysis]}
    if "by" in options and analysis in ("split", "drivers"):
        wanted["differences"] = f"term {STATS} p_adjusted"
    for name, columns in wanted.items():
        needed = {*columns.split(), *["segment"] * ("by" in options)}
        assert needed <= set(getattr(result, name).columns), name
    assert {"n", "n_dropped"} <= set(result.model.columns)

    excuses = NULLS.get(case) or NULLS.get(case.partition(" ")[2], [])
    for name, table in result.tables.items():
        for column in table:
            if column.dtype.is_float():
                assert np.isfinite(column.drop_nulls().to_numpy()).all(), (name, column.name)
        for tables, rows, cause in excuses:
            if name in tables.split():
                assert cause in " ".join(result.notes), (name, cause)
                table = table.remove(rows)
        if name == "variances":  # the error's is given by the trials, not estimated here
            table = table.remove(source="error")
        if name != "anova":  # whose residual has no test
            figures = [c for c in table if c.name in (*STATS.split(), "shapley", "role")]
            assert not [c.name for c in figures if c.has_nulls()], name

    exported = strict(result.to_json())
    assert list(exported) == ["analysis", "tables", "notes", *["overall"] * ("by" in options)]
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.to_json(), str(copy)) == (result.to_json(), str(result))
    assert max(map(len, str(result).splitlines())) <= 100
    assert not re.search(r"\b(nan|None|inf)\b", " ".join(result.document.findings))
    with pytest.raises(AttributeError):
        result.notes = []

    flags = [
        word
        for name, value in options.items()
        for word in (f"--{name}", *map(str, np.atleast_1d(value)))
    ]
    assert main([analysis, str(tmp_path / "data.parquet"), *flags, "--json"]) == 0
    assert strict(capsys.readouterr().out)["tables"] == exported["tables"]
