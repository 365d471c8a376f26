/* Which frontend wrote the module, as its header says. */
#pragma once

#include "core/ir/module.h"

enum { SPVL_LLVM_TRANSLATOR = 6, SPVL_LLVM_BACKEND = 43 };

static inline uint32_t spvl_generator_tool(const spvl_module *m)
{
    return m->generator >> 16;
}
