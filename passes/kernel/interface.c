/* kernel-interface: turns kernels into compute entry points, and their arguments into variables that the host binds. */
#include "passes/passes.h"

#include "core/analysis/call_graph.h"
#include "core/build/builder.h"
#include "core/build/clone.h"
#include "core/ir/header.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/ir/sweep.h"
#include "core/pointers/objects.h"
#include "core/pointers/pool.h"
#include "core/report/report.h"
#include "core/support/limits.h"
#include "core/support/numbers.h"
#include "passes/kernel/kernel.h"
#include "passes/opencl/opencl.h"

enum { MOST_PUSH_CONSTANT_BYTES = 128, UNIFORM_ROW_SIZE = 16 };

typedef struct binder {
    spvl_module *m;
    spvl_id buffer_type;    /* Every buffer has this one until lower-memory gives it views. */
    spvl_ids local_lengths; /* By spec id; kernels share them. */
} binder;

typedef struct kernel {
    spvl_function *f;
    spvl_argument *arguments;
    uint32_t bindings, next_spec_id, value_bytes;
    spvl_id values; /* The variable that holds them. */
} kernel;

static bool is_by_value(const spvl_module *m, const spvl_inst *param)
{
    return spvl_is_pointer(m, param->type) && spvl_storage_class(m, param->type) == SpvStorageClassFunction;
}

static void place_value(spvl_module *m, kernel *k, spvl_argument *argument, spvl_id type)
{
    const spvl_layout *layout = spvl_layout_of(m, type);
    if (layout->size + k->value_bytes > SPVL_MAX_VALUE_BYTES)
        spvl_fail(m, "limit", k->f->def, "a kernel's arguments are larger than the limit of %d bytes",
                  SPVL_MAX_VALUE_BYTES);
    argument->offset = (uint32_t)spvl_round_up(k->value_bytes, layout->alignment);
    argument->size = (uint32_t)layout->size;
    k->value_bytes = argument->offset + argument->size;
}

static void place_argument(spvl_module *m, kernel *k, const spvl_inst *param, spvl_argument *argument)
{
    SpvStorageClass storage =
        spvl_is_pointer(m, param->type) ? spvl_storage_class(m, param->type) : SpvStorageClassFunction;
    bool is_global = spvl_space_of(storage) == SPVL_SPACE_GLOBAL;
    if (is_global && spvl_option(m, SPVL_FLAG_PHYSICAL_STORAGE_BUFFER)) {
        argument->kind = SPVL_ARGUMENT_DEVICE_ADDRESS;
        place_value(m, k, argument, param->type);
    } else if (is_global || spvl_is_handle(m, param->type)) {
        argument->kind = SPVL_ARGUMENT_STORAGE_BUFFER;
        argument->set = 0;
        argument->binding = k->bindings++;
    } else if (storage == SpvStorageClassWorkgroup) {
        argument->kind = SPVL_ARGUMENT_WORKGROUP;
        argument->spec_id = k->next_spec_id++;
    } else {
        spvl_id type = is_by_value(m, param) ? spvl_pointee(m, param->type) : param->type;
        if (spvl_holds(m, type, SPVL_HOLDS_OPAQUE))
            spvl_fail(m, "unsupported", param, "Vulkan has no form for the kernel argument %s, an %s",
                      spvl_describe(m, param), spvl_op_name(m, spvl_op_of(m, type)));
        argument->kind = SPVL_ARGUMENT_PUSH_CONSTANT;
        place_value(m, k, argument, type);
    }
}

