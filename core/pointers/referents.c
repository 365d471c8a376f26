#include "core/pointers/referents.h"

#include "core/support/numbers.h"

/* Room for `capacity` referents, holding none. */
static spvl_referents *new_referents(spvl_arena *arena, uint32_t capacity)
{
    return spvl_alloc(arena, sizeof(spvl_referents) + capacity * sizeof(spvl_referent));
}

const spvl_referents *spvl_one_referent(spvl_arena *arena, spvl_referent referent)
{
    spvl_referents *set = new_referents(arena, 1);
    set->at[set->count++] = referent;
    return set;
}

/* Offsets are 32 bits wide at run time, so of a larger step only its factors of two survive. */
static spvl_referent with_step(spvl_referent referent, uint64_t step)
{
    referent.step = (uint32_t)(step <= INT32_MAX ? step : SPVL_MIN(spvl_lowest_bit(step), 1U << 30));
    if (referent.step)
        referent.residue = spvl_floor_mod(referent.residue, referent.step);
    return referent;
}

spvl_referent spvl_widen(spvl_referent a, spvl_referent b)
{
    uint64_t apart = spvl_magnitude((int64_t)((uint64_t)a.residue - (uint64_t)b.residue));
    return with_step(a, spvl_gcd(spvl_gcd(a.step, b.step), apart));
}

static bool includes(const spvl_referents *a, const spvl_referents *b)
{
    const spvl_referent *x = a->at, *end = a->at + a->count;
    SPVL_EACH_REFERENT (y, b) {
        while (x < end && x->object < y->object)
            x++;
        if (x == end || x->object != y->object || spvl_widen(*x, *y).step != x->step)
            return false;
    }
    return true;
}

const spvl_referents *spvl_unite(spvl_arena *arena, const spvl_referents *a, const spvl_referents *b)
{
    if (!a || !b || a == b)
        return a ? a : b;
    if (includes(a, b))
        return a;
    if (includes(b, a))
        return b;
    spvl_referents *both = new_referents(arena, a->count + b->count);
    for (uint32_t i = 0, j = 0; i < a->count || j < b->count; both->count++) {
        if (j == b->count || (i < a->count && a->at[i].object < b->at[j].object))
            both->at[both->count] = a->at[i++];
        else if (i == a->count || b->at[j].object < a->at[i].object)
            both->at[both->count] = b->at[j++];
        else
            both->at[both->count] = spvl_widen(a->at[i++], b->at[j++]);
    }
    return both;
}

const spvl_referents *spvl_shift(spvl_arena *arena, const spvl_referents *set, int64_t distance, int64_t step)
{
    if (!set || (distance == 0 && step == 0))
        return set;
    spvl_referents *moved = new_referents(arena, set->count);
    SPVL_EACH_REFERENT (r, set) {
        spvl_referent referent = {r->object, 0, spvl_wrapping_add(r->residue, distance)};
        moved->at[moved->count++] = with_step(referent, spvl_gcd(r->step, (uint64_t)step));
    }
    return moved;
}

const spvl_referents *spvl_without(spvl_arena *arena, const spvl_referents *set, uint32_t object)
{
    if (!spvl_find_referent(set, object))
        return set;
    spvl_referents *rest = new_referents(arena, set->count);
    SPVL_EACH_REFERENT (r, set)
        if (r->object != object)
            rest->at[rest->count++] = *r;
    return rest->count ? rest : NULL;
}

const spvl_referents *spvl_blur(spvl_arena *arena, const spvl_referents *set)
{
    uint32_t count = spvl_real_referent_count(set);
    if (count == 0)
        return NULL;
    spvl_referents *blurred = new_referents(arena, count);
    for (uint32_t i = set->count - count; i < set->count; i++)
        blurred->at[blurred->count++] = (spvl_referent){set->at[i].object, 1, 0};
    return blurred;
}

const spvl_referent *spvl_find_referent(const spvl_referents *set, uint32_t object)
{
    SPVL_EACH_REFERENT (r, set)
        if (r->object >= object)
            return r->object == object ? r : NULL;
    return NULL;
}

uint32_t spvl_real_referent_count(const spvl_referents *set)
{
    uint32_t pseudo = 0;
    while (set && pseudo < set->count && set->at[pseudo].object < SPVL_FIRST_REAL_OBJECT)
        pseudo++;
    return set ? set->count - pseudo : 0;
}
