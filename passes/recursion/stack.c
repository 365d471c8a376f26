/* Running a cycle of calls as one loop around a switch.
 *
 * Each case is the start of a member, or the place just after a call. A call notes its own case in the caller's frame
 * and goes one frame up; a return goes one down, and takes the case from there. */
#include "passes/recursion/recursion.h"

#include "core/analysis/call_graph.h"
#include "core/analysis/cfg.h"
#include "core/build/clone.h"
#include "core/build/control.h"
#include "core/build/simplify.h"
#include "core/build/ssa.h"
#include "core/ir/notes.h"
#include "core/report/report.h"

#define VARIES UINT32_MAX

typedef struct member {
    const spvl_function *source; /* A copy, since the original may be getting its new body. */
    /* By parameter: the one value that every call passes, or VARIES; and then the variable that passes it. */
    spvl_id *fixed, *arguments;
    spvl_id result; /* A variable, or 0. */
} member;

typedef struct machine {
    spvl_module *m;
    const spvl_cycle *cycle;
    const uint32_t *places;
    member *members;
    spvl_cloner cloner;

    spvl_function *f;
    spvl_block *start, *top, *latch, *full;
    spvl_ids cases; /* Their labels. The first are the members' starts, in order. */
    spvl_insts variables;
    spvl_id next_case, next_frame, frame;
    const spvl_inst *return_cases;
} machine;

static uint32_t place_of_callee(const machine *s, const spvl_inst *inst)
{
    return inst->op == SpvOpFunctionCall ? spvl_place_in(s->cycle, s->places, spvl_callee(s->m, inst)) : SPVL_NONE;
}

/* 0 while nothing is known of the caller's own parameter. */
static spvl_id fixed_value(const machine *s, const member *caller, const spvl_inst *argument)
{
    while (argument->block && spvl_is_pointer_cast(s->m, argument))
        argument = spvl_arg_def(s->m, argument, 0);
    SPVL_EACH (i, caller->source->params)
        if (caller->source->params.at[i] == argument)
            return caller->fixed[i];
    return argument->block || spvl_function_of(s->m, argument->id) ? VARIES : argument->id;
}

static bool pass_fixed_values(const machine *s, const member *caller)
{
    bool has_changed = false;
    SPVL_EACH_IN_FUNCTION (call, caller->source) {
        uint32_t callee = place_of_callee(s, call);
        for (uint32_t i = 1; callee != SPVL_NONE && i < call->count; i++) {
            spvl_id value = fixed_value(s, caller, spvl_arg_def(s->m, call, i));
            spvl_id *fixed = &s->members[callee].fixed[i - 1];
            if (!value || *fixed == value || *fixed == VARIES)
                continue;
            *fixed = *fixed ? VARIES : value;
            has_changed = true;
        }
    }
    return has_changed;
}

/* What is only handed on needs no room in a frame, which is what lets a recursive function take an image. */
static void find_fixed_params(const machine *s, const member *first)
{
    SPVL_EACH (i, s->cycle->members)
        s->members[i].fixed = SPVL_NEW(&s->m->pass_arena, spvl_id, s->members[i].source->params.count);
    SPVL_EACH (i, s->f->params)
        first->fixed[i] = s->f->params.at[i]->id;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        /* Members were found by going from callees to callers. */
        for (uint32_t i = s->cycle->members.count; i-- > 0;)
            has_changed |= pass_fixed_values(s, &s->members[i]);
    }
}

static spvl_id add_variable(machine *s, spvl_id type, uint32_t origin)
{
    spvl_inst *variable = spvl_add_local_variable(s->m, s->f, type);
    variable->origin = origin;
    SPVL_PUSH(&s->m->pass_arena, s->variables, variable);
    return variable->id;
}

static void add_variables_of(machine *s, member *each)
{
    const spvl_inst *def = each->source->def;
    each->arguments = SPVL_NEW(&s->m->pass_arena, spvl_id, each->source->params.count);
    SPVL_EACH (i, each->source->params)
        if (!each->fixed[i] || each->fixed[i] == VARIES)
            each->arguments[i] = add_variable(s, each->source->params.at[i]->type, each->source->params.at[i]->origin);
    each->result = spvl_op_of(s->m, def->type) == SpvOpTypeVoid ? 0 : add_variable(s, def->type, def->origin);
}

/* Does nothing for a variable of 0. */
static void assign(spvl_builder *b, spvl_id variable, spvl_id value)
{
    if (variable)
        spvl_store(b, variable, spvl_conform(b, value, spvl_pointee(b->m, spvl_type_of(b->m, variable))),
                   SPVL_PLAIN_ACCESS);
}

