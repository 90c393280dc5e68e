"""A progress bar that appears on a terminal once a job has run for a moment."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

PATIENCE_SECONDS = 1.0


@dataclass(eq=False)
class _Job:
    description: str
    total: float | None
    done: float = 0.0

    def advance(self, amount: float) -> None:
        self.done += amount


_running: list[_Job] = []
_painting = threading.Lock()


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the bar. Without `total` the bar only pulses.

    Nested jobs share one line, which shows the outermost job that has a total.
    """
    job, finished = _Job(description, total), threading.Event()
    painter = threading.Thread(target=_paint, args=(finished,), daemon=True)
    paints = bool(sys.stderr and sys.stderr.isatty() and _painting.acquire(blocking=False))
    _running.append(job)
    if paints:
        painter.start()
    try:
        yield job.advance
    finally:
        if paints:
            finished.set()
            painter.join()
            _painting.release()
        _running.remove(job)


def _paint(finished: threading.Event) -> None:
    if finished.wait(PATIENCE_SECONDS):
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    shown = None
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        while not finished.wait(0.1):
            jobs = list(_running)
            job = next((job for job in jobs if job.total), jobs[-1])
            if job is not shown:
                for old in bar.task_ids:
                    bar.remove_task(old)
                shown, task = job, bar.add_task(escape(job.description), total=job.total)
            bar.update(task, completed=job.done)
