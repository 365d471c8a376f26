#pragma once

#include "core/io/tools.h"
#include "core/report/report.h"

struct spvl_result {
    spvl_report report;
    spvl_status status;
    const spvl_target *target;
    spvl_words output; /* In the report's arena. */
    char *json;        /* Once asked for. */
};
