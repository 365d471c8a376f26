/* Going between variables and SSA values. These need blocks in order, and change no edge. */
#pragma once

#include "core/analysis/cfg.h"

/* Replaces local variables by SSA values. Each must be used only by loads and stores of its own type. */
void spvl_promote_variables(spvl_module *m, spvl_function *f, spvl_insts variables);

/* The same, with the function's graph at hand. `all_start_at_top` promises that each variable is undefined on entering
 * the nearest block that dominates all its accesses. It leaves what it needed in the scratch arena. */
void spvl_promote_in_graph(spvl_module *m, const spvl_cfg *cfg, spvl_insts variables, bool all_start_at_top);

/* Turns the block's phis into variables, and adds those to `variables`, a list that lasts for the pass. */
void spvl_demote_phis(spvl_module *m, spvl_block *block, spvl_insts *variables);

/* After edges were rerouted: carries each value to those of its uses that it no longer dominates.
 * `variables`, which are demoted phis or their like, are promoted too. `keeps_iterations` promises that loops still
 * turn where they are entered, so that only what was carried around a loop before need be now. */
void spvl_repair_ssa(spvl_module *m, spvl_function *f, spvl_insts variables, bool keeps_iterations);
