#include "core/io/reader.h"

#include "core/analysis/rules.h"
#include "core/io/input.h"
#include "core/io/roles.h"
#include "core/io/settle.h"
#include "core/io/tools.h"
#include "core/ir/notes.h"
#include "core/ir/opcodes.h"
#include "core/ir/types.h"
#include "core/report/report.h"
#include "core/support/limits.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

typedef struct reader {
    spvl_module *m;
    spvl_classified words;
    spvl_function *function;
    spvl_block *block;
    const spvl_markers *markers;
    spvl_inst *boundary; /* Serves for each label and function end in turn, which are not kept. */
    spvl_insts group_uses;
    bool has_memory_model;
} reader;

static _Noreturn void reject(reader *r, const spvl_inst *inst, const char *problem)
{
    spvl_fail(r->m, "malformed", inst, "%s %s", spvl_op_name(r->m, (SpvOp)inst->op), problem);
}

/* Tables are sized by the ids in use, since the header's bound may claim anything. */
static void size_tables(reader *r)
{
    spvl_module *m = r->m;
    uint32_t highest = r->words.highest_id, instructions = r->words.instruction_count;
    if (highest >= m->input[3])
        spvl_fail(m, "malformed", NULL, "id %u is not below the header's bound of %u", highest, m->input[3]);
    m->input_bound = highest + 1;
    SPVL_RESERVE(&m->arena, m->ids, m->input_bound + SPVL_MAX(instructions, highest / 8));
    SPVL_RESERVE(&m->arena, m->meanings, m->ids.capacity);
    SPVL_RESERVE(&m->arena, m->origins, 2 * instructions + 1);
    m->ids.count = m->input_bound;
    for (spvl_id id = 1; id < m->input_bound; id++)
        m->meanings.at[id] = m->meanings.at[0];
    m->instruction_budget = SPVL_GROWTH_ALLOWANCE + (uint64_t)SPVL_MAX_GROWTH * instructions;
    m->part_budget = SPVL_PART_ALLOWANCE + (uint64_t)SPVL_MAX_GROWTH * m->input_word_count;
}

/* For its messages SPIRV-Tools names each array, pointer and constant after its parts, and keeps all those names. */
static void limit_derived_names(const reader *r)
{
    enum { LEAST_LENGTH = 12 };
    spvl_module *m = r->m;
    uint32_t *length = SPVL_NEW(&m->pass_arena, uint32_t, m->input_bound);
    uint64_t total = 0;
    for (size_t at = SPVL_HEADER_WORDS; at < m->input_word_count; at += m->input[at] >> 16) {
        const uint32_t *words = m->input + at, count = words[0] >> 16;
        SpvOp op = (SpvOp)(words[0] & 0xFFFF);
        if (op == SpvOpName)
            length[words[1]] = SPVL_MAX(length[words[1]], 4 * count);
        if (op != SpvOpTypeVector && op != SpvOpTypeMatrix && op != SpvOpTypeArray && op != SpvOpTypeRuntimeArray &&
            op != SpvOpTypePointer && op != SpvOpConstant)
            continue;
        uint32_t sum = LEAST_LENGTH, id = words[op == SpvOpConstant ? 2 : 1];
        for (uint32_t i = 1; i < count; i++)
            sum += r->words.roles[at + i] == SPVL_WORD_ID || r->words.roles[at + i] == SPVL_WORD_TYPE ? length[words[i]]
                                                                                                      : 0;
        length[id] = SPVL_MAX(length[id], sum);
        total += sum;
        if (total > SPVL_MAX_TYPE_NAME_BYTES)
            spvl_fail(m, "limit", NULL, "spelling out the module's types would pass the limit of %d bytes",
                      SPVL_MAX_TYPE_NAME_BYTES);
    }
}

static spvl_inst *make_instruction(reader *r, SpvOp op, uint32_t count)
{
    if (!r->function || count || (op != SpvOpLabel && op != SpvOpFunctionEnd))
        return spvl_alloc_inst(r->m, op, count);
    r->boundary->op = (uint16_t)op;
    return r->boundary;
}

