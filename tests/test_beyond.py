"""Function pointers, recursion and device addresses, beyond the cases in testdata/beyond."""

import struct
from itertools import accumulate

import pytest

from harness import device, suites
from harness.model import Image, Link, Linked
from harness.paths import TESTDATA

FUNCTION_POINTERS = "#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable\n"
DEVICE_ADDRESSES = "--physical-storage-buffer"
UNTOUCHED = 0xDEAD


def overflowed(buffers):
    return buffers["stack_overflow"] != bytes(4)


def only_error(outcome):
    (error,) = (each for each in outcome.report["diagnostics"] if each["severity"] == "error")
    return error


def rewrites(outcome, kind):
    return [rewrite["message"] for rewrite in outcome.report["rewrites"] if rewrite["kind"] == kind]


# ---- Function pointers ----


@pytest.mark.parametrize("frontend", ["clang22-O0", "clang15-O0", "clang15-O0-m32"])
def test_a_call_has_only_the_targets_that_reach_it(tool, frontend):
    source = """
        typedef uint (*F)(uint);
        uint undefined(uint);
        uint twice(uint x) { return 2 * x; }
        uint thrice(uint x) { return 3 * x; }
        uint never(uint x) { return undefined(x); }
        uint apply(F f, uint x) { return f(x); }
        uint dead(uint x) { return apply(never, x); }
        uint outer(uint x) { F inner = twice; return inner(x) + 1; }
        kernel void k(global uint *x) {
            F unused = dead, chosen = thrice;
            if (x[0] > 2) chosen = outer;
            x[1] = apply(chosen, x[0]);
        }"""
    outcome = tool.legalize(tool.cxx(FUNCTION_POINTERS + source, frontend))
    assert [tool.run(outcome, [n, 0])[0][1] for n in (2, 5)] == [6, 11]
    assert rewrites(outcome, "switched-call") == ["turned an indirect call into a switch over 2 functions"]
    assert len(rewrites(outcome, "direct-call")) == 1


@pytest.mark.parametrize("frontend", ["clang22-O0", "clang15-O0"])
def test_a_switch_folds_where_the_target_is_known(tool, frontend):
    source = """
        void add(global uint *x) { *x += 5; }
        void scale(global uint *x) { *x *= 7; }
        void apply(void (*f)(global uint *), global uint *x) { f(x); }
        kernel void k(global uint *x) { apply(add, x); apply(scale, x); }"""
    outcome = tool.legalize(tool.cxx(FUNCTION_POINTERS + source, frontend))
    assert tool.run(outcome, [1])[0] == [42]
    assert "OpSelectionMerge" not in outcome.text


@pytest.mark.parametrize("flags", [[], [DEVICE_ADDRESSES]])
def test_a_function_pointer_lasts_from_one_kernel_to_another(tool, flags):
    source = """
        typedef uint (*F)(uint);
        uint twice(uint x) { return 2 * x; }
        uint square(uint x) { return x * x; }
        kernel void choose(global ulong *slots) {
            F f[] = {square, twice};
            slots[0] = (ulong)f[0], slots[1] = (ulong)f[1];
        }
        kernel void call(global ulong *slots, global uint *x) {
            for (uint i = 0; i < 2; i++) x[i] = ((F)slots[i])(x[i]);
        }"""
    outcome = tool.legalize(tool.cxx(FUNCTION_POINTERS + source, "clang15-O0"), *flags)
    slots = tool.run(outcome, [0] * 4, entry="choose")[0]
    assert tool.run(outcome, slots, [5, 7], entry="call")[1] == [25, 14]


def test_function_pointers_survive_a_copy_of_unknown_size(tool):
    source = """
        typedef uint (*F)(uint);
        uint twice(uint x) { return 2 * x; }
        uint square(uint x) { return x * x; }
        kernel void k(global uint *x) {
            F from[2], to[2];
            from[0] = twice, from[1] = square, to[0] = to[1] = twice;
            __builtin_memcpy(to, from, x[0] * sizeof(F));
            x[0] = to[1](9);
        }"""
    outcome = tool.legalize(tool.cxx(FUNCTION_POINTERS + source, "clang15-O0"))
    assert [tool.run(outcome, [count])[0] for count in (1, 2)] == [[18], [81]]


