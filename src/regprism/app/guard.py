"""Who may talk to the app: only a page of its own, at its own address, with its token."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

LOOPBACK = "127.0.0.1"
REFUSAL = b"Open the whole address that regprism printed when it started."


@dataclass(frozen=True)
class Guard:
    """The token leads every path. A cookie would also be sent to other ports of this host."""

    app: WSGIApplication
    token: str
    port: int

    def __call__(self, request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        token, _, path = request.get("PATH_INFO", "").removeprefix("/").partition("/")
        host = request.get("HTTP_HOST")
        own = f"http://{host}"
        if (
            host in (f"{LOOPBACK}:{self.port}", f"localhost:{self.port}")
            and request.get("HTTP_ORIGIN", own) == own
            and secrets.compare_digest(token.encode(), self.token.encode())
        ):
            return self.app(
                request | {"SCRIPT_NAME": f"/{token}", "PATH_INFO": f"/{path}"}, respond
            )
        respond("403 Forbidden", [("Content-Type", "text/plain"), ("Connection", "close")])
        return [REFUSAL]