static void go_to(const machine *s, spvl_builder *b, spvl_id frame, spvl_id next_case)
{
    assign(b, s->next_frame, frame);
    assign(b, s->next_case, next_case);
}

static void replace_call(machine *s, spvl_inst *call, uint32_t place)
{
    spvl_module *m = s->m;
    const member *callee = &s->members[place];
    spvl_builder after = spvl_before(m, call), b = spvl_at_end(m, spvl_split_block(&after), call->origin);
    for (uint32_t i = 1; i < call->count; i++)
        assign(&b, callee->arguments[i - 1], spvl_arg(m, call, i));
    spvl_id return_case = spvl_frame_element(&b, s->return_cases, s->frame);
    assign(&b, return_case, spvl_u32(m, s->cases.count));
    SPVL_PUSH(&m->pass_arena, s->cases, call->block->label.id);
    spvl_id above = spvl_op_constant(&b, SpvOpIAdd, s->frame, 1);
    go_to(s, &b, above, spvl_u32(m, place));
    SPVL_EMIT(&b, SpvOpBranchConditional, 0,
              spvl_test_constant(&b, SpvOpULessThan, above, m->options->max_recursion_depth), s->latch->label.id,
              s->full->label.id);
    spvl_replace(m, call,
                 callee->result ? spvl_conform(&after, spvl_load(&after, callee->result, SPVL_PLAIN_ACCESS), call->type)
                                : 0);
}

/* Makes the block that a return goes on to, when there is a frame below. */
static spvl_block *add_pop(const machine *s)
{
    spvl_block *pop = spvl_new_block(s->m, s->f, NULL);
    spvl_builder b = spvl_at_end(s->m, pop, s->f->def->origin);
    spvl_id below = spvl_op_constant(&b, SpvOpISub, s->frame, 1);
    go_to(s, &b, below, spvl_load(&b, spvl_frame_element(&b, s->return_cases, below), SPVL_PLAIN_ACCESS));
    SPVL_EMIT(&b, SpvOpBranch, 0, s->latch->label.id);
    return pop;
}

/* The same for the member that was entered, whose return from the lowest frame ends the loop. */
static spvl_block *add_exit_test(const machine *s, const member *first, const spvl_block *pop)
{
    spvl_block *test = spvl_new_block(s->m, s->f, NULL), *exit = spvl_new_block(s->m, s->f, NULL);
    spvl_builder b = spvl_at_end(s->m, test, s->f->def->origin);
    SPVL_EMIT(&b, SpvOpBranchConditional, 0, spvl_test_constant(&b, SpvOpIEqual, s->frame, 0), exit->label.id,
              pop->label.id);
    b.before = &exit->label;
    if (first->result)
        SPVL_EMIT(&b, SpvOpReturnValue, 0, spvl_load(&b, first->result, SPVL_PLAIN_ACCESS));
    else
        spvl_emit(&b, SpvOpReturn, 0, NULL, 0);
    return test;
}

static void bind_params(machine *s, const member *each, spvl_block *entry)
{
    spvl_module *m = s->m;
    SPVL_EACH (i, each->source->params) {
        const spvl_inst *param = each->source->params.at[i];
        spvl_builder b = spvl_at_end(m, each->arguments[i] ? entry : s->start, param->origin);
        spvl_bind(m, &s->cloner, param->id,
                  each->arguments[i] ? spvl_load(&b, each->arguments[i], SPVL_PLAIN_ACCESS)
                                     : spvl_conform(&b, each->fixed[i], param->type));
    }
}

/* The top of the loop finds each variable's element anew in every turn, so no pointer to one needs saving. */
static void move_to_frames(const machine *s, const spvl_function *source)
{
    spvl_module *m = s->m;
    SPVL_EACH_IN_LIST (original, &source->variables) {
        spvl_inst *variable = spvl_def(m, s->cloner.copy_of.at[original->id]);
        spvl_inst *array = spvl_add_frame_array(m, s->f, spvl_pointee(m, variable->type), variable->origin);
        spvl_copy_notes(m, variable->id, array->id);
        spvl_builder b = spvl_at_end(m, s->top, variable->origin);
        spvl_replace(m, variable, spvl_conform(&b, spvl_frame_element(&b, array, s->frame), variable->type));
    }
}

