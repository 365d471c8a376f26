"""Pointers into what only shaders have: interface variables, matrices, descriptor arrays, images and samplers."""

import re
import struct

import pytest

from manual import framed

OUT = """
OpDecorate %Words ArrayStride 4
OpDecorate %Out Block
OpMemberDecorate %Out 0 Offset 0
OpDecorate %out DescriptorSet 0
OpDecorate %out Binding 2
%Words = OpTypeRuntimeArray %uint
%Out = OpTypeStruct %Words
%ptr_Out = OpTypePointer StorageBuffer %Out
%out = OpVariable %ptr_Out StorageBuffer
%out_0 = OpAccessChain %ptr_StorageBuffer_uint %out %uint_0 %uint_0
"""
PHYSICAL = "OpCapability Addresses\nOpMemoryModel Physical64 GLSL450\n"


def shader(tool, fragment):
    return tool.write(framed(fragment), ".spvasm")


def floats(*values):
    return struct.pack(f"<{len(values)}f", *values)


def edited(tool, glsl, stage, edit):
    """A legal GLSL shader whose assembly `edit` has made illegal."""
    text = tool.attempt(tool.glsl(glsl, stage)).text
    changed = edit(text)
    assert changed != text
    return tool.write("; Version: 1.5\n" + changed, ".spvasm")


def select_pointers(text):
    """Each select between two loads becomes a load through a select between their pointers."""
    loads = dict(re.findall(r"(%\w+) = OpLoad %\w+ (%\w+)", text))
    types = dict(re.findall(r"(%\w+) = Op(?:AccessChain|Variable) (%\w+)", text))

    def swap(found):
        result, kind, condition, first, second = found.groups()
        if first not in loads or second not in loads:
            return found[0]
        pointer = f"{result}_pointer"
        choice = f"{pointer} = OpSelect {types[loads[first]]} {condition} {loads[first]} {loads[second]}"
        return f"{choice}\n{result} = OpLoad {kind} {pointer}"

    return re.sub(r"(%\w+) = OpSelect (%\w+) (%\w+) (%\w+) (%\w+)", swap, text)


def declarations(text):
    return sorted(re.findall(r"Op(?:Member)?Decorate %[A-Za-z]\w* .*", text))


@pytest.mark.parametrize("condition", [0, 1])
def test_a_choice_between_columns_of_a_row_major_matrix(tool, variable_pointers, condition):
    module = shader(
        tool,
        OUT
        + """
OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 0
OpMemberDecorate %Data 0 RowMajor
OpMemberDecorate %Data 0 MatrixStride 16
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 3
%float = OpTypeFloat 32
%vec2 = OpTypeVector %float 2
%mat = OpTypeMatrix %vec2 3
%Data = OpTypeStruct %mat
%ptr_Data = OpTypePointer StorageBuffer %Data
%ptr_vec2 = OpTypePointer StorageBuffer %vec2
%ptr_float = OpTypePointer StorageBuffer %float
%data = OpVariable %ptr_Data StorageBuffer
%first = OpAccessChain %ptr_vec2 %data %uint_0 %uint_0
%last = OpAccessChain %ptr_vec2 %data %uint_0 %uint_2
%column = OpSelect %ptr_vec2 %condition %last %first
%cell = OpAccessChain %ptr_float %column %uint_1
%value = OpLoad %float %cell
%number = OpConvertFToU %uint %value
OpStore %out_0 %number""",
    )
    outcome = tool.legalize(module, variable_pointers)
    assert tool.run(outcome, [condition], [0], [0], floats(1, 2, 3, 0, 4, 5, 6, 0))[2] == [6 if condition else 4]


def test_a_padded_matrix_read_as_words_has_its_true_layout(tool):
    module = shader(
        tool,
        PHYSICAL
        + OUT
        + """
OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 0
OpMemberDecorate %Data 0 ColMajor
OpMemberDecorate %Data 0 MatrixStride 16
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 3
%float = OpTypeFloat 32
%vec2 = OpTypeVector %float 2
%mat = OpTypeMatrix %vec2 2
%Data = OpTypeStruct %mat
%ptr_Data = OpTypePointer StorageBuffer %Data
%data = OpVariable %ptr_Data StorageBuffer
%words = OpBitcast %ptr_StorageBuffer_uint %data
%word = OpPtrAccessChain %ptr_StorageBuffer_uint %words %input
%value = OpLoad %uint %word
OpStore %out_0 %value""",
    )
    assert tool.run(tool.legalize(module), [5], [0], [0], list(range(10, 18)))[2] == [15]

    column = "%ptr_vec2 = OpTypePointer StorageBuffer %vec2\n%column = OpAccessChain %ptr_vec2 %data %uint_0 %uint_1\n"
    text = module.read_text().replace("%main = OpFunction", column.splitlines()[0] + "\n%main = OpFunction")
    text = re.sub(r"(%words = OpBitcast \S+) %data", column.splitlines()[1] + r"\n\1 %column", text)
    assert tool.refuse(tool.write(text, ".spvasm")).errors == ["unsupported"]


