#include "core/analysis/verify.h"

#include "core/analysis/signatures.h"
#include "core/ir/header.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/ir/opcodes.h"
#include "core/ir/types.h"
#include "core/report/report.h"
#include "core/support/limits.h"
#include "core/support/numbers.h"

/* No pass has run while the input is being read. */
static const char *fault_code(const spvl_module *m)
{
    return m->report->pass ? "internal-error" : "malformed";
}

static inline void require(spvl_module *m, bool holds, const spvl_inst *inst, const char *problem)
{
    if (!holds)
        spvl_fail(m, fault_code(m), inst, "%s %s", spvl_op_name(m, (SpvOp)inst->op), problem);
}

static bool is_type(const spvl_module *m, spvl_id id)
{
    return spvl_op_is_type(spvl_op_of(m, id));
}

static inline void verify_is_defined(spvl_module *m, const spvl_inst *inst, uint32_t operand, const spvl_inst *def)
{
    if (def->op == SpvOpNop && !spvl_is_debug_inst(m, inst))
        spvl_fail(m, fault_code(m), inst, "%s uses %%%u, which is not defined", spvl_op_name(m, (SpvOp)inst->op),
                  inst->args[operand]);
}

static void verify_result_type(spvl_module *m, const spvl_inst *inst)
{
    require(m, !inst->type || is_type(m, inst->type), inst, "has a result type that is not a type");
}

static void verify_ids_are_defined(spvl_module *m, const spvl_inst *inst)
{
    verify_result_type(m, inst);
    SPVL_EACH_ID_OPERAND (i, inst)
        verify_is_defined(m, inst, i, spvl_arg_def(m, inst, i));
}

static void verify_signature(spvl_module *m, const spvl_inst *inst)
{
    const char *problem = spvl_signature_problem(m, inst);
    require(m, !problem, inst, problem);
}

/* Only a pointer may be used ahead of its declaration, so no type can contain itself. */
static void verify_member_type(spvl_module *m, const spvl_inst *type, uint32_t operand)
{
    const spvl_inst *member = spvl_arg_def(m, type, operand);
    require(m, is_type(m, member->id), type, "is made of something that is not a type");
    require(m, member->origin < type->origin || member->op == SpvOpTypePointer || type->op == SpvOpTypePointer, type,
            "contains itself, or a type that is declared after it");
    require(m,
            type->op == SpvOpTypePointer || type->op == SpvOpTypeFunction || type->op == SpvOpTypeImage ||
                (member->op != SpvOpTypeVoid && member->op != SpvOpTypeFunction),
            type, "is made of a type that has no values");
}

static bool has_usable_shape(const spvl_module *m, const spvl_inst *type)
{
    const spvl_inst *first = spvl_def(m, spvl_first_id(m, type));
    switch (type->op) {
    case SpvOpTypeInt:
        /* LLVM's optimizer gives kernels odd widths. */
        return type->args[0] >= 1 && type->args[0] <= 64 && type->args[1] <= 1 &&
               (spvl_is_kernel(m) || (type->args[0] >= 8 && spvl_lowest_bit(type->args[0]) == type->args[0]));
    case SpvOpTypeFloat:
        return type->args[0] == 8 || type->args[0] == 16 || type->args[0] == 32 || type->args[0] == 64;
    case SpvOpTypeVector:
        return (first->op == SpvOpTypeBool || first->op == SpvOpTypeInt || first->op == SpvOpTypeFloat ||
                (spvl_is_kernel(m) && spvl_is_logical_pointer(m, first->id))) &&
               ((type->args[1] >= 2 && type->args[1] <= 4) || type->args[1] == 8 || type->args[1] == 16);
    case SpvOpTypeMatrix:
        return first->op == SpvOpTypeVector && type->args[1] >= 2 && type->args[1] <= 4;
    case SpvOpTypeArray:
        return spvl_op_of(m, spvl_arg_type(m, type, 1)) == SpvOpTypeInt && !spvl_arg_def(m, type, 1)->block &&
               spvl_arg_def(m, type, 1)->origin < type->origin;
    default:
        return true;
    }
}

/* Walking a type visits each of its fields, and a few lines can double those many times. The mark holds their number.
 */
static void count_fields(spvl_module *m, spvl_inst *type)
{
    uint32_t members = type->op == SpvOpTypeStruct ? type->count : spvl_is_array(m, type->id);
    type->mark = 1;
    for (uint32_t i = 0; i < members; i++) {
        type->mark += spvl_is_pointer(m, type->args[i]) ? 1 : spvl_arg_def(m, type, i)->mark;
        if (type->mark > SPVL_MAX_TYPE_FIELDS)
            spvl_fail(m, "limit", type, "a type has more than %d fields in all, which is the limit",
                      SPVL_MAX_TYPE_FIELDS);
    }
}

