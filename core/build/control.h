/* Making control flow at a cursor. What is made is structured, except in a Kernel module, which has no merges. */
#pragma once

#include "core/build/builder.h"

/* Cuts the cursor's block in two, and returns the first half, which keeps the label and has no terminator yet.
 * The cursor stays in the second half, and so does a loop over the block. The cost is that of the first half. */
spvl_block *spvl_split_block(spvl_builder *b);

void spvl_end_with_branch(spvl_module *m, spvl_block *block, spvl_id target, uint32_t origin);
void spvl_set_selection_merge(spvl_module *m, spvl_block *header, spvl_id merge);
void spvl_set_loop_merge(spvl_module *m, spvl_block *header, spvl_id merge, spvl_id continue_target);

/* A choice among arms that join again. */
typedef struct spvl_fork {
    spvl_builder *b;
    spvl_inst **arm_ends;
    spvl_id *results; /* Set one for each arm that has a value. */
    uint32_t count;
} spvl_fork;

/* A bool selector gives two arms, the first for true. With an integer one, arm i runs if it equals cases[i] (or i, if
 * `cases` is NULL), and the last arm runs otherwise. */
spvl_fork spvl_begin_fork(spvl_builder *b, spvl_id selector, uint32_t count, const uint32_t *cases);
spvl_builder spvl_fork_arm(const spvl_fork *fork, uint32_t index);
/* The result of whichever arm ran; 0 if `type` is 0 or void. */
spvl_id spvl_end_fork(const spvl_fork *fork, spvl_id type);

/* Makes a loop, and sets `body` to build in it. Returns its index, which goes from `first` to below `end` in `step`s.
 */
spvl_id spvl_build_loop(spvl_builder *b, spvl_id first, spvl_id end, spvl_id step, spvl_builder *body);