def test_a_function_pointer_from_the_host_is_refused(tool):
    source = "kernel void k(global ulong *x) { *x = ((uint (*)(uint))*x)(1); }"
    error = only_error(tool.refuse(tool.cxx(FUNCTION_POINTERS + source, "clang15-O0")))
    assert error["code"] == "unknown-pointer"
    assert "comes from the host" in error["message"]


@pytest.mark.parametrize("number", [16, 1 << 20])
def test_a_call_through_a_number_is_refused(tool, number):
    source = f"kernel void k(global uint *x) {{ *x = ((uint (*)(uint)){number}ul)(1); }}"
    error = only_error(tool.refuse(tool.cxx(FUNCTION_POINTERS + source, "clang15-O0")))
    assert error["code"] == "unknown-pointer"
    assert "made from a number" in error["message"]


def test_indirect_calls_nested_deeper_than_the_analysis_follows(tool):
    source = "uint f0(uint x) { return x; }\n"
    for level in range(1, 41):
        extra = ", uint" * (level - 1)
        source += (
            f"uint f{level}(uint x{extra}, uint) {{ auto f = f{level - 1}; return f(x{', 0' * (level - 1)}) + 1; }}\n"
        )
    source += f"kernel void k(global uint *x) {{ *x = f40(*x{', 0' * 40}); }}"
    assert tool.run(tool.legalize(tool.cxx(FUNCTION_POINTERS + source, "clang15-O0")), [2])[0] == [42]


# ---- Recursion ----

MUTUAL = """
    uint second(uint n), third(uint n);
    __attribute__((noinline)) uint first(uint n) { return n ? 3 * second(n - 1) ^ n : 1; }
    __attribute__((noinline)) uint second(uint n) { return third(n) + 1; }
    __attribute__((noinline)) uint third(uint n) { return first(n) * 5 + first(n / 2); }
    kernel void k(global uint *x) { *x = first(*x); }"""


def test_the_refusal_shows_the_cycle_and_names_the_option(tool):
    outcome = tool.refuse(tool.opencl(MUTUAL, "clang22-O0"))
    error = only_error(outcome)
    assert error["code"] == "recursion"
    assert "first -> second -> third -> first" in error["message"]
    assert "second calls third here" in outcome.stderr
    assert "--max-recursion-depth=N" in error["help"]


def test_overflow_sets_the_flag_and_stops_the_invocation(tool, frontend, variable_pointers):
    source = """
        __attribute__((noinline)) uint count(uint n, uint *above) {
            uint mine = n;
            if (n > 1) *above += count(n - 1, &mine);
            return mine ^ *above;
        }
        __attribute__((noinline)) uint start(uint n, global uint *done) {
            uint sum = 0, result = count(n, &sum);
            *done = 1;
            return result;
        }
        kernel void k(global uint *depth, global uint *done, global uint *out) {
            uint id = get_global_id(0);
            out[id] = start(depth[id], done + id);
        }"""

    def count(n, above):
        mine = [n]
        if n > 1:
            above[0] += count(n - 1, mine)
        return mine[0] ^ above[0]

    outcome = tool.legalize(tool.opencl(source, frontend), "--max-recursion-depth=6", variable_pointers)
    assert [(each["role"], each["size"]) for each in outcome.report["buffers"]] == [("stack_overflow", 4)]
    for depths in ([1, 6, 3, 5], [6, 7, 2, 1000]):
        buffers = tool.run(outcome, depths, [0] * 4, [UNTOUCHED] * 4, size=4, strict=True)
        assert overflowed(buffers) == (max(depths) > 6)
        assert buffers[1] == [int(depth <= 6) for depth in depths]
        assert buffers[2] == [count(depth, [0]) if depth <= 6 else UNTOUCHED for depth in depths]


