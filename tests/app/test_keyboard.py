"""Every kind of control by keyboard alone. Focus moves only by Tab, and the mouse is never used."""

import polars as pl
import pytest
from app_browser import idle, keys, opened, tables_of, upload
from app_data import RATED, WORDED, long_book, survey, trial, worded_survey, workbook

import regprism
from regprism.app.controls import CONTROLS, control_for
from regprism.app.tasks import options_for

pytestmark = pytest.mark.usefixtures("no_pictures")

MOST_TABS = 300
TOWARDS = """node => {
    const focused = document.activeElement;
    if (node === focused) return null;
    const isBefore = focused.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_PRECEDING;
    return isBefore ? "Shift+Tab" : "Tab";
}"""
STEPS_TO = """(list, label) => {
    const at = [...list.options].findIndex((option) => option.text === label);
    return at < 0 ? null : [at - list.selectedIndex];
}"""


def press(control, *steps):
    """Tab to a control, and press those keys."""
    node = control.element_handle()
    for _ in range(MOST_TABS):
        if not (key := node.evaluate(TOWARDS)):
            return keys(control.page, *steps)
        control.page.keyboard.press(key)
    pytest.fail(f"Tab does not reach {control}")


def choose(select, label):
    """From a drop-down list, which the first arrow opens."""
    select.get_by_role("option", name=label, exact=True).wait_for(state="attached")
    (steps,) = select.evaluate(STEPS_TO, label)
    press(select, "<ArrowDown>")
    select.and_(select.page.locator(":open")).wait_for()
    keys(select.page, *["<ArrowDown>" if steps > 0 else "<ArrowUp>"] * abs(steps), "<Enter>")
    select.page.locator("select:open").wait_for(state="detached")


def pick(field, name):
    """In the last of a field's pickers, by arrows."""
    press(field.locator("input[role=combobox]").last, "<ArrowDown>")
    field.get_by_role("listbox").get_by_text(name, exact=True).wait_for()
    offers = field.locator("li[role=option] > span").all_inner_texts()
    keys(field.page, *["<ArrowDown>"] * offers.index(name), "<Enter>", "<Escape>")


def enter(box, text):
    press(box, "<Control+a>", str(text), "<Tab>")


def picking(name):
    return lambda field: pick(field, name)


def choosing(*labels):
    """In the field's drop-down lists, in turn."""

    def step(field):
        for at, label in enumerate(labels):
            choose(field.locator("select").nth(at), label)

    return step


def typing(*texts):
    """In the field's last boxes, in turn."""

    def step(field):
        for at, text in enumerate(texts, -len(texts)):
            enter(field.locator("input:not([role], [type=checkbox])").nth(at), text)

    return step


def ticking(label):
    return lambda field: press(field.get_by_role("checkbox", name=label, exact=True), "<Space>")


def pressing(label):
    return lambda field: press(field.get_by_role("button", name=label), "<Enter>")


def rule_for(column):
    return pressing("Add a"), picking(column)


