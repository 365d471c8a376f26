#include "core/ir/debug_info.h"

#include "core/analysis/rules.h"
#include "core/ir/types.h"
#include "core/report/report.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

bool spvl_has_debug_info(const spvl_module *m, spvl_ext_set set)
{
    SPVL_EACH_IN_LIST (import, &m->sections[SPVL_IMPORTS])
        if (spvl_ext_set_named(spvl_string_arg(import, 0)) == set)
            return true;
    return false;
}

static void visit_list(spvl_module *m, spvl_inst *list, spvl_ext_set set, spvl_visitor *visit, void *context)
{
    SPVL_EACH_IN_LIST (inst, list)
        if (spvl_ext_set_of(m, inst) == set)
            visit(m, inst, context);
}

static void visit_set(spvl_module *m, spvl_ext_set set, spvl_visitor *visit, void *context)
{
    if (!spvl_has_debug_info(m, set))
        return;
    visit_list(m, &m->sections[SPVL_GLOBALS], set, visit, context);
    visit_list(m, &m->sections[SPVL_TRAILER], set, visit, context);
    SPVL_EACH_FUNCTION (f, m)
        SPVL_EACH_BLOCK (block, f)
            visit_list(m, &block->label, set, visit, context);
}

static void drop(spvl_module *m, spvl_inst *inst, void *context)
{
    (void)m, (void)context;
    spvl_remove(inst);
}

static void drop_debug_markers(spvl_module *m)
{
    SPVL_EACH (i, m->origins) {
        spvl_markers *markers = (spvl_markers *)m->origins.at[i].markers;
        if (markers)
            markers->debug_line = markers->debug_scope = NULL;
    }
}

void spvl_drop_debug_info(spvl_module *m, spvl_ext_set set)
{
    visit_set(m, set, drop, NULL);
    if (set == SPVL_EXT_SHADER_DEBUG)
        drop_debug_markers(m);
    SPVL_EACH_IN_LIST (import, &m->sections[SPVL_IMPORTS])
        if (spvl_ext_set_named(spvl_string_arg(import, 0)) == set)
            spvl_remove(import);
}

static bool has_missing_operand(const spvl_module *m, const spvl_inst *inst)
{
    SPVL_EACH_ID_OPERAND (i, inst)
        if (spvl_arg_def(m, inst, i)->op == SpvOpNop)
            return true;
    return false;
}

static void find_broken(spvl_module *m, spvl_inst *inst, void *context)
{
    const spvl_inst **first = context;
    if (!*first && has_missing_operand(m, inst))
        *first = inst;
}

static void find_broken_markers(spvl_module *m, const spvl_inst **first)
{
    SPVL_EACH (i, m->origins) {
        const spvl_markers *markers = m->origins.at[i].markers;
        if (markers && markers->debug_line)
            find_broken(m, markers->debug_line, first);
        if (markers && markers->debug_scope)
            find_broken(m, markers->debug_scope, first);
    }
}

/* llvm-spirv gives a phi a DebugScope of its own, where nothing but phis may stand. */
static void sink_below_phis(spvl_module *m, spvl_block *block)
{
    spvl_inst *after_phis = block->label.next;
    for (spvl_inst *inst = after_phis; inst->op == SpvOpPhi || spvl_is_debug_inst(m, inst);) {
        spvl_inst *next = inst->next;
        if (inst->op == SpvOpPhi && inst == after_phis)
            after_phis = next;
        else if (inst->op == SpvOpPhi)
            spvl_move_before(after_phis, inst);
        inst = next;
    }
}

void spvl_drop_broken_debug_info(spvl_module *m)
{
    for (spvl_ext_set set = SPVL_EXT_OPENCL_DEBUG; set <= SPVL_EXT_SHADER_DEBUG; set++) {
        if (!spvl_has_debug_info(m, set))
            continue;
        SPVL_EACH_FUNCTION (f, m)
            SPVL_EACH_BLOCK (block, f)
                sink_below_phis(m, block);
        const spvl_inst *broken = NULL;
        visit_set(m, set, find_broken, &broken);
        if (set == SPVL_EXT_SHADER_DEBUG)
            find_broken_markers(m, &broken);
        if (!broken)
            continue;
        spvl_note_irregularity(m, broken->origin, "the debug information uses an id that is not defined");
        /* Any diagnostic so far is the same warning, from before the module could be parsed. */
        if (m->report->diagnostics.count == 0)
            spvl_warn(m, "debug-info-dropped", broken, "the debug information uses an undefined id, and was dropped");
        spvl_drop_debug_info(m, set);
    }
}

/* A pointer that no longer is a variable of its own is as gone as one that was removed. */
static bool is_gone(const spvl_module *m, const spvl_inst *operand)
{
    return operand->op == SpvOpNop || (!operand->block && spvl_is_derived_pointer(m, operand));
}

