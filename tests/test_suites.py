"""Every file in testdata/shader, testdata/cxx and testdata/beyond is legalized, validated and run."""

import pytest

from harness import suites
from harness.judge import judge


def inputs(suite):
    return pytest.mark.parametrize(
        "item", suites.inputs(suites.load(suite)), ids=lambda item: item.name.removeprefix(f"{suite}/")
    )


@inputs("shader")
def test_shader(item, variable_pointers):
    judge(item.case, item.require_module(), [variable_pointers])


@inputs("cxx")
def test_cxx(item):
    judge(item.case, item.require_module())


@inputs("beyond")
def test_beyond(item):
    judge(item.case, item.require_module())