@pytest.mark.parametrize("index", range(6))
def test_a_buffer_is_read_as_words_and_keeps_its_type(tool, index):
    module = shader(
        tool,
        PHYSICAL
        + OUT
        + """
OpDecorate %Pair ArrayStride 4
OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 0
OpMemberDecorate %Data 1 Offset 4
OpMemberDecorate %Data 2 Offset 12
OpMemberDecorate %Data 3 Offset 16
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 3
%float = OpTypeFloat 32
%vec2 = OpTypeVector %float 2
%Pair = OpTypeArray %uint %uint_2
%Data = OpTypeStruct %uint %Pair %float %vec2
%ptr_Data = OpTypePointer StorageBuffer %Data
%data = OpVariable %ptr_Data StorageBuffer
%words = OpBitcast %ptr_StorageBuffer_uint %data
%word = OpPtrAccessChain %ptr_StorageBuffer_uint %words %input
%value = OpLoad %uint %word
OpStore %out_0 %value
OpStore %word %uint_2""",
    )
    outcome = tool.legalize(module)
    data = [0x3F800000 + i for i in range(6)]
    results = tool.run(outcome, [index], [0], [0], data)
    assert results[2] == [data[index]]
    assert results[3] == [2 if i == index else word for i, word in enumerate(data)]
    assert outcome.text.count("Binding 3") == 1


def test_a_byte_store_into_a_buffer_of_floats_keeps_its_neighbours(tool):
    module = shader(
        tool,
        PHYSICAL
        + """
OpCapability Int8
%byte = OpTypeInt 8 0
%seven = OpConstant %byte 7
%ptr_byte = OpTypePointer StorageBuffer %byte
%bytes = OpBitcast %ptr_byte %word_b
%target = OpPtrAccessChain %ptr_byte %bytes %input
OpStore %target %seven""",
    )
    assert tool.run(tool.legalize(module), [2], [0x11223344])[1] == [0x11073344]


def test_a_parameter_of_the_wrong_storage_class(tool):
    module = shader(
        tool,
        """
%signature = OpTypeFunction %void %ptr_Function_uint
%double = OpFunction %void None %signature
%p = OpFunctionParameter %ptr_Function_uint
%body = OpLabel
%old = OpLoad %uint %p
%new = OpIMul %uint %old %uint_2
OpStore %p %new
OpReturn
OpFunctionEnd
%call = OpFunctionCall %void %double %word_b""",
    )
    assert tool.run(tool.legalize(module), [0], [21])[1] == [42]


STAGE_CHOICE = """#version 450
layout(location = 0) in vec4 near; layout(location = 1) in vec4 far; layout(location = 0) out vec4 colour;
layout(push_constant) uniform Push { vec4 tint; int mode; } push;
layout(binding = 0) uniform Light { mat4 turn; vec4 glow; } light;
void main() {
    vec4 pushed = push.tint, lit = light.glow;
    bool first = push.mode > 0;
    colour = mix(near, far, bvec4(first)) + mix(push.tint, light.glow, bvec4(first)) + pushed + lit;
}"""


@pytest.mark.parametrize("stage", ["vert", "frag"])
def test_choices_among_interface_variables_keep_the_interface(tool, stage, variable_pointers):
    def edit(text):
        vectors = dict(re.findall(r"(%\w+) = OpCompositeConstruct %v4bool (%\w+)", text))
        for vector, scalar in vectors.items():
            text = re.sub(rf"(OpSelect %\w+) {vector} ", rf"\1 {scalar} ", text)
        return select_pointers(text)

    module = edited(tool, STAGE_CHOICE, stage, edit)
    outcome = tool.legalize(module, variable_pointers)
    assert "OpSelect %_ptr" not in outcome.text
    assert outcome.text.count("OpSelectionMerge") == 2
    assert declarations(outcome.text) == declarations(module.read_text())


