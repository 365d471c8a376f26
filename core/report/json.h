/* The report as docs/report.schema.json describes it. */
#pragma once

#include "core/report/report.h"

/* NULL if memory ran out. Release the text with spvl_free_json, which accepts NULL. */
char *spvl_report_json(const spvl_report *report, spvl_status status, const char *target_env);
void spvl_free_json(char *json);
