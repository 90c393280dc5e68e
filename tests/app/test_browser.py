"""The page in Chromium: each kind of control, by mouse, and whole jobs."""

import json
import shlex
import zipfile

import numpy as np
import polars as pl
import pytest
from app_browser import idle, keys, opened, tables_of, upload
from app_data import RATED, WORDED, WORDS, survey, trial, worded_survey, workbook
from pptx import Presentation

import regprism
from regprism.cli import main
from regprism.progress import tracked

quick = pytest.mark.usefixtures("no_pictures")


def field(page, name):
    """An option's control, unfolded if need be."""
    for fold in ("#more", "#reading"):
        if not page.locator(f"#field-{name}").count():
            page.click(f"{fold} > summary")
    return page.locator(f"#field-{name}")


def pick(control, name):
    control.locator("[role=combobox]").last.click()
    control.locator("[role=option]").get_by_text(name, exact=True).click()
    control.page.keyboard.press("Escape")


def enter(box, value):
    box.fill(str(value))
    box.press("Tab")


def run(page):
    page.click("#run")
    idle(page)


def download(page, name):
    with page.expect_download() as downloading:
        page.get_by_role("link", name=name, exact=True).click()
    return downloading.value.path()


def test_an_example_gives_the_librarys_numbers_in_every_form(
    page, examples, tmp_path, capsys, monkeypatch
):
    page.get_by_role("button", name="A field trial").click()
    run(page)
    layout = {"row": "row", "col": "col", "entry": "entry", "block": "rep"}
    result = regprism.trend(examples / "trial.csv", "yield", **layout)
    assert json.loads(download(page, "JSON").read_text())["tables"] == tables_of(result)
    assert result.document.findings[0] in page.frame_locator("iframe").locator("body").inner_text()
    assert "means.csv" in zipfile.ZipFile(download(page, "CSV tables")).namelist()

    page.get_by_text("As a command").click()
    monkeypatch.chdir(examples)
    assert tables_of(eval(page.text_content("#python"))) == tables_of(result)
    assert main([*shlex.split(page.text_content("#command"))[1:], "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["tables"] == tables_of(result)

    upload(page, "wrong.pptx", b"no presentation", "#template")
    assert "wrong.pptx" in page.inner_text("#notice.error")
    Presentation().save(tmp_path / "brand.pptx")
    page.set_input_files("#template", tmp_path / "brand.pptx")
    page.get_by_text("Template: brand.pptx").wait_for()
    short = Presentation(download(page, "PowerPoint"))
    assert short.slide_width == Presentation().slide_width
    page.check("#appendix")
    assert len(Presentation(download(page, "PowerPoint")).slides) > len(short.slides)


def test_the_controls_of_a_survey_by_mouse(page, app):
    opened(page, survey(), "change")
    pick(field(page, "y"), "staff")  # in place of the one that was proposed
    field(page, "metric").locator("select").select_option(label="The share in the two best answers")
    page.get_by_label("From", exact=True).select_option(label="2023")
    page.get_by_label("To", exact=True).select_option(label="2025")
    for column in ("region", "age"):
        field(page, "where").get_by_text("Add a filter").click()
        pick(field(page, "where"), column)
    field(page, "where").get_by_label("South, far").check()
    enter(field(page, "where").get_by_label("At least"), 30)
    field(page, "order").get_by_role("button").click()
    page.get_by_label("Move 2025 up").click()
    for name in ("na", "recode", "scale", "kinds", "labels"):
        field(page, name).get_by_text("Add a rule").click()
        pick(field(page, name), "price")
    field(page, "na").get_by_role("checkbox", name="5", exact=True).check()
    pick(field(page, "recode"), "1")
    enter(field(page, "recode").get_by_label("1 becomes"), 2)
    enter(field(page, "scale").get_by_label("Lowest"), 1)
    enter(field(page, "scale").get_by_label("Highest"), 7)
    field(page, "kinds").locator("select").select_option(label="A rating")
    enter(field(page, "labels").get_by_label("Name", exact=True), "Cost, all in")
    field(page, "levels").locator("select").select_option(label="My own bands")
    for at, end in enumerate([1, 3, 4, 5]):
        enter(field(page, "levels").locator("input").nth(at), end)
    pick(field(page, "lower_is_better"), "speed")
    pick(field(page, "weights"), "age")
    idle(page)
    assert app.options == {
        "y": "staff",
        "between": "wave",
        "metric": "top2",
        "compare": ["2023", "2025"],
        "where": [{"region": ["South, far"]}, "age>=30"],
        "order": ["2023", "2025", "2024"],
        "na": {"price": ["5"]},
        "recode": {"price": {"1": 2}},
        "scale": {"price": [1, 7]},
        "kinds": {"price": "rating"},
        "labels": {"price": "Cost, all in"},
        "levels": "1-3,4-5",
        "lower_is_better": ["speed"],
        "weights": "age",
    }
    page.reload()
    assert field(page, "where").get_by_label("South, far").is_checked()


def test_the_controls_of_a_trial_and_a_curve_by_mouse(page, app):
    opened(page, trial(["North", "South"]))
    pick(field(page, "checks"), "B")
    page.get_by_text("Add a column that marks them").click()
    pick(field(page, "checks"), "rep")
    field(page, "checks").get_by_role("checkbox", name="3", exact=True).check()
    pick(field(page, "versus"), "C")
    page.get_by_label("Degree 1 in rows and 2 in columns").check()
    field(page, "all_pairs").locator("input").check()
    field(page, "set_aside").locator("select").select_option(label="Those, and the outliers too")
    field(page, "keep").get_by_label("Unit").select_option(label="percent")
    enter(page.locator("#option-keep"), 25)
    for name in ("index", "require"):
        page.click(f"#option-{name}")
        pick(field(page, name), "moisture")
    enter(field(page, "index").get_by_label("Amount"), -1)
    enter(field(page, "require").get_by_label("At most"), 16.5)
    idle(page)
    chosen = {
        "checks": ["B", {"rep": ["3"]}],
        "versus": "C",
        "terms": ["r1c2"],
        "all_pairs": True,
        "set_aside": "suspect",
        "keep": "25%",
        "index": {"moisture": -1},
        "require": ["moisture<=16.5"],
    }
    assert {name: app.options.get(name) for name in chosen} == chosen

    page.select_option("#question", "poly")
    enter(field(page, "slope").locator("input").first, 3)
    enter(field(page, "slope").locator("input").last, 12)
    field(page, "terms").get_by_label("2", exact=True).check()
    idle(page)
    assert (app.options["slope"], app.options["terms"]) == (0.25, [2])


def test_a_grid_and_a_dates_period_need_no_syntax(page, app):
    data = survey().rename({"overall": "Rate Acme", "staff": "Acme: staff", "price": "Acme: price"})
    opened(page, data.with_columns(day=pl.date(pl.col("wave").cast(int), 3, 14)))
    pick(field(page, "by"), "day, by year")
    field(page, "stack").get_by_role("checkbox").check()
    field(page, "stack").locator("select").select_option(label="The item comes first")
    enter(page.get_by_label("Between", exact=True), ": ")
    enter(page.get_by_label("Before an outcome's item"), "Rate ")
    idle(page)
    assert app.options == {"y": "Rate {item}", "stack": "{item}: {driver}", "by": "day:year"}


def test_a_picker_takes_patterns_keeps_what_it_folds_and_shows_names_as_text(page, app):
    names = [f"Q{k // 10}_{k}. How was part {k} of your visit?" for k in range(120)]
    names += ["<img src=x onerror=alert(1)>", "</script><b>'\"{{7*7}}"]
    values = np.random.default_rng(0).integers(1, 6, (len(names), 40))
    opened(page, pl.DataFrame(dict(zip(names, values, strict=True))))
    page.focus("#option-x")
    keys(page, "Q7*", "<Enter>", names[-1], "<Tab>", "<Shift+Tab>", "onerror", "<Enter>")
    page.get_by_role("button", name="6 more").click()
    idle(page)
    assert app.options["x"] == [*names[70:80], names[-1], names[-2]]
    chips = page.locator("#field-x .chip > span").all_inner_texts()
    assert (len(chips), chips[-2:]) == (12, app.options["x"][-2:])


def test_long_questions_take_a_line_each_on_a_narrow_screen(page):
    stem = "Thinking about your most recent visit to one of our branches, how would you rate"
    data = survey().rename({name: f"{stem} this? [{name}]" for name in RATED})
    opened(page, data)
    with page.context.new_page() as narrow:
        narrow.set_viewport_size({"width": 1024, "height": 768})
        narrow.goto(page.url)
        idle(narrow)
        rows = [narrow.get_by_label(f"Name in reports of {stem} this? [{n}]") for n in RATED]
        assert [row.input_value().lower() for row in rows] == RATED
        assert rows[2].bounding_box()["y"] - rows[0].bounding_box()["y"] < 70
        assert narrow.locator("#review").evaluate("pane => pane.scrollWidth <= pane.clientWidth")


def test_items_are_told_apart_where_codes_come_before_their_stem(page, app):
    stem = "In an average month, how pleased are you with"
    names = {name: f"{at}can/{name[0]} {stem}: [{name}]" for at, name in enumerate(RATED)}
    opened(page, survey().rename(names))
    for name, whole in names.items():
        assert page.get_by_label(f"Name in reports of {whole}").input_value() == f"…[{name}]"
    enter(page.get_by_label(f"Name in reports of {names['staff']}"), "…People")
    idle(page)
    assert app.options["labels"] == {names["staff"]: "People"}


def test_a_card_renames_in_turn_reorders_marks_and_turns(page, app):
    opened(page, worded_survey())
    page.get_by_label("Name in reports of staff").fill("People")
    page.get_by_label("Name in reports of price").click()
    keys(page, "<Control+a>", "Quick")
    idle(page)  # the first name's codebook comes in under the caret
    keys(page, "ness", "<Tab>")
    card = page.locator(".card", has=page.get_by_label("Use fit_1", exact=True))
    order = card.locator(".scale tbody th").evaluate_all("all => all.map(th => th.firstChild.data)")
    card.get_by_label(f"Move {order[2]} up").focus()
    keys(page, "<Enter>", "<Enter>")
    card.get_by_label(f"{WORDS[1]} is no answer").check()
    card.get_by_role("combobox").nth(len(WORDED)).select_option('"low"')
    page.get_by_label("Use speed").uncheck()
    page.get_by_label("Kind of region").select_option(label="Yes or no")
    idle(page)
    assert app.options["labels"] == {"staff": "People", "price": "Quickness"}
    assert app.options["recode"]["fit_2"] == {order[2]: 1, order[0]: 2, order[1]: 3}
    assert app.options["na"] == {name: [WORDS[1]] for name in WORDED}
    assert app.options["lower_is_better"] == WORDED
    assert app.options["x"] == [*RATED[:2], *WORDED]
    assert page.get_by_label("Kind of region").input_value() == '"yes/no"'
    assert page.locator("#review .refusal").is_visible()


@quick
def test_a_refused_value_stops_the_run_and_a_double_click_goes_on_once(page, app):
    opened(
        page, survey().with_columns(price=pl.when(pl.col("age") < 22).then(99).otherwise("price"))
    )
    field(page, "confidence").locator("input").fill("95")
    run(page)
    assert "“Confidence” must be" in page.inner_text("#field-confidence .refusal")
    assert (page.input_value("#option-confidence"), app.study["stopped"]) == ("0.95", None)
    run(page)
    assert "99" in page.inner_text(".problems legend")
    page.get_by_role("button", name="Go on").dblclick()
    page.wait_for_selector(".downloads")
    assert not page.locator("#notice").count()


@quick
def test_a_wrong_file_and_a_cancelled_run_lose_nothing(page, app, monkeypatch):
    opened(page, survey())
    run(page)
    page.evaluate("""() => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(99)], "photo.png"));
        document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }""")
    page.get_by_role("button", name="Keep data.csv as it is").click()
    page.wait_for_selector(".downloads")

    def endless(call):
        for _ in tracked("Fitting", range(10**6)):
            app.workspace.finished.wait(0.05)

    monkeypatch.setattr("regprism.app.study.Report.of", endless)
    pick(field(page, "x"), "price")
    page.click("#run")
    page.wait_for_selector("progress[value]")
    page.get_by_role("button", name="Cancel").click()
    page.get_by_text("The analysis was cancelled").wait_for()
    assert page.locator("iframe.stale").count() == 1
    page.get_by_role("button", name="Remove price").click()
    assert download(page, "Job").read_bytes().startswith(b"#")


def test_a_sheet_is_chosen_by_its_preview_and_a_second_tab_follows(page, app):
    upload(page, "book.xlsx", workbook(Answers=survey(), Plots=trial()))
    with page.context.new_page() as other:
        other.goto(page.url)
        page.click("#tab-sheets")
        assert "moisture" in page.get_by_label("Sheet Plots").inner_text()
        page.get_by_role("button", name="Read this sheet").click()
        for tab in (page, other):
            tab.locator("#field-entry .chip").wait_for()
            assert field(tab, "sheet").locator("select").input_value() == '"Plots"'
    page.get_by_label("The names are in row 1 of Answers").click()
    field(page, "x").wait_for()
    assert (app.options["sheet"], app.options["header_row"]) == ("Answers", 1)


@quick
def test_a_field_book_from_its_suspects_to_the_advance_list(page, app):
    data = trial(entries="ABCDEFGHIJ")
    data[4, "yield"] *= 10
    opened(page, data)
    page.get_by_label("Role of moisture").select_option(label="Traits")
    page.get_by_label("Good end of moisture").select_option(label="Lower is better")
    page.click("#tab-play")
    page.get_by_role("button", name="Start a selection").click()
    page.get_by_label("Weight of moisture").fill("-3")
    page.locator("#advancing .advance", has=page.get_by_text("A", exact=True)).wait_for()
    page.get_by_label("At least, in yield").fill("7.5")
    page.locator("#advancing .advance", has=page.get_by_text("D", exact=True)).wait_for()
    page.get_by_role("button", name="Put this in the report").click()
    page.wait_for_selector(".downloads")
    assert app.result.selection.filter(decision="advance")["entry"].to_list() == ["D"]
    page.click("#tab-review")
    page.get_by_label("Set aside row 5").uncheck()
    idle(page)
    assert app.options["set_aside"] == "none"
