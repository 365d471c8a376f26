/* The pointer analysis knows variables, loads, stores and direct calls, so it is run on a sketch of the module that has
 * only those. There a variable stands for each function, and an indirect call is a direct one to each target found so
 * far. The sketch has only the functions that are called, and grows until it shows no more targets. */
#include "passes/indirect/targets.h"

#include "core/analysis/call_graph.h"
#include "core/build/builder.h"
#include "core/build/clone.h"
#include "core/ir/header.h"
#include "core/pointers/copy.h"
#include "core/pointers/points_to.h"

/* A round follows one more level of indirect calls. After these, a call may reach any function that fits it. */
enum { MOST_ROUNDS = 32 };

typedef struct site {
    spvl_indirect_call found;
    const spvl_inst *pattern; /* The sketch's call, in no list. */
    spvl_inst *joined;        /* What stands in its place: a value made of all the direct calls' results. */
    spvl_operands results;
} site;

typedef struct finder {
    spvl_module *m;
    spvl_cloner cloner;
    spvl_functions sketches; /* A table by function index. */
    spvl_functions unfinished;
    spvl_functions stood_for; /* A table by the id of a variable. */
    spvl_functions addressed; /* Each function whose address is taken, once. */
    SPVL_VEC(site) sites;
} finder;

static spvl_id add_stand_in(spvl_module *m, SpvStorageClass storage)
{
    return spvl_add_global_variable(m, storage, spvl_uint_type(m, 32), 0)->id;
}

static void stand_in_for_functions(finder *s, spvl_function_addresses addresses)
{
    spvl_module *m = s->m;
    spvl_ids variables = {0};
    SPVL_EACH (i, addresses) {
        spvl_function *f = addresses.at[i].function;
        spvl_id variable = SPVL_GET(variables, f->index);
        if (!variable) {
            variable = add_stand_in(m, SpvStorageClassPrivate);
            SPVL_SET(&m->pass_arena, variables, f->index, variable);
            SPVL_SET(&m->pass_arena, s->stood_for, variable, f);
            SPVL_PUSH(&m->pass_arena, s->addressed, f);
        }
        spvl_morph(m, addresses.at[i].constant, SpvOpBitcast, SPVL_OPERANDS(variable));
    }
}

static spvl_function *sketch_of(finder *s, spvl_function *f)
{
    spvl_function *sketch = SPVL_GET(s->sketches, f->index);
    if (sketch)
        return sketch;
    sketch = spvl_clone_function(s->m, &s->cloner, f);
    SPVL_SET(&s->m->pass_arena, s->sketches, f->index, sketch);
    SPVL_PUSH(&s->m->pass_arena, s->unfinished, f);
    return sketch;
}

/* For a builtin or a long copy: whatever it is given or can read may end up in its result, or be written anywhere in
 * the objects that it is given. A copy only reads its second operand and writes its first. */
static void stir(spvl_module *m, spvl_inst *inst)
{
    spvl_builder b = spvl_before(m, inst);
    spvl_id byte = spvl_uint_type(m, 8), anywhere = spvl_emit(&b, SpvOpUndef, spvl_uint_type(m, 32), NULL, 0)->id;
    spvl_operands values = {0}, targets = {0};
    bool is_copy = spvl_op_is_copy((SpvOp)inst->op);
    SPVL_EACH_ID_OPERAND (i, inst) {
        spvl_id operand = spvl_arg(m, inst, i);
        if (spvl_op_of(m, operand) == SpvOpFunction)
            continue;
        if (!is_copy)
            SPVL_PUSH(&m->pass_arena, values, operand);
        if (!spvl_is_pointer(m, spvl_type_of(m, operand)))
            continue;
        spvl_id pointer = spvl_step_pointer(&b, operand, byte, anywhere, byte);
        if (!is_copy || i == 0)
            SPVL_PUSH(&m->pass_arena, targets, pointer);
        if (!is_copy || i == 1)
            SPVL_PUSH(&m->pass_arena, values, SPVL_EMIT(&b, SpvOpLoad, byte, pointer)->id);
    }
    spvl_id mixture = spvl_emit(&b, SpvOpCompositeConstruct, byte, values.at, values.count)->id;
    SPVL_EACH (i, targets)
        SPVL_EMIT(&b, SpvOpStore, 0, targets.at[i], mixture);
    spvl_replace(m, inst, inst->type ? SPVL_EMIT(&b, SpvOpCopyObject, inst->type, mixture)->id : 0);
}

