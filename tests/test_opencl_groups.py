"""Atomics, barriers, and the functions of work-groups and sub-groups."""

import re
from itertools import accumulate

import pytest

from harness.numbers import pack, unpack


def values(count):
    return [(i * 7919) % 1000 - 500 for i in range(count)]


def scans(numbers):
    """Sum, then inclusive minimum and exclusive sum, for each work-item."""
    rows = zip(accumulate(numbers, min), accumulate(numbers, initial=0), strict=False)
    return [value for least, before in rows for value in (sum(numbers), least, before)]


@pytest.mark.parametrize("local", [(1, 1), (5, 3), (128, 1), (30, 10)])
@pytest.mark.parametrize("kind", ["int", "long", "float"])
def test_work_group_scans(tool, kind, local):
    source = f"""kernel void k(global {kind} *x, global {kind} *out) {{
        size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
        out[3 * i] = work_group_reduce_add(x[i]);
        out[3 * i + 1] = work_group_scan_inclusive_min(x[i]);
        out[3 * i + 2] = work_group_scan_exclusive_add(x[i]);
    }}"""
    count = local[0] * local[1]
    numbers = values(2 * count)
    outcome = tool.legalize(tool.opencl(source, "clang15-O2"))
    after = tool.run(outcome, pack(kind, numbers), pack(kind, 3 * numbers), size=(local[0], 2 * local[1]), local=local)
    assert unpack(kind, after[1]) == scans(numbers[:count]) + scans(numbers[count:])


def test_work_group_votes_and_broadcasts(tool, frontend):
    source = """kernel void k(global uint *x) {
        uint i = get_local_id(1) * 8 + get_local_id(0), mine = x[i];
        x[i] = work_group_broadcast(mine, 3, 2) * 16 +
               8 * !!work_group_all(mine > 0) + 4 * !!work_group_all(mine < 32) +
               2 * !!work_group_any(mine == 30) + !!work_group_any(mine == 32);
    }"""
    assert tool.run(tool.legalize(tool.opencl(source, frontend)), list(range(32)), size=(8, 4))[0] == [19 * 16 + 6] * 32


SUBGROUPS = """kernel void k(global int *x, global int *out, global uint *lanes) {
    size_t i = get_global_id(0);
    *lanes = get_max_sub_group_size();
    out[3 * i] = sub_group_reduce_add(x[i]);
    out[3 * i + 1] = sub_group_scan_inclusive_min(x[i]);
    out[3 * i + 2] = sub_group_scan_exclusive_add(x[i]);
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    x[i] = sub_group_broadcast(x[i], get_sub_group_id() % 2) + (sub_group_any(i == 1) ? 1000 : 0);
}"""


def test_sub_groups(tool, frontend):
    numbers = values(64)
    outcome = tool.legalize(tool.opencl(SUBGROUPS, frontend), "--target-env=vulkan1.1")
    after = tool.run(outcome, pack("int", numbers), pack("int", 3 * numbers), [0], size=64, strict=True)
    (lanes,) = after[2]
    groups = [numbers[first : first + lanes] for first in range(0, 64, lanes)]
    assert unpack("int", after[1]) == [value for group in groups for value in scans(group)]
    assert unpack("int", after[0]) == [g[n % 2] + 1000 * (n == 0) for n, g in enumerate(groups) for _ in g]


def test_sub_group_extensions(tool):
    source = """kernel void k(global uint *x, global uint8 *wide) {
        uint i = get_sub_group_local_id();
        wide[i] = sub_group_broadcast(wide[i], x[0] + 1);
        x[i] = sub_group_shuffle_xor(i, 1) + 10 * sub_group_non_uniform_reduce_or(1u << i) +
               1000 * sub_group_ballot(i > 1).x + 100000 * sub_group_non_uniform_broadcast(i, x[0] + 2);
    }"""
    outcome = tool.legalize(tool.opencl(source, "clang15-O2"))
    after = tool.run(outcome, [0] * 4, list(range(32)), size=4, strict=True)
    assert (after[0], after[1]) == ([212150 + (i ^ 1) for i in range(4)], list(range(8, 16)) * 4)


def test_sub_groups_need_vulkan_1_1(tool):
    assert "unsupported" in tool.refuse(tool.opencl(SUBGROUPS), "--target-env=vulkan1.0").errors


