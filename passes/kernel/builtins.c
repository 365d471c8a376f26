/* Each function that uses one of OpenCL's built-in variables gets a local one in its place, filled from Vulkan's 32-bit
 * built-ins. Scalar replacement then removes it, however the frontend cast or indexed it. */
#include "passes/kernel/kernel.h"

#include "core/build/builder.h"
#include "core/ir/header.h"
#include "core/ir/notes.h"
#include "core/report/report.h"
#include "core/report/spirv_names.h"

typedef struct local_builtin {
    const spvl_function *owner;
    spvl_id pointer;
} local_builtin;

typedef struct translator {
    spvl_module *m;
    spvl_ids inputs; /* A table by SpvBuiltIn. */
    spvl_id workgroup_size, work_dim;
    SPVL_VEC(local_builtin) locals; /* By the mark of an OpenCL variable. */
    spvl_insts variables;
} translator;

static spvl_id read_input(translator *t, spvl_builder *b, SpvBuiltIn builtin, uint32_t lanes)
{
    spvl_module *m = t->m;
    spvl_id variable = SPVL_GET(t->inputs, builtin);
    if (!variable) {
        variable =
            spvl_add_global_variable(m, SpvStorageClassInput, spvl_vector_type(m, spvl_uint_type(m, 32), lanes), 0)->id;
        spvl_decorate_with(m, variable, SpvDecorationBuiltIn, builtin);
        SPVL_SET(&m->pass_arena, t->inputs, builtin, variable);
    }
    return spvl_load(b, variable, SPVL_PLAIN_ACCESS);
}

static spvl_id read_subgroup_input(translator *t, spvl_builder *b, SpvBuiltIn builtin, uint32_t lanes)
{
    if (t->m->options->target->newest_spirv < SPVL_SPIRV(1, 3))
        spvl_error(t->m, "unsupported", &(spvl_inst){.origin = b->origin}, "subgroups need Vulkan 1.1 or later");
    spvl_add_capability(t->m, lanes > 1 ? SpvCapabilityGroupNonUniformBallot : SpvCapabilityGroupNonUniform,
                        &(spvl_inst){.origin = b->origin});
    return read_input(t, b, builtin, lanes);
}

static spvl_id global_size(translator *t, spvl_builder *b)
{
    return SPVL_OP(b, SpvOpIMul, read_input(t, b, SpvBuiltInNumWorkgroups, 3), t->workgroup_size);
}

/* In the result's own width, since the product of three sizes need not fit in 32 bits. */
static spvl_id global_linear_id(translator *t, spvl_builder *b, spvl_id type)
{
    spvl_id id = read_input(t, b, SpvBuiltInGlobalInvocationId, 3), size = global_size(t, b),
            sum = spvl_null(t->m, type);
    for (uint32_t axis = 3; axis-- > 0;) {
        sum = SPVL_OP(b, SpvOpIMul, sum, spvl_zero_extend(b, spvl_extract(b, size, axis), type));
        sum = SPVL_OP(b, SpvOpIAdd, sum, spvl_zero_extend(b, spvl_extract(b, id, axis), type));
    }
    return sum;
}

/* OpenCL counts the members of this subgroup, of which the last may have fewer. Vulkan gives the full width. */
static spvl_id subgroup_member_count(translator *t, spvl_builder *b)
{
    spvl_id width = read_subgroup_input(t, b, SpvBuiltInSubgroupSize, 1), total = spvl_u32(t->m, 1);
    for (uint32_t axis = 0; axis < 3; axis++)
        total = SPVL_OP(b, SpvOpIMul, total, spvl_extract(b, t->workgroup_size, axis));
    spvl_id left =
        SPVL_OP(b, SpvOpISub, total, SPVL_OP(b, SpvOpIMul, read_subgroup_input(t, b, SpvBuiltInSubgroupId, 1), width));
    return SPVL_SELECT(b, SPVL_TEST(b, SpvOpULessThan, left, width), left, width);
}

