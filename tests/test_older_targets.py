"""A module in a newer SPIR-V than its target takes."""

import pytest

OLDER = ["--target-env=vulkan1.0", "--target-env=vulkan1.1", "--target-env=vulkan1.2"]
WORDS = "layout(binding = 0) buffer Words { uint words[]; };\n"
IMAGES = """layout(binding = 0, r32ui) uniform uimage2D to;
layout(binding = 1) uniform isampler2D from;
void main() { imageStore(to, ivec2(0), uvec4(textureLod(from, vec2(0), 0)) + imageLoad(to, ivec2(1))); }"""


def newest(tool, text, stage="comp", extension=None):
    required = f"#extension {extension} : require\n" if extension else ""
    return tool.glsl(f"#version 460\n{required}{text}", stage, "vulkan1.3")


def newest_assembly(tool, text, old, new):
    assembly = tool.legalize(newest(tool, text), "--target-env=vulkan1.3").text
    assert old in assembly
    return tool.assemble(assembly.replace(old, new), "1.6")


def test_an_older_target_gets_struct_copies_and_choices_spelled_out(tool):
    source = """#version 450
    struct Pair { uint first; uvec2 rest; };
    layout(binding = 0) buffer Pairs { Pair pairs[3]; };
    void main() {
        Pair a = pairs[0], b = pairs[1];
        pairs[2] = a.first > b.first ? a : b;
    }"""
    module = tool.glsl(source)
    assert "OpCopyLogical" in tool.legalize(module).text
    outcome = tool.legalize(module, "--target-env=vulkan1.1")
    assert tool.run(outcome, [1, 0, 2, 3, 4, 0, 5, 6, 0, 0, 0, 0])[0][8:] == [4, 0, 5, 6]


@pytest.mark.parametrize("flags", [[], ["--skip-validation"]])
@pytest.mark.parametrize(
    ("stage", "extension", "code", "target"),
    [
        ("task", "GL_EXT_mesh_shader", "EmitMeshTasksEXT(1, 1, 1);", "vulkan1.1"),
        ("comp", "GL_KHR_shader_subgroup_basic", "subgroupBarrier(); if (subgroupElect()) return;", "vulkan1.0"),
    ],
)
def test_what_an_older_target_lacks_is_refused(tool, stage, extension, code, target, flags):
    module = tool.glsl(f"#version 450\n#extension {extension} : require\nvoid main() {{ {code} }}", stage)
    assert tool.refuse(module, f"--target-env={target}", *flags).errors == ["spirv-version"]


@pytest.mark.parametrize("target", OLDER)
@pytest.mark.parametrize(("size", "specs"), [("local_size_x = 3", {}), ("local_size_x_id = 5", {5: 3})])
@pytest.mark.parametrize("value", ["3", "gl_WorkGroupSize.x"])
def test_a_workgroup_size_needs_no_maintenance4(tool, target, size, specs, value):
    module = newest(tool, f"layout({size}) in;\n{WORDS}void main() {{ words[gl_LocalInvocationIndex] = {value}; }}")
    assert "maintenance4" in tool.legalize(module, "--target-env=vulkan1.3").features
    outcome = tool.legalize(module, target)
    assert "maintenance4" not in outcome.features
    assert tool.run(outcome, [0] * 4, specs=specs)[0] == [3, 3, 3, 0]


@pytest.mark.parametrize("target", OLDER)
def test_image_operands_that_add_nothing_are_dropped(tool, target):
    text = tool.legalize(newest_assembly(tool, IMAGES, "ZeroExtend", "ZeroExtend|Nontemporal"), target).text
    assert "Nontemporal" not in text
    assert ("ZeroExtend" in text) == ("SignExtend" in text) == target.endswith("1.2")


@pytest.mark.parametrize("flags", [[], ["--skip-validation"]])
def test_an_image_is_not_given_another_sign(tool, flags):
    module = newest_assembly(tool, IMAGES, "SignExtend", "ZeroExtend")
    assert tool.refuse(module, "--target-env=vulkan1.1", *flags).errors == ["spirv-version"]


@pytest.mark.parametrize("target", OLDER)
def test_loop_hints_are_dropped(tool, target):
    hints = "dont_unroll, dependency_length(4), min_iterations(2)"
    loop = f"[[{hints}]] for (uint i = 0; i < words[0]; i++) words[1] += i;"
    attributes = "#extension GL_EXT_control_flow_attributes2 : enable\n"
    module = newest(tool, f"{attributes}{WORDS}void main() {{ {loop} }}", extension="GL_EXT_control_flow_attributes")
    outcome = tool.legalize(module, target)
    assert "DontUnroll" in outcome.text
    assert tool.run(outcome, [5, 0])[0] == [5, 10]


@pytest.mark.parametrize(
    ("stage", "extension", "code", "needed"),
    [
        ("frag", None, "if (gl_FragCoord.x > 1) discard;", "SPV_KHR_terminate_invocation"),
        ("frag", "GL_EXT_demote_to_helper_invocation", "demote;", "SPV_EXT_demote_to_helper_invocation"),
        ("vert", "GL_EXT_device_group", "gl_PointSize = gl_DeviceIndex;", "SPV_KHR_device_group"),
    ],
)
def test_what_became_core_gets_its_extension(tool, stage, extension, code, needed):
    text = tool.legalize(newest(tool, f"void main() {{ {code} }}", stage, extension), "--target-env=vulkan1.3").text
    module = tool.assemble(text.replace(f'OpExtension "{needed}"', ""), "1.6")
    assert needed in tool.legalize(module, "--target-env=vulkan1.0").text


def test_a_broadcast_from_any_invocation_is_refused(tool):
    source = WORDS + "void main() { words[0] = subgroupBroadcast(words[0], words[1]); }"
    module = newest(tool, source, extension="GL_KHR_shader_subgroup_ballot")
    assert "subgroupBroadcastDynamicId" in tool.legalize(module).features
    assert tool.refuse(module, "--target-env=vulkan1.1").errors == ["spirv-version"]


def test_anything_else_that_is_too_new_is_blamed_on_the_version(tool):
    module = newest(tool, "void main() { gl_Layer = 1; }", "vert", "GL_ARB_shader_viewport_layer_array")
    assert tool.refuse(module, "--target-env=vulkan1.1").errors == ["spirv-version"]
