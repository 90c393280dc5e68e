"""How far a call has come: told to the caller's function, or else shown on a terminal."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")
Out = TypeVar("Out")

# Is given what is being done, and the share of it that is done, if that is known.
Progress = Callable[[str, float | None], object]

PATIENCE_SECONDS = 1.0


@dataclass(eq=False)
class _Step:
    description: str
    total: float | None
    done: float = 0.0


@dataclass(frozen=True)
class _Call:
    callback: Progress
    steps: list[_Step] = field(default_factory=list)

    def tell(self) -> None:
        """Of nested steps, the outermost that has a total."""
        steps = list(self.steps)
        step = next((step for step in steps if step.total), steps[-1])
        self.callback(step.description, min(step.done / step.total, 1.0) if step.total else None)


_call: ContextVar[_Call | None] = ContextVar("call", default=None)
_painting = threading.Lock()


@contextmanager
def reporting_to(callback: Progress | None) -> Iterator[None]:
    """Send the progress of what runs inside to `callback`. What that raises ends the work."""
    if callback is None and _call.get():
        yield
        return
    with _bar() if callback is None else nullcontext(callback) as listener:
        token = _call.set(_Call(listener))
        try:
            yield
        finally:
            _call.reset(token)


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """A step of the work. Yields a function that advances it towards `total`."""
    call, step = _call.get() or _Call(lambda description, share: None), _Step(description, total)

    def advance(amount: float) -> None:
        step.done += amount
        call.tell()

    call.steps.append(step)
    try:
        call.tell()
        yield advance
    finally:
        call.steps.remove(step)


def tracked(description: str, items: Sequence[Item]) -> Iterator[Item]:
    """The items one by one, as a step of the work."""
    with _counting(description, items) as advance:
        for item in items:
            yield item
            advance(1)


def tracked_map(
    description: str,
    work: Callable[[Item], Out],
    items: Sequence[Item],
    over: Callable[[Callable[[Item], Out], Sequence[Item]], Iterable[Out]],
) -> list[Out]:
    """The work on each item, as one step. `over` is `map`, or its like on threads."""
    with _counting(description, items) as advance:

        def counted(item: Item) -> Out:
            result = work(item)
            advance(1)
            return result

        return list(over(counted, items))


def _counting(description: str, items: Sized) -> AbstractContextManager[Callable[[float], None]]:
    """A lone item leaves the bar to its own steps."""
    return progress(description, len(items) if len(items) > 1 else None)


@contextmanager
def _bar() -> Iterator[Progress]:
    """A bar that appears on a terminal once the work has run for a moment."""
    latest: list[tuple[str, float | None]] = [("", None)]
    finished = threading.Event()
    painter = threading.Thread(target=_paint, args=(latest, finished), daemon=True)
    paints = bool(sys.stderr and sys.stderr.isatty() and _painting.acquire(blocking=False))
    if paints:
        painter.start()
    try:
        yield lambda description, share: latest.__setitem__(0, (description, share))
    finally:
        if paints:
            finished.set()
            painter.join()
            _painting.release()


def _paint(latest: list[tuple[str, float | None]], finished: threading.Event) -> None:
    if finished.wait(PATIENCE_SECONDS):
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    shown = None
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        while not finished.wait(0.1):
            description, share = latest[0]
            if description != shown:
                for old in bar.task_ids:
                    bar.remove_task(old)
                total = None if share is None else 1
                shown, task = description, bar.add_task(escape(description), total=total)
            bar.update(task, completed=share or 0)
