/* Operands that only a newer SPIR-V has are dropped where they add no meaning, and refused where they do. */
#include "passes/declare/declare.h"

#include "core/ir/opcodes.h"
#include "core/ir/types.h"
#include "core/report/report.h"

static bool accesses_image(SpvOp op)
{
    return (op >= SpvOpImageSampleImplicitLod && op <= SpvOpImageWrite) ||
           (op >= SpvOpImageSparseSampleImplicitLod && op <= SpvOpImageSparseDrefGather) || op == SpvOpImageSparseRead;
}

/* Without an operand that says otherwise, Vulkan extends a texel as the image's sampled type is signed. */
static uint32_t implied_extension(const spvl_module *m, const spvl_inst *access)
{
    const spvl_inst *image = spvl_def(m, spvl_arg_type(m, access, 0));
    image = image->op == SpvOpTypeSampledImage ? spvl_arg_def(m, image, 0) : image;
    if (image->op != SpvOpTypeImage || spvl_arg_def(m, image, 0)->op != SpvOpTypeInt)
        return 0;
    return spvl_arg_def(m, image, 0)->args[1] ? SpvImageOperandsSignExtendMask : SpvImageOperandsZeroExtendMask;
}

static void lower_image_operands(spvl_module *m, spvl_inst *access)
{
    uint32_t mask = 0;
    while (mask < access->count && spvl_id_flags(access)[mask])
        mask++;
    if (mask == access->count)
        return;
    access->args[mask] &= ~(uint32_t)SpvImageOperandsNontemporalMask;
    if (m->version >= SPVL_SPIRV(1, 4))
        return;
    access->args[mask] &= ~implied_extension(m, access);
    if (access->args[mask] & (SpvImageOperandsSignExtendMask | SpvImageOperandsZeroExtendMask))
        spvl_error(m, "spirv-version", access,
                   "an access whose sign is not its image's needs SPIR-V 1.4, which is too new for %s",
                   m->options->target->name);
}

/* They are only hints. The two that every version has take no number. */
static void drop_loop_hints(spvl_inst *merge)
{
    enum { CONTROL = 2 };
    merge->args[CONTROL] &= SpvLoopControlUnrollMask | SpvLoopControlDontUnrollMask;
    spvl_truncate_operands(merge, CONTROL + 1);
}

static void lower_block(spvl_module *m, spvl_block *block)
{
    if (m->version < SPVL_SPIRV(1, 4) && block->merge && block->merge->op == SpvOpLoopMerge)
        drop_loop_hints(block->merge);
    SPVL_EACH_INST (inst, block)
        if (accesses_image((SpvOp)inst->op))
            lower_image_operands(m, inst);
        else if (m->version < SPVL_SPIRV(1, 5) && spvl_is_dynamic_broadcast(m, inst))
            spvl_error(m, "spirv-version", inst,
                       "a broadcast from an invocation chosen at run time needs SPIR-V 1.5, which is too new for %s",
                       m->options->target->name);
}

void spvl_lower_operands(spvl_module *m)
{
    SPVL_EACH_FUNCTION (f, m)
        SPVL_EACH_BLOCK (block, f)
            lower_block(m, block);
}
