#include "api/check.h"

#include "core/report/catalog.h"
#include "core/report/requirements.h"
#include "core/report/site.h"

enum { MOST_PRINTED_OF_ONE_CODE = 100 };

spvl_check spvl_begin_check(spvl_module *m)
{
    spvl_report *report = m->report;
    spvl_check check = {.end = report->diagnostics.count};
    while (check.first < check.end && report->diagnostics.at[check.first]->severity != SPVL_SEVERITY_ERROR)
        check.first++;
    spvl_list_requirements(m);
    check.of_input = report->requirements.at;
    check.requirement_count = report->requirements.count;
    /* The passes are to find the report as any other run would leave it. */
    memset(&report->requirements, 0, sizeof report->requirements);
    memset(&report->last_code_at, 0, sizeof report->last_code_at);
    report->error_count = 0;
    return check;
}

static bool is_new_feature(const spvl_check *check, const spvl_requirement *requirement)
{
    for (uint32_t i = 0; i < check->requirement_count; i++)
        if (check->of_input[i].kind == requirement->kind && strcmp(check->of_input[i].name, requirement->name) == 0)
            return false;
    return requirement->kind == SPVL_REQUIRES_FEATURE;
}

static uint32_t slot_of(const spvl_site *site)
{
    return site->known ? site->instruction + 1 : 0;
}

/* The features that mending adds: all, or those that `cause` is the first to need. NULL if there are none. */
static const char *list_cost(spvl_module *m, const spvl_check *check, const spvl_site *cause)
{
    const char *list = NULL;
    SPVL_EACH (i, m->report->requirements) {
        const spvl_requirement *requirement = &m->report->requirements.at[i];
        bool is_caused = !cause || (cause->known && slot_of(cause) == slot_of(requirement->site));
        if (is_caused && is_new_feature(check, requirement))
            list = spvl_format(&m->pass_arena, "%s%s%s", list ? list : "", list ? ", " : "", requirement->name);
    }
    return list;
}

static void mark_mendable(spvl_module *m, const spvl_check *check, spvl_diagnostic *broken, const char *mend)
{
    const char *cost = list_cost(m, check, broken->site);
    broken->is_mendable = true;
    broken->help = cost ? spvl_format(&m->report->arena, "%s; the device then needs %s", mend, cost) : mend;
}

typedef SPVL_VEC(const char *) codes; /* A table by slot_of. */

/* The code of each error that the passes met, at its own instruction and at those that its notes name. */
static codes find_obstacles(spvl_module *m, const spvl_check *check)
{
    codes obstacles = {0};
    for (uint32_t i = check->end; i < m->report->diagnostics.count; i++) {
        const spvl_diagnostic *error = m->report->diagnostics.at[i];
        if (error->severity != SPVL_SEVERITY_ERROR)
            continue;
        SPVL_SET(&m->pass_arena, obstacles, slot_of(error->site), error->code);
        for (const spvl_note *note = error->notes; note; note = note->next)
            if (note->site->known)
                SPVL_SET(&m->pass_arena, obstacles, slot_of(note->site), error->code);
    }
    return obstacles;
}

/* A large kernel breaks one rule a hundred thousand times. Returns how many are left to the report. */
static uint32_t abridge(spvl_module *m)
{
    SPVL_VEC(const char *) seen = {0};
    spvl_ids counts = {0};
    uint32_t unprinted = 0;
    SPVL_EACH (i, m->report->diagnostics) {
        const spvl_diagnostic *diagnostic = m->report->diagnostics.at[i];
        uint32_t kind = 0;
        while (kind < seen.count && strcmp(seen.at[kind], diagnostic->code) != 0)
            kind++;
        if (kind == seen.count) {
            SPVL_PUSH(&m->pass_arena, seen, diagnostic->code);
            SPVL_PUSH(&m->pass_arena, counts, 0);
        }
        if (diagnostic->is_mendable && ++counts.at[kind] > MOST_PRINTED_OF_ONE_CODE) {
            spvl_place_of(diagnostic->site)->is_unprinted = true;
            unprinted++;
        }
    }
    return unprinted;
}

static const char *summarize(spvl_module *m, const spvl_check *check, bool is_mended)
{
    if (!is_mended)
        return "not legal, and cannot be mended while an error that is not marked mendable remains";
    const char *cost = list_cost(m, check, NULL);
    return spvl_format(&m->report->arena, "not legal as it stands, but can be mended %s%s",
                       cost ? "for a device that has " : "with no further device feature", cost ? cost : "");
}

void spvl_conclude_check(spvl_module *m, const spvl_check *check, bool is_mended)
{
    spvl_report *report = m->report;
    codes obstacles = find_obstacles(m, check);
    uint32_t kept = check->first;
    for (uint32_t i = check->first; i < report->diagnostics.count; i++) {
        spvl_diagnostic *diagnostic = report->diagnostics.at[i];
        const char *obstacle = i < check->end ? SPVL_GET(obstacles, slot_of(diagnostic->site)) : NULL;
        const char *mend = i < check->end ? spvl_look_up_code(diagnostic->code).mend : NULL;
        /* A pass that meets the same fault has more to say about it. */
        if (obstacle && strcmp(obstacle, diagnostic->code) == 0)
            continue;
        if (i < check->end && is_mended)
            mark_mendable(m, check, diagnostic, mend ? mend : "the passes leave no trace of it");
        else if (mend && !(obstacle && diagnostic->site->known))
            mark_mendable(m, check, diagnostic, mend);
        report->diagnostics.at[kept++] = diagnostic;
    }
    report->diagnostics.count = kept;
    report->summary = summarize(m, check, is_mended);
    uint32_t unprinted = abridge(m);
    if (unprinted)
        report->summary = spvl_format(&report->arena, "%s; the report lists %u more mendable errors like those above",
                                      report->summary, unprinted);
}
