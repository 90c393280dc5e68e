import logging
import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from werkzeug.serving import make_server

from regprism.app.guard import LOOPBACK, Guard
from regprism.app.pages import pages
from regprism.app.workspace import Workspace


@dataclass
class Server:
    process: subprocess.Popen
    address: str
    port: int
    scratch: Path  # its folder for temporary files


@contextmanager
def _started(scratch, *words):
    command = [sys.executable, "-m", "regprism", "app", "--no-browser", *map(str, words)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"TMPDIR": str(scratch)}
    ) as process:
        try:
            found = re.search(r"http://127\.0\.0\.1:(\d+)/\S+", process.stdout.readline())
            yield Server(process, found[0], int(found[1]), scratch)
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def started():
    return _started


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with _started(tmp_path_factory.mktemp("app")) as server:
        yield server


class App:
    """A user without a browser: every step goes through the addresses that it calls."""

    def __init__(self, folder):
        folder.mkdir()
        self.workspace = Workspace(folder, threading.Event())
        self.client = pages(self.workspace).test_client()

    @property
    def state(self):
        """Once all the work is done."""
        while (state := self.client.get("/state").json)["busy"]:
            for task in self.workspace.tasks:
                task.thread.join()
        return state

    @property
    def study(self):
        return self.state["study"]

    @property
    def options(self):
        return self.workspace.study.call.options

    @property
    def result(self):
        assert self.workspace.study.current, self.study["stopped"]
        return self.workspace.study.current.result

    def refusal(self, action, **given):
        response = self.client.post(f"/{action}", json=given)
        return None if response.status_code == 204 else response.json["message"]

    def do(self, action, **given):
        assert self.refusal(action, **given) is None
        assert self.state
        return self

    def send(self, action, files):
        put = (
            self.client.put("/upload", query_string={"name": n}, data=c) for n, c in files.items()
        )
        return self.do(action, keys=[response.json["key"] for response in put])

    def open(self, table, name="data.csv"):
        return self.send("data", {name: table.write_csv()})

    def set(self, **values):
        return self.do("set", values=values)

    def correct(self, how, columns, value):
        return self.do("correct", how=how, columns=columns, value=value)

    def go_on(self, *choices):
        stopped = (self.state["opening"] or self.study)["stopped"]
        return self.do("fix", key=stopped["key"], choices=choices or [0] * len(stopped["problems"]))

    def card(self, column):
        cards = self.study["review"]["cards"]
        return next(card for card in cards if column in [item["name"] for item in card["items"]])


@pytest.fixture
def app(tmp_path):
    app = App(tmp_path / "app")
    yield app
    app.workspace.close()


@pytest.fixture
def no_pictures(monkeypatch):
    """Drawing is most of a small run's time."""
    monkeypatch.setattr("regprism.app.study.to_page", lambda document, for_phones: document.title)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def window(browser):
    """One page serves every test, on a small laptop. It is loaded anew for each."""
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.set_default_timeout(45_000)
    return context.new_page()


@pytest.fixture(scope="module")
def site():
    """A server in this process, whose pages each test replaces with its own."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server(LOOPBACK, 0, None, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def page(window, site, app):
    """The page of `app`. Nothing may fail in it, or be fetched from elsewhere."""
    site.app, faults = Guard(app.client.application, "token", site.port), []
    address = f"http://{LOOPBACK}:{site.port}/"
    own = (address, f"blob:{address}", "data:")
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "dialog": lambda dialog: faults.append(dialog),
        "request": lambda request: request.url.startswith(own) or faults.append(request.url),
    }
    for event, listener in listeners.items():
        window.on(event, listener)
    window.goto(f"{address}token/")
    yield window
    for event, listener in listeners.items():
        window.remove_listener(event, listener)
    assert not faults
