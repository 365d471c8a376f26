/* The survey of accesses from which each variable's form is chosen. */
#include "passes/memory/memory.h"

#include "core/build/parts.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/pointers/objects.h"
#include "core/report/report.h"
#include "core/support/numbers.h"

typedef struct survey {
    spvl_module *m;
    spvl_usage *usage;
    bool writes, is_shared;
} survey;

spvl_usage *spvl_usage_of(const spvl_storage *storage)
{
    spvl_usage *usage = storage->usage;
    while (usage->merged_into)
        usage = usage->merged_into =
            usage->merged_into->merged_into ? usage->merged_into->merged_into : usage->merged_into;
    return usage;
}

void spvl_merge_usage(const spvl_storage *a, const spvl_storage *b)
{
    if (spvl_usage_of(a) != spvl_usage_of(b))
        spvl_usage_of(a)->merged_into = spvl_usage_of(b);
}

static uint32_t natural_alignment(spvl_module *m, spvl_id type)
{
    uint32_t alignment = spvl_layout_of(m, spvl_scalar_type(m, type))->alignment;
    return spvl_is_aggregate(m, type) && !spvl_is_kernel(m) ? 1 : alignment;
}

spvl_offset spvl_aligned_offset(spvl_builder *b, const spvl_inst *access, uint32_t operand,
                                const spvl_location *location)
{
    spvl_module *m = b->m;
    spvl_offset offset = location->offset;
    spvl_id type = spvl_accessed_type(m, access, operand);
    uint32_t promised = (uint32_t)spvl_lowest_bit(spvl_memory_access_of(m, access, 0).alignment);
    /* More alignment than the type has is of no use, and would hide the offset's own steps. */
    promised = promised ? SPVL_MIN(promised, spvl_layout_of(m, type)->alignment) : natural_alignment(m, type);
    int64_t needed = spvl_offset_step(&offset) % natural_alignment(m, type) == 0 ? 1 : promised;
    if (offset.count && !spvl_holds(m, spvl_declared_type(m, location->storage), SPVL_HOLDS_MATRIX))
        spvl_offset_assume(b, &offset, 0, needed);
    return offset;
}

static void note_common(spvl_id *common, bool is_first, spvl_id type, bool is_aligned)
{
    *common = is_aligned && (is_first || *common == type) ? type : 0;
}

static void note_leaf(const survey *s, spvl_id type, int64_t alignment)
{
    spvl_usage *usage = s->usage;
    spvl_id scalar = spvl_scalar_type(s->m, type);
    uint32_t size = (uint32_t)spvl_size_of(s->m, scalar), lanes = spvl_lanes(s->m, type);
    bool is_numeric = spvl_is_numeric(s->m, type), is_first = usage->accesses++ == 0;
    note_common(&usage->common_type, is_first, type,
                is_numeric && (lanes == 2 || lanes == 4) && alignment >= (int64_t)size * lanes);
    note_common(&usage->common_scalar, is_first, scalar, is_numeric && alignment >= size);
    usage->has_narrow_scalar |= size < SPVL_WORD_SIZE;
    usage->widest_scalar = SPVL_MAX(usage->widest_scalar, size);
    if (s->writes) {
        uint32_t piece = (uint32_t)SPVL_MIN(size, alignment);
        usage->narrowest_store = usage->narrowest_store ? SPVL_MIN(usage->narrowest_store, piece) : piece;
        usage->has_narrow_store |= piece < SPVL_WORD_SIZE;
    }
}

/* An array's second element is the least aligned, and shows all that its others would. */
static void note_leaves(const survey *s, spvl_id type, int64_t alignment)
{
    if (!spvl_is_aggregate(s->m, type)) {
        note_leaf(s, type, alignment);
        return;
    }
    uint32_t count = spvl_member_count(s->m, type);
    for (uint32_t i = 0; i < count && (i == 0 || !spvl_is_array(s->m, type)); i++) {
        int64_t offset = spvl_member_offset(s->m, type, spvl_is_array(s->m, type) ? count > 1 : i);
        note_leaves(s, spvl_member_type(s->m, type, i), (int64_t)spvl_lowest_bit((uint64_t)(alignment | offset)));
    }
}

