#include "core/io/settle.h"

#include "core/analysis/cfg.h"
#include "core/analysis/rules.h"
#include "core/analysis/structure.h"
#include "core/analysis/verify.h"
#include "core/build/builder.h"
#include "core/io/constant_types.h"
#include "core/ir/debug_info.h"
#include "core/ir/header.h"
#include "core/ir/notes.h"
#include "core/ir/opcodes.h"
#include "core/ir/types.h"

/* clang writes a zero as OpConstantNull, even where only an OpConstant will do. */
static void spell_out_zero(spvl_module *m, spvl_inst *null)
{
    SpvOp type = spvl_op_of(m, null->type);
    spvl_operand zeros[] = {SPVL_LITERAL(0), SPVL_LITERAL(0)};
    if (type == SpvOpTypeBool)
        null->op = SpvOpConstantFalse;
    else if (type == SpvOpTypeInt || type == SpvOpTypeFloat)
        spvl_morph(m, null, SpvOpConstant, zeros, spvl_width(m, null->type) > 32 ? 2 : 1);
}

static bool is_internable(const spvl_module *m, const spvl_inst *global)
{
    bool is_type = global->id && spvl_op_is_type((SpvOp)global->op) && global->op != SpvOpTypeStruct;
    return (is_type || spvl_is_constant(m, global->id) || global->op == SpvOpUndef) &&
           !spvl_is_decorated(m, global->id);
}

static void intern_globals(spvl_module *m)
{
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS]) {
        if (global->op == SpvOpConstantNull)
            spell_out_zero(m, global);
        if (is_internable(m, global))
            spvl_intern_existing(m, global);
    }
}

static void note_misplaced_blocks(spvl_module *m, spvl_function *f)
{
    spvl_arena mark = m->scratch;
    spvl_cfg cfg = spvl_build_cfg(m, f);
    SPVL_EACH_BLOCK (block, f) {
        const spvl_cfg_node *dominator = spvl_node_of(&cfg, block)->dominator;
        /* Origins count up in the input's order. */
        if (dominator && dominator->block->label.origin > block->label.origin)
            spvl_note_irregularity(m, block->label.origin, "a block comes before its dominator");
    }
    spvl_verify_flow(m, &cfg);
    spvl_arena_rewind(&m->scratch, mark);
}

/* As stores, initializers stay right when their function is inlined or their variable is moved. */
static void spell_out_initializers(spvl_module *m, spvl_function *f)
{
    spvl_builder b = spvl_at_start(m, f->first, 0);
    SPVL_EACH_IN_LIST (variable, &f->variables) {
        if (variable->count == 1)
            continue;
        b.origin = variable->origin;
        spvl_store(&b, variable->id, spvl_arg(m, variable, 1), SPVL_PLAIN_ACCESS);
        spvl_truncate_operands(variable, 1);
    }
}

/* In a Kernel module a merge instruction only carries a loop hint, and is often misplaced. */
static void settle_function(spvl_module *m, spvl_function *f)
{
    if (spvl_is_kernel(m))
        spvl_drop_merges(f);
    spvl_order_blocks(m, f);
    if (spvl_has_merges(f) && !spvl_is_structured(m, f)) {
        spvl_note_irregularity(m, f->def->origin, "a function's merge instructions are not valid");
        spvl_drop_merges(f);
        spvl_order_blocks(m, f);
    }
    note_misplaced_blocks(m, f);
    spell_out_initializers(m, f);
}

/* Some frontends write Kernel code under another memory model; the entry points show what it is. */
static void settle_memory_model(spvl_module *m)
{
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS])
        if (entry_point->args[0] == SpvExecutionModelKernel)
            m->memory_model = SpvMemoryModelOpenCL;
}

void spvl_settle_module(spvl_module *m)
{
    settle_memory_model(m);
    spvl_drop_broken_debug_info(m);
    spvl_mend_constant_types(m);
    spvl_verify_globals(m);
    intern_globals(m);
    SPVL_EACH_FUNCTION (f, m) {
        spvl_verify_code(m, f);
        if (f->first)
            settle_function(m, f);
    }
}
