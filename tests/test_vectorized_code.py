"""What LLVM's vectorizer makes and SPIR-V lacks: vectors of pointers, and bools as the bits of a number."""

import re

import pytest

KERNEL = """; Version: 1.4
OpCapability Addresses
OpCapability Kernel
OpCapability GenericPointer
OpCapability Int8
OpCapability Int64
OpCapability Vector16
OpMemoryModel Physical{bits} OpenCL
OpEntryPoint Kernel %k "k" {interface}
%void = OpTypeVoid
%bool = OpTypeBool
%uchar = OpTypeInt 8 0
%uint = OpTypeInt 32 0
%one = OpConstant %uint 1
%seven = OpConstant %uint 7
%global = OpTypePointer CrossWorkgroup %uint
{declarations}
%signature = OpTypeFunction %void %global %global %uint
%k = OpFunction %void None %signature
%a = OpFunctionParameter %global
%b = OpFunctionParameter %global
%choice = OpFunctionParameter %uint
%start = OpLabel
{code}
OpReturn
OpFunctionEnd"""


def kernel(tool, declarations, code, bits=64):
    interface = " ".join(re.findall(r"(%\w+) = OpVariable", declarations))
    return tool.write(KERNEL.format(bits=bits, interface=interface, declarations=declarations, code=code), ".spvasm")


@pytest.mark.parametrize("frontend", ["clang15-O2", "clang15-O2-m32"])
def test_pointers_compared_eight_at_a_time(tool, frontend):
    source = """__attribute__((noinline)) uint count(uint **list, uint *wanted) {
        uint found = 0;
        for (int i = 0; i < 8; i++) found += list[i] == wanted;
        return found;
    }
    kernel void k(global uint *io) {
        uint x = 10, y = 20, *list[8];
        for (uint i = 0; i < 8; i++) list[i] = io[0] >> i & 1 ? &x : io[1] >> i & 1 ? &y : 0;
        io[0] = count(list, &x) + *list[io[2]];
        io[1] = count(list, &y);
        io[2] = count(list, 0);
    }"""
    outcome = tool.legalize(tool.opencl(source, frontend), "--validate-after-all")
    assert tool.run(outcome, [0b10010110, 0b00101011, 3])[0] == [24, 3, 1]


@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize(("choice", "after"), [(0, ([0, 0], [0, 7])), (1, ([7, 0], [0, 0]))])
def test_pointers_go_in_and_out_of_lanes(tool, bits, choice, after):
    declarations = """%generic = OpTypePointer Generic %uint
    %globals = OpTypeVector %global 2
    %generics = OpTypeVector %generic 2
    %bools = OpTypeVector %bool 2
    %nulls = OpConstantNull %generics"""
    code = """%next = OpPtrAccessChain %global %b %one
    %pair = OpCompositeConstruct %globals %a %a
    %both = OpCompositeInsert %globals %next %pair 1
    %cast = OpPtrCastToGeneric %generics %both
    %turned = OpVectorShuffle %generics %cast %nulls 1 0
    %are_set = OpPtrNotEqual %bools %turned %nulls
    %kept = OpSelect %generics %are_set %turned %cast
    %chosen = OpVectorExtractDynamic %generic %kept %choice
    OpStore %chosen %seven"""
    outcome = tool.legalize(kernel(tool, declarations, code, bits), "--validate-after-all")
    buffers = tool.run(outcome, [0, 0], [0, 0], choice)
    assert (buffers[0], buffers[1]) == after


@pytest.mark.parametrize(("choice", "value"), [(0, 1), (1, 7)])
def test_a_constant_vector_of_pointers(tool, choice, value):
    declarations = """%constant = OpTypePointer UniformConstant %uint
    %constants = OpTypeVector %constant 2
    %first = OpVariable %constant UniformConstant %one
    %second = OpVariable %constant UniformConstant %seven
    %table = OpConstantComposite %constants %first %second"""
    code = """%chosen = OpVectorExtractDynamic %constant %table %choice
    %value = OpLoad %uint %chosen
    OpStore %a %value"""
    assert tool.run(tool.legalize(kernel(tool, declarations, code)), [0], [0], choice)[0] == [value]


def test_a_step_of_a_whole_vector_is_refused(tool):
    """clang 22 loses the element's type there, and with it the stride."""
    code = """%pair = OpCompositeConstruct %globals %a %b
    %next = OpPtrAccessChain %globals %pair %one"""
    assert tool.refuse(kernel(tool, "%globals = OpTypeVector %global 2", code)).errors == ["malformed"]


def test_the_first_bool_is_the_lowest_bit(tool):
    code = """%bits = OpUConvert %uchar %choice
    %lanes = OpBitcast %bools %bits
    %moved = OpVectorShuffle %bools %lanes %lanes 7 0 1 2 3 4 5 6
    %packed = OpBitcast %uchar %moved
    %word = OpUConvert %uint %packed
    OpStore %a %word"""
    outcome = tool.legalize(kernel(tool, "%bools = OpTypeVector %bool 8", code), "--validate-after-all")
    assert tool.run(outcome, [0], [0], 0b10010110)[0] == [0b00101101]
