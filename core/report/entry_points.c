#include "core/report/entry_points.h"

#include "core/ir/header.h"
#include "core/report/report.h"

bool spvl_is_chosen_entry_point(const spvl_module *m, const char *name)
{
    const spvl_name_list *chosen = &m->options->entry_points;
    for (size_t i = 0; i < chosen->count; i++)
        if (strcmp(chosen->at[i], name) == 0)
            return true;
    return chosen->count == 0;
}

bool spvl_keeps_all_entry_points(const spvl_module *m)
{
    const spvl_name_list *chosen = &m->options->entry_points;
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS])
        if (!spvl_is_chosen_entry_point(m, spvl_entry_name(entry_point)))
            return false;
    for (size_t i = 0; i < chosen->count; i++)
        if (!spvl_has_entry_point(m, chosen->at[i]))
            return false;
    return true;
}

/* Kernels are nearly always in the module's order already, so the search starts after the last one found. */
static spvl_entry_point *find_kernel(const spvl_report *report, const spvl_inst *entry_point, uint32_t *cursor)
{
    if (entry_point->args[0] != SpvExecutionModelGLCompute && entry_point->args[0] != SpvExecutionModelKernel)
        return NULL;
    SPVL_EACH (tries, report->entry_points) {
        spvl_entry_point *kernel = report->entry_points.at[*cursor];
        *cursor = (*cursor + 1) % report->entry_points.count;
        if (strcmp(kernel->name, spvl_entry_name(entry_point)) == 0)
            return kernel;
    }
    return NULL;
}

static spvl_entry_point *new_shader(spvl_report *report, const spvl_inst *entry_point)
{
    spvl_entry_point *shader = SPVL_NEW(&report->arena, spvl_entry_point, 1);
    *shader = (spvl_entry_point){.name = spvl_format(&report->arena, "%s", spvl_entry_name(entry_point)),
                                 .workgroup_size_spec_ids = {SPVL_NONE, SPVL_NONE, SPVL_NONE},
                                 .work_dim_spec_id = SPVL_NONE};
    return shader;
}

void spvl_list_entry_points(spvl_module *m)
{
    spvl_report *report = m->report;
    SPVL_VEC(spvl_entry_point *) all = {0};
    uint32_t cursor = 0;
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS]) {
        spvl_entry_point *kernel = find_kernel(report, entry_point, &cursor);
        SPVL_PUSH(&report->arena, all, kernel ? kernel : new_shader(report, entry_point));
    }
    report->entry_points.at = all.at;
    report->entry_points.count = all.count;
    report->entry_points.capacity = all.capacity;
}
