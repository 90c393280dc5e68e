"""The same again, on next month's file."""

from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from regprism.analyses.entry import PublicFunction, spelled_call, without_folders
from regprism.errors import InputError, Problem
from regprism.job import Job
from regprism.options.declaring import suggestion
from regprism.reading.opening import Data
from regprism.result import Result


def run(job: str | PathLike[str], data: Data, **overrides: Any) -> Result:
    """Repeat a saved job on another file.

    A job spells out all that was inferred when it was saved, so the new file is read just as
    the first was. A file that no longer fits the job is refused.

    Parameters
    ----------
    job : path
        A file written by `result.save("job.toml")`.
    data : path, glob, frame or mapping
        The new data.
    **overrides
        Options of the job's analysis, each in place of the job's own.

    Examples
    --------
    >>> import pathlib, tempfile, regprism
    >>> job = pathlib.Path(tempfile.mkdtemp(), "job.toml")
    >>> _ = regprism.poly({"x": [1, 2, 3], "y": [2, 4, 6]}, "y", "x", 1).save(job)
    >>> regprism.run(job, {"x": [1, 2, 3], "y": [3, 6, 9]}).coefficients["estimate"][1]
    3.0

    In the shell::

        regprism run job.toml wave2.sav -o wave2.pptx
    """
    function, options = opened(job)
    options |= overrides
    if lacking := [
        Problem(f'The job has no "{name}", which {function.__name__} needs.')
        for name, option in function.options.items()
        if option.required and name not in options
    ]:
        raise InputError.of(lacking)
    call = spelled_call("run", {"data": data, **overrides}, repr(without_folders(job)))
    result = function(data, **options)
    return result.amended(call=call, _inputs=(*result._inputs, Path(job).expanduser().absolute()))


def opened(job: str | PathLike[str]) -> tuple[PublicFunction[..., Result], dict[str, Any]]:
    """A job's analysis, and its options."""
    read = Job.read(job, lambda analysis: _function(analysis).options)
    function = _function(read.analysis)
    known = function.options
    if unknown := [
        Problem(f'The job has the key "{key}", unknown to {read.analysis}.{suggestion(key, known)}')
        for key in read.options
        if key not in known
    ]:
        raise InputError.of(unknown)
    return function, dict(read.options)


def _function(analysis: str) -> PublicFunction[..., Result]:
    function: PublicFunction[..., Result] = getattr(
        import_module(f"regprism.analyses.{analysis}"), analysis
    )
    return function
