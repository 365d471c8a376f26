import re
from fnmatch import fnmatch

import pytest

from harness import frontends, paths
from harness.model import Failure
from harness.workbench import Workbench


def is_known_driver_fault(test, error):
    """Debian's lavapipe miscompiles some valid loops. With the current one, these tests must pass like any other."""
    is_wrong_result = isinstance(error, AssertionError) or (isinstance(error, Failure) and error.kind == "wrong")
    patterns = re.findall(r"^[^#\s]+", (paths.TESTDATA / "debian_driver_faults.txt").read_text(), re.M)
    return (
        is_wrong_result
        and paths.DRIVER.is_relative_to(paths.PREFIXES["debian"])
        and any(fnmatch(test.nodeid, f"*{pattern}*") for pattern in patterns)
    )


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if report.failed and call.excinfo and is_known_driver_fault(item, call.excinfo.value):
        report.outcome, report.wasxfail = "skipped", "a fault of Debian's lavapipe"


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
