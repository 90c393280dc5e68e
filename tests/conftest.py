from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import settings

from regprism.spelling.shells import Shell

ROOT = Path(__file__).parent.parent

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def posix_shell():
    """Tests read printed flags back with shlex, whichever shell started them."""
    with patch("regprism.spelling.likely_shells", return_value=(Shell.POSIX,)):
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's data and reference results, which is not in the repository."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the third-party data in ../shared")
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"