# For each question: an option, the steps that set it, and what the run is then given.
SETTINGS = {
    "change": {
        "y": ([picking("staff")], "staff"),
        "between": ([picking("day, by year")], "day:year"),
        "compare": ([choosing("2023", "2025")], ["2023", "2025"]),
        "where": (
            [
                *rule_for("region"),
                choosing("is not"),
                ticking("West"),
                *rule_for("age"),
                typing(30, 60),
            ],
            [{"region!": ["West"]}, "age>=30", "age<=60"],
        ),
        "order": (
            [pressing("Put them in order"), pressing("Move 2025 up")],
            ["2023", "2025", "2024"],
        ),
        "levels": ([choosing("My own bands"), typing(1, 3, 4, 5)], "1-3,4-5"),
        "kinds": ([*rule_for("price"), choosing("A rating")], {"price": "rating"}),
        "scale": ([*rule_for("price"), typing(1, 7)], {"price": [1, 7]}),
        "lower_is_better": ([picking("speed")], ["speed"]),
        "na": ([*rule_for("price"), ticking("5")], {"price": ["5"]}),
        "recode": ([*rule_for("price"), picking("1"), typing(2)], {"price": {"1": 2}}),
        "labels": ([*rule_for("price"), typing("Cost")], {"price": "Cost"}),
    },
    "drivers": {
        "metric": ([choosing("The share in the two best answers")], "top2"),
        "weights": ([picking("age")], "age"),
        "lift": ([*rule_for("staff"), typing(0.5)], {"staff": 0.5}),
        "groups": ([*rule_for("price"), picking("speed"), typing("A")], {"A": ["price", "speed"]}),
        "bootstrap": ([typing(0)], 0),
        "stack": (
            [
                ticking("Each driver is rated for several items"),
                choosing("The item comes first"),
                typing("Q", ":", "?", "R", "!"),
            ],
            "Q{item}:{driver}?",
        ),
        "title": ([typing("Spring")], "Spring"),
        "encoding": ([choosing("Unicode (UTF-8)")], "utf-8"),
        "date_format": ([choosing("31/12/2024")], "%d/%m/%Y"),
    },
    "trend": {
        "checks": ([picking("B"), *rule_for("rep"), ticking("3")], ["B", {"rep": ["3"]}]),
        "terms": ([ticking("Degree 1 in rows and 2 in columns")], ["r1c2"]),
        "set_aside": ([choosing("Those, and the outliers too")], "suspect"),
        "all_pairs": ([ticking("Compare every pair")], True),
        "require": ([*rule_for("moisture"), typing(15, 16.5)], ["moisture>=15", "moisture<=16.5"]),
        "keep": ([typing(25), choosing("percent")], "25%"),
    },
    "series": {"versus": ([picking("C")], "C")},
    "poly": {
        "slope": ([typing(3, 12)], 0.25),
        "terms": ([ticking("0"), ticking("2")], [0, 2]),
    },
}


def unfolded(page, name):
    for fold in ("#more", "#reading"):
        if not page.locator(f"#field-{name}").count() and not page.locator(f"{fold}[open]").count():
            press(page.locator(f"{fold} > summary"), "<Enter>")
    return page.locator(f"#field-{name}")


def run(page):
    press(page.locator("#run"), "<Enter>")
    idle(page)


def turn_to(page, tab):
    press(page.get_by_role("tab", selected=True))
    for _ in range(page.get_by_role("tab").count()):
        if page.get_by_role("tab", selected=True).inner_text() != tab:
            keys(page, "<ArrowRight>")


def test_every_kind_of_control_has_its_steps_here():
    options = [options_for(question)[name] for question, own in SETTINGS.items() for name in own]
    options.append(options_for("trend")["sheet"])  # which has a test to itself
    assert {type(control_for(option, ())) for option in options} == set(CONTROLS.values())


@pytest.mark.parametrize("question", SETTINGS)
def test_what_is_set_by_keyboard_reaches_the_run(page, app, monkeypatch, question):
    calls = []
    monkeypatch.setattr("regprism.app.study.Report.of", calls.append)
    dated = survey().with_columns(day="14/03/" + pl.col("wave"))
    opened(
        page, dated if question in ("change", "drivers") else trial(["North", "South"]), question
    )
    for name, (steps, _) in SETTINGS[question].items():
        field = unfolded(page, name)
        for step in steps:
            step(field)
        idle(page)
    run(page)
    (call,) = calls
    expected = {name: raw for name, (_, raw) in SETTINGS[question].items()}
    assert {name: call.options.get(name) for name in expected} == expected


def test_a_file_its_sheet_and_its_row_of_names(page, app):
    with page.expect_file_chooser():
        press(page.locator("#open-data"), "<Space>")
    upload(page, "book.xlsx", workbook(Answers=survey(), Plots=trial()))
    choose(unfolded(page, "sheet").locator("select"), "Plots")
    idle(page)
    assert (app.options["sheet"], app.options["y"]) == ("Plots", "yield")
    turn_to(page, "Sheets (2)")
    press(page.get_by_label("The names are in row 1 of Answers"), "<Enter>")
    idle(page)
    assert (app.options["sheet"], app.options["header_row"]) == ("Answers", 1)