IMAGES = """; Version: 1.4
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %uv %colour %day %night %many %sampler
OpExecutionMode %main OriginUpperLeft
OpDecorate %uv Location 0
OpDecorate %colour Location 0
OpDecorate %day DescriptorSet 0
OpDecorate %day Binding 0
OpDecorate %night DescriptorSet 0
OpDecorate %night Binding 1
OpDecorate %many DescriptorSet 0
OpDecorate %many Binding 2
OpDecorate %sampler DescriptorSet 0
OpDecorate %sampler Binding 3
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%vec2 = OpTypeVector %float 2
%vec4 = OpTypeVector %float 4
%zero = OpConstant %float 0
%count = OpConstant %uint {count}
%Image = OpTypeImage %float 2D 0 0 0 1 Unknown
%Images = OpTypeArray %Image %count
%Sampler = OpTypeSampler
%Both = OpTypeSampledImage %Image
%ptr_Image = OpTypePointer UniformConstant %Image
%ptr_Images = OpTypePointer UniformConstant %Images
%ptr_Sampler = OpTypePointer UniformConstant %Sampler
%local_Image = OpTypePointer Function %Image
%ptr_in = OpTypePointer Input %vec2
%ptr_out = OpTypePointer Output %vec4
%signature = OpTypeFunction %void
%uv = OpVariable %ptr_in Input
%colour = OpVariable %ptr_out Output
%day = OpVariable %ptr_Image UniformConstant
%night = OpVariable %ptr_Image UniformConstant
%many = OpVariable %ptr_Images UniformConstant
%sampler = OpVariable %ptr_Sampler UniformConstant
%main = OpFunction %void None %signature
%start = OpLabel
%local = OpVariable %local_Image Function
%at = OpLoad %vec2 %uv
%x = OpCompositeExtract %float %at 0
%index = OpConvertFToU %uint %x
%is_day = OpFOrdLessThan %bool %x %zero
%one_of_many = OpAccessChain %ptr_Image %many %index
{choice}
%how = OpLoad %Sampler %sampler
%both = OpSampledImage %Both %image %how
%texel = {sample}
OpStore %colour %texel
OpReturn
OpFunctionEnd
"""
CHOICES = {
    "pointers": "%pointer = OpSelect %ptr_Image %is_day %day %night\n%image = OpLoad %Image %pointer",
    "values": "%a = OpLoad %Image %day\n%b = OpLoad %Image %night\n%image = OpSelect %Image %is_day %a %b",
    "local": """%a = OpLoad %Image %day
OpStore %local %a
OpSelectionMerge %join None
OpBranchConditional %is_day %join %dark
%dark = OpLabel
%b = OpLoad %Image %night
OpStore %local %b
OpBranch %join
%join = OpLabel
%image = OpLoad %Image %local""",
}
IMPLICIT = "OpImageSampleImplicitLod %vec4 %both %at"
EXPLICIT = "OpImageSampleExplicitLod %vec4 %both %at Lod %zero"


def images(tool, choice, sample, count=3):
    return tool.legalize(tool.write(IMAGES.format(choice=choice, sample=sample, count=count), ".spvasm"))


@pytest.mark.parametrize("choice", CHOICES)
def test_a_sample_with_derivatives_is_never_put_under_a_branch(tool, choice):
    text = images(tool, CHOICES[choice], IMPLICIT).text
    last_block = text.rsplit("OpLabel", 1)[1]
    assert last_block.count("OpImageSampleImplicitLod") == text.count("OpImageSampleImplicitLod") == 2


@pytest.mark.parametrize("choice", CHOICES)
def test_other_samples_branch(tool, choice):
    blocks = images(tool, CHOICES[choice], EXPLICIT).text.split("OpLabel")
    assert [block.count("OpImageSampleExplicitLod") for block in blocks if "OpImageSample" in block] == [1, 1]


@pytest.mark.parametrize(("count", "samples", "is_non_uniform"), [(3, 4, False), (100, 2, True)])
def test_a_choice_that_includes_an_array_of_images(tool, count, samples, is_non_uniform):
    choice = "%pointer = OpSelect %ptr_Image %is_day %day %one_of_many\n%image = OpLoad %Image %pointer"
    outcome = images(tool, choice, EXPLICIT, count)
    assert outcome.text.count("OpImageSampleExplicitLod") == samples
    assert ("shaderSampledImageArrayNonUniformIndexing" in outcome.features) == is_non_uniform


