import inspect
import pickle
import subprocess
import sys

import pytest

import regprism
from regprism.analyses.drivers.options import DriversOptions
from regprism.job import ANALYSES
from regprism.options.columns import Grouper
from regprism.options.values import Filter
from regprism.spelling import typed_words

FUNCTIONS = [getattr(regprism, name) for name in ANALYSES]
DECLARED = [(function, name) for function in FUNCTIONS for name in function.options]


def parsed(columns=("y", "q1"), **options):
    return DriversOptions.parsed({"y": "y"} | options, columns)


def called(function, data, **options):
    needed = {name: "y" for name, option in function.options.items() if option.required}
    return function(data, **needed | options)


@pytest.mark.parametrize(
    ("name", "keywords", "words"),
    [
        ("na", {"q1": ["0", "6"]}, ["q1=0,6"]),
        ("recode", {"q1": {"1": "2", "9": None}}, ["q1=1:2,9:"]),
        ("scale", (1, 5), ["1", "5"]),
        ("scale", {"q*": (1, 5)}, ["q*=1,5"]),
        ("where", {"q1!": ["6"], "y>=": "2"}, ["q1!=6", "y>=2"]),
        ("lift", {"q1": 0.5}, ["q1=0.5"]),
        ("groups", {"all": ["q1", "y"]}, ["all=q1,y"]),
        ("levels", 3, ["3"]),
        ("weights", False, ["no"]),
        ("lower_is_better", True, []),
    ],
)
def test_keywords_and_words_give_one_value(name, keywords, words):
    typed = DriversOptions.declared[name].read(words)
    assert getattr(parsed(**{name: keywords}), name) == getattr(parsed(**{name: typed}), name)


def test_a_columns_name_may_hold_the_signs_of_the_syntax():
    columns = ["y", "Staff (1=poor)", "date:year", "date"]
    options = parsed(columns, na="Staff (1=poor)=9", where="Staff (1=poor)>=2", by="date:year")
    assert options.na.named == [("Staff (1=poor)", ("9",))]
    assert options.where == (Filter("Staff (1=poor)", ">=", ("2",)),)
    assert options.by == (Grouper("date:year"),)
    assert parsed(["y", "date"], by="date:year").by == (Grouper("date", "year"),)


def test_options_are_frozen_and_travel():
    options = parsed(na={"q1": 9})
    with pytest.raises(AttributeError):
        options.seed = 1
    assert (options.but(seed=1).seed, options.seed) == (1, 0)
    assert pickle.loads(pickle.dumps(options)).na == options.na


@pytest.mark.parametrize(
    "options",
    [
        {"confidence": 95},
        {"seed": True},
        {"bootstrap": 1},
        {"missing": ["drop"]},
        {"levels": "1-3,3-5"},
        {"x": []},
        {"exclude": {"q1": 1}},
        {"cluster": ["a", "b"]},
        {"title": ["a"]},
        {"encoding": "klingon"},
        {"encoding": "hex"},
        {"decimal": ";"},
        {"header_row": 0},
        {"progress": 1},
    ],
)
def test_a_senseless_value_is_refused_before_the_file_is_read(options):
    with pytest.raises(regprism.InputError, match=next(iter(options))):
        regprism.drivers("no such file.csv", "y", **options)


@pytest.mark.parametrize(("function", "name"), DECLARED)
def test_no_option_lets_nonsense_through(function, name):
    with pytest.raises(regprism.InputError):
        called(function, {"y": [1, 2, 3]}, **{name: [{"y": {"a": [[]]}}]})


@pytest.mark.parametrize(("function", "name"), DECLARED)
def test_examples_hold_in_python_and_in_the_shell(function, name):
    option = function.options[name]
    assert f"\n{name} : " in function.__doc__
    assert name in inspect.signature(function).parameters
    assert "--" not in option.help
    if option.example is not None:
        typed = option.read(typed_words(option.example))
        assert bool(option.parse(option.example, ())) == bool(option.parse(typed, ())) is True


def test_a_number_names_a_code_page(tmp_path):
    path = tmp_path / "old.csv"
    path.write_bytes("caf\xe9,y\n1,2\n".encode("cp1252"))
    assert regprism.columns(path, encoding=1252).columns["name"][0] == "caf\xe9"


def test_the_version_is_the_commands():
    command = [sys.executable, "-m", "regprism", "--version"]
    assert subprocess.check_output(command, text=True).split() == ["regprism", regprism.__version__]
