#include "core/ir/module.h"

#include "core/ir/notes.h"
#include "core/report/report.h"
#include "core/support/limits.h"

enum { NOTHING_OPERANDS = 8 };

void spvl_module_init(spvl_module *m, const spvl_options *options, struct spvl_report *report, jmp_buf *escape)
{
    *m = (spvl_module){.options = options, .report = report, .instruction_budget = UINT64_MAX};
    m->arena.escape = m->outline.escape = m->pass_arena.escape = m->scratch.escape = escape;
    for (int section = 0; section < SPVL_SECTION_COUNT; section++)
        spvl_init_list(&m->sections[section]);
    /* With a chunk in place, rewinding after each small function frees and allocates nothing. */
    spvl_arena_expect(&m->scratch, 0);

    spvl_inst *nothing = spvl_alloc_inst(m, SpvOpNop, NOTHING_OPERANDS);
    nothing->count = 0;
    spvl_define(m, nothing);
    SPVL_PUSH(&m->arena, m->origins, (spvl_origin){0});
}

void spvl_module_clear(spvl_module *m)
{
    spvl_arena_clear(&m->arena);
    spvl_arena_clear(&m->outline);
    spvl_arena_clear(&m->pass_arena);
    spvl_arena_clear(&m->scratch);
}

void spvl_expect_input(spvl_module *m, size_t size)
{
    enum { CODE_PER_BYTE = 8, TABLES_PER_BYTE = 1 };
    spvl_arena_expect(&m->arena, CODE_PER_BYTE * size);
    spvl_arena_expect(&m->pass_arena, TABLES_PER_BYTE * size);
    m->pass_start = m->pass_arena;
}

void spvl_end_pass(spvl_module *m)
{
    spvl_arena_rewind(&m->pass_arena, m->pass_start);
}

spvl_id spvl_follow_forwards(const spvl_module *m, spvl_id id)
{
    const spvl_meaning *meanings = m->meanings.at;
    spvl_id last = id;
    while (meanings[last].forward % 2)
        last = (spvl_id)(meanings[last].forward / 2);
    while (id != last) {
        spvl_id next = (spvl_id)(meanings[id].forward / 2);
        spvl_forward(m, id, last);
        id = next;
    }
    return last;
}

spvl_id spvl_define(spvl_module *m, spvl_inst *inst)
{
    inst->id = m->ids.count++;
    SPVL_RESERVE(&m->arena, m->ids, m->ids.count);
    SPVL_SET(&m->arena, m->meanings, inst->id, (spvl_meaning){inst});
    return inst->id;
}

void spvl_push_string(spvl_arena *arena, spvl_operands *operands, const char *text)
{
    size_t length = strlen(text);
    for (size_t at = 0; at <= length; at += 4) {
        uint32_t word = 0;
        memcpy(&word, text + at, SPVL_MIN(length - at, 4));
        SPVL_PUSH(arena, *operands, SPVL_LITERAL(word));
    }
}

void spvl_push_operands(const spvl_module *m, spvl_arena *arena, spvl_operands *operands, const spvl_inst *inst,
                        uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++)
        SPVL_PUSH(arena, *operands, spvl_operand_at(m, inst, i));
}

void spvl_fill_operands(spvl_inst *inst, const spvl_operand *operands, uint32_t count)
{
    inst->count = (uint16_t)count;
    uint8_t *is_id = spvl_id_flags(inst);
    for (uint32_t i = 0; i < count; i++) {
        inst->args[i] = (uint32_t)operands[i];
        is_id[i] = operands[i] >> 32 == 0;
    }
}

static void check_operand_count(spvl_module *m, uint32_t count)
{
    if (count > SPVL_MAX_OPERANDS)
        spvl_fail(m, "limit", NULL, "an instruction would need %u operands; SPIR-V's limit is %d", count,
                  SPVL_MAX_OPERANDS);
}

void spvl_set_op(spvl_module *m, spvl_inst *inst, SpvOp op)
{
    if (op == SpvOpFunctionCall && inst->op != op) {
        SPVL_PUSH(&m->arena, m->calls, inst);
        m->is_free_of_recursion = false;
    }
    m->ops_seen[op % SPVL_LENGTH(m->ops_seen)] = true;
    inst->op = (uint16_t)op;
}

void spvl_morph(spvl_module *m, spvl_inst *inst, SpvOp op, const spvl_operand *operands, uint32_t count)
{
    check_operand_count(m, count);
    if (count > inst->count)
        inst->args = spvl_alloc(&m->arena, spvl_operand_bytes(count));
    spvl_set_op(m, inst, op);
    spvl_fill_operands(inst, operands, count);
}

void spvl_truncate_operands(spvl_inst *inst, uint32_t count)
{
    memmove(inst->args + count, spvl_id_flags(inst), count);
    inst->count = (uint16_t)count;
}

spvl_inst *spvl_alloc_inst(spvl_module *m, SpvOp op, uint32_t count)
{
    if (m->instruction_budget-- == 0)
        spvl_fail(m, "limit", NULL, "legalizing would grow the module past the limit of %d times its size",
                  SPVL_MAX_GROWTH);
    spvl_inst *inst = spvl_alloc(&m->arena, offsetof(spvl_inst, first_word) + spvl_operand_bytes(SPVL_MAX(count, 1)));
    inst->args = (uint32_t *)((char *)inst + offsetof(spvl_inst, first_word));
    spvl_set_op(m, inst, op);
    inst->count = (uint16_t)count;
    return inst;
}

