import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regprism.numerics.importance import exact, measures, sampled
from regprism.numerics.importance.game import Game
from regprism.numerics.importance.shapley import is_exact, shapley, shapley_nearby


def game_of(x, y, widths=None, controls=0):
    cross = np.cov(np.c_[x, y].T)[None]
    return Game.of(cross, widths or [1] * (x.shape[1] - controls), controls)


def r_squared(x, y):
    design = np.c_[np.ones(len(x)), x]
    return 1 - (y - design @ np.linalg.lstsq(design, y, rcond=1e-10)[0]).var(axis=0) / y.var(axis=0)


@given(
    widths=st.lists(st.sampled_from([1, 1, 1, 2, 3]), min_size=1, max_size=7),
    controls=st.integers(0, 2),
    responses=st.integers(1, 3),
    flaw=st.sampled_from(["none", "copy", "sum", "constant"]),
    seed=st.integers(0, 1000),
)
def test_exact_first_and_last_equal_brute_force(
    correlated, by_definition, widths, controls, responses, flaw, seed
):
    rng = np.random.default_rng(seed)
    x, y = correlated(rng, 60, controls + sum(widths), responses)
    if flaw != "none":
        x[:, -1] = {"copy": -2 * x[:, 0], "sum": x[:, :-1].sum(axis=1), "constant": 3.0}[flaw]
    owner = np.r_[[-1] * controls, np.repeat(range(len(widths)), widths)]

    def worth(players):
        return r_squared(x[:, np.isin(owner, [-1, *players])], y)

    game, everyone = game_of(x, y, widths, controls), set(range(len(widths)))
    assert exact.exact_shapley(game)[0] == pytest.approx(
        by_definition(len(widths), worth), abs=1e-10
    )
    alone = [(worth([j]) - worth([]))[0] for j in everyone]
    after_all = [(worth(everyone) - worth(everyone - {j}))[0] for j in everyone]
    assert measures.first(game)[0] == pytest.approx(alone, abs=1e-10)
    assert measures.last(game)[0] == pytest.approx(after_all, abs=1e-10)


@pytest.mark.parametrize("widths", [[1] * 11, [2, 1, 1, 3, 1, 1, 1, 1, 2, 1, 1], [2] * 11])
def test_deep_walks_equal_brute_force(correlated, by_definition, monkeypatch, widths):
    x, y = correlated(np.random.default_rng(0), 80, sum(widths), 2)
    owner = np.repeat(range(11), widths)
    expected = by_definition(11, lambda players: r_squared(x[:, np.isin(owner, players)], y))
    for lanes in (1, 5, 64):
        monkeypatch.setattr(exact, "LANES", lanes)
        assert exact.exact_shapley(game_of(x, y, widths))[0] == pytest.approx(expected, abs=1e-12)


def test_sets_side_by_side_equal_sets_alone(correlated):
    rng = np.random.default_rng(1)
    games = [game_of(*correlated(rng, 50, 9)) for _ in range(70)]
    together = Game(np.concatenate([g.correlations for g in games]), games[0].widths)
    alone = np.concatenate([exact.exact_shapley(g) for g in games])
    assert exact.exact_shapley(together) == pytest.approx(alone, abs=1e-13)


def test_a_large_game_reports_progress_in_pieces_and_can_be_interrupted(correlated):
    game = game_of(*correlated(np.random.default_rng(2), 200, 27))
    steps = []
    values = exact.exact_shapley(game, steps.append)
    assert len(steps) > 3
    assert sum(steps) == pytest.approx(exact.exact_work(game))
    estimate = shapley(game, False, 3e-4, np.random.default_rng(0))
    assert np.abs(estimate.values - values[0]).max() < 6e-4

    def interrupt(fraction):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        exact.exact_shapley(game, interrupt)


@pytest.mark.parametrize("exactly", [True, False])
def test_copies_share_equally_and_a_constant_scores_zero(correlated, exactly):
    x, y = correlated(np.random.default_rng(3), 100, 12)
    x[:, 5], x[:, 9], x[:, 7] = 1 - 3 * x[:, 0], x[:, 0], 4.0
    values = shapley(game_of(x, y), exactly, 1e-3, np.random.default_rng(0)).values[:, 0]
    assert values[[5, 9]] == pytest.approx([values[0]] * 2, abs=1e-13)
    assert values[7] == 0
    assert values.sum() == pytest.approx(r_squared(x, y)[0], abs=1e-12)


def test_the_sampling_error_bound_holds(correlated):
    rng = np.random.default_rng(4)
    held = []
    for _ in range(40):
        game = game_of(*correlated(rng, 150, 16, 2), widths=[1] * 11 + [2, 3])
        estimate = shapley(game, False, 2e-3, rng)
        assert estimate.error.max() <= 2e-3
        held.append(np.abs(estimate.values - exact.exact_shapley(game)[0]) <= estimate.error)
    assert 0.925 < np.mean(held) < 0.975


@pytest.mark.parametrize("sets", [3, 40])
def test_orderings_dealt_among_the_sets_estimate_their_mean_within_the_error(correlated, sets):
    rng, held = np.random.default_rng(5), []
    for _ in range(12):
        rows = np.hstack(correlated(rng, 200, 14))
        game = Game.of(np.array([np.cov(rng.choice(rows, 200).T) for _ in range(sets)]), [1] * 14)
        estimate, truth = shapley(game, False, 3e-3, rng), exact.exact_shapley(game).mean(axis=0)
        assert estimate.values.sum() == pytest.approx(truth.sum(), abs=1e-12)
        held.append(np.abs(estimate.values - truth) <= estimate.error)
    assert 0.9 < np.mean(held) < 1


