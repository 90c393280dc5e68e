import pickle

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from scipy import stats

import regprism
from regprism import InputError

TRAITS = ["yield", "moisture", "lodging"]
LAYOUT = {"entry": "line", "block": "rep", "checks": "type=check"}
RULE = {"index": {"yield": 2, "moisture": -1}, "require": "lodging<5", "keep": "10%"}


@pytest.fixture(scope="module")
def season(examples):
    return pl.read_csv(examples / "season.csv")


@pytest.fixture(scope="module")
def chosen(season):
    return regprism.series(season, TRAITS, site="site", **LAYOUT, **RULE, versus="check a")


def advanced(result):
    return result.selection.filter(decision="advance")["entry"].to_list()


def synthetic(seed, entries=40, sites=3, spread=1.0):
    """Plots, and each entry's true values in a and b."""
    rng = np.random.default_rng(seed)
    true = rng.normal(0, spread, (entries, 2))
    site, rep, entry = np.indices((sites, 2, entries)).reshape(3, -1)
    suits = rng.normal(0, 0.7 * (sites > 1), (sites, entries, 2))
    noise = suits[site, entry] + rng.normal(size=(len(site), 2))
    a, b = (20 + true[entry] + noise).T
    return pl.DataFrame({"site": site, "rep": rep, "line": entry, "a": a, "b": b}), true


def test_the_best_that_meet_the_limits_advance(chosen):
    means = chosen.means.pivot("trait", index="entry", values="estimate")
    table = chosen.selection
    assert_frame_equal(table.select(means.columns).sort("entry"), means.sort("entry"))
    lines = table.filter(pl.col("decision") != "check")
    spread = dict(chosen.response["trait", "genetic_sd"].rows())
    index = sum(w * (lines[t] - lines[t].mean()) / spread[t] for t, w in RULE["index"].items())
    assert_allclose(lines["index"], index, atol=1e-12)
    best = lines.filter(pl.col("lodging") < 5).sort("index", descending=True).head(6)
    assert advanced(chosen) == best["entry"].to_list()
    gains = [best[trait].mean() - lines[trait].mean() for trait in TRAITS]
    assert_allclose(chosen.response["gain"], gains)
    assert lines["chance"].sum() == pytest.approx(6, rel=0.03)
    assert lines.filter(pl.col("lodging") >= 5)["reason"].str.contains("must be under 5").all()


def test_checks_are_shown_and_do_not_compete(chosen):
    checks = chosen.selection.tail(3)
    assert checks["decision"].to_list() == ["check"] * 3
    assert checks["rank"].is_null().all() and checks["chance"].is_null().all()
    assert checks["index"].is_not_null().all()


def test_weights_and_limits_settle_the_good_ends(chosen):
    for trait, first in (("yield", max), ("moisture", min), ("lodging", min)):
        estimates = chosen.means.filter(trait=trait)["estimate"]
        assert estimates[0] == first(estimates)


def test_the_report_leads_with_the_list(chosen, tmp_path):
    document = chosen.document
    assert all(name in document.findings[0] for name in advanced(chosen))
    assert "+" in document.findings[1] and "Close calls" in document.findings[2]
    assert "set aside" in " ".join(document.findings)
    assert [len(series.values) for series in document.charts[0].series] == [38, 6, 16, 3]
    assert "over 80%" in str(chosen)
    saved = pl.read_csv(chosen.save(tmp_path / "list.csv"))
    assert saved["entry"].head(6).to_list() == advanced(chosen)


def test_a_scenario_is_a_new_call_without_the_fit(chosen, season):
    other = {"index": {"yield": 1, "lodging": -1}, "require": ["moisture<=18"], "keep": 9}
    anew = regprism.series(season, TRAITS, site="site", **LAYOUT, **other)
    for name, table in pickle.loads(pickle.dumps(chosen)).scenario(**other).items():
        assert_frame_equal(table, anew.tables[name])


def test_a_job_selects_alike(chosen, season, tmp_path):
    again = regprism.run(chosen.save(tmp_path / "job.toml"), season)
    assert_frame_equal(again.selection, chosen.selection)


def test_units_and_row_order_change_nothing(chosen, season):
    other = season.reverse().with_columns(pl.col("yield") * 1000)
    result = regprism.series(other, TRAITS, site="site", **LAYOUT, **RULE)
    assert advanced(result) == advanced(chosen)
    assert_allclose(result.selection["index"], chosen.selection["index"], atol=1e-4)


def test_prices_weigh_the_traits_own_units(chosen):
    table = chosen.scenario(index={"yield": 180, "moisture": -4}, index_units="trait")["selection"]
    worth = 180 * table["yield"] - 4 * table["moisture"]
    assert (worth - table["index"]).std() < 1e-9


