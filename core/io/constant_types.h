#pragma once

#include "core/ir/module.h"

/* clang 22 gives each struct in a table of pointers a type of its own, by what its pointers point at. This gives each
 * constant the type that its place calls for. It is safe on a module that has not been verified. */
void spvl_mend_constant_types(spvl_module *m);
