"""The four methods, against statsmodels, simulation and published trials."""

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm
from trials import analyse, augmented, by_entry, trial, without

from regprism.options.trials import FieldOptions
from regprism.reading.frames import to_pandas
from regprism.reading.opening import open_source
from regprism.trials import FieldBook, ModelSpec, TrialMeans

NAMED = ["c1", "c2", "c3", "r1", "r2", "r1c1"]


def with_terms(plots):
    """The polynomials in NAMED as columns, by a QR of plain powers."""
    bases = {}
    for letter, name in (("r", "row"), ("c", "col")):
        q, r = np.linalg.qr(np.vander(np.arange(plots[name].max()), 4, increasing=True))
        bases[letter] = (q * np.sign(r.diagonal()))[plots[name] - 1]
    degrees = [(0, 1), (0, 2), (0, 3), (1, 0), (2, 0), (1, 1)]
    columns = {
        n: bases["r"][:, i] * bases["c"][:, j] for n, (i, j) in zip(NAMED, degrees, strict=True)
    }
    return to_pandas(plots.with_columns(**columns).drop_nulls())


@pytest.mark.parametrize("terms", [[], NAMED])
def test_least_squares_matches_statsmodels(terms):
    plots = without(trial(), 3, 4, 50)
    method = "fixed" if terms else "none"
    result = analyse(
        plots, block="rep", covariates="stand", method=method, terms=terms, checks="G1"
    )
    frame, nuisance = with_terms(plots), " + ".join(["C(rep)", "stand", *terms])
    full = smf.ols(f"y ~ C(entry) + {nuisance}", frame).fit()
    test = anova_lm(smf.ols(f"y ~ {nuisance}", frame).fit(), full).iloc[1]
    model = result.model.row(0, named=True)
    assert (model["f_value"], model["p_value"]) == pytest.approx((test["F"], test["Pr(>F)"]))
    assert (model["residual_variance"], model["df_residual"]) == pytest.approx(
        (full.scale, full.df_resid)
    )
    others = [f"C(entry)[T.{name}]" for name in sorted(set(frame["entry"]))[1:]]
    for ours, theirs in [("", full.params), ("_std_error", full.bse), ("_p_value", full.pvalues)]:
        assert by_entry(result, f"difference{ours}")[1:] == pytest.approx(theirs[others].to_numpy())
    assert result.covariates["std_error"][0] == pytest.approx(full.bse["stand"])
    assert result.terms["estimate"].to_numpy() == pytest.approx(full.params[terms].to_numpy())
    standardized = full.get_influence().resid_studentized_internal
    assert result.plots["standardized"].to_numpy() == pytest.approx(standardized)


def test_means_weigh_every_replicate_alike():
    plots = without(trial(), 3, 4, 50)
    result = analyse(plots, block="rep", method="none")
    full = smf.ols("y ~ 0 + C(entry) + C(rep, Sum)", to_pandas(plots.drop_nulls())).fit()
    assert by_entry(result) == pytest.approx(full.params.to_numpy()[:24])
    assert by_entry(result, "std_error") == pytest.approx(full.bse.to_numpy()[:24])
    covariance = full.cov_params().to_numpy()[:24, :24]
    assert by_entry(result, "weight") == pytest.approx(np.linalg.inv(covariance).diagonal())
    errors, model = result.comparisons["std_error"], result.model.row(0, named=True)
    assert len(errors) == 24 * 23 / 2
    assert (model["sed"] ** 2, model["sed_min"], model["sed_max"]) == pytest.approx(
        ((errors**2).mean(), errors.min(), errors.max())
    )
    assert model["efficiency"] == 1


