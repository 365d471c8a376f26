"""Modules that the fuzzer made, and that once crashed the tool or made it fail its own checks."""

import pytest

from harness import judge
from harness.paths import TESTDATA

TARGETS = ["vulkan1.2", "vulkan1.0", "vulkan1.1", "vulkan1.3"]
FLAGS = ["--variable-pointers=never", "--physical-storage-buffer", "--native-math", "--clspv-reflection"]
PASSES = ["normalize", "inline-pointer-functions", "scalar-replace-pointers", "resolve-pointer-phis", "structurize"]
PASSES += ["add-variable-pointers"]


def flags_of(module):
    """The options that shape the output, as tests/fuzz/target.c reads them from the generator word."""
    choices = int.from_bytes(module.read_bytes()[8:10], "little")
    flags = [f"--target-env={TARGETS[choices % 4]}", *(flag for i, flag in enumerate(FLAGS) if choices >> 2 + i & 1)]
    flags += [] if choices >> 8 & 1 else ["--max-recursion-depth=8"]
    return flags + [f"--{name}" for i, name in enumerate(PASSES, 1) if (choices >> 9) % 32 == i]


@pytest.mark.parametrize("module", sorted((TESTDATA / "findings").iterdir()), ids=lambda path: path.stem)
def test_ends_in_a_valid_module_or_a_refusal(tool, module):
    flags = flags_of(module)
    outcome = tool.attempt(module, "--validate-after-all", *flags)
    if flags[-1].removeprefix("--") in PASSES:
        assert outcome.status in (0, 1), outcome.stderr
    elif outcome.status == 0:
        judge.validate(outcome.output, flags)
    else:
        judge.require_refusal(outcome)
