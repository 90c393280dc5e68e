import io
import time

import pytest
from surveys import blanked, ratings

import regprism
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


def test_a_caller_hears_of_the_progress(examples):
    heard = []
    result = regprism.drivers(examples / "bank.csv", "overall", progress=lambda *a: heard.append(a))
    shares = [share for _, share in heard if share is not None]
    assert heard[0] == ("Running drivers", None)
    assert shares[0] == 0 and shares[-1] == pytest.approx(1)
    assert "progress" not in result.call


def test_what_the_callback_raises_ends_the_work(examples):
    def cancel(description, share):
        if share:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        regprism.drivers(examples / "bank.csv", "overall", progress=cancel)


def test_each_long_stage_of_a_survey_with_gaps_can_be_cancelled():
    heard = set()
    data = blanked(ratings(300), ["x1", "x2"], 0.2)
    regprism.split(data, "y", progress=lambda *told: heard.add(told))
    halfway = {description for description, share in heard if share and share < 1}
    assert halfway >= {"Modelling the gaps", "Filling the gaps", "Working out the errors"}
