"""Build dist/regprism-setup.exe on Linux: Python for Windows and the wheels, packed by NSIS."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import distribution, distributions
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

ROOT = Path(__file__).resolve().parents[1]
RUNTIME = ROOT / "build" / "runtime"
PYTHON = "3.12"
# For building extensions or developing Python, or laid out for Linux.
UNUSED = ["bin", "conda-meta", "etc", "include", "lib", "libs", "Scripts", "Tools", "**/*.pdb"]
UNUSED += ["Library/include", "Library/**/*.lib", "Lib/idlelib", "Lib/test", "**/__pycache__"]


def run(*command):
    subprocess.run(command, check=True, cwd=ROOT)


def remove(folder, patterns):
    for path in [path for pattern in patterns for path in folder.glob(pattern)]:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def add_python():
    home = RUNTIME / "python"
    channel = ["--override-channels", "--channel", "conda-forge", "--platform", "win-64"]
    run("micromamba", "create", "-yq", "--always-copy", "-p", home, *channel, f"python={PYTHON}")
    for record in home.glob("conda-meta/*.json"):
        info = Path(json.loads(record.read_bytes())["extracted_package_dir"], "info")
        licences = RUNTIME / "licences" / record.stem
        if (info / "licenses").exists():
            shutil.copytree(info / "licenses", licences)
        licences.mkdir(parents=True, exist_ok=True)
        name = json.loads((info / "index.json").read_bytes()).get("license")
        (licences / "NAME.txt").write_text(f"{name}\n")
    remove(home, UNUSED)


def add_wheels(target, extra):
    """uv, unlike pip, takes the dependencies that Windows needs and Linux does not."""
    uv = [sys.executable, "-m", "uv", "-q"]
    windows = ["--python-platform=windows", f"--python-version={PYTHON}", "--only-binary=:all:"]
    with TemporaryDirectory() as folder:
        run(*uv, "build", "--wheel", "--out-dir", folder)
        (wheel,) = Path(folder).glob("*.whl")
        run(*uv, "pip", "install", *windows, "--link-mode=copy", "-t", target, f"{wheel}[{extra}]")
    remove(target, ["bin", ".lock", "*/direct_url.json", "scipy/**/tests", "numba/**/tests"])


def add_command():
    """pip's own launcher: a program, then the Python to start, then a zip for that to run.

    Not a .cmd file, through which cmd would read every argument a second time.
    """
    command = RUNTIME / "bin" / "regprism.exe"
    command.parent.mkdir()
    launcher = files("distlib").joinpath("t64.exe").read_bytes()
    with ZipFile(script := command.with_suffix(".zip"), "w") as archive:
        archive.writestr("__main__.py", "from regprism.cli import console\nconsole()\n")
    command.write_bytes(
        launcher + b"#!<launcher_dir>\\..\\python\\python.exe -I\n" + script.read_bytes()
    )
    script.unlink()


def add_licences():
    """Each wheel's texts, beside those of Python's parts."""
    wheels = distributions(path=[str(RUNTIME / "python/Lib/site-packages")])
    for wheel in [*wheels, distribution("distlib")]:
        folder = RUNTIME / "licences" / f"{wheel.name}-{wheel.version}"
        folder.mkdir(exist_ok=True)
        for file in wheel.files:
            is_licence = re.search("licen[cs]e|copying|notice", str(file), re.IGNORECASE)
            if (is_licence and file.suffix not in (".py", ".pyc")) or file.name == "METADATA":
                shutil.copy(file.locate(), folder / "-".join(file.parts[1:]))


def build():
    shutil.rmtree(RUNTIME, ignore_errors=True)
    add_python()
    add_wheels(RUNTIME / "python/Lib/site-packages", "app")
    add_command()
    add_licences()
    shutil.copy(ROOT / "windows/path.py", RUNTIME)
    (ROOT / "dist").mkdir(exist_ok=True)
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    run("makensis", "-V2", f"-DVERSION={version}", "windows/installer.nsi")


if __name__ == "__main__":
    if lacking := [tool for tool in ("micromamba", "makensis") if not shutil.which(tool)]:
        sys.exit(f"Install {' and '.join(lacking)} first: see docs/installing.md.")
    build()