def test_each_function_of_a_cycle_takes_a_frame(tool):
    module = tool.opencl(MUTUAL, "clang15-O0")
    assert not overflowed(tool.run(tool.legalize(module, "--max-recursion-depth=7"), [2]))
    assert overflowed(tool.run(tool.legalize(module, "--max-recursion-depth=6"), [2]))


@pytest.mark.parametrize("env", ["vulkan1.1", "vulkan1.3"])
def test_a_shader_recurses_with_its_flag_in_a_set_of_its_own(tool, env):
    def descend(depth):
        return 3 * (depth + 2 * descend(depth - 1)) if depth else 0

    text = (TESTDATA / "shader/refuse_recursion.spvasm").read_text().replace("%B DescriptorSet 0", "%B DescriptorSet 1")
    outcome = tool.legalize(tool.assemble(text, "1.3"), "--max-recursion-depth=5", f"--target-env={env}")
    assert [each["set"] for each in outcome.report["buffers"]] == [2]
    buffers = tool.run(outcome, [0, 4, 5, 2], [0], [UNTOUCHED] * 16, size=4)
    assert buffers[2][::4] == [descend(0), descend(4), UNTOUCHED, descend(2)]
    assert overflowed(buffers)


def test_a_shader_stops_in_a_loops_continue_construct(tool):
    source = """#version 450
        layout(binding = 0) buffer B { uint x[]; };
        uint stand_in(uint n) { return n; }
        uint sum(uint n) { return n == 0 ? 0 : n + stand_in(n - 1); }
        void main() { for (uint i = 1; i < 5; x[i - 1] = sum(i), i++) {} }"""
    text = tool.attempt(tool.glsl(source)).text
    text = text.replace("OpFunctionCall %uint %stand_in_u1_", "OpFunctionCall %uint %sum_u1_")
    buffers = tool.run(tool.legalize(tool.assemble(text, "1.5"), "--max-recursion-depth=4"), [UNTOUCHED] * 4)
    assert buffers[0] == [1, 3, 6, UNTOUCHED]
    assert overflowed(buffers)


def test_a_kernel_may_call_itself(tool):
    source = "kernel void k(global uint *x, uint n) { if (n) { k(x + 1, n - 1); x[0] += x[1]; } }"
    outcome = tool.legalize(tool.opencl(source, "clang15-O0"), "--max-recursion-depth=4")
    assert tool.run(outcome, [1, 2, 3, 4], 3)[0] == list(accumulate([4, 3, 2, 1]))[::-1]


def test_frames_keep_their_variables_aligned(tool):
    source = """
        uint misalignment(uint n) {
            char bytes[3] __attribute__((aligned(16)));
            return (uint)((size_t)bytes & 15) | (n ? misalignment(n - 1) : 0);
        }
        kernel void k(global uint *x) { *x = misalignment(*x); }"""
    assert tool.run(tool.legalize(tool.opencl(source, "clang15-O0"), "--max-recursion-depth=4"), [3])[0] == [0]


def test_an_image_may_be_handed_on_but_not_changed(tool):
    source = """
        int widths(read_only image2d_t a, read_only image2d_t b, int n) {
            return n ? widths(%s, n - 1) + get_image_width(a) : get_image_width(b);
        }
        kernel void k(read_only image2d_t a, read_only image2d_t b, global int *x) { *x = widths(a, b, *x); }"""
    outcome = tool.legalize(tool.opencl(source % "a, b", "clang15-O0"), "--max-recursion-depth=4")
    assert tool.run(outcome, red_image(3), red_image(5), [2])[2] == [11]
    assert tool.refuse(tool.opencl(source % "b, a", "clang15-O0"), "--max-recursion-depth=4").errors == ["unsupported"]


def red_image(width):
    r32_sfloat = 100
    return Image("2d", r32_sfloat, [width, 1], bytes(4 * width))