static spvl_inst *decode(reader *r, size_t at)
{
    spvl_module *m = r->m;
    const uint32_t *words = m->input + at;
    const uint8_t *roles = r->words.roles + at;
    uint32_t end = words[0] >> 16, first = 1;
    SpvOp op = (SpvOp)(words[0] & 0xFFFF);
    spvl_id type = first < end && roles[first] == SPVL_WORD_TYPE ? words[first++] : 0;
    spvl_id id = first < end && roles[first] == SPVL_WORD_RESULT ? words[first++] : 0;
    if (op == SpvOpSpecConstantOp && !r->function)
        op = (SpvOp)words[first++];

    spvl_inst *inst = make_instruction(r, op, end - first);
    inst->type = spvl_resolve(m, type);
    inst->id = id;
    uint8_t *is_id = spvl_id_flags(inst);
    for (uint32_t i = first; i < end; i++) {
        inst->args[i - first] = words[i];
        is_id[i - first] = spvl_word_is_id(roles[i]);
    }
    spvl_id function = op == SpvOpFunction ? id : r->function ? r->function->def->id : 0;
    inst->origin = m->origins.count;
    SPVL_PUSH(&m->arena, m->origins, (spvl_origin){r->markers, inst->origin - 1, id, function, 0});
    if (id && m->meanings.at[id].def != m->meanings.at[0].def)
        reject(r, inst, "defines an id that is already defined");
    if (id)
        spvl_define_as(m, inst, id);
    return inst;
}

static bool update_debug_markers(spvl_markers *markers, spvl_inst *inst)
{
    switch (inst->args[1]) {
    case NonSemanticShaderDebugInfo100DebugLine:
    case NonSemanticShaderDebugInfo100DebugNoLine:
        markers->debug_line = inst->args[1] == NonSemanticShaderDebugInfo100DebugLine ? inst : NULL;
        return true;
    case NonSemanticShaderDebugInfo100DebugScope:
    case NonSemanticShaderDebugInfo100DebugNoScope:
        markers->debug_scope = inst->args[1] == NonSemanticShaderDebugInfo100DebugScope ? inst : NULL;
        return true;
    default:
        return false;
    }
}

static bool read_marker(reader *r, spvl_inst *inst)
{
    if (inst->op != SpvOpLine && inst->op != SpvOpNoLine && spvl_ext_set_of(r->m, inst) != SPVL_EXT_SHADER_DEBUG)
        return false;
    spvl_markers markers = r->markers ? *r->markers : (spvl_markers){0};
    if (inst->op != SpvOpExtInst)
        markers.line = inst->op == SpvOpLine ? inst : NULL;
    else if (!r->function || !update_debug_markers(&markers, inst))
        return false;
    r->markers = memcpy(SPVL_NEW(&r->m->arena, spvl_markers, 1), &markers, sizeof markers);
    return true;
}

/* Passes compare these types by id. clang 22 passes on LLVM's <1 x T>, in the types of pointers. */
static void merge_simple_type(spvl_module *m, spvl_inst *type)
{
    bool is_vector = type->op == SpvOpTypeVector;
    if (is_vector && (spvl_arg_def(m, type, 0) == type || !spvl_op_is_type(spvl_op_of(m, type->args[0]))))
        return;
    if (is_vector)
        type->args[0] = spvl_arg(m, type, 0);
    bool has_one_lane = is_vector && type->args[1] == 1;
    spvl_id same = has_one_lane ? type->args[0] : spvl_intern_existing(m, type);
    if (same == type->id)
        return;
    spvl_note_irregularity(m, type->origin, has_one_lane ? "a vector has one lane" : "a type is declared twice");
    spvl_replace(m, type, same);
}