/* Values are read out of plain words, so that small ones need no 8- or 16-bit storage. */
static void add_value_block(spvl_module *m, kernel *k, spvl_entry_point *entry)
{
    bool is_uniform = k->value_bytes > MOST_PUSH_CONSTANT_BYTES;
    uint32_t stride = is_uniform ? UNIFORM_ROW_SIZE : SPVL_WORD_SIZE,
             size = (uint32_t)spvl_round_up(k->value_bytes, stride);
    entry->push_constant_size = is_uniform ? 0 : size;
    spvl_id row = spvl_vector_type(m, spvl_uint_type(m, 32), stride / SPVL_WORD_SIZE);
    spvl_id rows =
        spvl_add_global(m, SpvOpTypeArray, 0, SPVL_OPERANDS(row, spvl_u32(m, SPVL_MAX(size / stride, 1))))->id;
    k->values = spvl_add_global_variable(m, is_uniform ? SpvStorageClassUniform : SpvStorageClassPushConstant,
                                         spvl_add_block_of(m, rows, stride, SpvDecorationBlock), 0)
                    ->id;
    if (!is_uniform)
        return;
    spvl_set_binding(m, k->values, 0, k->bindings);
    SPVL_EACH (i, k->f->params) {
        spvl_argument *argument = &k->arguments[i];
        if (argument->offset == SPVL_NONE)
            continue;
        argument->kind = argument->kind == SPVL_ARGUMENT_PUSH_CONSTANT ? SPVL_ARGUMENT_UNIFORM_MEMBER : argument->kind;
        argument->set = 0;
        argument->binding = k->bindings;
    }
}

static spvl_id add_buffer(binder *s, const spvl_inst *param, const spvl_argument *argument)
{
    spvl_module *m = s->m;
    if (!s->buffer_type)
        s->buffer_type =
            spvl_add_block_of(m, spvl_add_global(m, SpvOpTypeRuntimeArray, 0, SPVL_OPERANDS(spvl_uint_type(m, 32)))->id,
                              SPVL_WORD_SIZE, SpvDecorationBlock);
    spvl_id variable = spvl_add_global_variable(m, SpvStorageClassStorageBuffer, s->buffer_type, 0)->id;
    spvl_set_binding(m, variable, 0, argument->binding);
    if (spvl_has_param_attribute(m, param->id, SpvFunctionParameterAttributeNoAlias) ||
        spvl_find_decoration(m, param->id, SpvDecorationRestrict))
        spvl_decorate(m, variable, SpvDecorationRestrict);
    return variable;
}

static spvl_id add_local_array(binder *s, const spvl_inst *param, spvl_argument *argument)
{
    spvl_module *m = s->m;
    spvl_id element = spvl_pointee(m, param->type), length = SPVL_GET(s->local_lengths, argument->spec_id);
    if (spvl_size_of(m, element) == 0 || spvl_holds(m, element, SPVL_HOLDS_OPAQUE))
        element = spvl_uint_type(m, 32);
    if (!length)
        length = spvl_add_spec_constant(m, argument->spec_id, 1);
    SPVL_SET(&m->pass_arena, s->local_lengths, argument->spec_id, length);
    argument->element_size = (uint32_t)spvl_size_of(m, element);
    spvl_id type = spvl_intern(m, SpvOpTypeArray, 0, SPVL_OPERANDS(element, length));
    return spvl_add_global_variable(m, SpvStorageClassWorkgroup, type, 0)->id;
}

static spvl_id read_value(spvl_builder *b, const kernel *k, const spvl_inst *param, const spvl_argument *argument)
{
    spvl_module *m = b->m;
    bool is_address = argument->kind == SPVL_ARGUMENT_DEVICE_ADDRESS;
    spvl_id type = is_address              ? spvl_uint_type(m, 64)
                   : is_by_value(m, param) ? spvl_pointee(m, param->type)
                                           : param->type;
    spvl_id pointer = spvl_step_pointer(b, k->values, spvl_uint_type(m, 8), spvl_u32(m, argument->offset), type);
    if (is_by_value(m, param))
        return spvl_cast_pointer(b, pointer, param->type);
    spvl_id value = spvl_load(b, pointer, SPVL_PLAIN_ACCESS);
    return is_address ? SPVL_BUILD(b, SpvOpConvertUToPtr, param->type, value) : value;
}

