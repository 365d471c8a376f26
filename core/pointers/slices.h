/* Cutting a local variable into slices by byte range, each of which can become SSA values.
 *
 * The cuts follow the accesses and not the declared type, so casts and unions are no obstacle. */
#pragma once

#include "core/ir/module.h"

typedef struct spvl_fixed_access {
    spvl_inst *inst; /* A load or store. */
    int64_t offset;
} spvl_fixed_access;

typedef SPVL_VEC(spvl_fixed_access) spvl_fixed_accesses;

/* Rewrites `accesses`, which must be all that the variable has, to use variables that spvl_promote_variables accepts,
 * and adds those to `slices` in the scratch arena. Returns false, having changed nothing, if it cannot. */
bool spvl_slice_variable(spvl_module *m, spvl_inst *variable, spvl_fixed_accesses accesses, spvl_insts *slices);
