/* The story of a pointer is told from the input, since the stores and calls that the user wrote are gone by the time
 * that a pass finds the fault. A breadth-first search runs back along the flow of values, so the story is a shortest
 * one. Through memory it only knows what a load may read, which serves a note but would not serve a rewrite. */
#include "core/report/story.h"

#include "core/ir/opcodes.h"
#include "core/report/input_view.h"
#include "core/report/report.h"
#include "core/report/site.h"

enum { MOST_STEPS_SHOWN = 10, MOST_USES_SHOWN = 4, EFFORT = 4000000 };

typedef struct told_story {
    spvl_diagnostic *diagnostic;
    uint32_t other_uses;
} told_story;

/* Lists of origins, linked through `next`. */
typedef struct spvl_flow_index {
    uint32_t *feeders;             /* By id. Of a variable: stores into it. Of a function: its returns. */
    uint32_t *calls;               /* By function id. */
    uint32_t *stores_of;           /* By the type stored, with copies under 0: stores other than to a whole variable. */
    uint32_t *next, *next_of_type; /* By origin. */
    uint32_t *seen_by[2]; /* By origin: the last search to come here, for a story and for a search within one. */
    told_story *told;     /* By the origin at which the story begins. */
    uint32_t searches;
    int64_t effort_left; /* Shared by all stories, so that thousands of errors cannot take quadratic time. */
} flow_index;

typedef struct step {
    uint32_t origin;
    uint32_t towards_use; /* The step that this one feeds. */
} step;

typedef struct search {
    spvl_module *m;
    flow_index *index;
    uint32_t *seen_by, number;
    SPVL_VEC(step) steps;
    uint32_t current;
} search;

static bool is_pointer(spvl_module *m, spvl_id type)
{
    return spvl_input_def(m, type).op == SpvOpTypePointer;
}

static void prepend(uint32_t *first, uint32_t *next, uint32_t origin)
{
    next[origin] = *first;
    *first = origin;
}

static void index_write(spvl_module *m, flow_index *index, spvl_input_inst write)
{
    spvl_input_inst root = spvl_input_root(m, write.args[0]);
    if (root.op == SpvOpVariable)
        prepend(&index->feeders[root.id], index->next, write.origin);
    if (root.op != SpvOpVariable || root.id != write.args[0])
        prepend(&index->stores_of[write.op == SpvOpStore ? spvl_input_def(m, write.args[1]).type : 0],
                index->next_of_type, write.origin);
}

static flow_index *index_flow(spvl_module *m)
{
    spvl_input_view *view = spvl_view_input(m);
    if (view->flow)
        return view->flow;
    flow_index *index = view->flow = SPVL_NEW(&m->arena, flow_index, 1);
    uint32_t **by_id[] = {&index->feeders, &index->calls, &index->stores_of};
    uint32_t **by_origin[] = {&index->next, &index->next_of_type, &index->seen_by[0], &index->seen_by[1]};
    for (size_t i = 0; i < SPVL_LENGTH(by_id); i++)
        *by_id[i] = SPVL_NEW(&m->arena, uint32_t, m->input_bound);
    for (size_t i = 0; i < SPVL_LENGTH(by_origin); i++)
        *by_origin[i] = SPVL_NEW(&m->arena, uint32_t, view->end);
    index->told = SPVL_NEW(&m->arena, told_story, view->end);
    index->effort_left = EFFORT;
    SPVL_EACH_IN_INPUT (inst, m) {
        if (inst.op == SpvOpStore || spvl_op_is_copy(inst.op))
            index_write(m, index, inst);
        else if (inst.op == SpvOpReturnValue)
            prepend(&index->feeders[inst.function], index->next, inst.origin);
        else if (inst.op == SpvOpFunctionCall)
            prepend(&index->calls[inst.args[0]], index->next, inst.origin);
    }
    return index;
}

/* ---- Searching ---- */

static uint32_t add_step(search *s, uint32_t origin, uint32_t towards_use)
{
    s->index->effort_left--;
    SPVL_PUSH(&s->m->scratch, s->steps, (step){origin, towards_use});
    return s->steps.count - 1;
}

static bool is_new(search *s, uint32_t origin)
{
    s->index->effort_left--;
    bool was_seen = !origin || s->seen_by[origin] == s->number;
    s->seen_by[origin] = s->number;
    return !was_seen;
}

static void visit(search *s, uint32_t origin)
{
    if (is_new(s, origin))
        add_step(s, origin, s->current);
}

static void visit_value(search *s, spvl_id id)
{
    visit(s, spvl_input_def(s->m, id).origin);
}

static void visit_list(search *s, uint32_t first, const uint32_t *next)
{
    for (uint32_t origin = first; origin; origin = next[origin])
        visit(s, origin);
}