static void verify_type(spvl_module *m, spvl_inst *type)
{
    bool is_made_of_types = type->op <= SpvOpTypeFunction;
    SPVL_EACH_ID_OPERAND (i, type)
        if (is_made_of_types && !(type->op == SpvOpTypeArray && i == 1))
            verify_member_type(m, type, i);
    require(m, has_usable_shape(m, type), type, "has a width, length or component that cannot be used");
    require(m, type->op == SpvOpTypeStruct || !spvl_is_block(m, type->id), type, "is decorated as a block");
    if (spvl_layout_of(m, type->id)->depth > SPVL_MAX_TYPE_NESTING)
        spvl_fail(m, "limit", type, "types are nested more than %d deep, which is the limit", SPVL_MAX_TYPE_NESTING);
    count_fields(m, type);
}

static bool is_local(const spvl_module *m, const spvl_inst *def)
{
    return def->block || (def->type && def->op != SpvOpFunction && spvl_function_of(m, def->id));
}

static void verify_global_extension(spvl_module *m, const spvl_inst *inst)
{
    verify_ids_are_defined(m, inst);
    require(m, spvl_ext_set_of(m, inst) > SPVL_EXT_OPENCL, inst, "stands outside any function");
}

/* The first operand, which is the target, is not meant. */
static void verify_uses_only_constants(spvl_module *m, const spvl_inst *inst)
{
    SPVL_EACH_ID_OPERAND (i, inst) {
        const spvl_inst *def = spvl_arg_def(m, inst, i);
        require(m, i == 0 || (def->op != SpvOpNop && def->op != SpvOpFunction && !is_local(m, def)), inst,
                "uses something that is not declared outside functions");
    }
    /* The parser goes by the decoration or mode, whatever the opcode promises. */
    for (uint32_t i = 2; (inst->op == SpvOpDecorateId || inst->op == SpvOpExecutionModeId) && i < inst->count; i++)
        require(m, spvl_id_flags(inst)[i], inst, "has a literal in place of an id");
}

static void verify_names_only_strings(spvl_module *m, const spvl_inst *inst)
{
    SPVL_EACH_ID_OPERAND (i, inst)
        require(m, spvl_arg_def(m, inst, i)->op == SpvOpString, inst, "names a file that is not an OpString");
}

static void verify_global_value(spvl_module *m, const spvl_inst *global)
{
    if (global->op == SpvOpExtInst) {
        verify_global_extension(m, global);
        return;
    }
    require(m,
            global->op == SpvOpVariable || global->op == SpvOpUndef || spvl_op_is_constant((SpvOp)global->op) ||
                (spvl_is_pure(m, global) && global->op != SpvOpLoad && global->op != SpvOpPhi),
            global, "stands outside any function");
    SPVL_EACH_ID_OPERAND (i, global) {
        const spvl_inst *operand = spvl_arg_def(m, global, i);
        bool may_come_later = operand->op == SpvOpVariable || operand->op == SpvOpFunction;
        bool was_added_for_it = operand->id >= m->input_bound;
        require(m, !is_local(m, operand) && (operand->origin < global->origin || may_come_later || was_added_for_it),
                global, "uses a value that is defined after it");
    }
    verify_signature(m, global);
}

static void verify_header(spvl_module *m)
{
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS]) {
        verify_ids_are_defined(m, entry_point);
        require(m, spvl_arg_def(m, entry_point, 1)->op == SpvOpFunction && spvl_entry_function(m, entry_point)->first,
                entry_point, "does not name a function with a body");
    }
    SPVL_EACH_IN_LIST (mode, &m->sections[SPVL_EXECUTION_MODES]) {
        verify_ids_are_defined(m, mode);
        require(m, spvl_arg_def(m, mode, 0)->op == SpvOpFunction, mode, "does not name a function");
        verify_uses_only_constants(m, mode);
    }
    SPVL_EACH_IN_LIST (source, &m->sections[SPVL_SOURCES])
        verify_names_only_strings(m, source);
    SPVL_EACH_IN_LIST (inst, &m->sections[SPVL_TRAILER])
        verify_global_extension(m, inst);
}

/* What hangs off ids and origins. */
static void verify_annotations(spvl_module *m)
{
    for (spvl_id id = 1; id < m->input_bound; id++)
        SPVL_EACH_NOTE (note, m, id)
            verify_uses_only_constants(m, note);
    const spvl_markers *last = NULL;
    SPVL_EACH (i, m->origins) {
        const spvl_markers *markers = m->origins.at[i].markers;
        if (markers && markers != last && markers->line)
            verify_names_only_strings(m, markers->line);
        last = markers;
    }
}

