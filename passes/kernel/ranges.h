/* The values that 64-bit integers can take, as far as that shows which of them fit in 32 bits. */
#pragma once

#include "core/ir/module.h"

/* Inclusive and signed. */
typedef struct spvl_range {
    int64_t low, high;
} spvl_range;

typedef struct spvl_ranges {
    SPVL_VEC(const spvl_range *) of; /* A table by id; NULL where nothing is known. */
} spvl_ranges;

/* Adds the ranges of one function's integers. They last for the pass. */
void spvl_find_ranges(spvl_module *m, spvl_ranges *ranges, spvl_function *f);

/* If `inst` compares, divides or shifts down 64-bit integers that all fit in 32 bits: the operation that gives its
 * result, or the low half of that, from their low halves. Otherwise OpNop. */
SpvOp spvl_narrow_op(const spvl_module *m, const spvl_ranges *ranges, const spvl_inst *inst);