def test_a_long_field_book_selects_alike(chosen, season):
    long = season.unpivot(TRAITS, index=["site", "rep", "line", "type"], variable_name="trait")
    result = regprism.series(long, "value", by="trait", site="site", **LAYOUT, **RULE)
    assert advanced(result) == advanced(chosen)


def test_an_entry_that_lacks_a_trait_is_named(chosen, season):
    leader = advanced(chosen)[0]
    lacking = season.with_columns(pl.when(pl.col("line") != leader).then(pl.col(TRAITS[1:])))
    result = regprism.series(lacking, TRAITS, site="site", **LAYOUT, **RULE)
    row = result.selection.filter(entry=leader).row(0, named=True)
    assert row["moisture"] is None and "no result for moisture and lodging" in row["reason"]
    assert row["std_error"] > result.selection["std_error"].median()
    assert any("no result for" in caveat for caveat in result.document.caveats)


def test_too_few_trials_drop_an_entry(chosen, season):
    leader = advanced(chosen)[0]
    fewer = season.filter((pl.col("line") != leader) | (pl.col("site") == "Ashby"))
    result = regprism.series(fewer, "yield", site="site", **LAYOUT, keep=60, min_trials=2)
    (dropped,) = result.selection.filter(decision="drop").to_dicts()
    assert dropped["entry"] == leader and "only 1 trial" in dropped["reason"]


def test_a_mistyped_name_is_asked_about(chosen, season):
    typed = season.clone()
    for right, slip in (("L25", "L 25"), ("L40", "L4O"), ("L18", "l18")):
        typed[typed["line"].index_of(right), "line"] = slip
    call = {"site": "site", **LAYOUT, **RULE}
    with pytest.raises(InputError, match='"L4O" like "L40"') as refusal:
        regprism.series(typed, TRAITS, **call)
    error, fixes = refusal.value, [problem.fixes[-1] for problem in refusal.value.problems]
    same = regprism.series(typed, TRAITS, **call, **error.options)
    apart = regprism.series(typed, TRAITS, **call, **error.taking(fixes))
    assert advanced(same) == advanced(chosen)
    thin = apart.selection.filter("thinly_tested")
    assert set(thin["entry"]) == {"L 25", "L4O"}
    assert thin["reason"].str.contains("on only 1 plot, where 8 are usual").all()


def test_a_factorial_promises_little_of_entries_that_are_alike():
    gains = []
    for seed in range(5):
        plots = synthetic(seed, 8, sites=1, spread=0)[0].with_columns(dose=0)
        plots = plots.vstack(synthetic(seed + 9, 8, 1, 0)[0].with_columns(dose=1))
        result = regprism.trend(plots, "a", entry="line", block="rep", factors="dose", keep=1)
        lead = result.means["estimate"].max() - result.means["estimate"].mean()
        gains.append((result.response["gain"][0], lead))
    promised, seen = np.mean(gains, axis=0)
    assert promised < seen / 2


def test_limits_alone_rank_nobody(chosen):
    table = chosen.scenario(index=None, keep=None, require=["lodging<4", "yield>7"])["selection"]
    lines = table.filter(pl.col("decision") != "check")
    meets = (lines["lodging"] < 4) & (lines["yield"] > 7)
    assert meets.any() and ((lines["decision"] == "advance") == meets).all()
    assert table["rank"].is_null().all()


def test_each_trial_selects_on_its_own_blups(season):
    result = regprism.trend(season, "moisture", by="site", **LAYOUT, keep=4, lower_is_better=True)
    for (site,), table in result.selection.group_by("segment"):
        lowest = result.means.filter(~pl.col("check"), segment=site).sort("blup").head(4)
        assert table.filter(decision="advance")["moisture"].to_list() == lowest["blup"].to_list()
    assert "Ashby" in result.document.findings[0]


def test_one_weight_for_each_trait_is_asked_for(season):
    with pytest.raises(InputError, match="what each trait is worth") as refusal:
        regprism.series(season, TRAITS[:2], site="site", **LAYOUT, keep=3)
    options = {"keep": 3} | refusal.value.options
    assert len(advanced(regprism.series(season, TRAITS[:2], site="site", **LAYOUT, **options))) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"index": {"yield": 1, "moisture": -1}}, "not among the traits"),
        ({"require": "lodging<5"}, "not among the traits"),
        ({"require": "yield>20", "keep": 2}, "None of the 60 candidates"),
        ({"keep": 2, "min_trials": 9}, "no candidate is in more than"),
        ({"min_trials": 2}, "goes with"),
        ({"index": {"yield": 1}, "lower_is_better": ["yield"]}, "good end"),
        ({"versus": "Chek A"}, "is not an entry"),
    ],
)
def test_each_refusal_has_a_fix_that_works(season, options, message):
    call = {"y": "yield", "site": "site", **LAYOUT, **options}
    with pytest.raises(InputError, match=message) as refusal:
        regprism.series(season, **call)
    assert regprism.series(season, **call | refusal.value.options).means.height


