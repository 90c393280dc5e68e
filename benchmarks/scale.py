"""`split` on synthetic rows of 20 drivers: time, peak memory, and growth.

Usage: python benchmarks/scale.py [ROWS] [parquet|csv|lazy]   (30 million rows of Parquet)

Each run has a process of its own, and the median is given. The data go to the temporary folder
and are deleted afterwards.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

DRIVERS = [f"q{number}" for number in range(1, 21)]
CHUNK_ROWS = 1_000_000
REPEATS = 5  # a bare scan is short, and its time varies by a third
BYTES_A_ROW = {"parquet": 10, "lazy": 10, "csv": 44}
MOST_MEGABYTES, MOST_GROWTH, MOST_SCANS = 1000, 11, 8


def chunk(rows, seed):
    random = np.random.default_rng(seed)
    mood = random.standard_normal(rows, np.float32)
    x = {
        name: np.clip(np.rint(3.4 + 0.7 * mood + random.standard_normal(rows, np.float32)), 1, 5)
        for name in DRIVERS
    }
    y = sum(column * (21 - at) / 210 for at, column in enumerate(x.values(), 1))
    overall = np.clip(np.rint(y + 0.6 * random.standard_normal(rows)), 1, 5)
    return pl.DataFrame({"overall": overall, **x}).cast(pl.Int64)


def write(path, rows, form):
    parts = path.with_suffix("")
    parts.mkdir()
    for start in range(0, rows, CHUNK_ROWS):
        chunk(min(CHUNK_ROWS, rows - start), start).write_parquet(parts / f"{start:012}.parquet")
    whole = pl.scan_parquet(parts)
    whole.sink_csv(path) if form == "csv" else whole.sink_parquet(path)
    shutil.rmtree(parts)


def measure(job, path, form):
    """Runs in the child."""
    import regprism

    split = regprism.split  # loaded before the clock starts
    scan = pl.scan_csv(path) if form == "csv" else pl.scan_parquet(path)
    start = time.perf_counter()
    if job == "scan":
        rows = scan.select(pl.len(), pl.all().sum()).collect(engine="streaming")["len"][0]
    else:
        rows = split(scan if form == "lazy" else path, "overall", DRIVERS).model["n"][0]
    elapsed = time.perf_counter() - start
    # Not getrusage, whose peak a child inherits from its parent.
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    print(json.dumps([rows, elapsed, int(status["VmHWM"].split()[0]) * 1024 / 1e6]))


def run(job, path, form, rows):
    command = [sys.executable, __file__, "--measure", job, str(path), form]
    runs = [json.loads(subprocess.check_output(command)) for _ in range(REPEATS)]
    seen, elapsed, megabytes = np.median(runs, axis=0)
    assert seen == rows, f"{job} saw {seen:,} rows of {rows:,}"
    return elapsed, megabytes


def main(rows=30_000_000, form="parquet"):
    rows, times = int(float(rows)), []
    with tempfile.TemporaryDirectory() as scratch:
        needed = rows * (BYTES_A_ROW[form] + BYTES_A_ROW["parquet"])
        if shutil.disk_usage(scratch).free < 2 * needed:
            sys.exit(f"This needs {2 * needed / 1e9:.1f} GB free in {Path(scratch).parent}.")
        for size in (rows // 10, rows):
            path = Path(scratch) / f"ratings.{'csv' if form == 'csv' else 'parquet'}"
            write(path, size, form)
            scan, _ = run("scan", path, form, size)
            elapsed, peak = run("split", path, form, size)
            print(
                f"split, {size:,} x 20, {form} ({path.stat().st_size / 1e6:,.0f} MB): "
                f"{elapsed:.2f} s, {elapsed / scan:.1f}x a bare scan ({scan:.2f} s), "
                f"target {MOST_SCANS}x {verdict(elapsed <= MOST_SCANS * scan)}, "
                f"peak {peak:,.0f} MB, target {MOST_MEGABYTES:,} {verdict(peak < MOST_MEGABYTES)}",
                flush=True,
            )
            times.append(elapsed)
            path.unlink()
    growth = times[1] / times[0]
    print(
        f"Ten times the rows take {growth:.1f}x the time, "
        f"target {MOST_GROWTH}x {verdict(growth <= MOST_GROWTH)}"
    )


def verdict(met):
    return "met" if met else "UNMET"


if __name__ == "__main__":
    measure(*sys.argv[2:]) if sys.argv[1:2] == ["--measure"] else main(*sys.argv[1:])