void spvl_verify_types(spvl_module *m)
{
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS]) {
        verify_ids_are_defined(m, global);
        if (global->id && spvl_op_is_type((SpvOp)global->op))
            verify_type(m, global);
        else if (global->op == SpvOpTypeForwardPointer)
            require(m, spvl_is_pointer(m, global->args[0]), global, "does not name a pointer type");
        else
            require(m, global->type, global, "stands outside any function");
    }
}

void spvl_verify_globals(spvl_module *m)
{
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS])
        if (global->type)
            verify_global_value(m, global);
    verify_header(m);
    verify_annotations(m);
}

static void verify_operands_are_ours(spvl_module *m, const spvl_function *f, const spvl_inst *inst)
{
    verify_result_type(m, inst);
    SPVL_EACH_ID_OPERAND (i, inst) {
        const spvl_inst *def = spvl_arg_def(m, inst, i);
        verify_is_defined(m, inst, i, def);
        if (def->op == SpvOpFunction && inst->op != SpvOpFunctionCall && !spvl_is_debug_inst(m, inst))
            spvl_function_of(m, def->id)->is_callback = true;
        if (is_local(m, def) && !spvl_is_debug_inst(m, inst))
            require(m, (def->block ? def->block->function : spvl_function_of(m, def->id)) == f, inst,
                    "uses something that belongs to another function");
    }
}

static void verify_merge(spvl_module *m, const spvl_function *f, const spvl_inst *merge)
{
    verify_operands_are_ours(m, f, merge);
    SPVL_EACH_ID_OPERAND (i, merge)
        require(m, spvl_arg_def(m, merge, i)->op == SpvOpLabel, merge, "names something that is not a block");
}

static void verify_block(spvl_module *m, const spvl_function *f, spvl_block *block)
{
    require(m, spvl_op_is_terminator((SpvOp)spvl_terminator(block)->op), &block->label, "has no terminator");
    SPVL_EACH_INST (inst, block) {
        verify_operands_are_ours(m, f, inst);
        verify_signature(m, inst);
        require(m, inst->op != SpvOpPhi || inst->prev->op == SpvOpPhi || inst->prev->op == SpvOpLabel, inst,
                "is not at the start of its block");
    }
    if (block->merge)
        verify_merge(m, f, block->merge);
}

void spvl_verify_code(spvl_module *m, spvl_function *f)
{
    verify_ids_are_defined(m, f->def);
    require(m, spvl_arg_def(m, f->def, 1)->op == SpvOpTypeFunction, f->def, "has no function type");
    require(m, spvl_op_of(m, f->def->type) != SpvOpTypeFunction, f->def, "returns a function");
    SPVL_EACH (i, f->params) {
        verify_ids_are_defined(m, f->params.at[i]);
        verify_signature(m, f->params.at[i]);
    }
    SPVL_EACH_IN_LIST (variable, &f->variables) {
        verify_operands_are_ours(m, f, variable);
        verify_signature(m, variable);
    }
    SPVL_EACH_BLOCK (block, f)
        verify_block(m, f, block);
}

static void verify_phi(spvl_module *m, const spvl_cfg *cfg, const spvl_inst *phi)
{
    require(m, phi->count == 2 * spvl_node_of(cfg, phi->block)->predecessors.count, phi,
            "does not have one value for each predecessor");
    for (uint32_t i = 0; i < phi->count; i += 2) {
        const spvl_block *source = spvl_arg_def(m, phi, i)->block, *parent = spvl_arg_def(m, phi, i + 1)->block;
        require(m, !source || spvl_dominates(cfg, source, parent), phi, "uses a value that may not be defined yet");
    }
}

void spvl_verify_flow(spvl_module *m, const spvl_cfg *cfg)
{
    const spvl_cfg_node *entry = &cfg->nodes[0];
    require(m, entry->predecessors.count == 0, &entry->block->label, "starts the function, but is branched to");
    spvl_number_instructions(entry->block->function);
    SPVL_EACH_IN_FUNCTION (inst, entry->block->function) {
        SPVL_EACH_ID_OPERAND (i, inst) {
            /* Its definition may have gone with a block that was never reached. */
            const spvl_inst *def = spvl_arg_def(m, inst, i);
            verify_is_defined(m, inst, i, def);
            if (inst->op != SpvOpPhi && !spvl_is_available(cfg, def, inst))
                require(m, spvl_is_debug_inst(m, inst), inst, "uses a value that may not be defined yet");
        }
        if (inst->op == SpvOpPhi)
            verify_phi(m, cfg, inst);
    }
}

void spvl_verify_after_pass(spvl_module *m)
{
    SPVL_EACH_FUNCTION (f, m) {
        spvl_verify_code(m, f);
        if (!f->first)
            continue;
        spvl_arena mark = m->scratch;
        spvl_cfg cfg = spvl_build_cfg(m, f);
        spvl_verify_flow(m, &cfg);
        spvl_arena_rewind(&m->scratch, mark);
    }
}
