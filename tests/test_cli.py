import json
import subprocess
import sys

import polars as pl
import pytest
from surveys import ratings

import regprism
from regprism.cli import COMMANDS, main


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
    assert b"400 rows analysed" in run.stdout
    assert run.stdout.rstrip().endswith(b"set()")
