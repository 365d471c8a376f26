/* Choosing the form of each variable, and making the variables of that form. */
#include "passes/memory/memory.h"

#include "core/build/parts.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/pointers/objects.h"
#include "core/pointers/pool.h"
#include "core/pointers/roots.h"
#include "core/report/report.h"
#include "core/support/numbers.h"

spvl_id spvl_declared_type(const spvl_module *m, const spvl_storage *storage)
{
    spvl_id type = spvl_pointee(m, storage->declared->type);
    return spvl_is_buffer_array(m, type) ? spvl_member_type(m, type, 0) : type;
}

bool spvl_is_storage_buffer(const spvl_module *m, const spvl_inst *variable)
{
    spvl_id type = spvl_pointee(m, variable->type);
    return variable->args[0] == SpvStorageClassStorageBuffer || variable->args[0] == SpvStorageClassCrossWorkgroup ||
           spvl_find_decoration(m, spvl_is_array(m, type) ? spvl_member_type(m, type, 0) : type,
                                SpvDecorationBufferBlock);
}

bool spvl_is_shared(const spvl_module *m, const spvl_storage *storage)
{
    return storage->declared->args[0] == SpvStorageClassWorkgroup || spvl_is_storage_buffer(m, storage->declared);
}

spvl_id spvl_plain_type(spvl_memory_lowering *l, spvl_id type)
{
    spvl_module *m = l->m;
    spvl_id plain = spvl_holds(m, type, SPVL_HOLDS_EXPLICIT_LAYOUT) ? SPVL_GET(l->plain_types, type) : type;
    if (plain)
        return plain;
    const spvl_inst *def = spvl_def(m, type);
    spvl_operands members = {0};
    spvl_push_operands(m, &m->pass_arena, &members, def, 0, def->count);
    for (uint32_t i = 0; i < (def->op == SpvOpTypeStruct ? def->count : 1U); i++)
        members.at[i] = spvl_plain_type(l, (spvl_id)members.at[i]);
    plain = spvl_add_global(m, (SpvOp)def->op, 0, members.at, members.count)->id;
    spvl_set_name(m, plain, spvl_name_of(m, type));
    SPVL_SET(&m->pass_arena, l->plain_types, type, plain);
    return plain;
}

/* Words serve for anything: a narrower store to shared memory is then done with atomics. */
static spvl_id flat_element(spvl_module *m, const spvl_usage *usage)
{
    if (usage->atomic_size)
        return usage->common_scalar ? usage->common_scalar : spvl_uint_type(m, 8 * usage->atomic_size);
    if (usage->common_type || usage->common_scalar)
        return usage->common_type ? usage->common_type : usage->common_scalar;
    bool is_all_narrow = usage->widest_scalar < SPVL_WORD_SIZE && usage->narrowest_store;
    return spvl_uint_type(m, 8 * (is_all_narrow ? usage->narrowest_store : SPVL_WORD_SIZE));
}

static spvl_id flat_type(spvl_module *m, const spvl_storage *storage, int64_t size)
{
    spvl_id declared = spvl_declared_type(m, storage), element = flat_element(m, spvl_usage_of(storage));
    /* The host sets the length of a kernel's local argument, in elements of the size that we report. */
    if (size >= SPVL_UNSIZED)
        return spvl_intern(m, SpvOpTypeArray, 0, SPVL_OPERANDS(element, spvl_arg(m, spvl_def(m, declared), 1)));
    int64_t stride = spvl_size_of(m, element);
    return spvl_array_type(m, element, (uint32_t)SPVL_MAX((size + stride - 1) / stride, 1));
}

