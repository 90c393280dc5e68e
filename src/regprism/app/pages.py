"""What each address shows or takes in."""

import json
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
    jsonify,
    render_template,
    request,
    send_file,
)
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import RequestEntityTooLarge

from regprism.analyses.browsing import preview_sheets
from regprism.app.actions import ACTIONS, ON_WHAT_IS_SHOWN
from regprism.app.play import played
from regprism.app.questions import EXAMPLES, QUESTIONS
from regprism.app.view import progress_of, state_of, worded
from regprism.app.workspace import Workspace
from regprism.errors import InputError

MAX_UPLOAD_BYTES = 4_000_000_000
MAX_ACTION_BYTES = 10_000_000
PREVIEW_ROWS = 12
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
OUT_OF_DATE = "That was not done, as the choices had changed. The page now shows them as they are."
DONE = "", 204

routes = Blueprint("app", __name__)
_changing = threading.Lock()


def pages(workspace: Workspace) -> Flask:
    for suffix, kind in TYPES.items():
        mimetypes.add_type(kind, suffix)
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MAX_UPLOAD_BYTES, WORKSPACE=workspace)
    app.register_blueprint(routes)
    return app


@routes.before_app_request
def _enter() -> None:
    g.workspace = current_app.config["WORKSPACE"]


@routes.after_app_request
def _protect(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", POLICY)
    response.headers["Cache-Control"] = "no-store"
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response


@routes.app_errorhandler(InputError)
def _refuse(error: InputError) -> ResponseReturnValue:
    return {"message": " ".join(problem["message"] for problem in worded(g.workspace, error))}, 422


@routes.app_errorhandler(RequestEntityTooLarge)
def _refuse_size(error: RequestEntityTooLarge) -> ResponseReturnValue:
    return {"message": _too_large()}, 413


@routes.get("/")
def page() -> str:
    fixed = {
        "limit": MAX_UPLOAD_BYTES,
        "tooLarge": _too_large(),
        "examples": list(EXAMPLES.items()),
        "questions": list(QUESTIONS.items()),
        "downloads": list(DOWNLOADS.items()),
    }
    return render_template("page.html", fixed=fixed)


@routes.get("/state")
def state() -> ResponseReturnValue:
    with _changing:
        return _finite(state_of(g.workspace))


@routes.get("/progress")
def progress() -> ResponseReturnValue:
    with _changing:
        return progress_of(g.workspace)


@routes.get("/values")
def values() -> ResponseReturnValue:
    study = g.workspace.study or abort(404)
    return list(study.data.values(request.args["column"]).items())


@routes.get("/sheets/<key>")
def sheets(key: str) -> ResponseReturnValue:
    """Each sheet's name and first rows, and whether it is the one that is read."""
    opening, study = g.workspace.opening, g.workspace.study
    is_open = not (opening and opening.task.key == key)
    data = (study or abort(404)).data if is_open else opening
    found = preview_sheets(data.files[0], PREVIEW_ROWS)
    read = found and is_open and (data.browser.sheet or next(iter(found)))
    return [(name, rows, name == read) for name, rows in found.items()]


@routes.get("/report/<key>")
def report(key: str) -> Response:
    study = g.workspace.study
    if not (study and study.report and study.report.key == key):
        abort(404)
    response = Response(study.report.page)
    response.headers["Content-Security-Policy"] = REPORT_POLICY
    return response


@routes.post("/play/<key>")
def play(key: str) -> ResponseReturnValue:
    request.max_content_length = MAX_ACTION_BYTES
    study = g.workspace.study
    if not (study and (current := study.current) and current.key == key):
        raise InputError("The report is out of date. Run the analysis again.")
    tables = played(current, request.get_json())
    study.played = request.get_json()
    return _finite(tables)


@routes.get("/download/<suffix>")
def download(suffix: str) -> Response:
    if suffix not in DOWNLOADS:
        abort(404)
    path = g.workspace.save(suffix, request.args.get("report"))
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
    g.workspace.names[path] = request.args["name"]
    return {"key": path.parent.name}


@routes.post("/<action>")
def act(action: str) -> ResponseReturnValue:
    if action not in ACTIONS:
        abort(404)
    request.max_content_length = MAX_ACTION_BYTES
    workspace: Workspace = g.workspace
    with _changing:
        workspace.settle()
        shown = request.args.get("version", workspace.version, int)
        if action in ON_WHAT_IS_SHOWN and shown != workspace.version:
            raise InputError(OUT_OF_DATE)
        try:
            ACTIONS[action](workspace, **request.get_json())
        except (LookupError, TypeError) as error:  # a malformed request, or a fault of ours
            raise InputError(f"That could not be done: {error!r}. Your choices are kept.") from None
        workspace.version += 1
    return DONE


def _finite(content: object) -> Response:
    """JSON has no infinity, so that is sent as null."""
    return jsonify(json.loads(json.dumps(content, default=str), parse_constant=lambda _: None))


def _too_large() -> str:
    return (
        f"An upload may be up to {MAX_UPLOAD_BYTES / 1e9:g} GB. For a larger file, start the app "
        "with it: regprism app FILE."
    )
