/* With 64-bit pointers an address is its tag, shifted up by 32 bits, plus its signed offset. With 32-bit pointers, each
 * object whose address is taken gets a window of the address space. */
#include "passes/resolve/resolver.h"

#include "core/build/parts.h"
#include "core/ir/header.h"
#include "core/ir/layout.h"
#include "core/report/report.h"
#include "core/support/limits.h"
#include "core/support/numbers.h"

/* The host names buffers with numbers below the first tag. */
enum { FIRST_LOW_TAG = 1 << 14, FIRST_HIGH_TAG = 1 << 30 };
enum { FIRST_WINDOW = 1 << 16, WINDOW_GAP = 1 << 12, SMALLEST_BUFFER_WINDOW = 128 << 20 };

bool spvl_is_buffer_array_object(const spvl_resolver *r, uint32_t object)
{
    const spvl_inst *root = spvl_object_root(r, object);
    return root && spvl_is_buffer_array(r->m, spvl_pointee(r->m, root->type));
}

static spvl_argument *buffer_argument(const spvl_resolver *r, uint32_t object)
{
    const spvl_inst *root = spvl_object_root(r, object);
    spvl_argument *argument = root ? spvl_argument_of(r->m, root->id) : NULL;
    return argument && argument->kind == SPVL_ARGUMENT_STORAGE_BUFFER ? argument : NULL;
}

static bool may_be_null_or_other_buffer(const spvl_resolver *r, const spvl_referents *set, uint32_t buffer,
                                        bool null_too)
{
    SPVL_EACH_REFERENT (other, set)
        if (other->object != buffer &&
            (buffer_argument(r, other->object) || (null_too && other->object < SPVL_FIRST_REAL_OBJECT)))
            return true;
    return null_too && !set;
}

static void let_host_identify(spvl_resolver *r, const spvl_referents *set, const spvl_referents *other, bool null_too)
{
    SPVL_EACH_REFERENT (referent, set) {
        spvl_argument *argument = buffer_argument(r, referent->object);
        if (!argument || argument->identity_spec_id != SPVL_NONE ||
            !may_be_null_or_other_buffer(r, other, referent->object, null_too))
            continue;
        spvl_object_name *name = &r->names[referent->object];
        argument->identity_spec_id = r->m->report->next_spec_id++;
        name->tag = spvl_add_spec_constant(r->m, argument->identity_spec_id, name->number);
    }
}

static bool is_address_sized(spvl_module *m, spvl_id type)
{
    return spvl_size_of(m, type) == spvl_pointer_size(m);
}

static void survey_comparison(spvl_resolver *r, const spvl_inst *inst)
{
    bool is_equality = inst->op == SpvOpPtrEqual || inst->op == SpvOpPtrNotEqual || inst->op == SpvOpIEqual ||
                       inst->op == SpvOpINotEqual;
    bool is_order = inst->op == SpvOpISub || (inst->op >= SpvOpUGreaterThan && inst->op <= SpvOpSLessThanEqual);
    if ((!is_equality && !is_order) || !is_address_sized(r->m, spvl_arg_type(r->m, inst, 0)))
        return;
    const spvl_referents *a = spvl_referents_of(&r->analysis, spvl_arg(r->m, inst, 0));
    const spvl_referents *b = spvl_referents_of(&r->analysis, spvl_arg(r->m, inst, 1));
    let_host_identify(r, a, b, is_equality);
    let_host_identify(r, b, a, is_equality);
}

static void survey_addresses(spvl_resolver *r, const spvl_inst *inst)
{
    bool only_moves = inst->op == SpvOpPhi || inst->op == SpvOpSelect || inst->op == SpvOpReturnValue ||
                      inst->op == SpvOpFunctionCall || spvl_is_derived_pointer(r->m, inst) ||
                      (inst->op >= SpvOpPtrEqual && inst->op <= SpvOpPtrDiff);
    SPVL_EACH_ID_OPERAND (i, inst) {
        const spvl_referents *set = spvl_referents_of(&r->analysis, spvl_arg(r->m, inst, i));
        if (!set || !spvl_is_logical_pointer(r->m, spvl_arg_type(r->m, inst, i)))
            continue;
        if (spvl_is_kept_as_address(set) || (!only_moves && spvl_uses_pointer_as_value(inst, i)))
            SPVL_EACH_REFERENT (referent, set)
                r->names[referent->object].has_address = true;
    }
}

static bool is_unsized(const spvl_resolver *r, uint32_t object)
{
    return r->analysis.objects.at[object].extent > SPVL_MAX_OBJECT_BYTES;
}