@pytest.mark.parametrize("collective", ["barrier(CLK_LOCAL_MEM_FENCE)", "*x = work_group_reduce_add(*x)"])
def test_a_barrier_in_a_cycle_is_refused(tool, frontend, collective):
    source = f"""
        __attribute__((noinline)) void meet(global uint *x) {{ {collective}; }}
        __attribute__((noinline)) void halve(global uint *x, uint n) {{
            if (n) {{ halve(x, n / 2); meet(x); halve(x + 1, n / 3); *x += n; }}
        }}
        kernel void k(global uint *x) {{ halve(x, *x); }}"""
    error = only_error(tool.refuse(tool.opencl(source, frontend), "--max-recursion-depth=8"))
    assert "barrier or group operation is inside a recursion" in error["message"]


def test_a_barrier_may_follow_a_recursion(tool, frontend):
    source = """
        uint fibonacci(uint n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
        kernel void k(global uint *x) {
            local uint shared[32];
            uint id = get_local_id(0);
            shared[id] = id % 3 ? fibonacci(id % 8) : 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            x[id] = shared[31 - id];
        }"""
    outcome = tool.legalize(tool.opencl(source, frontend), "--max-recursion-depth=8")
    expected = [[0, 1, 1, 2, 3, 5, 8, 13][i % 8] if i % 3 else 0 for i in reversed(range(32))]
    assert tool.run(outcome, [0] * 32, size=32)[0] == expected


def test_a_stack_too_large_is_refused(tool):
    assert tool.refuse(tool.opencl(MUTUAL, "clang15-O0"), "--max-recursion-depth=4000000000").errors == ["limit"]


# ---- Device addresses ----

TREE = """
    struct Node { global struct Node *left, *right; global uint *weight; };
    uint weigh(global struct Node *node, uint depth) {
        return node ? depth * *node->weight + weigh(node->left, depth + 1) + weigh(node->right, depth + 1) : 0;
    }
    kernel void k(global uint *weights, global ulong *nodes, global uint *out) {
        uint id = get_global_id(0);
        out[id] = weigh((global struct Node *)nodes + id, 1);
    }"""


def test_a_pointer_from_a_buffer_is_refused_with_the_option_named(tool):
    outcome = tool.refuse(tool.opencl(TREE, "clang15-O0"), "--max-recursion-depth=8")
    assert set(outcome.errors) == {"unknown-pointer"}
    assert DEVICE_ADDRESSES in outcome.stderr


def test_a_tree_whose_pointers_the_host_wrote(tool, frontend):
    children = [(3, 1), (None, 5), (None, None), (2, 4), (6, None), (None, None), (None, None)]
    weights = [11, 13, 17, 19, 23, 29, 31]

    def weigh(node, depth):
        return 0 if node is None else depth * weights[-1 - node] + sum(weigh(c, depth + 1) for c in children[node])

    node_size, links = struct.calcsize("3Q"), []
    for node, pair in enumerate(children):
        links += [Link(node * node_size + 8 * side, 1, c * node_size) for side, c in enumerate(pair) if c is not None]
        links.append(Link(node * node_size + 16, 0, 4 * (len(weights) - 1 - node)))
    outcome = tool.legalize(tool.opencl(TREE, frontend), DEVICE_ADDRESSES, "--max-recursion-depth=8")
    buffers = tool.run(outcome, weights, Linked(bytes(node_size * len(children)), links), [0] * 7, size=7)
    assert buffers[2] == [weigh(node, 1) for node in range(7)]
    assert "bufferDeviceAddress" in outcome.features


@pytest.mark.parametrize("item", suites.runnable("cxx")[::5], ids=lambda item: item.name)
def test_the_cxx_suite_by_device_address(tool, item):
    outcome = tool.legalize(item.require_module(), DEVICE_ADDRESSES)
    device.execute(outcome.output, outcome.report, item.case.runs)