def test_a_card_a_question_and_the_sliders(page, app):
    data = worded_survey().with_columns(
        price=pl.when(pl.col("age") < 22).then(99).otherwise("price")
    )
    opened(page, data)
    press(page.get_by_label("Use speed"), "<Space>")
    enter(page.get_by_label("Name in reports of staff"), "People")
    card = page.locator(".card", has=page.get_by_label("Use fit_1", exact=True))
    order = card.locator(".scale tbody th").evaluate_all("all => all.map(th => th.firstChild.data)")
    press(card.get_by_label(f"Move {order[2]} up"), "<Enter>", "<Space>")  # focus moves with it
    press(card.get_by_label(f"{order[0]} is no answer"), "<Space>")
    idle(page)
    choose(card.locator(".answers").get_by_label("Good end of"), order[2])
    choose(card.get_by_label("Good end of fit_3", exact=True), "high is good")
    run(page)
    press(page.get_by_role("radio").first, "<ArrowDown>")
    assert page.get_by_label("Keep the numbers as they are").is_checked()
    press(page.get_by_role("radio", checked=True), "<ArrowUp>", "<Tab>", "<Enter>")
    idle(page)
    given = {
        "x": [*RATED[:2], *WORDED],
        "labels": {"staff": "People"},
        "recode": {name: {order[2]: 1, order[0]: 2, order[1]: 3} for name in WORDED},
        "na": {name: [order[0]] for name in WORDED} | {"price": [99]},
        "lower_is_better": WORDED[:2],
        "higher_is_better": WORDED[2:],
    }
    assert app.options == {"y": "overall", **given}
    assert tables_of(app.result) == tables_of(regprism.drivers(data, "overall", **given))

    turn_to(page, "What if")
    press(page.get_by_label("Lift of People"), *["<ArrowRight>"] * 5)
    press(page.get_by_role("button", name="Put this in the report"), "<Enter>")
    page.wait_for_selector(".downloads")
    assert app.workspace.study.current.call.options["lift"] == {"staff": 0.5}
    with page.expect_download() as downloading:
        press(page.get_by_role("link", name="Job"), "<Enter>")
    assert "lift" in downloading.value.path().read_text()


def test_a_field_books_roles_suspects_and_selection(page, app):
    data = trial(entries="ABCDEFGHIJ").with_columns(stand=pl.int_range(30) % 7 + 40)
    data[4, "yield"] *= 10
    opened(page, data)
    choose(page.get_by_label("Role of stand"), "Covariates")  # past the entries' role, and more
    choose(page.get_by_label("Role of moisture"), "Traits")
    choose(page.get_by_label("Good end of moisture"), "Lower is better")
    turn_to(page, "What if")
    press(page.get_by_role("button", name="Start a selection"), "<Enter>")
    press(page.get_by_role("slider", name="How many advance"), "<ArrowRight>")
    press(page.get_by_label("Weight of yield"), *["<ArrowRight>"] * 3)
    press(page.get_by_label("At most, in moisture"), *["<ArrowLeft>"] * 8)
    ceiling = page.get_by_label("At most, in moisture").input_value()
    press(page.get_by_role("button", name="Put this in the report"), "<Enter>")
    page.wait_for_selector(".downloads")
    assert app.result.suspects.filter(record=5)["set_aside"].to_list() == [True]
    turn_to(page, "Review")
    press(page.get_by_label("Set aside row 5"), "<Space>")
    run(page)
    layout = {"entry": "entry", "block": "rep", "covariates": "stand", "set_aside": "none"}
    rule = {"index": {"yield": 1.3, "moisture": -1}, "require": f"moisture<={ceiling}", "keep": 2}
    direct = regprism.trend(data, ["yield", "moisture"], **layout, **rule)
    assert tables_of(app.result) == tables_of(direct)


def test_the_pickers_of_a_long_field_book_offer_its_traits(page, app):
    opened(page, long_book())
    choose(page.get_by_label("Good end of moisture"), "Lower is better")
    for name, steps in {
        "transform": [
            *rule_for("yield"),
            choosing("Logarithms, for amounts that vary many times over"),
        ],
        "index": [*rule_for("yield"), typing(2)],
        "require": [*rule_for("moisture"), typing(17.25)],
    }.items():
        for step in steps:
            step(unfolded(page, name))
    run(page)
    assert app.options["transform"] == {"yield": "log"}
    assert app.result.selection.filter(decision="advance")["entry"].to_list() == ["E"]
