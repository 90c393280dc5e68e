"""The app's guards, against a server that the tests start."""

import json
import mimetypes
import os
import socket
import sys
from http.client import HTTPConnection
from unittest.mock import Mock
from urllib.parse import urlsplit

import pytest

from regprism.app.pages import MAX_UPLOAD_BYTES, pages
from regprism.cli import main


def send(server, path="", method="GET", body=None, home=None, **headers):
    home = urlsplit(server.address).path if home is None else home
    if isinstance(body, dict):
        body, headers["Content-Type"] = json.dumps(body), "application/json"
    connection = HTTPConnection("127.0.0.1", server.port, timeout=60)
    connection.request(method, home + path, body, headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def uploaded(server, name, content):
    return {"keys": [json.loads(send(server, f"upload?name={name}", "PUT", content)[1])["key"]]}


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("GET", ""),
        ("GET", "state"),
        ("GET", "static/app.js"),
        ("GET", "download/json"),
        ("PUT", "upload?name=a.csv"),
        ("POST", "quit"),
    ],
)
def test_a_request_needs_the_token_and_our_own_host_and_origin(server, method, path):
    for wrong in (
        {"home": "/"},
        {"home": urlsplit(server.address).path[:-2] + "/"},
        {"home": "/%C3%A9/"},
        {"Host": f"elsewhere.invalid:{server.port}"},
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": f"http://127.0.0.1:{server.port}0"},
        {"Origin": "null"},
        {"Origin": "null", "Connection": "Upgrade", "Upgrade": "websocket"},
    ):
        assert send(server, path, method, {}, **wrong)[0] == 403, wrong
    assert send(server, Origin=f"http://127.0.0.1:{server.port}")[0] == 200


@pytest.mark.skipif(os.name == "nt" and "WINEPREFIX" in os.environ, reason="Wine lists no socket")
def test_it_listens_on_loopback_alone(server):
    import psutil

    listening = psutil.Process(server.process.pid).net_connections()
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(server):
    assert MAX_UPLOAD_BYTES >= 10**9
    size = {"Content-Length": str(MAX_UPLOAD_BYTES + 1)}
    status, text = send(server, "upload?name=huge.csv", "PUT", **size)
    assert status == 413
    assert "4 GB" in text
    assert not list(server.scratch.rglob("huge.csv"))


def test_the_browser_cannot_choose_a_path(server, tmp_path):
    secret = tmp_path / "secret.csv"
    secret.write_text("a,b\n1,2\n")
    for name in ("../../out.csv", "..", str(secret), "*.csv"):
        (key,) = uploaded(server, name, b"y,x\n")["keys"]
        assert len(list(server.scratch.glob(f"*/{key}/*"))) == 1
    assert secret.read_text() == "a,b\n1,2\n"
    assert send(server, "data", "POST", {"keys": [str(secret)]})[0] == 422
    assert send(server, "example", "POST", {"name": "../../x.csv"})[0] == 422
    assert send(server, "set", "POST", {"values": {"data": str(secret)}})[0] == 422
    assert send(server, "download/..%2F..%2Fsecret.csv")[0] in (404, 405)
    assert send(server, "static/../pages.py")[0] == 404
    for key in ("data", "template", "output"):
        job = f'format = 1\nanalysis = "split"\ny = "a"\n{key} = "{secret.as_posix()}"\n'
        status, text = send(server, "job", "POST", uploaded(server, "job.toml", job))
        assert (status, key in text) == (422, True)


@pytest.mark.parametrize("ending", ["quit", "signal"])
def test_its_uploads_are_removed_when_it_exits(started, ending, tmp_path):
    if ending == "signal" and sys.platform == "win32":
        pytest.skip("there, terminate() kills outright")
    with started(tmp_path) as server:
        uploaded(server, "private.csv", b"y,x\n1,2\n")
        assert list(tmp_path.rglob("private.csv"))
        if ending == "quit":
            send(server, "quit", "POST", {})
        else:
            server.process.terminate()
        assert server.process.wait(60) == 0
    assert not list(tmp_path.glob("regprism-*"))


def test_it_clears_what_a_killed_run_left_and_spares_one_that_is_running(started, tmp_path):
    (tmp_path / "regprism-app-notes").mkdir()
    with started(tmp_path) as running, started(tmp_path) as killed:
        uploaded(running, "kept.csv", b"y,x\n")
        uploaded(killed, "left.csv", b"y,x\n")
        killed.process.kill()
        killed.process.wait()
        assert {file.name for file in tmp_path.rglob("*.csv")} == {"kept.csv", "left.csv"}
        with started(tmp_path):
            assert {file.name for file in tmp_path.rglob("*.csv")} == {"kept.csv"}
            assert len(list(tmp_path.glob("regprism-app-*"))) == 3


def test_an_upload_never_takes_the_name_of_a_windows_device(server):
    for name in ("con.csv", "NUL", "com1.tar.gz"):
        (key,) = uploaded(server, name, b"y,x\n")["keys"]
        assert [file.name for file in server.scratch.glob(f"*/{key}/*")] == [f"_{name}"]


def test_scripts_and_styles_keep_their_types_whatever_the_system_says(monkeypatch):
    mimetypes.init()
    for suffix in (".js", ".css"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    client = pages(Mock()).test_client()
    types = [client.get(f"/static/app.{suffix}").mimetype for suffix in ("js", "css")]
    assert types == ["text/javascript", "text/css"]


def test_a_file_named_at_the_start_is_opened_and_left_alone(started, tmp_path):
    (tmp_path / "mine.csv").write_text("y,x\n1,2\n")
    with started(tmp_path, tmp_path / "mine.csv") as server:
        assert "mine.csv" in send(server, "state")[1]
    assert (tmp_path / "mine.csv").exists()


def test_a_port_in_use_or_a_missing_file_is_a_message(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["app", "--no-browser", "--port", str(taken.getsockname()[1])]) == 2
    assert main(["app", "absent.csv"]) == 2
    said = capsys.readouterr().err
    assert "in use" in said
    assert "absent.csv" in said