/* NULL if they are all zero or undefined. */
static const uint8_t *initial_bytes(spvl_module *m, const spvl_inst *variable, int64_t size)
{
    if (variable->count == 1 || spvl_arg_def(m, variable, 1)->op == SpvOpConstantNull ||
        spvl_arg_def(m, variable, 1)->op == SpvOpUndef)
        return NULL;
    uint8_t *bytes = spvl_alloc(&m->pass_arena, (size_t)size);
    if (!spvl_write_constant(m, variable->args[1], bytes))
        spvl_error(m, "unsupported", variable, "%s must be kept as bytes, but its initializer is not a plain constant",
                   spvl_describe(m, variable));
    return bytes;
}

static spvl_id flat_initializer(spvl_module *m, const spvl_inst *variable, spvl_id type)
{
    const uint8_t *bytes = initial_bytes(m, variable, spvl_size_of(m, type));
    return bytes ? spvl_read_constant(m, type, bytes) : variable->count > 1 ? spvl_null(m, type) : 0;
}

static spvl_id plain_constant(spvl_memory_lowering *l, spvl_id constant)
{
    spvl_module *m = l->m;
    const spvl_inst *def = spvl_def(m, constant);
    spvl_id type = spvl_plain_type(l, def->type);
    if (type == def->type)
        return def->id;
    spvl_operands members = {0};
    for (uint32_t i = 0; i < def->count; i++)
        SPVL_PUSH(&m->pass_arena, members, plain_constant(l, def->args[i]));
    return spvl_intern(m, (SpvOp)def->op, type, members.at, members.count);
}

static SpvStorageClass vulkan_storage(spvl_module *m, const spvl_inst *variable)
{
    return spvl_has_forbidden_storage(m, variable) ? SpvStorageClassPrivate : (SpvStorageClass)variable->args[0];
}

static bool must_flatten(spvl_module *m, const spvl_storage *storage)
{
    const spvl_inst *variable = storage->declared;
    const spvl_usage *usage = spvl_usage_of(storage);
    spvl_id type = spvl_declared_type(m, storage);
    SpvStorageClass storage_class = vulkan_storage(m, variable);
    bool is_ours = storage_class == SpvStorageClassFunction || storage_class == SpvStorageClassPrivate ||
                   (storage_class == SpvStorageClassWorkgroup && !spvl_is_block(m, type));
    bool is_unsized = SPVL_MAX(spvl_size_of(m, type), usage->extent) >= SPVL_UNSIZED;
    if (!is_ours || spvl_holds(m, type, SPVL_HOLDS_OPAQUE) || (is_unsized && !spvl_argument_of(m, variable->id)))
        return false;
    /* Padding that is declared as bytes, and never touched as such, is no reason to ask the device for 8-bit types. */
    bool has_idle_bytes = spvl_is_kernel(m) && spvl_holds(m, type, SPVL_HOLDS_8_BITS) && !usage->has_narrow_scalar;
    return usage->has_misfit || usage->extent > spvl_size_of(m, type) || has_idle_bytes ||
           spvl_holds(m, type, SPVL_HOLDS_WIDE_VECTOR);
}

static void flatten(spvl_module *m, spvl_storage *storage)
{
    const spvl_inst *variable = storage->declared;
    int64_t declared = spvl_size_of(m, spvl_declared_type(m, storage));
    int64_t size = SPVL_MAX(declared, spvl_usage_of(storage)->extent);
    if (size > declared)
        SPVL_RECORD(m, variable, "enlarged-variable", "enlarged %s from %lld to %lld bytes, as its accesses show",
                    spvl_describe(m, variable), (long long)declared, (long long)size);
    storage->form = SPVL_FORM_FLAT;
    storage->layout_type = flat_type(m, storage, size);
    storage->variable = spvl_add_variable_like(m, variable, vulkan_storage(m, variable), storage->layout_type,
                                               flat_initializer(m, variable, storage->layout_type));
    SPVL_RECORD(m, variable, "flattened-variable", "made %s an array of %lld-byte elements, to fit all its accesses",
                spvl_describe(m, variable), (long long)spvl_layout_of(m, storage->layout_type)->stride);
}

