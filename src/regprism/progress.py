"""A progress bar that appears on a terminal once a job has run for a moment."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

PATIENCE_SECONDS = 1.0
_one_bar = threading.Lock()


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the bar. Without `total` the bar only pulses.

    Of nested bars, the outermost is shown.
    """
    done = 0.0
    finished = threading.Event()

    def advance(amount: float) -> None:
        nonlocal done
        done += amount

    def draw() -> None:
        if finished.wait(PATIENCE_SECONDS):
            return
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        console = Console(stderr=True)
        with Progress(console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(escape(description), total=total)
            while not finished.wait(0.1):
                bar.update(task, completed=done)

    if not (sys.stderr and sys.stderr.isatty() and _one_bar.acquire(blocking=False)):
        yield advance
        return
    painter = threading.Thread(target=draw, daemon=True)
    painter.start()
    try:
        yield advance
    finally:
        finished.set()
        painter.join()
        _one_bar.release()
