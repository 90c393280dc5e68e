"""Large files, globs, LazyFrames and Dask frames give what a frame in memory gives."""

import operator
import os
import signal
import time
from functools import partial, reduce

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client, LocalCluster
from polars.testing import assert_frame_equal

import regprism
from regprism import InputError
from regprism.reading import opening, source
from regprism.reading.files import parquet, text
from regprism.reading.opening import open_source
from regprism.reading.streams import Checksum, Stream
from regprism.survey.plan import profile

ROWS = 3000
DESIGN = {"weights": "weight", "cluster": "store", "strata": "region"}
CALLS = {
    "plain": {"x": ["a", "b", "c"]},
    "design": {"x": ["a", "b", "channel"], **DESIGN},
    "segments": {"x": ["a", "b", "c"], "by": "channel", "cluster": "store", "where": "region!=0"},
    "gaps": {"x": ["a", "b", "patchy"], "na": {"patchy": [99]}, "missing": "drop"},
}


@pytest.fixture(scope="module")
def survey():
    """Synthetic. The top level, one channel and a word come only at the end; stores recur."""
    random = np.random.default_rng(0)
    x = random.integers(1, 6, (ROWS, 4))
    late = np.arange(ROWS) >= ROWS - 150
    y = np.clip(np.round(x @ [0.4, 0.3, 0.1, 0.2] + random.normal(size=ROWS)), 1, 4 + late)
    store = random.integers(0, 60, ROWS)
    patchy = np.where(random.random(ROWS) < 0.2, 99, x[:, 3]).astype(str).astype(object)
    patchy[-5] = "Don't know"
    return pl.DataFrame(
        {
            "y": y.astype(int),
            "a": x[:, 0],
            "b": x[:, 1] + 1e3 + random.normal(size=ROWS),
            "c": x[:, 2],
            "patchy": patchy.tolist(),
            "channel": np.where(late, "app", random.choice(["shop", 'web, "old"\nsite'], ROWS)),
            "weight": random.uniform(0.5, 2, ROWS),
            "store": store,
            "region": store % 3,
        }
    )


@pytest.fixture(scope="module")
def folder(survey, tmp_path_factory):
    folder = tmp_path_factory.mktemp("streams")
    survey.write_csv(folder / "all.csv")
    survey.write_parquet(folder / "all.parquet", row_group_size=700)
    for number, part in enumerate([survey.clear(), *survey.iter_slices(290)]):
        part = part.select(part.columns[:: -1 if number % 2 else 1])
        part.write_csv(folder / f"part{number}.csv")
        part.write_parquet(folder / f"part{number}.parquet")
    return folder


@pytest.fixture(autouse=True)
def everything_is_large(monkeypatch):
    monkeypatch.setattr(opening, "MOST_TEXT_BYTES", 0)
    monkeypatch.setattr(opening, "MOST_CELLS", 0)
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 20_000)
    monkeypatch.setattr(parquet, "SLICE_CELLS", 4000)
    monkeypatch.setattr(profile, "SAMPLE_ROWS", 800)


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(params=["all.csv", "all.parquet", "part*.csv", "part*.parquet", "lazy", "dask"])
def large(request, survey, folder):
    if request.param == "dask":
        request.getfixturevalue("client")
        return dd.from_pandas(survey.to_pandas(), npartitions=10)
    return (
        pl.scan_parquet(folder / "all.parquet")
        if request.param == "lazy"
        else folder / request.param
    )


def assert_same(result, expected):
    assert list(result.tables) == list(expected.tables)
    for name in expected.tables:
        assert_frame_equal(
            result.tables.as_polars()[name],
            expected.tables.as_polars()[name],
            rel_tol=1e-9,
            abs_tol=1e-11,
        )


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(("analysis", "options"), [("split", {}), ("drivers", {"bootstrap": 20})])
def test_the_answer_in_memory(large, survey, monkeypatch, call, analysis, options):
    run = partial(getattr(regprism, analysis), y="y", **CALLS[call], **options)
    expected = run(survey)
    monkeypatch.setattr(source, "BATCH_ROWS", 800)
    assert_same(run(large), expected)


def test_imputed_answers_are_those_in_memory(large, survey, monkeypatch):
    run = partial(regprism.split, y="y", **CALLS["gaps"] | {"missing": "impute"})
    expected = run(survey)
    monkeypatch.setattr(source, "BATCH_ROWS", 800)
    assert_same(run(large), expected)


