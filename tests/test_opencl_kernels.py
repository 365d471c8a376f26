"""Whole kernels: their arguments, what they require of the device, and what is refused."""

import struct

import pytest

from harness.model import Failure, SameAs
from harness.numbers import PRAGMAS


def test_arguments_may_alias(tool, frontend):
    source = "kernel void k(global uint *a, global uint *b) { a[0] = 1; b[0] = 2; a[1] = a[0]; a[2] = a == b; }"
    outcome = tool.legalize(tool.opencl(source, frontend))
    assert tool.run(outcome, [0] * 3, SameAs(0))[0] == [2, 2, 1]
    assert tool.run(outcome, [0] * 3, [0])[0] == [1, 1, 0]


def test_null_argument(tool, frontend):
    outcome = tool.legalize(tool.opencl("kernel void k(global uint *a, global uint *b) { *a = b ? *b : 7; }", frontend))
    assert tool.run(outcome, [0], SameAs(None))[0] == [7]
    assert tool.run(outcome, [0], [9])[0] == [9]


@pytest.mark.parametrize("length", [2, 40])
def test_struct_by_value(tool, frontend, length):
    source = f"""typedef struct {{ char c; float3 v; short s; uint list[{length}]; }} S;
    kernel void k(global uint *out, uchar i, S s) {{
        s.list[0]++;
        *out = s.c + s.v.z + s.s + s.list[i] + s.list[0];
    }}"""
    value = struct.pack(f"<b15x3f4xh2x{length}I", 1, 0, 0, 20, 300, *range(4000, 4000 + length))
    after = tool.run(tool.legalize(tool.opencl(source, frontend)), [0], bytes([length - 1]), value, strict=True)
    assert after[0] == [321 + 4000 + length - 1 + 4001]


def test_required_workgroup_size(tool, frontend):
    source = """kernel __attribute__((reqd_work_group_size(4, 2, 1))) void k(global uint *out, local uint *shared) {
        uint i = get_local_id(1) * get_local_size(0) + get_local_id(0);
        shared[i] = i;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = shared[7 - i];
    }"""
    outcome = tool.legalize(tool.opencl(source, frontend))
    assert outcome.report["entry_points"][0]["workgroup_size"] == [4, 2, 1]
    assert tool.run(outcome, [0] * 8, [0] * 8, size=(4, 2), strict=True)[0] == [7, 6, 5, 4, 3, 2, 1, 0]


def test_program_scope_variables(tool, frontend):
    source = """constant uint table[] = {10, 20, 30, 40};
    global uint total = 5;
    kernel void k(global uint *out) { out[get_global_id(0)] = table[get_global_id(0)]; atomic_add(&total, 2); }"""
    outcome = tool.legalize(tool.opencl(source, frontend))
    (buffer,) = outcome.report["buffers"]
    after = tool.run(outcome, [0] * 4, size=4, strict=True)
    assert (after[0], after[buffer["role"]][:4]) == ([10, 20, 30, 40], struct.pack("<I", 13))


@pytest.mark.parametrize(
    ("parameters", "body", "features"),
    [
        ("global float *x", "x[0] = sin(x[get_global_id(0)]) / sqrt(x[1]);", []),
        ("global long *x", "x[0] = x[0] / x[1];", ["shaderInt64"]),
        ("global double *x", "x[0] *= x[1];", ["shaderFloat64"]),
        ("global half *x", "x[0] *= x[1];", ["shaderFloat16", "storageBuffer16BitAccess"]),
        ("global uchar *x", "x[0] += x[1];", ["shaderInt8", "storageBuffer8BitAccess"]),
        ("global long *x", "atom_add(x, 3);", ["shaderBufferInt64Atomics", "shaderInt64"]),
        ("global long *x", "x[0] = sub_group_reduce_max(x[1]);", ["shaderInt64", "shaderSubgroupExtendedTypes"]),
    ],
)
def test_features_are_enough_and_all_needed(tool, parameters, body, features):
    extension = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
    outcome = tool.legalize(tool.opencl(f"{PRAGMAS}{extension}kernel void k({parameters}) {{ {body} }}", "clang15-O2"))
    assert sorted(outcome.features) == features
    tool.run(outcome, [1] * 4, strict=True)
    for missing in features:
        outcome.report["requires"]["features"] = [name for name in features if name != missing]
        with pytest.raises(Failure, match="validation"):
            tool.run(outcome, [1] * 4, strict=True)


