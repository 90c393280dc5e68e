"""Checks, families, crossed blocks, controls, years and transformations."""

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm
from trials import analyse, by_entry, network, trial, without

import regprism
from regprism import InputError

NUMBER = pl.int_range(pl.len())
BLOCKS = {"row": None, "col": None, "block": "rep"}


def with_checks(seed, lead, checks=4, plots_each=2):
    """Single plots of 80 entries, with a genetic SD of 1 and an error of 1."""
    random = np.random.default_rng(seed)
    entry = np.append(np.repeat(np.arange(checks), plots_each), checks + np.arange(80))
    truth = random.normal(size=checks + 80) + lead * (np.arange(checks + 80) < checks)
    plots = pl.DataFrame({"entry": entry, "y": 20 + truth[entry] + random.normal(size=len(entry))})
    options = {"checks": list(range(checks)), "random_entries": True}
    means = regprism.trend(plots, "y", entry="entry", **options).means
    means = means.with_columns(truth=truth[means["entry"].cast(int)])
    return means.with_columns(lead=pl.col("truth") - truth[:checks].mean())


def test_the_best_check_is_no_luckier_than_the_best_entry():
    found = [with_checks(seed, 0, checks=10) for seed in range(40)]
    best = pl.concat(means.filter("check").head(1) for means in found)
    luck = best.select(pl.col("estimate", "unshrunk") - 20 - pl.col("truth")).mean()
    assert abs(luck["estimate"][0]) < 0.25 < luck["unshrunk"][0]


def test_elite_checks_are_no_easier_to_beat():
    new = pl.concat(with_checks(seed, 2, plots_each=4) for seed in range(60)).filter(check=False)
    assert abs((new["difference"] - new["lead"]).mean()) < 0.1
    assert (
        new["lead"].is_between(new["difference_ci_lower"], new["difference_ci_upper"]).mean() > 0.92
    )


def marked(kind):
    return network().with_columns(
        type=pl.when(kind).then(pl.lit("check")).otherwise(pl.lit("test"))
    )


def checks_of(plots, **options):
    options = {"entry": "entry", "site": "site", "block": "rep", "checks": "type=check"} | options
    return sorted(regprism.series(plots, "y", **options).means.filter("check")["entry"])


def test_an_entry_marked_both_ways_in_a_trial_is_asked_about():
    slip = (pl.col("entry") == "G2") & (pl.col("site") == "B") & (pl.col("rep") == 1)
    plots = marked((pl.col("entry") == "G1") | slip)
    with pytest.raises(InputError, match='only some plots of a trial: "G2"') as asked:
        checks_of(plots)
    found = [checks_of(plots, **fix.options) for fix in asked.value.problems[0].fixes]
    assert found == [["G1"], ["G1", "G2"]]


def test_a_check_in_one_trial_or_a_mark_written_once_is_no_question():
    plots = marked((pl.col("entry") == "G1") & (pl.col("site") == "B"))
    once = plots.with_columns(type=pl.when(type="check", rep=1).then("type"))
    assert checks_of(plots) == checks_of(once) == ["G1"]


