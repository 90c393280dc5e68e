"""Work on a thread of its own, which shows its progress and can be cancelled."""

import secrets
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

import regprism
from regprism.errors import InputError
from regprism.options.declaring import Option
from regprism.progress import reporting_to

Made = TypeVar("Made")


class Cancelled(BaseException):
    """Not an Exception, so that nothing on the way out takes it for a failure."""


@dataclass(frozen=True)
class Call:
    analysis: str
    files: tuple[Path, ...]
    options: Mapping[str, Any]

    def run(self) -> Any:
        return getattr(regprism, self.analysis)(list(self.files), **self.options)


def options_for(analysis: str) -> Mapping[str, Option[Any, Any]]:
    options: Mapping[str, Option[Any, Any]] = getattr(regprism, analysis).options
    return options


def new_key() -> str:
    return secrets.token_hex(8)


@dataclass(eq=False)
class Task(Generic[Made]):
    call: Call
    work: Callable[[Call], Made]
    key: str = field(default_factory=new_key)
    step: tuple[str, float | None] = ("Starting", None)
    running: bool = True
    made: Made | None = None
    error: InputError | None = None

    def __post_init__(self) -> None:
        self.thread = threading.Thread(target=self._run, daemon=True)
        self.thread.start()

    def cancel(self) -> None:
        """The thread ends when it next reports its progress."""
        self.running = False

    @property
    def cancelled(self) -> bool:
        return not (self.running or self.made or self.error)

    def _run(self) -> None:
        try:
            with reporting_to(self._tell):
                made = self.work(self.call)
            self._tell("Done", 1)
            self.made = made
        except Cancelled:
            pass
        except InputError as error:
            self.error = error
        except BaseException as error:  # a fault of ours must not leave the page waiting
            self.error = InputError(f"regprism failed, through no fault of yours: {error!r}")
            raise
        finally:
            self.running = False

    def _tell(self, description: str, share: float | None) -> None:
        if not self.running:
            raise Cancelled
        self.step = description, share
