/* What the files of remove-recursion share. */
#pragma once

#include "core/build/builder.h"

/* Functions that can all reach one another by calls. */
typedef struct spvl_cycle {
    spvl_functions members;
    spvl_functions entered; /* The members that are entry points, or are called from outside. */
} spvl_cycle;

/* A member's place in its cycle, or SPVL_NONE for any other function. `places` is a table by function index. */
static inline uint32_t spvl_place_in(const spvl_cycle *cycle, const uint32_t *places, const spvl_function *f)
{
    uint32_t place = places[f->index];
    return place < cycle->members.count && cycle->members.at[place] == f ? place : SPVL_NONE;
}

/* The two variables that tell of an overflow. */
typedef struct spvl_overflow {
    spvl_id buffer;       /* For the host. */
    spvl_id has_happened; /* For the invocation's own callers. */
} spvl_overflow;

/* ---- overflow.c ---- */

spvl_overflow spvl_declare_overflow(spvl_module *m);
/* Sets both variables, and ends the block with a return. */
void spvl_end_with_overflow(spvl_builder *b, const spvl_overflow *overflow);
/* Makes all that call one of `sources`, however indirectly, return as soon as it has overflowed. */
void spvl_stop_after_overflow(spvl_module *m, const spvl_overflow *overflow, spvl_functions sources);

/* ---- frames.c ---- */

/* By the id of a local variable: the bytes that accesses show it to need. The table lasts for the pass. */
typedef SPVL_VEC(int64_t) spvl_extents;
spvl_extents spvl_measure_variables(spvl_module *m);
/* Gives each variable of `f` its real size, and turns those that are only loaded and stored into values. */
void spvl_prepare_frame(spvl_module *m, spvl_function *f, const spvl_extents *extents);
/* An array in `f` with one element for each frame. */
spvl_inst *spvl_add_frame_array(spvl_module *m, spvl_function *f, spvl_id element, uint32_t origin);
spvl_id spvl_frame_element(spvl_builder *b, const spvl_inst *array, spvl_id frame);
/* Keeps in the current `frame` each value that no longer dominates its uses, since a call lies between them. */
void spvl_save_values_in_frames(spvl_module *m, spvl_function *f, spvl_id frame);

/* ---- stack.c ---- */

/* Gives each entered member a body that runs the whole cycle in one loop. Nothing calls the other members then. */
void spvl_run_on_stack(spvl_module *m, const spvl_cycle *cycle, const uint32_t *places, const spvl_overflow *overflow);
