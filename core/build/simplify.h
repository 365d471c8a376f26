/* The clean-up that passes share. */
#pragma once

#include "core/ir/module.h"

/* Folds instructions, and removes those and the variables that nothing uses. In a function without merge
 * instructions it also folds branches and joins blocks. */
void spvl_simplify(spvl_module *m, spvl_function *f);
void spvl_simplify_module(spvl_module *m);
void spvl_remove_dead_code(spvl_module *m, spvl_function *f);
/* Returns whether the instruction was replaced by something simpler. */
bool spvl_fold_in_place(spvl_module *m, spvl_inst *inst);
