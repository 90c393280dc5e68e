import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import regprism


def widths(frame, **options):
    table = regprism.drivers(frame, "y", "x*", **options).importance
    return (table["share_upper"] - table["share_lower"]).to_numpy()[:3]


def test_intervals_cover_the_true_shares(ratings):
    truth = regprism.drivers(ratings(100_000), "y", bootstrap=0).importance["share"]
    held = []
    for seed in range(1, 101):
        table = regprism.drivers(ratings(300, seed=seed), "y", bootstrap=250).importance
        held.append(truth.is_between(table["share_lower"], table["share_upper"]).to_numpy()[:4])
        assert table["rank"].is_between(table["rank_lower"], table["rank_upper"]).all()
    assert 0.90 <= np.mean(held) <= 0.98


def test_pure_noise_is_not_lifted_clear_of_zero(ratings):
    noise = pl.DataFrame(np.random.default_rng(1).normal(size=(400, 8)))
    table = regprism.drivers(ratings().hstack(noise), "y", "*").importance
    assert (table["share_lower"][5:] == 0).sum() >= 7


def test_repeated_rows_add_nothing_when_clustered(ratings):
    frame = ratings().with_row_index("person")
    repeated = pl.concat([frame] * 4)
    assert widths(repeated, cluster="person") == pytest.approx(widths(frame), rel=0.15)
    assert widths(repeated) == pytest.approx(widths(frame) / 2, rel=0.15)


def test_rows_of_negligible_weight_add_nothing(ratings):
    frame = ratings(1600).with_columns(w=np.repeat([1, 1e-9], [400, 1200]))
    assert widths(frame, weights="w") == pytest.approx(widths(frame[:400]), rel=0.15)


def test_strata_remove_the_variation_between_them():
    stratum = np.repeat(np.arange(8), 50)
    rng = np.random.default_rng(2)
    x = (stratum[:, None] >> np.arange(3) & 1) + 0.05 * rng.normal(size=(400, 3))
    frame = pl.DataFrame(x, ["x1", "x2", "x3"]).with_columns(y=x @ [3, 2, 1], s=stratum)
    assert (widths(frame, strata="s") < widths(frame) / 2).all()


def test_gaps_widen_the_intervals(ratings):
    frame = ratings(1000)
    blank = np.random.default_rng(3).random((5, 1000)) < 0.4
    gappy = frame.with_columns(frame[f"x{k + 1}"].set(pl.Series(blank[k]), None) for k in range(5))
    assert widths(gappy).sum() > 1.1 * widths(frame).sum()


def test_singular_resamples_do_no_harm(ratings):
    frame = ratings(12).with_columns(rare=pl.Series([1] + [0] * 11))
    table = regprism.drivers(frame, "y", scale={"x*": (1, 5)}).importance
    assert table["share"].is_between(table["share_lower"], table["share_upper"]).sum() == 6
    assert table["share_upper"].max() <= 1


def test_one_cluster_gives_null_intervals_and_says_so(ratings):
    frame = ratings().with_columns(
        site=np.r_[np.zeros(200), np.arange(1, 201)], half=np.arange(400) // 200
    )
    result = regprism.drivers(frame, "y", "x*", cluster="site", by="half", bootstrap=50)
    assert result.importance["share_lower"].is_null().to_list() == [True] * 5 + [False] * 5
    assert any("one cluster" in note for note in result.notes)


def test_sampled_orderings_give_the_same_intervals(ratings, monkeypatch):
    frame = ratings(effects=np.linspace(0.3, 0, 17))
    exact = widths(frame)
    monkeypatch.setattr("regprism.analyses.drivers.fit.resampling.SIDE_WORK", 0)
    assert widths(frame) == pytest.approx(exact, rel=0.15)
    assert (widths(frame) != exact).all()


@pytest.mark.parametrize("options", [{}, {"cluster": "person"}, {"by": "half", "weights": "w"}])
def test_past_the_sample_blocks_of_sums_stand_in_for_rows(ratings, monkeypatch, tmp_path, options):
    frame = ratings(3000).with_row_index("person")
    frame = pl.concat([frame] * 2 if "cluster" in options else [frame])
    frame = frame.with_columns(half=pl.col("person") // 2000, w=1 + pl.col("person") % 3)
    held = regprism.drivers(frame, "y", "x*", **options)
    monkeypatch.setattr("regprism.survey.plan.profile.SAMPLE_ROWS", 1000)
    monkeypatch.setattr("regprism.analyses.drivers.fit.units.MOST_UNITS", 1000)
    sampled = regprism.drivers(frame, "y", "x*", **options)
    monkeypatch.setattr("regprism.reading.source.BATCH_ROWS", 700)
    frame.write_parquet(tmp_path / "survey.parquet")
    for data in (frame, pl.scan_parquet(tmp_path / "survey.parquet")):
        batched = regprism.drivers(data, "y", "x*", **options)
        for name, table in sampled.tables.items():
            assert_frame_equal(batched.tables[name], table, rel_tol=1e-9, abs_tol=1e-9)

    limits = pl.selectors.ends_with("_lower", "_upper", "_chance", "_firm")
    assert_frame_equal(sampled.importance.drop(limits), held.importance.drop(limits), rel_tol=1e-9)
    ours, theirs = (
        r.importance["share_upper"] - r.importance["share_lower"] for r in (sampled, held)
    )
    assert ours.to_numpy() == pytest.approx(theirs.to_numpy(), rel=0.2)
    assert any("blocks" in note for note in sampled.notes)


def test_past_the_sample_gaps_still_get_intervals(ratings, monkeypatch):
    frame = ratings(3000)
    frame = frame.with_columns(frame["x1"].scatter(range(0, 3000, 4), None))
    held = widths(frame)
    monkeypatch.setattr("regprism.survey.plan.profile.SAMPLE_ROWS", 2000)
    monkeypatch.setattr("regprism.reading.source.BATCH_ROWS", 700)
    assert widths(frame) == pytest.approx(held, rel=0.25)


def test_a_dask_frame_gives_the_same_tables(ratings, monkeypatch):
    dask = pytest.importorskip("dask")
    frames = pytest.importorskip("dask.dataframe")
    monkeypatch.setattr("regprism.survey.plan.profile.SAMPLE_ROWS", 1000)
    frame = ratings(3000).with_columns(site=np.arange(3000) % 170).to_pandas()
    held = regprism.drivers(frame, "y", cluster="site", bootstrap=100)
    with dask.config.set(scheduler="synchronous"):
        spread = regprism.drivers(frames.from_pandas(frame, 3), "y", cluster="site", bootstrap=100)
    for name in held.tables:
        assert_frame_equal(
            spread.tables.as_polars()[name], held.tables.as_polars()[name], rel_tol=1e-9
        )
