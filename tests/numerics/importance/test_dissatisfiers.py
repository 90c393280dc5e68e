import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regprism.numerics.importance.dissatisfiers import key_drivers, tails


@given(seed=st.integers(0, 1000), drivers=st.integers(1, 6))
def test_the_closed_form_is_the_shapley_value(by_definition, seed, drivers):
    rng = np.random.default_rng(seed)
    unhappy = np.arange(200) < 50
    failed = rng.random((200, drivers)) < np.where(unhappy[:, None], rng.random(drivers) / 2, 0.15)
    weights = rng.uniform(0.2, 3, 200)

    def worth(players):
        hit = failed[:, list(players)].any(axis=1)
        return np.average(hit[:50], weights=weights[:50]) - np.average(
            hit[50:], weights=weights[50:]
        )

    found = key_drivers([failed], unhappy, weights)
    assert found.shapley == pytest.approx(by_definition(drivers, worth))
    assert found.reach - found.noise == pytest.approx([worth([j]) for j in range(drivers)])
    down_the_list = [worth(found.order[:count]) for count in range(drivers + 1)]
    success = found.cumulative_reach - found.cumulative_noise
    assert success[found.order] == pytest.approx(down_the_list[1:])
    assert set(np.flatnonzero(found.key)) == set(found.order[: np.argmax(down_the_list)])


@pytest.mark.parametrize(
    ("weights", "edge"),
    [([5, 9, 30, 56], (2, 3)), ([60, 20, 10, 10], (1, 2)), ([1, 1, 1, 97], (3, 4))],
)
def test_the_tail_is_the_one_nearest_to_fifteen_percent(weights, edge):
    values, weights = np.arange(1.0, 5), np.array(weights, float)
    assert tuple(tails(values, weights)[0]) == edge
    assert tuple(-tails(-values, weights)[1]) == edge
