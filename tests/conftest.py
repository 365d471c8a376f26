import re
from fnmatch import fnmatch

import pytest

from harness import frontends, paths
from harness.workbench import Workbench


def pytest_collection_modifyitems(items):
    """Debian's lavapipe miscompiles some valid loops. With the current one, these tests must pass like any other."""
    if not paths.DRIVER.is_relative_to(paths.PREFIXES["debian"]):
        return
    patterns = re.findall(r"^[^#\s]+", (paths.TESTDATA / "debian_driver_faults.txt").read_text(), re.M)
    for item in items:
        if any(fnmatch(item.nodeid, f"*{pattern}*") for pattern in patterns):
            item.add_marker(pytest.mark.xfail(reason="a fault of Debian's lavapipe"))


@pytest.fixture
def tool(tmp_path):
    return Workbench(tmp_path)


@pytest.fixture(params=frontends.DEFAULT)
def frontend(request):
    """Repeats a test for both clangs, at -O0 and -O2."""
    return request.param


@pytest.fixture(params=["auto", "never"])
def variable_pointers(request):
    """Repeats a test for both settings, and gives the flag."""
    return f"--variable-pointers={request.param}"