static uint64_t fixed_window_size(const spvl_resolver *r, uint32_t object)
{
    /* No device has more workgroup memory than this. */
    uint64_t extent = is_unsized(r, object) ? 1 << 20 : (uint64_t)r->analysis.objects.at[object].extent;
    return spvl_round_up(extent, WINDOW_GAP) + 2 * (uint64_t)WINDOW_GAP;
}

static bool needs_large_window(const spvl_resolver *r, uint32_t object)
{
    return is_unsized(r, object) && spvl_space_of_object(r->m, &r->analysis, object) == SPVL_SPACE_GLOBAL;
}

/* Kernels never run together, so the buffers that they have on one binding share a window. */
static uint32_t window_number(const spvl_resolver *r, uint32_t object, spvl_ids *by_binding, uint32_t *count)
{
    const spvl_argument *argument = buffer_argument(r, object);
    uint32_t known = argument ? SPVL_GET(*by_binding, argument->binding) : 0;
    if (argument && !known)
        SPVL_SET(&r->m->pass_arena, *by_binding, argument->binding, *count + 1);
    return known ? known - 1 : (*count)++;
}

/* Returns where the free addresses start. Until it has its place, a buffer's window start is its window's number. */
static uint64_t assign_fixed_windows(spvl_resolver *r, uint32_t *buffer_count)
{
    uint64_t start = FIRST_WINDOW;
    spvl_ids by_binding = {0};
    for (uint32_t object = SPVL_FIRST_REAL_OBJECT; object < r->analysis.objects.count; object++) {
        spvl_object_name *name = &r->names[object];
        if (!name->has_address)
            continue;
        if (spvl_is_buffer_array_object(r, object))
            spvl_error(r->m, "address-space-exhausted", spvl_object_root(r, object),
                       "32-bit pointers have no room for the addresses of an array of buffers");
        if (needs_large_window(r, object)) {
            name->window_start = window_number(r, object, &by_binding, buffer_count);
            continue;
        }
        name->window_start = (uint32_t)start;
        name->window_size = (uint32_t)fixed_window_size(r, object);
        start += name->window_size;
    }
    return start;
}

static void assign_windows(spvl_resolver *r)
{
    uint32_t buffers = 0;
    uint64_t start = assign_fixed_windows(r, &buffers), end = ((uint64_t)1 << 32) - FIRST_WINDOW;
    uint64_t size = start < end ? (end - start) / SPVL_MAX(buffers, 1) / WINDOW_GAP * WINDOW_GAP : 0;
    if (size < (buffers ? SMALLEST_BUFFER_WINDOW : 1))
        spvl_fail(r->m, "address-space-exhausted", NULL,
                  "32-bit pointers have no room for the addresses of %u buffers and %llu other bytes", buffers,
                  (unsigned long long)start);
    for (uint32_t object = SPVL_FIRST_REAL_OBJECT; object < r->analysis.objects.count; object++) {
        spvl_object_name *name = &r->names[object];
        if (!name->has_address || !needs_large_window(r, object))
            continue;
        name->window_start = (uint32_t)(start + name->window_start * size);
        name->window_size = (uint32_t)size;
        SPVL_RECORD(r->m, spvl_object_root(r, object), "address-window",
                    "gave the buffer %s 32-bit addresses, which reach its first %llu bytes",
                    spvl_describe(r->m, spvl_object_root(r, object)), (unsigned long long)size - 2ULL * WINDOW_GAP);
    }
}

/* Programs keep flags in the top 16 bits of an address, as processors let them. But no address of ours may equal one of
 * the device's, which can be anywhere below those bits. */
static uint32_t first_tag(const spvl_module *m)
{
    bool meets_device_addresses = spvl_option(m, SPVL_FLAG_PHYSICAL_STORAGE_BUFFER) ||
                                  spvl_has_capability(m, SpvCapabilityPhysicalStorageBufferAddresses);
    return meets_device_addresses ? FIRST_HIGH_TAG : FIRST_LOW_TAG;
}

