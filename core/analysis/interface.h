/* The variables that an entry point uses. */
#pragma once

#include "core/analysis/call_graph.h"

/* The module-scope variables that the call tree of `entry` uses, each once. The list lasts for the pass. */
spvl_insts spvl_variables_used(spvl_module *m, const spvl_call_graph *graph, spvl_function *entry);
/* Whether an OpEntryPoint of this module's version lists such a variable. */
bool spvl_belongs_in_interface(const spvl_module *m, const spvl_inst *variable);
/* The variables that `entry_point` should list, but does not. */
spvl_insts spvl_unlisted_variables(spvl_module *m, const spvl_call_graph *graph, const spvl_inst *entry_point);
/* Brings each entry point's list up to date. */
void spvl_list_interfaces(spvl_module *m);
