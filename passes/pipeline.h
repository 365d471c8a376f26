#pragma once

#include "core/ir/module.h"

/* Runs the passes that the options name, or else all of them, and leaves the module swept.
 * Gives up after the first pass that reports an error. */
void spvl_run_pipeline(spvl_module *m);
