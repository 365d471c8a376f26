#pragma once

#include "core/ir/module.h"

/* Removes the globals and imports that nothing needs, and sorts the rest so that each follows what it uses.
 * A shader's interface variables and specialization constants are needed even if no code uses them. */
void spvl_sweep_globals(spvl_module *m);
