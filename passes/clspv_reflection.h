#pragma once

#include "core/ir/module.h"

/* With SPVL_FLAG_CLSPV_REFLECTION, embeds the report's interface. It runs last, once all of that is known. */
void spvl_clspv_reflection(spvl_module *m);
