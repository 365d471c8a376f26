/* declare-for-vulkan: makes the module's header true of what the module now holds, and right for the target. */
#include "passes/passes.h"

#include "core/analysis/interface.h"
#include "core/ir/header.h"
#include "core/ir/notes.h"
#include "core/ir/sweep.h"
#include "core/report/report.h"
#include "passes/declare/declare.h"

static void strip_physical_decorations(spvl_module *m)
{
    static const SpvDecoration physical[] = {
        SpvDecorationAlignment,     SpvDecorationAlignmentId, SpvDecorationMaxByteOffset, SpvDecorationMaxByteOffsetId,
        SpvDecorationFuncParamAttr, SpvDecorationCPacked,     SpvDecorationConstant};
    bool may_have_any = false;
    for (size_t i = 0; i < SPVL_LENGTH(physical); i++)
        may_have_any |= spvl_may_have_decoration(m, physical[i]);
    for (spvl_id id = 0; may_have_any && id < m->ids.count; id++)
        for (size_t i = 0; m->ids.at[id].notes && i < SPVL_LENGTH(physical); i++)
            spvl_undecorate(m, id, physical[i]);
}

/* Folding can leave one, and SPIR-V takes only constants there. */
static void drop_undefined_initializers(spvl_module *m)
{
    SPVL_EACH_IN_LIST (variable, &m->sections[SPVL_GLOBALS])
        if (variable->op == SpvOpVariable && variable->count > 1 && spvl_arg_def(m, variable, 1)->op == SpvOpUndef)
            spvl_truncate_operands(variable, 1);
}

void spvl_declare_for_vulkan(spvl_module *m)
{
    const spvl_target *target = m->options->target;
    if (m->version > target->newest_spirv) {
        SPVL_RECORD(m, NULL, "lowered-version", "lowered the SPIR-V version to 1.%u, the newest that %s takes",
                    target->newest_spirv >> 8 & 0xFF, target->name);
        m->version = target->newest_spirv;
    }
    if (m->addressing == SpvAddressingModelPhysical32 || m->addressing == SpvAddressingModelPhysical64)
        SPVL_RECORD(m, NULL, "logical-addressing", "left Physical addressing, which nothing needs any more");
    spvl_lower_to_version(m);
    strip_physical_decorations(m);
    drop_undefined_initializers(m);
    spvl_sweep_globals(m);
    spvl_list_interfaces(m);
    /* It may have been only implied, by a capability that is about to go. */
    spvl_add_capability(m, SpvCapabilityShader, NULL);
    spvl_derive_capabilities(m);
}
