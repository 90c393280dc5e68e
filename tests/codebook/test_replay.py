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
    return regprism.drivers(wave(), "status", bootstrap=0).save(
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
        ("Please rate - Staff", "Somewhat agree"),
        ("Please rate - Queues", 7),
        ("status", "Paused"),
        ("price", "Closed"),
        ("price", "Superb"),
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


@pytest.mark.parametrize("column", ["age", "Please rate - Staff"])
def test_a_column_that_is_gone_is_a_problem(job, column):
    with pytest.raises(InputError, match=column) as raised:
        regprism.run(job, wave().drop(column))
    result = regprism.run(job, wave().drop(column), **raised.value.options)
    assert result.importance.height == 4


def test_labels_are_followed_when_the_next_file_numbers_them_anew(tmp_path):
    data = ratings().cast(pl.Float64)
    for name, order in (("first", LABELS), ("next", LABELS[::-1])):
        stored = data.with_columns(x1=pl.col("x1") if order == LABELS else 6 - pl.col("x1"))
        labels = {"x1": dict(enumerate(order, 1))}
        pyreadstat.write_sav(stored, tmp_path / f"{name}.sav", variable_value_labels=labels)
    first = regprism.split(tmp_path / "first.sav", "y")
    assert_same(regprism.run(first.save(tmp_path / "job.toml"), tmp_path / "next.sav"), first)


def test_a_job_does_not_settle_a_conflict_by_itself(tmp_path):
    data = ratings().with_columns(y=6 - pl.col("y"))
    job = regprism.drivers(data, "y", bootstrap=0).save(tmp_path / "job.toml")
    assert regprism.run(job, data).importance["priority"].count() == 0