static void move_to_module_buffer(spvl_module *m, const spvl_inst *variable)
{
    int64_t size = (int64_t)spvl_round_up((uint64_t)spvl_size_of(m, spvl_pointee(m, variable->type)), SPVL_WORD_SIZE);
    spvl_add_module_buffer(m, variable->id, "program_scope_variables", (uint32_t)size,
                           initial_bytes(m, variable, size));
    SPVL_RECORD(m, variable, "module-buffer", "put the program-scope variables in a buffer that the host supplies");
}

void spvl_choose_storage(spvl_memory_lowering *l, spvl_storage *storage)
{
    spvl_module *m = l->m;
    spvl_inst *variable = storage->variable = storage->declared;
    storage->layout_type = spvl_declared_type(m, storage);
    if (variable->args[0] == SpvStorageClassCrossWorkgroup && !spvl_is_constant_data(m, variable)) {
        move_to_module_buffer(m, variable);
        storage->form = SPVL_FORM_VIEWS;
    } else if (spvl_is_kernel(m) && variable->args[0] == SpvStorageClassStorageBuffer) {
        storage->form = SPVL_FORM_VIEWS;
    } else if (must_flatten(m, storage)) {
        flatten(m, storage);
    } else if (spvl_has_forbidden_storage(m, variable) || spvl_has_forbidden_layout(m, variable)) {
        spvl_id initializer = variable->count > 1 ? plain_constant(l, variable->args[1]) : 0;
        storage->variable = spvl_add_variable_like(m, variable, vulkan_storage(m, variable),
                                                   spvl_plain_type(l, storage->layout_type), initializer);
        SPVL_RECORD(m, variable, "moved-variable", "gave %s a storage class and type that Vulkan allows",
                    spvl_describe(m, variable));
    }
    spvl_argument *argument = spvl_argument_of(m, variable->id);
    if (argument && argument->kind == SPVL_ARGUMENT_WORKGROUP)
        argument->element_size = (uint32_t)spvl_layout_of(m, storage->layout_type)->stride;
}

static spvl_id view_block(spvl_memory_lowering *l, spvl_id element, bool is_buffer_block)
{
    spvl_module *m = l->m;
    spvl_id block = SPVL_GET(l->view_blocks[is_buffer_block], element);
    if (block)
        return block;
    spvl_id array = spvl_add_global(m, SpvOpTypeRuntimeArray, 0, SPVL_OPERANDS(element))->id;
    block = spvl_add_block_of(m, array, (uint32_t)spvl_size_of(m, element),
                              is_buffer_block ? SpvDecorationBufferBlock : SpvDecorationBlock);
    SPVL_SET(&m->pass_arena, l->view_blocks[is_buffer_block], element, block);
    return block;
}

static bool has_member_decoration(const spvl_module *m, spvl_id type, SpvDecoration decoration)
{
    SPVL_EACH_NOTE (note, m, type)
        if (note->op == SpvOpMemberDecorate && note->args[2] == (uint32_t)decoration)
            return true;
    return false;
}

static spvl_inst *view_of(spvl_memory_lowering *l, spvl_storage *storage, spvl_id element)
{
    spvl_module *m = l->m;
    SPVL_EACH (i, storage->views)
        if (storage->views.at[i].element == element)
            return storage->views.at[i].variable;
    const spvl_inst *declared = storage->declared, *outer = spvl_def(m, spvl_pointee(m, declared->type));
    bool is_buffer_block = declared->args[0] == SpvStorageClassUniform;
    spvl_id type = view_block(l, element, is_buffer_block);
    if (spvl_is_buffer_array(m, outer->id))
        type = spvl_intern(m, (SpvOp)outer->op, 0, (spvl_operand[]){type, outer->args[outer->count - 1]}, outer->count);
    spvl_inst *view = spvl_add_variable_like(
        m, declared, is_buffer_block ? SpvStorageClassUniform : SpvStorageClassStorageBuffer, type, 0);
    if (has_member_decoration(m, spvl_declared_type(m, storage), SpvDecorationCoherent))
        spvl_decorate(m, view->id, SpvDecorationCoherent);
    SPVL_PUSH(&m->pass_arena, storage->views, (spvl_view){element, view});
    if (storage->form != SPVL_FORM_VIEWS || storage->views.count > 1)
        SPVL_RECORD(m, declared, "buffer-view", "added a view of the buffer %s in %lld-byte elements",
                    spvl_describe(m, declared), (long long)spvl_size_of(m, element));
    return view;
}

