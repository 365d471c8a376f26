"""The same input and options give the same bytes and report, whatever the heap holds and whatever compiled us."""

import os
import subprocess

import pytest

from harness import suites
from harness.paths import LEGALIZE, OTHER_BUILD

OTHER = OTHER_BUILD / LEGALIZE.name


def run(tool, program, item, fill):
    output, report = tool.path(".spv"), tool.path(".json")
    command = [program, item.require_module(), *item.case.flags, "-o", output, "--report", report]
    subprocess.run(command, check=True, env=os.environ | {"MALLOC_PERTURB_": str(fill)})
    return output.read_bytes(), report.read_bytes()


@pytest.mark.parametrize("item", suites.runnable("shader", "cxx", "beyond"), ids=lambda item: item.name)
def test_same_bytes_and_report(tool, item):
    assert run(tool, LEGALIZE, item, 1) == run(tool, OTHER, item, 254)
