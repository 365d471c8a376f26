#pragma once

#include "core/io/tools.h"

/* Encodes a swept module (sweep.h) into `arena`, which is not the pass's. The input's ids keep their numbers; new ones
 * follow them. */
spvl_words spvl_write_module(spvl_module *m, spvl_arena *arena);
