/* Which image or sampler a value is, and the Vulkan variables that stand for each. */
#include "core/ir/header.h"
#include "core/ir/notes.h"
#include "core/report/report.h"
#include "passes/opencl/images.h"
#include "passes/opencl/opencl.h"

/* Set 0 belongs to the arguments, and set 1 to the module's own buffers. */
enum { LITERAL_SAMPLER_SET = 2 };

static SpvAccessQualifier access_of(const spvl_inst *type)
{
    return type->count > SPVL_IMAGE_ACCESS ? (SpvAccessQualifier)type->args[SPVL_IMAGE_ACCESS]
                                           : SpvAccessQualifierReadOnly;
}

bool spvl_is_storage_image(const spvl_inst *type)
{
    return access_of(type) != SpvAccessQualifierReadOnly;
}

spvl_id spvl_bind_image_argument(spvl_module *m, spvl_inst *param, spvl_argument *argument)
{
    const spvl_inst *type = spvl_def(m, param->type);
    if (type->op == SpvOpTypeSampler)
        argument->kind = SPVL_ARGUMENT_SAMPLER;
    else if (type->op != SpvOpTypeImage ||
             (type->args[SPVL_IMAGE_DIM] > SpvDim3D && type->args[SPVL_IMAGE_DIM] != SpvDimBuffer))
        spvl_fail(m, "unsupported", param, "%s is not an image or sampler that OpenCL has", spvl_describe(m, param));
    else if (type->args[SPVL_IMAGE_DIM] == SpvDimBuffer)
        argument->kind =
            spvl_is_storage_image(type) ? SPVL_ARGUMENT_STORAGE_TEXEL_BUFFER : SPVL_ARGUMENT_UNIFORM_TEXEL_BUFFER;
    else
        argument->kind = spvl_is_storage_image(type) ? SPVL_ARGUMENT_STORAGE_IMAGE : SPVL_ARGUMENT_SAMPLED_IMAGE;
    spvl_inst *variable = spvl_add_global_variable(m, SpvStorageClassUniformConstant, param->type, 0);
    variable->origin = param->origin;
    SPVL_SET(&m->report->arena, m->report->kernel_argument, variable->id, argument);
    return variable->id;
}

static spvl_id add_handle(spvl_handles *handles, spvl_handle handle)
{
    SPVL_PUSH(&handles->m->pass_arena, handles->all, handle);
    return spvl_u32(handles->m, handles->all.count - 1);
}

static bool is_image_or_sampler(const spvl_module *m, spvl_id type)
{
    return spvl_op_of(m, type) == SpvOpTypeImage || spvl_op_of(m, type) == SpvOpTypeSampler;
}

/* An argument's variable becomes its number too, which each load of it then gives. */
static void number_global(spvl_handles *handles, spvl_inst *global)
{
    spvl_module *m = handles->m;
    spvl_handle handle = {0};
    if (global->op == SpvOpConstantSampler) {
        handle.type = spvl_def(m, global->type);
        handle.literal = (spvl_sampler){.addressing = (spvl_addressing)global->args[0],
                                        .normalized_coordinates = global->args[1],
                                        .linear_filter = global->args[2]};
    } else if (global->op == SpvOpVariable && is_image_or_sampler(m, spvl_pointee(m, global->type))) {
        handle.type = spvl_def(m, spvl_pointee(m, global->type));
        handle.argument = spvl_argument_of(m, global->id);
    }
    if (handle.argument || global->op == SpvOpConstantSampler)
        spvl_replace(m, global, add_handle(handles, handle));
    else if (is_image_or_sampler(m, global->type))
        spvl_replace(m, global, spvl_undef(m, spvl_uint_type(m, 32)));
}

static void number_value(spvl_module *m, spvl_inst *inst)
{
    if (inst->op == SpvOpPhi || inst->op == SpvOpSelect)
        inst->type = spvl_uint_type(m, 32);
    else if (inst->op == SpvOpCopyObject || (inst->op == SpvOpLoad && spvl_is_constant(m, inst->args[0])))
        spvl_replace(m, inst, spvl_arg(m, inst, 0));
    else if (inst->op == SpvOpImage && spvl_arg_def(m, inst, 0)->op == SpvOpSampledImage)
        spvl_replace(m, inst, spvl_arg(m, spvl_arg_def(m, inst, 0), 0));
    else
        spvl_fail(m, "unsupported", inst, "cannot tell which image or sampler this is");
}

spvl_handles spvl_number_handles(spvl_module *m)
{
    spvl_handles handles = {.m = m};
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS])
        number_global(&handles, global);
    SPVL_EACH_FUNCTION (f, m) {
        SPVL_EACH (i, f->params)
            if (spvl_is_handle(m, f->params.at[i]->type))
                number_value(m, f->params.at[i]);
        SPVL_EACH_IN_FUNCTION (inst, f)
            if (is_image_or_sampler(m, inst->type))
                number_value(m, inst);
    }
    return handles;
}

