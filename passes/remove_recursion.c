/* remove-recursion: Vulkan has no call stack. */
#include "passes/passes.h"

#include "core/analysis/call_graph.h"
#include "core/report/report.h"

void spvl_remove_recursion(spvl_module *m)
{
    spvl_call_graph graph = spvl_build_call_graph(m);
    SPVL_EACH (i, graph.back_calls)
        spvl_error(m, "recursion", graph.back_calls.at[i], "the call to %s is recursive",
                   spvl_describe(m, spvl_callee(m, graph.back_calls.at[i])->def));
}