static void read_global(reader *r, spvl_inst *inst)
{
    spvl_module *m = r->m;
    bool may_follow_functions = inst->op == SpvOpExtInst && m->first_function;
    spvl_insert_before(&m->sections[may_follow_functions ? SPVL_TRAILER : SPVL_GLOBALS], inst);
    if (!inst->id && inst->op != SpvOpTypeForwardPointer)
        reject(r, inst, "stands outside any function");
    if (inst->op == SpvOpVariable && inst->args[0] == SpvStorageClassFunction)
        spvl_note_irregularity(m, inst->origin, "a Function variable stands outside any function");
    if (inst->op >= SpvOpTypeVoid && inst->op <= SpvOpTypeVector)
        merge_simple_type(m, inst);
}

static spvl_section section_of(SpvOp op)
{
    switch (op) {
    case SpvOpCapability:
        return SPVL_CAPABILITIES;
    case SpvOpExtension:
        return SPVL_EXTENSIONS;
    case SpvOpExtInstImport:
        return SPVL_IMPORTS;
    case SpvOpEntryPoint:
        return SPVL_ENTRY_POINTS;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId:
        return SPVL_EXECUTION_MODES;
    case SpvOpString:
    case SpvOpSource:
    case SpvOpSourceContinued:
    case SpvOpSourceExtension:
        return SPVL_SOURCES;
    case SpvOpModuleProcessed:
        return SPVL_PROCESSES;
    default:
        return SPVL_GLOBALS;
    }
}

/* Takes what means the same wherever it stands. */
static bool read_declaration(reader *r, spvl_inst *inst)
{
    spvl_module *m = r->m;
    switch (inst->op) {
    case SpvOpMemoryModel:
        m->addressing = (SpvAddressingModel)inst->args[0];
        m->memory_model = (SpvMemoryModel)inst->args[1];
        r->has_memory_model = true;
        return true;
    case SpvOpName:
    case SpvOpMemberName:
    case SpvOpDecorate:
    case SpvOpDecorateId:
    case SpvOpDecorateString:
    case SpvOpMemberDecorate:
    case SpvOpMemberDecorateString:
        if (!spvl_attach_note(m, inst) && !spvl_note_is_name(inst))
            spvl_note_irregularity(m, inst->origin, "a decoration is applied twice");
        return true;
    case SpvOpGroupDecorate:
    case SpvOpGroupMemberDecorate:
        SPVL_PUSH(&m->pass_arena, r->group_uses, inst);
        return true;
    case SpvOpDecorationGroup:
    case SpvOpNop:
        return true;
    default:
        if (section_of((SpvOp)inst->op) == SPVL_GLOBALS)
            return false;
        spvl_insert_before(&m->sections[section_of((SpvOp)inst->op)], inst);
        return true;
    }
}

static void read_label(reader *r, const spvl_inst *inst)
{
    spvl_module *m = r->m;
    r->block = spvl_new_block(m, r->function, NULL);
    m->ids.count--; /* The block takes the input's id instead of the one that it was just given. */
    spvl_define_as(m, &r->block->label, inst->id);
    r->block->label.origin = inst->origin;
}

static void read_between_blocks(reader *r, spvl_inst *inst)
{
    if (inst->op == SpvOpLabel) {
        read_label(r, inst);
    } else if (inst->op == SpvOpFunctionParameter && !r->function->first) {
        spvl_add_param(r->m, r->function, inst);
    } else if (inst->op == SpvOpFunctionEnd) {
        r->function = NULL;
        r->markers = NULL;
    } else if (spvl_is_debug_inst(r->m, inst)) {
        spvl_note_irregularity(r->m, inst->origin, "a debug instruction stands outside any block");
        spvl_remove(inst);
    } else {
        reject(r, inst, "stands outside any block");
    }
}

static void read_local(reader *r, spvl_inst *inst)
{
    if (inst->args[0] != SpvStorageClassFunction)
        reject(r, inst, "inside a function is not of the Function storage class");
    const spvl_inst *previous = spvl_terminator(r->block);
    if (r->block != r->function->first || (previous->op != SpvOpLabel && previous->op != SpvOpExtInst))
        spvl_note_irregularity(r->m, inst->origin, "a variable is not at the start of its function");
    spvl_add_local(r->m, r->function, inst);
}

