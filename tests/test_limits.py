"""Modules that are built to exhaust time, memory or the stack. Each must end in a result or a refusal."""

import functools
import itertools
import os
import resource
import struct
import subprocess

import pytest

from harness.paths import LEGALIZE

STACK_BYTES = 256 << 10
MEMORY_BYTES = 256 << 20
# Far above what any case takes, and far below what a cost that explodes would.
CPU_SECONDS = 30
IS_SANITIZED = b"__asan_init" in LEGALIZE.read_bytes()

SHADER = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
"""
KERNEL = """OpCapability Addresses
OpCapability Kernel
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %main "main"
"""
TYPES = """%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%two = OpConstant %uint 2
%pointer = OpTypePointer Function %uint
%main_type = OpTypeFunction %void
%step_type = OpTypeFunction %pointer %pointer
"""


def repeat(template, count):
    """Each @ becomes a number from 1 on, and each $ the one before it."""
    return "".join(template.replace("@", str(n)).replace("$", str(n - 1)) + "\n" for n in range(1, count + 1))


def module(header, declarations="", body="", variables=""):
    return f"""{header}{TYPES}{declarations}
        %main = OpFunction %void None %main_type
        %entry = OpLabel
        %cell = OpVariable %pointer Function
        {variables}
        %x = OpLoad %uint %cell Volatile
        {body}
        OpReturn
        OpFunctionEnd
        """


def calls(header, depth, width, is_called=True):
    """Each function passes a pointer to the one before it, `width` times."""
    start = "%f@ = OpFunction %pointer None %step_type\n%p@_0 = OpFunctionParameter %pointer\n%l@ = OpLabel\n"
    steps = "".join(f"%p@_{i + 1} = OpFunctionCall %pointer %f$ %p@_{i}\n" for i in range(width))
    leaf = start.replace("@", "0") + "OpStore %p0_0 %one Volatile\nOpReturnValue %p0_0\nOpFunctionEnd\n"
    functions = leaf + repeat(f"{start}{steps}OpReturnValue %p@_{width}\nOpFunctionEnd", depth)
    return module(header, functions, f"%r = OpFunctionCall %pointer %f{depth} %cell" if is_called else "")


def legal_calls(depth):
    function = "%f@ = OpFunction %void None %main_type\n%l@ = OpLabel\n{}OpReturn\nOpFunctionEnd"
    leaf = function.replace("@", "0").format("") + "\n"
    return module(SHADER, leaf + repeat(function.format("%c@ = OpFunctionCall %void %f$\n"), depth))


def doubling_handles(depth):
    """Functions that take a sampler must be inlined."""
    start = "%f@ = OpFunction %void None %taker\n%s@ = OpFunctionParameter %sampler\n%l@ = OpLabel\n"
    twice = "%a@ = OpFunctionCall %void %f$ %s@\n%b@ = OpFunctionCall %void %f$ %s@\n"
    end = "OpReturn\nOpFunctionEnd\n"
    types = "%sampler = OpTypeSampler\n%taker = OpTypeFunction %void %sampler\n"
    types += "%s = OpConstantSampler %sampler None 0 Nearest\n"
    functions = start.replace("@", "0") + end + repeat(start + twice + end, depth)
    return module(KERNEL, types + functions, f"%r = OpFunctionCall %void %f{depth} %s")


def nested_types(template, depth, body=""):
    types = "%t0 = OpTypeStruct %pointer\n" + repeat(template, depth) + f"%whole = OpTypePointer Function %t{depth}\n"
    return module(KERNEL, types, body, "%a = OpVariable %whole Function\n%b = OpVariable %whole Function")


def doubling_constant(depth):
    types = repeat("%t@ = OpTypeStruct %t$ %t$\n%c@ = OpConstantComposite %t@ %c$ %c$", depth)
    variable = f"%whole = OpTypePointer UniformConstant %t{depth}\n%v = OpVariable %whole UniformConstant %c{depth}\n"
    word = "%word = OpTypePointer UniformConstant %uint\n"
    body = "%w = OpBitcast %word %v\n%at = OpPtrAccessChain %word %w %x\n%y = OpLoad %uint %at Volatile"
    return module(KERNEL, "%t0 = OpTypeStruct\n%c0 = OpConstantNull %t0\n" + types + variable + word, body)


def nested_loops(depth):
    body = "%c = OpIEqual %bool %x %one\n" + repeat("OpBranch %top@\n%top@ = OpLabel", depth)
    return module(
        KERNEL,
        "",
        body + "".join(f"OpBranchConditional %c %top{n} %end{n}\n%end{n} = OpLabel\n" for n in range(depth, 0, -1)),
    )


def loops_in_a_row(count):
    loop = "OpBranch %top@\n%top@ = OpLabel\nOpBranchConditional %c %end@ %body@\n"
    loop += "%body@ = OpLabel\nOpBranch %top@\n%end@ = OpLabel"
    return module(KERNEL, "", "%c = OpIEqual %bool %x %one\n" + repeat(loop, count))


def value_chain(start, step, length):
    return module(KERNEL, "", f"{start}\n{repeat(step, length)}OpStore %v{length} %x Volatile")


def constant_chain(length):
    constants = "%c0 = OpSpecConstant %uint 1\n" + repeat("%c@ = OpSpecConstantOp %uint IAdd %c$ %c$", length)
    return module(KERNEL, constants, f"OpStore %cell %c{length} Volatile")


def pointer_types(length):
    return module(
        KERNEL,
        "%t0 = OpTypePointer Function %uint\n" + repeat("%t@ = OpTypePointer Function %t$", length),
        "",
        f"%v = OpVariable %t{length} Function",
    )


def blocks(count):
    step = "OpBranchConditional %c %then@ %join@\n%then@ = OpLabel\nOpReturn\n%join@ = OpLabel"
    return module(KERNEL, "", "%c = OpIEqual %bool %x %one\n" + repeat(step, count))


def vast_value(element, lengths, access):
    """A word, accessed as an array of billions of elements. Its parts may all fold away, and so make no code."""
    types = f"%t0 = {element}\n"
    for n, length in enumerate(lengths, 1):
        types += f"%n{n} = OpConstant %uint {length}\n%t{n} = OpTypeArray %t{n - 1} %n{n}\n"
    types += "%whole = OpTypePointer Function %vast\n%null = OpConstantNull %vast\n"
    body = f"%p = OpBitcast %whole %word\n{access}"
    text = module(KERNEL, types, body, "%word = OpVariable %pointer Function")
    return text.replace("%vast", f"%t{len(lengths)}")


VAST_ELEMENTS = {"words": "OpTypeStruct %uint", "nothing": "OpTypeStruct"}
VAST_SHAPES = {"row": [2**31 - 1], "square": [60_000, 60_000]}
VAST_ACCESSES = {
    "load": "%v = OpLoad %vast %p\n%keep = OpLoad %vast %p Volatile",
    "store": "OpStore %p %null Volatile",
    "plain store": "OpStore %p %null\n%y = OpLoad %uint %word\nOpStore %cell %y Volatile",
    "copy": "OpCopyMemory %p %p Volatile",
}
WHOLE_COPY = "%value = OpLoad %t{0} %a Volatile\nOpStore %b %value Volatile"

# The module, and the words that its refusal must have. None stands for a result or any refusal.
CASES = {
    "four billion ids": (lambda: struct.pack("<5I", 0x07230203, 0x10000, 0, 0xFFFFFFFF, 0), "id bound"),
    "the highest id": (lambda: calls(KERNEL, 2, 2).replace("%cell", "%4194000"), None),
    "a type that contains itself": (lambda: module(SHADER, "%t = OpTypeStruct %uint %t"), "contains itself"),
    "deep structs": (lambda: nested_types("%t@ = OpTypeStruct %t$", 100_000), "nested more than 64"),
    "deep arrays": (lambda: nested_types("%t@ = OpTypeArray %t$ %one", 100_000), "spelling out"),
    "deep pointer types": (lambda: pointer_types(100_000), "spelling out"),
    "doubling type names": (lambda: nested_types("%t@ = OpTypeArray %t$ %t$", 60), "spelling out"),
    "doubling structs": (lambda: nested_types("%t@ = OpTypeStruct %t$ %t$", 60), "fields in all"),
    "doubling arrays": (lambda: nested_types("%t@ = OpTypeArray %t$ %two", 60), "larger than the limit"),
    "a huge value": (lambda: nested_types("%t@ = OpTypeArray %t$ %two", 24, WHOLE_COPY.format(24)), None),
    "a doubling constant of no size": (lambda: doubling_constant(60), "fields in all"),
    "a doubling call tree in a kernel": (lambda: calls(KERNEL, 40, 2), None),
    "a doubling call tree in a shader": (lambda: calls(SHADER, 40, 2), None),
    "a doubling call tree that must be inlined": (lambda: doubling_handles(40), "past the limit"),
    "a call chain": (lambda: calls(KERNEL, 100_000, 1), "calls are nested more than 2048"),
    "a call chain that nothing calls": (lambda: legal_calls(100_000), "calls are nested more than 2048"),
    "the longest call chain": (lambda: calls(SHADER, 2046, 1), ""),
    "the longest legal call chain": (lambda: legal_calls(2047), ""),
    "deep loops": (lambda: nested_loops(1_000), "loops are nested more than 400"),
    "the deepest loops": (lambda: nested_loops(400), ""),
    "far deeper loops": (lambda: nested_loops(50_000), "loops are nested more than 1023"),
    "loops in a row": (lambda: loops_in_a_row(3_000), ""),
    "early returns": (lambda: blocks(5_000), ""),
    "a chain of casts": (
        lambda: value_chain("%v0 = OpCopyObject %pointer %cell", "%v@ = OpBitcast %pointer %v$", 100_000),
        "",
    ),
    "a chain of steps": (
        lambda: value_chain("%v0 = OpCopyObject %pointer %cell", "%v@ = OpPtrAccessChain %pointer %v$ %x", 50_000),
        "",
    ),
    "a chain of constants": (lambda: constant_chain(50_000), ""),
}
CASES |= {
    f"a {access} of a vast {shape} of {element}": (
        functools.partial(vast_value, VAST_ELEMENTS[element], VAST_SHAPES[shape], VAST_ACCESSES[access]),
        None,
    )
    for element, shape, access in itertools.product(VAST_ELEMENTS, VAST_SHAPES, VAST_ACCESSES)
}

# On these the validator, which is not ours, takes far longer than all the rest.
SLOW_TO_VALIDATE = {"the deepest loops", "loops in a row", "early returns"}


def confine():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    if not IS_SANITIZED:
        resource.setrlimit(resource.RLIMIT_STACK, (STACK_BYTES, STACK_BYTES))
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))


@pytest.mark.parametrize("name", CASES)
def test_within_bounds(tool, name):
    build, refusal = CASES[name]
    content = build()
    source = tool.write(content) if isinstance(content, bytes) else tool.assemble(content, "1.3")
    command = [LEGALIZE, source, "-o", os.devnull, *(["--skip-validation"] if name in SLOW_TO_VALIDATE else [])]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=confine)
    assert "out of memory" not in done.stderr
    assert done.returncode in ((0, 1) if refusal is None else (1,) if refusal else (0,)), done.stderr[:1000]
    assert (refusal or "") in done.stderr


def test_an_endless_input_is_refused():
    with open("/dev/zero", "rb") as zeros:
        done = subprocess.run([LEGALIZE, "-o", os.devnull], stdin=zeros, capture_output=True, text=True)
    assert done.returncode == 1
    assert "[limit]" in done.stderr