/* A store to padding does no harm as long as nothing reads it back, and any load from there is a misfit. */
static bool fits(const survey *s, spvl_path *path, spvl_id type)
{
    spvl_fit fit = spvl_follow_path(&(spvl_builder){.m = s->m}, path, type);
    if (path->needed_division || fit == SPVL_FIT_AMBIGUOUS)
        return false;
    if (fit != SPVL_FIT_STRADDLES)
        return fit == SPVL_FIT_EXACT || (fit == SPVL_FIT_NOWHERE ? s->writes : !(s->writes && s->is_shared));
    if (!spvl_is_composite(s->m, type))
        return false;
    spvl_path part = *path;
    uint32_t count = spvl_parts_to_visit(s->m, type);
    for (uint32_t i = 0; i < count; i++) {
        part.type = path->type;
        part.length = path->length;
        part.rest = path->rest;
        part.rest.constant += spvl_member_offset(s->m, type, i);
        if (!fits(s, &part, spvl_member_type(s->m, type, i)))
            return false;
    }
    return true;
}

static void check_declared_size(spvl_module *m, const spvl_inst *access, const spvl_location *location, int64_t extent)
{
    const spvl_inst *variable = location->storage->declared;
    int64_t size = spvl_size_of(m, spvl_declared_type(m, location->storage));
    int64_t shown = spvl_decoration_value(m, variable->id, SpvDecorationMaxByteOffset, 0);
    spvl_usage *usage = spvl_usage_of(location->storage);
    usage->extent = SPVL_MAX(usage->extent, shown);
    if (extent <= SPVL_MAX(size, shown) || !spvl_is_kernel(m))
        return;
    spvl_diagnostic *error = spvl_error(m, "variable-too-small", access,
                                        "%s is indexed at run time in elements of %lld bytes, but has only %lld",
                                        spvl_describe(m, variable), (long long)extent, (long long)size);
    spvl_add_note(m, error, variable,
                  "the frontend has most likely declared it too small, as clang 22 does at -O1 and above");
}

void spvl_note_access(spvl_memory_lowering *l, const spvl_inst *access, uint32_t operand, const spvl_location *location)
{
    spvl_module *m = l->m;
    bool is_atomic = spvl_op_is_atomic((SpvOp)access->op);
    survey s = {m, spvl_usage_of(location->storage), access->op != SpvOpLoad && access->op != SpvOpAtomicLoad,
                spvl_is_shared(m, location->storage)};
    s.usage->is_written |= s.writes;
    if (spvl_is_kernel(m) && spvl_is_storage_buffer(m, location->storage->declared))
        return;
    spvl_id type = spvl_accessed_type(m, access, operand);
    int64_t extent = spvl_extent_of(m, type);
    spvl_path path = {.type = spvl_declared_type(m, location->storage),
                      .rest = spvl_aligned_offset(&(spvl_builder){.m = m}, access, operand, location)};
    note_leaves(&s, type, spvl_offset_alignment(&path.rest, 1 << 8));
    if (path.rest.count)
        check_declared_size(m, access, location, extent);
    else if (spvl_is_kernel(m) && path.rest.constant < SPVL_LARGEST_GUESSED_EXTENT)
        s.usage->extent = SPVL_MAX(s.usage->extent, path.rest.constant + extent);
    if (is_atomic)
        s.usage->atomic_size = SPVL_MAX(s.usage->atomic_size, (uint32_t)extent);
    if (!s.usage->has_misfit && !location->is_plain)
        s.usage->has_misfit = !fits(&s, &path, type) || (is_atomic && spvl_op_of(m, path.type) != spvl_op_of(m, type));
}
