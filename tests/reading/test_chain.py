import numpy as np
import pandas as pd
import pyreadstat
import pytest

import regprism
from regprism import InputError
from regprism.reading import opening
from regprism.reading.opening import open_source

FIVE = ["Very poor", "Poor", "Fair", "Good", "Very good"]


@pytest.fixture
def waves(tmp_path):
    def save(*codings, declared=()):
        """A file for each coding, with one row for each of its codes. "" leaves a code bare."""
        for number, coding in enumerate(codings):
            pyreadstat.write_sav(
                pd.DataFrame({"q": list(coding), "other": 1}, dtype=float),
                tmp_path / f"w{number}.sav",
                variable_value_labels={"q": {code: word for code, word in coding.items() if word}},
                missing_ranges={"q": [code for code in coding if code in declared] or [-1]},
            )
        return open_source(tmp_path / "w*.sav")

    return save


def coded(labels, start=1):
    return dict(enumerate(labels, start))


def codes(source):
    return source.collect(["q"])["q"].to_list()


@pytest.mark.parametrize(
    ("first", "second", "read"),
    [
        (coded(FIVE), coded(FIVE[::-1]), [5, 4, 3, 2, 1]),
        (coded(FIVE), coded(FIVE, 0), [1, 2, 3, 4, 5]),
        (coded(["Ugh", "", "", "Wow"]), coded(["WOW", "", "", "ugh"]), [4, 3, 2, 1]),
        (
            coded(FIVE),
            coded(["Very good", "Good", "Average", "Poor", "Very poor"]),
            [5, 4, 3, 2, 1],
        ),
        (coded(["Acme", "Bolt", "Cog"]), coded(["Cog", "Acme", "Bolt", "Dux"]), [3, 1, 2, 4]),
        (
            coded(["No", "", "Yes", "Refused"]),
            {1: "No", 2: "", 3: "Yes", 9: "Refused"},
            [1, 2, 3, 4],
        ),
    ],
)
def test_answers_are_matched_by_their_words(waves, first, second, read):
    source = waves(first, second)
    assert codes(source) == [*first, *read]
    assert "matched by their words" in source.notes[1]


def test_a_declared_code_moves_with_its_answer(waves):
    source = waves(coded(["Bad", "Good"], 8), {0: "Good", 1: "Bad", 2: "Away"}, declared=[2])
    assert codes(source) == [8, 9, 9, 8, 2]
    assert 2 in source.declared["q"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (coded(["Poor", "Fair", "Good"]), coded(["Poor", "Fair", "Quite good", "Good"])),
        (coded(["Ugh", "", "Wow"]), coded(["Ugh", "", "", "", "Wow"])),
        (coded(["Very poor", "Poor", "Good"]), coded(["Agree", "Disagree", "Strongly disagree"])),
    ],
)
def test_answers_that_cannot_be_matched_stop_only_their_column(waves, first, second):
    source = waves(first, second)
    with pytest.raises(InputError, match=r'code "q" differently.*w0\.sav.*w1\.sav'):
        codes(source)
    assert source.collect(["other"]).height == len(first) + len(second)


def test_a_new_name_in_a_list_is_a_segment_of_its_own(waves):
    source = waves(coded(["Acme", "Cog", "Dux"]), coded(["Acme", "Bolt", "Cog", "Dux"]))
    names = [source.value_labels["q"][code] for code in codes(source.naming(["q"]))]
    assert names == ["Acme", "Cog", "Dux", "Acme", "Bolt", "Cog", "Dux"]


def test_words_in_one_file_are_the_codes_of_another(waves, tmp_path):
    waves(coded(FIVE))
    (tmp_path / "x.csv").write_text("q,other\ngood,1\nVery poor,1\n")
    assert codes(open_source([tmp_path / "w0.sav", tmp_path / "x.csv"]))[5:] == [4, 1]


def test_the_same_people_coded_the_other_way_round_show_no_change(tmp_path):
    random = np.random.default_rng(0)
    staff = random.integers(1, 6, 200)
    overall = np.clip(staff + random.integers(0, 3, 200), 1, 5)
    for wave, (answers, labels) in enumerate([(overall, FIVE), (6 - overall, FIVE[::-1])]):
        survey = pd.DataFrame({"overall": answers, "staff": staff, "wave": wave})
        labelled = {"overall": coded(labels)}
        pyreadstat.write_sav(survey, tmp_path / f"{wave}.sav", variable_value_labels=labelled)
    result = regprism.change(tmp_path / "*.sav", "overall", "staff", between="wave")
    assert result.changes["estimate"].to_list() == pytest.approx([0], abs=1e-9)


@pytest.mark.parametrize("streamed", [False, True])
def test_each_rows_file_is_a_column_on_request(tmp_path, monkeypatch, streamed):
    monkeypatch.setattr(opening, "MOST_TEXT_BYTES", 0 if streamed else 1 << 20)
    (tmp_path / "w2.csv").write_text("a,b\n1,x\n2,y\n")
    (tmp_path / "w10.csv").write_text("c,a\n7,3\n")
    source = open_source(tmp_path / "w*.csv", file_column="file").naming(["file", "b"])
    assert (source.names, source.files) == (("a", "b", "c", "file"), ("w2", "w10"))
    rows = [(1, "x", None, "w2"), (2, "y", None, "w2"), (3, None, 7, "w10")]
    assert source.collect(source.names).rows() == rows
    assert source.reduce(["file"], lambda rows, _: rows["file"].to_list(), list.__add__) == [
        row[-1] for row in rows
    ]


def test_a_column_called_file_comes_first(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("File,y\n7,1\n")
    source = open_source(tmp_path / "*.csv", file_column="file")
    assert (source.names, source.files) == (("File", "y"), ())
