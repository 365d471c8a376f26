"""What each pass does alone, and that the general rules are used only where cheaper ones do not serve."""

import re
from pathlib import Path

import pytest

from manual import framed

SHADERS = Path(__file__).parent.parent / "testdata" / "shader"
PASSES = ["inline-pointer-functions", "scalar-replace-pointers", "resolve-pointer-phis", "add-variable-pointers"]
BUFFERS = [3 * i + 1 for i in range(16)], [100 + 7 * i for i in range(16)], [0] * 16


def case(tool, name):
    text = (SHADERS / f"{name}.spvasm").read_text()
    expected = [int(word) for word in re.search(r"; expect: (.*)", text)[1].split()]
    return tool.assemble(text, re.search(r"; spirv: (\S+)", text)[1]), expected


def kinds(outcome):
    return [rewrite["kind"] for rewrite in outcome.report["rewrites"]]


def variables(outcome, storage):
    return sorted(re.findall(rf"OpVariable %_ptr_{storage}_(\S+)", outcome.text))


@pytest.mark.parametrize(
    ("name", "flag", "gone"),
    [
        ("return_multi", "inline-pointer-functions", "OpFunctionCall"),
        ("span_struct", "inline-pointer-functions", "OpFunctionCall"),
        ("ptr_to_ptr", "resolve-pointer-phis", "OpSelect %_ptr"),
        ("phi_locals", "resolve-pointer-phis", "OpPhi %_ptr"),
        ("walk_local_array", "resolve-pointer-phis", "OpPhi %_ptr"),
        ("this_chain", "scalar-replace-pointers", "OpVariable %_ptr_Function__ptr"),
    ],
)
def test_a_pass_alone_does_its_job_and_keeps_the_meaning(tool, name, flag, gone):
    module, expected = case(tool, name)
    alone = tool.attempt(module, f"--{flag}", "--validate-after-all")
    assert alone.status == 0
    assert gone not in alone.text
    assert {rewrite["pass"] for rewrite in alone.report["rewrites"]} == {flag}
    assert tool.run(tool.legalize(alone.output), *BUFFERS)[2] == expected


@pytest.mark.parametrize("name", ["ref_accessor", "select_two_buffers", "closure_by_ref", "linked_list", "walk_buffer"])
def test_the_four_passes_in_a_row_leave_no_illegal_pointer(tool, name):
    module, expected = case(tool, name)
    outcome = tool.attempt(module, *(f"--{flag}" for flag in PASSES))
    codes = {item["code"] for item in tool.attempt(outcome.output, "--check").report["diagnostics"]}
    assert codes <= {"physical-addressing", "opencl-only"}
    assert tool.run(tool.legalize(outcome.output), *BUFFERS)[2] == expected


@pytest.mark.parametrize("flag", PASSES)
def test_a_pass_alone_on_a_kernel(tool, frontend, flag):
    source = """
        __attribute__((noinline)) uint &larger(uint &x, uint &y) { return x > y ? x : y; }
        kernel void k(global uint *a, global uint *b, uint n) {
            uint sum = 0, least = 5;
            for (global uint *p = n & 1 ? a : b, *end = p + n; p != end; p++) sum += *p;
            a[0] = ++larger(sum, least);
        }"""
    alone = tool.attempt(tool.cxx(source, frontend), f"--{flag}", "--validate-after-all")
    assert alone.status == 0
    assert "OpEntryPoint Kernel" in alone.text
    assert tool.run(tool.legalize(alone.output), [1, 2, 4], [8, 16, 32], 3)[0] == [8, 2, 4]


@pytest.mark.parametrize(("name", "features"), [("select_one_buffer", []), ("select_locals", []), ("walk_buffer", [])])
def test_variable_pointers_are_not_asked_for_within_one_object_or_among_locals(tool, name, features):
    assert list(tool.legalize(case(tool, name)[0]).features) == features


def test_the_report_names_what_needed_variable_pointers(tool):
    outcome = tool.legalize(case(tool, "select_two_buffers")[0])
    (added,) = [rewrite for rewrite in outcome.report["rewrites"] if rewrite["pass"] == "add-variable-pointers"]
    assert "VariablePointers" in outcome.report["requires"]["capabilities"]
    assert added["function"] == "main"
    assert "id" in added


@pytest.mark.parametrize(
    ("other", "capability"), [("word_a", "VariablePointersStorageBuffer"), ("word_b", "VariablePointers")]
)
def test_the_weakest_capability_is_added(tool, other, capability):
    choice = f"""%again = OpAccessChain %ptr_StorageBuffer_uint %buffer_a %uint_0
%p = OpSelect %ptr_StorageBuffer_uint %condition %again %{other}
OpStore %p %uint_2"""
    outcome = tool.legalize(tool.write(framed(choice), ".spvasm"), "--add-variable-pointers")
    assert re.findall(r"OpCapability (Variable\w+)", outcome.text) == [capability]