spvl_inst *spvl_new_inst(spvl_module *m, SpvOp op, spvl_id type, const spvl_operand *operands, uint32_t count)
{
    check_operand_count(m, count);
    spvl_inst *inst = spvl_alloc_inst(m, op, count);
    inst->type = type;
    spvl_fill_operands(inst, operands, count);
    return inst;
}

spvl_inst *spvl_clone_inst(spvl_module *m, const spvl_inst *inst)
{
    spvl_inst *copy = spvl_alloc_inst(m, (SpvOp)inst->op, inst->count);
    copy->type = inst->type;
    copy->origin = inst->origin;
    memcpy(copy->args, inst->args, spvl_operand_bytes(inst->count));
    if (inst->id)
        spvl_copy_notes(m, inst->id, spvl_define(m, copy));
    return copy;
}

void spvl_init_list(spvl_inst *sentinel)
{
    sentinel->prev = sentinel->next = sentinel;
}

void spvl_insert_before(spvl_inst *position, spvl_inst *inst)
{
    inst->block = position->block;
    inst->prev = position->prev;
    inst->next = position;
    inst->prev->next = inst;
    position->prev = inst;
}

static void unlink_inst(spvl_inst *inst)
{
    if (!inst->prev)
        return;
    inst->prev->next = inst->next;
    inst->next->prev = inst->prev;
    inst->prev = NULL;
}

void spvl_move_before(spvl_inst *position, spvl_inst *inst)
{
    if (position == inst)
        return;
    unlink_inst(inst);
    spvl_insert_before(position, inst);
}

void spvl_remove(spvl_inst *inst)
{
    unlink_inst(inst);
    inst->op = SpvOpNop;
    inst->count = 0;
}

void spvl_replace(spvl_module *m, spvl_inst *inst, spvl_id value)
{
    if (inst->id && value)
        spvl_forward(m, inst->id, spvl_resolve(m, value));
    spvl_remove(inst);
}

spvl_block *spvl_new_block(spvl_module *m, spvl_function *f, spvl_block *position)
{
    spvl_block *block = SPVL_NEW(&m->outline, spvl_block, 1);
    block->label.op = SpvOpLabel;
    block->label.block = block;
    block->label.args = spvl_def(m, 0)->args;
    spvl_init_list(&block->label);
    spvl_define(m, &block->label);
    spvl_link_block(f, block, position);
    return block;
}

void spvl_link_block(spvl_function *f, spvl_block *block, spvl_block *position)
{
    block->function = f;
    block->next = position;
    block->prev = position ? position->prev : f->last;
    *(block->prev ? &block->prev->next : &f->first) = block;
    *(position ? &position->prev : &f->last) = block;
}

static void unlink_block(spvl_block *block)
{
    *(block->prev ? &block->prev->next : &block->function->first) = block->next;
    *(block->next ? &block->next->prev : &block->function->last) = block->prev;
}

void spvl_remove_block(spvl_block *block)
{
    SPVL_EACH_INST (inst, block)
        spvl_remove(inst);
    block->label.op = SpvOpNop;
    unlink_block(block);
}

spvl_inst *spvl_first_non_phi(const spvl_block *block)
{
    spvl_inst *inst = block->label.next;
    while (inst->op == SpvOpPhi)
        inst = inst->next;
    return inst;
}

spvl_function *spvl_add_function(spvl_module *m, spvl_inst *def)
{
    spvl_function *f = SPVL_NEW(&m->outline, spvl_function, 1);
    f->def = def;
    spvl_init_list(&f->variables);
    f->prev = m->last_function;
    *(f->prev ? &f->prev->next : &m->first_function) = f;
    m->last_function = f;
    m->ids.at[def->id].function = f;
    return f;
}

void spvl_add_param(spvl_module *m, spvl_function *f, spvl_inst *param)
{
    SPVL_PUSH(&m->arena, f->params, param);
    m->ids.at[param->id].function = f;
}

void spvl_add_local(spvl_module *m, spvl_function *f, spvl_inst *variable)
{
    spvl_move_before(&f->variables, variable);
    m->ids.at[variable->id].function = f;
}

void spvl_remove_function(spvl_module *m, spvl_function *f)
{
    *(f->prev ? &f->prev->next : &m->first_function) = f->next;
    *(f->next ? &f->next->prev : &m->last_function) = f->prev;
    spvl_remove(f->def);
}

void spvl_visit_values(spvl_module *m, spvl_visitor *visit, void *context)
{
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS])
        visit(m, global, context);
    SPVL_EACH_FUNCTION (f, m) {
        visit(m, f->def, context);
        SPVL_EACH (i, f->params)
            visit(m, f->params.at[i], context);
        SPVL_EACH_IN_LIST (variable, &f->variables)
            visit(m, variable, context);
        SPVL_EACH_IN_FUNCTION (inst, f)
            visit(m, inst, context);
    }
}
