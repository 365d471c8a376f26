/* Giving a function a single return, in its last block. */
#pragma once

#include "core/ir/module.h"

/* For a function without merge instructions. */
void spvl_join_returns(spvl_module *m, spvl_function *f);

/* For a structured function, which stays structured and keeps its merges. The body becomes a loop that runs once, and
 * each return, and each OpUnreachable, breaks out of the loops around it. */
void spvl_funnel_returns(spvl_module *m, spvl_function *f);