void spvl_name_objects(spvl_resolver *r)
{
    spvl_module *m = r->m;
    uint64_t number = first_tag(m);
    r->names = SPVL_NEW(&m->pass_arena, spvl_object_name, r->analysis.objects.count);
    SPVL_EACH (object, r->analysis.objects) {
        r->names[object].number = object < SPVL_FIRST_REAL_OBJECT ? 0 : (uint32_t)number;
        r->names[object].tag = spvl_u32(m, r->names[object].number);
        number += spvl_is_buffer_array_object(r, object) ? SPVL_TAGS_OF_AN_ARRAY : 1;
        if (number > INT32_MAX)
            spvl_fail(m, "limit", spvl_object_root(r, object), "the module has too many arrays of buffers");
    }
    SPVL_EACH_IN_MODULE (inst, m)
        survey_comparison(r, inst);
    if (spvl_pointer_size(m) == 8)
        return;
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS])
        survey_addresses(r, global);
    SPVL_EACH_IN_MODULE (inst, m)
        survey_addresses(r, inst);
    assign_windows(r);
}

spvl_id spvl_has_tag_of(spvl_resolver *r, spvl_builder *b, spvl_id tag, uint32_t object)
{
    if (!spvl_is_buffer_array_object(r, object))
        return SPVL_TEST(b, SpvOpIEqual, tag, r->names[object].tag);
    return spvl_test_constant(b, SpvOpULessThan, SPVL_OP(b, SpvOpISub, tag, r->names[object].tag),
                              SPVL_TAGS_OF_AN_ARRAY);
}

spvl_id spvl_stored_address_type(spvl_module *m)
{
    return spvl_vector_type(m, spvl_uint_type(m, 32), spvl_pointer_size(m) / 4);
}

static spvl_id window_base(const spvl_resolver *r, uint32_t object)
{
    return spvl_u32(r->m, r->names[object].window_start + WINDOW_GAP);
}

static spvl_id base_of_tag(spvl_resolver *r, spvl_builder *b, const spvl_split *pointer)
{
    spvl_id zero = spvl_u32(r->m, 0), base = zero;
    SPVL_EACH_REFERENT (referent, pointer->set)
        if (referent->object >= SPVL_FIRST_REAL_OBJECT)
            base = SPVL_SELECT(b, spvl_has_tag_of(r, b, pointer->tag, referent->object),
                               window_base(r, referent->object), base);
    return SPVL_SELECT(b, SPVL_TEST(b, SpvOpIEqual, pointer->tag, zero), zero, base);
}

spvl_id spvl_address_of(spvl_resolver *r, spvl_builder *b, const spvl_split *pointer)
{
    spvl_module *m = r->m;
    if (pointer->address)
        return pointer->address;
    spvl_id offset = spvl_offset_value(b, &pointer->offset, spvl_uint_type(m, 32));
    if (spvl_pointer_size(m) == 4)
        return SPVL_OP(b, SpvOpIAdd, offset, base_of_tag(r, b, pointer));
    spvl_id high = SPVL_OP(b, SpvOpIAdd, pointer->tag, spvl_op_constant(b, SpvOpShiftRightArithmetic, offset, 31));
    spvl_id pair = SPVL_BUILD(b, SpvOpCompositeConstruct, spvl_stored_address_type(m), offset, high);
    return spvl_reinterpret(b, pair, spvl_uint_type(m, 64));
}

/* Returns the offset, and sets the tag. */
static spvl_id find_window(spvl_resolver *r, spvl_builder *b, spvl_split *pointer)
{
    spvl_id base = pointer->tag = spvl_u32(r->m, 0);
    SPVL_EACH_REFERENT (referent, pointer->set) {
        const spvl_object_name *name = &r->names[referent->object];
        if (referent->object < SPVL_FIRST_REAL_OBJECT)
            continue;
        spvl_id distance = spvl_op_constant(b, SpvOpISub, pointer->address, name->window_start);
        spvl_id is_inside = spvl_test_constant(b, SpvOpULessThan, distance, name->window_size);
        pointer->tag = SPVL_SELECT(b, is_inside, name->tag, pointer->tag);
        base = SPVL_SELECT(b, is_inside, window_base(r, referent->object), base);
    }
    return SPVL_OP(b, SpvOpISub, pointer->address, base);
}

spvl_split spvl_decode(spvl_resolver *r, spvl_builder *b, const spvl_split *pointer)
{
    spvl_split decoded = *pointer;
    if (pointer->tag)
        return decoded;
    spvl_id offset = 0;
    if (spvl_pointer_size(r->m) == 4) {
        offset = find_window(r, b, &decoded);
    } else {
        offset = spvl_take_part(b, pointer->address, 0);
        decoded.tag = SPVL_OP(b, SpvOpIAdd, spvl_take_part(b, pointer->address, 1),
                              spvl_op_constant(b, SpvOpShiftRightLogical, offset, 31));
    }
    decoded.offset = (spvl_offset){0};
    spvl_offset_add(b, &decoded.offset, (spvl_term){offset, 0, 1});
    return decoded;
}