static spvl_id bind_argument(binder *s, spvl_builder *b, const kernel *k, spvl_inst *param, spvl_argument *argument)
{
    spvl_module *m = s->m;
    if (argument->offset != SPVL_NONE)
        return read_value(b, k, param, argument);
    bool is_handle = spvl_is_handle(m, param->type);
    spvl_id variable = is_handle                                   ? spvl_bind_image_argument(m, param, argument)
                       : argument->kind == SPVL_ARGUMENT_WORKGROUP ? add_local_array(s, param, argument)
                                                                   : add_buffer(s, param, argument);
    spvl_def(m, variable)->origin = param->origin;
    spvl_set_name(m, variable, argument->name);
    SPVL_SET(&m->report->arena, m->report->kernel_argument, variable, argument);
    return is_handle ? spvl_load(b, variable, SPVL_PLAIN_ACCESS) : spvl_cast_pointer(b, variable, param->type);
}

/* llvm-spirv's entry point is an unnamed wrapper, and the names are on the function that it calls. */
static const char *argument_name(const spvl_module *m, const spvl_function *f, uint32_t index)
{
    const char *name = spvl_name_of(m, f->params.at[index]->id);
    const spvl_inst *last = spvl_terminator(f->first)->prev;
    if (name || last->op != SpvOpFunctionCall || spvl_callee(m, last)->params.count != f->params.count ||
        spvl_arg(m, last, index + 1) != f->params.at[index]->id)
        return name;
    return spvl_name_of(m, spvl_callee(m, last)->params.at[index]->id);
}

static spvl_argument *describe_arguments(spvl_module *m, const spvl_function *f)
{
    spvl_arena *arena = &m->report->arena;
    spvl_argument *arguments = SPVL_NEW(arena, spvl_argument, f->params.count);
    SPVL_EACH (i, f->params) {
        const char *name = argument_name(m, f, i);
        arguments[i] = (spvl_argument){.next = i + 1 < f->params.count ? &arguments[i + 1] : NULL,
                                       .index = i,
                                       .name = name ? spvl_format(arena, "%s", name) : NULL,
                                       .set = SPVL_NONE,
                                       .binding = SPVL_NONE,
                                       .offset = SPVL_NONE,
                                       .size = SPVL_NONE,
                                       .spec_id = SPVL_NONE,
                                       .element_size = SPVL_NONE,
                                       .identity_spec_id = SPVL_NONE};
    }
    return arguments;
}

static void bind_kernel(binder *s, spvl_inst *entry_point)
{
    spvl_module *m = s->m;
    kernel k = {.f = spvl_entry_function(m, entry_point), .next_spec_id = SPVL_FIRST_LOCAL_SPEC_ID};
    k.arguments = describe_arguments(m, k.f);
    spvl_entry_point *entry = SPVL_NEW(&m->report->arena, spvl_entry_point, 1);
    *entry = (spvl_entry_point){.name = spvl_format(&m->report->arena, "%s", spvl_entry_name(entry_point)),
                                .is_kernel = true,
                                .arguments = k.f->params.count ? k.arguments : NULL,
                                .work_dim_spec_id = SPVL_NONE};
    SPVL_PUSH(&m->report->arena, m->report->entry_points, entry);
    SPVL_EACH (i, k.f->params)
        place_argument(m, &k, k.f->params.at[i], &k.arguments[i]);
    add_value_block(m, &k, entry);
    m->report->next_spec_id = SPVL_MAX(m->report->next_spec_id, k.next_spec_id);

    spvl_builder b = spvl_at_start(m, k.f->first, 0);
    SPVL_EACH (i, k.f->params) {
        b.origin = k.f->params.at[i]->origin;
        spvl_replace(m, k.f->params.at[i], bind_argument(s, &b, &k, k.f->params.at[i], &k.arguments[i]));
    }
    SPVL_RECORD(m, k.f->def, "kernel-to-compute",
                "made the kernel %s a compute shader, with %u arguments for the host to bind", entry->name,
                k.f->params.count);
    k.f->params.count = 0;
    spvl_update_function_type(m, k.f);
    entry_point->args[0] = SpvExecutionModelGLCompute;
    spvl_truncate_operands(entry_point, spvl_entry_interface_start(entry_point));
}

