/* Frontends give every workgroup size as LocalSizeId from SPIR-V 1.6 on. Before Vulkan 1.3 that takes an extension. */
#include "passes/declare/declare.h"

#include "core/ir/notes.h"
#include "core/ir/types.h"

enum { FIRST_SIZE = 2, DIMENSIONS = 3 };

static bool is_overridden(const spvl_module *m)
{
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS])
        if (spvl_decoration_value(m, global->id, SpvDecorationBuiltIn, 0) == SpvBuiltInWorkgroupSize)
            return true;
    return false;
}

static bool spell_out_size(spvl_module *m, spvl_inst *mode)
{
    spvl_operand operands[FIRST_SIZE + DIMENSIONS] = {mode->args[0], SPVL_LITERAL(SpvExecutionModeLocalSize)};
    for (uint32_t i = FIRST_SIZE; i < SPVL_LENGTH(operands); i++) {
        uint64_t size = 0;
        if (!spvl_constant_bits(m, mode->args[i], &size))
            return false;
        operands[i] = SPVL_LITERAL(size);
    }
    spvl_morph(m, mode, SpvOpExecutionMode, operands, SPVL_LENGTH(operands));
    return true;
}

/* Such a constant applies to all entry points, so it can stand for the mode only of an only one. */
static bool add_size_constant(spvl_module *m, const spvl_inst *mode)
{
    const spvl_inst *entry_points = &m->sections[SPVL_ENTRY_POINTS];
    spvl_id type = spvl_arg_type(m, mode, FIRST_SIZE);
    if (entry_points->next != entry_points->prev || spvl_op_of(m, type) != SpvOpTypeInt || spvl_width(m, type) != 32)
        return false;
    spvl_operand sizes[DIMENSIONS];
    for (uint32_t i = 0; i < DIMENSIONS; i++) {
        const spvl_inst *size = spvl_arg_def(m, mode, FIRST_SIZE + i);
        if (size->type != type)
            return false;
        sizes[i] = size->id;
    }
    spvl_id vector = spvl_vector_type(m, type, DIMENSIONS);
    spvl_id constant = spvl_add_global(m, SpvOpSpecConstantComposite, vector, sizes, DIMENSIONS)->id;
    spvl_decorate_with(m, constant, SpvDecorationBuiltIn, SpvBuiltInWorkgroupSize);
    return true;
}

void spvl_lower_local_size(spvl_module *m)
{
    SPVL_EACH_IN_LIST (mode, &m->sections[SPVL_EXECUTION_MODES])
        if (mode->args[1] == SpvExecutionModeLocalSizeId && !spell_out_size(m, mode) &&
            (is_overridden(m) || add_size_constant(m, mode)))
            spvl_remove(mode);
}
