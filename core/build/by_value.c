#include "core/build/by_value.h"

#include "core/build/builder.h"
#include "core/ir/header.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"

static void copy_by_value_param(spvl_module *m, spvl_function *f, uint32_t index)
{
    spvl_inst *old = f->params.at[index], *param = spvl_clone_inst(m, old);
    spvl_inst *copy = spvl_add_local_variable(m, f, spvl_pointee(m, old->type));
    copy->origin = old->origin;
    f->params.at[index] = param;
    m->ids.at[param->id].function = f;
    spvl_builder b = spvl_at_start(m, f->first, old->origin);
    SPVL_EMIT(&b, SpvOpCopyMemory, 0, copy->id, param->id, SPVL_LITERAL(SpvMemoryAccessAlignedMask),
              SPVL_LITERAL(spvl_variable_alignment(m, old)));
    spvl_replace(m, old, spvl_cast_pointer(&b, copy->id, old->type));
}

static bool is_entry_point(const spvl_module *m, const spvl_function *f)
{
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS])
        if (spvl_entry_function(m, entry_point) == f)
            return true;
    return false;
}

void spvl_copy_by_value_params(spvl_module *m, spvl_function *f)
{
    if (!spvl_may_have_decoration(m, SpvDecorationFuncParamAttr))
        return;
    SPVL_EACH (i, f->params) {
        if (!spvl_has_param_attribute(m, f->params.at[i]->id, SpvFunctionParameterAttributeByVal) ||
            !spvl_is_pointer(m, f->params.at[i]->type))
            continue;
        copy_by_value_param(m, f, i);
        if (!is_entry_point(m, f))
            spvl_undecorate(m, f->params.at[i]->id, SpvDecorationFuncParamAttr);
    }
}
