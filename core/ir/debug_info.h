/* Keeping debug instructions valid. They never stop a rewrite, so they can outlive what they describe. */
#pragma once

#include "core/ir/opcodes.h"

bool spvl_has_debug_info(const spvl_module *m, spvl_ext_set set);
/* Removes every instruction of one of the debug sets, and its import. */
void spvl_drop_debug_info(spvl_module *m, spvl_ext_set set);
/* Drops, with a warning, a set whose instructions use ids that the module does not define. Moves those that
 * stand among phis. */
void spvl_drop_broken_debug_info(spvl_module *m);
/* Removes debug instructions about values that are gone, and points those about globals at DebugInfoNone. Tells the
 * scope of inlined code which call it came from. */
void spvl_repair_debug_info(spvl_module *m);
