"""Vulkan's rules that no validator checks and lavapipe forgives, checked on the modules that we write."""

import subprocess
from collections import defaultdict
from dataclasses import dataclass

import pytest

from harness import suites
from harness.paths import TOOLS

DEVICE, SUBGROUP = 1, 3
SEQUENTIALLY_CONSISTENT, CROSS_WORKGROUP_MEMORY = 0x10, 0x200
CHAINS = ("OpAccessChain", "OpInBoundsAccessChain", "OpPtrAccessChain")
BUFFERS = ("StorageBuffer", "PhysicalStorageBuffer")
EXTENSIONS = {
    "SPV_KHR_storage_buffer_storage_class",
    "SPV_KHR_variable_pointers",
    "SPV_KHR_physical_storage_buffer",
    "SPV_KHR_8bit_storage",
    "SPV_KHR_16bit_storage",
    "SPV_KHR_float_controls",
}


@dataclass
class Instruction:
    result: str | None
    op: str
    args: list[str]  # the result type, if any, comes first


class Module:
    def __init__(self, path):
        text = subprocess.run([TOOLS / "spirv-dis", "--raw-id", path], capture_output=True, text=True).stdout
        self.minor_version = path.read_bytes()[5]
        rows = [line.split() for line in text.splitlines() if line.strip() and not line.startswith(";")]
        self.all = [
            Instruction(row[0], row[2], row[3:]) if row[1:2] == ["="] else Instruction(None, row[0], row[1:])
            for row in rows
        ]
        self.defs = {inst.result: inst for inst in self.all}
        self.capabilities = {inst.args[0] for inst in self.each("OpCapability")}
        self.decorations = defaultdict(dict)
        for inst in self.each("OpDecorate"):
            self.decorations[inst.args[0]][inst.args[1]] = inst.args[2:]

    def each(self, *ops):
        return [inst for inst in self.all if inst.op in ops]

    def type_of(self, value):
        return self.defs[self.defs[value].args[0]]

    def constant(self, value):
        return int(self.defs[value].args[1]) if self.defs[value].op == "OpConstant" else None

    def leaves(self, type_id):
        inst = self.defs[type_id]
        if inst.op not in ("OpTypeStruct", "OpTypeArray", "OpTypeRuntimeArray", "OpTypeVector", "OpTypeMatrix"):
            return [inst]
        return [
            leaf for part in (inst.args if inst.op == "OpTypeStruct" else inst.args[:1]) for leaf in self.leaves(part)
        ]

    def roots(self, pointer):
        found, work = set(), [pointer]
        while work:
            inst = self.defs[work.pop()]
            if inst.result not in found:
                found.add(inst.result)
                choices = {"OpSelect": inst.args[2:], "OpPhi": inst.args[1::2]}
                work += choices.get(inst.op, inst.args[1:2] if inst.op in (*CHAINS, "OpCopyObject") else [])
        return {each for each in found if self.defs[each].op == "OpVariable"}


def constant_indices_are_in_range(m):
    for chain in m.each(*CHAINS):
        part = m.defs[m.type_of(chain.args[1]).args[1]]
        for index in map(m.constant, chain.args[3 if chain.op == "OpPtrAccessChain" else 2 :]):
            length = m.constant(part.args[1]) if part.op == "OpTypeArray" else None
            length = int(part.args[1]) if part.op in ("OpTypeVector", "OpTypeMatrix") else length
            assert index is None or 0 <= index < (length or 1 << 31), chain
            part = m.defs[part.args[index if part.op == "OpTypeStruct" else 0]]


def a_choice_of_buffers_has_the_full_capability(m):
    for choice in m.each("OpSelect", "OpPhi"):
        if m.defs[choice.args[0]].op == "OpTypePointer" and len(m.roots(choice.result)) > 1:
            assert "VariablePointers" in m.capabilities, choice


def no_pointer_is_undefined_or_inside_a_value(m):
    for inst in m.each("OpUndef", "OpSelect", "OpPhi", "OpConstantNull"):
        if inst.op == "OpUndef" or m.defs[inst.args[0]].op != "OpTypePointer":
            pointers = [leaf for leaf in m.leaves(inst.args[0]) if leaf.op == "OpTypePointer"]
            assert all(leaf.args[0] == "PhysicalStorageBuffer" for leaf in pointers), inst


def pointers_step_as_their_arrays_do(m):
    for pointer in m.each("OpTypePointer"):
        assert "Block" not in m.decorations[pointer.args[1]] or "ArrayStride" not in m.decorations[pointer.result]
    for step in m.each("OpPtrAccessChain", "OpPtrDiff"):
        stride = m.decorations[m.type_of(step.args[1]).result].get("ArrayStride")
        element = m.type_of(step.args[1]).args[1]
        arrays = [array for array in m.each("OpTypeArray", "OpTypeRuntimeArray") if array.args[0] == element]
        assert stride in [m.decorations[array.result].get("ArrayStride") for array in arrays], step


def nothing_of_opencl_is_declared(m):
    assert {inst.args[0].strip('"') for inst in m.each("OpExtension")} <= EXTENSIONS
    assert {inst.args[0] for inst in m.each("OpExtInstImport")} <= {'"GLSL.std.450"'}
    assert not [name for name in m.capabilities if name.endswith(("INTEL", "ALTERA")) or name == "BitInstructions"]
    assert m.minor_version >= 4 or not [
        d for d in m.decorations.values() if {"NoSignedWrap", "NoUnsignedWrap"} & set(d)
    ]


