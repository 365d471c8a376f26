"""The text of diagnostics, and the examples of docs/diagnostics.md.

The expected texts are in testdata/diagnostics. SPVL_ACCEPT=1 rewrites them; read the difference before committing it.
"""

import os
import re

import pytest

import manual

SECTIONS = manual.sections()
WITH_EXAMPLES = [code for code in SECTIONS if code != "internal-error"]

LIST = """\
struct Node {
    global Node *next;
    uint value;
    global Node *after() global { return next; }
};
uint value_of(global Node *node) { return node->value; }
uint pick(global Node *nodes, uint which) {
    global Node *found = nodes->after();
    return value_of(which ? found : nodes);
}
kernel void k(global Node *nodes, global uint *out) { *out = pick(nodes, *out); }
"""


def assert_prints(outcome, module, name):
    text = re.sub(rf"{re.escape(str(module.parent))}/\d+", "input", outcome.stderr)
    expected = manual.DATA / f"{name}.txt"
    if os.environ.get("SPVL_ACCEPT"):
        expected.write_text(text)
    assert text == expected.read_text()


def diagnostics(outcome, code):
    return [item for item in outcome.report["diagnostics"] if item["code"] == code]


def test_every_code_in_the_source_has_a_section():
    sources = [path for folder in ("api", "core", "passes") for path in (manual.ROOT / folder).rglob("*.c")]
    text = "".join(path.read_text() for path in sources)
    direct = re.findall(r'spvl_(?:error|fail|warn|violate)\(\s*[^,]+,\s*"([^"]+)"', text)
    assert set(direct) <= set(SECTIONS)
    assert [code for code in SECTIONS if f'"{code}"' not in text] == []


@pytest.mark.parametrize("code", SECTIONS)
def test_explain_prints_the_section(tool, code):
    done = tool.call(f"--explain={code}")
    assert SECTIONS[code].paragraph("Rule")
    assert SECTIONS[code].paragraph("Help")
    assert done.stdout.decode().split() == [code, *re.sub(r"```\w*", "", SECTIONS[code].text).split()]


@pytest.mark.parametrize("code", WITH_EXAMPLES)
def test_the_failing_example(tool, code):
    section, (example, _) = SECTIONS[code], SECTIONS[code].examples
    module, mend = example.build(tool), section.paragraph("Mend")
    outcome = tool.attempt(module, *example.flags, *(["--check"] if mend else []))
    first = diagnostics(outcome, code)[0]
    assert outcome.status == (first["severity"] == "error")
    assert f"{first['rule']}.".lower() == section.paragraph("Rule").lower()
    assert_prints(outcome, module, code)
    if mend:
        assert first["mendable"]
        assert not outcome.output.exists()
        assert tool.attempt(tool.legalize(module, *example.flags).output, *example.flags, "--check").status == 0


@pytest.mark.parametrize("code", WITH_EXAMPLES)
def test_the_mended_example(tool, code):
    _, example = SECTIONS[code].examples
    outcome = tool.legalize(example.build(tool), *example.flags)
    assert outcome.stderr == ""
    if SECTIONS[code].paragraph("Mend"):
        assert outcome.report["status"] == "unchanged"


@pytest.mark.parametrize("frontend", ["clang22-O0", "clang15-O0-g"])
def test_a_pointers_story(tool, frontend):
    module = tool.cxx(LIST, frontend)
    assert_prints(tool.refuse(module), module, f"story-{frontend}")


def test_the_story_starts_at_the_buffer_for_every_frontend(tool, frontend):
    (error,) = diagnostics(tool.refuse(tool.cxx(LIST, frontend)), "unknown-pointer")
    assert "from memory that the host can write" in error["notes"][0]["message"]
    assert "OpLoad" in error["notes"][0]["disassembly"]


def test_the_source_line_and_caret(tool):
    source = "uint f(uint n) {\n\tuint é = *(uint *)n;\n}"
    lines = ['%file = OpString "f.cl"', "OpSource OpenCL_C 200000 %file SOURCE", "OpLine %file 2 12"]
    access = ["%p = OpBitcast %ptr_Function_uint %input", "%v = OpLoad %uint %p", "OpStore %word_b %v"]
    module = tool.assemble(manual.framed("\n".join(lines + access)).replace("SOURCE", f'"{source}"'))
    heading, line, caret = tool.refuse(module).stderr.splitlines()[:3]
    assert heading.startswith("f.cl:2:12: error: in main: ")
    assert line == "    2 |  uint é = *(uint *)n;"
    assert caret == "      |           ^"


def test_independent_faults_are_each_listed_once(tool):
    module = tool.opencl(
        """
        uint follow(global uint *global *p) { return **p; }
        static uint unreached(global uint *global *p) { return p[1][1]; }
        kernel void k(global uint *global *a, global uint *out) { out[0] = follow(a) + follow(a + 1); *a[2] = 1; }
        """,
        "clang15-O0",
    )
    found = tool.refuse(module).report["diagnostics"]
    assert sorted((item["code"], item["function"]) for item in found) == [
        ("unknown-pointer", "follow"),
        ("unknown-pointer", "k"),
    ]


