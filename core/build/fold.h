#pragma once

#include "core/build/builder.h"

/* A simpler value that equals the result of `inst`, or 0. It may build that value with `b`.
 * `inst` need not be in the module. Floating-point arithmetic is never folded. */
spvl_id spvl_fold(spvl_builder *b, const spvl_inst *inst);

/* The part of spvl_fold for integer and logical operations on scalars. */
spvl_id spvl_fold_arithmetic(spvl_builder *b, const spvl_inst *inst);
