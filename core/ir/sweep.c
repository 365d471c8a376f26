#include "core/ir/sweep.h"

#include "core/ir/debug_info.h"
#include "core/ir/header.h"
#include "core/ir/notes.h"
#include "core/ir/types.h"

enum { NOT_GLOBAL, UNSEEN, FORWARD_DECLARED, OPEN, PLACED };

typedef struct visit {
    spvl_inst *global;
    bool is_expanded;
} visit;

typedef struct sweeper {
    spvl_module *m;
    uint8_t *state;       /* By id. */
    spvl_inst **forwards; /* By the id of a pointer type: its OpTypeForwardPointer. */
    spvl_inst unplaced;
    SPVL_VEC(visit) stack;
    spvl_ids postponed;
    const spvl_markers *last_markers;
} sweeper;

static void push(sweeper *s, spvl_id id)
{
    id = spvl_resolve(s->m, id);
    if (s->state[id] != UNSEEN)
        return;
    if (spvl_op_of(s->m, id) == SpvOpExtInstImport) {
        s->state[id] = PLACED;
    } else if (s->forwards[id]) {
        /* The pointer may point at a struct that is open now, so it waits until the stack is empty. */
        spvl_move_before(&s->m->sections[SPVL_GLOBALS], s->forwards[id]);
        s->state[id] = FORWARD_DECLARED;
        SPVL_PUSH(&s->m->scratch, s->postponed, id);
    } else {
        SPVL_PUSH(&s->m->scratch, s->stack, (visit){spvl_def(s->m, id), false});
    }
}

static void expand(sweeper *s, const spvl_inst *global)
{
    s->state[global->id] = OPEN;
    SPVL_EACH_NOTE (note, s->m, global->id)
        for (uint32_t i = 2; note->op == SpvOpDecorateId && i < note->count; i++)
            push(s, note->args[i]);
    for (uint32_t i = global->count; i-- > 0;)
        if (spvl_id_flags(global)[i])
            push(s, global->args[i]);
    push(s, global->type);
}

static void drain(sweeper *s)
{
    while (s->stack.count) {
        visit next = SPVL_POP(s->stack);
        uint8_t state = s->state[next.global->id];
        if (next.is_expanded) {
            spvl_move_before(&s->m->sections[SPVL_GLOBALS], next.global);
            s->state[next.global->id] = PLACED;
        } else if (state == UNSEEN || state == FORWARD_DECLARED) {
            SPVL_PUSH(&s->m->scratch, s->stack, (visit){next.global, true});
            expand(s, next.global);
        }
    }
}

static void keep_slowly(sweeper *s, spvl_id id)
{
    push(s, id);
    for (drain(s); s->postponed.count; drain(s)) {
        spvl_inst *pointer = spvl_def(s->m, SPVL_POP(s->postponed));
        SPVL_PUSH(&s->m->scratch, s->stack, (visit){pointer, false});
    }
}

static inline void keep(sweeper *s, spvl_id id)
{
    if (s->state[spvl_resolve(s->m, id)] == UNSEEN)
        keep_slowly(s, id);
}

static void keep_operands(sweeper *s, const spvl_inst *inst)
{
    if (!inst)
        return;
    keep(s, inst->type);
    SPVL_EACH_ID_OPERAND (i, inst)
        keep(s, inst->args[i]);
}

static void keep_markers(sweeper *s, const spvl_inst *inst)
{
    const spvl_markers *markers = s->m->origins.at[inst->origin].markers;
    if (!markers || markers == s->last_markers)
        return;
    s->last_markers = markers;
    keep_operands(s, markers->debug_line);
    keep_operands(s, markers->debug_scope);
}

static void keep_function(sweeper *s, const spvl_function *f)
{
    keep_operands(s, f->def);
    SPVL_EACH (i, f->params)
        keep_operands(s, f->params.at[i]);
    SPVL_EACH_IN_LIST (variable, &f->variables)
        keep_operands(s, variable);
    SPVL_EACH_IN_FUNCTION (inst, f) {
        keep_operands(s, inst);
        keep_markers(s, inst);
    }
}

static bool is_needed_unused(const spvl_module *m, const spvl_inst *global)
{
    if (global->op == SpvOpExtInst || spvl_linkage_name(m, global->id, SpvLinkageTypeExport))
        return true;
    if (global->op != SpvOpVariable)
        return spvl_find_decoration(m, global->id, SpvDecorationSpecId) ||
               (global->type && spvl_find_decoration(m, global->id, SpvDecorationBuiltIn));
    SpvStorageClass storage = (SpvStorageClass)global->args[0];
    return !spvl_is_kernel(m) && storage != SpvStorageClassPrivate && storage != SpvStorageClassFunction &&
           storage != SpvStorageClassWorkgroup;
}

/* Forward declarations of pointers come back only with their pointer. */
static void set_aside_globals(sweeper *s, spvl_ids *roots)
{
    spvl_module *m = s->m;
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS]) {
        if (global->op == SpvOpTypeForwardPointer)
            s->forwards[global->args[0]] = global;
        else
            s->state[global->id] = UNSEEN;
        if (global->id && is_needed_unused(m, global))
            SPVL_PUSH(&m->scratch, *roots, global->id);
    }
    SPVL_EACH_IN_LIST (import, &m->sections[SPVL_IMPORTS])
        s->state[import->id] = UNSEEN;
    spvl_inst *list = &m->sections[SPVL_GLOBALS];
    while (list->next != list)
        spvl_move_before(&s->unplaced, list->next);
}

static void prune_interface(const spvl_module *m, spvl_inst *entry_point)
{
    uint32_t kept = spvl_entry_interface_start(entry_point);
    for (uint32_t i = kept; i < entry_point->count; i++) {
        const spvl_inst *variable = spvl_arg_def(m, entry_point, i);
        if (variable->op == SpvOpVariable && variable->id == entry_point->args[i])
            entry_point->args[kept++] = variable->id;
    }
    spvl_truncate_operands(entry_point, kept);
}

static void sweep_imports(const sweeper *s)
{
    SPVL_EACH_IN_LIST (import, &s->m->sections[SPVL_IMPORTS])
        if (s->state[import->id] != PLACED)
            spvl_remove(import);
}

void spvl_sweep_globals(spvl_module *m)
{
    spvl_repair_debug_info(m);
    spvl_arena mark = m->scratch;
    sweeper s = {.m = m, .state = SPVL_NEW(&m->scratch, uint8_t, m->ids.count)};
    s.forwards = SPVL_NEW(&m->scratch, spvl_inst *, m->ids.count);
    spvl_init_list(&s.unplaced);
    spvl_ids roots = {0};
    set_aside_globals(&s, &roots);

    SPVL_EACH (i, roots)
        keep(&s, roots.at[i]);
    SPVL_EACH_IN_LIST (mode, &m->sections[SPVL_EXECUTION_MODES])
        keep_operands(&s, mode);
    SPVL_EACH_FUNCTION (f, m)
        keep_function(&s, f);
    SPVL_EACH_IN_LIST (inst, &m->sections[SPVL_TRAILER])
        keep_operands(&s, inst);

    SPVL_EACH_IN_LIST (global, &s.unplaced)
        spvl_remove(global);
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS])
        prune_interface(m, entry_point);
    sweep_imports(&s);
    spvl_arena_rewind(&m->scratch, mark);
}