/* The selects are resolve-pointer-phis' own, and nest only a few deep. */
static spvl_id build_choice(spvl_memory_lowering *l, spvl_builder *b, spvl_id root, spvl_id element)
{
    const spvl_inst *def = spvl_def(l->m, root);
    if (def->op == SpvOpSelect)
        return SPVL_SELECT(b, spvl_arg(l->m, def, 0), build_choice(l, b, def->args[1], element),
                           build_choice(l, b, def->args[2], element));
    spvl_storage *storage = spvl_location_of(l, root)->storage;
    return element ? view_of(l, storage, element)->id : storage->variable->id;
}

spvl_id spvl_build_root(spvl_memory_lowering *l, spvl_builder *b, const spvl_location *location, spvl_id element)
{
    spvl_module *m = l->m;
    spvl_id root = build_choice(l, b, location->root, element), type = spvl_type_of(m, root);
    if (!spvl_is_buffer_array(m, spvl_pointee(m, location->storage->declared->type)))
        return root;
    /* A cast of the whole array leads into its first buffer. */
    spvl_id descriptor = location->descriptor ? location->descriptor : spvl_u32(m, 0);
    spvl_id buffer = spvl_pointer_type(m, spvl_storage_class(m, type), spvl_member_type(m, spvl_pointee(m, type), 0));
    return SPVL_BUILD(b, SpvOpAccessChain, buffer, root, descriptor);
}

static void mark_aliased(spvl_module *m, const spvl_inst *variable)
{
    spvl_undecorate(m, variable->id, SpvDecorationRestrict);
    spvl_decorate(m, variable->id, SpvDecorationAliased);
}

static bool may_alias_other_arguments(const spvl_module *m, const spvl_storage *storage)
{
    return storage->form == SPVL_FORM_VIEWS && spvl_argument_of(m, storage->declared->id) &&
           !spvl_find_decoration(m, storage->declared->id, SpvDecorationRestrict);
}

/* OpenCL's buffers may alias unless they say otherwise; Vulkan's do not unless they say so. */
static void declare_aliasing(spvl_module *m, const spvl_storage *storage, bool is_any_argument_written)
{
    bool is_written = spvl_usage_of(storage)->is_written, keeps_variable = storage->form != SPVL_FORM_VIEWS;
    bool is_aliased = (storage->views.count + keeps_variable > 1 && (is_written || keeps_variable)) ||
                      (is_any_argument_written && may_alias_other_arguments(m, storage));
    SPVL_EACH (i, storage->views) {
        if (is_aliased)
            mark_aliased(m, storage->views.at[i].variable);
        else if (!is_written)
            spvl_decorate(m, storage->views.at[i].variable->id, SpvDecorationNonWritable);
    }
    if (is_aliased && keeps_variable)
        mark_aliased(m, storage->declared);
}

void spvl_finish_storage(spvl_memory_lowering *l)
{
    bool is_any_argument_written = false;
    SPVL_EACH (i, l->storages)
        is_any_argument_written |=
            may_alias_other_arguments(l->m, l->storages.at[i]) && spvl_usage_of(l->storages.at[i])->is_written;
    SPVL_EACH (i, l->storages) {
        const spvl_storage *storage = l->storages.at[i];
        declare_aliasing(l->m, storage, is_any_argument_written);
        if (storage->form == SPVL_FORM_VIEWS || storage->variable != storage->declared)
            spvl_remove(storage->declared);
    }
}
