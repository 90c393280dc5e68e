"""Lines are pasted into the real shells, where this machine has them."""

import json
import os
import shutil
import subprocess
import sys
from random import Random

import pytest

from regprism.errors import Fix, InputError
from regprism.spelling import Flags, mentioned
from regprism.spelling.shells import Shell, lines_for

WINDOWS = [Shell.WINDOWS_POWERSHELL, Shell.POWERSHELL, Shell.CMD]
AWKWARD = ["$25,000", 'pay="$25,000 or less",9', "$(echo run)", "%PATH% x", "Q1=0,6", "@a", "a b\\"]
AWKWARD += ["Don\u2019t know", "\u201cso\u201d", "-2..-1", "-0.5", "007", "1kb", "--na=-a.b", ""]
PIECES = [*"ab \"'`$%&|<>^(){};,#*~=\\é\u2019\u201d", "$x", "%OS%"]
ECHO = "import json, sys; print(json.dumps(sys.argv[1:]))"


@pytest.mark.parametrize("shell", Shell)
def test_any_words_arrive_as_they_were(shell, tmp_path):
    random = Random(0)
    words = AWKWARD + ["".join(random.choices(PIECES, k=5)) for _ in range(300)]
    if shell is Shell.WINDOWS_POWERSHELL:  # version 7's imitation of it counts \" differently
        words = [word for word in words if '\\"' not in word and not word.endswith("\\")]
    (line,) = lines_for([shell], [sys.executable, "-c", ECHO, *words]).values()
    program = {Shell.POSIX: "sh", Shell.CMD: "cmd"}.get(shell, "pwsh")
    if shell is Shell.CMD and "WINEPREFIX" in os.environ:
        pytest.skip("Wine's cmd keeps a caret that stands between percent signs")
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    if program == "pwsh":
        passing = "Standard" if shell is Shell.POWERSHELL else "Legacy"
        script = tmp_path / "line.ps1"
        script.write_text(f"$PSNativeCommandArgumentPassing = '{passing}'\n& {line}", "utf-8-sig")
        printed = subprocess.check_output(["pwsh", "-NoProfile", "-File", script])
    else:
        printed = subprocess.check_output(line, shell=True)
    assert json.loads(printed) == words


@pytest.mark.parametrize(
    ("word", "power", "cmd"),
    [
        ("Q1=0,6", '"Q1=0,6"', '"Q1=0,6"'),
        ("Q 1*=a&b", '"Q 1*=a&b"', '"Q 1*=a&b"'),
        ("$(a) isn't", "'$(a) isn''t'", '"$(a) isn\'t"'),
        ('city="A, B"', '\'"city=""A, B"""\'', '"city=""A, B"""'),
        ("%PATH% x", '"%PATH% x"', '^%"PATH"^%" x"'),
        ("a b\\", "'\"a b\\\\\"'", '"a b\\\\"'),
        ("a\nb", "'a\nb'", '"a b"'),
        ("", "'\"\"'", '""'),
    ],
)
def test_words_for_the_shells_that_come_with_windows(word, power, cmd):
    assert (Shell.WINDOWS_POWERSHELL.quoted(word), Shell.CMD.quoted(word)) == (power, cmd)


def test_a_fix_names_its_shell_only_where_the_shells_differ():
    flags = Flags({"na"}, WINDOWS)
    error = InputError("Odd.", Fix("Plain", {"na": "no idea"}), Fix("Money", {"na": "$25"}))
    assert error.worded(flags).splitlines()[1:] == [
        '  Plain: --na "no idea"',
        "  Money: in Windows PowerShell, PowerShell 7:",
        "      --na '$25'",
        "    in cmd:",
        '      --na "$25"',
    ]
    note = flags.text(mentioned({"na": "$25"}))
    assert note == """--na '$25' (in Windows PowerShell, PowerShell 7) or --na "$25" (in cmd)"""


def test_a_fix_that_takes_an_option_away_says_so():
    flags = Flags({"by"})
    assert flags.options({"by": None}) == flags.text(mentioned({"by": None})) == "without --by"
    assert flags.options({"where": [], "seed": 0}) == "without --where, and with --seed 0"
