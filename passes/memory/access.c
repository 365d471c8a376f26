/* Turning a load or store at a byte offset into ones that Logical addressing can express.
 *
 * One rule serves every type: go down to the part that the access lies in. If that is the access's own size, use it; if
 * it is a larger number, use some of its bits; if the access covers several parts, split it; and if only the run knows
 * which member it is in, branch. The cheap forms of storage are just types on which this rule ends early. */
#include "passes/memory/memory.h"

#include "core/build/control.h"
#include "core/build/parts.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/report/report.h"

typedef struct access {
    spvl_memory_lowering *l;
    spvl_module *m;
    const spvl_inst *inst;
    const spvl_location *location;
    spvl_memory_access operands;
} access;

/* A `value` of 0 makes each of these a load, whose result it returns. */
static spvl_id transfer(const access *a, spvl_builder *b, spvl_path *path, spvl_id type, spvl_id value);

static spvl_id pointer_along(const access *a, spvl_builder *b, const spvl_path *path, spvl_id view_element)
{
    const spvl_storage *storage = a->location->storage;
    spvl_id pointee =
        view_element || storage->variable == storage->declared ? path->type : spvl_plain_type(a->l, path->type);
    spvl_id pointer = spvl_build_chain(b, spvl_build_root(a->l, b, a->location, view_element), path, pointee);
    if (a->location->is_non_uniform && spvl_op_of(a->m, pointer) == SpvOpAccessChain)
        spvl_decorate(a->m, pointer, SpvDecorationNonUniform);
    return pointer;
}

static spvl_id transfer_whole(const access *a, spvl_builder *b, spvl_id pointer, spvl_id type, spvl_id value)
{
    if (value) {
        spvl_store(b, pointer, spvl_reinterpret(b, value, spvl_pointee(a->m, spvl_type_of(a->m, pointer))),
                   a->operands);
        return 0;
    }
    spvl_id loaded = spvl_load(b, pointer, a->operands);
    if (type == a->inst->type && spvl_type_of(a->m, loaded) == type)
        spvl_copy_notes(a->m, a->inst->id, loaded);
    return spvl_reinterpret(b, loaded, type);
}

static spvl_id transfer_parts(const access *a, spvl_builder *b, spvl_path *path, spvl_id type, spvl_id value)
{
    spvl_module *m = a->m;
    uint32_t count = spvl_parts_to_visit(m, type), length = path->length;
    if (count == 0 && spvl_extent_of(m, type) > 0) {
        spvl_error(m, "unsupported", a->inst, "the access does not fit the type of %s, and cannot be split",
                   spvl_describe(m, a->location->storage->declared));
        return spvl_undef(m, type);
    }
    spvl_id reached = path->type;
    spvl_offset rest = path->rest;
    spvl_operand *parts = SPVL_NEW(&m->pass_arena, spvl_operand, count);
    for (uint32_t i = 0; i < count; i++) {
        path->type = reached;
        path->length = length;
        path->rest = rest;
        path->rest.constant += spvl_part_offset(m, type, i);
        parts[i] = transfer(a, b, path, spvl_part_type(m, type, i), value ? spvl_take_part(b, value, i) : 0);
    }
    return value ? 0 : spvl_join_parts(b, type, parts);
}

static spvl_id build_atomic(const access *a, spvl_builder *b, SpvOp op, spvl_id pointer, spvl_id operand)
{
    spvl_operand operands[] = {pointer, spvl_u32(a->m, SpvScopeWorkgroup), spvl_u32(a->m, 0), operand};
    return spvl_build(b, op, spvl_pointee(a->m, spvl_type_of(a->m, pointer)), operands, operand ? 4 : 3);
}

/* Other invocations may own the rest of the word, so shared memory must not be read, changed and written back. */
static void store_bits(const access *a, spvl_builder *b, spvl_id pointer, spvl_id bits, spvl_id mask)
{
    spvl_id word = spvl_pointee(a->m, spvl_type_of(a->m, pointer)), others = SPVL_OP(b, SpvOpNot, mask);
    if (!spvl_is_shared(a->m, a->location->storage)) {
        spvl_id old = transfer_whole(a, b, pointer, spvl_type_of(a->m, bits), 0);
        transfer_whole(a, b, pointer, word, SPVL_OP(b, SpvOpBitwiseOr, SPVL_OP(b, SpvOpBitwiseAnd, old, others), bits));
    } else if (spvl_is_int(a->m, word) && spvl_width(a->m, word) >= 32) {
        build_atomic(a, b, SpvOpAtomicAnd, pointer, spvl_reinterpret(b, others, word));
        build_atomic(a, b, SpvOpAtomicOr, pointer, spvl_reinterpret(b, bits, word));
    } else {
        spvl_error(a->m, "unsupported", a->inst, "cannot store to part of a number in the shared variable %s",
                   spvl_describe(a->m, a->location->storage->declared));
    }
}

