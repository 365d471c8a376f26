"""A module that is already legal comes out byte for byte."""

import pytest

from harness import suites
from harness.paths import TESTDATA

SHADERS = sorted((TESTDATA / "legal").iterdir())
OLD_STAGES = [path for path in SHADERS if path.suffix in (".vert", ".tesc", ".tese", ".geom")]


def assert_unchanged(tool, module, *flags):
    outcome = tool.attempt(module, *flags)
    assert (outcome.status, outcome.stderr) == (0, "")
    assert outcome.output.read_bytes() == module.read_bytes()
    assert (outcome.report["status"], outcome.report["rewrites"]) == ("unchanged", [])
    assert tool.call("--check", *flags, module).returncode == 0


@pytest.mark.parametrize("options", ["-V", "-g", "-Os"])
@pytest.mark.parametrize("source", SHADERS, ids=lambda path: path.name)
def test_glslang_output_of_every_stage(tool, source, options):
    assert_unchanged(tool, tool.glsl(source.read_text(), source.suffix[1:], options=[options]))


@pytest.mark.parametrize("env", ["vulkan1.0", "vulkan1.1", "vulkan1.3"])
@pytest.mark.parametrize("source", OLD_STAGES, ids=lambda path: path.name)
def test_glslang_output_for_other_targets(tool, source, env):
    module = tool.glsl(source.read_text(), source.suffix[1:], env)
    assert_unchanged(tool, module, f"--target-env={env}")
    assert_unchanged(tool, module, "--target-env=vulkan1.3")


@pytest.mark.parametrize("item", suites.runnable("shader", "cxx", "beyond"), ids=lambda item: item.name)
def test_our_own_output(tool, item):
    outcome = tool.attempt(item.require_module(), *item.case.flags)
    assert outcome.status == 0, outcome.stderr
    assert_unchanged(tool, outcome.output)
