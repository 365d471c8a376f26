/* Keeping Vulkan from taking liberties with floating-point arithmetic that OpenCL does not allow. */
#pragma once

#include "core/ir/module.h"

/* Whether the user or the instruction's own fast-math flags give up OpenCL's precision. */
bool spvl_is_relaxed(const spvl_module *m, const spvl_inst *inst);
/* Whether the module shows that all of it was compiled with -cl-fast-relaxed-math. */
bool spvl_was_compiled_relaxed(const spvl_module *m);
/* Decorates all of the function's arithmetic NoContraction. */
void spvl_forbid_contraction(spvl_module *m, spvl_function *f);
/* Does so for all arithmetic that is not relaxed, and asks for IEEE 754's special values and rounding. */
void spvl_add_float_controls(spvl_module *m);