@pytest.mark.parametrize(("count", "is_non_uniform"), [(2, False), (100, True)])
def test_a_choice_within_an_array_of_buffers(tool, count, is_non_uniform, variable_pointers):
    module = shader(
        tool,
        f"""
OpDecorate %buffers DescriptorSet 0
OpDecorate %buffers Binding 2
%count = OpConstant %uint {count}
%Buffers = OpTypeArray %Buffer %count
%ptr_Buffers = OpTypePointer StorageBuffer %Buffers
%buffers = OpVariable %ptr_Buffers StorageBuffer
%first = OpAccessChain %ptr_StorageBuffer_uint %buffers %uint_0 %uint_0
%second = OpAccessChain %ptr_StorageBuffer_uint %buffers %uint_1 %uint_0
%chosen = OpSelect %ptr_StorageBuffer_uint %condition %first %second
OpStore %chosen %uint_2""",
    )
    outcome = tool.legalize(module, variable_pointers)
    assert ("shaderStorageBufferArrayNonUniformIndexing" in outcome.features) == is_non_uniform
    chains = re.findall(r"OpAccessChain \S+ %buffers (\S+)", outcome.text)
    assert len(chains) == 1 if is_non_uniform else chains == ["%uint_0", "%uint_1"]


def test_device_pointers_stay_as_they_are(tool):
    glsl = """#version 450
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430) buffer Node { Node next; uint value; };
layout(push_constant) uniform Push { Node head; uint flag; } push;
layout(binding = 0) buffer Out { uint total; };
void main() {
    uint odd = 0, even = 1;
    Node node = push.head.next;
    total = mix(odd, even, push.flag > 0) + node.next.value;
}"""
    module = edited(tool, glsl, "comp", select_pointers)
    outcome = tool.legalize(module, "--physical-storage-buffer")
    assert outcome.report["status"] == "legalized"
    assert outcome.text.count("Aligned") == module.read_text().count("Aligned")
    assert declarations(outcome.text) == declarations(module.read_text())


@pytest.mark.parametrize("start", range(5))
def test_returns_from_nested_loops_and_a_switch_keep_their_merges(tool, start):
    glsl = """#version 450
layout(binding = 0) buffer Data { uint words[]; };
uint find(inout uint steps, uint wanted) {
    for (uint i = 0; i < 4; i++) {
        for (uint j = 0; j < 4; j++) {
            steps++;
            switch (i * 4 + j - wanted) { case 0: return i * 10 + j; case 77: break; default: continue; }
        }
        if (wanted == 4 * i + 100) return 1; else if (wanted > 200) return 2;
    }
    if (wanted > 50) return 3; else return 4;
}
void main() {
    uint steps[2] = {0, 0}, counter = 0, total = 0;
    for (uint n = 0; n < 2; total += find(counter, words[0] + n), n++) {}
    words[1] = total;
    words[2] = steps[1];
}"""

    def edit(text):
        chain = "%cell = OpAccessChain %_ptr_Function_uint %steps_0 %int_1\n"
        return re.sub(r"(.*OpFunctionCall %uint \S+) %param ", chain + r"\1 %cell ", text)

    def find(wanted):
        if wanted < 16:
            return wanted // 4 * 10 + wanted % 4, wanted + 1
        if wanted > 200 or wanted in (100, 104, 108, 112):
            return (2, 4) if wanted > 200 else (1, wanted - 96)
        return 3 if wanted > 50 else 4, 16

    wanted = [6, 15, 104, 300, 60][start]
    outcome = tool.legalize(edited(tool, glsl, "comp", edit))
    assert [rewrite["kind"] for rewrite in outcome.report["rewrites"]].count("inlined-call") == 1
    assert "structurized" not in [rewrite["kind"] for rewrite in outcome.report["rewrites"]]
    (first, first_steps), (second, second_steps) = find(wanted), find(wanted + 1)
    assert tool.run(outcome, [wanted, 0, 0])[0] == [wanted, first + second, first_steps + second_steps]


def test_a_local_with_a_buffers_layout_gets_a_type_without_one(tool):
    text = framed("""
%ptr_local = OpTypePointer Function %Buffer
%copy = OpVariable %ptr_local Function
OpCopyMemory %copy %buffer_a
%whole = OpLoad %Buffer %copy
OpStore %buffer_b %whole""")
    outcome = tool.legalize(tool.write(text.replace("Version: 1.4", "Version: 1.5"), ".spvasm"))
    assert tool.run(outcome, [9], [0])[1] == [9]