static void sketch_instruction(finder *s, spvl_inst *inst)
{
    spvl_module *m = s->m;
    if (inst->op == SpvOpFunctionCall && spvl_callee(m, inst)->first)
        inst->args[0] = sketch_of(s, spvl_callee(m, inst))->def->id;
    else if (spvl_op_is_copy((SpvOp)inst->op)
                 ? !spvl_unroll_copy(m, inst)
                 : inst->op == SpvOpFunctionCall || inst->op == SpvOpGroupAsyncCopy ||
                       (spvl_ext_set_of(m, inst) == SPVL_EXT_OPENCL && !spvl_is_pure(m, inst)))
        stir(m, inst);
}

static void finish_sketch(finder *s, const spvl_function *f)
{
    spvl_module *m = s->m;
    SPVL_EACH_IN_FUNCTION (call, f) {
        if (call->op != SpvOpFunctionPointerCallINTEL)
            continue;
        spvl_inst *joined = spvl_def(m, s->cloner.copy_of.at[call->id]);
        SPVL_PUSH(&m->pass_arena, s->sites, (site){{.call = call}, spvl_clone_inst(m, joined), joined, {0}});
        spvl_morph(m, joined, SpvOpCompositeConstruct, NULL, 0);
    }
    SPVL_EACH_IN_FUNCTION (inst, s->sketches.at[f->index])
        sketch_instruction(s, inst);
}

/* Any two of a kernel's pointer arguments may be the same memory, in this dispatch or in another. */
static void sketch_entry_points(finder *s)
{
    spvl_module *m = s->m;
    spvl_id memory = add_stand_in(m, SpvStorageClassStorageBuffer);
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS]) {
        spvl_function *sketch = sketch_of(s, spvl_entry_function(m, entry_point));
        spvl_builder b = spvl_at_start(m, sketch->first, 0);
        spvl_id pointer = memory, number = SPVL_EMIT(&b, SpvOpLoad, spvl_uint_type(m, 64), memory)->id;
        if (spvl_option(m, SPVL_FLAG_PHYSICAL_STORAGE_BUFFER))
            pointer = SPVL_EMIT(&b, SpvOpConvertUToPtr, spvl_type_of(m, memory), number)->id;
        spvl_operands operands = {0};
        SPVL_PUSH(&m->pass_arena, operands, spvl_entry_function(m, entry_point)->def->id);
        SPVL_EACH (i, sketch->params)
            SPVL_PUSH(&m->pass_arena, operands, spvl_is_pointer(m, sketch->params.at[i]->type) ? pointer : number);
        spvl_emit(&b, SpvOpFunctionCall, sketch->def->type, operands.at, operands.count);
    }
}

static bool fits(const spvl_module *m, const spvl_inst *call, const spvl_function *f)
{
    bool all_fit = call->count == f->params.count + 1 && spvl_are_alike(m, call->type, f->def->type);
    for (uint32_t i = 1; all_fit && i < call->count; i++)
        all_fit = spvl_are_alike(m, spvl_arg_type(m, call, i), f->params.at[i - 1]->type);
    return all_fit;
}

