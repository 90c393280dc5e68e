"""Which way a trait counts."""

import polars as pl
import pytest
from trials import analyse, network, trial

import regprism
from regprism import InputError

PLOTS = trial(soil=0).with_columns(lodging="y", rust="y", rust_resistance="y")
BLOCKS = {"row": None, "col": None, "block": "rep"}
HIGHEST, *_, LOWEST = analyse(PLOTS, **BLOCKS).means["entry"]


def leaders(traits, plots=PLOTS, **options):
    return analyse(plots, traits, **BLOCKS, **options).means.filter(rank=1)["entry"].to_list()


def test_harm_is_asked_about_once_and_each_answer_holds():
    traits, given = ["y", "lodging", "rust", "rust_resistance"], {"lower_is_better": ["y"]}
    with pytest.raises(InputError, match=r'^"lodging" and "rust" speak of harm') as asked:
        leaders(traits, **given)
    lower, higher = (given | fix.options for fix in asked.value.problems[0].fixes)
    assert leaders(traits, **lower) == [LOWEST, LOWEST, LOWEST, HIGHEST]
    assert leaders(traits, **higher) == [LOWEST, HIGHEST, HIGHEST, HIGHEST]


def test_a_trait_that_is_named_outranks_all_the_rest():
    assert leaders(["y", "rust"], lower_is_better=True, higher_is_better="y") == [HIGHEST, LOWEST]


@pytest.mark.parametrize("both", [True, ["rust"]])
def test_both_ends_at_once_are_refused(both):
    given = {"lower_is_better": both, "higher_is_better": both}
    with pytest.raises(InputError, match="cannot") as refused:
        leaders("rust", **given)
    assert leaders("rust", **given | refused.value.options) == [LOWEST]


def test_a_long_book_asks_about_its_traits():
    long = PLOTS.unpivot(["y", "rust"], index=["rep", "entry"], variable_name="trait")
    with pytest.raises(InputError, match='"rust" speaks of harm') as asked:
        leaders("value", long, by="trait")
    assert leaders("value", long, by="trait", **asked.value.options) == [LOWEST, HIGHEST]


def test_a_trait_that_is_filtered_out_may_keep_its_good_end_but_not_a_weight():
    long = PLOTS.unpivot(["y", "rust"], index=["rep", "entry"], variable_name="trait")
    given = {"by": "trait", "where": {"trait": "y"}, "lower_is_better": "rust"}
    assert leaders("value", long, **given) == [HIGHEST]
    with pytest.raises(InputError, match='"rust", which is not among the traits'):
        leaders("value", long, **given, index={"y": 1, "rust": -1})


def test_a_sites_name_and_a_users_label_say_nothing_of_harm():
    plots = network().with_columns(pl.col("site").replace("A", "Dead Horse"))
    assert len(leaders("y", plots, by="site", labels={"y": "Rust"})) == 4


def test_series_asks_too():
    with pytest.raises(InputError, match="speaks of harm"):
        regprism.series(network().rename({"y": "blight"}), "blight", entry="entry", site="site")
