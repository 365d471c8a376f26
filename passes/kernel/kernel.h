/* What the files of kernel-interface share. */
#pragma once

#include "core/ir/module.h"

/* Spec ids 0 to 2 are the workgroup size's. */
enum { SPVL_FIRST_LOCAL_SPEC_ID = 3 };

/* Gives each kernel its workgroup size, and replaces OpenCL's built-in variables by values made from Vulkan's.
 * The report must list the kernels, in the module's order. */
void spvl_translate_builtins(spvl_module *m);
