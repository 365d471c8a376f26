/* normalize: keeps what the entry points need, and spells out what attributes and markers only imply. */
#include "passes/passes.h"

#include "core/analysis/call_graph.h"
#include "core/build/builder.h"
#include "core/build/by_value.h"
#include "core/ir/debug_info.h"
#include "core/ir/header.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/pointers/objects.h"
#include "core/pointers/pool.h"
#include "core/pointers/roots.h"
#include "core/report/entry_points.h"
#include "core/report/report.h"
#include "core/support/limits.h"

static void report_irregularities(spvl_module *m)
{
    SPVL_EACH (i, m->report->irregularities)
        SPVL_RECORD(m, &(spvl_inst){.origin = m->report->irregularities.at[i].origin}, "mended-form",
                    "mended the input, in which %s", m->report->irregularities.at[i].message);
    m->report->irregularities.count = 0;
}

static void choose_entry_points(spvl_module *m)
{
    const spvl_name_list *chosen = &m->options->entry_points;
    if (!spvl_has_entry_point(m, NULL))
        spvl_fail(m, "no-entry-point", NULL, "the module has no entry point");
    for (size_t i = 0; i < chosen->count; i++)
        if (!spvl_has_entry_point(m, chosen->at[i]))
            spvl_fail(m, "no-entry-point", NULL, "the module has no entry point named %s", chosen->at[i]);
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS]) {
        if (spvl_is_chosen_entry_point(m, spvl_entry_name(entry_point)))
            continue;
        SPVL_RECORD(m, entry_point, "removed-entry-point", "removed the entry point %s", spvl_entry_name(entry_point));
        spvl_remove(entry_point);
    }
}

/* Frontends export every ordinary function, and Vulkan links nothing, so linkage does not tell what is needed. */
static void stop_exporting(spvl_module *m, spvl_id id)
{
    const spvl_inst *linkage = spvl_find_decoration(m, id, SpvDecorationLinkageAttributes);
    if (!linkage || spvl_linkage_name(m, id, SpvLinkageTypeImport))
        return;
    if (!spvl_name_of(m, id))
        spvl_set_name(m, id, spvl_string_arg(linkage, 2));
    spvl_undecorate(m, id, SpvDecorationLinkageAttributes);
}

/* clang 22 can declare a variable as its first element, but still marks the lifetime of all its bytes. */
static void enlarge_to_lifetime(spvl_module *m, const spvl_inst *marker)
{
    int64_t offset = 0, size = marker->args[1];
    spvl_inst *variable = (spvl_inst *)spvl_trace_pointer(m, marker->args[0], &offset);
    spvl_id type = spvl_pointee(m, variable->type);
    int64_t declared = spvl_size_of(m, type);
    if (variable->op != SpvOpVariable || !spvl_function_of(m, variable->id) || offset != 0 || declared == 0 ||
        size <= declared || size > SPVL_MAX_OBJECT_BYTES)
        return;
    SPVL_RECORD(m, variable, "enlarged-variable", "enlarged %s from %lld to %lld bytes, as its lifetime marker shows",
                spvl_describe(m, variable), (long long)declared, (long long)size);
    spvl_id larger = spvl_array_type(m, type, (uint32_t)((size + declared - 1) / declared));
    spvl_builder b = spvl_after(m, variable);
    const spvl_inst *added = spvl_add_variable_like(m, variable, SpvStorageClassFunction, larger, 0);
    spvl_replace(m, variable, spvl_cast_pointer(&b, added->id, variable->type));
}

static bool may_have_markers(const spvl_module *m)
{
    return spvl_may_have(m, SpvOpLifetimeStart) || spvl_may_have(m, SpvOpLifetimeStop) ||
           spvl_may_have(m, SpvOpAssumeTrueKHR) || spvl_may_have(m, SpvOpExpectKHR) || spvl_may_have(m, SpvOpSizeOf);
}

