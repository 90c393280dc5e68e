import csv
import io
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from regprism.reading.files.regularity import zero_led_columns

CELL = r'(?:"(?:[^"]|"")*"|[^",\n]*)'
CELLS = st.sampled_from(
    [
        "",
        "1",
        "0",
        "100",
        "0.05",
        "07",
        '"07"',
        "x" * 61,
        '"a,b"',
        '"say ""no""\nmore"',
        f'"{"," * 70}"',
    ]
)


@settings(max_examples=300)
@given(
    st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=1, max_size=6),
    st.lists(st.tuples(st.integers(0, 500), st.sampled_from('",\nx')), max_size=2),
)
def test_against_the_grammar(rows, slips):
    text = "".join(",".join(row) + "\n" for row in rows)
    for at, character in slips:
        text = text[: at % len(text)] + character + text[at % len(text) :]
    expected = re.fullmatch(rf"(?:{CELL},{CELL},{CELL}\n)+", text)
    found = zero_led_columns(text.encode(), ",", 3)
    assert (found is not None) == bool(expected)
    if expected and not slips:
        cells = (each for row in csv.reader(io.StringIO(text)) for each in enumerate(row))
        assert found == {position for position, cell in cells if cell == "07"}
