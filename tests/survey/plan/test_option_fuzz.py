"""Whatever is typed as an option, and whatever a small table holds: a result or an InputError."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from surveys import ratings

import regprism

DATA = ratings(60)
PIECES = [
    "1",
    "2",
    "3",
    "5",
    "-",
    "..",
    ",",
    "=",
    "!",
    ":",
    ".",
    " ",
    '"',
    "*",
    "[",
    "x1",
    "y",
    "\n",
]
PIECES += ["nps", "nan", "inf", "1e999", "²", "٣", "{item}", "{driver}", "\\", "\0", "9" * 30]
typed = st.lists(st.sampled_from(PIECES), max_size=7).map("".join)


def gives_a_report_or_a_cause(data, **options):
    try:
        said = str(regprism.split(data, "y", **options))
    except regprism.InputError as error:
        said = str(error)
    assert said


@pytest.mark.parametrize(
    "option", ["levels", "na", "recode", "where", "scale", "not_applicable", "x", "stack"]
)
@settings(max_examples=60)
@given(typed)
def test_any_option(option, text):
    gives_a_report_or_a_cause(DATA, **{option: text})


cell = st.sampled_from([None, 0, 1, 2, 3, 5, 5, 99, -1, 2.5, 1e-9, 1e12])
word = st.sampled_from([None, "a", "b", "A", "n/a", "3", ""])


@settings(max_examples=150)
@given(
    st.lists(st.tuples(cell, cell, cell, cell, word), min_size=0, max_size=25),
    st.fixed_dictionaries(
        {},
        optional={
            "x": st.sampled_from(["a", ["a", "word"], ["a", "b", "c"]]),
            "missing": st.sampled_from(["drop", "impute"]),
            "levels": st.sampled_from([2, 4]),
            "scale": st.just((-1, 1e13)),
            "weights": st.just("c"),
            "cluster": st.just("word"),
            "strata": st.just("b"),
            "by": st.just("word"),
            "min_n": st.just(0),
            "not_applicable": st.just("a=5"),
        },
    ),
)
def test_any_small_table(rows, options):
    names = ["y", "a", "b", "c", "word"]
    gives_a_report_or_a_cause({n: [row[k] for row in rows] for k, n in enumerate(names)}, **options)


def test_weights_that_leave_hardly_a_degree_of_freedom():
    data = {"y": [0, 0, 1], "a": [0, 1, None], "b": [0, 0, 0], "c": [1e-9, 1, 1], "word": ["a"] * 3}
    design = {"weights": "c", "strata": "b", "by": "word", "min_n": 0}
    gives_a_report_or_a_cause(data, x="a", not_applicable="a=5", **design)
