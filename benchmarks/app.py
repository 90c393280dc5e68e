"""How long the app keeps its user waiting, in Chromium. The surveys are synthetic."""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from playwright.sync_api import sync_playwright

CHOOSING_SECONDS = 2  # between seeing the codebook and asking


def survey(rows, drivers=12):
    rng = np.random.default_rng(rows)
    qualities = 0.6 * rng.normal(size=(rows, 1)) + 0.8 * rng.normal(size=(rows, drivers))
    overall = qualities @ np.linspace(0.25, 0, drivers) + 0.7 * rng.normal(size=rows)
    rated = np.digitize(np.column_stack([overall, qualities]), [-1.5, -0.8, 0, 0.9]) + 1
    return pl.DataFrame(rated, schema=["overall", *(f"q{k}" for k in range(drivers))])


def waits(page, file):
    """Seconds from starting to the first page, uploading to the codebook, asking to the report."""
    command = [sys.executable, "-m", "regprism", "app", "--no-browser"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        page.goto(re.search(r"http\S+", server.stdout.readline())[0])
        shown = time.perf_counter()
        page.set_input_files("[data-upload=data]", file)
        page.wait_for_selector("#columns table")
        read = time.perf_counter()
        time.sleep(CHOOSING_SECONDS)
        page.click("#run")
        page.frame_locator("iframe").locator("h1").wait_for()
        reported = time.perf_counter() - CHOOSING_SECONDS
        server.terminate()
    return shown - started, read - shown, reported - read


if __name__ == "__main__":
    chromium = shutil.which("chromium") or sys.exit(print("Skipped: Chromium is not installed."))
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        for rows in (2_000, 20_000, 1_000_000):
            survey(rows).write_csv(file := Path(folder, "survey.csv"))
            first, codebook, report = waits(page, file)
            print(f"{rows:,} rows: first page {first:.1f} s, codebook {codebook:.1f} s, ", end="")
            print(f"report {report:.1f} s")
