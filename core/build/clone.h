/* Copying function bodies. */
#pragma once

#include "core/ir/module.h"

/* The copies of one function's ids. Zero it once, and use it for any number of copies within a pass. */
typedef struct spvl_cloner {
    spvl_ids copy_of; /* A table by id. */
} spvl_cloner;

/* Says what a parameter of the source stands for in the next copy. */
void spvl_bind(spvl_module *m, spvl_cloner *cloner, spvl_id param, spvl_id value);

/* Copies the variables and blocks of `source` into `target`, before `position` or last. Returns the first new block.
 * Unless `inlined_at` is 0, it is the origin of the call that the copy replaces. */
spvl_block *spvl_clone_body(spvl_module *m, spvl_cloner *cloner, const spvl_function *source, spvl_function *target,
                            spvl_block *position, uint32_t inlined_at);
/* Copies a function of one block to just before `call`, and returns the copy of its result, or 0. */
spvl_id spvl_clone_straight_line(spvl_module *m, spvl_cloner *cloner, const spvl_function *source, spvl_inst *call);

spvl_function *spvl_clone_function(spvl_module *m, spvl_cloner *cloner, const spvl_function *source);
