/* scalar-replace-pointers: turns local variables into SSA values, and with them the pointers that they hold.
 *
 * A variable qualifies if it is only loaded from and stored to, at constant offsets. Replacing one that held the
 * address of another lets that one qualify in the next round. In a shader, a variable that breaks no rule stays. */
#include "passes/passes.h"

#include "core/build/simplify.h"
#include "core/build/ssa.h"
#include "core/ir/layout.h"
#include "core/pointers/copy.h"
#include "core/pointers/offset.h"
#include "core/pointers/roots.h"
#include "core/pointers/slices.h"
#include "core/report/report.h"

/* A round takes off one level of pointers to pointers. Deeper ones stay in memory, where they still work. */
enum { MOST_ROUNDS = 12 };

typedef struct candidate {
    spvl_inst *variable;
    spvl_fixed_accesses accesses;
    bool escapes;
} candidate;

typedef struct fixed_pointer {
    const spvl_inst *def;
    candidate *into;
    int64_t offset;
} fixed_pointer;

typedef struct replacer {
    spvl_module *m;
    const spvl_roots *roots; /* NULL if every variable is wanted. */
    spvl_function *f;
    SPVL_VEC(candidate *) candidates;
    SPVL_VEC(fixed_pointer) pointers; /* Found through the mark of their definition. */
} replacer;

static bool is_wanted(const replacer *r, const spvl_inst *variable)
{
    return !r->roots || spvl_root_has(r->roots, variable->id, SPVL_ROOT_TANGLED) ||
           spvl_holds(r->m, spvl_pointee(r->m, variable->type), SPVL_HOLDS_HANDLE);
}

static const fixed_pointer *find_pointer(const replacer *r, const spvl_inst *def)
{
    return def->mark < r->pointers.count && r->pointers.at[def->mark].def == def ? &r->pointers.at[def->mark] : NULL;
}

static void add_pointer(replacer *r, spvl_inst *def, candidate *into, int64_t offset)
{
    def->mark = r->pointers.count;
    SPVL_PUSH(&r->m->scratch, r->pointers, (fixed_pointer){def, into, offset});
}

static void visit_use(replacer *r, spvl_inst *inst, uint32_t operand, fixed_pointer pointer)
{
    spvl_offset offset = {.constant = pointer.offset};
    if (operand == 0 && (inst->op == SpvOpLoad || inst->op == SpvOpStore)) {
        SPVL_PUSH(&r->m->scratch, pointer.into->accesses, (spvl_fixed_access){inst, pointer.offset});
    } else if (spvl_is_derived_pointer(r->m, inst)) {
        if (spvl_op_is_chain((SpvOp)inst->op))
            spvl_offset_add_chain(&(spvl_builder){.m = r->m}, &offset, inst, pointer.def->type);
        add_pointer(r, inst, pointer.into, offset.constant);
        pointer.into->escapes |= offset.count > 0;
    } else {
        pointer.into->escapes |= !spvl_is_debug_inst(r->m, inst);
    }
}

static inline void visit_operands(replacer *r, spvl_inst *inst)
{
    SPVL_EACH_ID_OPERAND (i, inst) {
        const fixed_pointer *pointer = find_pointer(r, spvl_arg_def(r->m, inst, i));
        if (pointer)
            visit_use(r, inst, i, *pointer);
    }
}

static void find_accesses(replacer *r)
{
    SPVL_EACH_IN_FUNCTION (inst, r->f)
        if (inst->op != SpvOpPhi)
            visit_operands(r, inst);
    SPVL_EACH_BLOCK (block, r->f)
        SPVL_EACH_PHI (phi, block)
            visit_operands(r, phi);
}

static bool touches_candidate(const replacer *r, const spvl_inst *copy, uint32_t side)
{
    int64_t offset = 0;
    return find_pointer(r, spvl_trace_pointer(r->m, copy->args[side], &offset)) && offset >= 0;
}

static void unroll_copies(const replacer *r)
{
    SPVL_EACH_IN_FUNCTION (inst, r->f)
        if (spvl_op_is_copy((SpvOp)inst->op) && (touches_candidate(r, inst, 0) || touches_candidate(r, inst, 1)))
            spvl_unroll_copy(r->m, inst);
}

static void record(spvl_module *m, const candidate *c)
{
    spvl_id type = spvl_pointee(m, c->variable->type);
    int64_t declared = spvl_size_of(m, type);
    bool is_too_small = false;
    SPVL_EACH (i, c->accesses)
        is_too_small |= c->accesses.at[i].offset >= declared;
    if (is_too_small)
        SPVL_RECORD(m, c->variable, "enlarged-variable",
                    "took %s to be larger than its %lld bytes, as its accesses show", spvl_describe(m, c->variable),
                    (long long)declared);
    SPVL_RECORD(m, c->variable, "replaced-variable", "replaced the variable %s%s by values",
                spvl_describe(m, c->variable),
                spvl_holds(m, type, SPVL_HOLDS_POINTER) ? ", which holds a pointer," : "");
}

static bool replace_candidates(replacer *r)
{
    spvl_module *m = r->m;
    spvl_insts slices = {0};
    if (spvl_may_have(m, SpvOpCopyMemory) || spvl_may_have(m, SpvOpCopyMemorySized))
        unroll_copies(r);
    find_accesses(r);
    SPVL_EACH (i, r->candidates) {
        const candidate *c = r->candidates.at[i];
        if (!c->escapes && spvl_slice_variable(m, c->variable, c->accesses, &slices) && c->accesses.count)
            record(m, c);
    }
    spvl_promote_variables(m, r->f, slices);
    return slices.count > 0;
}

static bool run_round(spvl_module *m, const spvl_roots *roots, spvl_function *f)
{
    spvl_arena mark = m->scratch;
    replacer r = {.m = m, .roots = roots, .f = f};
    SPVL_EACH_IN_LIST (variable, &f->variables) {
        if (!is_wanted(&r, variable))
            continue;
        candidate *c = SPVL_NEW(&m->scratch, candidate, 1);
        c->variable = variable;
        SPVL_PUSH(&m->scratch, r.candidates, c);
        add_pointer(&r, variable, c, 0);
    }
    bool has_changed = r.candidates.count && replace_candidates(&r);
    spvl_arena_rewind(&m->scratch, mark);
    return has_changed;
}

void spvl_scalar_replace_pointers(spvl_module *m)
{
    spvl_roots roots = spvl_is_kernel(m) ? (spvl_roots){0} : spvl_find_roots(m);
    if (m->has_only_plain_pointers && !spvl_may_have_handles(m))
        return;
    SPVL_EACH_FUNCTION (f, m)
        for (int round = 0; round < MOST_ROUNDS && run_round(m, spvl_is_kernel(m) ? NULL : &roots, f); round++)
            spvl_simplify(m, f);
}
