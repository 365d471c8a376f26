/* resolve-indirect-calls: a function's address becomes a small number, which later passes carry as they do any number
 * that was made a pointer. A call through a pointer becomes a switch over the functions that can reach it. */
#include "passes/passes.h"

#include "core/analysis/call_graph.h"
#include "core/build/control.h"
#include "core/ir/header.h"
#include "core/ir/notes.h"
#include "core/ir/sweep.h"
#include "core/report/report.h"
#include "passes/indirect/targets.h"

/* In a pointer to a member function, an odd number means a virtual one. */
enum { FUNCTION_ALIGNMENT = 4 };

static uint32_t address_of(const spvl_function *f)
{
    return (f->index + 1) * FUNCTION_ALIGNMENT;
}

/* A vtable leads to type information, which points into the C++ runtime. Only dynamic_cast and exceptions read that
 * pointer, and kernels have neither. */
static void cut_off_runtime(spvl_module *m, spvl_inst *variable)
{
    static const char prefix[] = "_ZTVN10__cxxabiv1";
    const char *name = spvl_linkage_name(m, variable->id, SpvLinkageTypeImport);
    if (name && strncmp(name, prefix, strlen(prefix)) == 0) {
        spvl_undecorate(m, variable->id, SpvDecorationLinkageAttributes);
        spvl_morph(m, variable, SpvOpConstantNull, NULL, 0);
    }
}

/* Without its casts, an address folds into the switch wherever inlining brings the two together. */
static void fold_cast(const spvl_module *m, spvl_inst *inst)
{
    const spvl_inst *operand = spvl_is_pointer_cast(m, inst) ? spvl_arg_def(m, inst, 0) : NULL;
    if (operand && operand->op == SpvOpConvertUToPtr && spvl_is_constant(m, operand->args[0])) {
        inst->op = SpvOpConvertUToPtr;
        inst->args[0] = operand->args[0];
    }
}

static void number_functions(spvl_module *m, spvl_function_addresses addresses)
{
    spvl_id type = spvl_uint_type(m, 32);
    SPVL_EACH (i, addresses) {
        const spvl_function *f = addresses.at[i].function;
        spvl_morph(m, addresses.at[i].constant, SpvOpConvertUToPtr,
                   SPVL_OPERANDS(spvl_constant(m, type, address_of(f))));
    }
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS])
        fold_cast(m, global);
    SPVL_EACH_IN_MODULE (inst, m)
        fold_cast(m, inst);
}

static spvl_id call_directly(spvl_builder *b, const spvl_inst *call, const spvl_function *f)
{
    spvl_module *m = b->m;
    spvl_operands operands = {0};
    SPVL_PUSH(&m->pass_arena, operands, f->def->id);
    SPVL_EACH (i, f->params)
        SPVL_PUSH(&m->pass_arena, operands, spvl_conform(b, spvl_arg(m, call, i + 1), f->params.at[i]->type));
    spvl_id result = spvl_emit(b, SpvOpFunctionCall, f->def->type, operands.at, operands.count)->id;
    return spvl_conform(b, result, call->type);
}

static spvl_id switch_over(spvl_builder *b, const spvl_inst *call, spvl_functions targets)
{
    spvl_module *m = b->m;
    uint32_t *cases = SPVL_NEW(&m->pass_arena, uint32_t, targets.count);
    SPVL_EACH (i, targets)
        cases[i] = address_of(targets.at[i]);
    spvl_id address = SPVL_BUILD(b, SpvOpConvertPtrToU, spvl_uint_type(m, 32), spvl_arg(m, call, 0));
    spvl_fork fork = spvl_begin_fork(b, address, targets.count, cases);
    SPVL_EACH (i, targets) {
        spvl_builder arm = spvl_fork_arm(&fork, i);
        fork.results[i] = call_directly(&arm, call, targets.at[i]);
    }
    return spvl_end_fork(&fork, call->type);
}

static void resolve(spvl_module *m, const spvl_indirect_call *found)
{
    spvl_inst *call = found->call;
    spvl_builder b = spvl_before(m, call);
    if (found->targets.count > 1) {
        SPVL_RECORD(m, call, "switched-call", "turned an indirect call into a switch over %u functions",
                    found->targets.count);
        spvl_replace(m, call, switch_over(&b, call, found->targets));
    } else if (found->targets.count == 1) {
        SPVL_RECORD(m, call, "direct-call", "turned an indirect call into one to %s, the only function that reaches it",
                    spvl_describe(m, found->targets.at[0]->def));
        spvl_replace(m, call, call_directly(&b, call, found->targets.at[0]));
    } else if (found->problem) {
        spvl_error(m, "unknown-pointer", call, "cannot tell which function is called, since the pointer %s",
                   found->problem)
            ->help = "Pass an index, and use it to choose among the module's own functions.";
    } else {
        SPVL_RECORD(m, call, "dropped-access", "dropped a call through a pointer that refers to no function");
        spvl_replace(m, call, spvl_op_of(m, call->type) == SpvOpTypeVoid ? 0 : spvl_undef(m, call->type));
    }
}

void spvl_resolve_indirect_calls(spvl_module *m)
{
    spvl_function_addresses addresses = {0};
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS]) {
        if (global->op == SpvOpConstantFunctionPointerINTEL)
            SPVL_PUSH(&m->pass_arena, addresses, (spvl_function_address){global, spvl_callee(m, global)});
        else if (global->op == SpvOpVariable)
            cut_off_runtime(m, global);
    }
    if (!addresses.count && !spvl_may_have(m, SpvOpFunctionPointerCallINTEL))
        return;

    uint32_t count = 0;
    SPVL_EACH_FUNCTION (f, m) {
        f->index = count++;
        spvl_undecorate(m, f->def->id, SpvDecorationReferencedIndirectlyINTEL);
    }
    spvl_indirect_calls calls = spvl_find_targets(m, addresses);
    number_functions(m, addresses);
    SPVL_EACH (i, calls)
        resolve(m, &calls.at[i]);
    spvl_remove_unreachable_functions(m);
    spvl_sweep_globals(m);
    spvl_remove_capability(m, SpvCapabilityFunctionPointersINTEL);
    spvl_remove_capability(m, SpvCapabilityIndirectReferencesINTEL);
    spvl_remove_extension(m, "SPV_INTEL_function_pointers");
}
