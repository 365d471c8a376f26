"""The JSON report: its schema, its places, the requirements, and the reflection that mirrors it."""

import json
import re

import jsonschema
import pytest

import manual

SCHEMA = jsonschema.Draft202012Validator(json.loads((manual.ROOT / "docs" / "report.schema.json").read_text()))

KERNELS = """
global uint counter = 0x01020304;
constant sampler_t wrap = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
typedef struct { uint words[40]; } Big;
kernel void mixed(global uint *x, local ulong *scratch, uchar c, uint n) {
    scratch[n] = c;
    *x = scratch[0] + counter++;
}
kernel void big(Big big, global uint *x) { *x = big.words[*x] + get_work_dim(); }
__attribute__((reqd_work_group_size(4, 2, 1)))
kernel void pictures(read_only image2d_t in, write_only image2d_t out, sampler_t s) {
    write_imagef(out, (int2)(0), read_imagef(in, wrap, (float2)(0)));
}
"""


EXTENSIONS = [
    "EXT_shader_atomic_int64",
    "EXT_shader_explicit_arithmetic_types_int64",
    "EXT_shader_atomic_float",
    "EXT_shader_8bit_storage",
    "EXT_scalar_block_layout",
    "EXT_null_initializer",
    "KHR_shader_subgroup_arithmetic",
]


def glsl(declarations, body):
    enabled = "".join(f"#extension GL_{name} : require\n" for name in EXTENSIONS)
    return f"#version 450\n{enabled}{declarations}\nvoid main() {{ {body} }}\n"


def buffer(members, layout="std430"):
    return f"layout(binding = 0, {layout}) buffer B {{ {members} }};"


def uniform(members, layout):
    return buffer("uint n;") + f"struct S {{ vec3 v; }}; layout(binding = 1, {layout}) uniform U {{ {members} }};"


def test_the_schema_is_one():
    SCHEMA.check_schema(SCHEMA.schema)
    assert not SCHEMA.is_valid({"schema": 1})


@pytest.mark.parametrize("flags", [[], ["--check"]], ids=["run", "check"])
@pytest.mark.parametrize("code", ["pointer-return", "variable-pointer", "unknown-pointer", "recursion", "not-spirv"])
def test_reports_on_the_manuals_examples_fit_the_schema(tool, code, flags):
    for example in manual.sections()[code].examples:
        SCHEMA.validate(tool.attempt(example.build(tool), *flags).report)


@pytest.mark.parametrize("flags", [[], ["--physical-storage-buffer"]], ids=["descriptors", "addresses"])
def test_an_interface_fits_the_schema(tool, flags):
    report = tool.legalize(tool.opencl(KERNELS, "clang15-O2-g"), *flags).report
    SCHEMA.validate(report)
    assert [entry["name"] for entry in report["entry_points"]] == ["mixed", "big", "pictures"]
    assert set(report["requires"]["reasons"]) == {*report["requires"]["features"], *report["requires"]["properties"]}


def test_a_refused_module_lists_its_entry_points(tool):
    report = tool.refuse(manual.sections()["recursion"].examples[0].build(tool)).report
    assert (report["status"], [entry["name"] for entry in report["entry_points"]]) == ("refused", ["k"])


def test_a_name_that_is_not_utf8(tool):
    outcome = tool.legalize(tool.write(manual.framed("").encode().replace(b'"main"', b'"m\xff\x01\\"\xc3\xa9"')))
    assert json.loads(outcome.report_path.read_bytes())["entry_points"] == [{"name": 'm\ufffd\x01"é'}]


def test_rewrites_and_reasons_name_the_inputs_ids_and_lines(tool):
    fragment = """
        %file = OpString "pick.comp"
        OpLine %file 12 9
        %700 = OpSelect %ptr_StorageBuffer_uint %condition %word_a %word_b
        OpStore %700 %uint_1
    """
    report = tool.legalize(tool.assemble(manual.framed(fragment))).report
    place = {"id": 700, "function": "main", "location": {"file": "pick.comp", "line": 12, "column": 9}}
    assert place.items() <= report["requires"]["reasons"]["variablePointers"].items()
    assert any(place.items() <= rewrite.items() for rewrite in report["rewrites"])


