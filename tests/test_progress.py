import io
import time

import pytest

from regprism import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("stream", [Terminal, io.StringIO])
def test_the_bar_shows_the_inner_job_as_typed_and_only_on_a_terminal(monkeypatch, stream):
    monkeypatch.setattr("sys.stderr", shown := stream())
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    with (
        progress.reporting_to(None),
        progress.progress("Outer"),
        progress.progress("[/bold] inner", 4) as advance,
    ):
        advance(1)
        for _ in range(200 if stream is Terminal else 5):
            if "25%" not in shown.getvalue():
                time.sleep(0.05)
    assert ("[/bold] inner" in shown.getvalue()) == (stream is Terminal)
    assert ("25%" in shown.getvalue()) == (stream is Terminal)
