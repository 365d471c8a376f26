/* The consistency that passes rely on. It is checked once on the way in, so that they need not check it again.
 *
 * This is less than validity: it says nothing of what Vulkan allows, and lets a pointer's type be wrong. Each function
 * fails with "malformed" or "limit". */
#pragma once

#include "core/analysis/cfg.h"

/* Types, and that the other globals use only ids that are defined. It comes first. */
void spvl_verify_types(spvl_module *m);
/* Constants, variables, entry points and annotations. */
void spvl_verify_globals(spvl_module *m);
/* Needs every function's code verified. */
void spvl_verify_call_depth(spvl_module *m);
/* Needs blocks in order. */
void spvl_verify_loop_depth(spvl_module *m, spvl_function *f);
/* Each instruction's operands. It also notes which functions are callbacks. */
void spvl_verify_code(spvl_module *m, spvl_function *f);
/* That definitions dominate their uses, and that phis match their block's predecessors. */
void spvl_verify_flow(spvl_module *m, const spvl_cfg *cfg);
/* The code and flow of every function. A fault that this finds is ours, and fails with "internal-error". */
void spvl_verify_after_pass(spvl_module *m);
