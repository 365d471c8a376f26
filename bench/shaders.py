"""Shader modules of any size, in the style of a C++ frontend, that spirv-opt can legalize too.

Each unit is this program, with constants of its own, and main passes a value through all of them:

    struct Row { uint items[4]; };
    struct Cursor { uint *at; uint weight; };
    uint &item(Row *row, uint index) { return row->items[index]; }
    void bump(Cursor *cursor, uint by) { *cursor->at += by * cursor->weight; }
    uint unit(uint x) {
        Row row = {x, x + salt, x * salt, x ^ salt};
        Cursor cursor = {&item(&row, x & 3), salt};
        for (uint i = 0; i < 4; i++)
            bump(&cursor, item(&row, i));
        return item(&row, 0) + item(&row, 3) + *cursor.at;
    }
"""

MASK = 0xFFFFFFFF
INVOCATIONS = 4

HEADER = """; spirv: 1.3
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %id
OpExecutionMode %main LocalSize 4 1 1
OpDecorate %id BuiltIn LocalInvocationIndex
OpDecorate %words ArrayStride 4
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpDecorate %out DescriptorSet 0
OpDecorate %out Binding 0
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%three = OpConstant %uint 3
%four = OpConstant %uint 4
%words = OpTypeRuntimeArray %uint
%Block = OpTypeStruct %words
%items = OpTypeArray %uint %four
%Row = OpTypeStruct %items
%uint_ptr = OpTypePointer Function %uint
%Cursor = OpTypeStruct %uint_ptr %uint
%uint_ptr_ptr = OpTypePointer Function %uint_ptr
%Row_ptr = OpTypePointer Function %Row
%Cursor_ptr = OpTypePointer Function %Cursor
%input_ptr = OpTypePointer Input %uint
%Block_ptr = OpTypePointer StorageBuffer %Block
%word_ptr = OpTypePointer StorageBuffer %uint
%item_type = OpTypeFunction %uint_ptr %Row_ptr %uint
%bump_type = OpTypeFunction %void %Cursor_ptr %uint
%unit_type = OpTypeFunction %uint %uint
%main_type = OpTypeFunction %void
%id = OpVariable %input_ptr Input
%out = OpVariable %Block_ptr StorageBuffer
"""

# Each @ becomes the unit's number.
UNIT = """
%item@ = OpFunction %uint_ptr None %item_type
%this@ = OpFunctionParameter %Row_ptr
%index@ = OpFunctionParameter %uint
%item_entry@ = OpLabel
%element@ = OpAccessChain %uint_ptr %this@ %zero %index@
OpReturnValue %element@
OpFunctionEnd

%bump@ = OpFunction %void None %bump_type
%self@ = OpFunctionParameter %Cursor_ptr
%by@ = OpFunctionParameter %uint
%bump_entry@ = OpLabel
%self_at@ = OpAccessChain %uint_ptr_ptr %self@ %zero
%self_weight@ = OpAccessChain %uint_ptr %self@ %one
%target@ = OpLoad %uint_ptr %self_at@
%weight@ = OpLoad %uint %self_weight@
%old@ = OpLoad %uint %target@
%scaled@ = OpIMul %uint %by@ %weight@
%new@ = OpIAdd %uint %old@ %scaled@
OpStore %target@ %new@
OpReturn
OpFunctionEnd

%unit@ = OpFunction %uint None %unit_type
%x@ = OpFunctionParameter %uint
%entry@ = OpLabel
%row@ = OpVariable %Row_ptr Function
%cursor@ = OpVariable %Cursor_ptr Function
%i@ = OpVariable %uint_ptr Function
%sum@ = OpIAdd %uint %x@ %salt@
%product@ = OpIMul %uint %x@ %salt@
%mix@ = OpBitwiseXor %uint %x@ %salt@
%array@ = OpCompositeConstruct %items %x@ %sum@ %product@ %mix@
%initial@ = OpCompositeConstruct %Row %array@
OpStore %row@ %initial@
%lane@ = OpBitwiseAnd %uint %x@ %three
%chosen@ = OpFunctionCall %uint_ptr %item@ %row@ %lane@
%cursor_at@ = OpAccessChain %uint_ptr_ptr %cursor@ %zero
%cursor_weight@ = OpAccessChain %uint_ptr %cursor@ %one
OpStore %cursor_at@ %chosen@
OpStore %cursor_weight@ %salt@
OpStore %i@ %zero
OpBranch %head@
%head@ = OpLabel
%count@ = OpLoad %uint %i@
%more@ = OpULessThan %bool %count@ %four
OpLoopMerge %done@ %body@ None
OpBranchConditional %more@ %body@ %done@
%body@ = OpLabel
%each@ = OpFunctionCall %uint_ptr %item@ %row@ %count@
%amount@ = OpLoad %uint %each@
%nothing@ = OpFunctionCall %void %bump@ %cursor@ %amount@
%next@ = OpIAdd %uint %count@ %one
OpStore %i@ %next@
OpBranch %head@
%done@ = OpLabel
%first_ptr@ = OpFunctionCall %uint_ptr %item@ %row@ %zero
%last_ptr@ = OpFunctionCall %uint_ptr %item@ %row@ %three
%kept_ptr@ = OpLoad %uint_ptr %cursor_at@
%first@ = OpLoad %uint %first_ptr@
%last@ = OpLoad %uint %last_ptr@
%kept@ = OpLoad %uint %kept_ptr@
%ends@ = OpIAdd %uint %first@ %last@
%result@ = OpIAdd %uint %ends@ %kept@
OpReturnValue %result@
OpFunctionEnd
"""

MAIN = """
%main = OpFunction %void None %main_type
%start = OpLabel
%value0 = OpLoad %uint %id
{calls}
%slot = OpAccessChain %word_ptr %out %zero %value0
OpStore %slot %value{units}
OpReturn
OpFunctionEnd
"""


def salt(unit: int) -> int:
    return 7 + 2 * unit


def assembly(units: int) -> str:
    salts = "".join(f"%salt{n} = OpConstant %uint {salt(n)}\n" for n in range(units))
    calls = "\n".join(f"%value{n + 1} = OpFunctionCall %uint %unit{n} %value{n}" for n in range(units))
    functions = "".join(UNIT.replace("@", str(n)) for n in range(units))
    return HEADER + salts + functions + MAIN.format(calls=calls, units=units)


def answer(units: int, x: int) -> int:
    for weight in map(salt, range(units)):
        row = [x, x + weight, x * weight, x ^ weight]
        for i in range(4):
            row[x & 3] += row[i] * weight
        x = (row[0] + row[3] + row[x & 3]) & MASK
    return x
