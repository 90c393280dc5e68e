"""What the app proposes, and what its controls do to the result, without a browser."""

import re
import threading

import numpy as np
import polars as pl
import pytest

from regprism.app.pages import pages
from regprism.app.workspace import Workspace

WORDS = ["Zib", "Arn", "Mox"]  # from low to high, in no language


class App:
    """A user at the page: every step goes through the addresses that the page calls."""

    def __init__(self, folder):
        self.workspace = Workspace(folder, threading.Event())
        self.client = pages(self.workspace).test_client()

    def do(self, action, **given):
        assert self.client.post(f"/{action}", json=given).status_code == 204
        for task in self.workspace.tasks:
            task.thread.join()
        self.client.get("/state")
        return self

    def open(self, table):
        sent = self.client.put("/upload?name=data.csv", data=table.write_csv())
        return self.do("data", keys=[sent.json["key"]])


@pytest.fixture
def app(tmp_path):
    return App(tmp_path)


def trial(sites=("North",), years=(2024,)):
    """Entry A yields least and C most."""
    random = np.random.default_rng(0)
    plots = [
        (site, year, rep, entry, 5 + place + random.normal(0, 0.1))
        for site in sites
        for year in years
        for rep in (1, 2, 3)
        for place, entry in enumerate("ABC")
    ]
    return pl.DataFrame(plots, ["site", "year", "rep", "entry", "yield"], orient="row")


def survey():
    random = np.random.default_rng(0)
    staff, price = random.integers(1, 6, (2, 200))
    overall = np.clip(staff + random.integers(-1, 2, 200), 1, 5)
    fit = np.array(WORDS)[random.integers(0, 3, 200)]
    return pl.DataFrame({"staff": staff, "price": price, "overall": overall, "fit": fit})


@pytest.mark.parametrize(
    ("table", "question"),
    [
        (survey(), "drivers"),
        (survey().with_columns(site=pl.col("fit")), "drivers"),
        (trial(), "trend"),
        (trial().drop("site"), "trend"),
        (trial(sites=["North", "South"]), "series"),
    ],
)
def test_the_question_that_a_file_suggests(app, table, question):
    assert app.open(table).workspace.call.analysis == question


def test_each_column_is_proposed_for_its_own_role(app):
    proposed = app.open(trial(["North", "South"], [2023, 2024])).workspace.call.options
    roles = {"y": "yield", "entry": "entry", "site": "site", "year": "year", "block": "rep"}
    assert proposed == roles
    empty = survey().insert_column(0, pl.lit(None).alias("overall remarks"))
    assert app.open(empty).workspace.call.options == {"y": "overall"}


def test_the_control_for_the_good_end_decides_which_entry_leads(app):
    app.open(trial())
    for end, other, leader in [("low", "high", "A"), ("high", "low", "C"), ("low", "high", "A")]:
        app.do("correct", column="yield", name="better", words=[end]).do("run")
        assert app.workspace.current.means.sort("rank")["entry"][0] == leader
        assert f"{other}er_is_better" not in app.workspace.call.options
    app.do("correct", column="yield", name="better", words=[])
    assert "lower_is_better" not in app.workspace.call.options


@pytest.mark.parametrize("end", ["low", "high"])
def test_the_page_shows_the_good_end_that_was_chosen(app, end):
    app.open(survey()).do("correct", column="price", name="better", words=[end])
    page = app.client.get("/columns?find=price").text
    assert re.findall(r"selected>(low|high)<", page) == [end]


def test_answers_are_scored_in_the_order_that_they_were_put(app):
    app.open(survey()).do("correct", column="fit", name="recode", words=WORDS)
    app.do("ask", value="split").do("set", name="y", words=["fit"])
    app.do("set", name="x", words=["staff"]).do("run")
    scores = survey()["fit"].replace_strict(WORDS, [1, 2, 3])
    slope = np.polyfit(survey()["staff"], scores, 1)[0]
    assert app.workspace.current.coefficients["estimate"][1] == pytest.approx(slope)


def test_a_code_for_no_answer_touches_its_own_column_alone(app):
    app.open(survey()).do("correct", column="price", name="na", words=["4, 5"])
    app.do("set", name="x", words=["staff", "price"]).do("set", name="missing", words=["drop"])
    assert app.do("run").workspace.current.model["n"][0] == (survey()["price"] < 4).sum()


def test_a_report_is_withheld_once_a_choice_has_changed(app):
    app.open(trial()).do("run")
    assert app.client.get("/download/json").status_code == 200
    app.do("correct", column="yield", name="better", words=["low"])
    assert app.client.get("/download/json").status_code == 422


def test_the_command_is_given_for_each_shell_by_name(app):
    app.open(trial()).do("set", name="title", words=["At $25"]).do("run")
    shown = app.client.get("/state").json["answer"].replace("&#39;", "'").replace("&#34;", '"')
    lines = dict(re.findall(r"<small>In (.*?)</small>\s*<pre.*?--title (.*?)</pre>", shown))
    assert lines.pop("cmd") == '"At $25"'
    ((shells, line),) = lines.items()
    assert ("PowerShell" in shells, "bash" in shells, line) == (True, True, "'At $25'")
