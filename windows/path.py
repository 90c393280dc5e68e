"""`path.py add` puts the command on the user's PATH, and `path.py remove` takes it off.

NSIS would cut a PATH of over 1,024 characters short.
"""

import sys
import winreg
from pathlib import Path

folder = str(Path(__file__).with_name("bin"))
with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
    try:
        path, kind = winreg.QueryValueEx(key, "Path")
    except FileNotFoundError:
        path, kind = "", winreg.REG_EXPAND_SZ
    entries = [entry for entry in path.split(";") if path and entry.lower() != folder.lower()]
    if sys.argv[1] == "add":
        entries.append(folder)
    winreg.SetValueEx(key, "Path", 0, kind, ";".join(entries))
