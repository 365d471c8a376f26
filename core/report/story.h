#pragma once

#include "core/ir/module.h"

/* Adds notes that say where in the input `pointer` was made, and how it got to the diagnostic's instruction. The
 * diagnostic must be the latest, and is withdrawn if an earlier one has the same source. */
void spvl_tell_pointer_story(spvl_module *m, spvl_diagnostic *diagnostic, spvl_id pointer);
