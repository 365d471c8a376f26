#include "core/pointers/slices.h"

#include "core/build/parts.h"
#include "core/ir/layout.h"

enum { LARGEST_SLICED_VARIABLE = 4096 };

typedef struct position {
    bool is_cut;
    spvl_id type, variable; /* Of the slice that starts here. */
    bool is_loaded;
} position;

typedef struct slicer {
    spvl_module *m;
    const spvl_inst *variable;
    position *bytes;
    spvl_insts *slices;
    bool has_new_cut, has_failed;
} slicer;

static bool is_one_slice(const slicer *s, int64_t offset, spvl_id type)
{
    if (spvl_is_aggregate(s->m, type))
        return false;
    for (int64_t i = spvl_extent_of(s->m, type) - 1; i > 0; i--)
        if (s->bytes[offset + i].is_cut)
            return false;
    return true;
}

static void cut(slicer *s, int64_t offset)
{
    s->has_new_cut |= !s->bytes[offset].is_cut;
    s->bytes[offset].is_cut = true;
}

/* A slice takes the type that it is read as, and a pointer's before any other, so that pointers stay in sight. */
static void offer_type(slicer *s, int64_t offset, spvl_id type, bool is_load)
{
    position *start = &s->bytes[offset];
    if (start->type && !spvl_can_reinterpret(s->m, start->type, type)) {
        /* Bytes that are not each other's size have new cuts coming anyway. */
        if (spvl_part_count(s->m, type) > 1)
            cut(s, offset + spvl_part_offset(s->m, type, 1));
        else
            s->has_failed |= spvl_extent_of(s->m, type) == spvl_extent_of(s->m, start->type);
    } else if (!start->type || (is_load && (!start->is_loaded || spvl_is_pointer(s->m, type)))) {
        start->type = type;
        start->is_loaded = is_load;
    }
}

static void survey(slicer *s, int64_t offset, spvl_id type, bool is_load)
{
    if (is_one_slice(s, offset, type)) {
        cut(s, offset);
        cut(s, offset + spvl_extent_of(s->m, type));
        offer_type(s, offset, type, is_load);
        return;
    }
    uint32_t count = spvl_parts_to_visit(s->m, type);
    s->has_failed |= count == 0 && !spvl_is_aggregate(s->m, type);
    for (uint32_t i = 0; i < count; i++)
        survey(s, offset + spvl_part_offset(s->m, type, i), spvl_part_type(s->m, type, i), is_load);
}

/* One access's cuts split the others, which makes more cuts, until each part of each access is exactly one slice. */
static bool find_cuts(slicer *s, spvl_fixed_accesses accesses, int64_t end)
{
    do {
        s->has_new_cut = false;
        for (int64_t i = 0; i < end; i++)
            s->bytes[i].type = 0;
        SPVL_EACH (i, accesses)
            survey(s, accesses.at[i].offset, spvl_accessed_type(s->m, accesses.at[i].inst, 0),
                   accesses.at[i].inst->op == SpvOpLoad);
    } while (s->has_new_cut && !s->has_failed);
    return !s->has_failed;
}

static spvl_id slice_at(slicer *s, int64_t offset)
{
    spvl_module *m = s->m;
    position *start = &s->bytes[offset];
    if (!start->variable) {
        spvl_inst *slice = spvl_add_local_variable(m, spvl_function_of(m, s->variable->id), start->type);
        slice->origin = s->variable->origin;
        SPVL_PUSH(&m->scratch, *s->slices, slice);
        start->variable = slice->id;
    }
    return start->variable;
}

static spvl_id load(slicer *s, spvl_builder *b, int64_t offset, spvl_id type)
{
    if (is_one_slice(s, offset, type))
        return spvl_reinterpret(b, spvl_load(b, slice_at(s, offset), SPVL_PLAIN_ACCESS), type);
    uint32_t count = spvl_parts_to_visit(s->m, type);
    spvl_operand *parts = SPVL_NEW(&s->m->scratch, spvl_operand, count);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = load(s, b, offset + spvl_part_offset(s->m, type, i), spvl_part_type(s->m, type, i));
    return spvl_join_parts(b, type, parts);
}

static void store(slicer *s, spvl_builder *b, int64_t offset, spvl_id value)
{
    spvl_id type = spvl_type_of(s->m, value);
    if (is_one_slice(s, offset, type)) {
        spvl_id slice = slice_at(s, offset);
        spvl_store(b, slice, spvl_reinterpret(b, value, s->bytes[offset].type), SPVL_PLAIN_ACCESS);
        return;
    }
    uint32_t count = spvl_parts_to_visit(s->m, type);
    for (uint32_t i = 0; i < count; i++)
        store(s, b, offset + spvl_part_offset(s->m, type, i), spvl_take_part(b, value, i));
}

static void rewrite(slicer *s, spvl_fixed_access access)
{
    spvl_builder b = spvl_before(s->m, access.inst);
    if (access.inst->op == SpvOpLoad) {
        spvl_replace(s->m, access.inst, load(s, &b, access.offset, access.inst->type));
    } else {
        store(s, &b, access.offset, spvl_arg(s->m, access.inst, 1));
        spvl_remove(access.inst);
    }
}

static bool is_used_whole(const spvl_module *m, const spvl_inst *variable, spvl_fixed_accesses accesses)
{
    spvl_id type = spvl_pointee(m, variable->type);
    SPVL_EACH (i, accesses)
        if (spvl_arg(m, accesses.at[i].inst, 0) != variable->id ||
            spvl_accessed_type(m, accesses.at[i].inst, 0) != type)
            return false;
    return !spvl_is_aggregate(m, type);
}

bool spvl_slice_variable(spvl_module *m, spvl_inst *variable, spvl_fixed_accesses accesses, spvl_insts *slices)
{
    if (is_used_whole(m, variable, accesses)) {
        SPVL_PUSH(&m->scratch, *slices, variable);
        return true;
    }
    /* The accesses give the size, since clang can declare too little. */
    int64_t end = 0;
    SPVL_EACH (i, accesses) {
        spvl_id type = spvl_accessed_type(m, accesses.at[i].inst, 0);
        if (accesses.at[i].offset < 0 || accesses.at[i].offset > LARGEST_SLICED_VARIABLE ||
            spvl_holds(m, type, SPVL_HOLDS_ODD_WIDTH))
            return false;
        end = SPVL_MAX(end, accesses.at[i].offset + spvl_extent_of(m, type));
    }
    if (end > LARGEST_SLICED_VARIABLE)
        return false;
    slicer s = {m, variable, SPVL_NEW(&m->scratch, position, end + 1), slices, false, false};
    if (!find_cuts(&s, accesses, end))
        return false;
    SPVL_EACH (i, accesses)
        rewrite(&s, accesses.at[i]);
    return true;
}
