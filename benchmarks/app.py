"""How long the app keeps its user waiting. The data are synthetic.

Usage: python benchmarks/app.py [browser] [questions] [sliders]
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from features import curve, field, season, survey

from regprism.app.pages import DOWNLOADS, pages
from regprism.app.workspace import Workspace

CHOOSING_SECONDS = 2  # between seeing the codebook and asking

SURVEY, PLOTS = {"y": "y", "x": "x*"}, {"y": "y", "entry": "entry", "row": "row", "col": "col"}
SURVEYS = [(survey, rows) for rows in (200, 2000, 20_000)]
QUESTIONS = {
    "split": (SURVEY | {"by": "g"}, SURVEYS),
    "drivers": (SURVEY | {"by": "g"}, SURVEYS),
    "change": (SURVEY | {"between": "g"}, SURVEYS),
    "trend": (PLOTS, [(field, 6, 5), (field, 20, 15), (field, 60, 50)]),
    "series": (PLOTS | {"site": "g"}, [(season, 2), (season, 10), (season, 100)]),
    "poly": ({"y": "y", "x": "x"}, [(curve, 20), (curve, 1000), (curve, 10_000)]),
}


def browser():
    """Seconds from starting to the first page, uploading to the codebook, asking to the report."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or sys.exit(print("Skipped: Chromium is not installed."))
    command = [sys.executable, "-m", "regprism", "app", "--no-browser"]
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        uncompiled = os.environ | {"NUMBA_CACHE_DIR": folder}
        for rows, when in [(2000, " (just installed)"), (2000, ""), (1_000_000, "")]:
            ratings = survey(rows).select("y", "^x.*$").rename({"y": "overall"})
            ratings.cast(int).write_csv(file := Path(folder, "survey.csv"))
            started = time.perf_counter()
            with subprocess.Popen(command, stdout=subprocess.PIPE, env=uncompiled) as server:
                page.goto(re.search(r"http\S+", server.stdout.readline().decode())[0])
                shown = time.perf_counter()
                page.set_input_files("#open-data", file)
                page.wait_for_selector("#review .card")
                read = time.perf_counter()
                time.sleep(CHOOSING_SECONDS)
                page.click("#run")
                page.frame_locator("iframe").locator("h1").wait_for()
                reported = time.perf_counter() - CHOOSING_SECONDS
                server.terminate()
            print(
                f"{rows:,} rows{when}: first page {shown - started:.1f} s, "
                f"codebook {read - shown:.1f} s, report {reported - read:.1f} s"
            )


def waited(client, action, **body):
    """The seconds that an action takes, and the longest for which the page shows no change."""
    started = changed = time.perf_counter()
    assert client.post(f"/{action}", json=body).status_code == 204
    shown, silence = None, 0.0
    while step := client.get("/progress").json["step"]:
        time.sleep(0.03)
        silence = max(silence, time.perf_counter() - changed)
        if step != shown:
            shown, changed = step, time.perf_counter()
    client.get("/state")
    return time.perf_counter() - started, silence


def reported(file, analysis, options):
    """A client of Flask's that has its report, and the waits on the way."""
    workspace = Workspace(file.parent, threading.Event())
    client = pages(workspace).test_client()
    started = time.perf_counter()
    with file.open("rb") as stream:
        key = client.put("/upload?name=data.csv", input_stream=stream).json["key"]
    waits = {"upload": time.perf_counter() - started}
    waits["columns"], reading = waited(client, "data", keys=[key])
    client.post("/ask", json={"analysis": analysis})
    workspace.study.set(options)
    waits["report"], running = waited(client, "run")
    assert workspace.study.current, workspace.study.answer.error
    return client, waits | {"longest silence": max(reading, running)}


def session(file, analysis, options, downloads):
    """One line: the waits from uploading a file to its downloads."""
    client, waits = reported(file, analysis, options)
    for suffix in downloads:
        started = time.perf_counter()
        assert client.get(f"/download/{suffix}").status_code == 200
        waits[suffix] = time.perf_counter() - started
    return ", ".join(f"{name} {seconds:.2f}" for name, seconds in waits.items())


def questions():
    with tempfile.TemporaryDirectory() as folder:
        for analysis, (options, sizes) in QUESTIONS.items():
            for make, *size in sizes:
                (rows := make(*size)).write_csv(file := Path(folder, "data.csv"))
                waits = session(file, analysis, options, DOWNLOADS)
                print(f"{analysis}, {rows.height:,} rows: {waits}", flush=True)


def sliders():
    """The server's answer to one move of a slider, in seconds on the clock and of the processor."""
    played = [
        ("drivers", survey(2000), SURVEY, "lift", "x1"),
        ("drivers", survey(20_000), SURVEY, "lift", "x1"),
        ("series", season(10), PLOTS | {"site": "g", "keep": "10%"}, "index", "y"),
        ("trend", field(60, 50), PLOTS | {"keep": "10%"}, "index", "y"),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for analysis, rows, options, slider, column in played:
            rows.write_csv(file := Path(folder, "data.csv"))
            client, _ = reported(file, analysis, options)
            key, moves = client.get("/state").json["study"]["report"]["key"], []
            for step in range(1, 12):
                started = time.perf_counter(), time.process_time()
                values = {slider: [{"columns": [column], "value": step / 10}]}
                assert client.post(f"/play/{key}", json=values).status_code == 200
                moves.append((time.perf_counter() - started[0], time.process_time() - started[1]))
            clock, processor = map(statistics.median, zip(*moves, strict=True))
            print(f"{analysis}, {rows.height:,} rows: {clock:.3f} s, processor {processor:.3f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (browser, questions, sliders)}
    for name in sys.argv[1:] or parts:
        parts[name]()
