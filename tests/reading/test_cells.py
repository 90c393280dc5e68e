import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regprism.reading import cells

CARRYING = {
    "5 - Very satisfied": 5,
    "5 \u2013 Tr\u00e8s satisfait": 5,
    "1=Male": 1,
    "1. Poor": 1,
    "(4) Agree": 4,
    "Agree (4)": 4,
    "4 (Agree)": 4,
    "Good - 4": 4,
    "Very bad -2": -2,
    "-2 - Hate": -2,
    "Extremely likely10": 10,
    "Not at all likely 0 ": 0,
    "10\nExtremely likely": 10,
    "4 stars": 4,
    "Muy probable 10": 10,
    "0 Zeer onwaarschijnlijk": 0,
    "\u975e\u5e38\u6ee1\u610f5": 5,
    " 3 ": 3,
    "007": 7,
    "12.5%": 12.5,
    "$1,200.50": 1200.5,
    "-\u20ac3": -3,
    "12 EUR": 12,
    "($45)": -45,
    "4.50-": -4.5,
    "\u22123.5": -3.5,
    "1\u202f234": 1234,
    "1'234.5": 1234.5,
    "12,34,567": 1234567,
    "\uff11\uff12": 12,
    "1e-3": 0.001,
}
NOT_NUMBERS = [
    *("G18", "Q1", "R3", "Wave 2", "4Q16", "NET10", "Scout 66", "7 Up", "3M", "2-row", "1st"),
    *("18-24", "65+", "65 or older", "Under 18", "<5", "2 to 3", "1,5", "1,2,3", "1 2", "10\u00b2"),
    *("3-Apr", "3. Okt", "More than 5", "At most 5", "Total 5", "Line 3", "Plot 12", "Rep 1"),
    *("5 minutes", "1.5 million", "8:46 PM", "11/12/2016", "inf", "nan", "", "99 - Don't know"),
]


def test_text_that_carries_its_number():
    assert dict(zip(CARRYING, cells.numbers(pl.Series(list(CARRYING))), strict=True)) == CARRYING


@pytest.mark.parametrize("text", NOT_NUMBERS)
def test_codes_bands_and_units_are_not_numbers(text):
    assert cells.numbers(pl.Series([text, None])).to_list() == [None, None]


def test_decimal_comma():
    text = pl.Series(["1,5", "1.234", "1.234,5", "1 234,5 \u20ac", "2.5", "7"])
    assert cells.numbers(text, ",").to_list() == [1.5, 1234, 1234.5, 1234.5, 2.5, 7]


@given(st.integers(-(10**13), 10**13), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_grouped_amount_reads_back(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert cells.numbers(pl.Series([text]), marks[1]).item() == cents / 100


@given(st.lists(st.sampled_from([*CARRYING, *NOT_NUMBERS, None]), max_size=8))
def test_a_cell_does_not_depend_on_its_neighbours(texts):
    together = cells.numbers(pl.Series(texts, dtype=pl.String)).to_list()
    assert together == [CARRYING.get(text) for text in texts]


@pytest.mark.parametrize(
    "text",
    [
        *("", " ", ".", "-", "NA", "n/a", "BLANK", "Don\u2019t know", "I don't know", "DK/NA"),
        *("Prefer not to say", "99. Refused", "Refusal", "Don't know / Not applicable", "#N/A"),
        *("#DIV/0!", "#NULL!", "N/A - did not use", "Not sure (98)", "Don't know (DO NOT READ)"),
        *(
            "Wei\u00df nicht",
            "Keine Angabe",
            "no_answer",
            "k.A.",
            "No s\u00e9",
            "Nie wiem",
            "#WERT!",
        ),
    ],
)
def test_no_answer(text):
    assert cells.is_no_answer(text)


@pytest.mark.parametrize(
    "text",
    [
        *("None", "Other", "No", "Never", "Never used", "Neutral", "None of these", "0", "Nancy"),
        *("Other / don't know", "Missing parts", "Not satisfied", "Neither agree nor disagree"),
        *("Nose", "KA", "#1", "#metoo"),
    ],
)
def test_real_categories(text):
    assert not cells.is_no_answer(text)
