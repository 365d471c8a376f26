#include "core/io/settle.h"

#include "core/analysis/cfg.h"
#include "core/analysis/rules.h"
#include "core/analysis/structure.h"
#include "core/analysis/verify.h"
#include "core/build/builder.h"
#include "core/io/bool_vectors.h"
#include "core/io/constant_types.h"
#include "core/io/pointer_vectors.h"
#include "core/ir/debug_info.h"
#include "core/ir/header.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/ir/opcodes.h"
#include "core/ir/types.h"
#include "core/pointers/objects.h"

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

/* A frontend may keep copies of blocks in an array, whose index is then no descriptor's. */
static void find_plain_arrays(spvl_module *m)
{
    SPVL_EACH_IN_LIST (type, &m->sections[SPVL_GLOBALS])
        if (spvl_is_buffer_array(m, type->id))
            SPVL_SET(&m->arena, m->is_plain_array, type->id, true);
    if (!m->is_plain_array.at)
        return;
    SPVL_EACH_IN_LIST (variable, &m->sections[SPVL_GLOBALS])
        if (variable->op == SpvOpVariable && spvl_space_of((SpvStorageClass)variable->args[0]) != SPVL_SPACE_PRIVATE)
            SPVL_SET(&m->arena, m->is_plain_array, spvl_pointee(m, variable->type), false);
    spvl_forget_layouts(m);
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
    spvl_verify_loop_depth(m, f);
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

/* A host has no private memory, so a kernel's private pointer can only stand for a value, of which it gets a copy. */
static void mend_value_arguments(spvl_module *m, const spvl_inst *entry_point)
{
    const spvl_function *f = spvl_entry_function(m, entry_point);
    SPVL_EACH (i, f->params) {
        const spvl_inst *param = f->params.at[i];
        if (!spvl_is_pointer(m, param->type) || spvl_storage_class(m, param->type) != SpvStorageClassFunction ||
            spvl_has_param_attribute(m, param->id, SpvFunctionParameterAttributeByVal))
            continue;
        spvl_note_irregularity(m, param->origin, "a kernel takes a private pointer that is not marked ByVal");
        spvl_decorate_with(m, param->id, SpvDecorationFuncParamAttr, SpvFunctionParameterAttributeByVal);
    }
}

static bool is_byte(const spvl_module *m, spvl_id type)
{
    return spvl_op_of(m, type) == SpvOpTypeInt && spvl_def(m, type)->args[0] == 8;
}

/* clang 22 writes the constant address `(char *)&x + n` as a chain with the indices 0 and n, whatever the type of x.
 * Unless x is an array of bytes, that is invalid as it stands, so it can mean nothing else. */
static bool is_byte_offset(const spvl_module *m, const spvl_inst *chain)
{
    if (chain->op != SpvOpInBoundsPtrAccessChain || chain->count != 3 || !spvl_is_pointer(m, chain->type) ||
        !is_byte(m, spvl_pointee(m, chain->type)))
        return false;
    const spvl_inst *base = spvl_arg_def(m, chain, 0);
    if (base->op != SpvOpVariable || !spvl_is_pointer(m, base->type) ||
        spvl_arg_def(m, chain, 1)->op != SpvOpConstantNull)
        return false;
    spvl_id type = spvl_pointee(m, base->type);
    if (spvl_op_of(m, type) == SpvOpTypeStruct && spvl_width(m, spvl_arg_type(m, chain, 2)) == 32) {
        uint64_t member = 0;
        spvl_constant_bits(m, chain->args[2], &member);
        return member >= spvl_member_count(m, type) || !is_byte(m, spvl_member_type(m, type, (uint32_t)member));
    }
    return spvl_op_of(m, type) == SpvOpTypeStruct || !spvl_is_composite(m, type) ||
           !is_byte(m, spvl_member_type(m, type, 0));
}

static void mend_byte_offsets(spvl_module *m)
{
    SPVL_EACH_IN_LIST (chain, &m->sections[SPVL_GLOBALS]) {
        if (!is_byte_offset(m, chain))
            continue;
        spvl_note_irregularity(m, chain->origin, "a constant access chain has a byte offset for an index");
        spvl_builder b = spvl_before(m, chain);
        spvl_id bytes = SPVL_EMIT(&b, SpvOpBitcast, chain->type, chain->args[0])->id;
        spvl_morph(m, chain, SpvOpInBoundsPtrAccessChain, SPVL_OPERANDS(bytes, chain->args[2]));
    }
}

void spvl_settle_module(spvl_module *m)
{
    settle_memory_model(m);
    spvl_drop_broken_debug_info(m);
    spvl_verify_types(m);
    if (spvl_is_kernel(m))
        mend_byte_offsets(m);
    spvl_mend_constant_types(m);
    spvl_verify_globals(m);
    find_plain_arrays(m);
    intern_globals(m);
    spvl_mend_pointer_vectors(m);
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS])
        if (entry_point->args[0] == SpvExecutionModelKernel)
            mend_value_arguments(m, entry_point);
    SPVL_EACH_FUNCTION (f, m) {
        if (spvl_is_kernel(m))
            spvl_mend_bool_vectors(m, f);
        spvl_verify_code(m, f);
        if (f->first)
            settle_function(m, f);
    }
    spvl_verify_call_depth(m);
}
