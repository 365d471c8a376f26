/* One run, from the input's bytes to the result. */
#include "api/check.h"
#include "api/options.h"
#include "api/result.h"
#include "core/analysis/rules.h"
#include "core/io/input.h"
#include "core/io/reader.h"
#include "core/io/writer.h"
#include "core/ir/debug_info.h"
#include "core/ir/sweep.h"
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

static spvl_words input_of(const spvl_module *m)
{
    return (spvl_words){m->input, m->input_word_count};
}

/* Joins the lines of the validator's prose. Only the instructions that it quotes, indented, keep lines of their own. */
static const char *validate(spvl_module *m, spvl_words words, spv_target_env env)
{
    const char *complaint = spvl_validate(m, words, env);
    char *joined = complaint ? spvl_format(&m->pass_arena, "%s", complaint) : NULL;
    for (char *at = joined; at && (at = strchr(at, '\n')); at++)
        *at = strncmp(at, "\n  ", 3) == 0 ? '\n' : ' ';
    return joined;
}

static const char *validate_for_target(spvl_module *m, spvl_words words)
{
    if (spvl_option(m, SPVL_FLAG_SKIP_VALIDATION))
        return NULL;
    /* Only a recent SPIRV-Tools knows vulkan1.4. */
    spv_target_env env;
    if (!spvParseTargetEnv(m->options->target->name, &env))
        env = m->options->target->validator_env;
    return validate(m, words, env);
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
        return spvl_check_rules(m, 1).violations.count == 0 && !validate_for_target(m, input_of(m));
    if (!report_broken_rules(m)) {
        const char *complaint = validate_for_target(m, input_of(m));
        if (!complaint)
            return true;
        spvl_error(m, "vulkan-rule", NULL, "the validator rejects the input: %s", complaint);
    }
    r->check = spvl_begin_check(m);
    return false;
}

/* Complaints about one rule start alike, up to the first id that they name. */
static bool is_same_complaint(const char *a, const char *b)
{
    size_t length = strcspn(a, "%'\n");
    return b && length == strcspn(b, "%'\n") && strncmp(a, b, length) == 0;
}

/* The validator stops at the input's first broken rule, which hides any later fault. But a shader's interface is never
 * our work, so a complaint about that is the input's whatever the validator said of it. */
static bool concerns_shader_interface(const spvl_module *m, const char *complaint)
{
    static const char *const subjects[] = {"OpEntryPoint",
                                           "OpExecutionMode",
                                           "execution mode",
                                           "BuiltIn",
                                           "Location",
                                           "DescriptorSet",
                                           "Binding",
                                           "Input",
                                           "Output",
                                           "Block",
                                           "storage class are used",
                                           "Memory Scope",
                                           "OpDecorate decoration"};
    static const char of_layout[] = "Structure id ";
    bool had_kernels = m->report->entry_points.count > 0;
    if (had_kernels)
        return false;
    if (strstr(complaint, of_layout) == complaint)
        return strtoul(complaint + strlen(of_layout), NULL, 10) < m->input_bound;
    /* Later validators do not say which struct, but those that we make have one member, at offset 0. */
    if (strstr(complaint, "Structure member ") == complaint && !strstr(complaint, "Structure member 0 at offset 0 "))
        return true;
    if (strstr(complaint, "[VUID-") != complaint && !strstr(complaint, "\n  OpDecorate "))
        return false;
    for (size_t i = 0; i < SPVL_LENGTH(subjects); i++)
        if (strstr(complaint, subjects[i]))
            return true;
    return false;
}

/* A fault that the input already had is not ours. */
static _Noreturn void blame(spvl_module *m, const char *complaint)
{
    const char *of_input = validate(m, input_of(m), SPV_ENV_UNIVERSAL_1_6);
    if (of_input) {
        spvl_diagnostic *error = spvl_error(m, "malformed", NULL, "the validator rejects the input: %s", of_input);
        if (!is_same_complaint(complaint, of_input))
            spvl_add_note(m, error, NULL, "it also rejects the output: %s", complaint);
        spvl_give_up(m);
    }
    of_input = validate_for_target(m, input_of(m));
    if (is_same_complaint(complaint, of_input))
        spvl_fail(m, "vulkan-rule", NULL, "the validator rejects the input: %s", of_input);
    if (concerns_shader_interface(m, complaint))
        spvl_fail(m, "vulkan-rule", NULL, "the validator rejects the shader's interface: %s", complaint);
    spvl_fail(m, "internal-error", NULL, "the validator rejects the output: %s", complaint);
}

/* Debug information must never be what stops a module, so a rejected one gets a second try without it. */
static spvl_words write_valid_module(spvl_module *m)
{
    spvl_words output = spvl_write_module(m, &m->report->arena);
    const char *complaint = validate_for_target(m, output);
    if (!complaint)
        return output;
    if (!spvl_has_debug_info(m, SPVL_EXT_SHADER_DEBUG))
        blame(m, complaint);
    spvl_drop_debug_info(m, SPVL_EXT_SHADER_DEBUG);
    spvl_sweep_globals(m);
    output = spvl_write_module(m, &m->report->arena);
    const char *left = validate_for_target(m, output);
    if (left)
        blame(m, left);
    spvl_warn(m, "debug-info-dropped", NULL, "the debug information is not valid, and was dropped: %s", complaint);
    return output;
}

static spvl_words rewrite(spvl_module *m)
{
    spvl_run_pipeline(m);
    if (m->options->passes.count)
        return spvl_write_module(m, &m->report->arena);
    if (report_broken_rules(m))
        spvl_give_up(m);
    return write_valid_module(m);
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
    spvl_words output = stays ? input_of(m) : rewrite(m);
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
