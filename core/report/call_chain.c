#include "core/report/call_chain.h"

#include "core/report/entry_points.h"
#include "core/report/input_view.h"
#include "core/report/report.h"
#include "core/report/site.h"

enum { MOST_CALLS_SHOWN = 8 };

/* By function id: the origin of the last call on a shortest way there, or of its OpEntryPoint, or 0. */
static uint32_t *find_ways_in(spvl_module *m)
{
    uint32_t *way_in = SPVL_NEW(&m->pass_arena, uint32_t, m->input_bound);
    spvl_ids queue = {0};
    SPVL_EACH_IN_INPUT (inst, m) {
        if (inst.op == SpvOpEntryPoint && !way_in[inst.args[1]] &&
            spvl_is_chosen_entry_point(m, (const char *)&inst.args[2])) {
            way_in[inst.args[1]] = inst.origin;
            SPVL_PUSH(&m->pass_arena, queue, inst.args[1]);
        }
    }
    uint32_t end = spvl_view_input(m)->end;
    SPVL_EACH (i, queue) {
        spvl_id caller = queue.at[i];
        for (uint32_t at = spvl_input_def(m, caller).origin; at && at < end && m->origins.at[at].function == caller;
             at++) {
            spvl_input_inst call = spvl_input_at(m, at);
            if (call.op == SpvOpFunctionCall && !way_in[call.args[0]]) {
                way_in[call.args[0]] = at;
                SPVL_PUSH(&m->pass_arena, queue, call.args[0]);
            }
        }
    }
    return way_in;
}

static bool calls(spvl_module *m, uint32_t origin, spvl_id function)
{
    spvl_input_inst call = spvl_input_at(m, origin);
    return call.op == SpvOpFunctionCall && call.args[0] == function;
}

static bool is_noted(const spvl_diagnostic *diagnostic, uint32_t instruction)
{
    for (const spvl_note *note = diagnostic->notes; note; note = note->next)
        if (note->site->known && note->site->instruction == instruction)
            return true;
    return false;
}

/* An inlined instruction remembers which call brought it. Elsewhere any way in will do. */
static void add_call_chain(spvl_module *m, spvl_diagnostic *diagnostic, const uint32_t *way_in)
{
    uint32_t at = spvl_place_of(diagnostic->site)->origin, inlined_at = m->origins.at[at].inlined_at;
    for (uint32_t steps = 0;; steps++) {
        spvl_id callee = m->origins.at[at].function;
        at = calls(m, inlined_at, callee) ? inlined_at : way_in[callee];
        if (!calls(m, at, callee))
            return;
        if (steps == MOST_CALLS_SHOWN) {
            spvl_add_note(m, diagnostic, NULL, "further calls lead back to the entry point");
            return;
        }
        inlined_at = at == inlined_at ? m->origins.at[at].inlined_at : inlined_at;
        /* Frontends wrap a kernel in an entry point of the same name, which the source does not have. */
        const char *name = spvl_function_name(m, callee);
        if (strcmp(name, spvl_function_name(m, m->origins.at[at].function)) != 0 &&
            !is_noted(diagnostic, m->origins.at[at].index))
            spvl_add_note(m, diagnostic, SPVL_AT_ORIGIN(at), "%s is called here", name);
    }
}

void spvl_add_call_chains(spvl_module *m)
{
    const uint32_t *way_in = NULL;
    SPVL_EACH (i, m->report->diagnostics) {
        spvl_diagnostic *diagnostic = m->report->diagnostics.at[i];
        if (!diagnostic->site->function || diagnostic->is_mendable || diagnostic->severity != SPVL_SEVERITY_ERROR)
            continue;
        way_in = way_in ? way_in : find_ways_in(m);
        add_call_chain(m, diagnostic, way_in);
    }
}
