#pragma once

#include "core/support/arena.h"

/* A function's or variable's name as its source spells it, without what clang or glslang add. */
const char *spvl_demangle(spvl_arena *arena, const char *name);
