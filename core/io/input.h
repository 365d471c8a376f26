/* Getting SPIR-V words out of what the user gave us. */
#pragma once

#include "core/ir/module.h"

enum { SPVL_HEADER_WORDS = 5 };

/* Sets m->input from a binary of either byte order or from assembly text, or fails saying what else the bytes are. */
void spvl_load_input(spvl_module *m, const void *bytes, size_t size);