static bool races_with_narrow_stores(const access *a, spvl_id word)
{
    return a->location->storage->declared->args[0] == SpvStorageClassWorkgroup &&
           spvl_usage_of(a->location->storage)->has_narrow_store && spvl_is_int(a->m, word) &&
           spvl_width(a->m, word) == 32;
}

static spvl_id transfer_bits(const access *a, spvl_builder *b, const spvl_path *path, spvl_id type, spvl_id value)
{
    spvl_module *m = a->m;
    spvl_id pointer = pointer_along(a, b, path, 0);
    spvl_id wide = spvl_bits_type(m, path->type), narrow = spvl_bits_type(m, type);
    spvl_id shift = spvl_op_constant(b, SpvOpIMul, spvl_offset_value(b, &path->rest, spvl_uint_type(m, 32)), 8);
    if (value) {
        spvl_id bits = spvl_zero_extend(b, spvl_reinterpret(b, value, narrow), wide);
        spvl_id ones = spvl_constant(m, wide, ((uint64_t)1 << spvl_width(m, narrow)) - 1);
        bits = SPVL_OP(b, SpvOpShiftLeftLogical, bits, shift);
        store_bits(a, b, pointer, bits, SPVL_OP(b, SpvOpShiftLeftLogical, ones, shift));
        return 0;
    }
    spvl_id word = races_with_narrow_stores(a, path->type)
                       ? spvl_reinterpret(b, build_atomic(a, b, SpvOpAtomicLoad, pointer, 0), wide)
                       : transfer_whole(a, b, pointer, wide, 0);
    return spvl_reinterpret(b, spvl_zero_extend(b, SPVL_OP(b, SpvOpShiftRightLogical, word, shift), narrow), type);
}

/* The last arm is for padding. */
static spvl_id transfer_by_member(const access *a, spvl_builder *b, const spvl_path *path, spvl_id type, spvl_id value)
{
    spvl_module *m = a->m;
    spvl_ids members = {0};
    for (uint32_t i = 0; i < spvl_member_count(m, path->type); i++)
        if (spvl_path_may_enter(m, path, i, spvl_extent_of(m, type)))
            SPVL_PUSH(&m->pass_arena, members, i);
    if (members.count == 0)
        return spvl_undef(m, type);
    spvl_id offset = spvl_offset_value(b, &path->rest, spvl_uint_type(m, 32)), selector = spvl_u32(m, members.count);
    SPVL_EACH (i, members) {
        uint64_t start = (uint64_t)spvl_member_offset(m, path->type, members.at[i]);
        int64_t extent = spvl_extent_of(m, spvl_member_type(m, path->type, members.at[i]));
        spvl_id is_inside = spvl_test_constant(b, SpvOpULessThan, spvl_op_constant(b, SpvOpISub, offset, start),
                                               SPVL_MIN((uint64_t)extent, UINT32_MAX - start));
        selector = SPVL_SELECT(b, is_inside, spvl_u32(m, i), selector);
    }
    spvl_fork fork = spvl_begin_fork(b, selector, members.count + 1, NULL);
    SPVL_EACH (i, members) {
        spvl_builder arm = spvl_fork_arm(&fork, i);
        spvl_path inner = *path;
        spvl_path_enter_member(m, &inner, members.at[i]);
        fork.results[i] = transfer(a, &arm, &inner, type, value);
    }
    return spvl_end_fork(&fork, value ? 0 : type);
}

static bool has_view(spvl_module *m, const spvl_offset *offset, spvl_id type)
{
    uint32_t lanes = spvl_lanes(m, type);
    int64_t size = spvl_size_of(m, type);
    return spvl_is_numeric(m, type) && lanes != 3 && lanes <= 4 && spvl_offset_alignment(offset, size) == size;
}

static spvl_id pointer_into_view(const access *a, spvl_builder *b, const spvl_offset *offset, spvl_id type)
{
    spvl_path path = {.type = type, .length = 2, .indices = {spvl_u32(a->m, 0)}};
    path.indices[1] = spvl_offset_quotient(b, offset, 0, spvl_size_of(a->m, type));
    return pointer_along(a, b, &path, type);
}

static bool is_before_start(const spvl_offset *offset)
{
    return offset->count == 0 && (offset->constant < 0 || offset->constant > UINT32_MAX);
}