def test_a_trial_hands_over_its_means_and_their_own_variances():
    plots = without(trial(), 3, 4, 50)
    given = {"y": "y", "entry": "entry", "method": "none", "row": "row", "col": "col"}
    options = FieldOptions.parsed(given, plots.columns)
    book = FieldBook.read(open_source(plots), options)
    found = TrialMeans.of(book, ModelSpec.of(options), book.every_row, "y", None)
    full = smf.ols("y ~ 0 + C(entry)", to_pandas(plots.drop_nulls())).fit()
    order = np.argsort(found.entries)
    assert found.estimates[order] == pytest.approx(full.params.to_numpy())
    assert found.variances[order] == pytest.approx(full.bse.to_numpy() ** 2)


def test_blocks_within_replicates_are_random():
    plots = trial().with_columns(y=pl.col("y") + 2 * (pl.col("row") * 1.7).sin())
    result = analyse(plots, block=["rep", "iblock"], method="none", checks="G1")
    frame = to_pandas(plots)
    theirs = smf.mixedlm("y ~ C(entry) + C(rep)", frame, groups=frame["row"]).fit()
    assert result.model["residual_variance"][0] == pytest.approx(theirs.scale, rel=2e-3)
    expected = theirs.fe_params.to_numpy()[1:24]
    assert by_entry(result, "difference")[1:] == pytest.approx(expected, abs=2e-3)


def test_heritability_in_complete_blocks_is_one_less_one_over_f():
    plots = trial(soil=0)
    fixed = analyse(plots, block="rep", method="none")
    random = analyse(plots, block="rep", method="none", random_entries=True)
    expected = 1 - 1 / fixed.model["f_value"][0]
    assert random.model["heritability"][0] == pytest.approx(expected, abs=0.01)
    mean = plots["y"].mean()
    assert by_entry(random) - mean == pytest.approx(expected * (by_entry(fixed) - mean), abs=1e-3)
    assert by_entry(random, "unshrunk") == pytest.approx(by_entry(fixed))


def test_federer_keeps_what_a_sequential_anova_passes():
    for seed in range(5):
        plots = trial(seed=seed, soil=0.15)
        frame = with_terms(plots)

        def passing(terms, frame=frame):
            table = anova_lm(smf.ols(f"y ~ C(entry) + {' + '.join(terms)}", frame).fit())
            return [term for term in terms if table["PR(>F)"][term] < 0.25]

        singles = passing(NAMED[:-1])
        expected = singles + ["r1c1"] * ("r1c1" in passing([*singles, "r1c1"]))
        result = analyse(plots, method="federer", terms=NAMED[::-1])
        assert result.terms["term"].to_list() == expected


def test_federer_widens_the_errors_and_repeats_itself():
    plots = trial(effect=0.2)
    result = analyse(plots, block="rep", method="federer")
    naive = analyse(plots, block="rep", method="fixed", terms=result.terms["term"].to_list())
    assert by_entry(result) == pytest.approx(by_entry(naive))
    assert result.model["sed"][0] > naive.model["sed"][0]
    assert result.model["naive_p_value"][0] == pytest.approx(naive.model["p_value"][0])
    assert result.model["p_value"][0] > naive.model["p_value"][0]
    assert analyse(plots, block="rep", method="federer").to_json() == result.to_json()


def test_shrink_recovers_the_field_and_the_entries():
    plots = trial()
    result = analyse(plots, block="rep")
    truth = plots.unique("entry").sort("entry")["truth"].to_numpy()
    before, after = (np.var(by_entry(result, c) - truth) for c in ("blocks_only_mean", "estimate"))
    assert after < before / 4
    assert np.corrcoef(result.plots["trend"], plots["ground"])[0, 1] > 0.98
    model = result.model.row(0, named=True)
    blocks = analyse(plots, block="rep", method="none").model["sed"][0]
    assert model["efficiency"] == pytest.approx((blocks / model["sed"]) ** 2)


