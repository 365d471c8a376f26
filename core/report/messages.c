#include "core/report/messages.h"

#include "core/report/site.h"
#include "core/report/text.h"

#include <stdio.h>

typedef struct printer {
    spvl_arena *arena;
    SPVL_VEC(char) text;
    const char *input_name;
    bool color;
    SPVL_VEC(const char *) rules; /* The rules printed so far. */
} printer;

#define BOLD "\033[1m"
#define RED "\033[1;31m"
#define GREEN "\033[1;32m"
#define MAGENTA "\033[1;35m"
#define CYAN "\033[1;36m"
#define PLAIN "\033[0m"
#define GUTTER "      | "

static void put_bytes(printer *p, const char *bytes, size_t size)
{
    SPVL_RESERVE(p->arena, p->text, p->text.count + (uint32_t)size + 1);
    memcpy(p->text.at + p->text.count, bytes, size);
    p->text.count += (uint32_t)size;
}

static void put(printer *p, const char *text)
{
    put_bytes(p, text, strlen(text));
}

static void put_style(printer *p, const char *style)
{
    put(p, p->color ? style : "");
}

/* The C0 and C1 controls, and the marks that reverse the direction of the text after them. */
static bool is_control(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] == 0xE2)
        return (bytes[1] == 0x80 && bytes[2] >= 0xA8 && bytes[2] <= 0xAE) ||
               (bytes[1] == 0x81 && bytes[2] >= 0xA6 && bytes[2] <= 0xA9);
    return bytes[0] < ' ' || bytes[0] == 0x7F || (bytes[0] == 0xC2 && bytes[1] < 0xA0);
}

/* Prints the character at `*text` so that it cannot act on a terminal, moves past it, and returns its width. */
static uint32_t put_character(printer *p, const char **text)
{
    size_t length = spvl_character_length(*text);
    if (length && !is_control(*text)) {
        put_bytes(p, *text, length);
        *text += length;
        return 1;
    }
    char escape[sizeof "\\xFF"];
    (void)snprintf(escape, sizeof escape, "\\x%02x", (unsigned char)*(*text)++);
    put(p, escape);
    return sizeof escape - 1;
}

static void put_escaped(printer *p, const char *text)
{
    while (*text)
        put_character(p, &text);
}

/* The validator quotes instructions on lines of their own, which the gutter keeps apart from ours. */
static void put_message(printer *p, const char *text, const char *code)
{
    put_style(p, code ? BOLD : "");
    while (*text && strncmp(text, "\n  ", 3) != 0)
        put_character(p, &text);
    put_style(p, code ? PLAIN : "");
    put(p, code ? spvl_format(p->arena, " [%s]", code) : "");
    while (*text) {
        if (*text == '\n') {
            put(p, "\n" GUTTER);
            text += strspn(text, "\n ");
        } else {
            put_character(p, &text);
        }
    }
    put(p, "\n");
}

static void put_source_line(printer *p, const spvl_site *site)
{
    put(p, spvl_format(p->arena, "%5u | ", site->line));
    /* Some frontends give no column; the caret then marks the start of the code. */
    size_t before = site->column ? site->column - 1 : strspn(site->source_line, " \t");
    uint32_t indent = 0;
    for (const char *text = site->source_line; *text;) {
        bool is_before = (size_t)(text - site->source_line) < before;
        uint32_t width = 1;
        if (*text == '\t') {
            put(p, " ");
            text++;
        } else {
            width = put_character(p, &text);
        }
        indent += is_before ? width : 0;
    }
    put(p, spvl_format(p->arena, "\n" GUTTER "%*s", (int)indent, ""));
    put_style(p, GREEN);
    put(p, "^");
    put_style(p, PLAIN);
    put(p, "\n");
}

static void put_excerpt(printer *p, const spvl_site *site)
{
    if (site->source_line) {
        put_source_line(p, site);
    } else if (site->disassembly) {
        put(p, GUTTER);
        put_escaped(p, site->disassembly);
        put(p, "\n");
    }
}

static void put_label(printer *p, const char *style, const char *label)
{
    put_style(p, style);
    put(p, label);
    put_style(p, PLAIN);
}

static void put_heading(printer *p, const spvl_site *site, const char *style, const char *label)
{
    put_style(p, BOLD);
    put_escaped(p, site->file ? site->file : p->input_name);
    if (site->file || site->assembly_line)
        put(p, spvl_format(p->arena, ":%u", site->file ? site->line : site->assembly_line));
    if (site->file && site->column)
        put(p, spvl_format(p->arena, ":%u", site->column));
    put(p, ": ");
    put_label(p, style, label);
    if (site->function) {
        put(p, "in ");
        put_escaped(p, site->function);
        put(p, ": ");
    }
}

static void put_remark(printer *p, const char *label, const char *text)
{
    if (!text)
        return;
    put_label(p, CYAN, label);
    put_escaped(p, text);
    put(p, "\n");
}

/* A rule is worth reading once. There are only as many of them as there are codes. */
static const char *unless_said(printer *p, const char *rule)
{
    SPVL_EACH (i, p->rules)
        if (p->rules.at[i] == rule)
            return NULL;
    SPVL_PUSH(p->arena, p->rules, rule);
    return rule;
}

static void put_diagnostic(printer *p, const spvl_diagnostic *diagnostic)
{
    bool is_error = diagnostic->severity == SPVL_SEVERITY_ERROR;
    put_heading(p, diagnostic->site, is_error ? RED : MAGENTA, is_error ? "error: " : "warning: ");
    put_message(p, diagnostic->message, diagnostic->code);
    put_excerpt(p, diagnostic->site);
    for (const spvl_note *note = diagnostic->notes; note; note = note->next) {
        put_heading(p, note->site, CYAN, "note: ");
        put_message(p, note->message, NULL);
        put_excerpt(p, note->site);
    }
    put_remark(p, "  rule: ", unless_said(p, diagnostic->rule));
    put_remark(p, diagnostic->is_mendable ? "  mendable: " : "  help: ", diagnostic->help);
}

const char *spvl_format_messages(spvl_report *report, const char *input_name, bool color)
{
    printer p = {.arena = &report->arena, .input_name = input_name ? input_name : "<input>", .color = color};
    SPVL_EACH (i, report->diagnostics)
        if (!spvl_place_of(report->diagnostics.at[i]->site)->is_unprinted)
            put_diagnostic(&p, report->diagnostics.at[i]);
    if (report->summary) {
        put_heading(&p, &(spvl_site){0}, PLAIN, report->summary);
        put(&p, "\n");
    }
    return p.text.at ? p.text.at : "";
}
