#include "passes/declare/declare.h"

#include "core/build/parts.h"
#include "core/ir/header.h"
#include "core/ir/notes.h"
#include "core/report/report.h"
#include "core/report/spirv_names.h"

static spvl_id select_members(spvl_builder *b, spvl_id condition, spvl_id if_true, spvl_id if_false)
{
    spvl_module *m = b->m;
    spvl_id type = spvl_type_of(m, if_true);
    if (!spvl_is_aggregate(m, type))
        return SPVL_SELECT(b, spvl_splat(b, condition, type), if_true, if_false);
    uint32_t count = spvl_parts_to_visit(m, type);
    spvl_operand *members = SPVL_NEW(&m->pass_arena, spvl_operand, count);
    for (uint32_t i = 0; i < count; i++) {
        spvl_id first = spvl_extract(b, if_true, i);
        members[i] = select_members(b, condition, first, spvl_extract(b, if_false, i));
    }
    return spvl_join_parts(b, type, members);
}

static spvl_id copy_members(spvl_builder *b, spvl_id value, spvl_id type)
{
    spvl_module *m = b->m;
    if (spvl_type_of(m, value) == type || !spvl_is_aggregate(m, type) ||
        spvl_member_count(m, type) != spvl_member_count(m, spvl_type_of(m, value)))
        return value;
    uint32_t count = spvl_parts_to_visit(m, type);
    spvl_operand *members = SPVL_NEW(&m->pass_arena, spvl_operand, count);
    for (uint32_t i = 0; i < count; i++)
        members[i] = copy_members(b, spvl_extract(b, value, i), spvl_member_type(m, type, i));
    return spvl_join_parts(b, type, members);
}

static void lower_to_version_1_3(spvl_module *m, spvl_inst *inst)
{
    spvl_builder b = spvl_before(m, inst);
    if (inst->op == SpvOpSelect && spvl_is_composite(m, inst->type) && spvl_lanes(m, spvl_arg_type(m, inst, 0)) == 1)
        spvl_replace(m, inst, select_members(&b, spvl_arg(m, inst, 0), spvl_arg(m, inst, 1), spvl_arg(m, inst, 2)));
    else if (inst->op == SpvOpCopyLogical)
        spvl_replace(m, inst, copy_members(&b, spvl_arg(m, inst, 0), inst->type));
    spvl_undecorate(m, inst->id, SpvDecorationNoSignedWrap);
    spvl_undecorate(m, inst->id, SpvDecorationNoUnsignedWrap);
}

/* No extension brings these to an older version. */
static void refuse_what_is_too_new(spvl_module *m)
{
    static const char *const need_1_4[] = {"SPV_EXT_mesh_shader", "SPV_KHR_ray_tracing",
                                           "SPV_KHR_workgroup_memory_explicit_layout",
                                           "SPV_NV_shader_invocation_reorder"};
    for (size_t i = 0; i < SPVL_LENGTH(need_1_4); i++)
        if (m->version < SPVL_SPIRV(1, 4) && spvl_has_extension(m, need_1_4[i]))
            spvl_error(m, "spirv-version", NULL, "%s needs SPIR-V 1.4, which is too new for %s", need_1_4[i],
                       m->options->target->name);
    SPVL_EACH_IN_LIST (inst, &m->sections[SPVL_CAPABILITIES])
        if (m->version < SPVL_SPIRV(1, 3) && inst->args[0] >= SpvCapabilityGroupNonUniform &&
            inst->args[0] <= SpvCapabilityGroupNonUniformQuad)
            spvl_error(m, "spirv-version", inst, "%s needs SPIR-V 1.3, which is too new for %s",
                       spvl_capability_name((SpvCapability)inst->args[0]), m->options->target->name);
}

void spvl_lower_to_version(spvl_module *m)
{
    bool was_newer = m->input[1] > m->version;
    if (was_newer) {
        refuse_what_is_too_new(m);
        spvl_lower_operands(m);
        spvl_lower_local_size(m);
    }
    if (m->version < SPVL_SPIRV(1, 4) &&
        (was_newer || spvl_may_have(m, SpvOpSelect) || spvl_has_extension(m, "SPV_KHR_no_integer_wrap_decoration")))
        SPVL_EACH_IN_MODULE (inst, m)
            lower_to_version_1_3(m, inst);
    if (m->version < SPVL_SPIRV(1, 1))
        SPVL_EACH_IN_LIST (process, &m->sections[SPVL_PROCESSES])
            spvl_remove(process);
}
