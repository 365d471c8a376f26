/* Stopping an invocation whose stack is full, and telling the host.
 *
 * Only a fragment shader can end from within a call, so each caller returns in turn. None may go on with the result,
 * which could be an index or a pointer. */
#include "passes/recursion/recursion.h"

#include "core/analysis/call_graph.h"
#include "core/analysis/cfg.h"
#include "core/analysis/structure.h"
#include "core/build/control.h"
#include "core/ir/notes.h"
#include "core/report/report.h"

/* The lowest descriptor set that no variable is in. */
static uint32_t free_set(spvl_module *m)
{
    bool *is_used = SPVL_NEW(&m->pass_arena, bool, m->ids.count);
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS]) {
        uint32_t set = spvl_decoration_value(m, global->id, SpvDecorationDescriptorSet, SPVL_NONE);
        if (set < m->ids.count)
            is_used[set] = true;
    }
    uint32_t set = 0;
    while (is_used[set])
        set++;
    return set;
}

spvl_overflow spvl_declare_overflow(spvl_module *m)
{
    spvl_id word = spvl_uint_type(m, 32);
    spvl_overflow overflow = {.buffer = spvl_add_word_buffer(m)};
    overflow.has_happened = spvl_add_global_variable(m, SpvStorageClassPrivate, word, spvl_u32(m, 0))->id;
    spvl_set_name(m, overflow.buffer, "stack_overflow");
    spvl_add_module_buffer(m, overflow.buffer, "stack_overflow", SPVL_WORD_SIZE, NULL);
    if (!spvl_is_kernel(m)) {
        spvl_undecorate(m, overflow.buffer, SpvDecorationDescriptorSet);
        SPVL_LAST(m->report->buffers).set = free_set(m);
        spvl_decorate_with(m, overflow.buffer, SpvDecorationDescriptorSet, SPVL_LAST(m->report->buffers).set);
    }
    return overflow;
}

static void return_anything(spvl_builder *b)
{
    spvl_id type = b->before->block->function->def->type;
    if (spvl_op_of(b->m, type) == SpvOpTypeVoid)
        spvl_emit(b, SpvOpReturn, 0, NULL, 0);
    else
        SPVL_EMIT(b, SpvOpReturnValue, 0, spvl_undef(b->m, type));
}

void spvl_end_with_overflow(spvl_builder *b, const spvl_overflow *overflow)
{
    spvl_module *m = b->m;
    spvl_id zero = spvl_u32(m, 0), one = spvl_u32(m, 1);
    spvl_id type = spvl_pointer_type(m, SpvStorageClassStorageBuffer, spvl_uint_type(m, 32));
    spvl_id flag = SPVL_BUILD(b, SpvOpAccessChain, type, overflow->buffer, zero, zero);
    SpvScope scope = m->memory_model == SpvMemoryModelVulkan ? SpvScopeQueueFamily : SpvScopeDevice;
    SPVL_EMIT(b, SpvOpAtomicStore, 0, flag, spvl_u32(m, scope), zero, one);
    spvl_store(b, overflow->has_happened, one, SPVL_PLAIN_ACCESS);
    return_anything(b);
}

static void stop_after(spvl_module *m, const spvl_overflow *overflow, const spvl_inst *call)
{
    spvl_builder b = {m, call->next, call->origin};
    spvl_id has_happened = spvl_load(&b, overflow->has_happened, SPVL_PLAIN_ACCESS);
    spvl_fork fork = spvl_begin_fork(&b, spvl_test_constant(&b, SpvOpINotEqual, has_happened, 0), 2, NULL);
    spvl_builder stopping = spvl_fork_arm(&fork, 0);
    return_anything(&stopping);
    spvl_remove(fork.arm_ends[0]);
}

/* Sets the mark of each block's label to whether it is in a continue construct, which ends where its loop's merge is.
 */
static void mark_continue_constructs(const spvl_module *m, spvl_function *f)
{
    uint32_t end = 0;
    spvl_number_blocks(f);
    SPVL_EACH_BLOCK (block, f)
        block->label.mark = 0;
    SPVL_EACH_BLOCK (block, f) {
        if (spvl_is_loop_header(block))
            spvl_arg_def(m, block->merge, 1)->mark = spvl_target_block(m, block->merge, 0)->index;
        end = SPVL_MAX(end, block->label.mark);
        block->label.mark = block->index < end;
    }
}

static void stop_after_calls(spvl_module *m, const spvl_overflow *overflow, spvl_function *f, spvl_insts calls)
{
    /* A continue construct may hold a call, but no return. */
    bool needs_new_structure = false;
    mark_continue_constructs(m, f);
    SPVL_EACH (i, calls)
        needs_new_structure |= calls.at[i]->block->label.mark;
    SPVL_EACH (i, calls)
        stop_after(m, overflow, calls.at[i]);
    if (needs_new_structure || !spvl_is_structured(m, f))
        spvl_drop_merges(f);
    spvl_order_blocks(m, f);
}

void spvl_stop_after_overflow(spvl_module *m, const spvl_overflow *overflow, spvl_functions sources)
{
    spvl_call_graph graph = spvl_build_call_graph(m);
    bool *may_overflow = SPVL_NEW(&m->pass_arena, bool, graph.count);
    SPVL_EACH (i, sources)
        may_overflow[sources.at[i]->index] = true;
    SPVL_EACH (i, graph.callees_first) {
        spvl_function *f = graph.callees_first.at[i];
        const spvl_insts *calls = &spvl_call_node_of(&graph, f)->calls;
        spvl_insts risky = {0};
        SPVL_EACH (j, *calls)
            if (may_overflow[spvl_callee(m, calls->at[j])->index])
                SPVL_PUSH(&m->pass_arena, risky, calls->at[j]);
        may_overflow[f->index] |= risky.count > 0;
        if (may_overflow[f->index])
            f->def->args[0] &= ~(uint32_t)(SpvFunctionControlPureMask | SpvFunctionControlConstMask);
        if (risky.count)
            stop_after_calls(m, overflow, f, risky);
    }
}
