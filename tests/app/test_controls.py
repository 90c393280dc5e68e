"""Every option has a control, and what a control shows means what the call means."""

import json
import re
from pathlib import Path

import pytest

import regprism.app
from regprism.app.controls import DATE_FORMATS, control_for
from regprism.app.questions import QUESTIONS
from regprism.app.tasks import options_for
from regprism.errors import InputError
from regprism.job import ANALYSES
from regprism.options.declaring import Option
from regprism.reading.dates import check_format
from regprism.spelling import typed_words

OPTIONS = {f"{a}.{name}": option for a in ANALYSES for name, option in options_for(a).items()}
NAMES = ["age", "a=b", "date", "type", "q1", "q2"]
SCRIPT = Path(regprism.app.__file__).with_name("static").joinpath("controls.js").read_text("utf-8")


def listed_in_script(table):
    return set(
        re.findall(
            r"(?m)(?:^  |, )(\w+)(?=[:,])",
            SCRIPT.partition(f"const {table} = {{")[2].partition("\n};")[0],
        )
    )


def test_every_option_of_every_analysis_has_a_control_that_the_page_can_draw():
    assert set(QUESTIONS) == set(ANALYSES) - {"columns"}
    for name, option in OPTIONS.items():
        control = control_for(option, NAMES)
        assert control.widget in listed_in_script("WIDGETS"), name
        assert control.settings().get("editor", "text") in listed_in_script("EDITORS"), name
        assert control.checked(json.loads(json.dumps(control.value(None)))) is None, name


def test_a_new_kind_of_option_is_not_passed_over():
    class ColourOption(Option): ...

    with pytest.raises(NotImplementedError, match="ColourOption"):
        control_for(ColourOption("Colour", ""), NAMES)


def test_a_value_comes_back_from_the_page_as_it_went():
    for name, option in OPTIONS.items():
        control = control_for(option, ["entryType"])
        shown = json.loads(json.dumps(control.value(option.example)))
        assert json.loads(json.dumps(control.value(control.checked(shown)))) == shown, name


@pytest.mark.parametrize(
    ("name", "raw"),
    [
        ("drivers.where", ["age>=18", "age<65", "a=b>3", {"type!": ["x, y", "z"]}, {"q1": ["<2"]}]),
        ("drivers.na", ["99", {"q1": ["No, never", "0"]}]),
        ("drivers.recode", {"q1": {"Yes, often": "2", "Other": None}}),
        ("drivers.recode", "1:2,2:1"),
        ("drivers.scale", [1, 5, {"q1": [0, 10]}]),
        ("drivers.levels", "-2..-1,0,1-2"),
        ("drivers.weights", False),
        ("drivers.by", ["date:year", "type"]),
        ("drivers.stack", "Rate {item}: {driver}?"),
        ("change.compare", ["Spring, early", "Fall"]),
        ("trend.terms", ["r1", "c2", "r3c4"]),
        ("trend.set_aside", ["impossible", 4, 7]),
        ("trend.transform", ["log", {"q1": "sqrt"}]),
        ("trend.require", ["q1<5", "q1>=1.5"]),
        ("trend.keep", "12.5%"),
        ("trend.random_entries", False),
        ("poly.terms", [0, 2]),
    ],
)
def test_a_control_means_the_same_as_the_call_and_its_command(name, raw):
    option = OPTIONS[name]
    control, meant = control_for(option, NAMES), option.parse(raw, NAMES)
    again = control.checked(json.loads(json.dumps(control.value(raw))))
    assert option.parse(again, NAMES) == meant
    if name != "change.compare":  # the shell cannot tell one wave with a comma from two
        assert control.value(option.read(typed_words(again))) == control.value(raw)


def test_patterns_show_as_the_columns_that_they_mean():
    assert control_for(OPTIONS["drivers.x"], NAMES).value(["q*", "gone"]) == ["q1", "q2", "gone"]


def test_a_senseless_value_is_refused_at_once():
    with pytest.raises(InputError, match="between 0 and 1"):
        control_for(OPTIONS["drivers.confidence"], NAMES).checked(95)


def test_each_form_of_date_is_one_that_can_be_read_and_is_shown_truly():
    from datetime import datetime

    for form, shown in DATE_FORMATS.items():
        check_format(form)
        assert datetime(2024, 12, 31, 18, 30, 59).strftime(form) == shown