def test_the_terms_of_shrink_add_up_to_its_surface():
    plots = trial()
    result = analyse(plots)
    terms = dict(result.terms.select("term", "estimate").iter_rows())
    surface = result.plots["surface"].to_numpy()
    assert len(terms) == 12 * 8 - 1
    assert [terms[n] for n in NAMED] == pytest.approx(surface @ with_terms(plots)[NAMED].to_numpy())
    assert result.terms["sum_sq"].sum() == pytest.approx(surface @ surface)
    shrinkage = dict(result.terms.select("term", "shrinkage").iter_rows())
    assert 0 < shrinkage["r1"] < 0.05 < 0.8 < shrinkage["r11c7"] <= 1


def test_unreplicated_entries_are_random_and_replicated_checks_hardly_move():
    plots = augmented()
    result = analyse(plots, checks=["c0", "C1"])
    assert 0.6 < result.model["heritability"][0] < 0.9
    means = result.means.join(plots.unique("entry"), on="entry")
    new, checks = means.filter(~pl.col("check")), means.filter("check")
    assert new.select(pl.corr("estimate", "truth")).item() > 0.8
    assert new["estimate"].std() < new["unshrunk"].std()
    apart = checks.select("estimate", "unshrunk").to_numpy().T @ [1, -1]
    assert apart[0] == pytest.approx(apart[1], abs=0.02)
    assert checks["difference"].sum() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("layout", "options", "count"),
    [
        (trial(4, 8, 8, effect=0, soil=0), {}, 200),
        (augmented(9, 6, effect=0, soil=0.5), {}, 200),
        (augmented(9, 6, effect=0, soil=0), {"random_entries": False}, 200),
        (trial(4, 8, 8, effect=0, soil=0), {"method": "federer"}, 80),
    ],
)
def test_entries_that_do_not_differ_are_seldom_said_to(layout, options, count):
    noise = np.random.default_rng(1).normal(size=(layout.height, count))
    traits = pl.DataFrame(layout["ground"].to_numpy()[:, None] + noise)
    p_values = analyse(layout.hstack(traits), traits.columns, **options).model["p_value"]
    assert p_values.count() == count
    assert (p_values < 0.05).mean() <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / count)
    assert (p_values < 0.5).mean() > 0.25


def test_federers_published_terms(shared):
    path = shared / "data/trials/federer.diagcheck.csv"
    result = analyse(path, "yield", entry="gen", method="federer", terms="c1-c10 r1-r12 r1c1-r1c4")
    published = "c1 c2 c3 c4 c6 c8 r1 r2 r4 r8 r10 r1c1 r1c2 r1c3"
    assert " ".join(result.terms["term"]) == published
    model = analyse(path, "yield", entry="gen", method="fixed", terms=published).model
    assert model.select("residual_variance", "df_residual", "f_value").row(0) == pytest.approx(
        (3377.281, 44, 2.4897), rel=2e-5
    )
    assert model["p_value"][0] == pytest.approx(0.00043, abs=5e-6)


def test_buckskin_comes_first(shared):
    result = analyse(shared / "data/trials/stroup.nin.csv", "yield", entry="gen", block="rep")
    assert result.means.select("entry", "rank", "blocks_only_rank").row(0) == ("Buckskin", 1, 28)


@pytest.mark.parametrize("method", ["shrink", "federer", "none"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("federer.tobacco", {"y": "height", "col": "block", "entry": "dose", "block": "block"}),
        ("federer.diagcheck", {"checks": ["G121", "G122"]}),
        ("gilmour.slatehall", {"block": "rep"}),
        ("cochran.crd", {"y": "inf", "entry": "trt"}),
        ("kempton.rowcol", {"block": "rep"}),
        ("cullis.earlygen", {"covariates": "weed"}),
        ("belamkar.augmented", {"block": ["rep", "iblock"], "by": "loc"}),
    ],
)
def test_published_trials_are_analysed(shared, name, options, method):
    options = {"y": "yield", "entry": "gen", "method": method, **options}
    result = analyse(shared / f"data/trials/{name}.csv", **options)
    assert result.model["p_value"].count() == (8 if "by" in options else 1)
    assert not result.means.filter(pl.col("n") > 0)["std_error"].has_nulls()
