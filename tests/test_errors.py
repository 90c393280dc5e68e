import pickle
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from regprism.errors import Fix, InputError, Problem
from regprism.options.lists import assignments, items
from regprism.spelling import Flags, mentioned, words_of
from regprism.spelling.shells import Shell


def stopped(given, *fixes):
    return InputError.of(Problem("It is wrong.", fixes=(fix,)) for fix in fixes).within(given)


@pytest.mark.parametrize(
    ("given", "added", "complete"),
    [
        ({"na": None}, {"na": {"a": [9]}}, {"na": {"a": [9]}}),
        ({"na": {"a": 0}}, {"na": {"a": [9], "b": [8]}}, {"na": {"a": [0, 9], "b": [8]}}),
        ({"na": "a=0"}, {"na": {"b": [9]}}, {"na": ["a=0", {"b": [9]}]}),
        ({"recode": {"a": {1: 2}}}, {"recode": {"a": {2: 1}}}, {"recode": {"a": {1: 2, 2: 1}}}),
        ({"scale": {"a": [1, 5]}}, {"scale": {"a": [1, 6]}}, {"scale": {"a": [1, 6]}}),
        ({"exclude": "a", "seed": 1}, {"exclude": ["b"]}, {"exclude": ["a", "b"]}),
        ({"missing": "drop"}, {"missing": "impute"}, {"missing": "impute"}),
    ],
)
def test_a_fix_keeps_what_the_call_had(given, added, complete):
    error = stopped(given, Fix("Do", added))
    assert error.options == error.problems[0].fixes[0].options == complete
    assert error.within(given).options == complete


def test_first_fixes_are_taken_together_and_one_may_replace_the_call():
    other = Fix("Add", {"na": {"b": [9]}})
    assert stopped({"na": [0]}, Fix("Add", {"na": {"a": [8]}}), other).options == {
        "na": [0, {"a": [8]}, {"b": [9]}]
    }
    named = Fix("Name it", {"na": {"a": [0]}}, replaces=True)
    assert assignments(stopped({"na": [0]}, named, other).options["na"]) == [("a", [0]), ("b", [9])]


def test_an_error_pickles_whole_and_is_worded_for_its_reader():
    error = InputError(
        '"`na`" is past `max_missing`.', Fix("Keep it", {"max_missing": 1}), column="a"
    )
    copy = pickle.loads(pickle.dumps(error))
    assert copy.problems == error.problems
    assert str(copy) == '"`na`" is past `max_missing`.\n  Keep it: max_missing=1'
    shell = Flags({"na", "max_missing"})
    assert copy.worded(shell) == '"`na`" is past --max-missing.\n  Keep it: --max-missing 1'


WORDS = st.text("ab,\"'`$%; -", min_size=1).filter(lambda word: word == " ".join(word.split()))


@given(st.dictionaries(WORDS, st.lists(WORDS, min_size=1), min_size=1))
def test_flags_read_back_as_the_options_that_they_spell(codes):
    typed = Flags({"na"}, [Shell.POSIX]).text(mentioned({"na": codes}))
    assert shlex.split(typed) == words_of({"na": codes})
    values = [word.removeprefix("--na=") for word in shlex.split(typed) if word != "--na"]
    assert {name: items(value) for name, value in assignments(values)} == codes


def test_the_lowest_of_several_least_sizes_suits_them_all():
    problems = [Problem(f"{n} rows", fixes=(Fix("Take them", {"min_n": n}),)) for n in (26, 23, 29)]
    assert InputError.of(problems).within({"min_n": 30}).options == {"min_n": 23}
