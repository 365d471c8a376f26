/* SPVL_FLAG_CHECK. The broken rules are listed, the passes run as usual, and how they fare says what can be mended. */
#pragma once

#include "core/report/report.h"

typedef struct spvl_check {
    uint32_t first, end; /* The broken rules, among the report's diagnostics. */
    const spvl_requirement *of_input;
    uint32_t requirement_count;
} spvl_check;

/* Before the passes. The broken rules are the errors that the report has so far. */
spvl_check spvl_begin_check(spvl_module *m);
/* After them, whether or not they gave up. */
void spvl_conclude_check(spvl_module *m, const spvl_check *check, bool is_mended);
