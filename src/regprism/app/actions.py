"""What the page can ask for. A file is named by its upload's key, never by a path."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from regprism.app.controls import JSON, control_for
from regprism.app.corrections import CORRECTIONS
from regprism.app.dataset import READING
from regprism.app.play import first_selection
from regprism.app.questions import EXAMPLES
from regprism.app.tasks import options_for
from regprism.app.workspace import Workspace
from regprism.errors import InputError
from regprism.report.saving import check_template


def _use_template(workspace: Workspace, keys: Sequence[str] = ()) -> None:
    template = next(iter(workspace.uploaded(keys)), None)
    if template:
        check_template(template)
    workspace.template = template


def _set(workspace: Workspace, values: Mapping[str, JSON]) -> None:
    if values.keys() <= set(READING):
        known = options_for("columns")
        workspace.read_again({n: control_for(known[n], ()).checked(v) for n, v in values.items()})
    else:
        workspace.open.choose(values)


def _correct(workspace: Workspace, how: str, **given: Any) -> None:
    workspace.open.choose(CORRECTIONS[how](workspace.open, **given))


def _select(workspace: Workspace) -> None:
    workspace.open.choose(first_selection(workspace.open))
    workspace.run()


def _fix(workspace: Workspace, key: str, choices: Sequence[int]) -> None:
    """Take one fix for each problem that has any, and go on. What is settled already stays so."""
    opening, study = workspace.opening, workspace.study
    if opening and opening.task.key == key:
        if opening.question:
            workspace.take_in(leniently=True)
        elif opening.error:
            workspace.read_again(_taken(opening.error, choices), opening.then_run)
        return
    task = next((task for task in workspace.tasks if task.key == key), None)
    if not (study and task and task.error):
        return
    if task is study.answer and task.call != study.call:  # another tab has changed the choices
        return
    options, was_run = _taken(task.error, choices), task is study.answer
    study.set({name: raw for name, raw in options.items() if name in options_for(study.analysis)})
    if options.keys() & set(READING):
        study.answer = None
        workspace.read_again(options, then_run=was_run)
    elif was_run:
        workspace.run()


def _taken(error: InputError, choices: Sequence[int]) -> dict[str, Any]:
    fixable = [problem for problem in error.problems if problem.fixes]
    return error.taking(problem.fixes[k] for problem, k in zip(fixable, choices, strict=False))


# These act on the choices as the page shows them, so they are refused if it is out of date.
ON_WHAT_IS_SHOWN: dict[str, Callable[..., None]] = {
    "ask": lambda workspace, analysis: workspace.open.ask(analysis),
    "set": _set,
    "correct": _correct,
    "run": Workspace.run,
    "select": _select,
    "afresh": Workspace.close_job,
    "back": Workspace.go_back,
}
ACTIONS: dict[str, Callable[..., None]] = ON_WHAT_IS_SHOWN | {
    "data": lambda workspace, keys: workspace.open_data(workspace.uploaded(keys)),
    "example": lambda workspace, name: workspace.open_example(name, EXAMPLES[name].analysis),
    "job": lambda workspace, keys: workspace.open_job(workspace.uploaded(keys)[0]),
    "template": _use_template,
    "appendix": lambda workspace, value: setattr(workspace, "appendix", bool(value)),
    "fix": _fix,
    "give-up": Workspace.give_up,
    "noted": lambda workspace: setattr(workspace, "notice", ""),
    "cancel": Workspace.cancel,
    "quit": lambda workspace: workspace.finished.set(),
}
