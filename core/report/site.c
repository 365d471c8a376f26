#include "core/report/site.h"

#include "core/ir/header.h"
#include "core/ir/notes.h"
#include "core/report/report.h"

static const char *declared_name(const spvl_module *m, spvl_id function)
{
    const char *name = spvl_name_of(m, function);
    const spvl_inst *linkage = spvl_find_decoration(m, function, SpvDecorationLinkageAttributes);
    if (name || linkage)
        return name ? name : spvl_string_arg(linkage, 2);
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS])
        if (entry_point->args[1] == function)
            return spvl_entry_name(entry_point);
    return NULL;
}

const char *spvl_function_name(spvl_module *m, spvl_id function)
{
    spvl_report *report = m->report;
    const char *name = SPVL_GET(report->function_names, function);
    if (!name) {
        name = declared_name(m, function);
        name = name ? spvl_format(&report->arena, "%s", name) : spvl_format(&report->arena, "%%%u", function);
        SPVL_SET(&report->arena, report->function_names, function, name);
    }
    return name;
}

static void locate(spvl_module *m, spvl_site *site, const spvl_markers *markers)
{
    const spvl_inst *line = markers->line;
    const spvl_inst *file = line ? m->ids.at[line->args[0]].def : NULL;
    if (!file || file->op != SpvOpString)
        return;
    site->file = spvl_format(&m->report->arena, "%s", spvl_string_arg(file, 0));
    site->line = line->args[1];
    site->column = line->args[2];
}

const spvl_site *spvl_site_of(spvl_module *m, const spvl_inst *inst)
{
    spvl_site *site = SPVL_NEW(&m->report->arena, spvl_site, 1);
    if (!inst || !inst->origin)
        return site;
    const spvl_origin *origin = &m->origins.at[inst->origin];
    site->known = true;
    site->id = origin->id;
    site->instruction = origin->index;
    site->function = origin->function ? spvl_function_name(m, origin->function) : NULL;
    if (origin->markers)
        locate(m, site, origin->markers);
    return site;
}
