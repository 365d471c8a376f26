#pragma once

#include "core/ir/module.h"

/* Gives an atomic, barrier or subgroup operation Vulkan's scopes and semantics. Leaves other instructions alone. */
void spvl_translate_synchronization(spvl_module *m, spvl_inst *inst);
/* Afterwards: makes buffers coherent in each kernel that can pass data between invocations through them. */
void spvl_make_buffers_coherent(spvl_module *m);
