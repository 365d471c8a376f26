#include "core/io/writer.h"

#include "core/io/input.h"
#include "core/ir/debug_info.h"
#include "core/ir/notes.h"
#include "core/ir/opcodes.h"
#include "core/report/report.h"
#include "core/support/limits.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

typedef SPVL_VEC(uint32_t) word_list;

typedef struct writer {
    spvl_module *m;
    /* Names and decorations come first in the binary, but are gathered while their ids are written. */
    word_list head, names, processes, decorations, body;
    spvl_id *new_numbers; /* For ids from the input's bound on. */
    spvl_id bound;
    spvl_markers markers; /* Those in force. */
    bool has_markers;
} writer;

static inline uint32_t number_of(writer *w, spvl_id id)
{
    id = spvl_resolve(w->m, id);
    if (id < w->m->input_bound)
        return id;
    spvl_id *number = &w->new_numbers[id - w->m->input_bound];
    if (!*number)
        *number = w->bound++;
    return *number;
}

/* Returns where the instruction's `count` operand words go. */
static inline uint32_t *start_instruction(writer *w, word_list *out, SpvOp op, uint32_t count)
{
    SPVL_RESERVE(&w->m->pass_arena, *out, out->count + count + 1);
    uint32_t *words = out->at + out->count;
    out->count += count + 1;
    words[0] = (count + 1) << 16 | op;
    return words + 1;
}

static void encode(writer *w, word_list *out, const spvl_inst *inst, uint32_t result, bool is_spec_constant_op)
{
    uint32_t *word = start_instruction(w, out, is_spec_constant_op ? SpvOpSpecConstantOp : (SpvOp)inst->op,
                                       inst->count + !!inst->type + !!result + is_spec_constant_op);
    if (inst->type)
        *word++ = number_of(w, inst->type);
    if (result)
        *word++ = result;
    if (is_spec_constant_op)
        *word++ = inst->op;
    const uint8_t *is_id = spvl_id_flags(inst);
    for (uint32_t i = 0; i < inst->count; i++)
        word[i] = is_id[i] ? number_of(w, inst->args[i]) : inst->args[i];
}

/* Notes are linked newest first, and are written in the order that they were made. */
static void write_notes(writer *w, spvl_id id)
{
    spvl_insts notes = {0};
    SPVL_EACH_NOTE (note, w->m, id)
        SPVL_PUSH(&w->m->pass_arena, notes, note);
    while (notes.count) {
        const spvl_inst *note = SPVL_POP(notes);
        encode(w, spvl_note_is_name(note) ? &w->names : &w->decorations, note, 0, false);
    }
}

static void write_to(writer *w, word_list *out, const spvl_inst *inst, bool is_spec_constant_op)
{
    encode(w, out, inst, number_of(w, inst->id), is_spec_constant_op);
    if (w->m->ids.at[inst->id].notes)
        write_notes(w, inst->id);
}

static void write_inst(writer *w, const spvl_inst *inst)
{
    write_to(w, &w->body, inst, false);
}

static const spvl_markers *markers_of(const writer *w, const spvl_inst *inst)
{
    static const spvl_markers none;
    const spvl_markers *markers = w->m->origins.at[inst->origin].markers;
    return markers ? markers : &none;
}

static void write_line(writer *w, const spvl_inst *inst)
{
    spvl_inst *line = markers_of(w, inst)->line;
    if (line == w->markers.line || (line && spvl_op_of(w->m, line->args[0]) != SpvOpString))
        return;
    if (line)
        write_inst(w, line);
    else
        start_instruction(w, &w->body, SpvOpNoLine, 0);
    w->markers.line = line;
}

/* A marker can now stand in several blocks, so each copy gets an id of its own. */
static void write_debug_marker(writer *w, spvl_inst **in_force, spvl_inst *marker, uint32_t ender)
{
    if (marker && marker != *in_force) {
        encode(w, &w->body, marker, w->bound++, false);
    } else if (!marker && *in_force) {
        uint32_t *words = start_instruction(w, &w->body, SpvOpExtInst, 4);
        memcpy(words, (uint32_t[]){number_of(w, (*in_force)->type), w->bound++, (*in_force)->args[0], ender},
               4 * sizeof *words);
    }
    *in_force = marker;
}

