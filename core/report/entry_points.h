#pragma once

#include "core/ir/module.h"

/* Whether the caller named this entry point, or named none. */
bool spvl_is_chosen_entry_point(const spvl_module *m, const char *name);
/* Whether the caller's choice of entry points, if there is one, is just those that the module has. */
bool spvl_keeps_all_entry_points(const spvl_module *m);
/* Adds the shaders to the kernels that the report has so far, and puts all in the module's order. */
void spvl_list_entry_points(spvl_module *m);
