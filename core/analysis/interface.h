/* The variables that an entry point uses. */
#pragma once

#include "core/analysis/call_graph.h"

/* The module-scope variables that the call tree of `entry` uses, each once. The list lasts for the pass. */
spvl_insts spvl_variables_used(spvl_module *m, const spvl_call_graph *graph, spvl_function *entry);

typedef struct spvl_interface_finder {
    spvl_module *m;
    uint32_t listable;     /* An entry point that lists this many variables lists all that it could. */
    spvl_call_graph graph; /* Built when first needed. */
} spvl_interface_finder;

spvl_interface_finder spvl_start_finding_interfaces(spvl_module *m);
/* The variables that `entry_point` should list, but does not. */
spvl_insts spvl_unlisted_variables(spvl_interface_finder *finder, const spvl_inst *entry_point);

/* Brings each entry point's list up to date. */
void spvl_list_interfaces(spvl_module *m);