static void write_markers(writer *w, const spvl_inst *inst)
{
    write_line(w, inst);
    if (inst->op == SpvOpPhi)
        return;
    const spvl_markers *wanted = markers_of(w, inst);
    write_debug_marker(w, &w->markers.debug_scope, wanted->debug_scope, NonSemanticShaderDebugInfo100DebugNoScope);
    write_debug_marker(w, &w->markers.debug_line, wanted->debug_line, NonSemanticShaderDebugInfo100DebugNoLine);
}

static void write_block(writer *w, const spvl_block *block)
{
    write_inst(w, &block->label);
    if (!block->prev)
        SPVL_EACH_IN_LIST (variable, &block->function->variables)
            write_inst(w, variable);
    SPVL_EACH_INST (inst, block) {
        if (w->has_markers)
            write_markers(w, inst);
        if (block->merge && inst == spvl_terminator(block))
            write_inst(w, block->merge);
        write_inst(w, inst);
    }
    w->markers = (spvl_markers){0};
}

static void write_function(writer *w, const spvl_function *f)
{
    write_line(w, f->def);
    write_inst(w, f->def);
    SPVL_EACH (i, f->params)
        write_inst(w, f->params.at[i]);
    SPVL_EACH_BLOCK (block, f)
        write_block(w, block);
    start_instruction(w, &w->body, SpvOpFunctionEnd, 0);
}

static bool is_spec_constant_op(const spvl_inst *global)
{
    return global->type && global->op != SpvOpVariable && global->op != SpvOpUndef && global->op != SpvOpExtInst &&
           !spvl_op_is_constant((SpvOp)global->op);
}

static void write_section(writer *w, word_list *out, spvl_section section)
{
    SPVL_EACH_IN_LIST (inst, &w->m->sections[section])
        write_to(w, out, inst, section == SPVL_GLOBALS && is_spec_constant_op(inst));
}

static void write_head(writer *w)
{
    for (spvl_section section = SPVL_CAPABILITIES; section <= SPVL_SOURCES; section++) {
        if (section == SPVL_ENTRY_POINTS) {
            uint32_t *words = start_instruction(w, &w->head, SpvOpMemoryModel, 2);
            words[0] = w->m->addressing;
            words[1] = w->m->memory_model;
        }
        write_section(w, &w->head, section);
    }
    write_section(w, &w->processes, SPVL_PROCESSES);
}

static void write_body(writer *w)
{
    write_section(w, &w->body, SPVL_GLOBALS);
    SPVL_EACH_FUNCTION (f, w->m)
        if (!f->first)
            write_function(w, f);
    SPVL_EACH_FUNCTION (f, w->m)
        if (f->first)
            write_function(w, f);
    write_section(w, &w->body, SPVL_TRAILER);
}

static spvl_words join(const writer *w, spvl_arena *arena)
{
    uint32_t header[SPVL_HEADER_WORDS] = {SpvMagicNumber, w->m->version, w->m->generator, w->bound, 0};
    word_list parts[] = {{header, SPVL_HEADER_WORDS, 0}, w->head, w->names, w->processes, w->decorations, w->body};
    size_t count = 0, at = 0;
    for (size_t i = 0; i < SPVL_LENGTH(parts); i++)
        count += parts[i].count;
    uint32_t *words = SPVL_NEW(arena, uint32_t, count);
    for (size_t i = 0; i < SPVL_LENGTH(parts); at += parts[i++].count)
        if (parts[i].count)
            memcpy(words + at, parts[i].at, parts[i].count * sizeof *words);
    return (spvl_words){words, count};
}

spvl_words spvl_write_module(spvl_module *m, spvl_arena *arena)
{
    spvl_arena mark = m->pass_arena;
    writer w = {.m = m, .bound = m->input_bound};
    w.has_markers = spvl_may_have(m, SpvOpLine) || spvl_has_debug_info(m, SPVL_EXT_SHADER_DEBUG);
    w.new_numbers = SPVL_NEW(&m->pass_arena, spvl_id, m->ids.count - m->input_bound);
    SPVL_RESERVE(&m->pass_arena, w.body, (uint32_t)m->input_word_count);
    write_head(&w);
    write_body(&w);
    if (w.bound > SPVL_MAX_ID_BOUND)
        spvl_fail(m, "limit", NULL, "the output would need %u ids; the limit is %d", w.bound, SPVL_MAX_ID_BOUND);
    spvl_words words = join(&w, arena);
    spvl_arena_rewind(&m->pass_arena, mark);
    return words;
}
