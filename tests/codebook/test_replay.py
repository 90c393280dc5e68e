"""A job spells out what was inferred, reads the next wave alike, and notices when it cannot."""

import polars as pl
import pyreadstat
import pytest
from surveys import assert_same, blanked, ratings

import regprism
from regprism import InputError

ROW = pl.int_range(pl.len())
AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
LABELS = ["Very poor", "Poor", "Fair", "Good", "Very good"]
DRIVERS = ["Please*", "app", "price", "age"]


def wave(seed=0, cut=3):
    return blanked(ratings(500, seed=seed), ["x4"], 0.2).select(
        status=(pl.col("y") > cut).replace_strict({True: "Stayed", False: "Left"}),
        **{"Please rate - Staff": pl.col("x1").replace_strict(range(1, 6), AGREE)},
        **{"Please rate - Queues": 6 - pl.col("x2")},
        app=pl.when(pl.col("x3") > 3).then(pl.lit("x")),
        price=pl.when(ROW % 50 == 0)
        .then(pl.lit("Too early to say"))
        .otherwise(pl.col("x4").replace_strict(range(1, 6), LABELS)),
        age=18 + ROW % 50,
        heard=(ROW % 4).replace_strict(range(4), ["Radio;Web", "Web", "Radio", "Web;Mail"]),
        town=(ROW % 3).replace_strict(range(3), ["Oslo", "Lima", "Pune"]),
    )


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return regprism.drivers(wave(), "status", DRIVERS, bootstrap=0).save(
        tmp_path_factory.mktemp("job") / "job.toml"
    )


@pytest.mark.parametrize("options", [{}, {"x": "*", "na": "Neutral", "scale": {"age": (18, 60)}}])
def test_a_job_gives_the_same_tables_and_the_same_job(options, tmp_path):
    first = regprism.drivers(wave(), "status", bootstrap=0, **options)
    again = regprism.run(first.save(tmp_path / "job.toml"), wave())
    assert_same(again, first)
    assert again.job.options == first.job.options


def test_a_wave_with_other_frequencies_is_coded_alike(job):
    later = wave(seed=1, cut=1).filter(pl.col("Please rate - Staff").is_in(AGREE[2:]))
    later = later.with_columns(pl.col("Please rate - Queues").shuffle(0), extra=ROW % 5)
    table = regprism.run(job, later).importance
    assert "extra" not in table["term"]
    assert table.filter(label="Queues")["better"][0] == "low"
    mean = later["Please rate - Staff"].replace_strict(AGREE, range(1, 6)).mean()
    assert table.filter(label="Staff")["mean"][0] == pytest.approx(mean)


def test_a_level_that_nobody_chose_before_is_no_new_answer(tmp_path):
    earlier = wave().filter(pl.col("Please rate - Staff") != AGREE[0])
    job = regprism.split(earlier, "status").save(tmp_path / "job.toml")
    assert_same(regprism.run(job, wave()), regprism.split(wave(), "status"), ["coefficients"])


@pytest.mark.parametrize(
    ("column", "answer"),
    [
        ("Please rate - Queues", 7),
        ("status", "Paused"),
        ("price", "Closed"),
    ],
)
def test_a_new_answer_is_a_problem(job, column, answer):
    later = blanked(wave(), [column], 0.05, value=pl.lit(answer))
    with pytest.raises(InputError, match=str(answer)) as raised:
        regprism.run(job, later)
    assert raised.value.problems[0].column == column
    assert_same(
        regprism.run(job, later, **raised.value.options),
        regprism.run(job, blanked(wave(), [column], 0.05)),
        ["importance"],
    )


@pytest.mark.parametrize(
    ("column", "answer", "nearest"),
    [("Please rate - Staff", "Somewhat agree", "Agree"), ("price", "Superb", "Very good")],
)
def test_a_new_point_of_the_scale_is_not_blanked_by_the_first_fix(job, column, answer, nearest):
    later, meant = (blanked(wave(), [column], 0.05, value=pl.lit(a)) for a in (answer, nearest))
    with pytest.raises(InputError, match=answer) as raised:
        regprism.run(job, later)
    mended = regprism.run(job, later, **raised.value.options)
    assert_same(mended, regprism.run(job, meant), ["importance"])