@pytest.mark.parametrize(
    "options",
    [{"keep": 0}, {"keep": "150%"}, {"keep": 2.5}, {"index": 2}, {"index": {"yield": 0}}]
    + [{"require": each} for each in ("yield=5", "yield<high", "yield")]
    + [{"index": {"yeild": 1}}],
)
def test_senseless_rules_are_refused(season, options):
    with pytest.raises(InputError, match=next(iter(options))):
        regprism.series(season, "yield", site="site", **LAYOUT, **options)


@pytest.mark.parametrize(("analysis", "sites"), [("series", 3), ("trend", 1)])
def test_gains_and_chances_come_true(analysis, sites):
    realised, predicted, chances, belongs = 0, 0, [], []
    for seed in range(12):
        plots, true = synthetic(seed, 100, sites)
        options = {"entry": "line", "block": "rep", "index": {"a": 1, "b": -1}, "keep": 20}
        options |= {"site": "site"} if sites > 1 else {}
        result = getattr(regprism, analysis)(plots, ["a", "b"], **options, index_units="trait")
        worth = (true @ [1, -1])[result.selection["entry"].cast(int)]
        realised += worth[:20].mean() - worth.mean()
        predicted += result.response["gain"].to_numpy() @ [1, -1]
        chances.append(result.selection["chance"])
        belongs.append(stats.rankdata(-worth) <= 20)
    assert realised / predicted == pytest.approx(1, abs=0.1)
    chances, belongs = np.concatenate(chances), np.concatenate(belongs)
    for low, high in ((0, 0.1), (0.1, 0.5), (0.5, 1)):
        band = (low <= chances) & (chances <= high)
        assert belongs[band].mean() == pytest.approx(chances[band].mean(), abs=0.06)


def test_noise_promises_little():
    results = [
        regprism.series(
            synthetic(seed, spread=0)[0], "a", entry="line", site="site", block="rep", keep=4
        )
        for seed in range(6)
    ]
    raw = [result.means["raw_mean"].top_k(4).mean() - 20 for result in results]
    assert np.mean([result.response["gain"][0] for result in results]) < np.mean(raw) / 4
    assert max(result.selection["chance"].max() for result in results) < 0.8


def test_head_to_head_is_a_paired_test_in_the_shared_trials(season):
    fewer = season.filter((pl.col("line") != "L07") | (pl.col("site") != "Brook"))
    result = regprism.series(
        fewer, "moisture", site="site", **LAYOUT, versus="Check B", lower_is_better=True
    )
    cells = result.cells.pivot("entry", index="trial", values="observed")["L07", "Check B"]
    own, standard = cells.drop_nulls().to_numpy().T
    paired, row = stats.ttest_rel(own, standard), result.head_to_head.filter(entry="L07")
    assert row["n_shared", "wins"].row(0) == (3, (own < standard).sum())
    assert_allclose(
        row["p_value", "ci_lower", "ci_upper"].row(0),
        [paired.pvalue, *paired.confidence_interval()],
    )
    assert "Check B" not in result.head_to_head["entry"]
    assert result.head_to_head["estimate"].is_sorted()


@pytest.mark.parametrize(("spread", "beaten"), [(0, False), (4, True)])
def test_head_to_head_names_a_winner_only_where_there_is_one(spread, beaten):
    for seed in range(3):
        plots, true = synthetic(seed, sites=6, spread=spread)
        versus = str(true[:, 0].argmin())
        result = regprism.series(plots, "a", entry="line", site="site", block="rep", versus=versus)
        assert (result.head_to_head["standing"] == "ahead").any() == beaten
        assert ("no entry is shown to beat" in " ".join(result.document.findings)) != beaten


def test_a_change_for_the_worse_is_never_shown_as_a_plain_gain(chosen):
    document = chosen.document
    assert chosen.response.filter(trait="moisture")["gain"][0] > 0
    assert [words for _, words in document.highlights[1:]] == [
        "expected in “yield”",
        "expected in “moisture” (worse)",
    ]
    assert document.charts[0].title.endswith("in “moisture” (worse)")