@pytest.mark.parametrize(
    ("source", "code", "name"),
    [
        ("int helper(int); kernel void k(global int *x) { *x = helper(*x); }", "unresolved-import", "helper"),
        ("extern global int n; kernel void k(global int *x) { *x = n; }", "unresolved-import", "n is declared"),
        ("kernel void k(read_only pipe int p, global int *x) { read_pipe(p, x); }", "unsupported", "pipes"),
        ("kernel void k() { enqueue_marker(get_default_queue(), 0, 0, 0); }", "unsupported", "device-side enqueue"),
    ],
)
def test_refused_by_name(tool, source, code, name):
    outcome = tool.refuse(tool.opencl(source, "clang15-O2"))
    assert code in outcome.errors
    assert name in outcome.stderr


# Each expression is over i, the invocation's number among 6, and f, which is i - 2 as a float.
EXPRESSIONS = {
    "get_global_linear_id() + get_global_offset(0)": lambda i, f: i,
    "get_num_sub_groups() * 10 + get_sub_group_size()": lambda i, f: 16,
    "any((int8)(0, 1, 2, 3, 4, 5, 6, f) ) + 2 * all((int16)(f, (int)-1, (int2)-1, (int4)-1, (int8)-1))": lambda i, f: (
        3 * (f < 0)
    ),
    "as_ushort16((ulong4)(1, 2, (ulong)i << 48, 4)).sb": lambda i, f: i,
    "as_uint(as_uchar4(i * 0x01020304).wzyx + (uchar)250)": lambda i, f: int.from_bytes(
        bytes((byte * i + 250) % 256 for byte in (1, 2, 3, 4)), "little"
    ),
    "mix(8.f, 16.f, f / 4)": lambda i, f: 8 + 2 * f,
    "clamp(f, 0.f, 2.f) + 10 * step(1.f, f)": lambda i, f: min(max(f, 0), 2) + 10 * (f >= 1),
    "32 * smoothstep(-1.f, 3.f, f) + 0.5f": lambda i, f: [0, 0, 5, 16, 27, 32][i],
    "max(f, 1.f) - min(f, 1.f)": lambda i, f: abs(f - 1),
    "isnan(nan(i)) + 2 * signbit(f)": lambda i, f: 1 + 2 * (f < 0),
    "isordered(f, f / f) + 2 * isunordered(f / f, f) + 4 * islessgreater(f, 1.f)": lambda i, f: (
        (1 if f else 2) + 4 * (f != 1)
    ),
}


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_expression(tool, expression):
    body = f"uint i = get_global_id(0); float f = (int)i - 2; out[i] = {expression};"
    outcome = tool.legalize(tool.opencl(f"kernel void k(global uint *out) {{ {body} }}", "clang15-O0"))
    assert tool.run(outcome, [0] * 6, size=6)[0] == [EXPRESSIONS[expression](i, i - 2) for i in range(6)]


def test_atomics_on_private_memory(tool):
    source = """kernel void k(global int *out) {
        atomic_int cell;
        atomic_int *own = &cell;
        int seen = 9;
        atomic_store(own, out[0]);
        out[0] = atomic_fetch_add(own, 2);
        out[1] = atomic_fetch_max(own, 9);
        out[2] = atomic_compare_exchange_strong(own, &seen, 20);
        out[3] = atomic_compare_exchange_strong(own, &seen, 30) + atomic_load(own);
    }"""
    outcome = tool.legalize(tool.opencl(source, "clang15-O0"))
    assert tool.run(outcome, [5, 0, 0, 0], strict=True)[0] == [5, 7, 1, 20]
