#include "core/report/report.h"

#include "core/ir/notes.h"
#include "core/report/catalog.h"
#include "core/report/demangle.h"
#include "core/report/site.h"

/* Set 0 belongs to the kernel's arguments. */
enum { MODULE_BUFFER_SET = 1 };

/* Inlining copies an instruction, but its fault is still one fault. */
static bool is_repeat(spvl_module *m, const char *code, const spvl_inst *at)
{
    if (!at || !at->origin)
        return false;
    uint32_t index = m->origins.at[at->origin].index;
    const char *last = SPVL_GET(m->report->last_code_at, index);
    SPVL_SET(&m->report->arena, m->report->last_code_at, index, code);
    return last && strcmp(last, code) == 0;
}

SPVL_PRINTF(5, 0)
static spvl_diagnostic *add_diagnostic(spvl_module *m, spvl_severity severity, const char *code, const spvl_inst *at,
                                       const char *format, va_list arguments)
{
    spvl_report *report = m->report;
    spvl_diagnostic *diagnostic = SPVL_NEW(&report->arena, spvl_diagnostic, 1);
    diagnostic->severity = severity;
    diagnostic->code = code;
    diagnostic->message = spvl_vformat(&report->arena, format, arguments);
    spvl_catalog_entry entry = spvl_look_up_code(code);
    diagnostic->rule = entry.rule;
    diagnostic->help = entry.help;
    diagnostic->site = spvl_site_of(m, at);
    if (!is_repeat(m, code, at))
        SPVL_PUSH(&report->arena, report->diagnostics, diagnostic);
    report->error_count += severity == SPVL_SEVERITY_ERROR;
    return diagnostic;
}

spvl_diagnostic *spvl_error(spvl_module *m, const char *code, const spvl_inst *at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    spvl_diagnostic *diagnostic = add_diagnostic(m, SPVL_SEVERITY_ERROR, code, at, format, arguments);
    va_end(arguments);
    return diagnostic;
}

spvl_diagnostic *spvl_warn(spvl_module *m, const char *code, const spvl_inst *at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    spvl_diagnostic *diagnostic = add_diagnostic(m, SPVL_SEVERITY_WARNING, code, at, format, arguments);
    va_end(arguments);
    return diagnostic;
}

void spvl_fail(spvl_module *m, const char *code, const spvl_inst *at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_diagnostic(m, SPVL_SEVERITY_ERROR, code, at, format, arguments);
    va_end(arguments);
    spvl_give_up(m);
}

void spvl_give_up(spvl_module *m)
{
    longjmp(*m->arena.escape, SPVL_ESCAPE_REFUSED);
}

void spvl_add_note(spvl_module *m, spvl_diagnostic *diagnostic, const spvl_inst *at, const char *format, ...)
{
    spvl_note *note = SPVL_NEW(&m->report->arena, spvl_note, 1);
    va_list arguments;
    va_start(arguments, format);
    note->message = spvl_vformat(&m->report->arena, format, arguments);
    va_end(arguments);
    note->site = spvl_site_of(m, at);
    const spvl_note **end = &diagnostic->notes;
    while (*end)
        end = &((spvl_note *)*end)->next;
    *end = note;
}

void spvl_add_rewrite(spvl_module *m, const spvl_inst *at, const char *kind, const char *format, ...)
{
    spvl_rewrite rewrite = {.pass = m->report->pass, .kind = kind, .site = spvl_site_of(m, at)};
    va_list arguments;
    va_start(arguments, format);
    rewrite.message = spvl_vformat(&m->report->arena, format, arguments);
    va_end(arguments);
    SPVL_PUSH(&m->report->arena, m->report->rewrites, rewrite);
}

const char *spvl_describe(spvl_module *m, const spvl_inst *inst)
{
    spvl_id input_id = m->origins.at[inst->origin].id;
    const char *name = input_id && inst->op == SpvOpFunction ? NULL : spvl_name_of(m, inst->id);
    if (name && name[0])
        return spvl_demangle(&m->pass_arena, name);
    name = input_id ? spvl_source_name(m, input_id) : NULL;
    return name ? name : input_id ? spvl_format(&m->pass_arena, "%%%u", input_id) : "a temporary";
}

const char *spvl_op_name(spvl_module *m, SpvOp op)
{
    return spvl_format(&m->pass_arena, "Op%s", spvOpcodeString(op));
}

void spvl_add_module_buffer(spvl_module *m, spvl_id variable, const char *role, uint32_t size, const uint8_t *data)
{
    spvl_report *report = m->report;
    spvl_buffer buffer = {.role = role, .set = MODULE_BUFFER_SET, .binding = report->buffers.count, .size = size};
    if (data)
        buffer.data = memcpy(spvl_alloc(&report->arena, size), data, size);
    SPVL_PUSH(&report->arena, report->buffers, buffer);
    spvl_set_binding(m, variable, buffer.set, buffer.binding);
}
