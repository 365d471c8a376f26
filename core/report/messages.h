/* Diagnostics as text, in the form that compilers use and editors can follow. */
#pragma once

#include "core/report/report.h"

/* The text belongs to the report. */
const char *spvl_format_messages(spvl_report *report, const char *input_name, bool color);