def test_a_function_that_breaks_no_rule_stays(tool):
    functions = """
%bump_type = OpTypeFunction %void %ptr_Function_uint
%same_type = OpTypeFunction %ptr_Function_uint %ptr_Function_uint
%bump = OpFunction %void None %bump_type
%p = OpFunctionParameter %ptr_Function_uint
%bump_start = OpLabel
%old = OpLoad %uint %p
%new = OpIAdd %uint %old %uint_1
OpStore %p %new
OpReturn
OpFunctionEnd
%same = OpFunction %ptr_Function_uint None %same_type
%q = OpFunctionParameter %ptr_Function_uint
%same_start = OpLabel
OpReturnValue %q
OpFunctionEnd
%call = OpFunctionCall %void %bump %local_a
%alias = OpFunctionCall %ptr_Function_uint %same %local_a
%value = OpLoad %uint %alias
OpStore %word_b %value"""
    outcome = tool.legalize(tool.write(framed(functions), ".spvasm"))
    assert re.findall(r"OpFunctionCall \S+ (\S+)", outcome.text) == ["%bump"]
    assert tool.run(outcome, [6], [0])[1] == [7]


@pytest.mark.parametrize("frontend", ["clang15-O0", "clang15-O2", "clang22-O0"])
def test_one_troublesome_variable_drags_no_other_down(tool, frontend):
    source = """
        struct Point { float x; uint id; };
        kernel void k(global uint *io) {
            float tidy[8];
            Point points[4];
            ushort punned[12];
            for (uint i = 0; i < io[0]; i++) tidy[i] = i, points[i % 4] = {1.f * i, i}, punned[i] = i + 1;
            typedef uint __attribute__((may_alias, aligned(2))) word;
            io[1] = tidy[io[1]] + points[io[2]].x + points[io[2]].id + *(word *)&punned[io[2]];
        }"""
    outcome = tool.legalize(tool.cxx(source, frontend))
    assert tool.run(outcome, [8, 5, 1])[0][1] == 5 + 5 + 5 + (3 << 16 | 2)
    assert kinds(outcome).count("flattened-variable") == 1
    assert "branched-access" not in kinds(outcome)
    assert {"_arr_float_uint_8", "_arr_struct_Point_uint_4"} < set(variables(outcome, "Function"))


def test_calls_stay_calls_where_inlining_would_blow_up(tool, variable_pointers):
    depth = 24
    levels = "".join(
        f"uint *f{i + 1}(uint *p, uint *q, uint n) {{ return n & 1 ? f{i}(p, q, n / 2) : f{i}(q, p, n / 2); }}\n"
        for i in range(depth)
    )
    source = f"""uint *f0(uint *p, uint *q, uint n) {{ ++*q; return p; }}
        {levels}
        kernel void k(global uint *io) {{ uint x = 1; *f{depth}(&x, io + 1, io[0]) += 10; io[2] = x; }}"""
    outcome = tool.legalize(tool.cxx(source, "clang15-O0"), variable_pointers)
    assert "offset-signature" in kinds(outcome)
    assert outcome.output.stat().st_size < 500_000


@pytest.mark.parametrize("frontend", ["clang15-O0", "clang22-O0", "clang15-O0-m32"])
def test_a_large_function_is_passed_offsets_by_two_kernels(tool, frontend, variable_pointers):
    body = "p[n & 1] = p[n & 1] * 3 + n; n = n * 5 + 1;" * 150
    calls = "mix_into(mine, 1); mix_into(io, 2); mix_into(io + 2, 3); mix_into(mine, 4); mix_into(mine, 5);"
    source = f"""void mix_into(uint *p, uint n) {{ {body} }}
        kernel void first(global uint *io) {{ uint mine[2] = {{1, 2}}; {calls} io[0] ^= mine[0]; }}
        kernel void second(global uint *unused, global uint *io) {{
            uint mine[2] = {{1, 2}}; {calls} io[0] ^= mine[0];
        }}"""

    def mixed(pair, *seeds):
        for n in seeds:
            for _ in range(150):
                pair[n & 1], n = (pair[n & 1] * 3 + n) % 2**32, (n * 5 + 1) % 2**32
        return pair

    expected = mixed([7, 8], 2) + mixed([9, 10], 3)
    expected[0] ^= mixed([1, 2], 1, 4, 5)[0]
    outcome = tool.legalize(tool.cxx(source, frontend), variable_pointers)
    assert {"offset-signature", "moved-variable", "cloned-function"} <= set(kinds(outcome))
    assert tool.run(outcome, [7, 8, 9, 10], entry="first")[0] == expected
    assert tool.run(outcome, [0], [7, 8, 9, 10], entry="second")[1] == expected