def test_uses_of_one_pointer_are_one_fault(tool):
    module = tool.opencl("kernel void k(global uint *global *a) { global uint *p = *a; p[0] = p[1]; }", "clang15-O0")
    (error,) = tool.refuse(module).report["diagnostics"]
    assert error["notes"][-1]["message"] == "it is also used here"


def test_check_prints_only_the_first_of_very_many(tool):
    choices = "".join(f"%p{i} = OpSelect %ptr_Function_uint %condition %local_a %local_b\n" for i in range(130))
    outcome = tool.attempt(tool.write(manual.framed(choices)), "--check")
    assert (outcome.stderr.count("[pointer-choice]"), len(outcome.errors)) == (100, 130)
    assert outcome.stderr.endswith("; the report lists 30 more mendable errors like those above\n")


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("OpDecorate %buffer_b Binding 1", ""),
        ("OpExecutionMode %main LocalSize 1 1 1", ""),
        ("%buffer_b Binding 1", "%buffer_b Binding 1 OpDecorate %buffer_b Index 0"),
        ("%Buffer 0 Offset 0", "%Buffer 0 Offset 1"),
    ],
)
def test_a_fault_in_a_physical_shaders_interface_is_not_our_bug(tool, right, wrong):
    text = manual.framed("OpCapability Addresses\nOpMemoryModel Physical64 GLSL450\nOpStore %word_b %input")
    outcome = tool.refuse(tool.write(text.replace(right, wrong)))
    assert outcome.errors == ["vulkan-rule"]
    assert "\\x0a" not in outcome.stderr


def test_check_says_why_a_function_cannot_return_a_pointer_and_what_was_done(tool):
    module = tool.cxx(
        """
        struct Vec { uint v[4]; uint &at(int i) { return v[i]; } };
        kernel void k(global uint *x) { Vec v = {{1, 2, 3, 4}}; v.at(x[0]) = 9; x[0] = v.at(x[1]); }
        """,
        "clang22-O0",
    )
    outcome = tool.attempt(module, "--check")
    (broken,) = diagnostics(outcome, "pointer-return")
    assert (outcome.status, broken["function"], broken["mendable"]) == (1, "Vec::at(int)", True)
    assert "inlined" in broken["help"]
    assert any("inlined Vec::at(int)" in rewrite["message"] for rewrite in outcome.report["rewrites"])


def test_check_gives_the_cost_in_features(tool):
    module = tool.write(
        manual.framed("%p = OpSelect %ptr_StorageBuffer_uint %condition %word_a %word_b\nOpStore %p %uint_1")
    )
    *_, mend, summary = tool.attempt(module, "--check").stderr.splitlines()
    assert mend.endswith("; the device then needs variablePointers, variablePointersStorageBuffer")
    assert summary.endswith("for a device that has variablePointers, variablePointersStorageBuffer")
    assert "with no further device feature" in tool.attempt(module, "--check", "--variable-pointers=never").stderr


def test_check_tells_what_can_be_mended_from_what_cannot(tool):
    module = manual.ROOT / "testdata" / "shader" / "refuse_int_to_pointer.spvasm"
    outcome = tool.attempt(module, "--check")
    mendable = {item["code"]: item.get("mendable", False) for item in outcome.report["diagnostics"]}
    assert [mendable[code] for code in ("physical-addressing", "pointer-cast", "unknown-pointer")] == [
        True,
        False,
        False,
    ]
    assert "cannot be mended" in outcome.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        (b"_ZNU3AS44Ring6fullerERU3AS4S_PU3AS1j", "Ring::fuller(Ring&, unsigned int global*)"),
        (b"mix(f1;f1;", "mix"),
        (b"_Znot a mangled name", "_Znot a mangled name"),
        (b"\x1b[2J\x07\r\xc2\x9b%s%n", r"\x1b[2J\x07\x0d\xc2\x9b%s%n"),
        (b"caf\xc3\xa9 \xff\xc0\x80\xed\xa0\x80\xe2\x80\xae", r"café \xff\xc0\x80\xed\xa0\x80\xe2\x80\xae"),
    ],
)
def test_names_are_demangled_and_stay_text(tool, name, shown):
    text = manual.framed(SECTIONS["pointer-return"].examples[0].text).encode().replace(b'"get"', b'"' + name + b'"')
    outcome = tool.attempt(tool.write(text), "--check")
    assert f"error: in {shown}: " in outcome.stderr
    assert outcome.stderr.replace("\n", "").isprintable()
    assert diagnostics(outcome, "pointer-return")[0]["function"]