@pytest.mark.parametrize("frontend", ["clang15-O0", "clang15-O2"])  # clang 22 cannot encode an array of events
def test_asynchronous_copies(tool, frontend):
    source = """kernel void k(global uint2 *x, global uint2 *out) {
        local uint2 tile[50];
        event_t events[2];
        events[0] = async_work_group_strided_copy(tile, x, 20, 3, 0);
        events[1] = async_work_group_copy(tile + 20, x + 1, 30, 0);
        wait_group_events(2, events);
        tile[49 - get_local_id(0)].y += 1000;
        barrier(CLK_LOCAL_MEM_FENCE);
        event_t done = async_work_group_strided_copy(out, tile, 50, 2, 0);
        wait_group_events(1, &done);
    }"""
    after = tool.run(tool.legalize(tool.opencl(source, frontend)), list(range(120)), [0] * 200, size=24)
    sources = [*range(0, 60, 3), *range(1, 31)]
    assert after[1] == [
        word for slot, n in enumerate(sources) for word in (2 * n, 2 * n + 1 + 1000 * (slot >= 26), 0, 0)
    ]


def test_asynchronous_copy_of_3_vectors(tool, frontend):
    source = """kernel void k(global uint3 *x, global uint *out) {
        local uint3 tile[3];
        event_t done = async_work_group_copy(tile, x + 1, 3, 0);
        wait_group_events(1, &done);
        out[get_local_id(0)] = tile[2 - get_local_id(0)].z;
    }"""
    assert tool.run(tool.legalize(tool.opencl(source, frontend)), list(range(16)), [0, 0], size=2)[1] == [14, 10]


def test_atomics_across_work_groups(tool, frontend):
    source = """kernel void k(global atomic_int *x, global uint *y, global float *z) {
        int i = get_global_id(0);
        atomic_fetch_min(x, 50 - i);
        atomic_fetch_max_explicit(x + 1, i - 50, memory_order_acq_rel);
        atomic_fetch_add(x + 2, !atomic_flag_test_and_set((global atomic_flag *)x + 3));
        atomic_max(y, 50u - i);
        atomic_inc(y + 1);
        if (i == 7)
            z[1] = atomic_xchg(z, 2.5f);
    }"""
    outcome = tool.legalize(tool.opencl(source, frontend))
    after = tool.run(outcome, bytes(16), [0, 0], [1.5, 0.0], size=256, local=32, strict=True)
    assert (unpack("int", after[0]), after[1], after[2]) == ([-205, 205, 1, 1], [2**32 - 1, 256], [2.5, 1.5])
    assert set(re.findall(r"OpAtomic\w+ \S+ \S+ (\S+)", outcome.text)) == {"%uint_1"}, "Device scope"


def test_float_atomics_need_no_extension(tool):
    source = """float __attribute__((overloadable)) atomic_fetch_add(volatile global float *, float);
    kernel void k(global float *x) { atomic_fetch_add(x, 0.5f); }"""
    outcome = tool.legalize(tool.opencl(source, options=["-mllvm", "--spirv-ext=+SPV_EXT_shader_atomic_float_add"]))
    assert tool.run(outcome, [1.0], size=256, local=32, strict=True)[0] == [129.0]


@pytest.mark.parametrize(("fence", "semantics"), [("GLOBAL", 0x48), ("LOCAL", 0x108)])
def test_barrier_orders_the_memory_that_it_names(tool, frontend, fence, semantics):
    source = f"""kernel void k(global uint *x, global uint *out) {{
        local uint shared[64];
        uint i = get_local_id(0);
        x[i] = shared[i] = i;
        barrier(CLK_{fence}_MEM_FENCE);
        out[i] = {"x" if fence == "GLOBAL" else "shared"}[63 - i];
    }}"""
    outcome = tool.legalize(tool.opencl(source, frontend))
    assert tool.run(outcome, [0] * 64, [0] * 64, size=64)[1] == list(range(63, -1, -1))
    assert f"OpControlBarrier %uint_2 %uint_2 %uint_{semantics}\n" in outcome.text
    assert ("Coherent" in outcome.text) == (fence == "GLOBAL")


@pytest.mark.parametrize("scope", ["%device", "%given"])
def test_barrier_with_a_scope_that_vulkan_lacks_is_refused(tool, scope):
    module = tool.assemble(f"""OpCapability Addresses
        OpCapability Kernel
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        %void = OpTypeVoid
        %uint = OpTypeInt 32 0
        %signature = OpTypeFunction %void %uint
        %device = OpConstant %uint 1
        %semantics = OpConstant %uint 272
        %k = OpFunction %void None %signature
        %given = OpFunctionParameter %uint
        %entry = OpLabel
        OpControlBarrier {scope} %device %semantics
        OpReturn
        OpFunctionEnd""")
    assert tool.refuse(module).errors == ["unsupported"]
