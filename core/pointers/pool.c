#include "core/pointers/pool.h"

#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/ir/types.h"
#include "core/support/numbers.h"

typedef struct plan {
    spvl_operands types, values;
    int64_t size;
    bool has_initializer;
} plan;

static void add_field(spvl_module *m, plan *p, spvl_id type, spvl_id initializer)
{
    SPVL_PUSH(&m->pass_arena, p->types, type);
    SPVL_PUSH(&m->pass_arena, p->values, initializer);
    p->size = (int64_t)spvl_round_up((uint64_t)p->size, spvl_layout_of(m, type)->alignment) + spvl_size_of(m, type);
    p->has_initializer |= initializer != 0;
}

static void pad_to(spvl_module *m, plan *p, int64_t size)
{
    int64_t words = (size + 3) / 4 - (p->size + 3) / 4;
    if (size > p->size)
        add_field(m, p, spvl_array_type(m, spvl_uint_type(m, 32), (uint32_t)SPVL_MAX(words, 1)), 0);
}

/* Returns the member's index. */
static uint32_t add_member(spvl_module *m, plan *p, const spvl_pool_member *member)
{
    const spvl_inst *variable = member->variable;
    spvl_id type = spvl_pointee(m, variable->type);
    uint32_t alignment = spvl_variable_alignment(m, variable);
    uint64_t natural_start = spvl_round_up((uint64_t)p->size, spvl_layout_of(m, type)->alignment);
    if (natural_start % alignment != 0)
        pad_to(m, p, (int64_t)spvl_round_up((uint64_t)p->size + 4, SPVL_MAX(alignment, 4)));
    add_field(m, p, type, variable->count > 1 ? spvl_arg(m, variable, 1) : 0);
    uint32_t index = p->types.count - 1;
    pad_to(m, p, p->size - spvl_size_of(m, type) + member->extent);
    return index;
}

static spvl_id pool_type(spvl_module *m, const plan *p)
{
    SPVL_EACH (i, p->types)
        if (p->types.at[i] != p->types.at[0])
            return spvl_add_global(m, SpvOpTypeStruct, 0, p->types.at, p->types.count)->id;
    return spvl_array_type(m, (spvl_id)p->types.at[0], p->types.count);
}

static spvl_id pool_initializer(spvl_module *m, plan *p, spvl_id type)
{
    if (!p->has_initializer)
        return 0;
    bool is_known = true;
    SPVL_EACH (i, p->values) {
        p->values.at[i] = p->values.at[i] ? p->values.at[i] : spvl_null(m, (spvl_id)p->types.at[i]);
        is_known &= spvl_is_constant(m, (spvl_id)p->values.at[i]);
    }
    return spvl_add_global(m, is_known ? SpvOpConstantComposite : SpvOpSpecConstantComposite, type, p->values.at,
                           p->values.count)
        ->id;
}

spvl_inst *spvl_pool_variables(spvl_module *m, SpvStorageClass storage, const spvl_pool_member *members, uint32_t count)
{
    plan p = {0};
    uint32_t *indices = SPVL_NEW(&m->pass_arena, uint32_t, count), alignment = 1;
    for (uint32_t i = 0; i < count; i++) {
        indices[i] = add_member(m, &p, &members[i]);
        alignment = SPVL_MAX(alignment, spvl_variable_alignment(m, members[i].variable));
    }
    spvl_id type = pool_type(m, &p);
    spvl_inst *pool = spvl_add_global_variable(m, storage, type, pool_initializer(m, &p, type));
    pool->origin = members[0].variable->origin;
    if (alignment > spvl_layout_of(m, type)->alignment)
        spvl_decorate_with(m, pool->id, SpvDecorationAlignment, alignment);
    for (uint32_t i = 0; i < count; i++) {
        spvl_inst *variable = members[i].variable;
        /* First among the globals, it comes before every constant that was derived from the variable. */
        spvl_move_before(m->sections[SPVL_GLOBALS].next, variable);
        m->ids.at[variable->id].function = NULL;
        variable->type = spvl_pointer_type(m, storage, spvl_pointee(m, variable->type));
        spvl_morph(m, variable, SpvOpAccessChain, SPVL_OPERANDS(pool->id, spvl_u32(m, indices[i])));
    }
    return pool;
}

spvl_inst *spvl_add_variable_like(spvl_module *m, const spvl_inst *variable, SpvStorageClass storage, spvl_id type,
                                  spvl_id initializer)
{
    spvl_inst *added = spvl_add_global_variable(m, storage, type, initializer);
    added->origin = variable->origin;
    spvl_copy_notes(m, variable->id, added->id);
    if (storage == SpvStorageClassFunction)
        spvl_add_local(m, spvl_function_of(m, variable->id), added);
    return added;
}
