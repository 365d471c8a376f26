/* kernel-to-shader: the last step for a Kernel module, after which it is an ordinary shader. */
#include "passes/passes.h"

#include "core/ir/header.h"
#include "core/ir/notes.h"
#include "core/ir/opcodes.h"
#include "core/ir/sweep.h"
#include "core/ir/types.h"

static bool is_vulkan_mode(SpvExecutionMode mode)
{
    return mode == SpvExecutionModeLocalSize ||
           (mode >= SpvExecutionModeDenormPreserve && mode <= SpvExecutionModeRoundingModeRTZ);
}

/* What remains of these after lowering are hints, or promises that Vulkan has no use for. */
static bool is_kept(const spvl_module *m, const spvl_inst *def, const spvl_inst *note)
{
    if (spvl_note_is_name(note))
        return true;
    switch (note->args[spvl_note_decorates_id(note) ? 1 : 2]) {
    case SpvDecorationSpecId:
    case SpvDecorationBlock:
    case SpvDecorationArrayStride:
    case SpvDecorationOffset:
    case SpvDecorationBuiltIn:
    case SpvDecorationDescriptorSet:
    case SpvDecorationBinding:
    case SpvDecorationNoContraction:
    case SpvDecorationNonUniform:
        return true;
    case SpvDecorationRestrict:
    case SpvDecorationAliased:
    case SpvDecorationVolatile:
    case SpvDecorationCoherent:
    case SpvDecorationNonWritable:
    case SpvDecorationNonReadable:
        return def->op == SpvOpVariable && (spvl_storage_class(m, def->type) == SpvStorageClassStorageBuffer ||
                                            spvl_storage_class(m, def->type) == SpvStorageClassUniformConstant);
    default:
        return false;
    }
}

static void strip_decorations(spvl_module *m)
{
    SPVL_EACH (id, m->ids) {
        for (spvl_inst **link = &m->ids.at[id].notes; *link;) {
            if (is_kept(m, spvl_def(m, id), *link))
                link = &(*link)->next;
            else
                *link = (*link)->next;
        }
    }
}

/* A length that is written as a size_t is no reason to ask for 64-bit integers. */
static void narrow_array_lengths(spvl_module *m)
{
    SPVL_EACH_IN_LIST (type, &m->sections[SPVL_GLOBALS])
        if (type->op == SpvOpTypeArray && spvl_member_count(m, type->id))
            type->args[1] = spvl_u32(m, spvl_member_count(m, type->id));
}

void spvl_kernel_to_shader(spvl_module *m)
{
    SPVL_EACH_IN_LIST (mode, &m->sections[SPVL_EXECUTION_MODES])
        if (!is_vulkan_mode((SpvExecutionMode)mode->args[1]))
            spvl_remove(mode);
    SPVL_EACH_FUNCTION (f, m)
        f->def->args[0] &= SpvFunctionControlInlineMask;
    strip_decorations(m);
    narrow_array_lengths(m);
    /* Swept as a kernel, the module loses the arguments that it does not use. */
    spvl_sweep_globals(m);
    m->memory_model = SpvMemoryModelGLSL450;
    m->version = SPVL_MAX(m->version, SPVL_SPIRV(1, 3));
    spvl_remove_capability(m, SpvCapabilityInt64Atomics);
}
