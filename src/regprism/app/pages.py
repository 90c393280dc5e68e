"""What each address shows or takes in."""

import mimetypes
import shutil
import threading
from urllib.parse import quote

from flask import (
    Blueprint,
    Flask,
    Response,
    abort,
    current_app,
    g,
    render_template,
    request,
    send_file,
)
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import RequestEntityTooLarge

from regprism.analyses.entry import spelled_call
from regprism.app import form
from regprism.app.actions import ACTIONS
from regprism.app.questions import EXAMPLES, QUESTIONS
from regprism.app.workspace import CODEBOOK, Workspace, options_for
from regprism.errors import InputError
from regprism.spelling import words_of
from regprism.spelling.shells import Shell, likely_shells, lines_for

MAX_UPLOAD_BYTES = 4_000_000_000
COLUMNS_PER_PAGE = 50
DOWNLOADS = {
    "pptx": "PowerPoint",
    "xlsx": "Excel",
    "html": "Web page",
    "png": "PNG",
    "svg": "SVG",
    "zip": "CSV tables",
    "json": "JSON",
    "toml": "Job",
}
POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
REPORT_POLICY = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; "
    "frame-ancestors 'self'"
)
# Windows takes these from its registry, where some programs make scripts plain text.
TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
DONE = "", 204

routes = Blueprint("app", __name__)
_changing = threading.Lock()


def pages(workspace: Workspace) -> Flask:
    for suffix, kind in TYPES.items():
        mimetypes.add_type(kind, suffix)
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MAX_UPLOAD_BYTES, WORKSPACE=workspace)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.register_blueprint(routes)
    return app


@routes.before_app_request
def _enter() -> None:
    g.workspace = current_app.config["WORKSPACE"]
    with _changing:
        g.workspace.settle()


@routes.after_app_request
def _protect(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", POLICY)
    response.headers["Cache-Control"] = "no-store"
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response


@routes.app_errorhandler(InputError)
def _refuse(error: InputError) -> ResponseReturnValue:
    return {"message": " ".join(problem.message for problem in error.problems)}, 422


@routes.app_errorhandler(RequestEntityTooLarge)
def _refuse_size(error: RequestEntityTooLarge) -> ResponseReturnValue:
    return {"message": _too_large()}, 413


@routes.get("/")
def page() -> str:
    workspace: Workspace = g.workspace
    shared = {"limit": MAX_UPLOAD_BYTES, "too_large": _too_large(), "examples": EXAMPLES}
    if not workspace.files or "start" in request.args:
        return render_template("start.html", **shared)
    call = workspace.call
    asks = QUESTIONS[call.analysis].asks if call.analysis in QUESTIONS else {}
    asked, more = form.fields(options_for(call.analysis), asks, call.options)
    return render_template("work.html", questions=QUESTIONS, asked=asked, more=more, **shared)


@routes.get("/state")
def state() -> ResponseReturnValue:
    """What the right-hand side shows. The page asks again for as long as work is under way."""
    workspace: Workspace = g.workspace
    call = workspace.call
    busy = next((task for task in workspace.tasks if task.running), None)
    workspace.settle()  # a codebook may have come in since the request began
    names = [file.name for file in call.files]
    shells = list(dict.fromkeys([*likely_shells(), *Shell]))
    shown = render_template(
        "answer.html",
        busy=busy,
        stopped=workspace.stopped,
        downloads=DOWNLOADS,
        commands=lines_for(shells, ["regprism", call.analysis, *names, *words_of(call.options)]),
        python=spelled_call(
            call.analysis, {"data": names if names[1:] else "".join(names), **call.options}
        ),
    )
    return {
        "answer": shown,
        "step": busy and busy.step,
        "ready": bool(workspace.columns),
        "codebook": workspace.codebook and workspace.codebook.made and workspace.codebook.key,
    }


@routes.get("/columns")
def columns() -> str:
    workspace: Workspace = g.workspace
    words = request.args.get("find", "").lower().split()
    found = [
        column
        for column in workspace.columns
        if all(
            word in f"{column['name']} {column['label'] or ''} {column['kind']}".lower()
            for word in words
        )
    ]
    most = request.args.get("most", COLUMNS_PER_PAGE, int)
    return render_template(
        "columns.html",
        found=found,
        most=most,
        more=most + COLUMNS_PER_PAGE,
        form=form,
        given=workspace.chosen[CODEBOOK],
    )


@routes.get("/report/<key>")
def report(key: str) -> Response:
    answer = g.workspace.answer
    if not (answer and answer.made and answer.key == key):
        abort(404)
    response = Response(answer.made.page)
    response.headers["Content-Security-Policy"] = REPORT_POLICY
    return response


@routes.get("/download/<suffix>")
def download(suffix: str) -> Response:
    if suffix not in DOWNLOADS:
        abort(404)
    path = g.workspace.save(suffix)
    response = send_file(path, as_attachment=True)
    response.headers["X-File-Name"] = quote(path.name)
    return response


@routes.put("/upload")
def upload() -> ResponseReturnValue:
    stream = request.stream  # refuses a stated length past the limit, before anything is written
    path = g.workspace.new_path(request.args["name"])
    try:
        with path.open("wb") as file:
            shutil.copyfileobj(stream, file, 1 << 20)
    except BaseException as error:
        shutil.rmtree(path.parent)
        if isinstance(error, OSError):
            raise InputError(f"The file cannot be taken in: {error.strerror}.") from error
        raise
    g.workspace.uploads[path.parent.name] = path
    return {"key": path.parent.name}


@routes.post("/<action>")
def act(action: str) -> ResponseReturnValue:
    if action not in ACTIONS:
        abort(404)
    request.max_content_length = 10_000_000
    with _changing:
        try:
            ACTIONS[action](g.workspace, **request.get_json())
        except (LookupError, TypeError):
            raise InputError("The page is out of date. Reload it: your choices are kept.") from None
    return DONE


def _too_large() -> str:
    return (
        f"An upload may be up to {MAX_UPLOAD_BYTES / 1e9:g} GB. For a larger file, start the app "
        "with it: regprism app FILE."
    )