/* Vulkan's entry points are never called, and ours cannot share their arguments. */
static void give_own_function(spvl_module *m, spvl_cloner *cloner, spvl_inst *entry_point)
{
    spvl_id old = spvl_arg(m, entry_point, 1);
    entry_point->args[1] = spvl_clone_function(m, cloner, spvl_function_of(m, old))->def->id;
    SPVL_EACH_IN_LIST (mode, &m->sections[SPVL_EXECUTION_MODES]) {
        if (mode->args[0] != old)
            continue;
        spvl_inst *copy = spvl_clone_inst(m, mode);
        copy->args[0] = entry_point->args[1];
        spvl_insert_before(mode, copy);
    }
}

static void separate_kernels(spvl_module *m)
{
    spvl_call_graph graph = spvl_build_call_graph(m);
    uint32_t *uses = SPVL_NEW(&m->pass_arena, uint32_t, graph.count);
    spvl_cloner cloner = {0};
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS]) {
        const spvl_function *f = spvl_entry_function(m, entry_point);
        if (entry_point->args[0] != SpvExecutionModelKernel || spvl_op_of(m, f->def->type) != SpvOpTypeVoid)
            spvl_fail(m, "malformed", entry_point, "the entry point %s is not a kernel, in a module of kernels",
                      spvl_entry_name(entry_point));
        if (uses[f->index]++ || graph.nodes[f->index].callers.count)
            give_own_function(m, &cloner, entry_point);
    }
    spvl_remove_stray_modes(m);
}

/* One buffer holds them all, since a device may allow as few as four. */
static void pool_program_scope_variables(spvl_module *m)
{
    SPVL_VEC(spvl_pool_member) members = {0};
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS]) {
        if (global->op != SpvOpVariable)
            continue;
        if (spvl_linkage_name(m, global->id, SpvLinkageTypeImport) &&
            !spvl_find_decoration(m, global->id, SpvDecorationBuiltIn))
            spvl_error(m, "unresolved-import", global, "the variable %s is not defined in this module",
                       spvl_linkage_name(m, global->id, SpvLinkageTypeImport));
        else if (global->args[0] == SpvStorageClassCrossWorkgroup && !spvl_is_constant_data(m, global))
            SPVL_PUSH(&m->pass_arena, members, (spvl_pool_member){global, 0});
    }
    if (members.count > 1)
        spvl_pool_variables(m, SpvStorageClassCrossWorkgroup, members.at, members.count);
}

static void skip_used_spec_ids(spvl_module *m)
{
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS]) {
        uint32_t spec_id = spvl_decoration_value(m, global->id, SpvDecorationSpecId, SPVL_NONE);
        if (spec_id == SPVL_NONE || !global->origin)
            continue;
        if (spec_id < m->report->next_spec_id)
            spvl_error(m, "unsupported", global,
                       "the kernel's own specialization constant has id %u, and ids below %u pass its arguments",
                       spec_id, m->report->next_spec_id);
    }
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS])
        m->report->next_spec_id =
            SPVL_MAX(m->report->next_spec_id, spvl_decoration_value(m, global->id, SpvDecorationSpecId, SPVL_NONE) + 1);
}

void spvl_kernel_interface(spvl_module *m)
{
    binder s = {.m = m};
    if (spvl_option(m, SPVL_FLAG_PHYSICAL_STORAGE_BUFFER) && spvl_pointer_size(m) != 8)
        spvl_fail(m, "unsupported", NULL, "a module with 32-bit pointers cannot hold device addresses");
    separate_kernels(m);
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS])
        bind_kernel(&s, entry_point);
    spvl_sweep_globals(m);
    skip_used_spec_ids(m);
    pool_program_scope_variables(m);
    spvl_translate_builtins(m);
}
