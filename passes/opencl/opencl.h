/* Every Kernel instruction that is not about pointers. */
#pragma once

#include "core/ir/module.h"

/* Replaces OpenCL's built-in functions, conversions, group operations and odd integer widths by plain code, and refuses
 * what Vulkan has no form for. Afterwards only loads, stores, copies and atomics touch memory.
 * Needs: a Kernel module without dead functions. */
void spvl_lower_opencl(spvl_module *m);

/* Gives images, atomics, barriers and arithmetic the form that means the same in Vulkan.
 * Needs: each pointer in its final storage class, and no handle in memory or passed to a function. */
void spvl_translate_kernel_ops(spvl_module *m);

/* Computes in 32-bit words the integers of other widths, where the device would need a feature for them alone.
 * Needs: a kernel that has become a structured shader. */
void spvl_avoid_optional_integers(spvl_module *m);

/* Sets the kind of an image or sampler argument, whose set and binding are filled in. Returns a UniformConstant
 * variable that holds the value of `param`. */
spvl_id spvl_bind_image_argument(spvl_module *m, spvl_inst *param, spvl_argument *argument);
