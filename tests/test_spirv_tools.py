"""The command in the workflows of spirv-opt, spirv-link and spirv-cross, and the library beside the optimizer."""

import random
import shlex
import subprocess

import pytest

from harness import device, suites
from harness.judge import judge, validate
from harness.paths import BUILD, LEGALIZE, TOOLS, TOOLSET

SHADERS = suites.runnable("shader")
KERNELS = suites.runnable("cxx")
PASSES = ["--inline-pointer-functions", "--scalar-replace-pointers", "--resolve-pointer-phis"]
PEER_PASSES = ["--eliminate-dead-functions", "--compact-ids", "--strip-debug", "--eliminate-dead-const"]


def each(items):
    return pytest.mark.parametrize("item", items, ids=lambda item: item.name)


def named(name):
    return next(item for item in SHADERS + KERNELS if item.name == name)


def assert_right(tool, item, module):
    """`module` is `item` in a later form. The interface is the one that the tool reports for the original."""
    validate(module)
    device.execute(module, tool.attempt(item.require_module()).report, item.case.runs)


@each(SHADERS + KERNELS)
def test_spirv_opt_keeps_our_output_valid_and_right(tool, item):
    legal = tool.legalize(item.require_module()).output
    assert_right(tool, item, tool.produce(TOOLS / "spirv-opt", "--target-env=vulkan1.2", "-O", legal))


@each(SHADERS + KERNELS[::4])
def test_single_passes_interleave_with_spirv_opt_in_any_order(tool, item):
    shuffler = random.Random(item.name)
    module = item.require_module()
    for ours, theirs in zip(shuffler.sample(PASSES, 3), shuffler.sample(PEER_PASSES, 3), strict=True):
        module = tool.produce(LEGALIZE, ours, module)
        module = tool.produce(TOOLS / "spirv-opt", "--skip-validation", theirs, module)
    judge(item.case, module)


def test_in_the_middle_of_a_pipe(tool):
    item, out = named("shader/ping_pong.asm"), tool.path(".spv")
    stages = [
        [TOOLS / "spirv-as", "--target-env", "spv1.3", item.case.source, "-o", "-"],
        [TOOLS / "spirv-opt", "--skip-validation", "--strip-debug", "-", "-o", "-"],
        [LEGALIZE, "-o", "-"],
        [TOOLS / "spirv-opt", "-O", "-", "-o", "-"],
        ["tee", out],
        [TOOLS / "spirv-val", "--target-env", "vulkan1.2", "-"],
    ]
    subprocess.run(["bash", "-o", "pipefail", "-c", "|".join(shlex.join(map(str, s)) for s in stages)], check=True)
    assert_right(tool, item, out)


def test_after_spirv_link(tool):
    declaration = "global uint *larger(global uint *a, global uint *b)"
    library = tool.opencl(declaration + "{ return *a > *b ? a : b; }", "clang15-O0")
    caller = tool.opencl(declaration + "; kernel void k(global uint *x) { *larger(x, x + 1) += 10; }", "clang15-O0")
    outcome = tool.legalize(tool.produce(TOOLS / "spirv-link", caller, library))
    assert tool.run(outcome, [3, 5])[0] == [3, 15]


@each(
    [
        named("shader/this_chain.asm"),
        named("shader/select_two_buffers.asm"),
        named("cxx/swap_through_references.clang22-O0"),
    ]
)
def test_spirv_cross_turns_our_output_into_glsl_that_is_right(tool, item):
    outcome = tool.legalize(item.require_module(), "--variable-pointers=never")
    glsl = subprocess.run(["spirv-cross", "-V", outcome.output], capture_output=True, text=True, check=True).stdout
    outcome.report["entry_points"][0]["name"] = "main"
    device.execute(tool.glsl(glsl), outcome.report, item.case.runs)


@each([named("shader/span_struct.asm"), named("cxx/this_chain_subscript.clang22-O0")])
def test_the_library_between_two_optimizers(tool, item):
    example = BUILD / "examples/between_optimizers"
    done = subprocess.run([example], input=item.require_module().read_bytes(), stdout=subprocess.PIPE, check=True)
    assert_right(tool, item, tool.write(done.stdout))


@pytest.mark.skipif(TOOLSET != "current", reason="Debian's SPIRV-Tools cannot parse the extension")
def test_newer_extensions_pass_through_when_the_linked_parser_knows_them(tool):
    item = named("shader/select_locals.asm")
    text = item.case.source.read_text().replace(
        "OpMemoryModel", 'OpExtension "SPV_KHR_maximal_reconvergence"\nOpMemoryModel'
    )
    text = text.replace("OpExecutionMode %main", "OpExecutionMode %main MaximallyReconvergesKHR\nOpExecutionMode %main")
    module = tool.assemble(text, "1.3")
    if b"libSPIRV-Tools.so" not in LEGALIZE.read_bytes():
        assert tool.refuse(module).errors == ["malformed"]
        return
    outcome = tool.legalize(module)
    assert "MaximallyReconvergesKHR" in outcome.text
    device.execute(outcome.output, outcome.report, item.case.runs)
