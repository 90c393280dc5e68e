"""Install dist/regprism-setup.exe under Wine, use it, and uninstall it.

Any arguments go to pytest, which then runs this checkout's tests on the installed Python.
"""

import os
import shutil
import subprocess
import sys
import time

from build import ROOT, add_wheels

HOME = ROOT / "build" / "wine"
DRIVE = HOME / "drive_c"
TOOLS = ("wine", "wineserver", "x86_64-w64-mingw32-ld")
SETTINGS = {
    "WINEPREFIX": str(HOME),
    "WINEDEBUG": "-all",
    # NumPy needs Python's own C runtime, and Python's `platform` would crash in Wine 8's WMI.
    # After a crash, the debugger would exit with 0. The rest would download, or add Linux menus.
    "WINEDLLOVERRIDES": "ucrtbase=n,b;wbemprox=;winedbg.exe=;mscoree,mshtml,winemenubuilder.exe=",
    "LC_ALL": "C.UTF-8",
}
LINUX_ONLY = ("OPENBLAS_CORETYPE", "DISPLAY", "PYTHON", "TMPDIR")  # how their names start
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(LINUX_ONLY)}


def run(*command, minutes=30, **settings):
    """Wine's Python can print only to a pipe, which its background processes then hold open."""
    relay = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
    with relay.stdin as pipe:
        ended = subprocess.run(
            command,
            env=ENVIRONMENT | SETTINGS | settings,
            cwd=ROOT,
            input=b"",
            stdout=pipe,
            stderr=pipe,
            timeout=60 * minutes,
        )
    require(ended.returncode == 0, f"{command} ended with {ended.returncode}")


def require(holds, failure):
    if not holds:
        sys.exit(f"Failed: {failure}")


def set_up():
    shutil.rmtree(HOME, ignore_errors=True)
    run("wine", "winecfg", "-v", "win10")
    # polars needs this DLL, which Wine 8 lacks.
    library = DRIVE / "windows/system32/bcryptprimitives.dll"
    if not library.exists():
        (exports := HOME / "a.def").write_text("EXPORTS\nProcessPrng=advapi32.SystemFunction036\n")
        run("x86_64-w64-mingw32-ld", "--shared", "--entry=0", "-o", library, exports)


def install():
    """Twice: the second time over an older one, in whose folder the user has kept a file."""
    run("wine", "dist/regprism-setup.exe", "/S")
    (runtime,) = DRIVE.glob("users/*/AppData/Local/Programs/regprism/regprism-runtime")
    (runtime.parent / "mine.csv").touch()
    (runtime / "python/outdated.py").touch()
    run("wine", "dist/regprism-setup.exe", "/S")
    require(not (runtime / "python/outdated.py").exists(), "an older version's file was kept")
    return runtime


def test(python, arguments):
    shutil.rmtree(packages := HOME / "test-packages", ignore_errors=True)
    add_wheels(packages, "test")
    shutil.copy(ROOT / "windows/wine_gaps.py", packages / "sitecustomize.py")
    path = f"Z:{ROOT / 'src'};Z:{packages}"
    results = HOME / "tests.xml"
    pytest = ("-m", "pytest", "-q", f"--junitxml=Z:{results}")
    run("wine", python, *pytest, *arguments, minutes=120, PYTHONPATH=path)
    # A program that Wine kills exits with 0.
    require(results.exists(), "the tests did not run to their end")


def uninstall(folder):
    run("wine", folder / "uninstall.exe", "/S")
    run("wineserver", "--wait")  # it goes on in a copy of itself
    require(os.listdir(folder) == ["mine.csv"], f"the uninstaller left {os.listdir(folder)}")
    require(not list(DRIVE.glob("users/*/AppData/**/regprism.lnk")), "the Start menu has regprism")
    registry = (HOME / "user.reg").read_text(errors="replace")
    traces = [each for each in ("regprism-runtime", r"Uninstall\\regprism") if each in registry]
    require(not traces, f"the registry still has {traces}")


if __name__ == "__main__":
    if lacking := [tool for tool in TOOLS if not shutil.which(tool)]:
        sys.exit(f"Install {' and '.join(lacking)} first: see docs/installing.md.")
    started = time.monotonic()
    try:
        set_up()
        runtime = install()
        run("wine", runtime / "python/python.exe", "-I", "windows/check.py")
        if sys.argv[1:]:
            test(runtime / "python/python.exe", sys.argv[1:])
        uninstall(runtime.parent)
    finally:
        subprocess.run(["wineserver", "--kill"], env=ENVIRONMENT | SETTINGS)  # this prefix's alone
    print(f"Installed, used and uninstalled under Wine in {time.monotonic() - started:.0f} s.")