/* A path without a type goes through views, and its `rest` is the offset into the buffer. */
static spvl_id transfer(const access *a, spvl_builder *b, spvl_path *path, spvl_id type, spvl_id value)
{
    spvl_module *m = a->m;
    if (!path->type && is_before_start(&path->rest))
        return spvl_undef(m, type);
    if (!path->type)
        return has_view(m, &path->rest, type)
                   ? transfer_whole(a, b, pointer_into_view(a, b, &path->rest, type), type, value)
                   : transfer_parts(a, b, path, type, value);
    switch (spvl_follow_path(b, path, type)) {
    case SPVL_FIT_EXACT:
        if (a->location->storage->variable != a->location->storage->declared && spvl_plain_type(a->l, type) != type)
            return transfer_parts(a, b, path, type, value);
        return transfer_whole(a, b, pointer_along(a, b, path, 0), type, value);
    case SPVL_FIT_INSIDE:
        return transfer_bits(a, b, path, type, value);
    case SPVL_FIT_STRADDLES:
        return transfer_parts(a, b, path, type, value);
    case SPVL_FIT_AMBIGUOUS:
        return transfer_by_member(a, b, path, type, value);
    default:
        return spvl_undef(m, type);
    }
}

/* A type with a row-major or padded matrix does not say where that matrix's bytes are. */
static bool may_meet_loose_matrix(const access *a, const spvl_offset *offset, spvl_id type)
{
    spvl_id whole = a->location->storage->layout_type;
    if (!a->location->is_reinterpreted || !spvl_holds(a->m, whole, SPVL_HOLDS_LOOSE_MATRIX))
        return false;
    spvl_path trial = {.type = whole, .rest = *offset};
    spvl_fit fit = spvl_follow_path(&(spvl_builder){.m = a->m}, &trial, type);
    return fit == SPVL_FIT_NOWHERE || trial.met_matrix || spvl_holds(a->m, trial.type, SPVL_HOLDS_MATRIX);
}

/* A shader's buffer keeps its declared type, and gains a view only for bytes that the type cannot reach by itself. */
static bool needs_view(const access *a, const spvl_offset *offset, spvl_id type, bool writes)
{
    const spvl_storage *storage = a->location->storage;
    if (storage->form == SPVL_FORM_VIEWS || !spvl_is_storage_buffer(a->m, storage->declared))
        return storage->form == SPVL_FORM_VIEWS;
    spvl_path trial = {.type = storage->layout_type, .rest = *offset};
    spvl_fit fit = spvl_follow_path(&(spvl_builder){.m = a->m}, &trial, type);
    if (fit == SPVL_FIT_EXACT || spvl_holds(a->m, storage->layout_type, SPVL_HOLDS_LOOSE_MATRIX))
        return false;
    bool is_narrow =
        spvl_holds(a->m, type, SPVL_HOLDS_8_BITS | SPVL_HOLDS_16_BITS) || spvl_offset_alignment(offset, 4) < 4;
    return fit == SPVL_FIT_NOWHERE || (writes && (fit == SPVL_FIT_INSIDE || is_narrow));
}

void spvl_lower_access(spvl_memory_lowering *l, spvl_inst *inst, const spvl_location *location)
{
    spvl_module *m = l->m;
    spvl_builder b = spvl_before(m, inst);
    access a = {l, m, inst, location, spvl_memory_access_of(m, inst, 0)};
    a.operands.alignment = 0;
    spvl_id type = spvl_accessed_type(m, inst, 0), value = inst->op == SpvOpStore ? spvl_arg(m, inst, 1) : 0;
    spvl_path path;
    path.rest = spvl_aligned_offset(&b, inst, 0, location);
    path.type = needs_view(&a, &path.rest, type, value != 0) ? 0 : location->storage->layout_type;
    path.length = 0;
    path.needed_division = path.met_matrix = false;
    if (may_meet_loose_matrix(&a, &path.rest, type)) {
        if (location->is_in_matrix || !spvl_is_storage_buffer(m, location->storage->declared))
            spvl_error(m, "unsupported", inst, "a cast or stepped pointer may reach a row-major or padded matrix in %s",
                       spvl_describe(m, location->storage->declared));
        else
            path.type = 0;
    }
    spvl_replace(m, inst, transfer(&a, &b, &path, type, value));
}

spvl_id spvl_exact_pointer(spvl_memory_lowering *l, spvl_builder *b, const spvl_location *location,
                           const spvl_offset *offset, spvl_id type, bool may_differ)
{
    spvl_module *m = l->m;
    access a = {.l = l, .m = m, .location = location};
    spvl_path path = {.type = location->storage->layout_type, .rest = *offset};
    if (location->storage->form != SPVL_FORM_VIEWS && spvl_follow_path(b, &path, type) == SPVL_FIT_EXACT &&
        (path.type == type || (may_differ && spvl_op_of(m, path.type) == SpvOpTypeInt)))
        return pointer_along(&a, b, &path, 0);
    if (spvl_is_storage_buffer(m, location->storage->declared) && has_view(m, offset, type))
        return pointer_into_view(&a, b, offset, type);
    return 0;
}
