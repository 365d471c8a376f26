#pragma once

#include "core/ir/module.h"

/* Adds notes to each error that lead from its function back to an entry point of the input. */
void spvl_add_call_chains(spvl_module *m);
