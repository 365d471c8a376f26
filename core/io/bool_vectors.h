#pragma once

#include "core/ir/module.h"

/* Spells out where a kernel takes vectors of bools and integers for each other. `f` need not be verified yet. */
void spvl_mend_bool_vectors(spvl_module *m, const spvl_function *f);
