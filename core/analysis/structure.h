/* Structured control flow: whether a function has it, and which loop each block is in. */
#pragma once

#include "core/ir/module.h"

bool spvl_has_merges(const spvl_function *f);
void spvl_drop_merges(spvl_function *f);

/* Whether the function's merge instructions are all there and all valid. Needs blocks in order. */
bool spvl_is_structured(spvl_module *m, spvl_function *f);

/* For each block of a structured function, by index, the header of the innermost loop around it, or NULL.
 * A header is not inside its own loop. The table lives in the module's scratch arena. */
spvl_block **spvl_find_enclosing_loops(spvl_module *m, spvl_function *f);