@pytest.mark.parametrize("column", ["age", "Please rate - Staff"])
def test_a_column_that_is_gone_is_a_problem(job, column):
    with pytest.raises(InputError, match=column) as raised:
        regprism.run(job, wave().drop(column))
    result = regprism.run(job, wave().drop(column), **raised.value.options)
    assert result.importance.height == 4


def test_a_question_that_was_reworded_is_offered_in_place_of_the_old_one(job):
    later = wave().rename({"Please rate - Staff": "Please rate - Staff in our shops"})
    with pytest.raises(InputError) as raised:
        regprism.run(job, later)
    result = regprism.run(job, later, **raised.value.options)
    assert result.importance["label", "share"].equals(
        regprism.run(job, wave()).importance["label", "share"]
    )


def test_labels_are_followed_when_the_next_file_numbers_them_anew(tmp_path):
    data = ratings().cast(pl.Float64)
    for name, order in (("first", LABELS), ("next", LABELS[::-1])):
        stored = data.with_columns(x1=pl.col("x1") if order == LABELS else 6 - pl.col("x1"))
        labels = {"x1": dict(enumerate(order, 1))}
        pyreadstat.write_sav(stored, tmp_path / f"{name}.sav", variable_value_labels=labels)
    first = regprism.split(tmp_path / "first.sav", "y")
    assert_same(regprism.run(first.save(tmp_path / "job.toml"), tmp_path / "next.sav"), first)


def test_a_job_that_leaves_a_conflict_open_runs_and_gives_no_advice(tmp_path):
    data = ratings().with_columns(y=6 - pl.col("y"))
    spelled = {"kinds": dict.fromkeys(data.columns, "rating"), "scale": [1, 5]}
    job = regprism.drivers(data, "y", bootstrap=0, **spelled).save(tmp_path / "job.toml")
    result = regprism.run(job, data)
    assert result.importance["priority"].count() == 0
    assert "which end" in result.document.findings[0]


def labelled_wave(path, order, stored):
    """`stored` gives the code of each answer, from the worst up."""
    data = ratings().with_columns(pl.col("x1").replace_strict(range(1, 6), stored))
    labels = {code: text for code, text in zip(stored, order, strict=True) if text}
    pyreadstat.write_sav(data.cast(pl.Float64), path, variable_value_labels={"x1": labels})
    return path


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (LABELS, ["Terrible", *LABELS[1:4], "Excellent"]),
        (["Poor", "", "", "", "Excellent"],) * 2,
    ],
)
def test_a_labelled_code_that_the_job_does_not_know_is_asked_about(before, after, tmp_path):
    first = regprism.split(labelled_wave(tmp_path / "1.sav", before, [1, 2, 3, 4, 5]), "y")
    job, later = (
        first.save(tmp_path / "j.toml"),
        labelled_wave(tmp_path / "2.sav", after, [5, 4, 3, 2, 1]),
    )
    with pytest.raises(InputError, match="no score") as raised:
        regprism.run(job, later)
    assert_same(regprism.run(job, later, **raised.value.options), first, ["coefficients"])


def test_numbered_cells_are_scored_by_their_words_and_bare_numbers_are_asked_about(tmp_path):
    first = regprism.split(labelled_wave(tmp_path / "1.sav", LABELS, [5, 4, 3, 2, 1]), "y")
    job, cells = first.save(tmp_path / "j.toml"), [f"{k} - {w}" for k, w in enumerate(LABELS, 1)]
    numbered = ratings().with_columns(pl.col("x1").replace_strict(range(1, 6), cells))
    assert_same(regprism.run(job, numbered), first, ["coefficients"])
    with pytest.raises(InputError, match="no score"):
        regprism.run(job, ratings())
