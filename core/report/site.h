/* Tracing an instruction back to the input. What is returned belongs to the report. */
#pragma once

#include "core/ir/module.h"

/* `inst` may be NULL. */
const spvl_site *spvl_site_of(spvl_module *m, const spvl_inst *inst);
/* The name that the input gave the function with this input id. */
const char *spvl_function_name(spvl_module *m, spvl_id function);