/* A function's mark is the number of the site that last listed it, plus one. */
static void add_target(finder *s, uint32_t number, spvl_function *f)
{
    spvl_module *m = s->m;
    site *at = &s->sites.at[number];
    if (f->def->mark == number + 1)
        return;
    if (!fits(m, at->found.call, f)) {
        at->found.problem = "refers to functions of another type";
        return;
    }
    f->def->mark = number + 1;
    SPVL_PUSH(&m->pass_arena, at->found.targets, f);
    spvl_inst *call = spvl_clone_inst(m, at->pattern);
    spvl_set_op(m, call, SpvOpFunctionCall);
    call->args[0] = f->def->id;
    spvl_insert_before(at->joined, call);
    SPVL_PUSH(&m->pass_arena, at->results, call->id);
    sketch_instruction(s, call);
}

static void add_targets(finder *s, uint32_t number, const spvl_points_to *analysis, const spvl_referents *set)
{
    SPVL_EACH_REFERENT (r, set) {
        const spvl_inst *root = analysis->objects.at[r->object].root;
        if (root && SPVL_GET(s->stood_for, root->id))
            add_target(s, number, s->stood_for.at[root->id]);
    }
}

/* The host cannot make a function pointer, so one that it supplies is one that this module once wrote. */
static const spvl_referents *known_to_host(spvl_module *m, const spvl_points_to *analysis)
{
    const spvl_referents *known = NULL;
    SPVL_EACH (i, analysis->objects)
        if (analysis->objects.at[i].is_filled_by_host)
            known = spvl_unite(&m->pass_arena, known,
                               spvl_read_object(m, &analysis->objects.at[i], (spvl_referent){i, 1, 0}, 1));
    return known;
}

static void widen_site(finder *s, uint32_t number, const spvl_points_to *analysis, const spvl_referents *from_host)
{
    site *at = &s->sites.at[number];
    const spvl_referents *set = spvl_referents_of(analysis, spvl_arg(s->m, at->pattern, 0));
    if (spvl_real_referent_count(set) || spvl_may_be_number(set))
        at->found.problem = "is made from a number, or from the address of data";
    if (spvl_find_referent(set, SPVL_HOST_ADDRESS_OBJECT) || spvl_find_referent(set, SPVL_HOST_DATA_OBJECT)) {
        at->found.problem = "comes from the host";
        add_targets(s, number, analysis, from_host);
    }
    add_targets(s, number, analysis, set);
}

/* Returns whether any call has a new target. */
static bool run_round(finder *s, bool is_analysed)
{
    spvl_module *m = s->m;
    while (s->unfinished.count)
        finish_sketch(s, SPVL_POP(s->unfinished));
    if (!s->sites.count)
        return false;
    spvl_points_to analysis = is_analysed ? spvl_analyse_pointers(m, SPVL_WHOLE_MODULE) : (spvl_points_to){0};
    const spvl_referents *from_host = known_to_host(m, &analysis);
    SPVL_EACH (i, s->addressed)
        s->addressed.at[i]->def->mark = 0;
    bool has_grown = false;
    SPVL_EACH (i, s->sites) {
        site *at = &s->sites.at[i];
        uint32_t before = at->results.count;
        SPVL_EACH (j, at->found.targets)
            at->found.targets.at[j]->def->mark = i + 1;
        if (is_analysed)
            widen_site(s, i, &analysis, from_host);
        else
            SPVL_EACH (j, s->addressed)
                add_target(s, i, s->addressed.at[j]);
        spvl_morph(m, at->joined, SpvOpCompositeConstruct, at->results.at, at->results.count);
        has_grown |= at->results.count > before;
    }
    return has_grown;
}

spvl_indirect_calls spvl_find_targets(spvl_module *m, spvl_function_addresses addresses)
{
    finder s = {.m = m};
    spvl_function *first = m->first_function, *last = m->last_function;
    m->first_function = m->last_function = NULL;
    stand_in_for_functions(&s, addresses);
    sketch_entry_points(&s);
    for (uint32_t round = 0; run_round(&s, round < MOST_ROUNDS);)
        round++;
    m->first_function = first;
    m->last_function = last;

    spvl_indirect_calls calls = {0};
    SPVL_EACH (i, s.sites)
        SPVL_PUSH(&m->pass_arena, calls, s.sites.at[i].found);
    return calls;
}
