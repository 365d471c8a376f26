/* Linking functions from libclc.
 *
 * Reading all 2,166 of them would take longer than most modules do. One scan of the words finds where each id is
 * defined, and only what a module reaches is then read. The library is ours, so none of this checks it. */
#include "core/io/input.h"
#include "core/ir/header.h"
#include "core/ir/notes.h"
#include "core/report/report.h"
#include "passes/opencl/lowering.h"

extern const uint32_t spvl_library_words[], spvl_library_end[];

typedef struct spvl_library {
    spvl_module *m;
    uint32_t *defined_at;       /* By library id, for globals and functions: an index into the words. */
    spvl_id *linked;            /* By library id: what it is in the module, or 0. */
    SPVL_VEC(uint32_t) exports; /* Where the linkage decorations are. */
    spvl_ids unread;            /* Functions that are declared in the module, but have no body yet. */
    uint32_t origin;
} spvl_library;

static SpvOp op_of(const uint32_t *words)
{
    return (SpvOp)(words[0] & SpvOpCodeMask);
}

static uint32_t length_of(const uint32_t *words)
{
    return words[0] >> SpvWordCountShift;
}

static bool has_result(SpvOp op)
{
    return op != SpvOpStore && op != SpvOpControlBarrier && !spvl_op_is_terminator(op);
}

static bool has_type(SpvOp op)
{
    return has_result(op) && op != SpvOpLabel && !spvl_op_is_type(op);
}

/* Covers the instructions that the library has. `index` counts from after the result. */
static bool is_id_operand(SpvOp op, uint32_t index)
{
    switch (op) {
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
    case SpvOpConstant:
        return false;
    case SpvOpTypeVector:
    case SpvOpLoad:
    case SpvOpCompositeExtract:
        return index == 0;
    case SpvOpStore:
    case SpvOpCompositeInsert:
    case SpvOpVectorShuffle:
        return index < 2;
    case SpvOpTypePointer:
    case SpvOpVariable:
    case SpvOpFunction:
        return index > 0;
    case SpvOpExtInst:
        return index != 1;
    case SpvOpSwitch:
        return index == 0 || index % 2 == 1;
    default:
        return true;
    }
}

static spvl_library *open_library(spvl_module *m)
{
    spvl_library *library = SPVL_NEW(&m->pass_arena, spvl_library, 1);
    uint32_t bound = spvl_library_words[3];
    size_t count = ((uintptr_t)spvl_library_end - (uintptr_t)spvl_library_words) / sizeof(uint32_t);
    library->m = m;
    library->defined_at = SPVL_NEW(&m->pass_arena, uint32_t, bound);
    library->linked = SPVL_NEW(&m->pass_arena, spvl_id, bound);
    for (uint32_t at = SPVL_HEADER_WORDS; at < count; at += length_of(spvl_library_words + at)) {
        const uint32_t *words = spvl_library_words + at;
        SpvOp op = op_of(words);
        if (op == SpvOpDecorate && words[2] == SpvDecorationLinkageAttributes)
            SPVL_PUSH(&m->pass_arena, library->exports, at);
        else if (op == SpvOpExtInstImport)
            library->linked[words[1]] = spvl_import(m, (const char *)&words[2]);
        else if (op >= SpvOpTypeVoid && op <= SpvOpTypePipe)
            library->defined_at[words[1]] = at;
        else if ((op >= SpvOpConstantTrue && op <= SpvOpFunction) || op == SpvOpUndef || op == SpvOpVariable)
            library->defined_at[words[2]] = at;
    }
    return library;
}

static spvl_id link_id(spvl_library *library, uint32_t id);

static spvl_operands link_operands(spvl_library *library, const uint32_t *words)
{
    SpvOp op = op_of(words);
    uint32_t first = 1 + has_type(op) + has_result(op), count = length_of(words) - first;
    spvl_operands operands = {SPVL_NEW(&library->m->pass_arena, spvl_operand, count), count, count};
    for (uint32_t i = 0; i < count; i++)
        operands.at[i] = is_id_operand(op, i) ? link_id(library, words[first + i]) : SPVL_LITERAL(words[first + i]);
    return operands;
}

