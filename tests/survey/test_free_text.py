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
