#include "core/build/clone.h"

#include "core/ir/notes.h"
#include "core/ir/opcodes.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

void spvl_bind(spvl_module *m, spvl_cloner *cloner, spvl_id param, spvl_id value)
{
    SPVL_SET(&m->pass_arena, cloner->copy_of, param, value);
}

static spvl_inst *copy_inst(spvl_module *m, spvl_cloner *cloner, const spvl_inst *inst, uint32_t inlined_at)
{
    spvl_inst *copy = spvl_clone_inst(m, inst);
    if (inst->id)
        spvl_bind(m, cloner, inst->id, copy->id);
    if (inlined_at) {
        spvl_origin origin = m->origins.at[inst->origin ? inst->origin : inlined_at];
        origin.inlined_at = inlined_at;
        copy->origin = m->origins.count;
        SPVL_PUSH(&m->arena, m->origins, origin);
    }
    return copy;
}

static spvl_id copy_of(const spvl_module *m, const spvl_cloner *cloner, spvl_id id)
{
    id = spvl_resolve(m, id);
    return SPVL_GET(cloner->copy_of, id) ? cloner->copy_of.at[id] : id;
}

static void redirect_operands(const spvl_module *m, const spvl_cloner *cloner, spvl_inst *copy)
{
    SPVL_EACH_ID_OPERAND (i, copy)
        copy->args[i] = copy_of(m, cloner, copy->args[i]);
}

/* It ties the debug information to one OpFunction, which a copy is not. */
static bool is_debug_definition(const spvl_module *m, const spvl_inst *inst)
{
    return spvl_ext_set_of(m, inst) == SPVL_EXT_SHADER_DEBUG &&
           inst->args[1] == NonSemanticShaderDebugInfo100DebugFunctionDefinition;
}

static void copy_block(spvl_module *m, spvl_cloner *cloner, const spvl_block *block, spvl_block *copy,
                       uint32_t inlined_at)
{
    copy->label.origin = block->label.origin;
    copy->merge = block->merge ? spvl_clone_inst(m, block->merge) : NULL;
    spvl_bind(m, cloner, block->label.id, copy->label.id);
    SPVL_EACH_INST (inst, block)
        if (!is_debug_definition(m, inst))
            spvl_insert_before(&copy->label, copy_inst(m, cloner, inst, inlined_at));
}

static void clone_variables(spvl_module *m, spvl_cloner *cloner, const spvl_function *source, spvl_function *target,
                            uint32_t inlined_at)
{
    SPVL_EACH_IN_LIST (variable, &source->variables)
        spvl_add_local(m, target, copy_inst(m, cloner, variable, inlined_at));
}

spvl_block *spvl_clone_body(spvl_module *m, spvl_cloner *cloner, const spvl_function *source, spvl_function *target,
                            spvl_block *position, uint32_t inlined_at)
{
    clone_variables(m, cloner, source, target, inlined_at);
    spvl_block *first = NULL;
    SPVL_EACH_BLOCK (block, source) {
        spvl_block *copy = spvl_new_block(m, target, position);
        copy_block(m, cloner, block, copy, inlined_at);
        first = first ? first : copy;
    }
    for (spvl_block *copy = first; copy && copy != position; copy = copy->next) {
        SPVL_EACH_INST (inst, copy)
            redirect_operands(m, cloner, inst);
        if (copy->merge)
            redirect_operands(m, cloner, copy->merge);
    }
    return first;
}

spvl_function *spvl_clone_function(spvl_module *m, spvl_cloner *cloner, const spvl_function *source)
{
    spvl_function *copy = spvl_add_function(m, spvl_clone_inst(m, source->def));
    spvl_undecorate(m, copy->def->id, SpvDecorationLinkageAttributes);
    SPVL_EACH (i, source->params)
        spvl_add_param(m, copy, copy_inst(m, cloner, source->params.at[i], 0));
    spvl_clone_body(m, cloner, source, copy, NULL, 0);
    return copy;
}

spvl_id spvl_clone_straight_line(spvl_module *m, spvl_cloner *cloner, const spvl_function *source, spvl_inst *call)
{
    const spvl_inst *end = spvl_terminator(source->first);
    clone_variables(m, cloner, source, call->block->function, call->origin);
    for (const spvl_inst *inst = source->first->label.next; inst != end; inst = inst->next) {
        if (is_debug_definition(m, inst))
            continue;
        spvl_insert_before(call, copy_inst(m, cloner, inst, call->origin));
        redirect_operands(m, cloner, call->prev);
    }
    return end->count ? copy_of(m, cloner, end->args[0]) : 0;
}