static void add_member(machine *s, uint32_t place, const spvl_block *on_return)
{
    spvl_module *m = s->m;
    const member *each = &s->members[place];
    spvl_block *entry = spvl_new_block(m, s->f, NULL);
    s->cases.at[place] = entry->label.id;
    bind_params(s, each, entry);
    spvl_block *first = spvl_clone_body(m, &s->cloner, each->source, s->f, NULL, 0);
    spvl_end_with_branch(m, entry, first->label.id, each->source->def->origin);
    move_to_frames(s, each->source);
    for (spvl_block *block = first; block; block = block->next) {
        SPVL_EACH_INST (inst, block)
            if (place_of_callee(s, inst) != SPVL_NONE)
                replace_call(s, inst, place_of_callee(s, inst));
        spvl_inst *terminator = spvl_terminator(block);
        spvl_builder b = spvl_before(m, terminator);
        if (terminator->op == SpvOpReturnValue)
            assign(&b, each->result, spvl_arg(m, terminator, 0));
        if (spvl_op_is_return((SpvOp)terminator->op))
            spvl_morph(m, terminator, SpvOpBranch, SPVL_OPERANDS(on_return->label.id));
    }
}

static void begin_loop(machine *s, const spvl_overflow *overflow)
{
    spvl_module *m = s->m;
    uint32_t origin = s->f->def->origin;
    while (s->f->first)
        spvl_remove_block(s->f->first);
    SPVL_EACH_IN_LIST (variable, &s->f->variables)
        spvl_remove(variable);
    s->start = spvl_new_block(m, s->f, NULL);
    s->top = spvl_new_block(m, s->f, NULL);
    s->latch = spvl_new_block(m, s->f, NULL);
    s->full = spvl_new_block(m, s->f, NULL);
    s->next_case = add_variable(s, spvl_uint_type(m, 32), origin);
    s->next_frame = add_variable(s, spvl_uint_type(m, 32), origin);
    s->return_cases = spvl_add_frame_array(m, s->f, spvl_uint_type(m, 32), origin);
    spvl_builder b = spvl_at_end(m, s->top, origin);
    s->frame = spvl_load(&b, s->next_frame, SPVL_PLAIN_ACCESS);
    spvl_end_with_branch(m, s->latch, s->top->label.id, origin);
    b.before = &s->full->label;
    spvl_end_with_overflow(&b, overflow);
}

static void end_loop(const machine *s, uint32_t first)
{
    spvl_module *m = s->m;
    spvl_builder b = spvl_at_end(m, s->start, s->f->def->origin);
    SPVL_EACH (i, s->f->params)
        assign(&b, s->members[first].arguments[i], s->f->params.at[i]->id);
    spvl_id lowest = spvl_u32(m, 0);
    go_to(s, &b, lowest, spvl_u32(m, first));
    SPVL_EMIT(&b, SpvOpBranch, 0, s->top->label.id);

    b.before = &s->top->label;
    spvl_operands operands = {0};
    SPVL_PUSH(&m->pass_arena, operands, spvl_load(&b, s->next_case, SPVL_PLAIN_ACCESS));
    SPVL_EACH (i, s->cases) {
        if (i > 0)
            SPVL_PUSH(&m->pass_arena, operands, SPVL_LITERAL(i));
        SPVL_PUSH(&m->pass_arena, operands, s->cases.at[i]);
    }
    spvl_emit(&b, SpvOpSwitch, 0, operands.at, operands.count);
}

static void build_machine(machine *s, const spvl_overflow *overflow)
{
    spvl_module *m = s->m;
    uint32_t first = s->places[s->f->index];
    s->variables = (spvl_insts){0};
    s->cases.count = s->cycle->members.count;
    SPVL_RESERVE(&m->pass_arena, s->cases, s->cases.count);
    begin_loop(s, overflow);
    find_fixed_params(s, &s->members[first]);
    SPVL_EACH (i, s->cycle->members)
        add_variables_of(s, &s->members[i]);
    const spvl_block *pop = add_pop(s), *exit_test = add_exit_test(s, &s->members[first], pop);
    SPVL_EACH (i, s->cycle->members)
        add_member(s, i, i == first ? exit_test : pop);
    end_loop(s, first);

    spvl_order_blocks(m, s->f);
    spvl_save_values_in_frames(m, s->f, s->frame);
    spvl_promote_variables(m, s->f, s->variables);
    spvl_simplify(m, s->f);
}

void spvl_run_on_stack(spvl_module *m, const spvl_cycle *cycle, const uint32_t *places, const spvl_overflow *overflow)
{
    machine s = {.m = m, .cycle = cycle, .places = places};
    s.members = SPVL_NEW(&m->pass_arena, member, cycle->members.count);
    SPVL_EACH (i, cycle->members)
        s.members[i].source = spvl_clone_function(m, &s.cloner, cycle->members.at[i]);
    SPVL_EACH (i, cycle->entered) {
        s.f = cycle->entered.at[i];
        build_machine(&s, overflow);
        SPVL_RECORD(m, s.f->def, "explicit-stack", "turned the recursion of %s into a loop, with a stack of %u frames",
                    spvl_describe(m, s.f->def), m->options->max_recursion_depth);
    }
}
