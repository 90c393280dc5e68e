import html
import json
import os
import re
import shutil
import subprocess

import pytest

from regprism.document import Column, Document, Table
from regprism.report.html import to_fragment, to_page

# Lays the page out in frames as wide as a phone and a desk, and reports on each.
INSPECTOR = """<!doctype html><meta charset="utf-8"><pre></pre>
<iframe src="report.html" width="375"></iframe><iframe src="report.html" width="1100"></iframe>
<script>
onload = () => document.querySelector("pre").textContent = JSON.stringify(
  [...document.querySelectorAll("iframe")].map(({contentDocument: page}) => {
    const all = (selector) => [...page.querySelectorAll(selector)];
    all("details").forEach((folded) => folded.open = true);
    const box = (node) => node.getBoundingClientRect();
    const drawn = all("svg").filter((svg) => box(svg).width);
    const texts = all("svg text").filter((text) => box(text).width);
    const cut = texts.filter((text) => {
      const inner = box(text), outer = box(text.ownerSVGElement);
      return inner.left < outer.left - 1 || inner.right > outer.right + 1
        || inner.top < outer.top - 1 || inner.bottom > outer.bottom + 1;
    });
    const pixels = (text) => parseFloat(getComputedStyle(text).fontSize)
      * box(text.ownerSVGElement).width / text.ownerSVGElement.viewBox.baseVal.width;
    return {
      scripts: page.scripts.length,
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      pictures: drawn.length,
      cut: cut.map((text) => text.textContent),
      smallest: Math.min(...texts.map(pixels)),
      cells: all("td").map((cell) => cell.innerText),
    };
  }));
</script>"""


@pytest.fixture(scope="module")
def page(awkward):
    return to_page(awkward)


def test_the_page_runs_from_findings_to_the_call(page):
    parts = ['class="findings"', "<figure", "<table", "<h2>Notes", "regprism.split("]
    places = [page.index(part) for part in parts]
    assert places == sorted(places)


def test_the_body_is_for_the_client_and_the_rest_is_folded_away(page, awkward):
    body, appendix = map(html.unescape, page.split("<details>"))
    remark = awkward.charts[0].remark
    for text in [*awkward.findings[:5], *awkward.caveats, *awkward.method, "Ranking", "69%"]:
        assert text in body
    for text in [*awkward.findings[5:7], *awkward.further, *awkward.notes, remark, "<h2>Parts"]:
        assert (text in body, text in appendix) == (False, True)
    assert body.count("<figure") == 5
    assert html.unescape(page).count(awkward.key["=1+1"]) == 1
    assert ">same<" not in page


def test_the_page_needs_no_other_file_and_its_ids_are_its_own(page):
    ids = re.findall(r' id="([^"]*)"', page)
    links = re.findall(r'(?:href="|src="|url\()([^")]*)', page)
    assert len(ids) == len(set(ids))
    assert links
    assert all(link.startswith("data:") or link[1:] in ids for link in links)
    assert "<script" not in page


def test_a_page_holds_a_long_table_and_a_notebook_its_start():
    table = Table("Means", [Column("Entry", [f"G{number}" for number in range(2000)], "text")])
    document = Document(title="T", scope="", findings=[], tables=[table])
    assert to_page(document).count("<td") == 2000
    fragment = to_fragment(document)
    assert fragment.count("<td") == 60
    assert "first 60 of 2,000 rows" in fragment
    rules = re.findall(r"^\s*([^\s@/][^{;\n]*)\{", fragment, flags=re.MULTILINE)
    assert {rule.split()[0] for rule in rules} == {".regprism"}  # the notebook keeps its look


def test_chromium_shows_it_whole_on_a_phone_and_a_desk(page, awkward, tmp_path):
    names = ["chromium", "chromium-browser", "google-chrome"]
    browser = next(filter(None, map(shutil.which, names)), None)
    if browser is None:
        pytest.skip("needs Chromium on the PATH")
    (tmp_path / "report.html").write_text(page, encoding="utf-8")
    (tmp_path / "inspector.html").write_text(INSPECTOR, encoding="utf-8")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--allow-file-access-from-files",
        "--dump-dom",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    flags.append(f"--user-data-dir={tmp_path / 'profile'}")
    command = [browser, *flags, (tmp_path / "inspector.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    phone, desk = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom, re.DOTALL)[1]))
    for seen in (phone, desk):
        assert (seen["scripts"], seen["overflow"], seen["cut"]) == (0, 0, [])
        assert seen["pictures"] == len(awkward.charts)
        assert seen["smallest"] >= 8
        assert set(seen["cells"]) >= set(awkward.charts[0].categories)
