"""Any input gives a result or an InputError. REGPRISM_FUZZ=5000 runs it for longer."""

import math
import os
import random

import polars as pl
import pytest

import regprism
from regprism.reading import cells, opening
from regprism.reading.files import text

ROUNDS = int(os.environ.get("REGPRISM_FUZZ", 100))
PIECES = [
    *"0123456789",
    *",;\t|\"'\n\r .-+()%$*#:/eE\0\ufeff\u2212\u00a0\uff15\u0663\u00e9\x1a\x1e",
    *("NA", "nan", "inf", "1e999", "007", "9" * 20, "1,234", "1.234", "1,5", "TRUE", "Total"),
    *("2024-01-31", "01/02/2024", " 25:61", "Very likely", "Don't know", "ImportId", "sep=", "^a$"),
]


def noise(random):
    return "".join(random.choices(PIECES, k=random.choice([0, 1, 1, 1, 2, 3, 6])))


def table(random):
    """A tidy table with some of its cells and characters spoiled."""
    width, spoiled = random.randint(1, 5), random.choice([0.02, 0.2, 0.9])
    usual = random.choices(["3", "2.5", "1,5", "word", "2024-01-31", "13/01/2024", ""], k=width)
    rows = [[f"q{at}" for at in range(width)], *[usual] * random.randint(0, 12)]
    rows = [[noise(random) if random.random() < spoiled else cell for cell in row] for row in rows]
    content = "\n".join(map(random.choice(",;\t").join, rows)) + random.choice(["", "\n"])
    at = random.randint(0, len(content))
    return content[:at] + noise(random) + content[at + random.choice([0, 0, 1, 50]) :]


@pytest.mark.parametrize("streamed", [False, True])
def test_any_text_file(tmp_path, monkeypatch, streamed):
    if streamed:
        monkeypatch.setattr(opening, "MOST_TEXT_BYTES", 0)
        monkeypatch.setattr(text, "BLOCK_CHARACTERS", 40)
    results = 0
    for seed in range(ROUNDS):
        content = table(random.Random(seed))
        (tmp_path / "a.csv").write_bytes(content.encode())
        try:
            found = regprism.columns(tmp_path / "a.csv").columns
        except regprism.InputError:
            continue
        except BaseException as error:
            error.add_note(f"seed {seed}: {content!r}")
            raise
        results += 1
        assert found["name"].is_unique().all()
        assert (found["n"] + found["n_missing"]).n_unique() == 1
    assert results > ROUNDS / 3


@pytest.mark.parametrize("decimal", ".,")
def test_any_cell(decimal):
    seeded = random.Random(0)
    texts = [noise(seeded) for _ in range(20 * ROUNDS)]
    for cell, number in zip(texts, cells.numbers(pl.Series(texts), decimal), strict=True):
        if number is not None:
            assert math.isfinite(number), cell
            assert any(map(str.isdigit, cell)), cell
            assert not cells.is_no_answer(cell), cell
