"""What every benchmark shares: a stopwatch, and one way to print a comparison."""

import subprocess
import sys
import time


def seconds(job, repeats=3):
    """The best time of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def python(*arguments):
    """A job that runs Python with these arguments, in a process of its own."""
    command = [sys.executable, *map(str, arguments)]
    return lambda: subprocess.run(command, check=True, capture_output=True)


def compare(job, ours, peer, theirs, target=None):
    """Print one line. `theirs` is None for a peer that is not installed."""
    line = f"{job:<58} {ours:8.3f} s   {peer:<26}"
    if theirs is None:
        print(f"{line} skipped: not installed", flush=True)
        return
    ratio = theirs / ours
    verdict = (
        "" if target is None else f"  target {target}x {'met' if ratio >= target else 'UNMET'}"
    )
    print(f"{line} {theirs:8.3f} s {ratio:8.2f}x{verdict}", flush=True)
