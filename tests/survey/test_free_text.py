"""What a respondent wrote reaches no report and no job."""

import numpy as np
import polars as pl
import pytest

import regprism

SCALE = ["Very dissatisfied", "Dissatisfied", "Neither satisfied nor dissatisfied", "Satisfied"]
SCALE.append("Very satisfied")
WRITTEN = [
    "the night porter ignored my bell",
    "very poor treatment by the night porter",
    "porter@example.com",
    "+44 (20) 7946 0123",
]


def survey(column, text):
    """Synthetic. Only two people are in the middle on `staff`."""
    rng = np.random.default_rng(0)
    staff, price = rng.choice([1, 2, 4, 5], 120), rng.integers(1, 6, 120)
    staff[:2] = 3
    overall = np.clip(np.round((staff + price) / 2 + rng.normal(0, 0.6, 120)), 1, 5)
    cells = {"staff": [SCALE[k - 1] for k in staff], "price": list(map(str, price))}
    cells[column][7] = text
    return pl.DataFrame({"overall": overall, **cells})


@pytest.mark.parametrize(
    ("column", "text"),
    [*((column, text) for column in ("staff", "price") for text in WRITTEN), ("staff", "Porter")],
)
def test_stray_text_is_counted_and_the_job_replays_without_it(column, text, tmp_path):
    data = survey(column, text)
    result = regprism.split(data, "overall")
    job = result.save(tmp_path / "job.toml")
    again = regprism.run(job, data)
    assert f'Treated as missing: stray text in "{column}" (1 cell).' in result.notes
    assert (
        text
        not in job.read_text() + result.to_text(appendix=True) + result.to_json() + again.to_json()
    )
    assert SCALE[2] in job.read_text()
    assert result.model["n"][0] == 119
    assert again.coefficients.equals(result.coefficients)
    assert result.predict(data).height == 120


def test_a_few_words_among_numbers_are_still_asked_about():
    with pytest.raises(regprism.InputError, match="four"):
        regprism.split(survey("price", "four"), "overall")


@pytest.mark.parametrize("people", [8, 120])
def test_an_outcome_of_free_text_is_not_quoted_in_the_note_on_it(people):
    remarks = [f"the porter shouted {k} times" if k < people else None for k in range(120)]
    data = survey("price", "3").with_columns(remark=pl.Series(remarks))
    result = regprism.split(data, ["overall", "remark"], ["staff", "price"])
    assert 'Not analysed: "remark"' in " ".join(result.notes)
    assert "porter" not in " ".join(result.notes)


def test_a_phrase_among_amounts_is_stray_text():
    data = survey("price", "3").with_columns(
        days=pl.Series(["porter's flu", *map(str, range(119))])
    )
    result = regprism.split(
        data.sample(fraction=1, shuffle=True, seed=0), "overall", ["staff", "days"]
    )
    assert "porter" not in result.to_text(appendix=True) + result.job.to_toml()


@pytest.mark.parametrize(
    "options",
    [{"where": "mail!=porter7@example.com"}, {"where": "badge!=porter7"}, {"na": "price=porter7"}],
)
def test_one_person_whom_an_option_names_is_not_named_in_the_report(options):
    people = pl.format("porter{}", pl.int_range(120))
    data = survey("price", "porter7" if "na" in options else "3")
    data = data.with_columns(badge=people, mail=people + "@example.com")
    result = regprism.split(data, "overall", ["staff", "price"], **options)
    assert result.model["n"][0] == 119
    assert "porter7" not in result.to_text(appendix=True) + result.document.call


def test_a_filter_on_who_left_an_address_names_nobody_and_so_hides_nothing():
    mail = pl.when(pl.int_range(120) > 9).then(pl.format("p{}@example.com", pl.int_range(120)))
    data = survey("price", "3").with_columns(mail=mail)
    result = regprism.split(data, "overall", ["staff", "price"], where={"mail!": [""]})
    assert result.document.call == result.call
    assert "“mail” is not blank (110 of 120 rows)" in result.document.scope
