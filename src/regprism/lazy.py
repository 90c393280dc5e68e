"""Work that is done when its result is first asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


@dataclass(eq=False)
class Lazy(Generic[Value]):
    """A call gives the value. Once it is made, what made it is let go, and is never pickled."""

    make: Callable[[], Value] | None
    value: Any = None

    def __call__(self) -> Value:
        if make := self.make:
            self.value, self.make = make(), None
        return self.value  # type: ignore[no-any-return]

    def __reduce__(self) -> tuple[Any, ...]:
        return Lazy, (None, self())
