#pragma once

#include "core/ir/module.h"

/* ByVal obliges us to give a function a copy of its own of what the parameter points at. This makes those copies, and
 * drops the attribute unless the function is an entry point, whose values it tells from its pointers. */
void spvl_copy_by_value_params(spvl_module *m, spvl_function *f);
