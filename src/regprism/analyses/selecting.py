"""What the results of `trend` and `series` share: a selection that can be made again."""

from typing import Any

from regprism.errors import InputError
from regprism.options.declaring import suggestion
from regprism.options.selection import SelectionOptions
from regprism.result import Frame, Result


class SelectingResult(Result):
    def scenario(self, **options: Any) -> dict[str, Frame]:
        """The tables `selection` and `response` for other weights or limits, without a new fit.

        `options` are any of `index`, `index_units`, `require`, `keep` and `min_trials`, each in
        place of the call's own.
        """
        known = SelectionOptions.declared
        for name in options.keys() - known.keys():
            raise InputError(f'A scenario has no option "{name}".{suggestion(name, known)}')
        if "selection" not in self.tables or self._scenario is None:
            raise InputError("A scenario changes a selection: pass `index`, `require` or `keep`.")
        parsed = SelectionOptions.parsed({**self._options, **options}, ())
        return {
            name: self.tables.like_these(self._scenario((name, parsed)))
            for name in ("selection", "response")
        }
