"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil

import polars as pl
import pytest
from conftest import ROOT

from regprism.cli import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pl.Config()  # undoes what a page sets
def test_a_page_runs_and_links(page, examples, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    variables = {}
    for language, code in re.findall(r"(?ms)^```(python|sh)\n(.*?)^```", text):
        if language == "python":
            exec(compile(code, page.name, "exec"), variables)
        else:
            for command in re.findall(r"(?m)^regprism (.*)", code.replace("\\\n", " ")):
                assert main(shlex.split(command, comments=True)) == 0, command
