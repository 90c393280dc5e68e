import polars as pl
import pytest
import xlsxwriter

from regprism.reading import opening


@pytest.fixture(params=["csv", "stream", "files", "xlsx", "frame", "lazy"])
def saved(request, tmp_path, monkeypatch):
    """Columns of text, as data of each kind."""

    def save(**columns):
        frame = pl.DataFrame(columns).with_row_index("n")
        if request.param in ("frame", "lazy"):
            return frame.lazy() if request.param == "lazy" else frame
        if request.param == "xlsx":
            with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
                sheet = book.add_worksheet()
                for number, row in enumerate([frame.columns, *frame.rows()]):
                    sheet.write_row(number, 0, row)
            return tmp_path / "a.xlsx"
        if request.param == "stream":
            monkeypatch.setattr(opening, "MOST_TEXT_BYTES", 0)
        parts = [frame.head(-1), frame.tail(1)] if request.param == "files" else [frame]
        for number, part in enumerate(parts):
            part.write_csv(tmp_path / f"{number}.csv")
        return tmp_path / "*.csv"

    return save