static spvl_id work_dim(translator *t)
{
    spvl_report *report = t->m->report;
    if (!t->work_dim) {
        SPVL_EACH (i, report->entry_points)
            report->entry_points.at[i]->work_dim_spec_id = report->next_spec_id;
        t->work_dim = spvl_add_spec_constant(t->m, report->next_spec_id++, 3);
    }
    return t->work_dim;
}

static spvl_id compute(translator *t, spvl_builder *b, SpvBuiltIn builtin, spvl_id type)
{
    switch (builtin) {
    case SpvBuiltInGlobalInvocationId:
    case SpvBuiltInLocalInvocationId:
    case SpvBuiltInWorkgroupId:
    case SpvBuiltInNumWorkgroups:
        return read_input(t, b, builtin, 3);
    case SpvBuiltInLocalInvocationIndex:
        return read_input(t, b, builtin, 1);
    case SpvBuiltInWorkgroupSize:
    case SpvBuiltInEnqueuedWorkgroupSize:
        return t->workgroup_size;
    case SpvBuiltInGlobalSize:
        return global_size(t, b);
    case SpvBuiltInGlobalOffset:
        return spvl_null(t->m, type);
    case SpvBuiltInGlobalLinearId:
        return global_linear_id(t, b, spvl_scalar_type(t->m, type));
    case SpvBuiltInWorkDim:
        return work_dim(t);
    case SpvBuiltInSubgroupSize:
        return subgroup_member_count(t, b);
    case SpvBuiltInSubgroupMaxSize:
        return read_subgroup_input(t, b, SpvBuiltInSubgroupSize, 1);
    case SpvBuiltInNumSubgroups:
    case SpvBuiltInNumEnqueuedSubgroups:
        return read_subgroup_input(t, b, SpvBuiltInNumSubgroups, 1);
    case SpvBuiltInSubgroupId:
    case SpvBuiltInSubgroupLocalInvocationId:
        return read_subgroup_input(t, b, builtin, 1);
    default:
        return builtin >= SpvBuiltInSubgroupEqMask && builtin <= SpvBuiltInSubgroupLtMask
                   ? read_subgroup_input(t, b, builtin, 4)
                   : 0;
    }
}

/* Lane by lane, so that the lanes that are not used ask for no 64-bit integers. */
static spvl_id widen(spvl_builder *b, spvl_id value, spvl_id type)
{
    spvl_operand lanes[4];
    uint32_t count = spvl_lanes(b->m, type);
    if (count == 1)
        return spvl_zero_extend(b, value, type);
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = spvl_zero_extend(b, spvl_extract(b, value, i), spvl_scalar_type(b->m, type));
    return spvl_build(b, SpvOpCompositeConstruct, type, lanes, count);
}

static spvl_id make_local(translator *t, spvl_function *f, const spvl_inst *variable, const spvl_inst *user)
{
    spvl_module *m = t->m;
    SpvBuiltIn builtin = (SpvBuiltIn)spvl_decoration_value(m, variable->id, SpvDecorationBuiltIn, 0);
    spvl_id type = spvl_pointee(m, variable->type);
    spvl_builder b = spvl_at_start(m, f->first, user->origin);
    spvl_id value = spvl_is_int(m, type) ? compute(t, &b, builtin, type) : 0;
    if (!value || spvl_lanes(m, spvl_type_of(m, value)) != spvl_lanes(m, type) || spvl_lanes(m, type) > 4)
        spvl_fail(m, "unsupported", user, "Vulkan has nothing like the built-in variable %s",
                  spvl_builtin_name(builtin));
    spvl_inst *local = spvl_add_local_variable(m, f, type);
    spvl_store(&b, local->id, widen(&b, value, type), SPVL_PLAIN_ACCESS);
    return spvl_cast_pointer(&b, local->id, variable->type);
}

static bool is_opencl_builtin(const translator *t, const spvl_inst *def)
{
    return def->mark < t->variables.count && t->variables.at[def->mark] == def;
}

static void translate_uses(translator *t, spvl_inst *inst)
{
    spvl_function *f = inst->block->function;
    SPVL_EACH_ID_OPERAND (i, inst) {
        const spvl_inst *def = spvl_arg_def(t->m, inst, i);
        if (!is_opencl_builtin(t, def))
            continue;
        if (t->locals.at[def->mark].owner != f)
            t->locals.at[def->mark] = (local_builtin){f, make_local(t, f, def, inst)};
        inst->args[i] = t->locals.at[def->mark].pointer;
    }
}

