"""Second header rows and titles over answers in words, in any language."""

import csv

import numpy as np
import pytest

from regprism.reading.opening import open_source

MADE_UP = ["Blorp", "Fnar", "Zib", "Quux", "Wug"]
AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def answers(scale=MADE_UP, rows=40, columns=3, seed=0):
    return np.random.default_rng(seed).choice(scale, (rows, columns)).tolist()


def with_ids(rows):
    return [[f"{1000 + number}", *row] for number, row in enumerate(rows)]


@pytest.fixture
def read(tmp_path):
    def read(*rows):
        with open(tmp_path / "a.csv", "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
        source = open_source(tmp_path / "a.csv")
        return source, source.collect(source.names).height

    return read


@pytest.mark.parametrize("word", ["Response", "Réponse", "回答", "Wibble wobble"])
def test_a_word_under_each_question_is_no_answer_and_no_label(read, word):
    source, rows = read(["Nr", "A", "B", "C"], ["", word, word, word], *with_ids(answers()))
    assert (source.names, source.labels, rows) == (("Nr", "A", "B", "C"), {}, 40)


def test_the_usual_word_needs_no_ids(read):
    assert read(["A", "B", "C"], ["Response"] * 3, *answers())[1] == 40


@pytest.mark.parametrize("word", ["Response", "Antwort"])
def test_grids_and_tick_boxes_are_named_by_the_second_row(read, word):
    ticks = [["Radio" * (n % 2), "Web" * (n % 3 > 0)] for n in range(40)]
    body = with_ids(
        [*rated, *ticked] for rated, ticked in zip(answers(columns=4), ticks, strict=True)
    )
    source, rows = read(
        ["Id", "Overall", "Again", "Rate us", "", "Heard where", ""],
        ["", word, word, "Staff", "Price", "Radio", "Web"],
        *body,
    )
    assert source.names == ("Id", "Overall", "Again", "Staff", "Price", "Radio", "Web")
    assert (source.questions["Price"], rows) == ("Rate us", 40)


def test_question_text_over_words_becomes_labels(read):
    questions = ["Het personeel", "De prijs", "De snelheid"]
    source, rows = read(["Q1", "Q2", "Q3"], questions, *answers())
    assert (list(source.labels.values()), rows) == (questions, 40)


def test_a_title_of_two_cells_over_words(read):
    source, rows = read(["Our survey", "Spring 2025", ""], ["A", "B", "C"], *answers())
    assert (source.names, source.questions, rows) == (("A", "B", "C"), {}, 40)


@pytest.mark.parametrize(
    ("first", "scale"),
    [
        (["Blorp"] * 3, MADE_UP[1:]),
        (["Strongly disagree", "Disagree", "Disagree"], AGREE[2:]),
        (["Don't know", "Refused", "Refused"], MADE_UP),
        (["Grah", "Mrok", "Zib"], MADE_UP),
        (["1 - Grah", "2 - Mrok", "1 - Grah"], ["3 - Zib", "4 - Wug"]),
    ],
)
def test_a_first_respondent_who_is_alone_in_an_answer_stays(read, first, scale):
    assert read(["A", "B", "C"], first, *answers(scale))[1] == 41
    assert read(["Nr", "A", "B", "C"], *with_ids([first, *answers(scale)]))[1] == 41


def test_no_row_of_a_small_survey_is_taken_for_a_header(read):
    for seed in range(60):
        body = answers(rows=8 + seed % 20, columns=2 + seed % 3, seed=seed)
        assert read(list("ABCD"[: len(body[0])]), *body)[1] == len(body)


def test_a_last_row_of_counts_is_no_respondent(read):
    assert read(["A", "B", "C"], *answers(), [40, 40, 38])[1] == 40


@pytest.mark.parametrize("total", ["Итого", "Totaal", "合计", "Gesamt:"])
def test_totals_in_other_languages(read, total):
    body = [["Nord", 1], ["Nord", 2], [f"Nord {total.strip(':')}", 3], ["Süd", 4], [total, 9]]
    assert read(["A", "B"], *body)[1] == 3
