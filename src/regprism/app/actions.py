"""What the page can ask for. A file is named by its upload's key, never by a path."""

from collections.abc import Callable
from typing import Any

from regprism.app import form
from regprism.app.questions import EXAMPLES
from regprism.app.workspace import CODEBOOK, Workspace, example, options_for
from regprism.report.saving import check_template


def _open_example(workspace: Workspace, value: str) -> None:
    workspace.open_data([example(value)], EXAMPLES[value].analysis)


def _use_template(workspace: Workspace, keys: list[str] | None = None) -> None:
    template = next(iter(workspace.uploaded(keys or [])), None)
    if template:
        check_template(template)
    workspace.template = template


def _set(workspace: Workspace, name: str, words: list[str]) -> None:
    option = options_for(workspace.call.analysis)[name]
    workspace.set({name: option.read(list(map(str, words))) if words else None})


def _correct(workspace: Workspace, column: str, name: str, words: list[str]) -> None:
    given = {**workspace.chosen[CODEBOOK], **workspace.call.options}
    workspace.set(form.corrected(given, column, name, words))


def _fix(workspace: Workspace, value: str, choices: list[int]) -> None:
    """Take one fix for each problem that has any, and go on."""
    task = workspace.stopped
    if not (task and task.error and task.key == value):
        raise LookupError
    fixable = [problem for problem in task.error.problems if problem.fixes]
    workspace.set(task.error.taking(p.fixes[k] for p, k in zip(fixable, choices, strict=False)))
    if task is workspace.answer:
        workspace.run()


ACTIONS: dict[str, Callable[..., Any]] = {
    "data": lambda workspace, keys: workspace.open_data(workspace.uploaded(keys)),
    "example": _open_example,
    "job": lambda workspace, keys: workspace.open_job(workspace.uploaded(keys)[0]),
    "template": _use_template,
    "appendix": lambda workspace, value: setattr(workspace, "appendix", bool(value)),
    "ask": lambda workspace, value: workspace.ask(value),
    "set": _set,
    "correct": _correct,
    "fix": _fix,
    "run": Workspace.run,
    "cancel": Workspace.cancel,
    "quit": lambda workspace: workspace.finished.set(),
}
