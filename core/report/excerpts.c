#include "core/report/excerpts.h"

#include "core/io/input.h"
#include "core/io/tools.h"
#include "core/ir/opcodes.h"
#include "core/report/input_view.h"
#include "core/report/report.h"
#include "core/report/site.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

enum { LONGEST_EXCERPT = 300 };

typedef SPVL_VEC(spvl_place *) places;

/* A file that the module embeds. */
typedef struct source {
    SPVL_VEC(char) text;
    SPVL_VEC(const char *) lines; /* Once asked for. */
} source;

typedef SPVL_VEC(source *) sources; /* A table by the id of the file's name. */

/* One instruction of an assembly text. */
typedef struct statement {
    const char *start;
    uint32_t length, line;
} statement;

typedef SPVL_VEC(statement) statements;

/* ---- Source lines ---- */

static void append(spvl_module *m, source *file, const char *text)
{
    if (!file || !text)
        return;
    uint32_t length = (uint32_t)strlen(text);
    /* Instructions can repeat one string without end, but no real file is larger than the module. */
    if (file->text.count + length > m->input_word_count * sizeof *m->input)
        return;
    SPVL_RESERVE(&m->pass_arena, file->text, file->text.count + length + 1);
    memcpy(file->text.at + file->text.count, text, length + 1);
    file->text.count += length;
}

static source *add_source(spvl_module *m, sources *all, spvl_id name, const char *text)
{
    /* llvm-spirv puts a checksum where the text would be. */
    if (!text || strncmp(text, "//__CSK_", strlen("//__CSK_")) == 0 || name >= m->input_bound)
        return NULL;
    source *file = SPVL_NEW(&m->pass_arena, source, 1);
    SPVL_SET(&m->pass_arena, *all, name, file);
    append(m, file, text);
    return file;
}

static sources find_sources(spvl_module *m)
{
    sources all = {0};
    source *last = NULL;
    SPVL_EACH_IN_INPUT (inst, m) {
        uint32_t first = spvl_input_arg(inst, SPVL_EXT_FIRST_ARG),
                 second = spvl_input_arg(inst, SPVL_EXT_FIRST_ARG + 1);
        if (inst.function)
            break;
        if (inst.op == SpvOpSource && inst.count > 3)
            last = add_source(m, &all, inst.args[2], (const char *)&inst.args[3]);
        else if (inst.op == SpvOpSourceContinued)
            append(m, last, (const char *)inst.args);
        else if (spvl_input_is_debug(m, inst, NonSemanticShaderDebugInfo100DebugSource))
            last = add_source(m, &all, first, spvl_input_string(m, second));
        else if (spvl_input_is_debug(m, inst, NonSemanticShaderDebugInfo100DebugSourceContinued))
            append(m, last, spvl_input_string(m, first));
    }
    return all;
}

/* glslang starts the text with comments and "#line 1". After any other such directive we cannot count on. */
static void split_lines(spvl_module *m, source *file)
{
    SPVL_RESERVE(&m->pass_arena, file->lines, 1);
    for (const char *line = file->text.at; line; line = strchr(line, '\n') ? strchr(line, '\n') + 1 : NULL) {
        if (strncmp(line, "#line 1\n", strlen("#line 1\n")) == 0)
            file->lines.count = 0;
        else if (strncmp(line, "#line ", strlen("#line ")) == 0)
            return;
        else
            SPVL_PUSH(&m->pass_arena, file->lines, line);
    }
}

static const char *source_line(spvl_module *m, source *file, uint32_t number)
{
    if (file && !file->lines.at)
        split_lines(m, file);
    if (!file || number == 0 || number > file->lines.count)
        return NULL;
    const char *line = file->lines.at[number - 1];
    size_t length = 0;
    while (length <= LONGEST_EXCERPT && line[length] && line[length] != '\r' && line[length] != '\n')
        length++;
    return length && length <= LONGEST_EXCERPT ? spvl_format(&m->report->arena, "%.*s", (int)length, line) : NULL;
}

/* ---- Instructions ---- */

static const char *skip_blanks(const char *at, uint32_t *line)
{
    for (;; at++) {
        at += *at == ';' ? strcspn(at, "\n") : 0;
        if (!*at || !strchr(" \t\r\n", *at))
            return at;
        *line += *at == '\n';
    }
}

static const char *skip_word(const char *at, uint32_t *line)
{
    for (bool is_quoted = false; *at && (is_quoted || !strchr(" \t\r\n;", *at)); at++) {
        is_quoted ^= *at == '"';
        at += *at == '\\' && at[1];
        *line += *at == '\n';
    }
    return at;
}

