/* Embeds the kernels' interface as NonSemantic.ClspvReflection, which hosts written for clspv read. */
#include "passes/clspv_reflection.h"

#include "core/ir/header.h"
#include "core/ir/types.h"
#include "core/report/entry_points.h"
#include "core/report/report.h"
#include "core/report/text.h"
#include "core/support/limits.h"

#include <spirv/unified1/NonSemanticClspvReflection.h>

/* The bits of an OpenCL sampler value. */
enum { SAMPLER_ADDRESSING_SHIFT = 1, SAMPLER_NEAREST = 0x10, SAMPLER_LINEAR = 0x20 };
/* The data is one string, of two digits a byte. */
enum { MOST_DATA_BYTES = 2 * (SPVL_MAX_OPERANDS - 1) };

typedef struct reflector {
    spvl_module *m;
    spvl_id set;
    spvl_operands operands; /* Of the instruction being made. */
} reflector;

static spvl_id add_string(spvl_module *m, const char *text)
{
    spvl_operands operands = {0};
    spvl_push_string(&m->pass_arena, &operands, text);
    spvl_inst *string = spvl_new_inst(m, SpvOpString, 0, operands.at, operands.count);
    spvl_insert_before(&m->sections[SPVL_SOURCES], string);
    return spvl_define(m, string);
}

static void add_id(reflector *r, spvl_id id)
{
    if (id)
        SPVL_PUSH(&r->m->pass_arena, r->operands, id);
}

/* Numbers that do not apply are left out, which is just how the instructions for each kind of argument differ. */
static void add_numbers(reflector *r, const uint32_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (numbers[i] != SPVL_NONE)
            add_id(r, spvl_u32(r->m, numbers[i]));
}

/* Makes the instruction from the operands added since the last one. */
static spvl_id emit(reflector *r, uint32_t instruction)
{
    r->operands.at[0] = r->set;
    r->operands.at[1] = SPVL_LITERAL(instruction);
    spvl_inst *inst = spvl_new_inst(r->m, SpvOpExtInst, spvl_void_type(r->m), r->operands.at, r->operands.count);
    spvl_insert_before(&r->m->sections[SPVL_TRAILER], inst);
    r->operands.count = 2;
    return spvl_define(r->m, inst);
}

static uint32_t instruction_for(const spvl_argument *argument)
{
    static const uint32_t by_kind[] = {
        [SPVL_ARGUMENT_STORAGE_BUFFER] = NonSemanticClspvReflectionArgumentStorageBuffer,
        [SPVL_ARGUMENT_SAMPLED_IMAGE] = NonSemanticClspvReflectionArgumentSampledImage,
        [SPVL_ARGUMENT_STORAGE_IMAGE] = NonSemanticClspvReflectionArgumentStorageImage,
        [SPVL_ARGUMENT_SAMPLER] = NonSemanticClspvReflectionArgumentSampler,
        [SPVL_ARGUMENT_WORKGROUP] = NonSemanticClspvReflectionArgumentWorkgroup,
        [SPVL_ARGUMENT_PUSH_CONSTANT] = NonSemanticClspvReflectionArgumentPodPushConstant,
        [SPVL_ARGUMENT_UNIFORM_MEMBER] = NonSemanticClspvReflectionArgumentPodUniform,
        [SPVL_ARGUMENT_DEVICE_ADDRESS] = NonSemanticClspvReflectionArgumentPointerPushConstant,
        [SPVL_ARGUMENT_UNIFORM_TEXEL_BUFFER] = NonSemanticClspvReflectionArgumentUniformTexelBuffer,
        [SPVL_ARGUMENT_STORAGE_TEXEL_BUFFER] = NonSemanticClspvReflectionArgumentStorageTexelBuffer,
    };
    bool is_uniform_address = argument->kind == SPVL_ARGUMENT_DEVICE_ADDRESS && argument->binding != SPVL_NONE;
    return is_uniform_address ? NonSemanticClspvReflectionArgumentPointerUniform : by_kind[argument->kind];
}

static void reflect_argument(reflector *r, const spvl_entry_point *kernel, spvl_id declaration,
                             const spvl_argument *argument)
{
    spvl_id info = 0;
    if (argument->name) {
        add_id(r, add_string(r->m, argument->name));
        info = emit(r, NonSemanticClspvReflectionArgumentInfo);
    }
    uint32_t size = argument->kind == SPVL_ARGUMENT_DEVICE_ADDRESS ? sizeof(uint64_t) : argument->size;
    uint32_t numbers[] = {argument->index,   argument->set,         argument->binding, argument->offset, size,
                          argument->spec_id, argument->element_size};
    add_id(r, declaration);
    add_numbers(r, numbers, SPVL_LENGTH(numbers));
    add_id(r, info);
    emit(r, instruction_for(argument));
    if (argument->identity_spec_id != SPVL_NONE || argument->channel_order_spec_id ||
        argument->channel_data_type_spec_id || argument->unnormalized_spec_id)
        spvl_warn(r->m, "reflection-incomplete", NULL,
                  "the reflection cannot list the specialization constants that describe argument %u of %s",
                  argument->index, kernel->name);
}

