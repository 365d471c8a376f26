/* One run, from the input's bytes to the result. */
#include "api/check.h"
#include "api/options.h"
#include "api/result.h"
#include "api/validation.h"
#include "core/analysis/rules.h"
#include "core/io/input.h"
#include "core/io/reader.h"
#include "core/io/writer.h"
#include "core/report/call_chain.h"
#include "core/report/entry_points.h"
#include "core/report/excerpts.h"
#include "core/report/requirements.h"
#include "core/report/site.h"
#include "core/support/limits.h"
#include "passes/pipeline.h"

#include <stdlib.h>

typedef struct run {
    const void *bytes;
    size_t size;
    const spvl_options *options;
    spvl_result *result;
    spvl_module module;
    spvl_check check;
    jmp_buf escape;
} run;

const char *spvl_version(void)
{
    return SPVL_VERSION;
}

size_t spvl_max_input_size(void)
{
    return SPVL_MAX_INPUT_BYTES;
}

/* Returns whether there were any. */
static bool report_broken_rules(spvl_module *m)
{
    spvl_violations broken = spvl_check_rules(m, UINT32_MAX).violations;
    SPVL_EACH (i, broken)
        spvl_error(m, broken.at[i].code, SPVL_AT_ORIGIN(broken.at[i].origin), "%s", broken.at[i].message);
    return broken.count > 0;
}

static bool is_legal(run *r)
{
    spvl_module *m = &r->module;
    if (!spvl_option(m, SPVL_FLAG_CHECK))
        return spvl_check_rules(m, 1).violations.count == 0 && !spvl_validate_for_target(m, spvl_input_words(m));
    if (!report_broken_rules(m)) {
        const char *complaint = spvl_validate_for_target(m, spvl_input_words(m));
        if (!complaint)
            return true;
        spvl_error(m, "vulkan-rule", NULL, "the validator rejects the input: %s", complaint);
    }
    r->check = spvl_begin_check(m);
    return false;
}

static spvl_words rewrite(spvl_module *m)
{
    spvl_run_pipeline(m);
    if (m->options->passes.count)
        return spvl_write_module(m, &m->report->arena);
    if (report_broken_rules(m))
        spvl_give_up(m);
    return spvl_write_valid_module(m);
}

static spvl_words copy_input(spvl_module *m)
{
    size_t size = m->input_word_count * sizeof *m->input;
    return (spvl_words){memcpy(spvl_alloc(&m->report->arena, size), m->input, size), m->input_word_count};
}

static void legalize(run *r)
{
    spvl_module *m = &r->module;
    spvl_module_init(m, r->options, &r->result->report, &r->escape);
    spvl_load_input(m, r->bytes, r->size);
    spvl_read_module(m);
    bool is_checking = spvl_option(m, SPVL_FLAG_CHECK);
    bool may_stay = r->options->passes.count == 0 && spvl_keeps_all_entry_points(m);
    bool stays = (may_stay || is_checking) && is_legal(r) && may_stay;
    spvl_words output = stays ? copy_input(m) : rewrite(m);
    spvl_list_requirements(m);
    r->result->status = stays ? SPVL_STATUS_UNCHANGED : SPVL_STATUS_LEGALIZED;
    if (!is_checking)
        r->result->output = output;
}

static void finish_report(run *r)
{
    spvl_report *report = &r->result->report;
    SPVL_EACH (i, report->diagnostics)
        if (strcmp(report->diagnostics.at[i]->code, "internal-error") == 0)
            r->result->status = SPVL_STATUS_INTERNAL_ERROR;
    if (r->check.end)
        spvl_conclude_check(&r->module, &r->check, r->result->status == SPVL_STATUS_LEGALIZED);
    spvl_add_call_chains(&r->module);
    spvl_add_excerpts(&r->module);
    spvl_list_entry_points(&r->module);
}

/* Returns false if memory ran out. A step that gives up leaves the status as it was. */
static bool attempt(run *r, void (*step)(run *))
{
    switch (setjmp(r->escape)) {
    case 0:
        step(r);
        return true;
    case SPVL_ESCAPE_OUT_OF_MEMORY:
        return false;
    default:
        return true;
    }
}

spvl_result *spvl_legalize(const void *input, size_t size, const spvl_options *options)
{
    spvl_result *result = malloc(sizeof *result);
    if (!result)
        return NULL;
    run r = {.bytes = input, .size = size, .options = options ? options : spvl_default_options(), .result = result};
    *result =
        (spvl_result){.report.arena.escape = &r.escape, .status = SPVL_STATUS_REFUSED, .target = r.options->target};
    bool had_memory = attempt(&r, legalize) && attempt(&r, finish_report);
    spvl_module_clear(&r.module);
    result->report.arena.escape = NULL;
    if (had_memory)
        return result;
    spvl_result_destroy(result);
    return NULL;
}
