"""All that the page shows, as JSON."""

from collections.abc import Iterator
from typing import Any

from regprism.analyses.entry import FILE, spelled_call
from regprism.app.controls import JSON
from regprism.app.dataset import READING
from regprism.app.play import sliders_of
from regprism.app.questions import HINTS, QUESTIONS
from regprism.app.review import review_of
from regprism.app.study import Study
from regprism.app.tasks import Task, options_for
from regprism.app.traits import BY_TRAIT, long_traits
from regprism.app.wording import Titles, problems_in
from regprism.app.workspace import Workspace
from regprism.errors import InputError
from regprism.spelling import words_of
from regprism.spelling.shells import Shell, likely_shells, lines_for


def progress_of(workspace: Workspace) -> dict[str, JSON]:
    """The page asks for this while work is under way, and for the rest when `stamp` changes."""
    running = [task for task in workspace.tasks if task.running]
    workspace.settle()  # after that, so that what has just finished is asked about once more
    running += [task for task in workspace.tasks if task.running and task not in running]
    review = workspace.study.review if workspace.study else None
    return {
        "stamp": " ".join([str(workspace.version), *(task.key for task in running)]),
        "busy": bool(running),
        "step": next((task.step for task in running if task is not review), None),
        "reviewing": review in running,
    }


def state_of(workspace: Workspace) -> dict[str, JSON]:
    progress = progress_of(workspace)
    study, opening, earlier = workspace.study, workspace.opening, workspace.earlier
    return progress | {
        "version": workspace.version,
        "job": workspace.job and workspace.job.name,
        "notice": Titles(study.analysis).text(workspace.notice) if study else "",
        "earlier": earlier and workspace.name_of(earlier.data.files[0]),
        "opening": opening
        and {
            "key": opening.task.key,
            "files": list(map(workspace.name_of, opening.files)),
            "stopped": _stopped(workspace, opening.task, opening.error),
        },
        "study": study and _study(workspace, study),
    }


def _study(workspace: Workspace, study: Study) -> dict[str, JSON]:
    answer, review, first = study.answer, study.review, study.data.columns[0]
    asked = answer if answer and answer.call == study.call else None
    return {
        "key": study.data.key,
        "files": list(map(workspace.name_of, study.data.files)),
        "rows": first["n"] + first["n_missing"],
        "columns": list(_columns(study)),
        "job": study.job,
        "analysis": study.analysis,
        "fields": list(_fields(study)),
        "review": review_of(study)
        | {"stopped": review and _stopped(workspace, review, review.error)},
        "stopped": asked and _stopped(workspace, asked, asked.error),
        "cancelled": bool(answer and answer.cancelled),
        "report": study.report and _report(workspace, study),
        "play": sliders_of(study),
    }


def _columns(study: Study) -> Iterator[dict[str, JSON]]:
    """The file's, and any that a stacked grid makes of them."""
    both = {column["name"]: column for column in [*study.data.columns, *study.codebook.columns]}
    for name, column in both.items():
        is_file = len(study.data.files) > 1 and name == FILE == study.data.names[-1]
        shown = {key: column[key] for key in ("name", "label", "kind", "type", "n_distinct")}
        yield shown | {"ends": [column["min"], column["max"]], "is_file": is_file}


def _fields(study: Study) -> Iterator[dict[str, JSON]]:
    asks, known, given = (
        QUESTIONS[study.analysis].asks,
        options_for(study.analysis),
        study.call.options,
    )
    traits = long_traits(study)
    for name in dict.fromkeys([*asks, *known]):
        option, control = known[name], study.control(name)
        yield control.settings() | {
            "name": name,
            "title": option.title,
            "hint": asks.get(name, HINTS.get(name, option.description)),
            "place": "asked" if name in asks else "reading" if name in READING else "more",
            "required": option.required,
            "given": name in given,
            "default": option.default,
            "widget": control.widget,
            "traits": traits if name in BY_TRAIT else [],
            "value": control.value(given.get(name)),
        }


def _report(workspace: Workspace, study: Study) -> dict[str, JSON]:
    assert study.report
    call = study.report.call
    names = list(map(workspace.name_of, call.files))
    shells = list(dict.fromkeys([*likely_shells(), *Shell]))
    words = ["regprism", call.analysis, *names, *words_of(call.options)]
    data = names if names[1:] else names[0]
    return {
        "key": study.report.key,
        "current": bool(study.current),
        "commands": list(lines_for(shells, words).items()),
        "python": spelled_call(call.analysis, {"data": data, **call.options}),
        "trials": list(dict.fromkeys(row["trial"] for row in study.report.rows("trials"))),
        "template": workspace.template and workspace.name_of(workspace.template),
        "appendix": workspace.appendix,
    }


def _stopped(workspace: Workspace, task: Task[Any], error: InputError | None) -> JSON:
    return error and {"key": task.key, "problems": worded(workspace, error)}


def worded(workspace: Workspace, error: InputError) -> list[dict[str, Any]]:
    analysis = workspace.study.analysis if workspace.study else "columns"
    files = [file for task in workspace.tasks for file in task.call.files]
    names = {file: workspace.name_of(file) for file in [*files, *workspace.names]}
    return problems_in(error, analysis, names)