def test_start_counts_the_rows_before(large, survey, monkeypatch):
    monkeypatch.setattr(source, "BATCH_ROWS", 200)
    batches = open_source(large).reduce(["b"], lambda rows, start: [(start, rows)], operator.add)
    assert len(batches) > 10
    assert sum(rows.height for _, rows in batches) == ROWS
    for start, rows in batches:
        assert rows.equals(survey.select("b").slice(start, rows.height))


DASK_STEPS = {
    "filter": lambda frame: frame[frame["c"] > 1],
    "rename": lambda frame: frame.rename(columns={"c": "d"}),
    "fillna": lambda frame: frame.fillna(0),
    "dropna": lambda frame: frame.dropna(),
}


@pytest.mark.parametrize("step", DASK_STEPS.values(), ids=DASK_STEPS)
def test_dask_loses_no_file_whichever_it_would_join(survey, tmp_path, step):
    numbers = survey.drop("patchy", "channel").with_columns(c=survey["c"].replace(5, None))
    for number, part in enumerate(numbers.iter_slices(ROWS // 12)):
        part.write_parquet(tmp_path / f"{number:02}.parquet")
    run = partial(regprism.split, y="y", x=["a", "b"], **DESIGN)
    assert_same(run(step(dd.read_parquet(tmp_path))), run(step(numbers.to_pandas())))


CHANGES = {
    "rows": lambda rows, times: rows[times:],
    "order": lambda rows, times: rows[::-1] if times % 2 else rows,
    "value": lambda rows, times: [*rows[:-1], times + 0.5],
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("library", ["polars", "dask"])
def test_a_query_that_does_not_repeat_itself_is_refused(library, change):
    passes = []

    def rows(*_):
        return {"a": change([float(n) for n in range(50)], len(passes))}

    if library == "dask":
        data = dd.from_map(lambda _: pd.DataFrame(rows()), [0], meta={"a": float})
    else:
        data = pl.defer(lambda: pl.DataFrame(rows()), schema={"a": pl.Float64})
    count = partial(open_source(data).reduce, ["a"], lambda rows, start: rows.height, operator.add)
    with dask.config.set(scheduler="synchronous"):
        assert count() == count() == 50
        passes.append(1)
        with pytest.raises(InputError, match="did not stay the same"):
            count()


def test_a_trace_does_not_depend_on_the_batches():
    rows = pl.DataFrame({"a": range(9000), "b": ["x", None, "y"] * 3000})
    for size in (1000, 4097):
        checksums = (Checksum.of(rows.slice(at, size), at) for at in range(0, 9000, size))
        assert reduce(operator.add, checksums) == Checksum.of(rows, 0)
    assert Checksum.of(pl.concat([rows[:5000], rows[5000:].reverse()]), 0) != Checksum.of(rows, 0)


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_file_that_changes_between_passes_is_refused(survey, tmp_path, kind):
    getattr(survey, f"write_{kind}")(path := tmp_path / f"a.{kind}")
    stream = open_source(path)
    assert stream.collect(["y"]).height == ROWS
    getattr(survey.with_columns(y=6 - survey["y"]), f"write_{kind}")(path)
    with pytest.raises(InputError, match="changed while it was read"):
        stream.collect(["y"])


def test_a_killed_worker_changes_nothing(client, survey, tmp_path):
    workers = set(client.run(os.getpid).values())

    def die_once(partition):
        if ROWS // 2 in partition.index and os.getpid() in workers:
            with open(tmp_path / "visits", "a") as visits:
                visits.write(".")
            if (tmp_path / "visits").stat().st_size == 4:  # in a pass after the first
                os.kill(os.getpid(), signal.SIGTERM)
                time.sleep(60)
        return partition

    frame = dd.from_pandas(survey.to_pandas(), npartitions=10)
    result = regprism.split(frame.map_partitions(die_once, meta=frame), "y", **CALLS["design"])
    assert len(workers - set(client.run(os.getpid).values())) == 1
    assert_same(result, regprism.split(survey, "y", **CALLS["design"]))


def test_dask_rows_stay_on_the_workers(client, survey):
    frame = dd.from_pandas(survey.to_pandas(), npartitions=10)
    summed = open_source(frame).reduce(
        ["a"], lambda rows, start: {os.getpid()}, lambda left, right: left | right | {os.getpid()}
    )
    assert summed <= set(client.run(os.getpid).values())
    assert isinstance(regprism.columns(frame).columns, pd.DataFrame)
    with pytest.raises(InputError, match="stays on its workers"):
        regprism.poly(frame, "y", "a")


def test_a_slow_consumer_holds_the_reader_back(monkeypatch):
    monkeypatch.setattr(source, "BATCH_ROWS", 1)
    read, ahead = [], []

    class Endless(Stream):
        def batches(self, columns):
            for number in range(10 * os.cpu_count()):
                read.append(number)
                yield pl.DataFrame({"a": [number]})

    def slow(rows, start):
        time.sleep(0.005)
        ahead.append(len(read) - start)
        return 1

    assert Endless(names=("a",), rows=None).reduce(["a"], slow, operator.add) == len(read)
    assert max(ahead) <= os.cpu_count() + 3


def test_a_late_code_stops_the_run(survey, tmp_path):
    coded = survey.with_columns(a=survey["a"].scatter(range(ROWS - 20, ROWS), 99))
    coded.write_csv(tmp_path / "a.csv")
    with pytest.raises(InputError, match="holds 99"):
        regprism.split(tmp_path / "a.csv", "y", ["a", "b"])


def test_an_untidy_stream_reads_as_a_small_file_does(tmp_path, monkeypatch):
    lines = [f"{n};{n},5;{'' if n % 3 else 'x'};13.01.2024" for n in range(400)]
    lines[100:100] = ["", ";;;", "7;8"]
    (path := tmp_path / "a.csv").write_text(
        "\n".join(["Title", "", "a;b;c;d", *lines, "Total;1;;"])
    )
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 500)
    stream = open_source(path)
    monkeypatch.setattr(opening, "MOST_TEXT_BYTES", 1 << 20)
    small = open_source(path)
    for columns in ("c", "abcd"):
        assert stream.collect(columns).equals(small.collect(columns))
    assert small.collect("b").height == 401
    assert sorted(stream.notes) == sorted(small.notes)


def test_small_files_are_joined_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "MOST_TEXT_BYTES", 1 << 20)
    (tmp_path / "w10.csv").write_text("b,a\n4,x\n")
    (tmp_path / "w2.csv").write_text("a,b\n1.0,2.5\n")
    for data in (tmp_path / "w*.csv", [tmp_path / "w2.csv", tmp_path / "w10.csv"]):
        joined = open_source(data)
        assert not isinstance(joined.stored, Stream)
        assert joined.collect("ab").rows() == [("1", 2.5), ("x", 4)]
        assert len(joined.paths) == 2


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_bad_file_among_many_is_named(survey, tmp_path, kind):
    for name, part in {"a": survey, "b": survey.rename({"c": "d"}), "c": survey}.items():
        getattr(part, f"write_{kind}")(tmp_path / f"{name}.{kind}")
    with pytest.raises(InputError, match=rf'b\.{kind}" differ .* lacks "c" and adds "d"'):
        open_source(tmp_path / f"*.{kind}")
    cut = tmp_path / f"c.{kind}"
    cut.write_bytes(cut.read_bytes()[:-12])
    with pytest.raises(InputError, match=rf'c\.{kind}".*cut short'):
        regprism.split(tmp_path / f"[ac].{kind}", "y", ["a", "b"])


def test_dask_gives_no_partial_result(survey, tmp_path):
    survey.write_parquet(tmp_path / "a.parquet")
    (tmp_path / "b.parquet").write_bytes((tmp_path / "a.parquet").read_bytes()[:-12])
    for path in (tmp_path, f"{tmp_path}/*.parquet", sorted(tmp_path.iterdir())):
        with pytest.raises(InputError, match=r'b\.parquet".*cut short'):
            regprism.split(dd.read_parquet(path).query("a > 1"), "y", ["a", "b"])
    (tmp_path / "a.csv").write_text("y,a\n" + "1,2\n" * 100 + '1,"2\n')
    with pytest.raises(InputError, match="Dask cannot read"):
        regprism.split(dd.read_csv(tmp_path / "a.csv", sample=40), "y", ["a"])


def test_what_cannot_be_held_says_so_before_reading(folder, monkeypatch):
    stream = open_source(folder / "all.parquet")
    assert stream.collect(["y", "a"]).height == ROWS
    monkeypatch.setattr(source, "MAX_HELD_CELLS", ROWS)
    monkeypatch.delattr(parquet.ParquetStream, "batches")
    with pytest.raises(InputError, match="about 6,000 cells"):
        stream.collect(["y", "a"])
