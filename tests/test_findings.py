"""Modules that the fuzzer made, and that once crashed the tool or made it fail its own checks."""

import pytest

from harness import judge
from harness.paths import TESTDATA

TARGETS = ["vulkan1.2", "vulkan1.0", "vulkan1.1", "vulkan1.3"]
FLAGS = ["--variable-pointers=never", "--physical-storage-buffer", "--native-math", "--clspv-reflection"]


def flags_of(module):
    """The options that shape the output, as tests/fuzz/target.c reads them from the generator word."""
    choices = int.from_bytes(module.read_bytes()[8:10], "little")
    flags = [f"--target-env={TARGETS[choices % 4]}", *(flag for i, flag in enumerate(FLAGS) if choices >> 2 + i & 1)]
    return flags if choices >> 8 & 1 else [*flags, "--max-recursion-depth=8"]


@pytest.mark.parametrize("module", sorted((TESTDATA / "findings").iterdir()), ids=lambda path: path.stem)
def test_ends_in_a_valid_module_or_a_refusal(tool, module):
    flags = flags_of(module)
    outcome = tool.attempt(module, "--validate-after-all", *flags)
    if outcome.status == 0:
        judge.validate(outcome.output, flags)
    else:
        judge.require_refusal(outcome)