def device_addresses_have_64_bits(m):
    for cast in m.each("OpBitcast"):
        types = [m.defs[cast.args[0]], m.type_of(cast.args[1])]
        if any(each.op == "OpTypePointer" for each in types):
            assert not [each for each in types if each.op == "OpTypeInt" and each.args[0] != "64"], cast


def bit_searches_have_32_bits(m):
    for inst in m.each("OpExtInst"):
        if inst.args[2] in ("FindILsb", "FindUMsb", "FindSMsb"):
            assert m.leaves(m.type_of(inst.args[3]).result)[0].args[0] == "32", inst


def narrow_buffer_types_have_their_capability(m):
    for pointer in m.each("OpTypePointer"):
        for leaf in m.leaves(pointer.args[1]) if pointer.args[0] in (*BUFFERS, "Uniform", "PushConstant") else []:
            if leaf.op in ("OpTypeInt", "OpTypeFloat") and leaf.args[0] in ("8", "16"):
                assert pointer.args[0] in BUFFERS
                assert f"StorageBuffer{leaf.args[0]}BitAccess" in m.capabilities


def only_buffers_and_images_are_coherent(m):
    for target, decorations in m.decorations.items():
        if {"Coherent", "Volatile"} & set(decorations):
            assert m.type_of(target).args[0] in ("StorageBuffer", "UniformConstant"), target


def no_signed_remainder(m):
    assert not m.each("OpSRem", "OpSMod")


def orderings_are_ones_that_vulkan_heeds(m):
    for inst in m.all:
        first = {"OpControlBarrier": 1, "OpMemoryBarrier": 0}.get(inst.op)
        if inst.op.startswith("OpAtomic"):
            first = 2 if inst.result else 1
            assert m.type_of(inst.args[first - 1]).args[0] not in BUFFERS or m.constant(inst.args[first]) == DEVICE
        if first is not None:
            assert not m.constant(inst.args[first + 1]) & (SEQUENTIALLY_CONSISTENT | CROSS_WORKGROUP_MEMORY), inst
            assert m.constant(inst.args[first]) != SUBGROUP or "GroupNonUniform" in m.capabilities, inst


def buffers_that_may_overlap_are_aliased(m):
    """None of these kernels has a restrict argument."""
    arguments = {
        variable.result
        for variable in m.each("OpVariable")
        if variable.args[1] == "StorageBuffer" and m.decorations[variable.result]["DescriptorSet"] == ["0"]
    }
    written = {root for store in m.each("OpStore") for root in m.roots(store.args[0])}
    if len(arguments) > 1 and arguments & written:
        assert all("Aliased" in m.decorations[each] for each in arguments)


FOR_ALL = [
    constant_indices_are_in_range,
    a_choice_of_buffers_has_the_full_capability,
    no_pointer_is_undefined_or_inside_a_value,
    pointers_step_as_their_arrays_do,
    nothing_of_opencl_is_declared,
    device_addresses_have_64_bits,
    bit_searches_have_32_bits,
    narrow_buffer_types_have_their_capability,
    only_buffers_and_images_are_coherent,
]
# A shader's own instructions already have Vulkan's meaning.
FOR_KERNELS = [no_signed_remainder, orderings_are_ones_that_vulkan_heeds, buffers_that_may_overlap_are_aliased]

# Each has something that a careless translation would get wrong.
BODIES = {
    "remainders": "a[0] %= a[1]; b[0] %= (char)a[2]; *(global long4 *)a %= a[9];",
    "bit searches": "global ulong *w = (global ulong *)a; w[0] = clz(w[1]) + ctz(w[2]); b[0] = clz(b[1]) + ctz(b[2]);",
    "narrow types": "b[a[0]] = c; ((global short *)b)[a[1]] = s;",
    "fences": "local int t[2]; t[c] = *a; barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); *a = t[s];"
    "mem_fence(CLK_GLOBAL_MEM_FENCE); sub_group_barrier(CLK_LOCAL_MEM_FENCE);",
    "atomics": "atomic_add(a, 1); atomic_store((global atomic_int *)a + 1, atomic_load((global atomic_int *)a));",
    "volatile": "volatile local int t; volatile int p = *a; t = p; *(volatile global char *)b = t;",
    "one past the end": "int row[4] = {c, s}; for (int *p = row + 4; p != row;) *a += *--p * a[c];",
    "before the start": "int row[4] = {c, s}, *p = row - 1; *a = p[1 + (c & 3)] + (s == 9 ? p[0] + row[4] : 0);",
    "uninitialized": "global int *p; if (c) p = a; if (s) p = (global int *)b; *p = 1;",
}


@pytest.mark.parametrize("item", suites.runnable("shader", "cxx", "beyond"), ids=lambda item: item.name)
def test_the_suites(tool, item):
    module = Module(tool.legalize(item.require_module(), *item.case.flags).output)
    for rule in FOR_ALL if item.frontend == "asm" else FOR_ALL + FOR_KERNELS:
        rule(module)


@pytest.mark.parametrize("flag", ["--target-env=vulkan1.1", "--physical-storage-buffer"])
@pytest.mark.parametrize("name", BODIES)
def test_kernels(tool, frontend, name, flag):
    source = f"kernel void k(global int *a, global char *b, char c, short s) {{ {BODIES[name]} }}"
    module = Module(tool.legalize(tool.opencl(source, frontend), flag).output)
    for rule in FOR_ALL + FOR_KERNELS:
        rule(module)
