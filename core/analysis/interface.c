#include "core/analysis/interface.h"

#include "core/ir/header.h"
#include "core/ir/opcodes.h"

static bool is_in(const spvl_insts *list, const spvl_inst *variable)
{
    return variable->mark < list->count && list->at[variable->mark] == variable;
}

static void add_variable(spvl_module *m, spvl_insts *list, spvl_inst *def)
{
    if (def->op != SpvOpVariable || spvl_function_of(m, def->id) || is_in(list, def))
        return;
    def->mark = list->count;
    SPVL_PUSH(&m->pass_arena, *list, def);
}

static void add_used(spvl_module *m, const spvl_call_graph *graph, spvl_function *entry, spvl_insts *list)
{
    spvl_functions tree = spvl_call_tree(m, graph, entry);
    SPVL_EACH (i, tree)
        SPVL_EACH_IN_FUNCTION (inst, tree.at[i])
            if (!spvl_is_debug_inst(m, inst))
                SPVL_EACH_ID_OPERAND (operand, inst)
                    add_variable(m, list, spvl_arg_def(m, inst, operand));
}

spvl_insts spvl_variables_used(spvl_module *m, const spvl_call_graph *graph, spvl_function *entry)
{
    spvl_insts used = {0};
    add_used(m, graph, entry, &used);
    return used;
}

/* Whether an OpEntryPoint of this module's version lists such a variable. */
static bool belongs_in_interface(const spvl_module *m, const spvl_inst *variable)
{
    return variable->op == SpvOpVariable &&
           (m->version >= SPVL_SPIRV(1, 4) || variable->args[0] == SpvStorageClassInput ||
            variable->args[0] == SpvStorageClassOutput);
}

spvl_interface_finder spvl_start_finding_interfaces(spvl_module *m)
{
    spvl_interface_finder finder = {.m = m};
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS])
        finder.listable += belongs_in_interface(m, global);
    return finder;
}

spvl_insts spvl_unlisted_variables(spvl_interface_finder *finder, const spvl_inst *entry_point)
{
    spvl_module *m = finder->m;
    spvl_insts all = {0}, unlisted = {0};
    for (uint32_t i = spvl_entry_interface_start(entry_point); i < entry_point->count; i++)
        if (belongs_in_interface(m, spvl_arg_def(m, entry_point, i)))
            add_variable(m, &all, spvl_arg_def(m, entry_point, i));
    uint32_t listed = all.count;
    if (listed == finder->listable)
        return unlisted;
    if (!finder->graph.nodes)
        finder->graph = spvl_build_call_graph(m);
    add_used(m, &finder->graph, spvl_entry_function(m, entry_point), &all);
    for (uint32_t i = listed; i < all.count; i++)
        if (belongs_in_interface(m, all.at[i]))
            SPVL_PUSH(&m->pass_arena, unlisted, all.at[i]);
    return unlisted;
}

/* What the entry point listed stays listed, used or not, since it is part of the interface between stages. */
static void list_interface(spvl_interface_finder *finder, spvl_inst *entry_point)
{
    spvl_module *m = finder->m;
    spvl_insts unlisted = spvl_unlisted_variables(finder, entry_point);
    spvl_operands operands = {0};
    spvl_push_operands(m, &m->pass_arena, &operands, entry_point, 0, spvl_entry_interface_start(entry_point));
    for (uint32_t i = operands.count; i < entry_point->count; i++)
        if (belongs_in_interface(m, spvl_arg_def(m, entry_point, i)))
            SPVL_PUSH(&m->pass_arena, operands, spvl_arg(m, entry_point, i));
    SPVL_EACH (i, unlisted)
        SPVL_PUSH(&m->pass_arena, operands, unlisted.at[i]->id);
    spvl_morph(m, entry_point, SpvOpEntryPoint, operands.at, operands.count);
}

void spvl_list_interfaces(spvl_module *m)
{
    spvl_interface_finder finder = spvl_start_finding_interfaces(m);
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS])
        list_interface(&finder, entry_point);
}
