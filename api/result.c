/* Reading a result. */
#include "api/result.h"

#include "core/report/json.h"
#include "core/report/messages.h"

#include <stdlib.h>

void spvl_result_destroy(spvl_result *result)
{
    if (!result)
        return;
    spvl_free_json(result->json);
    spvl_arena_clear(&result->report.arena);
    free(result);
}

spvl_status spvl_result_status(const spvl_result *result)
{
    return result ? result->status : SPVL_STATUS_OUT_OF_MEMORY;
}

const uint32_t *spvl_result_words(const spvl_result *result, size_t *word_count)
{
    *word_count = result ? result->output.count : 0;
    return result ? result->output.at : NULL;
}

const char *spvl_result_report(spvl_result *result)
{
    if (result && !result->json)
        result->json = spvl_report_json(&result->report, result->status, result->target->name);
    return result ? result->json : NULL;
}

const char *spvl_result_messages(spvl_result *result, const char *input_name, bool color)
{
    jmp_buf escape;
    if (!result)
        return NULL;
    result->report.arena.escape = &escape;
    if (setjmp(escape) != 0)
        return NULL;
    return spvl_format_messages(&result->report, input_name, color);
}

#define HAS(result, list, index) ((result) && (index) < (result)->report.list.count)

const spvl_rewrite *spvl_result_rewrite(const spvl_result *result, size_t index)
{
    return HAS(result, rewrites, index) ? &result->report.rewrites.at[index] : NULL;
}

const spvl_diagnostic *spvl_result_diagnostic(const spvl_result *result, size_t index)
{
    return HAS(result, diagnostics, index) ? result->report.diagnostics.at[index] : NULL;
}

const spvl_requirement *spvl_result_requirement(const spvl_result *result, size_t index)
{
    return HAS(result, requirements, index) ? &result->report.requirements.at[index] : NULL;
}

const spvl_entry_point *spvl_result_entry_point(const spvl_result *result, size_t index)
{
    return HAS(result, entry_points, index) ? result->report.entry_points.at[index] : NULL;
}

const spvl_buffer *spvl_result_buffer(const spvl_result *result, size_t index)
{
    return HAS(result, buffers, index) ? &result->report.buffers.at[index] : NULL;
}

const spvl_sampler *spvl_result_sampler(const spvl_result *result, size_t index)
{
    return HAS(result, samplers, index) ? &result->report.samplers.at[index] : NULL;
}
