/* Merging variables into one, and giving a variable another type. */
#pragma once

#include "core/ir/module.h"

typedef struct spvl_pool_member {
    spvl_inst *variable;
    int64_t extent; /* The bytes to set aside, if more than its type has. */
} spvl_pool_member;

/* Makes one module-scope variable that holds them all: an array if they are alike, else a struct.
 * Each member becomes a constant pointer into it. */
spvl_inst *spvl_pool_variables(spvl_module *m, SpvStorageClass storage, const spvl_pool_member *members,
                               uint32_t count);

/* A new variable in the place of `variable`, with its names and decorations. `initializer` may be 0. */
spvl_inst *spvl_add_variable_like(spvl_module *m, const spvl_inst *variable, SpvStorageClass storage, spvl_id type,
                                  spvl_id initializer);