static spvl_id link_global(spvl_library *library, const uint32_t *words)
{
    spvl_module *m = library->m;
    SpvOp op = op_of(words);
    spvl_id type = has_type(op) ? link_id(library, words[1]) : 0;
    spvl_operands operands = link_operands(library, words);
    if (op == SpvOpFunction) {
        spvl_inst *def = spvl_new_inst(m, op, type, SPVL_OPERANDS(SPVL_LITERAL(0), operands.at[1]));
        spvl_define(m, def);
        spvl_add_function(m, def);
        SPVL_PUSH(&m->pass_arena, library->unread, words[2]);
        return def->id;
    }
    if (op == SpvOpVariable)
        return spvl_add_global(m, op, type, operands.at, operands.count)->id;
    return op == SpvOpConstantNull ? spvl_null(m, type) : spvl_intern(m, op, type, operands.at, operands.count);
}

static spvl_id link_id(spvl_library *library, uint32_t id)
{
    if (!library->linked[id])
        library->linked[id] = link_global(library, spvl_library_words + library->defined_at[id]);
    return library->linked[id];
}

/* Makes the function's instructions, without operands, since those may be defined further on. */
static spvl_insts declare_body(spvl_library *library, spvl_function *f, const uint32_t *words)
{
    spvl_module *m = library->m;
    spvl_insts made = {0};
    for (; op_of(words) != SpvOpFunctionEnd; words += length_of(words)) {
        SpvOp op = op_of(words);
        spvl_inst *inst = NULL;
        if (op == SpvOpLabel) {
            library->linked[words[1]] = spvl_new_block(m, f, NULL)->label.id;
        } else if (op != SpvOpUndef) {
            inst = spvl_alloc_inst(m, op, length_of(words) - 1 - 2 * has_result(op));
            inst->origin = library->origin;
            inst->type = has_result(op) ? link_id(library, words[1]) : 0;
            if (has_result(op))
                library->linked[words[2]] = spvl_define(m, inst);
            if (op == SpvOpFunctionParameter)
                spvl_add_param(m, f, inst);
            else if (op == SpvOpVariable)
                spvl_add_local(m, f, inst);
            else
                spvl_insert_before(&f->last->label, inst);
        }
        SPVL_PUSH(&m->pass_arena, made, inst);
    }
    return made;
}

static void read_body(spvl_library *library, spvl_function *f, const uint32_t *def)
{
    const uint32_t *words = def + length_of(def);
    spvl_insts made = declare_body(library, f, words);
    for (uint32_t i = 0; i < made.count; i++, words += length_of(words)) {
        spvl_inst *inst = made.at[i];
        if (!inst)
            continue;
        spvl_operands operands = link_operands(library, words);
        spvl_fill_operands(inst, operands.at, operands.count);
        /* The library reads vectors from any byte of its table of the bits of pi, and calls them aligned. */
        if (inst->op == SpvOpLoad && inst->count == 3 && spvl_arg_def(library->m, inst, 0)->op == SpvOpBitcast)
            inst->args[2] = 1;
    }
}

static uint32_t find_export(const spvl_library *library, const char *name)
{
    SPVL_EACH (i, library->exports) {
        const uint32_t *words = spvl_library_words + library->exports.at[i];
        if (strcmp((const char *)&words[3], name) == 0)
            return words[1];
    }
    return 0;
}

spvl_id spvl_link_function(const spvl_operation *o, const char *mangled_name)
{
    spvl_lowering *lowering = o->lowering;
    spvl_module *m = lowering->m;
    spvl_library *library = lowering->library = lowering->library ? lowering->library : open_library(m);
    uint32_t id = find_export(library, mangled_name);
    if (!id)
        spvl_fail(m, "unresolved-import", o->inst, "the libclc that was built in lacks %s", mangled_name);
    if (library->linked[id])
        return library->linked[id];

    SPVL_RECORD(m, o->inst, "linked-function", "linked %s from libclc", mangled_name);
    library->origin = o->b->origin;
    spvl_set_name(m, link_id(library, id), mangled_name);
    while (library->unread.count) {
        uint32_t next = SPVL_POP(library->unread);
        spvl_function *f = spvl_function_of(m, library->linked[next]);
        read_body(library, f, spvl_library_words + library->defined_at[next]);
        SPVL_PUSH(&m->pass_arena, lowering->pending, f);
    }
    return library->linked[id];
}