@pytest.mark.parametrize("rows", [500, 70])
@pytest.mark.parametrize("seed", range(6))
def test_half_walks_from_both_ends_give_what_a_whole_one_does(correlated, monkeypatch, rows, seed):
    x, y = correlated(np.random.default_rng(seed), rows, 61, 2)
    x[:, 5], x[:, 6], x[:, 7] = x[:, 0], x[:, 1] - x[:, 2], 4.0
    game = game_of(x, y, [1] * 10 + [3] * 17)
    (halves,) = sampled.sample_blocks(game, 1, np.random.default_rng(0))
    monkeypatch.setattr(sampled, "MOST_IN_ONE_WALK", 100)
    (whole,) = sampled.sample_blocks(game, 1, np.random.default_rng(0))
    assert halves == pytest.approx(whole, abs=1e-6)


@pytest.mark.parametrize("rows", [500, 70])
def test_many_columns_gain_what_regressions_on_the_rows_do(correlated, rows):
    rng = np.random.default_rng(9)
    x, y = correlated(rng, rows, 100, 2)
    x[:, 5], x[:, 6], x[:, 7] = x[:, 0], x[:, 1] - x[:, 2], 4.0
    positions = rng.permutation(50)
    fits = [r_squared(x[:, np.repeat(positions < k, 2)], y) for k in range(51)]
    order = np.argsort(np.repeat(positions, 2), kind="stable")
    found = sampled._gains(game_of(x, y, [2] * 50), order[None], np.array([[100]]))[0]
    assert found == pytest.approx(np.diff(fits, axis=0)[positions], abs=1e-6)


def test_sampled_resamples_spread_like_exact_ones(correlated):
    rng = np.random.default_rng(6)
    x, y = correlated(rng, 3000, 14)
    picks = rng.integers(3000, size=(8, 50, 3000))  # in batches, each with its own orderings
    batches = [Game.of(np.array([np.cov(np.c_[x, y][r].T) for r in b]), [1] * 14) for b in picks]
    exactly, roughly = (
        np.concatenate([shapley_nearby(batch, game_of(x, y), exact, rng) for batch in batches])
        for exact in (True, False)
    )
    assert roughly.std(axis=0) == pytest.approx(exactly.std(axis=0), rel=0.15)


def test_imputations_are_scored_from_their_mean_unless_that_is_too_rough(correlated, monkeypatch):
    monkeypatch.setattr("regprism.numerics.importance.shapley.MOST_REPEATED_WORK", 0)
    rng = np.random.default_rng(3)
    rows = np.hstack(correlated(rng, 300, 16))
    filled = [
        rows + (rng.random(rows.shape) < 0.15) * rng.normal(size=rows.shape) for _ in range(8)
    ]
    game = Game.of(np.array([np.cov(each.T) for each in filled]), [1] * 16)
    truth = exact.exact_shapley(game).mean(axis=0)
    near, strict = (shapley(game, True, max_error, rng) for max_error in (1e-3, 1e-9))
    assert 0 < near.error.max() < 1e-4
    assert np.mean(np.abs(near.values - truth) <= near.error) > 0.8
    assert near.values.sum() == pytest.approx(truth.sum(), abs=1e-12)
    assert (strict.values == truth).all()


def test_a_sketch_is_unbiased(correlated):
    rng = np.random.default_rng(8)
    game = game_of(*correlated(rng, 300, 44), widths=[5, 3, 1, 2] * 4)
    sketches = np.array([sampled.sketch(game, rng)[0, :, 0] for _ in range(400)])
    off = sketches.mean(axis=0) - exact.exact_shapley(game)[0, :, 0]
    assert (np.abs(off) < 3.5 * sketches.std(axis=0) / 20).all()


def test_exactness_follows_from_size():
    def of(players):
        return Game.of(np.eye(players + 1)[None], [1] * players)

    assert is_exact(of(30), np.inf)
    assert not is_exact(of(31), np.inf)
    assert is_exact(of(16), 2e6)
    assert not is_exact(of(24), 2e6)


def test_johnson_and_pratt_match_their_definitions_on_rows(correlated):
    x, y = correlated(np.random.default_rng(7), 100, 6)
    unit_x, unit_y = ((a - a.mean(axis=0)) / a.std(axis=0) / 10 for a in (x, y[:, 0]))
    left, _, right = np.linalg.svd(unit_x, full_matrices=False)
    nearest_orthogonal = left @ right
    weights = (unit_x.T @ nearest_orthogonal) ** 2 @ (nearest_orthogonal.T @ unit_y) ** 2
    slopes = np.linalg.lstsq(unit_x, unit_y)[0]
    assert measures.johnson(game_of(x, y))[0] == pytest.approx(weights)
    assert measures.pratt(game_of(x, y))[0] == pytest.approx(slopes * (unit_x.T @ unit_y))


def test_kernels_run_with_nowhere_to_keep_their_code():
    # This locator serves only notebooks, so numba finds no folder, as on a read-only machine.
    env = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    script = (
        "import numpy as np; from regprism.numerics.importance import bootstrap, kernels;"
        "sums = np.ones((1, 3));"
        "bootstrap.unit_sums([np.array([3.0])], 0, np.ones(1), np.zeros(1, int), sums);"
        "print(sums.tolist(), kernels.add_products.stats.cache_path)"
    )
    ran = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert ran.stdout.strip() == "[[1.0, 3.0, 9.0]] None", ran.stderr
