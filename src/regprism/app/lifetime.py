"""However the app ends, its uploads are removed: by itself, or else when it next starts."""

import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir, mkdtemp
from typing import IO

PREFIX = "regprism-app-"
LOCK = "in-use"
CONSOLE_CLOSED = 2  # Windows' CTRL_CLOSE_EVENT; logging off and shutting down come after it


@contextmanager
def private_folder() -> Iterator[Path]:
    """A temporary folder, locked for as long as this process lives. Abandoned ones are cleared."""
    for lock in Path(gettempdir()).glob(f"{PREFIX}*/{LOCK}"):
        with suppress(OSError):  # it is in use, or another user's
            _clear_if_abandoned(lock)
    lock = Path(mkdtemp(prefix=PREFIX), LOCK)
    try:
        with lock.open("w") as file:
            _hold(file)
            print(os.getpid(), file=file, flush=True)
            yield lock.parent
    finally:
        with suppress(OSError):
            _clear(lock)


def _clear_if_abandoned(lock: Path) -> None:
    if lock.parent.is_symlink() or not lock.stat().st_size:  # an empty one is about to be held
        return
    if sys.platform == "win32":
        lock.replace(lock)  # refused while any process has it open
    with lock.open("r+") as file:
        _hold(file)
    _clear(lock)


def _hold(file: IO[str]) -> None:
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _clear(lock: Path) -> None:
    """The lock goes last, so that what cannot be removed now is tried again."""
    for place in lock.parent.glob("*/"):
        shutil.rmtree(place, ignore_errors=True)
    if os.listdir(lock.parent) == [LOCK]:
        lock.unlink()
        lock.parent.rmdir()


@contextmanager
def asked_to_stop(stop: Callable[[], None]) -> Iterator[None]:
    """Call `stop` on Ctrl-C, a signal or the closing of the console, and outlive the block."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: stop())
    if sys.platform != "win32":
        yield
        return

    import ctypes

    ended = threading.Event()

    def on_event(event: int) -> bool:
        """Windows ends the process as soon as this returns."""
        if event >= CONSOLE_CLOSED:
            stop()
            ended.wait()
        return False

    handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_ulong)(on_event)
    ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
    try:
        yield
    finally:
        ended.set()
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, False)
