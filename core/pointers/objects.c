#include "core/pointers/objects.h"

#include "core/ir/header.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/ir/types.h"
#include "core/support/limits.h"
#include "core/support/numbers.h"

enum { MOST_SLOTS = 512, MOST_SLOTS_OF_AN_ARRAY = 16 };

spvl_space spvl_space_of(SpvStorageClass storage)
{
    if (storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate)
        return SPVL_SPACE_PRIVATE;
    return storage == SpvStorageClassWorkgroup ? SPVL_SPACE_LOCAL : SPVL_SPACE_GLOBAL;
}

bool spvl_is_constant_data(spvl_module *m, const spvl_inst *variable)
{
    return variable->op == SpvOpVariable && variable->count > 1 &&
           !spvl_holds(m, spvl_pointee(m, variable->type), SPVL_HOLDS_OPAQUE) &&
           (variable->args[0] == SpvStorageClassUniformConstant ||
            spvl_find_decoration(m, variable->id, SpvDecorationConstant));
}

static spvl_family family_of(spvl_module *m, const spvl_inst *root)
{
    spvl_id type = spvl_pointee(m, root->type);
    if (root->op != SpvOpVariable || spvl_size_of(m, type) > SPVL_MAX_OBJECT_BYTES || spvl_is_block(m, type) ||
        spvl_holds(m, type, SPVL_HOLDS_OPAQUE | SPVL_HOLDS_LOOSE_MATRIX))
        return SPVL_FAMILY_NONE;
    spvl_space space = spvl_space_of((SpvStorageClass)root->args[0]);
    if (spvl_is_constant_data(m, root))
        return root->args[0] == SpvStorageClassUniformConstant ? SPVL_FAMILY_CONSTANT : SPVL_FAMILY_NONE;
    return space == SPVL_SPACE_PRIVATE ? SPVL_FAMILY_PRIVATE
           : space == SPVL_SPACE_LOCAL ? SPVL_FAMILY_WORKGROUP
                                       : SPVL_FAMILY_NONE;
}

/* Any number is sound. The elements of a long array share slots, which keeps their fields apart. */
static uint32_t count_slots(spvl_module *m, spvl_id type)
{
    int64_t period = spvl_size_of(m, type), slot_size = spvl_pointer_size(m);
    for (; period > MOST_SLOTS_OF_AN_ARRAY * slot_size && spvl_is_array(m, type); type = spvl_member_type(m, type, 0))
        period = spvl_layout_of(m, type)->stride;
    int64_t count = (period + slot_size - 1) / slot_size;
    return (uint32_t)SPVL_MAX(SPVL_MIN(count, MOST_SLOTS), 1);
}

spvl_object spvl_make_object(spvl_module *m, spvl_inst *root, uint32_t number)
{
    spvl_object object = {.root = root, .pool = number, .slot_count = 1, .is_filled_by_host = true};
    if (!root)
        return object;
    SpvStorageClass storage = spvl_storage_class(m, root->type);
    object.extent = root->op == SpvOpFunctionParameter ? SPVL_UNSIZED : spvl_size_of(m, spvl_pointee(m, root->type));
    object.family = family_of(m, root);
    object.is_filled_by_host = spvl_space_of(storage) == SPVL_SPACE_GLOBAL &&
                               storage != SpvStorageClassCrossWorkgroup && storage != SpvStorageClassUniformConstant;
    object.slot_count = object.is_filled_by_host ? 1 : count_slots(m, spvl_pointee(m, root->type));
    return object;
}

/* An access covers `length` slots from each of the byte positions `first`, `first + step` and so on below `end`. */
typedef struct coverage {
    int64_t first, step, end, length;
} coverage;

static coverage coverage_of(const spvl_module *m, const spvl_object *object, spvl_referent at, int64_t extent)
{
    int64_t slot_size = spvl_pointer_size(m), period = object->slot_count * slot_size;
    int64_t step = (int64_t)spvl_gcd((uint64_t)period, at.step);
    if (step % slot_size != 0 || extent >= step)
        return (coverage){0, period, period, object->slot_count};
    int64_t first = spvl_floor_mod(at.residue, step);
    return (coverage){first, step, period, (first % slot_size + extent + slot_size - 1) / slot_size};
}

static const spvl_referents **slot_at(const spvl_module *m, const spvl_object *object, int64_t position, int64_t ahead)
{
    return &object->slots[(position / spvl_pointer_size(m) + ahead) % object->slot_count];
}

const spvl_referents *spvl_read_object(spvl_module *m, const spvl_object *object, spvl_referent at, int64_t extent)
{
    const spvl_referents *found = NULL;
    if (!object->slots)
        return NULL;
    coverage covered = coverage_of(m, object, at, extent);
    for (int64_t position = covered.first; position < covered.end; position += covered.step)
        for (int64_t i = 0; i < covered.length; i++)
            found = spvl_unite(&m->pass_arena, found, *slot_at(m, object, position, i));
    return found;
}

bool spvl_write_object(spvl_module *m, spvl_object *object, spvl_referent at, int64_t extent,
                       const spvl_referents *value)
{
    bool has_changed = false;
    if (!object->slots)
        object->slots = SPVL_NEW(&m->pass_arena, const spvl_referents *, object->slot_count);
    coverage covered = coverage_of(m, object, at, extent);
    const spvl_referents *before = NULL, *after = value;
    for (int64_t position = covered.first; position < covered.end; position += covered.step) {
        for (int64_t i = 0; i < covered.length; i++) {
            const spvl_referents **slot = slot_at(m, object, position, i);
            /* Neighbouring slots mostly hold the same set, and can share the new one too. */
            if (*slot != before)
                after = spvl_unite(&m->pass_arena, before = *slot, value);
            has_changed |= after != *slot;
            *slot = after;
        }
    }
    return has_changed;
}