static void reflect_kernel(reflector *r, const spvl_entry_point *kernel, spvl_id function)
{
    uint32_t argument_count = 0;
    for (const spvl_argument *argument = kernel->arguments; argument; argument = argument->next)
        argument_count++;
    add_id(r, function);
    add_id(r, add_string(r->m, kernel->name));
    add_numbers(r, &argument_count, 1);
    spvl_id declaration = emit(r, NonSemanticClspvReflectionKernel);
    for (const spvl_argument *argument = kernel->arguments; argument; argument = argument->next)
        reflect_argument(r, kernel, declaration, argument);
    if (kernel->workgroup_size[0]) {
        add_id(r, declaration);
        add_numbers(r, kernel->workgroup_size, 3);
        emit(r, NonSemanticClspvReflectionPropertyRequiredWorkgroupSize);
    }
}

/* The set describes these once for the module, and all of our kernels that have them share them. */
static void reflect_spec_constants(reflector *r)
{
    const spvl_entry_point *sized = NULL, *counted = NULL;
    SPVL_EACH (i, r->m->report->entry_points) {
        const spvl_entry_point *kernel = r->m->report->entry_points.at[i];
        sized = kernel->workgroup_size_spec_ids[0] != SPVL_NONE ? kernel : sized;
        counted = kernel->work_dim_spec_id != SPVL_NONE ? kernel : counted;
    }
    if (sized) {
        add_numbers(r, sized->workgroup_size_spec_ids, 3);
        emit(r, NonSemanticClspvReflectionSpecConstantWorkgroupSize);
    }
    if (counted) {
        add_numbers(r, &counted->work_dim_spec_id, 1);
        emit(r, NonSemanticClspvReflectionSpecConstantWorkDim);
    }
}

static void reflect_buffer(reflector *r, const spvl_buffer *buffer)
{
    spvl_module *m = r->m;
    if (strcmp(buffer->role, "program_scope_variables") != 0 || buffer->size > MOST_DATA_BYTES) {
        spvl_warn(m, "reflection-incomplete", NULL, "the reflection cannot describe the %s buffer", buffer->role);
        return;
    }
    char *hex = spvl_alloc(&m->pass_arena, 2 * (size_t)buffer->size + 1);
    spvl_write_hex(hex, buffer->data ? buffer->data : spvl_alloc(&m->pass_arena, buffer->size), buffer->size);
    add_numbers(r, (uint32_t[]){buffer->set, buffer->binding}, 2);
    add_id(r, add_string(m, hex));
    emit(r, NonSemanticClspvReflectionProgramScopeVariablesStorageBuffer);
}

static void reflect_sampler(reflector *r, const spvl_sampler *sampler)
{
    uint32_t mask = sampler->normalized_coordinates | sampler->addressing << SAMPLER_ADDRESSING_SHIFT |
                    (sampler->linear_filter ? SAMPLER_LINEAR : SAMPLER_NEAREST);
    add_numbers(r, (uint32_t[]){sampler->set, sampler->binding, mask}, 3);
    emit(r, NonSemanticClspvReflectionLiteralSampler);
}

void spvl_clspv_reflection(spvl_module *m)
{
    spvl_report *report = m->report;
    if (!spvl_option(m, SPVL_FLAG_CLSPV_REFLECTION) || report->entry_points.count == 0 || spvl_is_kernel(m))
        return;
    spvl_add_extension_before(m, "SPV_KHR_non_semantic_info", SPVL_SPIRV(1, 6));
    reflector r = {m, spvl_import(m, "NonSemantic.ClspvReflection.5"), {.count = 2}};
    spvl_list_entry_points(m);
    uint32_t index = 0;
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS]) {
        const spvl_entry_point *listed = report->entry_points.at[index++];
        if (listed->is_kernel)
            reflect_kernel(&r, listed, spvl_arg(m, entry_point, 1));
    }
    reflect_spec_constants(&r);
    SPVL_EACH (i, report->buffers)
        reflect_buffer(&r, &report->buffers.at[i]);
    SPVL_EACH (i, report->samplers)
        reflect_sampler(&r, &report->samplers.at[i]);
}