def families(seed, checks=True, between=1.0):
    """Each family of 16 is sown on two neighbouring rows, in single plots."""
    random, plots = np.random.default_rng(seed), trial(16, 8, 128, seed, effect=0.5, soil=0.3)
    merit = between * random.normal(size=8)[(plots["row"] - 1) // 2]
    check = ((pl.col("row") + pl.col("col")) % 4 == 0) & checks
    return plots.with_columns(
        family=pl.when(~check).then((pl.col("row") - 1) // 2),
        entry=pl.when(check).then(pl.format("C{}", pl.col("row") % 2)).otherwise("entry"),
        truth=(pl.col("truth") + merit) * ~check,
        y=pl.col("y") - pl.col("truth") + (pl.col("truth") + merit) * ~check,
    )


@pytest.mark.parametrize("checks", [True, False])
def test_families_sown_side_by_side_keep_their_merit(checks):
    def accuracy(plots, **options):
        means = analyse(plots, **options).means.join(plots.drop_nulls("family"), "entry")
        return means.select(pl.corr("estimate", "truth")).item()

    fields = [families(seed, checks) for seed in range(4)]
    assert np.mean([accuracy(f, family="family") - accuracy(f) for f in fields]) > 0.03


def test_families_match_the_dense_predictor():
    plots = trial(soil=0).with_columns(family=pl.col("entry").str.slice(1).cast(int) % 4)
    plots = without(plots.with_columns(y=pl.col("y") + pl.col("family")), 3, 40, 41).drop_nulls()
    result = analyse(plots, family="family", **BLOCKS)
    variance = dict(result.variances.iter_rows())
    entries = plots.unique("entry").sort("entry")
    kin = np.equal.outer(*[entries["family"].to_numpy()] * 2)
    genetic = variance["family"] * kin + variance["entry"] * np.eye(24)
    z = np.equal.outer(plots["entry"].to_numpy(), entries["entry"].to_numpy())
    x = np.eye(4)[plots["rep"] - 1]
    inverse = np.linalg.inv(z @ genetic @ z.T + variance["error"] * np.eye(plots.height))
    projection = inverse - inverse @ x @ np.linalg.solve(x.T @ inverse @ x, x.T @ inverse)
    wanted = genetic @ z.T @ projection @ plots["y"].to_numpy()
    assert np.diff(by_entry(result)) == pytest.approx(np.diff(wanted), abs=1e-6)
    errors = genetic - genetic @ z.T @ projection @ z @ genetic
    sed = np.sqrt(2 * (errors.trace() - errors.sum() / 24) / 23)
    assert sed <= result.model["sed"][0] < 1.05 * sed


def test_an_entry_in_two_families_is_refused():
    with pytest.raises(InputError, match='has more than one "rep"'):
        analyse(trial(), family="rep")


def latin(size=5):
    row, col = np.indices((size, size)).reshape(2, -1)
    y = 20 + row + np.random.default_rng(0).normal(size=size * size) + (row + col) % size
    return pl.DataFrame({"row": row, "col": col, "entry": (row + col) % size, "y": y})


@pytest.mark.parametrize("lost", [(), (7,)])
def test_a_latin_square_has_crossed_blocks(lost):
    plots = without(latin(), *lost)
    result = regprism.trend(plots, "y", entry="entry", block=["row", "col"])
    model = smf.ols("y ~ C(row) + C(col) + C(entry)", plots.to_pandas()).fit()
    wanted = (anova_lm(model)["F"]["C(entry)"], 4, model.df_resid)
    assert result.anova["f_value", "df", "df_residual"].row(0) == pytest.approx(wanted)
    predicted = result.predict(plots)["prediction"].to_numpy()
    assert predicted == pytest.approx(model.predict(plots.to_pandas()).to_numpy())


def test_rows_and_columns_are_crossed_within_each_replicate():
    plots = trial().with_columns(row=(pl.col("row") - 1) % 3)
    result = regprism.trend(plots, "y", entry="entry", block=["rep", "row", "col"])
    assert result.variances["source"].to_list() == ["entry", "rep:row", "rep:col", "error"]


def with_control(doses=(1, 2), untreated=0):
    treatments = [("none", untreated), *((p, dose) for p in "ABC" for dose in doses)]
    rows = [(rep, *each) for rep in range(4) for each in treatments]
    plots = pl.DataFrame(rows, ["rep", "entry", "dose"], orient="row")
    noise = np.random.default_rng(0).normal(size=plots.height)
    return plots.with_columns(y=10 + pl.col("dose").fill_null(0) + pl.col("rep") + noise)


@pytest.mark.parametrize("untreated", [0, None])
@pytest.mark.parametrize("doses", [(1, 2), (1, 2, 4)])
def test_a_factorial_may_have_a_control(doses, untreated):
    plots = with_control(doses, untreated)
    result = analyse(plots, factors="dose", **BLOCKS)
    frame = plots.fill_null(0).with_columns(treated=pl.col("entry") != "none").to_pandas()
    steps = ["1", "treated", "C(entry)", "C(entry) + C(dose)", "C(entry):C(dose)"]
    left = [
        np.linalg.lstsq(m.exog, m.endog)[0] @ m.exog.T - m.endog
        for m in (smf.ols(f"y ~ C(rep) + {step}", frame) for step in steps)
    ]
    sums = [each @ each for each in left]
    tests = result.anova.filter(~pl.col("source").str.contains("degree"))
    error = 3 * 3 * len(doses)
    assert tests["source"].to_list() == ["control vs rest", "entry", "dose", "entry:dose"]
    assert tests["df_residual"].to_numpy() == pytest.approx(error)
    assert (tests["f_value"] * tests["df"]).to_numpy() == pytest.approx(
        -np.diff(sums) / sums[-1] * error
    )
    assert by_entry(result) == pytest.approx(by_entry(result, "raw_mean"))
    assert any(finding.startswith("The control, “none”") for finding in result.document.findings)


YEARS = network().rename({"site": "year"})


def test_several_years_are_not_pooled_unasked():
    with pytest.raises(InputError, match=r'4 years in "year".*series') as asked:
        analyse(YEARS, **BLOCKS)
    apart, as_blocks = (
        analyse(YEARS, **BLOCKS | fix.options) for fix in asked.value.problems[0].fixes
    )
    assert (apart.model.height, as_blocks.model["n"][0]) == (4, YEARS.height)


@pytest.mark.parametrize(
    ("plots", "options"),
    [
        (YEARS, {"where": "year=A"}),
        (YEARS.with_columns(rep=pl.concat_str("year", "rep")), {}),
        (trial().with_columns(year=pl.col("entry").str.len_chars() + 1990), {}),
    ],
    ids=["one year", "blocks tell them apart", "year of release"],
)
def test_a_year_that_does_no_harm_is_no_question(plots, options):
    assert analyse(plots, **BLOCKS | options).model.height == 1


def diseased():
    plots = trial(soil=0, effect=1.3)
    return plots.with_columns(y=(100 / (1 + (23 - pl.col("y")).exp())).round(1))


FORWARD = {
    "sqrt": pl.col("y").sqrt(),
    "log": pl.col("y").log(),
    "logit": (pl.col("y") / (100 - pl.col("y"))).log(),
}


@pytest.mark.parametrize("kind", FORWARD)
def test_a_transformation_tests_on_its_scale_and_answers_in_the_traits_units(kind):
    plots, options = diseased(), BLOCKS | {"checks": "G1"}
    result = analyse(plots, transform=kind, **options)
    by_hand = analyse(plots.with_columns(y=FORWARD[kind] + 50), **options)
    for column in ("entry", "letters", "near_best", "beats_checks"):
        assert result.means[column].equals(by_hand.means[column])
    assert result.comparisons["p_value"].to_numpy() == pytest.approx(
        by_hand.comparisons["p_value"].to_numpy()
    )
    means = result.means
    assert means["estimate"].mean() == pytest.approx(plots["y"].mean(), rel=1e-3)
    assert means["ci_lower"].min() >= 0 and (means["ci_lower"] < means["estimate"]).all()
    check = means.filter("check")["estimate"][0]
    assert means["difference"].to_numpy() == pytest.approx((means["estimate"] - check).to_numpy())


@pytest.mark.parametrize("kind", [*FORWARD, "none"])
def test_no_mean_or_limit_is_one_that_the_trait_cannot_take(kind):
    plots = trial(effect=2).with_columns(y=(25 * (pl.col("y") - 20)).clip(0, 100).round())
    result = analyse(plots, block="rep", transform={"y": kind})
    values = result.means["estimate", "ci_lower", "ci_upper", "blup", "unshrunk"].to_numpy()
    assert values.min() >= 0 and values.max() <= 100


def test_a_transformation_is_offered_only_for_a_skewed_trait():
    def offers(plots, trait="y", **options):
        notes = analyse(plots, trait, **BLOCKS, **options).notes
        return [
            kind
            for kind in FORWARD
            if any(f"transform='{kind}'" in n and "skewed" in n for n in notes)
        ]

    assert offers(diseased().rename({"y": "cover %"}), "cover %") == ["logit"]
    assert offers(diseased().with_columns(pl.col("y").round())) == ["sqrt"]
    assert offers(diseased().with_columns(pl.col("y") * 7.7)) == ["log"]
    assert offers(diseased(), transform="none") == offers(trial()) == []


@pytest.mark.parametrize(("shift", "kind"), [(-20, "sqrt"), (200, "logit")])
def test_a_transformation_that_cannot_be_taken_has_a_fix(shift, kind):
    plots = trial().with_columns(pl.col("y") + shift)
    with pytest.raises(InputError, match="takes values from 0") as refused:
        analyse(plots, transform=kind, **BLOCKS)
    assert analyse(plots, **BLOCKS | refused.value.options).means.height == 24


def test_an_entry_that_is_clean_everywhere_is_not_called_unsteady():
    level = pl.col("y") - 24 + pl.col("site").rank("dense") / 2 - 6 * (pl.col("entry") == "G1")
    plots = network(sites=6).with_columns(y=(100 / (1 + (-level).exp())).round(1))
    options = {"entry": "entry", "site": "site", "block": "rep", "lower_is_better": True}
    means = regprism.series(plots, "y", transform="logit", **options).means
    assert means["entry", "varied"].row(0) == ("G1", None)
    assert means["instability"][0] < means["instability"].median()