@pytest.mark.parametrize("space", ["", "local", "constant"])
def test_many_objects_in_one_choice_are_merged(tool, space):
    count = 20
    if space == "constant":
        outside, inside = "".join(f"constant uint v{i}[2] = {{0, {i * i}}};" for i in range(count)), ""
    else:
        outside, inside = "", "".join(f"{space} uint v{i}[2]; v{i}[1] = {i * i};" for i in range(count))
    choices = "".join(f"if (io[0] == {i}) p = v{i};" for i in range(count))
    body = f"{inside} {space} uint *p = v0; {choices} io[1] = p[io[1]];"
    source = f"{outside} kernel void k(global uint *io) {{ {body} }}"
    outcome = tool.legalize(tool.opencl(source, "clang15-O0"))
    assert kinds(outcome).count("pooled-variable") > count - 6
    assert "OpSwitch" not in outcome.text
    assert tool.run(outcome, [13, 1])[0] == [13, 169]


@pytest.mark.parametrize("frontend", ["clang15-O0", "clang15-O2", "clang22-O0", "clang22-O2", "clang15-O0-m32"])
def test_pointers_in_constant_initializers(tool, frontend):
    source = """
        constant uint low[2] = {1, 2}, high[3] = {30, 40, 50};
        struct Row { constant uint *values; uint count; };
        constant Row rows[3] = {{low, 2}, {high, 3}, {nullptr, 0}};
        kernel void k(global uint *io) {
            uint i = get_global_id(0);
            io[i] = rows[i].values ? rows[i].values[rows[i].count - 1] : 99;
        }"""
    assert tool.run(tool.legalize(tool.cxx(source, frontend)), [0] * 3, size=3)[0] == [2, 50, 99]


def test_container_of_and_a_number_that_only_passes_through_a_pointer(tool, frontend):
    source = """
        struct Link { Link *next; };
        struct Item { uint value; Link link; void *cookie; };
        kernel void k(global uint *io) {
            Item items[3];
            for (uint i = 0; i < 3; i++)
                items[i] = {10 * i + 1, {&items[(i + 1) % 3].link}, (void *)(ulong(io[1]) << 31)};
            Item *item = (Item *)((char *)items[io[0]].link.next - __builtin_offsetof(Item, link));
            io[0] = item->value;
            io[1] = ulong(item->cookie) >> 30;
        }"""
    assert tool.run(tool.legalize(tool.cxx(source, frontend)), [1, 0x7FFFFFFF])[0] == [21, 0xFFFFFFFE]


