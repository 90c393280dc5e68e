"""The longest waits for `drivers` from the shell, beside another version.

    python benchmarks/waits.py OTHER [FOLDER]

OTHER is that version's `src` folder, or a git revision. FOLDER holds the exports that
../shared/corpus/exports.json names, each as NAME.EXT; without it only the synthetic job is timed.
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from timing import compare, python, seconds

import regprism
from regprism.job import Job

ROOT = Path(__file__).parents[1]
OURS = ROOT / "src"
MANIFEST = ROOT.parent / "shared/corpus/exports.json"
MOST_QUESTIONS, MOST_DEMOS = 5, 5
# Every numeric column of the Kansas City survey that has answers from half of its people.
KCMO = ["q1_02:q14_04", "q16_01:q35_w", "q36_a", "q39_w:q41_w", "counci"]
KCMO_CODES = ["q*=9,99", "q20_*=6", "q21_*=6", "q40_w=6", "counci=6"]


def source_of(other, scratch):
    if Path(other).is_dir():
        return other
    archive = scratch / "other.tar"
    subprocess.run(["git", "archive", "-o", archive, other, "src"], cwd=ROOT, check=True)
    with tarfile.open(archive) as packed:
        packed.extractall(scratch, filter="data")
    return scratch / "src"


def shell(source, *arguments):
    """The command's time, with that version's source."""
    os.environ["PYTHONPATH"] = str(source)
    return seconds(python("-m", "regprism", *arguments), 1)


def synthetic(path, rows, drivers):
    """Ratings from 1 to 5 that share a halo, with 15% gaps."""
    rng = np.random.default_rng(0)
    x = 0.77 * rng.normal(size=(rows, drivers)) + 0.63 * rng.normal(size=(rows, 1))
    signal = x @ np.geomspace(1, 0.05, drivers)
    y = 0.7 * (signal / signal.std() + rng.normal(size=rows))
    x[rng.random(x.shape) < 0.15] = np.nan
    answers = np.clip(np.round(3.5 + np.column_stack([y, x])), 1, 5)
    frame = pl.DataFrame(answers, ["y", *(f"x{k}" for k in range(drivers))])
    frame.fill_nan(None).cast(pl.Int8).write_csv(path)
    return path


def answered(file, **options):
    """The options with which a run goes through, taking the first fix of every question."""
    for _ in range(MOST_QUESTIONS):
        try:
            regprism.drivers(file, **options, bootstrap=0)
        except regprism.InputError as error:
            options |= error.options
        else:
            return options
    return None


def beside(other, scratch, folder):
    warm = synthetic(scratch / "warm.csv", 300, 90)
    for source in (OURS, other):  # each compiles its loops
        shell(source, "drivers", warm, "--y", "y", "--x", "x*", "--bootstrap", 2)
    wide = [synthetic(scratch / "wide.csv", 1000, 130), "--y", "y", "--x", "x*"]
    jobs = {"130 drivers x 1,000 rows, 15% gaps": (wide, 2)}
    if folder:
        kcmo = [folder / "kcmo_residents.csv", "--y", "q1_01", "--x", *KCMO, "--na", *KCMO_CODES]
        jobs["kcmo_residents, 145 drivers"] = (kcmo, 4)
    for name, (arguments, target) in jobs.items():
        ours, theirs = (shell(source, "drivers", *arguments) for source in (OURS, other))
        compare(name, ours, "the other version", theirs, target)


def exports(scratch, folder):
    """Each by default, with the answers to its questions in a job."""
    demo = min(
        shell(OURS, "drivers", ROOT / "examples/bank.csv", "--y", "overall") for _ in range(3)
    )
    times = {}
    for entry in json.loads(MANIFEST.read_text()):
        (file,) = folder.glob(f"{entry['name']}.*")
        if options := answered(file, y=entry["outcome"], **entry["read"]):
            job = scratch / "job.toml"
            job.write_text(Job("drivers", options).to_toml(), "utf-8")
            times[entry["name"]] = shell(OURS, "run", job, file)
        else:
            print(f"{entry['name']}: does not run on first fixes")
    print(f"The demo takes {demo:.2f} s. The slowest of {len(times)} exports:")
    for name in sorted(times, key=times.get, reverse=True)[:4]:
        verdict = "met" if times[name] <= MOST_DEMOS * demo else "UNMET"
        print(f"{name:<30} {times[name]:6.2f} s {times[name] / demo:5.1f}x  {verdict}")


if __name__ == "__main__":
    folder = Path(sys.argv[2]) if sys.argv[2:] else None
    with tempfile.TemporaryDirectory() as scratch:
        beside(source_of(sys.argv[1], Path(scratch)), Path(scratch), folder)
        if folder and MANIFEST.exists():
            exports(Path(scratch), folder)