spvl_ids spvl_possible_handles(spvl_handles *handles, spvl_id value)
{
    spvl_module *m = handles->m;
    spvl_ids found = {0}, pending = {0};
    handles->visit++;
    for (SPVL_PUSH(&m->pass_arena, pending, value); pending.count;) {
        const spvl_inst *def = spvl_def(m, SPVL_POP(pending));
        if (SPVL_GET(handles->visited, def->id) == handles->visit)
            continue;
        SPVL_SET(&m->pass_arena, handles->visited, def->id, handles->visit);
        if (def->op == SpvOpConstant && def->args[0] < handles->all.count)
            SPVL_PUSH(&m->pass_arena, found, def->args[0]);
        for (uint32_t i = 0; def->op == SpvOpPhi && i < def->count; i += 2)
            SPVL_PUSH(&m->pass_arena, pending, def->args[i]);
        for (uint32_t i = 1; def->op == SpvOpSelect && i < def->count; i++)
            SPVL_PUSH(&m->pass_arena, pending, def->args[i]);
    }
    return found;
}

static spvl_id add_variable(spvl_module *m, spvl_id type, uint32_t set, uint32_t binding)
{
    spvl_id variable = spvl_add_global_variable(m, SpvStorageClassUniformConstant, type, 0)->id;
    spvl_set_binding(m, variable, set, binding);
    return variable;
}

static spvl_id add_argument_variable(spvl_module *m, spvl_id type, spvl_argument *argument)
{
    spvl_id variable = add_variable(m, type, argument->set, argument->binding);
    spvl_set_name(m, variable, argument->name);
    SPVL_SET(&m->report->arena, m->report->kernel_argument, variable, argument);
    return variable;
}

spvl_id spvl_texel_type(spvl_module *m, spvl_texel texel)
{
    if (texel == SPVL_TEXEL_FLOAT)
        return spvl_float_type(m, 32);
    return spvl_intern(m, SpvOpTypeInt, 0, SPVL_OPERANDS(SPVL_LITERAL(32), SPVL_LITERAL(texel == SPVL_TEXEL_SIGNED)));
}

static spvl_id add_image_variable(spvl_builder *b, const spvl_handle *image, spvl_texel texel)
{
    spvl_module *m = b->m;
    const uint32_t *old = image->type->args;
    bool is_storage = spvl_is_storage_image(image->type);
    spvl_id type =
        spvl_intern(m, SpvOpTypeImage, 0,
                    SPVL_OPERANDS(spvl_texel_type(m, texel), SPVL_LITERAL(old[SPVL_IMAGE_DIM]), SPVL_LITERAL(0),
                                  SPVL_LITERAL(old[SPVL_IMAGE_ARRAYED]), SPVL_LITERAL(old[SPVL_IMAGE_MULTISAMPLED]),
                                  SPVL_LITERAL(1 + is_storage), SPVL_LITERAL(SpvImageFormatUnknown)));
    if (old[SPVL_IMAGE_DIM] == SpvDim1D)
        spvl_add_capability(m, is_storage ? SpvCapabilityImage1D : SpvCapabilitySampled1D, b->before);
    if (old[SPVL_IMAGE_DIM] == SpvDimBuffer)
        spvl_add_capability(m, is_storage ? SpvCapabilityImageBuffer : SpvCapabilitySampledBuffer, b->before);
    spvl_id variable = add_argument_variable(m, type, image->argument);
    if (access_of(image->type) == SpvAccessQualifierWriteOnly)
        spvl_decorate(m, variable, SpvDecorationNonReadable);
    if (access_of(image->type) == SpvAccessQualifierReadWrite) {
        spvl_decorate(m, variable, SpvDecorationCoherent);
        spvl_decorate(m, variable, SpvDecorationAliased);
    }
    return variable;
}

spvl_id spvl_load_image(spvl_builder *b, spvl_handle *image, spvl_texel texel)
{
    if (!image->variables[texel])
        image->variables[texel] = add_image_variable(b, image, texel);
    return spvl_load(b, image->variables[texel], SPVL_PLAIN_ACCESS);
}

static spvl_id literal_variable(spvl_handles *handles, spvl_id type, spvl_sampler wanted)
{
    spvl_report *report = handles->m->report;
    SPVL_EACH (i, report->samplers) {
        const spvl_sampler *other = &report->samplers.at[i];
        if (other->addressing == wanted.addressing && other->normalized_coordinates == wanted.normalized_coordinates &&
            other->linear_filter == wanted.linear_filter && other->integer_border == wanted.integer_border)
            return handles->literal_variables.at[i];
    }
    wanted.set = LITERAL_SAMPLER_SET;
    wanted.binding = report->samplers.count;
    SPVL_PUSH(&report->arena, report->samplers, wanted);
    SPVL_PUSH(&handles->m->pass_arena, handles->literal_variables,
              add_variable(handles->m, type, wanted.set, wanted.binding));
    return SPVL_LAST(handles->literal_variables);
}

spvl_id spvl_load_sampler(spvl_handles *handles, spvl_builder *b, spvl_handle *sampler, spvl_texel texel,
                          bool must_be_normalized)
{
    if (sampler->argument && !sampler->variables[0])
        sampler->variables[0] = add_argument_variable(b->m, sampler->type->id, sampler->argument);
    spvl_sampler wanted = sampler->literal;
    wanted.normalized_coordinates |= must_be_normalized;
    wanted.integer_border = wanted.addressing == SPVL_ADDRESS_CLAMP && texel != SPVL_TEXEL_FLOAT;
    return spvl_load(b,
                     sampler->argument ? sampler->variables[0] : literal_variable(handles, sampler->type->id, wanted),
                     SPVL_PLAIN_ACCESS);
}