static void read_required_size(spvl_module *m, const spvl_inst *mode, spvl_entry_point *entry)
{
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint64_t size = mode->args[2 + axis];
        if (mode->args[1] == SpvExecutionModeLocalSizeId && !spvl_constant_bits(m, mode->args[2 + axis], &size))
            spvl_fail(m, "unsupported", mode, "the required workgroup size is a specialization constant");
        if (size > INT32_MAX)
            spvl_fail(m, "unsupported", mode, "the required workgroup size is larger than any device has");
        entry->workgroup_size[axis] = (uint32_t)size;
    }
}

/* Returns whether all kernels require one and the same size. */
static bool read_required_sizes(spvl_module *m)
{
    spvl_entry_point **entries = m->report->entry_points.at;
    uint32_t index = 0;
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS])
        spvl_arg_def(m, entry_point, 1)->mark = index++;
    SPVL_EACH_IN_LIST (mode, &m->sections[SPVL_EXECUTION_MODES]) {
        if (mode->args[1] != SpvExecutionModeLocalSize && mode->args[1] != SpvExecutionModeLocalSizeId)
            continue;
        read_required_size(m, mode, entries[spvl_arg_def(m, mode, 0)->mark]);
        spvl_remove(mode);
    }
    for (uint32_t i = 0; i < index; i++)
        if (!entries[i]->workgroup_size[0] ||
            memcmp(entries[i]->workgroup_size, entries[0]->workgroup_size, sizeof entries[0]->workgroup_size) != 0)
            return false;
    return true;
}

/* A WorkgroupSize constant overrides every entry point's own size, so the host passes it for all or for none. */
static spvl_id declare_workgroup_size(spvl_module *m)
{
    bool is_fixed = read_required_sizes(m);
    const uint32_t *first = m->report->entry_points.at[0]->workgroup_size;
    spvl_operand sizes[3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        sizes[axis] = is_fixed ? spvl_u32(m, first[axis]) : spvl_add_spec_constant(m, axis, 1);
        SPVL_EACH (i, m->report->entry_points)
            m->report->entry_points.at[i]->workgroup_size_spec_ids[axis] = is_fixed ? SPVL_NONE : axis;
    }
    spvl_id type = spvl_vector_type(m, spvl_uint_type(m, 32), 3);
    if (!is_fixed) {
        spvl_id size = spvl_add_global(m, SpvOpSpecConstantComposite, type, sizes, 3)->id;
        spvl_decorate_with(m, size, SpvDecorationBuiltIn, SpvBuiltInWorkgroupSize);
        return size;
    }
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS])
        spvl_add_execution_mode(m,
                                SPVL_OPERANDS(entry_point->args[1], SPVL_LITERAL(SpvExecutionModeLocalSize),
                                              SPVL_LITERAL(first[0]), SPVL_LITERAL(first[1]), SPVL_LITERAL(first[2])));
    return spvl_intern(m, SpvOpConstantComposite, type, sizes, 3);
}

void spvl_translate_builtins(spvl_module *m)
{
    translator t = {.m = m, .workgroup_size = declare_workgroup_size(m)};
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS]) {
        if (global->op != SpvOpVariable || !spvl_find_decoration(m, global->id, SpvDecorationBuiltIn))
            continue;
        global->mark = t.variables.count;
        SPVL_PUSH(&m->pass_arena, t.variables, global);
        SPVL_PUSH(&m->pass_arena, t.locals, (local_builtin){0});
    }
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS])
        if (spvl_is_derived_pointer(m, global) && is_opencl_builtin(&t, spvl_arg_def(m, global, 0)))
            spvl_fail(m, "unsupported", global, "a constant points into a built-in variable");
    SPVL_EACH_IN_MODULE (inst, m)
        translate_uses(&t, inst);
    SPVL_EACH (i, t.variables)
        spvl_remove(t.variables.at[i]);
}