/* An instruction starts at an opcode, or at the result two words before one. */
static statements split_statements(spvl_module *m, const char *text)
{
    statements all = {0};
    uint32_t line = 1;
    bool follows_equals = false;
    for (const char *at = skip_blanks(text, &line); *at;) {
        statement word = {at, 0, line};
        const char *end = skip_word(at, &line);
        at = skip_blanks(end, &line);
        bool is_opcode = strncmp(word.start, "Op", 2) == 0 && word.start[2] >= 'A' && word.start[2] <= 'Z';
        if (*at == '=' || (is_opcode && !follows_equals))
            SPVL_PUSH(&m->pass_arena, all, word);
        if (all.count)
            SPVL_LAST(all).length = (uint32_t)(end - SPVL_LAST(all).start);
        follows_equals = *word.start == '=';
    }
    return all;
}

/* Disassembles only the globals and the functions that hold a place. Gives each origin's statement number. */
static statements disassemble_around(spvl_module *m, places all, uint32_t *number_of)
{
    bool *is_wanted = SPVL_NEW(&m->pass_arena, bool, m->input_bound);
    is_wanted[0] = true;
    SPVL_EACH (i, all)
        is_wanted[m->origins.at[all.at[i]->origin].function] = true;
    uint32_t *words = SPVL_NEW(&m->pass_arena, uint32_t, m->input_word_count), count = SPVL_HEADER_WORDS, number = 0;
    memcpy(words, m->input, count * sizeof *words);
    SPVL_EACH_IN_INPUT (inst, m) {
        if (!is_wanted[inst.function])
            continue;
        const uint32_t *start = m->input + spvl_view_input(m)->offset_of[inst.origin];
        memcpy(words + count, start, (start[0] >> 16) * sizeof *words);
        count += start[0] >> 16;
        number_of[inst.origin - 1] = number++;
    }
    return split_statements(m,
                            spvl_disassemble(m, (spvl_words){words, count}, SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES));
}

static const char *excerpt_of(spvl_module *m, statement text)
{
    int length = 0;
    while (length < (int)text.length && length < LONGEST_EXCERPT && !strchr("\r\n", text.start[length]))
        length++;
    return spvl_format(&m->report->arena, "%.*s%s", length, text.start, length < (int)text.length ? " ..." : "");
}

static uint32_t count_instructions(const spvl_module *m)
{
    uint32_t count = 0;
    for (size_t at = SPVL_HEADER_WORDS; at < m->input_word_count; at += m->input[at] >> 16)
        count++;
    return count;
}

static void add_instructions(spvl_module *m, places all)
{
    statements texts = m->report->assembly ? split_statements(m, m->report->assembly) : (statements){0};
    /* Assembly text can also spell instructions as raw words, which we do not follow. */
    bool is_users_text = texts.count && texts.count == count_instructions(m);
    uint32_t *number_of = SPVL_NEW(&m->pass_arena, uint32_t, spvl_view_input(m)->end);
    if (!is_users_text)
        texts = disassemble_around(m, all, number_of);
    SPVL_EACH (i, all) {
        spvl_site *site = &all.at[i]->site;
        uint32_t number = is_users_text ? site->instruction : number_of[site->instruction];
        if (number >= texts.count)
            continue;
        site->disassembly = excerpt_of(m, texts.at[number]);
        site->assembly_line = is_users_text ? texts.at[number].line : 0;
    }
}

static void add_place(spvl_module *m, places *all, const spvl_site *site)
{
    if (site->known && !spvl_place_of(site)->is_unprinted)
        SPVL_PUSH(&m->pass_arena, *all, spvl_place_of(site));
}

void spvl_add_excerpts(spvl_module *m)
{
    places all = {0};
    SPVL_EACH (i, m->report->diagnostics) {
        add_place(m, &all, m->report->diagnostics.at[i]->site);
        for (const spvl_note *note = m->report->diagnostics.at[i]->notes; note; note = note->next)
            add_place(m, &all, note->site);
    }
    if (!all.count)
        return;
    sources files = find_sources(m);
    SPVL_EACH (i, all) {
        spvl_id file = spvl_source_position(m, all.at[i]->origin).file;
        all.at[i]->site.source_line = source_line(m, SPVL_GET(files, file), all.at[i]->site.line);
    }
    add_instructions(m, all);
}
