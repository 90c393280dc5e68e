"""The whole product in a browser: a thin layer above the public functions."""

import logging
import secrets
import socket
import threading
import webbrowser
from pathlib import Path

from werkzeug.serving import make_server

from regprism.app.guard import LOOPBACK, Guard
from regprism.app.lifetime import asked_to_stop, private_folder
from regprism.app.pages import pages
from regprism.app.workspace import Workspace
from regprism.errors import InputError


def serve(file: str | None = None, port: int = 0, browser: bool = True) -> None:
    """Serve the app on this computer alone, until Ctrl-C or its Quit button."""
    if file is not None and not Path(file).is_file():
        raise InputError(f'There is no file "{file}".')
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # a request's line holds the token
    token = secrets.token_urlsafe(24)
    finished = threading.Event()
    with _listening(port) as listener, asked_to_stop(finished.set), private_folder() as folder:
        port, workspace = listener.getsockname()[1], Workspace(folder, finished)
        app = Guard(pages(workspace), token, port)
        server = make_server(LOOPBACK, port, app, threaded=True, fd=listener.fileno())
        if file is not None:
            workspace.open_data([Path(file).resolve()])
        threading.Thread(target=server.serve_forever, daemon=True).start()
        workspace.warm_up()
        address = f"http://{LOOPBACK}:{port}/{token}/"
        print(f"regprism is at {address}\nPress Ctrl-C to stop it.", flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        while not finished.wait(0.2):  # on Windows, an endless wait hears no signal
            pass
        server.shutdown()
        workspace.close()


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Port {port} is in use, or not allowed. Choose another, or leave it out."
        ) from error