def test_a_choice_past_an_array_of_unknown_length_is_refused(tool):
    module = shader(
        tool,
        """
%length = OpSpecConstant %uint 4
%Row = OpTypeArray %uint %length
%Holder = OpTypeStruct %Row %uint %uint
%ptr_Holder = OpTypePointer Function %Holder
%holder = OpVariable %ptr_Holder Function
%first = OpAccessChain %ptr_Function_uint %holder %uint_1
%second = OpAccessChain %ptr_Function_uint %holder %uint_2
%chosen = OpSelect %ptr_Function_uint %condition %first %second
OpStore %chosen %input""",
    )
    assert tool.refuse(module).errors == ["unsupported"]


LOCAL_BLOCKS = """
%Blocks = OpTypeArray %Buffer %uint_2
%ptr_Blocks = OpTypePointer Function %Blocks
%blocks = OpVariable %ptr_Blocks Function
%first = OpAccessChain %ptr_Function_uint %blocks %uint_0 %uint_0
%second = OpAccessChain %ptr_Function_uint %blocks %uint_1 %uint_0
OpStore %first %input
OpStore %second %uint_2
%copy = OpBitcast %ptr_Function_uint %first
%value = OpLoad %uint %copy
OpStore %word_b %value
"""


def test_a_local_array_of_blocks_is_no_array_of_buffers(tool):
    assert tool.run(tool.legalize(shader(tool, PHYSICAL + LOCAL_BLOCKS)), [9], [0])[1] == [9]


def test_one_type_for_both_kinds_of_array_is_refused(tool):
    buffers = "%ptr_buffers = OpTypePointer StorageBuffer %Blocks\n%buffers = OpVariable %ptr_buffers StorageBuffer\n"
    assert tool.refuse(shader(tool, PHYSICAL + LOCAL_BLOCKS + buffers)).errors == ["unsupported"]


BUFFER_ARRAY = """
OpDecorate %buffers DescriptorSet 0
OpDecorate %buffers Binding 2
%count = OpConstant %uint 4
%Buffers = OpTypeArray %Buffer %count
%ptr_Buffers = OpTypePointer StorageBuffer %Buffers
%buffers = OpVariable %ptr_Buffers StorageBuffer
"""
THROUGH_CAST = """
%array = OpBitcast %ptr_Buffers %pointer
%word = OpAccessChain %ptr_StorageBuffer_uint %array %uint_2 %uint_0
OpStore %word %uint_2"""


@pytest.mark.parametrize("making", ["OpCopyObject {} %word_a", "OpSelect {} %condition %word_a %word_b"])
def test_plain_data_is_not_cast_to_an_array_of_buffers(tool, making):
    pointer = "%pointer = " + making.format("%ptr_StorageBuffer_uint")
    assert tool.refuse(shader(tool, PHYSICAL + BUFFER_ARRAY + pointer + THROUGH_CAST)).errors == ["unsupported"]


def test_an_array_of_buffers_may_start_at_a_later_one(tool):
    second = "%pointer = OpAccessChain %ptr_StorageBuffer_uint %buffers %uint_1 %uint_0"
    text = tool.legalize(shader(tool, PHYSICAL + BUFFER_ARRAY + second + THROUGH_CAST)).text
    assert re.findall(r"OpAccessChain \S+ %buffers (\S+)", text) == ["%uint_3"]


def test_a_cast_of_an_array_of_buffers_leads_into_the_first(tool):
    cast = BUFFER_ARRAY + "%word = OpBitcast %ptr_StorageBuffer_uint %buffers\nOpStore %word %uint_2"
    text = tool.legalize(shader(tool, PHYSICAL + cast)).text
    assert re.findall(r"OpAccessChain \S+ %buffers (\S+)", text) == ["%uint_0"]


def test_a_whole_array_of_buffers_is_not_loaded_through_a_cast(tool):
    second = """%pointer = OpAccessChain %ptr_StorageBuffer_uint %buffers %uint_1 %uint_0
%array = OpBitcast %ptr_Buffers %pointer
%all = OpLoad %Buffers %array Volatile"""
    outcome = tool.refuse(shader(tool, PHYSICAL + BUFFER_ARRAY + second))
    assert outcome.errors == ["unsupported"]
    assert "a whole array of blocks" in outcome.stderr