static void visit_writes(search *s, spvl_id address, spvl_id type)
{
    spvl_input_inst root = spvl_input_root(s->m, address);
    uint32_t own = root.op == SpvOpVariable ? s->index->feeders[root.id] : 0;
    visit_list(s, own, s->index->next);
    if (own)
        return;
    visit_list(s, s->index->stores_of[type], s->index->next_of_type);
    visit_list(s, s->index->stores_of[0], s->index->next_of_type);
}

/* A call is in the story twice over: for its result, and as the way that an argument went in. */
enum { PASSES_ARGUMENT = 1 << 30 };

static void visit_arguments(search *s, spvl_input_inst param)
{
    uint32_t position = 0;
    for (uint32_t at = spvl_input_def(s->m, param.function).origin; at < param.origin; at++)
        position += spvl_input_at(s->m, at).op == SpvOpFunctionParameter;
    for (uint32_t call = s->index->calls[param.function]; call; call = s->index->next[call]) {
        uint32_t argument = spvl_input_def(s->m, spvl_input_arg(spvl_input_at(s->m, call), 1 + position)).origin;
        if (is_new(s, argument))
            add_step(s, argument, add_step(s, call | PASSES_ARGUMENT, s->current));
    }
}

/* The address that a load or copy reads, or 0. */
static spvl_id address_read_by(spvl_input_inst inst)
{
    return inst.op == SpvOpLoad ? inst.args[0] : spvl_op_is_copy(inst.op) ? inst.args[1] : 0;
}

static bool combines_two(SpvOp op)
{
    return (op >= SpvOpIAdd && op <= SpvOpSMod) || (op >= SpvOpShiftRightLogical && op <= SpvOpBitwiseAnd) ||
           op == SpvOpCompositeInsert;
}

static void visit_sources(search *s, spvl_input_inst inst)
{
    SpvOp op = inst.op;
    if (address_read_by(inst))
        visit_writes(s, address_read_by(inst), inst.type);
    else if (op == SpvOpFunctionParameter)
        visit_arguments(s, inst);
    else if (op == SpvOpFunctionCall)
        visit_list(s, s->index->feeders[inst.args[0]], s->index->next);
    else if (op == SpvOpStore)
        visit_value(s, inst.args[1]);
    else if (spvl_op_is_chain(op) || spvl_op_converts(op) || op == SpvOpReturnValue || op == SpvOpCompositeExtract)
        visit_value(s, inst.args[0]);
    else if (op == SpvOpPhi || op == SpvOpSelect || op == SpvOpCompositeConstruct || combines_two(op))
        for (uint32_t i = op == SpvOpSelect; i < (combines_two(op) ? 2 : inst.count); i += op == SpvOpPhi ? 2 : 1)
            visit_value(s, inst.args[i]);
}

static search start_search(spvl_module *m, bool is_inner)
{
    flow_index *index = index_flow(m);
    return (search){m, index, index->seen_by[is_inner], ++index->searches, .current = SPVL_NONE};
}

/* Moves to the next step, after adding those that feed the current one. Gives an OpNop at the end. */
static spvl_input_inst advance(search *s)
{
    if (s->current != SPVL_NONE)
        visit_sources(s, spvl_input_at(s->m, s->steps.at[s->current].origin));
    for (s->current++; s->current < s->steps.count && s->index->effort_left > 0; s->current++)
        if (!(s->steps.at[s->current].origin & PASSES_ARGUMENT))
            return spvl_input_at(s->m, s->steps.at[s->current].origin);
    return spvl_input_at(s->m, 0);
}

static bool is_host_argument(const search *s, spvl_input_inst inst)
{
    return inst.op == SpvOpFunctionParameter && !s->index->calls[inst.function];
}

static bool may_be_host_memory(spvl_module *m, spvl_id address)
{
    search s = start_search(m, true);
    visit_value(&s, address);
    for (spvl_input_inst inst; (inst = advance(&s)).origin;) {
        uint32_t storage = is_pointer(m, inst.type) ? spvl_input_def(m, inst.type).args[0] : SpvStorageClassFunction;
        if (storage == SpvStorageClassCrossWorkgroup || storage == SpvStorageClassStorageBuffer ||
            storage == SpvStorageClassUniform || storage == SpvStorageClassPushConstant ||
            storage == SpvStorageClassPhysicalStorageBuffer ||
            (is_host_argument(&s, inst) && storage != SpvStorageClassWorkgroup))
            return true;
    }
    return false;
}

static bool makes_pointer_of_integer(spvl_module *m, spvl_input_inst inst)
{
    return spvl_op_converts(inst.op) && is_pointer(m, inst.type) &&
           !is_pointer(m, spvl_input_def(m, inst.args[0]).type);
}

/* The step at which the host's data comes in; failing that, the first that makes a pointer of an integer. */
static uint32_t find_beginning(search *s)
{
    uint32_t conversion = SPVL_NONE;
    for (spvl_input_inst inst; (inst = advance(s)).origin;) {
        if (address_read_by(inst) ? may_be_host_memory(s->m, address_read_by(inst))
                                  : is_host_argument(s, inst) && !is_pointer(s->m, inst.type))
            return s->current;
        if (conversion == SPVL_NONE && makes_pointer_of_integer(s->m, inst))
            conversion = s->current;
    }
    return conversion;
}