static bool declares_non_variable(const spvl_module *m, const spvl_inst *inst)
{
    if (inst->args[1] != NonSemanticShaderDebugInfo100DebugDeclare || inst->count < SPVL_EXT_FIRST_ARG + 2)
        return false;
    const spvl_inst *declared = spvl_arg_def(m, inst, SPVL_EXT_FIRST_ARG + 1);
    return declared->op != SpvOpVariable && declared->op != SpvOpFunctionParameter;
}

static void repair(spvl_module *m, spvl_inst *inst, void *context)
{
    (void)context;
    if (inst->block) {
        if (has_missing_operand(m, inst) || declares_non_variable(m, inst))
            spvl_remove(inst);
        return;
    }
    SPVL_EACH_ID_OPERAND (i, inst)
        if (is_gone(m, spvl_arg_def(m, inst, i)))
            inst->args[i] =
                spvl_intern(m, SpvOpExtInst, inst->type,
                            SPVL_OPERANDS(inst->args[0], SPVL_LITERAL(NonSemanticShaderDebugInfo100DebugInfoNone)));
}

/* glslang 12 marks code that has no line with line 0, which newer validators reject. */
static void drop_lines_of_zero(spvl_module *m)
{
    SPVL_EACH (i, m->origins) {
        spvl_markers *markers = (spvl_markers *)m->origins.at[i].markers;
        const spvl_inst *line = markers ? markers->debug_line : NULL;
        if (line && line->count > SPVL_EXT_FIRST_ARG + 1 &&
            spvl_constant_equals(m, line->args[SPVL_EXT_FIRST_ARG + 1], 0))
            markers->debug_line = NULL;
    }
}

static const spvl_inst *scope_at(const spvl_module *m, uint32_t origin)
{
    const spvl_markers *markers = m->origins.at[origin].markers;
    return markers && markers->debug_scope && markers->debug_scope->count > SPVL_EXT_FIRST_ARG ? markers->debug_scope
                                                                                               : NULL;
}

/* A DebugScope like `scope`, with a DebugInlinedAt for the call at that origin. */
static spvl_inst *inline_scope(spvl_module *m, const spvl_inst *scope, uint32_t call)
{
    const spvl_inst *outer = scope_at(m, call), *line = m->origins.at[call].markers->debug_line;
    bool is_nested = outer->count > SPVL_EXT_FIRST_ARG + 1;
    spvl_id number = line && line->count > SPVL_EXT_FIRST_ARG + 1 ? line->args[SPVL_EXT_FIRST_ARG + 1] : spvl_u32(m, 0);
    spvl_operand operands[] = {scope->args[0], SPVL_LITERAL(NonSemanticShaderDebugInfo100DebugInlinedAt), number,
                               outer->args[SPVL_EXT_FIRST_ARG], outer->args[SPVL_EXT_FIRST_ARG + is_nested]};
    spvl_id site = spvl_add_global(m, SpvOpExtInst, scope->type, operands, SPVL_LENGTH(operands) - !is_nested)->id;
    return spvl_new_inst(m, SpvOpExtInst, scope->type,
                         SPVL_OPERANDS(scope->args[0], SPVL_LITERAL(NonSemanticShaderDebugInfo100DebugScope),
                                       scope->args[SPVL_EXT_FIRST_ARG], site));
}

/* The instructions of one inlined body have origins in a row, and share one DebugInlinedAt. */
static void mark_inlined_scopes(spvl_module *m)
{
    spvl_origin last = {0};
    spvl_markers *marked = NULL;
    SPVL_EACH (i, m->origins) {
        spvl_origin origin = m->origins.at[i];
        const spvl_inst *scope = scope_at(m, i);
        if (!scope || scope->count > SPVL_EXT_FIRST_ARG + 1 || !scope_at(m, origin.inlined_at))
            continue;
        bool is_same_call = marked && origin.inlined_at == last.inlined_at;
        if (!is_same_call || origin.markers != last.markers) {
            spvl_inst *inlined = is_same_call ? marked->debug_scope : inline_scope(m, scope, origin.inlined_at);
            if (inlined->args[SPVL_EXT_FIRST_ARG] != scope->args[SPVL_EXT_FIRST_ARG]) {
                inlined = spvl_clone_inst(m, inlined);
                inlined->args[SPVL_EXT_FIRST_ARG] = scope->args[SPVL_EXT_FIRST_ARG];
            }
            marked = SPVL_NEW(&m->arena, spvl_markers, 1);
            *marked = (spvl_markers){origin.markers->line, origin.markers->debug_line, inlined};
        }
        m->origins.at[i].markers = marked;
        last = origin;
    }
}

/* The two sets give the same numbers to the instructions that matter here. */
void spvl_repair_debug_info(spvl_module *m)
{
    visit_set(m, SPVL_EXT_OPENCL_DEBUG, repair, NULL);
    visit_set(m, SPVL_EXT_SHADER_DEBUG, repair, NULL);
    if (!spvl_has_debug_info(m, SPVL_EXT_SHADER_DEBUG))
        return;
    drop_lines_of_zero(m);
    mark_inlined_scopes(m);
}