static void read_in_block(reader *r, spvl_inst *inst)
{
    SpvOp op = (SpvOp)inst->op;
    if (op == SpvOpVariable) {
        read_local(r, inst);
    } else if (op == SpvOpSelectionMerge || op == SpvOpLoopMerge) {
        r->block->merge = inst;
    } else if (op == SpvOpUndef) {
        spvl_insert_before(&r->m->sections[SPVL_GLOBALS], inst);
    } else if (op == SpvOpLabel || (op >= SpvOpFunction && op <= SpvOpFunctionEnd)) {
        reject(r, inst, "comes before the block's terminator");
    } else if (spvl_op_is_type(op) || spvl_op_is_constant(op) || op == SpvOpSpecConstantOp ||
               op == SpvOpTypeForwardPointer) {
        reject(r, inst, "stands inside a function");
    } else {
        spvl_insert_before(&r->block->label, inst);
    }
    if (spvl_op_is_terminator(op)) {
        r->block = NULL;
        r->markers = NULL;
    }
}

static void read_instruction(reader *r, spvl_inst *inst)
{
    if (read_marker(r, inst) || read_declaration(r, inst))
        return;
    if (r->block)
        read_in_block(r, inst);
    else if (r->function)
        read_between_blocks(r, inst);
    else if (inst->op == SpvOpFunction)
        r->function = spvl_add_function(r->m, inst);
    else
        read_global(r, inst);
}

static void apply_group_to_member(spvl_module *m, spvl_id group, spvl_id type, uint32_t member)
{
    SPVL_EACH_NOTE (note, m, group) {
        if (note->op != SpvOpDecorate)
            continue;
        spvl_operands operands = {0};
        SPVL_PUSH(&m->pass_arena, operands, type);
        SPVL_PUSH(&m->pass_arena, operands, SPVL_LITERAL(member));
        spvl_push_operands(m, &m->pass_arena, &operands, note, 1, note->count);
        spvl_attach_note(m, spvl_new_inst(m, SpvOpMemberDecorate, 0, operands.at, operands.count));
    }
}

static void apply_group(reader *r, const spvl_inst *use)
{
    if (spvl_op_of(r->m, use->args[0]) != SpvOpDecorationGroup)
        reject(r, use, "does not name a decoration group");
    for (uint32_t i = 1; i < use->count; i++) {
        if (use->op == SpvOpGroupDecorate) {
            spvl_copy_notes(r->m, use->args[0], use->args[i]);
        } else {
            apply_group_to_member(r->m, use->args[0], use->args[i], use->args[i + 1]);
            i++;
        }
    }
}

void spvl_read_module(spvl_module *m)
{
    if (m->input[3] > SPVL_MAX_ID_BOUND)
        spvl_fail(m, "limit", NULL, "the id bound is %u; the limit is %d", m->input[3], SPVL_MAX_ID_BOUND);
    spvl_expect_input(m, m->input_word_count * sizeof *m->input);
    reader r = {.m = m, .words = spvl_classify_input_words(m)};
    m->version = m->input[1];
    m->generator = m->input[2];
    r.boundary = spvl_alloc_inst(m, SpvOpLabel, 0);
    size_tables(&r);
    limit_derived_names(&r);
    for (size_t at = SPVL_HEADER_WORDS; at < m->input_word_count; at += m->input[at] >> 16)
        read_instruction(&r, decode(&r, at));
    if (r.function)
        reject(&r, r.function->def, "has no OpFunctionEnd; the module may be cut short");
    if (!r.has_memory_model)
        spvl_fail(m, "malformed", NULL, "the module has no OpMemoryModel; it may be cut short");
    SPVL_EACH (i, r.group_uses)
        apply_group(&r, r.group_uses.at[i]);
    spvl_settle_module(m);
    spvl_end_pass(m);
}