def test_neighbours_keep_their_bytes_of_a_workgroup_word(tool, frontend):
    source = """
        kernel void k(global uint *out) {
            local uint words[16];
            uint id = get_local_id(0);
            ((local uchar *)words)[63 - id] = id;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[id] = words[id / 4];
        }"""
    expected = [int.from_bytes(bytes(63 - 4 * (i // 4) - j for j in range(4)), "little") for i in range(64)]
    assert tool.run(tool.legalize(tool.opencl(source, frontend)), [0] * 64, size=64)[0] == expected


def test_a_variable_that_is_declared_too_small_is_enlarged(tool):
    text = (SHADERS.parent / "cxx" / "binary_search_tree.clcpp").read_text()
    outcome = tool.legalize(tool.cxx(text, "clang22-O2"))
    assert "enlarged-variable" in kinds(outcome)
    assert tool.run(outcome, *BUFFERS, size=4)[2] == [int(word) for word in re.search("expect: (.*)", text)[1].split()]


def test_ordinary_control_flow_leaves_no_selector(tool):
    source = """kernel void k(global uint *io) {
        uint sum = 0;
        for (uint i = 0; i < io[0]; i++) {
            if (io[i] == 50) { sum += 1000; break; }
            switch (io[i]) { case 1: sum += 2; break; case 2: sum *= 3; break; default: sum++; }
            if (sum & 1) sum += 4; else sum += 8;
        }
        io[0] = sum;
    }"""
    outcome = tool.legalize(tool.opencl(source, "clang15-O0"))
    assert not re.search(r"OpPhi %uint( %uint_\d+ %\w+)+\n", outcome.text)
    assert outcome.text.count("OpSelectionMerge") == 3
    assert tool.run(outcome, [5, 1, 2, 50, 1])[0][0] == 1037


def test_indexing_with_size_t_needs_no_long_or_byte_types(tool, frontend):
    source = """kernel void k(global uint *out, global const uint *in, uint n) {
        size_t id = get_global_id(0);
        uint sum = 0;
        for (size_t i = 0; i < n; i++) sum += in[id * n + i];
        if (id >= n) return;
        for (global const uint *p = in; p < in + id; p++) sum += *p;
        out[id] = sum;
    }"""
    outcome = tool.legalize(tool.opencl(source, frontend))
    assert not outcome.features
    assert tool.run(outcome, [0] * 3, [1, 2, 4, 8, 0, 0], 2, size=3)[0] == [3, 13, 0]


@pytest.mark.parametrize(
    ("loop", "last"),
    [
        ("for (ulong i = n; i < 3ul * n; i += n) last = i;", 2 * 0xF0000000),
        ("for (ulong i = 0; i <= n; i += 0x50000000) last = i + 0x50000000;", 4 * 0x50000000),
        ("for (ulong i = n; i != 7 && last < 1ul << 32; i += 0x8000000) last = i;", 1 << 32),
        ("for (long i = (int)n; i < 5; i += 0x8000000) last = i;", 0),
        ("for (ulong i = n & 1; i-- != 5 && !last;) last = i;", 2**64 - 1),
    ],
)
def test_counters_that_outgrow_32_bits_are_not_narrowed(tool, frontend, loop, last):
    source = f"kernel void k(global ulong *out, uint n) {{ ulong last = 0; {loop} *out = last; }}"
    outcome = tool.legalize(tool.opencl(source, frontend))
    assert tool.run(outcome, [0, 0], 0xF0000000)[0] == [last & 0xFFFFFFFF, last >> 32]


def test_a_long_that_is_needed_whole_is_computed_once(tool, frontend):
    source = """kernel void k(global uint *io) {
        ulong hash = io[0] * 0x100000001b3ul;
        hash = (hash ^ io[1]) * 0x100000001b3ul;
        io[0] = hash;
        io[1] = hash >> 32;
    }"""
    outcome = tool.legalize(tool.opencl(source, frontend))
    assert outcome.text.count("OpIMul") == 2
    total = (5 * 0x100000001B3 ^ 7) * 0x100000001B3 % 2**64
    assert tool.run(outcome, [5, 7])[0] == [total % 2**32, total >> 32]


@pytest.mark.parametrize("part", ["last", "row[get_global_id(0)]", "far[get_global_id(0)]"])
def test_a_part_of_null_may_be_used_where_no_run_goes(tool, frontend, part):
    source = f"""typedef struct {{ uint row[4], last, far[4]; }} Record;
    kernel void k(global uint *io) {{
        volatile Record *none = 0;
        if (io[0] == 7) none->{part} += 2;
        io[0] = (size_t)&none->last;
    }}"""
    assert tool.run(tool.legalize(tool.opencl(source, frontend)), [1])[0] == [16]


@pytest.mark.parametrize(("choice", "after"), [(0, [0xFFFF, 11]), (1, [0x8003, 20])])
def test_the_top_bits_of_an_address_are_free_for_flags(tool, frontend, choice, after):
    source = """kernel void k(global uint *io) {
        uint own[2] = {10, 11};
        uint *volatile flagged[2] = {(uint *)((ulong)(uint *)own | 0xFFFFul << 48),
                                     (uint *)((ulong)(uint *)io | 0x8003ul << 48)};
        ulong next = (ulong)(flagged[io[0]] + 1);
        io[0] = next >> 48;
        io[1] = *(uint *)((long)(next << 16) >> 16);
    }"""
    assert tool.run(tool.legalize(tool.opencl(source, frontend)), [choice, 20])[0] == after


@pytest.mark.parametrize("address", ["4096", "((global char *)16 + *(global size_t *)io)"])
def test_any_other_number_is_no_pointer(tool, frontend, address):
    source = f"kernel void k(global uint *io) {{ *(volatile global uint *){address} = io[0]; }}"
    assert tool.refuse(tool.opencl(source, frontend)).errors == ["unknown-pointer"]


def test_bytes_within_words_need_no_16_bit_types(tool, frontend):
    source = """kernel void k(global uchar *bytes, uint at) { __builtin_memcpy(bytes + at, bytes + 8, 7); }"""
    outcome = tool.legalize(tool.opencl(source, frontend))
    assert "shaderInt16" not in outcome.features
    assert tool.run(outcome, [0, 0, 0x44332211, 0x88776655], 1)[0][:2] == [0x33221100, 0x77665544]


def test_a_pass_alone_does_not_guess_what_an_exported_function_is_given(tool):
    text = framed("""
OpCapability Linkage
OpDecorate %pick LinkageAttributes "pick" Export
%signature = OpTypeFunction %uint %bool %ptr_Function_uint %ptr_Function_uint
%pick = OpFunction %uint None %signature
%which = OpFunctionParameter %bool
%one = OpFunctionParameter %ptr_Function_uint
%other = OpFunctionParameter %ptr_Function_uint
%entry = OpLabel
%chosen = OpSelect %ptr_Function_uint %which %one %other
%value = OpLoad %uint %chosen
OpReturnValue %value
OpFunctionEnd
""")
    assert tool.refuse(tool.write(text, ".spvasm"), "--resolve-pointer-phis").errors == ["unsupported"]