/* ---- Telling ---- */

static const char *describe_store(spvl_module *m, spvl_input_inst write)
{
    spvl_input_inst root = spvl_input_root(m, write.args[0]);
    const char *name = root.op == SpvOpVariable ? spvl_source_name(m, root.id) : NULL;
    /* Unoptimized code keeps each parameter in a variable, which the source does not show. */
    if (root.op == SpvOpVariable && root.id == write.args[0] &&
        spvl_input_def(m, write.args[1]).op == SpvOpFunctionParameter)
        return NULL;
    return name ? spvl_format(&m->scratch, "it is stored in %s here", name) : "it is stored here";
}

/* NULL for a step that does not matter. */
static const char *describe_step(spvl_module *m, spvl_input_inst inst, bool passes_argument)
{
    if (passes_argument) {
        const char *callee = spvl_function_name(m, inst.args[0]);
        bool is_wrapper = strcmp(callee, spvl_function_name(m, inst.function)) == 0;
        return is_wrapper ? NULL : spvl_format(&m->scratch, "it is passed to %s here", callee);
    }
    if (inst.op == SpvOpStore || spvl_op_is_copy(inst.op))
        return describe_store(m, inst);
    if (inst.op == SpvOpReturnValue)
        return "it is returned here";
    if (inst.op == SpvOpPhi || inst.op == SpvOpSelect)
        return "it is merged with another value here";
    return makes_pointer_of_integer(m, inst) ? "it is made a pointer here" : NULL;
}

static const char *describe_beginning(spvl_module *m, spvl_input_inst inst)
{
    if (inst.op == SpvOpFunctionParameter)
        return "the address comes from this argument, which the host sets";
    if (!address_read_by(inst))
        return "the pointer is made from an integer here";
    return is_pointer(m, inst.type) ? "the pointer is read here, from memory that the host can write"
                                    : "the address is read here, from memory that the host can write";
}

static void tell(const search *s, spvl_diagnostic *diagnostic, uint32_t beginning)
{
    spvl_module *m = s->m;
    uint32_t told = 0;
    for (uint32_t i = beginning; i != SPVL_NONE; i = s->steps.at[i].towards_use) {
        spvl_input_inst inst = spvl_input_at(m, s->steps.at[i].origin & ~(uint32_t)PASSES_ARGUMENT);
        const char *text = i == beginning ? describe_beginning(m, inst)
                                          : describe_step(m, inst, s->steps.at[i].origin & PASSES_ARGUMENT);
        if (text && told++ == MOST_STEPS_SHOWN) {
            spvl_add_note(m, diagnostic, NULL, "further steps lead to its use");
            return;
        }
        if (text)
            spvl_add_note(m, diagnostic, SPVL_AT_ORIGIN(inst.origin), "%s", text);
    }
}

/* All uses of one pointer are one fault, so a later use becomes a note on the first. */
static void tell_once(const search *s, spvl_diagnostic *diagnostic, uint32_t beginning)
{
    told_story *told = &s->index->told[s->steps.at[beginning].origin];
    if (!told->diagnostic) {
        told->diagnostic = diagnostic;
        tell(s, diagnostic, beginning);
        return;
    }
    s->m->report->diagnostics.count--;
    if (++told->other_uses <= MOST_USES_SHOWN)
        spvl_add_note(s->m, told->diagnostic, SPVL_AT_ORIGIN(spvl_place_of(diagnostic->site)->origin),
                      told->other_uses < MOST_USES_SHOWN ? "it is also used here"
                                                         : "it is also used here, and perhaps further on");
}

void spvl_tell_pointer_story(spvl_module *m, spvl_diagnostic *diagnostic, spvl_id pointer)
{
    /* An inlined copy of a fault that is known already is not in the report. */
    if (!m->report->diagnostics.count || SPVL_LAST(m->report->diagnostics) != diagnostic)
        return;
    spvl_arena mark = m->scratch;
    search s = start_search(m, false);
    spvl_input_inst use = spvl_input_at(m, spvl_place_of(diagnostic->site)->origin);
    if (use.op == SpvOpLoad || use.op == SpvOpStore || spvl_op_is_atomic(use.op) || spvl_op_is_copy(use.op))
        visit_value(&s, use.args[0]);
    else
        visit_value(&s, m->origins.at[spvl_def(m, pointer)->origin].id);
    if (spvl_op_is_copy(use.op))
        visit_value(&s, use.args[1]);
    uint32_t beginning = find_beginning(&s);
    if (beginning != SPVL_NONE)
        tell_once(&s, diagnostic, beginning);
    spvl_arena_rewind(&m->scratch, mark);
}
