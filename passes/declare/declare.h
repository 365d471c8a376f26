/* What the files of declare-for-vulkan share. */
#pragma once

#include "core/ir/module.h"

/* Spells out the instructions that the module's version of SPIR-V does not have yet. */
void spvl_lower_to_version(spvl_module *m);
/* These two are steps of that, for a module that came in a newer version. */
void spvl_lower_operands(spvl_module *m);
void spvl_lower_local_size(spvl_module *m);
/* Adds the capabilities and extensions that rewriting can call for, and removes those that are no longer needed. */
void spvl_derive_capabilities(spvl_module *m);
