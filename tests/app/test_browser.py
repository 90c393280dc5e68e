"""The app in Chromium, from upload to download."""

import json
import shlex
import zipfile

import numpy as np
import polars as pl
import pytest
from pptx import Presentation
from surveys import blanked, ratings

import regprism
from regprism.cli import main

FIELD = {"row": "row", "col": "col", "entry": "entry", "block": "rep"}


def upload(page, file):
    with page.expect_navigation():
        page.set_input_files("[data-upload=data]", file)


def opened(page, data, folder):
    data.write_csv(folder / "survey.csv")
    upload(page, folder / "survey.csv")
    page.wait_for_selector("#columns table")


def pick(page, option, typed, *keys):
    page.fill(f"#option-{option}", typed)
    for key in (*keys, "Enter", "Escape"):
        page.keyboard.press(key)


def run(page):
    page.click("#run")
    page.wait_for_selector(".downloads, .problems")


def download(page, name):
    with page.expect_download() as downloading:
        page.get_by_role("link", name=name, exact=True).click()
    return downloading.value.path()


def tables(page):
    return json.loads(download(page, "JSON").read_text())["tables"]


def tables_of(result):
    return json.loads(result.to_json())["tables"]


@pytest.mark.parametrize(
    ("analysis", "file", "options"),
    [
        ("drivers", "bank.csv", {"y": "overall"}),
        ("split", "bank.csv", {"y": "overall"}),
        (
            "change",
            "tracker.csv",
            {"y": "Overall satisfaction", "between": "quarter", "weights": "weight"},
        ),
        ("poly", "federer.csv", {"y": "Y", "x": "X"}),
        ("trend", "trial.csv", {"y": "yield", **FIELD}),
        ("series", "series.csv", {"y": "yield", "site": "site", "year": "year", **FIELD}),
    ],
)
def test_the_proposed_columns_give_the_librarys_numbers(
    page, examples, analysis, file, options, capsys, monkeypatch
):
    upload(page, examples / file)
    page.wait_for_selector("#columns table")
    page.select_option("#question", analysis)
    run(page)
    result = getattr(regprism, analysis)(examples / file, **options)
    assert tables(page) == tables_of(result)
    assert result.document.findings[0] in page.frame_locator("iframe").locator("body").inner_text()

    monkeypatch.chdir(examples)
    assert tables_of(eval(page.text_content("#python"))) == tables_of(result)
    assert main([*shlex.split(page.text_content("#command"))[1:], "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["tables"] == tables_of(result)


def test_an_example_downloads_in_every_format_and_in_a_template(page, tmp_path):
    page.get_by_role("button", name="A bank's survey").click()
    run(page)
    starts = {"Excel": b"PK", "Web page": b"<!doctype", "PNG": b"\x89PNG", "SVG": b"<", "Job": b"#"}
    for name, start in starts.items():
        assert download(page, name).read_bytes().startswith(start)
    assert "importance.csv" in zipfile.ZipFile(download(page, "CSV tables")).namelist()

    (tmp_path / "wrong.pptx").write_text("no presentation")
    page.set_input_files("#template", tmp_path / "wrong.pptx")
    assert "wrong.pptx" in page.inner_text("#notice.error:visible")
    Presentation().save(tmp_path / "brand.pptx")
    page.set_input_files("#template", tmp_path / "brand.pptx")
    page.get_by_text("Template: brand.pptx").wait_for()
    short = Presentation(download(page, "PowerPoint"))
    assert short.slide_width == Presentation().slide_width
    page.check("#appendix")
    assert len(Presentation(download(page, "PowerPoint")).slides) > len(short.slides)


def test_a_problem_is_a_question_and_a_reload_loses_nothing(page, tmp_path):
    data = blanked(ratings(), ["x2"], 0.05, value=99)
    opened(page, data, tmp_path)
    page.click("#run")
    assert "What do you want to explain" in page.inner_text("#notice.error:visible")
    pick(page, "y", "y")
    page.click("#more summary")
    page.fill("#option-bootstrap", "50")
    run(page)
    page.reload()
    assert "99" in page.inner_text(".problems legend")
    assert page.input_value("#option-bootstrap") == "50"
    page.get_by_role("button", name="Go on").click()
    assert tables(page) == tables_of(regprism.drivers(data, "y", na=99, bootstrap=50))


def test_a_stale_report_cannot_pass_for_the_current_one(page, server, tmp_path):
    opened(page, ratings(), tmp_path)
    pick(page, "y", "y")
    run(page)
    pick(page, "x", "x1")
    page.wait_for_selector("iframe.stale")
    assert "out of date" in page.inner_text("#answer")
    assert not page.locator(".downloads").count()
    assert page.request.get(f"{server.address}download/json").status == 422
    page.get_by_role("button", name="Remove x1").click()
    page.wait_for_selector(".downloads")


def test_a_corrected_codebook_is_kept_in_a_job_for_the_next_file(page, server, tmp_path):
    opened(page, ratings(), tmp_path)
    pick(page, "y", "y")
    page.click("#tab-codebook")
    page.get_by_label("Name in reports of x1").fill("Staff")
    page.get_by_label("Codes for no answer in x2").fill("1")
    page.get_by_label("Kind of x4").select_option("quantity")
    run(page)
    given = {"labels": {"x1": "Staff"}, "na": {"x2": 1}, "kinds": {"x4": "quantity"}}
    assert tables(page) == tables_of(regprism.drivers(ratings(), "y", **given))

    job = download(page, "Job").rename(tmp_path / "job.toml")
    page.goto(f"{server.address}?start")
    with page.expect_navigation():
        page.set_input_files("[data-upload=job]", job)
    page.goto(f"{server.address}?start")
    opened(page, ratings(seed=1), tmp_path)
    run(page)
    assert tables(page) == tables_of(regprism.drivers(ratings(seed=1), "y", **given))


def test_a_file_that_cannot_be_read_asks_how(page, tmp_path):
    text = ratings().rename({"x1": "Qualité"}).write_csv()
    (tmp_path / "old.csv").write_bytes(text.encode("cp1252"))
    upload(page, tmp_path / "old.csv")
    page.get_by_role("button", name="Go on").click()
    page.wait_for_selector("#run")
    page.click("#tab-codebook")
    assert "Qualité" in page.inner_text("#columns table")


def test_a_thousand_columns_are_picked_by_keyboard_and_stay_text(page, tmp_path):
    values = np.random.default_rng(0).integers(1, 6, (1000, 60))
    names = [f"Q{k}. How would you rate the part numbered {k} of your visit?" for k in range(998)]
    names += ["<img src=x onerror=alert(1)>", "</script><b>'\"{{7*7}}"]
    opened(page, pl.DataFrame(dict(zip(names, values, strict=True))), tmp_path)
    pick(page, "y", "onerror")
    pick(page, "x", "q99 numbered", "ArrowUp")
    pick(page, "x", "</script>")
    page.focus("#run")
    page.keyboard.press("Enter")
    wanted = [name for name in names if "Q99" in name] + names[-1:]
    assert [row["term"] for row in tables(page)["importance"]] == wanted
    page.click("#tab-codebook")
    page.fill("#find", "<")
    page.wait_for_selector("#more-columns", state="detached")
    assert [cell.split("\n")[0] for cell in page.locator("tbody th").all_inner_texts()] == names[
        -2:
    ]


def test_long_work_shows_its_progress_and_can_be_cancelled(page, tmp_path):
    opened(page, ratings(2000, drivers=24), tmp_path)
    pick(page, "y", "y")
    page.click("#more summary")
    page.fill("#option-bootstrap", "100000")
    page.click("#run")
    page.wait_for_selector("progress[value]:visible")
    page.get_by_role("button", name="Cancel").click()
    page.get_by_text("The analysis was cancelled").wait_for()
    page.fill("#option-bootstrap", "0")
    run(page)
    assert len(tables(page)["importance"]) == 24


def test_a_long_download_shows_its_progress_and_can_be_cancelled(page, tmp_path):
    x = np.random.default_rng(0).uniform(0, 10, 600_000)
    opened(page, pl.DataFrame({"x": x, "y": np.sin(x)}), tmp_path)
    page.select_option("#question", "poly")
    run(page)
    page.get_by_role("link", name="Excel", exact=True).click()
    page.get_by_text("Writing the rows").wait_for()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_text("The download was cancelled").wait_for()
    assert download(page, "Job").read_bytes().startswith(b"#")
