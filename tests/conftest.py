import pytest

from harness import frontends
from harness.workbench import Workbench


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
