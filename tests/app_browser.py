"""Steps that the app's tests take in a browser. They wait for conditions, never for a time."""

import json


def idle(page):
    page.wait_for_selector("main[aria-busy=false]")


def upload(page, name, content, to="#open-data"):
    page.set_input_files(to, {"name": name, "mimeType": "text/plain", "buffer": content})
    idle(page)


def opened(page, table, question=None):
    upload(page, "data.csv", table.write_csv().encode())
    if question:
        page.select_option("#question", question)
    idle(page)


def keys(page, *steps):
    """Words in <angles> are keys to press, and the rest is typed."""
    for step in steps:
        page.keyboard.press(step[1:-1]) if step[0] + step[-1] == "<>" else page.keyboard.type(step)


def tables_of(result):
    return json.loads(result.to_json())["tables"]