static void normalize_instruction(spvl_module *m, spvl_inst *inst)
{
    if (inst->op == SpvOpLifetimeStart)
        enlarge_to_lifetime(m, inst);
    if (inst->op == SpvOpLifetimeStart || inst->op == SpvOpLifetimeStop || inst->op == SpvOpAssumeTrueKHR)
        spvl_remove(inst);
    else if (inst->op == SpvOpExpectKHR)
        spvl_replace(m, inst, spvl_arg(m, inst, 0));
    else if (inst->op == SpvOpSizeOf)
        spvl_replace(
            m, inst,
            spvl_constant(m, inst->type, (uint64_t)spvl_size_of(m, spvl_pointee(m, spvl_arg_type(m, inst, 0)))));
}

static void check_size(spvl_module *m, const spvl_inst *variable)
{
    spvl_id type = spvl_pointee(m, variable->type);
    bool is_ours_to_lay_out = variable->args[0] != SpvStorageClassStorageBuffer &&
                              variable->args[0] != SpvStorageClassUniform && !spvl_holds(m, type, SPVL_HOLDS_OPAQUE);
    bool has_fixed_length = spvl_size_of(m, type) < SPVL_UNSIZED || spvl_is_kernel(m);
    if (is_ours_to_lay_out && has_fixed_length && spvl_size_of(m, type) > SPVL_MAX_OBJECT_BYTES)
        spvl_fail(m, "limit", variable, "the variable %s is larger than the limit of %d bytes",
                  spvl_describe(m, variable), SPVL_MAX_OBJECT_BYTES);
}

/* An index into such an array is taken for a descriptor's, wherever the array is. */
static void refuse_copies_of_buffer_arrays(spvl_module *m)
{
    SPVL_EACH_IN_LIST (type, &m->sections[SPVL_GLOBALS]) {
        bool is_private_pointer =
            type->op == SpvOpTypePointer && spvl_space_of((SpvStorageClass)type->args[0]) == SPVL_SPACE_PRIVATE;
        if (type->op != SpvOpTypeStruct && !spvl_is_array(m, type->id) && !is_private_pointer)
            continue;
        SPVL_EACH_ID_OPERAND (i, type)
            if (spvl_is_buffer_array(m, spvl_arg(m, type, i)))
                spvl_error(m, "unsupported", type, "the type of an array of buffers is also used for plain data");
    }
}

static void normalize_function(spvl_module *m, spvl_function *f, bool has_huge_types)
{
    spvl_copy_by_value_params(m, f);
    if (may_have_markers(m))
        SPVL_EACH_IN_FUNCTION (inst, f)
            normalize_instruction(m, inst);
    if (has_huge_types)
        SPVL_EACH_IN_LIST (variable, &f->variables)
            check_size(m, variable);
}

void spvl_normalize(spvl_module *m)
{
    report_irregularities(m);
    choose_entry_points(m);
    spvl_remove_stray_modes(m);
    spvl_drop_debug_info(m, SPVL_EXT_OPENCL_DEBUG);
    bool has_huge_types = false;
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS]) {
        has_huge_types |= global->op == SpvOpTypePointer && global->args[0] == SpvStorageClassFunction &&
                          spvl_size_of(m, spvl_pointee(m, global->id)) > SPVL_MAX_OBJECT_BYTES;
        if (global->op != SpvOpVariable)
            continue;
        stop_exporting(m, global->id);
        check_size(m, global);
    }
    if (spvl_may_have_decoration(m, SpvDecorationLinkageAttributes))
        SPVL_EACH_FUNCTION (f, m)
            stop_exporting(m, f->def->id);
    spvl_remove_unreachable_functions(m);
    if (m->is_plain_array.at)
        refuse_copies_of_buffer_arrays(m);
    SPVL_EACH_FUNCTION (f, m)
        if (f->first)
            normalize_function(m, f, has_huge_types);
}
