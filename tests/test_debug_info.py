"""Debug information survives legalization, and never decides whether a module legalizes."""

import re

import pytest

from harness.judge import disassemble
from harness.model import unpack_words, words

OP_EXT_INST = 12

SOURCE = """\
#version 450
layout(binding = 0) buffer Data { uint words[]; };
void bump(inout uint x) {
    x += 5u;
}
void main() {
    uint pair[2] = {words[0], words[1]};
    uint other = 3u;
    bump(other);
    words[0] = pair[0] * 7u;
    words[1] = pair[1] ^ 1u;
}
"""


def with_pointer_edit(tool, option):
    """Passes bump a pointer to pair[1], which Logical addressing does not allow."""
    text = disassemble(tool.glsl(SOURCE, env="vulkan1.1", options=[option]))
    call = r"(%\w+ = OpFunctionCall %void %bump\w+) %param"
    edited, count = re.subn(call, r"%element = OpAccessChain %_ptr_Function_uint %pair %int_1\n\1 %element", text)
    assert count == 1
    return edited


def lines_of(text, opcode):
    """The source line in force at each instruction with that opcode."""
    line, found = None, []
    for instruction in text.splitlines():
        if marker := re.search(r"OpLine %\w+ (\d+)|DebugLine %\w+ %uint_(\d+)", instruction):
            line = int(marker[1] or marker[2])
        elif re.search("OpLabel|NoLine", instruction):
            line = None
        elif f"= {opcode} " in instruction:
            found.append(line)
    return found


@pytest.mark.parametrize("option", ["-g", "-gVS"])
def test_lines_stay_on_their_code(tool, option):
    outcome = tool.legalize(tool.write(with_pointer_edit(tool, option)))
    assert (outcome.report["status"], outcome.stderr) == ("legalized", "")
    assert tool.run(outcome, [2, 10])[0] == [14, 14]
    assert [lines_of(outcome.text, opcode) for opcode in ("OpIAdd", "OpIMul", "OpBitwiseXor")] == [[4], [10], [11]]
    assert "words[1] = pair[1] ^ 1u;" in outcome.text


def test_inlined_code_knows_its_call(tool):
    text = tool.legalize(tool.write(with_pointer_edit(tool, "-gVS"))).text
    (site,) = re.findall(r"(%\w+) = OpExtInst %void %\w+ DebugInlinedAt %uint_9 ", text)
    assert re.findall(r"DebugScope (.*)", text.split("OpIAdd")[0])[-1].endswith(f" {site}")


@pytest.mark.parametrize("option", ["-g", "-gVS"])
def test_check_quotes_the_source(tool, option):
    heading, line, caret = tool.attempt(tool.write(with_pointer_edit(tool, option)), "--check").stderr.splitlines()[:3]
    assert re.match(r".*\.comp:9: error: in main: .*\[pointer-argument\]", heading)
    assert (line, caret) == ("    9 |     bump(other);", "      |     ^")


def test_debug_information_that_the_validator_rejects_is_dropped(tool):
    broken, count = re.subn(r"DebugTypeBasic %\w+", "DebugTypeBasic %uint_32", with_pointer_edit(tool, "-gVS"))
    outcome = tool.legalize(tool.write(broken))
    assert count
    assert [item["code"] for item in outcome.report["diagnostics"]] == ["debug-info-dropped"]
    assert tool.run(outcome, [2, 10])[0] == [14, 14]


@pytest.mark.parametrize("level", ["O0", "O2"])
def test_llvm_spirvs_debug_information(tool, level):
    source = """\
        struct Pair { uint v[2]; uint &at(uint i) { return v[i]; } };
        static uint first(private uint *p) { return *p; }
        kernel void k(global uint *x) {
            Pair pair = {{x[0], x[1]}};
            uint two = 2;
            pair.at(x[2]) += first(&two);
            x[0] = pair.v[0] ^ pair.v[1];
        }
    """
    outcome = tool.legalize(tool.cxx(source, f"clang15-{level}-g"))
    assert tool.run(outcome, [8, 1, 1])[0] == [11, 1, 1]
    assert lines_of(outcome.text, "OpBitwiseXor") == [7]


@pytest.mark.parametrize("name", ["DebugTypeBasic", "DebugLocalVariable"])
def test_debug_information_that_cannot_be_parsed_is_dropped(tool, name):
    module = tool.opencl("kernel void k(global uint *x) { uint n = x[0]; x[0] = n ? n + 1 : 9; }", "clang15-O0-g")
    stream, number = unpack_words(module.read_bytes()), {"DebugTypeBasic": 2, "DebugLocalVariable": 26}[name]
    at = 5
    while stream[at] & 0xFFFF != OP_EXT_INST or stream[at + 4] != number:
        at += stream[at] >> 16
    stream[at + 5] = 0
    outcome = tool.legalize(tool.write(words(stream)))
    assert [item["code"] for item in outcome.report["diagnostics"]] == ["debug-info-dropped"]
    assert tool.run(outcome, [4])[0] == [5]


NESTED = """\
#version 450
layout(binding = 0) buffer Data { uint words[]; };
uint total;
void inner(inout uint x) {
    if (x > 100u)
        return;
    x *= 3u;
}
void outer(inout uint y) {
    for (int i = 0; i < 2; i++)
        inner(y);
}
void main() {
    uint a = words[0], b = words[1];
    total = 9u;
    bool first = a < b;
    outer(a);
    words[0] = a ^ total;
    words[1] = b;
}
"""


@pytest.mark.parametrize("option", ["-g", "-gVS"])
def test_nested_calls_through_a_chosen_pointer(tool, option, variable_pointers):
    text = disassemble(tool.glsl(NESTED, env="vulkan1.1", options=[option]))
    (condition,) = re.findall(r"(%\w+) = OpULessThan", text)
    choice = f"%chosen = OpSelect %_ptr_Function_uint {condition} %a %b\n"
    text = re.sub(r"(%\w+ = OpFunctionCall %void %outer\w+) %\w+\n(.*\n){2}", rf"{choice}\1 %chosen\n", text)
    text = re.sub(r"(OpFunctionCall %void %inner\w+) %\w+\n(.*\n){2}", r"\1 %y\n", text)
    outcome = tool.legalize(tool.write(text), variable_pointers)
    assert (outcome.report["status"], outcome.stderr) == ("legalized", "")
    assert tool.run(outcome, [2, 5])[0] == [18 ^ 9, 5]
    assert tool.run(outcome, [50, 40])[0] == [50 ^ 9, 120]
    assert (lines_of(outcome.text, "OpIMul"), lines_of(outcome.text, "OpBitwiseXor")) == ([7], [18])
