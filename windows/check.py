"""Use an installed regprism as its users do. This runs on Windows, with the installed Python."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
import winreg
from contextlib import chdir, contextmanager, redirect_stdout
from io import BytesIO, StringIO
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from urllib.request import ProxyHandler, Request, build_opener
from zipfile import ZipFile

import polars as pl
from pyreadstat import write_sav

from regprism.spelling.shells import Shell

ROOT = Path(__file__).resolve().parents[1]
SETUP = ROOT / "dist/regprism-setup.exe"
RUNTIME = Path(sys.executable).parents[1]
APP = "-I -m regprism app"
# When a console is closed, Windows runs CtrlRoutine on a new thread, and then ends the process.
CLOSING = """
import ctypes, os, sys, threading
import regprism.app
from regprism.cli import main

def close():
    pipe = ctypes.windll.kernel32.GetStdHandle(-10)
    while ctypes.windll.kernel32.PeekNamedPipe(pipe, None, 0, None, None, None):
        threading.Event().wait(0.1)
    ctypes.windll.kernelbase.CtrlRoutine(2)
    os._exit(1)

threading.Thread(target=close, daemon=True).start()
main(sys.argv[1:])
"""


def typed(line):
    """What a line prints in cmd, when it is redirected."""
    ended = subprocess.run(line, shell=True, capture_output=True)
    assert ended.returncode == 0, (line, ended.stderr)
    assert b"Warning" not in ended.stderr, (line, ended.stderr)
    return ended.stdout.decode("utf-8-sig")


def check_installation():
    with winreg.OpenKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        path, _ = winreg.QueryValueEx(key, "Path")
    assert path.count("regprism-runtime") == 1, path
    os.environ["PATH"] += f";{path}"  # as in a console that is opened now
    entry = Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/regprism.lnk")
    assert APP.encode("utf-16-le") in entry.read_bytes()
    for part in ("python", "polars", "numpy", "regprism"):
        assert list(RUNTIME.glob(f"licences/{part}-*/*LICENSE*")), part


def check_manual():
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        blocks = re.findall(r"(?ms)^```(python|sh)\n(.*?)^```", page.read_text("utf-8"))
        with TemporaryDirectory() as folder, chdir(folder):
            shutil.copytree(ROOT / "examples", "examples", copy_function=shutil.copyfile)
            count = follow(blocks)
            if "tutorial" in page.name:
                script = "".join(code for kind, code in blocks if kind == "python")
                Path("tutorial.py").write_text(script, "utf-8")
                typed(f'"{sys.executable}" tutorial.py')
        print(f"{page.name}: {count} commands", flush=True)


def follow(blocks):
    """Type a page's commands, after any Python above them, which may make their files."""
    above, variables, count = "", {}, 0
    for kind, code in blocks:
        if kind == "python":
            above += code
            continue
        with redirect_stdout(StringIO()):
            exec(above, variables)
        above = ""
        for command in re.findall(r"(?m)^regprism .*", code.replace("\\\n", " ")):
            assert typed(" ".join(map(Shell.CMD.quoted, shlex.split(command, comments=True))))
            count += 1
    return count


def check_other_languages():
    table = pl.read_csv(ROOT / "examples/bank.csv").rename({"service": "Jakość"}).cast(float)
    writers = {"csv": pl.DataFrame.write_csv, "xlsx": pl.DataFrame.write_excel, "sav": write_sav}
    for suffix, write in writers.items():
        write(table, f"plain.{suffix}")
        name = Path(f"plain.{suffix}").rename(f"Zażółć 满.{suffix}")
        assert "Jakość" in typed(f'regprism split "{name}" --y overall')


@contextmanager
def started_app(arguments=APP):
    """Its process and its address. By the end, it must have removed its uploads."""
    command = f'"{sys.executable}" {arguments} --no-browser'
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as app:
        try:
            yield app, re.search(r"http://\S+", app.stdout.readline().decode())[0]
            app.wait(60)
        finally:
            app.kill()
    assert not list(Path(gettempdir()).glob("regprism-app-*"))


def check_app():
    """From an upload to a download. The installer must not replace an app that is running."""
    with started_app() as (app, address):
        use_app(address)
        assert subprocess.run([SETUP, "/S"]).returncode == 2
        send(address, "quit", {})
    assert app.returncode == 0


def check_closing_the_console():
    Path("closing.py").write_text(CLOSING)
    with started_app("closing.py app") as (app, address):
        send(address, "upload?name=private.csv", b"y,x\n", "PUT")
        assert list(Path(gettempdir()).glob("regprism-app-*/*/private.csv"))
        app.stdin.close()


def check_a_table_that_is_open():
    command = f'regprism split "{ROOT / "examples/bank.csv"}" -o tables --y'
    typed(f"{command} overall")
    before = {file: file.read_bytes() for file in Path("tables").iterdir()}
    with open("tables/steps.csv"):
        ended = subprocess.run(f"{command} service", capture_output=True)
    assert (ended.returncode, b"steps.csv" in ended.stderr) == (2, True), ended
    assert {file: file.read_bytes() for file in Path("tables").iterdir()} == before
    typed(f"{command} service")


def use_app(address):
    assert send(address, "static/app.js").headers.get_content_type() == "text/javascript"
    rows = (ROOT / "examples/bank.csv").read_bytes()
    key = json.load(send(address, "upload?name=con.csv", rows, "PUT"))["key"]
    send(address, "data", {"keys": [key]})
    wait_for(address, lambda state: state["study"])
    send(address, "run", {})
    wait_for(address, lambda state: state["study"]["report"])
    for suffix in ("pptx", "xlsx", "zip"):
        assert ZipFile(BytesIO(send(address, f"download/{suffix}").read())).testzip() is None


def send(address, path, body=None, method=None):
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    request = Request(address + path, data, {"Content-Type": "application/json"}, method=method)
    return build_opener(ProxyHandler({})).open(request, timeout=300)


def wait_for(address, holds):
    deadline = time.monotonic() + 300
    while not holds(state := json.load(send(address, "state"))):
        assert time.monotonic() < deadline, state
        time.sleep(0.5)


CHECKS = [
    check_installation,
    check_app,
    check_closing_the_console,
    check_a_table_that_is_open,
    check_other_languages,
    check_manual,
]

with TemporaryDirectory() as scratch, chdir(scratch):
    for check in CHECKS:
        check()
        print(f"{check.__name__}: passed", flush=True)
