#include "core/report/site.h"

#include "core/ir/notes.h"
#include "core/report/demangle.h"
#include "core/report/input_view.h"
#include "core/report/report.h"

static void name_entry_points(spvl_module *m)
{
    spvl_report *report = m->report;
    SPVL_EACH_IN_INPUT (inst, m) {
        if (inst.function)
            break;
        if (inst.op == SpvOpEntryPoint && !SPVL_GET(report->source_names, inst.args[1]))
            SPVL_SET(&report->arena, report->source_names, inst.args[1],
                     spvl_format(&report->arena, "%s", (const char *)&inst.args[2]));
    }
}

static const char *declared_name(spvl_module *m, spvl_id id)
{
    const char *name = spvl_name_of(m, id);
    const spvl_inst *linkage = spvl_find_decoration(m, id, SpvDecorationLinkageAttributes);
    if (name && name[0])
        return name;
    return linkage ? spvl_string_arg(linkage, 2) : spvl_debug_name(m, id);
}

const char *spvl_source_name(spvl_module *m, spvl_id id)
{
    spvl_report *report = m->report;
    if (!report->source_names.at) {
        SPVL_RESERVE(&report->arena, report->source_names, 1);
        name_entry_points(m);
    }
    const char *name = SPVL_GET(report->source_names, id);
    if (!name && (name = declared_name(m, id))) {
        name = spvl_demangle(&report->arena, name);
        SPVL_SET(&report->arena, report->source_names, id, name);
    }
    return name;
}

const char *spvl_function_name(spvl_module *m, spvl_id function)
{
    const char *name = spvl_source_name(m, function);
    return name ? name : spvl_format(&m->report->arena, "%%%u", function);
}

static const char *file_name(spvl_module *m, spvl_id string)
{
    spvl_report *report = m->report;
    const char *text = spvl_input_string(m, string);
    if (text && !SPVL_GET(report->file_names, string))
        SPVL_SET(&report->arena, report->file_names, string, spvl_format(&report->arena, "%s", text));
    return text ? report->file_names.at[string] : NULL;
}

const spvl_site *spvl_site_of(spvl_module *m, const spvl_inst *inst)
{
    spvl_place *place = SPVL_NEW(&m->report->arena, spvl_place, 1);
    spvl_site *site = &place->site;
    if (!inst || !inst->origin)
        return site;
    const spvl_origin *origin = &m->origins.at[inst->origin];
    place->origin = inst->origin;
    site->known = true;
    site->id = origin->id;
    site->instruction = origin->index;
    site->function = origin->function ? spvl_function_name(m, origin->function) : NULL;
    spvl_declaration position = spvl_source_position(m, inst->origin);
    site->file = position.line ? file_name(m, position.file) : NULL;
    site->line = site->file ? position.line : 0;
    site->column = site->file ? position.column : 0;
    return site;
}