@pytest.mark.parametrize(
    ("declarations", "body", "features"),
    [
        (buffer("uint n;"), "atomicAdd(n, 1);", []),
        (buffer("uint64_t n;"), "atomicAdd(n, 1);", ["shaderBufferInt64Atomics", "shaderInt64"]),
        ("shared uint64_t n;", "atomicAdd(n, 1);", ["shaderInt64", "shaderSharedInt64Atomics"]),
        ("shared float x;", "atomicAdd(x, 1.0);", ["shaderSharedFloat32AtomicAdd"]),
        (buffer("uint n; uint8_t b;"), "n = uint(b);", ["storageBuffer8BitAccess"]),
        (buffer("vec3 v[];", "scalar"), "v[1] = v[0];", ["scalarBlockLayout"]),
        (buffer("vec2 a; vec3 v;", "scalar"), "a = v.xy;", ["scalarBlockLayout"]),
        (buffer("mat3 m;", "scalar"), "m[0] = m[1];", ["scalarBlockLayout"]),
        (buffer("float a; vec3 v;", "scalar"), "a = v.x;", []),
        (uniform("uint u[3];", "std430"), "n = u[n];", ["uniformBufferStandardLayout"]),
        (uniform("uint u[3]; S s; mat2 m; float f;", "std140"), "n = u[n];", []),
        ("shared uint n = {};", "n++;", ["shaderZeroInitializeWorkgroupMemory"]),
    ],
)
def test_features(tool, declarations, body, features):
    outcome = tool.attempt(tool.glsl(glsl(declarations, body)))
    assert (outcome.report["status"], sorted(outcome.features)) == ("unchanged", features)


@pytest.mark.parametrize(
    ("stage", "feature"), [("frag", "fragmentStoresAndAtomics"), ("vert", "vertexPipelineStoresAndAtomics")]
)
def test_a_writable_buffer_in_a_graphics_stage(tool, stage, feature):
    assert tool.legalize(tool.glsl(glsl(buffer("uint n;"), "n = 1;"), stage)).features == [feature]
    assert tool.legalize(tool.glsl(glsl(buffer("readonly uint n;"), "uint copy = n;"), stage)).features == []


def test_properties_stand_apart_from_features(tool):
    source = glsl(buffer("uint n;"), "n = subgroupAdd(n);")
    requires = tool.legalize(tool.glsl(source)).report["requires"]
    assert requires["features"] == []
    assert requires["properties"] == ["VK_SUBGROUP_FEATURE_BASIC_BIT", "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"]


def read_reflection(text):
    """Each instruction's name and operands, with constants, strings, kernels and argument names put in."""
    values = {id_: int(number) for id_, number in re.findall(r"(%\w+) = OpConstant %uint (\d+)", text)}
    values |= dict(re.findall(r'(%\w+) = OpString "(.*)"', text))
    (set_,) = re.findall(r'(%\w+) = OpExtInstImport "NonSemantic.ClspvReflection', text)
    found = []
    for id_, name, operands in re.findall(rf"(%\w+) = OpExtInst %void {set_} (\w+) (.*)", text):
        operands = [values[operand] for operand in operands.split()[name == "Kernel" :]]
        values[id_] = operands[0]
        if name != "ArgumentInfo":
            found.append((name, *operands))
    return found


def expected_reflection(entry):
    names = {"push_constant": "PodPushConstant", "uniform_member": "PodUniform"}
    yield ("Kernel", entry["name"], len(entry["arguments"]))
    for argument in entry["arguments"]:
        name = names.get(argument["kind"], argument["kind"].title().replace("_", ""))
        if argument["kind"] == "device_address":
            name = "PointerUniform" if "binding" in argument else "PointerPushConstant"
            argument = {**argument, "size": 8}
        keys = ("index", "set", "binding", "offset", "size", "spec_id", "element_size", "name")
        yield (f"Argument{name}", entry["name"], *(argument[key] for key in keys if key in argument))
    if "workgroup_size" in entry:
        yield ("PropertyRequiredWorkgroupSize", entry["name"], *entry["workgroup_size"])


@pytest.mark.parametrize("flag", ["--target-env=vulkan1.1", "--target-env=vulkan1.3", "--physical-storage-buffer"])
def test_the_reflection_says_what_the_report_does(tool, flag):
    module = tool.opencl(KERNELS, "clang15-O2", ["-cl-std=CL2.0", "-fno-discard-value-names"])
    outcome = tool.legalize(module, "--clspv-reflection", flag)
    report = outcome.report
    (variables,), (sampler,) = report["buffers"], report["samplers"]
    assert read_reflection(outcome.text) == [
        *(instruction for entry in report["entry_points"] for instruction in expected_reflection(entry)),
        ("SpecConstantWorkgroupSize", 0, 1, 2),
        ("SpecConstantWorkDim", report["entry_points"][1]["work_dim_spec_id"]),
        ("ProgramScopeVariablesStorageBuffer", variables["set"], variables["binding"], "04030201"),
        ("LiteralSampler", sampler["set"], sampler["binding"], 0x27),
    ]
    assert report["entry_points"][0]["arguments"][0]["name"] == "x"


def test_a_module_with_reflection_runs_and_is_legal(tool):
    outcome = tool.legalize(tool.opencl("kernel void k(global uint *x, uint n) { *x += n; }"), "--clspv-reflection")
    assert tool.run(outcome, [4], 3)[0] == [7]
    assert tool.legalize(outcome.output, "--clspv-reflection").report["status"] == "unchanged"
