import ast
import json
import os
import re
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path

import polars as pl
import pytest
from surveys import blanked, ratings

import regprism
from regprism.cli import COMMANDS, main
from regprism.job import ANALYSES
from regprism.spelling import Flags, flag
from regprism.spelling.shells import Shell


@pytest.fixture
def file(tmp_path):
    data = ratings().with_columns(pl.col("y") - 3, **{"a=b": pl.int_range(400) % 3})
    data.write_csv(tmp_path / "survey.csv")
    return str(tmp_path / "survey.csv")


def test_flags_mean_what_the_arguments_do(file, capsys):
    flags = "--y y --x x1 x2 --x x3 --levels -2..-1,0,1..2 --na -9 x1=1 --where a=b!=0 --scale -2 5"
    assert main(["split", file, *flags.split(), "--confidence", "0.9", "--json"]) == 0
    result = regprism.split(
        file,
        "y",
        ["x1", "x2", "x3"],
        levels="-2..-1,0,1..2",
        na={"x1": [1]},
        where={"a=b": [1, 2]},
        confidence=0.9,
    )
    assert json.loads(capsys.readouterr().out)["tables"] == json.loads(result.to_json())["tables"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--y nope", 'no column "nope"'),
        ("", "--y"),
        ("--y y --seed one", "--seed"),
        ("--y y --wieghts w", "--wieghts"),
        ("--y nope -o report.pdf", ".pdf"),
    ],
)
def test_a_mistake_exits_2_with_its_cause(file, capsys, flags, cause):
    assert main(["split", file, *flags.split()]) == 2
    printed = capsys.readouterr()
    assert cause in printed.err
    assert not printed.out


@pytest.mark.parametrize("command", COMMANDS)
def test_help_gives_an_example(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"example:\n  regprism {command} " in capsys.readouterr().out


def test_a_report_does_not_give_away_the_users_folders(file, tmp_path):
    assert main(["split", file, "--y", "y", "-o", str(tmp_path / "report.html")]) == 0
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "regprism split survey.csv" in page
    assert str(tmp_path) not in page


def test_split_reads_standard_input_and_loads_nothing_heavy(file):
    script = (
        "import sys; from regprism.cli import main; main(['split', '-', '--y', 'y']);"
        "print({'numba', 'matplotlib', 'pandas', 'scipy.stats'} & set(sys.modules))"
    )
    with open(file) as rows:
        run = subprocess.run(
            [sys.executable, "-c", script], stdin=rows, capture_output=True, check=True
        )
    assert b"400 responses" in run.stdout
    assert run.stdout.rstrip().endswith(b"set()")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a device that is full")
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_an_output_that_cannot_be_written_gives_a_message(file, redirection):
    command = shlex.join([sys.executable, "-m", "regprism", "split", file, "--y", "y"])
    run = subprocess.run(f"{command} {redirection}", shell=True, capture_output=True, text=True)
    assert run.returncode == 2
    assert run.stderr.startswith("regprism: Cannot print")
    assert run.stderr.count("\n") == 1


def test_the_flags_of_a_fix_can_be_pasted(tmp_path, capsys):
    data = blanked(ratings(), ["x1", "x2"], 0.05, value=99).rename({"x1": "It's $HOME"})
    data.write_csv(tmp_path / "coded.csv")
    call = ["split", str(tmp_path / "coded.csv"), "--y", "y", "--max-missing", "0.6"]
    assert main(call) == 2
    flags = re.search(r"--na .*", capsys.readouterr().err)[0]
    assert main([*call, *shlex.split(flags)]) == 0


@pytest.mark.parametrize("shell", [Shell.CMD, Shell.POSIX])
def test_single_quotes_that_cmd_let_through_get_a_hint(file, capsys, monkeypatch, shell):
    monkeypatch.setattr("regprism.cli.Flags", partial(Flags, shells=[shell]))
    for y, hinted in [("'y'", shell is Shell.CMD), ("it's", False)]:
        assert main(["split", file, "--y", y]) == 2
        assert ("Use double ones" in capsys.readouterr().err) == hinted


def test_a_redirected_report_keeps_every_letter(tmp_path):
    ratings().rename({"x1": "Jakość"}).write_csv(tmp_path / "a.csv")
    command = [sys.executable, "-m", "regprism", "split", tmp_path / "a.csv", "--y", "y"]
    printed = subprocess.check_output(command, env=os.environ | {"LC_ALL": "C.UTF-8"})
    assert "Jakość".encode() in printed


def test_a_run_is_refused_its_own_job_as_an_output(file, tmp_path, capsys):
    job = regprism.split(file, "y").save(tmp_path / "job.toml")
    before = job.read_bytes()
    assert main(["run", str(job), file, "--x", "x1", "-o", str(job)]) == 2
    assert ("overwrite the input" in capsys.readouterr().err, job.read_bytes()) == (True, before)


def test_a_switch_may_name_columns(examples, capsys):
    call = ["drivers", str(examples / "bank.csv"), "--y", "overall", "--bootstrap", "0", "--json"]
    printed = []
    for flags in ([], ["--lower-is-better"], ["--lower-is-better", "overall"]):
        assert main([*call, *flags]) == 0
        printed.append(json.loads(capsys.readouterr().out)["tables"])
    assert printed[0] != printed[1] == printed[2]


def test_a_template_is_refused_before_the_data_are_read(tmp_path, capsys):
    (tmp_path / "brand.pptx").write_text("no presentation")
    call = ["split", "absent.csv", "--y", "y", "--template", str(tmp_path / "brand.pptx")]
    for output, cause in (("deck.pptx", "brand.pptx"), ("page.html", "--template shapes a deck")):
        assert main([*call, "-o", str(tmp_path / output)]) == 2
        assert cause in capsys.readouterr().err


def test_no_message_hard_codes_a_flag():
    names = {flag(name) for each in ANALYSES for name in getattr(regprism, each).options}
    for file in Path(regprism.__file__).parent.rglob("*.py"):
        tree = ast.parse(file.read_text(encoding="utf-8"))
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and node not in docstrings:
                assert not names.intersection(re.findall(r"--[a-z-]+", str(node.value))), file


def test_the_appendix_is_printed_only_when_asked_for(examples, capsys):
    words = ["split", str(examples / "bank.csv"), "--y", "overall", "--where", "atms>1"]
    main(words)
    body = capsys.readouterr().out
    main([*words, "--appendix"])
    assert len(body.splitlines()) <= 65
    assert "\n--appendix gives" in body
    assert "Kept the" not in body  # an aside, since the first lines name the filter
    assert ("Cut at 1" in capsys.readouterr().out, "Cut at 1" in body) == (True, False)
