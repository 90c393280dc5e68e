import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest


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


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, server):
    """The first page, on a small laptop. Nothing may fail in it, or be fetched from elsewhere."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 720}), []
    own = (server.address, f"blob:http://127.0.0.1:{server.port}/", "data:")
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    page.set_default_timeout(90_000)
    page.goto(f"{server.address}?start")
    yield page
    page.close()
    assert not faults
