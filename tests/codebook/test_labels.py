"""Short labels."""

import pytest
from surveys import ratings

import regprism

ITEMS = ["Staff", "Prices", "Range"]


def labelled(names, **options):
    data = ratings(60, len(names))
    data.columns = ["y", *names]
    return regprism.split(data, "y", **options).coefficients["label"].to_list()[1:]


@pytest.mark.parametrize(
    "form",
    [
        "How would you rate each of these? [{item}]",
        "Q5_{k} Please rate us - {item}",
        "Satisfaction with: {item}",
        "{k}. How satisfied are you with the {lower}?",
        "Q{k}) {item}",
        "Our shops. Topic:{k}. {item}",
        "How.would.you.rate.the.following..{item}.",
        "Thinking of today: please rate - {k}. {item}",
    ],
)
def test_the_stem_and_the_numbering_go(form):
    names = [form.format(k=k, item=item, lower=item.lower()) for k, item in enumerate(ITEMS, 1)]
    assert labelled(names) == ITEMS


@pytest.mark.parametrize(
    "names",
    [
        ["Q2[SQ001]", "Q2[SQ002]"],
        ["Check-in: speed", "24 hour help", "Wi-Fi"],
        ["I do not like the staff", "I do not like the prices", "I do not like the range"],
        ["Importance - Staff", "Importance - Prices", "Rating - Staff", "Rating - Prices"],
    ],
)
def test_what_tells_columns_apart_stays(names):
    assert labelled(names) == names


def test_given_labels_are_kept_as_they_are():
    names = [f"Please rate - {item}" for item in ITEMS]
    given = {names[0]: "1. Please rate - people", names[1]: "Please rate - cost"}
    assert labelled(names, labels=given) == [*given.values(), "Range"]


def test_whole_questions_are_cut_to_their_topics():
    questions = {
        "How would you rate the price range at Acme?": "Price range",
        "How satisfied are you with our staff at Acme (manner, speed)?": "Staff",
        "How important are special offers in your choice?": "Importance of special offers",
        "Do you have an Acme card?": "Card",
        "Was your table clean?": "Was your table clean?",
    }
    assert labelled(list(questions)) == list(questions.values())


def test_one_item_in_two_long_batteries_is_told_apart():
    stems = ["How important is each of these to you?", "How satisfied are you with each of these?"]
    names = [f"{stem} - {item}" for stem in stems for item in ITEMS[:2]]
    assert labelled(names)[::2] == ["Staff (important)", "Staff (satisfied)"]


@pytest.mark.parametrize(
    ("form", "items"),
    [
        ("Wie zufrieden sind Sie mit {} in unserem neuen Laden?", ["Personal", "Preisen", "Ware"]),
        ("{}?10 - very true, 1 - very false.", ["Was it clean", "Were we quick", "Is it near"]),
        ("您对本店的{}满意程度如何", ["服务", "价格", "环境卫生"]),
        ("{} - How happy are you with this?", ITEMS),
    ],
)
def test_what_a_battery_shares_at_either_end_goes(form, items):
    assert labelled([form.format(item) for item in items]) == items


def test_questions_that_differ_only_in_their_number_keep_it():
    names = [f"Q{k}. {item}" for k in (1, 2) for item in ITEMS[:2]]
    assert labelled(names) == names


def test_a_question_with_the_scales_ends_after_it_is_cut_to_its_topic():
    questions = {
        "Did you feel that the nurses listened?": "Nurses listened",
        "Do you have a list of the wards open to you?": "List of the wards open to you",
        "How important is parking to you?": "Importance of parking",
        "Would you say that our food is fresh?": "Food is fresh",
    }
    names = [f"{question}1 - not at all, 5 - fully." for question in questions]
    assert labelled(names) == list(questions.values())


def test_a_grids_code_before_its_question_goes():
    assert labelled([f"shop[SQ00{k}]. Please rate [{i}]" for k, i in enumerate(ITEMS)]) == ITEMS
