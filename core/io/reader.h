#pragma once

#include "core/ir/module.h"

/* Builds the module from m->input and verifies it, or fails.
 *
 * Input that is only nearly valid is accepted, and noted as irregular. Afterwards each function's blocks are in order
 * (cfg.h), and it has merge instructions only if they are all valid. */
void spvl_read_module(spvl_module *m);
