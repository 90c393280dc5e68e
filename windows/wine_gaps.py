"""Makes Python under Wine 8 act as on Windows, for the tests. It is their `sitecustomize`."""

import _winapi
import time

TICK = time.get_clock_info("time").resolution

# Wine has only a stub of this, and Python does without if it has none.
del _winapi.CopyFile2


def ticking_time():
    """Dask waits for five equal readings of the clock, which Wine's is too fine to give."""
    return time.time_ns() / 1e9 // TICK * TICK


time.time = ticking_time
