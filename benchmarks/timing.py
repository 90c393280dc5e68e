"""What every benchmark shares: a stopwatch, and one way to print a comparison."""

import time


def seconds(job, repeats=3):
    """The best time of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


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
